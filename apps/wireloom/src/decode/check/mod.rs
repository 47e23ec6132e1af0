//! `--check`: counting what matched, and which fields failed.

mod checksums;
mod report;

use std::collections::BTreeMap;

use wireloom_frame::custom::Refusal;
use wireloom_frame::{Layer, Status};
use wireloom_wire::{Error, Field, Verdict};

use super::follow::Losses;
use super::scene::{Part, Refused, Scene};
use super::stream::Fault;
pub(super) use checksums::each_verdict;
pub(super) use report::{Unit, report};

#[derive(Default)]
pub(super) struct Tally {
    frames: u64,
    failed_frames: u64,
    /// Of a stream: the bytes that were no message, and in how many places.
    skipped_bytes: u64,
    gaps: u64,
    /// By the numbers of fields.
    packets: BTreeMap<u32, Matches>,
    faults: BTreeMap<(u32, Sequel), Faults>,
}

/// How one packet fared.
#[derive(Clone, Copy, Default)]
struct Matches {
    name: &'static str,
    /// The frames in which it was valid at least once, and the number of the last of them.
    frames: u64,
    last_frame: u64,
    whole: u64,
    partial: u64,
    failed: u64,
    with_trailer: u64,
    correct_sums: u64,
    unverified_sums: u64,
}

/// What became of the bytes in which a field failed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sequel {
    /// They were still shown as that packet.
    Kept,
    Undecoded,
    Skipped,
    /// A built-in bind took them.
    Taken(&'static str),
    /// Another of the user's binds took them. That is how rivals are told apart, and no failure.
    Ceded(&'static str),
}

#[derive(Clone)]
struct Faults {
    count: u64,
    /// The first: the number of its frame, or in a stream its offset, and what was wrong.
    place: u64,
    offset: u64,
    field: &'static Field,
    reason: String,
}

impl Tally {
    pub(super) fn frame(&mut self, number: u64, scene: Scene<'_>) {
        let mut failed = false;

        scene.each_part(|Part { layers, refusals, .. }| {
            refusals.sort_by_key(|it| (it.offset, it.depth, it.packet.id()));
            refusals.dedup_by_key(|it| (it.offset, it.depth, it.packet.id()));

            layers.iter().for_each(|layer| failed |= self.layer(number, layer));
            refusals.iter().for_each(|refusal| failed |= self.refusal(number, refusal, layers));
        });
        if let Some(refused) = scene.annex.extra.as_ref().and_then(|extra| extra.refused.as_ref()) {
            self.refused(number, refused);
            failed = true;
        }
        self.frames += 1;
        self.failed_frames += u64::from(failed);
    }

    fn refused(&mut self, place: u64, refused: &Refused) {
        let Refused { packet, field, offset, ref reason } = *refused;
        let first = || Faults { count: 0, place, offset, field, reason: reason.clone() };

        self.matches(packet).failed += 1;
        self.faults.entry((field.id(), Sequel::Undecoded)).or_insert_with(first).count += 1;
    }

    /// Counts the messages that were begun in a stream and never shown.
    pub(super) fn unfinished(&mut self, losses: &Losses) {
        losses.counts.iter().for_each(|(packet, count)| self.matches(packet).partial += count);
    }

    /// Tells whether it failed.
    fn layer(&mut self, number: u64, layer: &Layer<'_>) -> bool {
        let (status, mut errors) = (layer.status(), Vec::new());
        let matches = self.matches(layer.packet());

        match status {
            Status::Malformed(error) => errors.push(error),
            _ => each_verdict(layer, |verdict| match verdict {
                Verdict::Correct => matches.correct_sums += 1,
                Verdict::Unverified => matches.unverified_sums += 1,
                Verdict::Wrong(error) => errors.push(error),
                _ => {}
            }),
        }
        match status {
            _ if !errors.is_empty() => matches.failed += 1,
            Status::Partial => matches.partial += 1,
            _ => matches.whole += 1,
        }
        if errors.is_empty() && std::mem::replace(&mut matches.last_frame, number) != number {
            matches.frames += 1;
        }
        matches.with_trailer += u64::from(!layer.trailer().is_empty());

        errors.iter().for_each(|error| self.error(number, error, Sequel::Kept));
        !errors.is_empty()
    }

    /// Tells whether it is a failure.
    fn refusal(&mut self, number: u64, refusal: &Refusal, layers: &[Layer<'_>]) -> bool {
        let place = (refusal.offset, refusal.depth);
        let found = layers.binary_search_by_key(&place, |layer| (layer.offset(), layer.depth()));

        let sequel = match found.map(|index| &layers[index]) {
            // The layer has been counted.
            Ok(layer) if layer.packet() == refusal.packet => return false,
            Ok(layer) if matches!(layer.status(), Status::Malformed(_)) => Sequel::Undecoded,
            Ok(layer) if layer.is_own() => Sequel::Ceded(layer.name()),
            Ok(layer) => Sequel::Taken(layer.name()),
            Err(_) => Sequel::Undecoded,
        };
        let failed = !matches!(sequel, Sequel::Ceded(_));

        self.matches(refusal.packet).failed += u64::from(failed);
        self.error(number, &refusal.error, sequel);
        failed
    }

    /// Counts `len` bytes of a stream from `start` on, which `fault` kept from being a `packet`.
    pub(super) fn gap(&mut self, packet: &'static Field, start: u64, len: u64, fault: &Fault) {
        (self.skipped_bytes, self.gaps) = (self.skipped_bytes + len, self.gaps + 1);
        self.matches(packet).failed += 1;

        let (field, offset) = fault.place().unwrap_or((packet, 0));
        let first = || Faults { count: 0, place: start, offset, field, reason: fault.reason() };
        self.faults.entry((field.id(), Sequel::Skipped)).or_insert_with(first).count += 1;
    }

    fn matches(&mut self, packet: &'static Field) -> &mut Matches {
        let name = packet.packet();
        self.packets.entry(packet.id()).or_insert(Matches { name, ..Matches::default() })
    }

    fn error(&mut self, place: u64, error: &Error, sequel: Sequel) {
        let (field, offset) = (error.field(), error.offset() as u64);
        let first =
            || Faults { count: 0, place, offset, field, reason: error.reason().to_string() };

        self.faults.entry((field.id(), sequel)).or_insert_with(first).count += 1;
    }

    /// The tally of the frames of both.
    pub(super) fn merged(mut self, other: Self) -> Self {
        self.frames += other.frames;
        self.failed_frames += other.failed_frames;

        for (id, theirs) in other.packets {
            let ours = self.packets.entry(id).or_default();
            ours.name = theirs.name;
            ours.frames += theirs.frames;
            ours.whole += theirs.whole;
            ours.partial += theirs.partial;
            ours.failed += theirs.failed;
            ours.with_trailer += theirs.with_trailer;
            ours.correct_sums += theirs.correct_sums;
            ours.unverified_sums += theirs.unverified_sums;
        }
        for (key, theirs) in other.faults {
            let ours = self.faults.entry(key).or_insert(Faults { count: 0, ..theirs.clone() });
            let count = ours.count + theirs.count;
            if theirs.place < ours.place {
                *ours = theirs;
            }
            ours.count = count;
        }
        self
    }
}
