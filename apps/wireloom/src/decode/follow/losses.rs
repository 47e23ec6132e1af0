//! The messages that were begun and never shown, which are reported after the last frame.

use wireloom_cli::{When, counted};
use wireloom_flow::Key;
use wireloom_flow::messages::{Reason, Skip};
use wireloom_wire::Field;

use super::MAX_MESSAGE_LEN;

/// Any more are only counted.
const MAX_TOLD: usize = 10;

#[derive(Default)]
pub(in crate::decode) struct Losses {
    told: Vec<String>,
    /// How many of each packet.
    pub(in crate::decode) counts: Vec<(&'static Field, u64)>,
}

impl Losses {
    /// Notes the message that `skip` gives up, whose latest bytes were in the frame `number`.
    pub(super) fn skipped(
        &mut self,
        key: &Key,
        packet: &'static Field,
        number: u64,
        skip: &Skip<'_>,
    ) {
        let fate = match skip.reason {
            Reason::Unfinished => "is unfinished at the end of its stream".into(),
            Reason::Gap => "is unfinished at a gap in its stream".into(),
            Reason::TooLong => format!("is over the cap of {} MiB", MAX_MESSAGE_LEN >> 20),
            Reason::OutOfMemory => "was dropped for lack of memory".into(),
            _ => return,
        };
        self.add(packet, || {
            let (from, to) = (key.end(skip.sender), key.end(skip.sender.other()));
            let (bytes, offset) = (counted(skip.bytes.len() as u64, "byte"), skip.offset);
            format!("frame {number}, {from} > {to}: a message of {packet} {fate} ({bytes} from offset {offset})")
        });
    }

    /// Notes a message that was completed by the frame `number`, after that had to be printed.
    pub(super) fn late(&mut self, packet: &'static Field, number: u64) {
        self.add(packet, || {
            format!("frame {number}: a message of {packet} ends in it, but waited too long behind a hole")
        });
    }

    fn add(&mut self, packet: &'static Field, story: impl FnOnce() -> String) {
        if self.told.len() < MAX_TOLD {
            self.told.push(story());
        }
        match self.counts.iter_mut().find(|(known, _)| *known == packet) {
            Some((_, count)) => *count += 1,
            None => self.counts.push((packet, 1)),
        }
    }

    pub(in crate::decode) fn report(&self, colour: When) {
        self.told.iter().for_each(|story| wireloom_cli::note(story, colour));

        let untold =
            self.counts.iter().map(|(_, count)| count).sum::<u64>() - self.told.len() as u64;
        if untold > 0 {
            wireloom_cli::note(
                &format!("{} not shown either", counted(untold, "more message")),
                colour,
            );
        }
    }
}
