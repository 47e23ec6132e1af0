//! The default form: one line for a frame.
//!
//! Nothing here knows a protocol. What is shown follows from the kinds and the names of fields, so
//! a new spec gets a fair line too.

mod details;
mod ends;
mod own;
mod plan;

use wireloom_cli::{Colour, Text};
use wireloom_frame::{Frame, Layer, MAX_DEPTH, Status};

use super::scene::Scene;
use super::{time, value};
use ends::{Addresses, Ends};
use plan::Plans;

/// Frame numbers are aligned up to this many digits.
const NUMBER_WIDTH: u32 = 4;

pub(super) struct Summary {
    plans: Plans,
    clock: time::Clock,
    /// The fields of the user's packets have numbers from this one up.
    first_own: u32,
}

/// A line in the making.
struct Line<'a> {
    out: &'a mut Text,
    plans: &'a mut Plans,
    /// How many have been added, shown or not.
    layers: usize,
    /// The innermost so far, and whether the line has them yet.
    addresses: Option<Addresses<'a>>,
    addresses_shown: bool,
    layers_shown: bool,
    /// Where a link's addresses go if no network's turn up.
    link_place: Option<usize>,
    ending: Option<Ending>,
}

/// What is left to say of the last layer, unless another turns up inside it.
struct Ending {
    depth: usize,
    payload: u64,
    partial: bool,
}

impl Summary {
    pub(super) fn new(first_own: u32) -> Self {
        Self { plans: Plans::default(), clock: time::Clock::default(), first_own }
    }

    /// Starts the line of a captured frame.
    #[inline]
    pub(super) fn stamp(&mut self, out: &mut Text, number: u64, frame: &Frame<'_>) {
        out.painted(Colour::DIM, |out| {
            ordinal(out, number);
            match frame.time {
                Some(time) => self.clock.write(out, time),
                None => out.push("--:--:--.------"),
            }
        });
        out.byte(b' ');
    }

    pub(super) fn print(&mut self, out: &mut Text, scene: Scene<'_>) {
        let (mut line, frame) = (Line::new(out, &mut self.plans), scene.frame);

        scene.each_layer(|layer| match layer.packet().id() < self.first_own {
            true => line.layer(layer),
            false => line.own_layer(layer),
        });
        line.end_layer();

        if line.layers == 0 {
            out.display(format_args!("unknown link type {}, ", frame.link_type));
            value::byte_count(out, frame.wire_len.into());
        }
        out.byte(b'\n');
    }
}

/// Starts the line of a message in a stream.
pub(super) fn stamp_message(out: &mut Text, number: u64, offset: u64) {
    out.painted(Colour::DIM, |out| {
        ordinal(out, number);
        out.byte(b'@');
        out.decimal(offset);
    });
    out.byte(b' ');
}

#[inline]
fn ordinal(out: &mut Text, number: u64) {
    if number < 10_u64.pow(NUMBER_WIDTH - 1) {
        out.spaces((NUMBER_WIDTH - 1 - number.ilog10()) as usize);
    }
    out.decimal(number);
    out.byte(b' ');
}

impl<'a> Line<'a> {
    #[inline(always)]
    fn new(out: &'a mut Text, plans: &'a mut Plans) -> Self {
        Self {
            out,
            plans,
            layers: 0,
            addresses: None,
            addresses_shown: true,
            layers_shown: false,
            link_place: None,
            ending: None,
        }
    }

    #[inline(always)]
    fn layer(&mut self, layer: &Layer<'a>) {
        self.make_way(layer);

        let status = layer.status();
        let ends = self.plans.ends(layer, &status);
        if let Some(addresses) = ends.addresses(layer.bytes()) {
            self.replace_addresses(addresses);
        }

        // The addresses are all that such a carrier adds, and a link header adds nothing.
        let is_plain = layer.may_carry() && !matches!(status, Status::Malformed(_));
        if !(is_plain && (ends.are_addresses() || layer.depth() == 0 && !layer.is_own())) {
            self.describe(layer, ends, &status);
        }
        self.layers += 1;
    }

    /// A packet from a user's spec.
    #[inline(never)]
    fn own_layer(&mut self, layer: &Layer<'a>) {
        self.make_way(layer);
        self.separator();
        if !self.addresses_shown {
            self.ends(None);
        }
        self.out.painted(Colour::nth(self.layers), |out| out.push(layer.name()));
        own::write(self.out, layer);
        self.layers += 1;
    }

    /// Ends the last layer, unless `next` is inside it.
    #[inline(always)]
    fn make_way(&mut self, next: &Layer<'_>) {
        match self.ending {
            Some(Ending { depth, .. }) if next.depth() <= depth => self.end_layer(),
            _ => self.ending = None,
        }
    }

    /// Those of a link give way to those of a network, but those of a tunnel are kept.
    #[inline(always)]
    fn replace_addresses(&mut self, inner: Addresses<'a>) {
        if !self.addresses_shown && self.addresses.is_some_and(|outer| !outer.are_of_a_link()) {
            self.separator();
            self.ends(None);
            self.out.truncate(self.out.len() - 1);
        }
        (self.addresses, self.addresses_shown, self.link_place) = (Some(inner), false, None);
    }

    #[inline(never)]
    fn describe(&mut self, layer: &Layer<'a>, ends: Ends, status: &Status) {
        self.separator();

        let (ports, start) = (ends.ports(layer.bytes()), self.out.len());
        let may_give_way = layer.may_carry() && self.addresses.is_some_and(|it| it.are_of_a_link());
        if ports.is_some() || !(self.addresses_shown || may_give_way) {
            self.ends(ports);
            if let Some(place) = self.link_place.take() {
                self.out.move_back(start, place);
            }
        } else if !self.addresses_shown {
            self.link_place.get_or_insert(start);
        }

        let label = self.plans.label(layer.packet());
        self.out.painted(Colour::nth(self.layers), |out| out.word(label));
        let payload = details::write(self.out, self.plans, layer, ends);

        if let Status::Complete | Status::Partial = status {
            let partial = matches!(status, Status::Partial);
            self.ending = Some(Ending { depth: layer.depth(), payload, partial });
        } else {
            self.out.push(", ");
            fault(self.out, *status);
        }
    }

    #[inline(always)]
    fn end_layer(&mut self) {
        let Some(Ending { payload, partial, .. }) = self.ending.take() else { return };

        if payload > 0 {
            self.out.byte(b' ');
            value::byte_count(self.out, payload);
        }
        if partial {
            self.out.push(" (partial)");
        }
    }

    #[inline(always)]
    fn separator(&mut self) {
        if std::mem::replace(&mut self.layers_shown, true) {
            self.out.push(" | ");
        }
    }

    fn ends(&mut self, ports: Option<[u16; 2]>) {
        ends::write(self.out, self.addresses, ports);
        self.addresses_shown = true;
    }
}

/// Says why a layer is malformed, or that it is at a limit.
#[cold]
pub(super) fn fault(out: &mut Text, status: Status) {
    out.painted(Colour::ERROR, |out| match status {
        Status::Malformed(error) if error.missing().is_some() => out.display(error),
        Status::Malformed(error) => out.display(format_args!("malformed: {error}")),
        _ => out.display(format_args!("not followed: past the limit of {MAX_DEPTH} layers")),
    });
}
