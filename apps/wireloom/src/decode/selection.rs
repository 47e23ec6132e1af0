//! `--filter`: which frames are printed.

use std::collections::HashSet;

use wireloom_cli::When;
use wireloom_frame::{Filter, Frame};

pub(super) struct Selection {
    filter: Filter,
    colour: When,
    /// The link types that the user has been told of.
    unfit: HashSet<u16>,
}

impl Selection {
    pub(super) fn new(filter: Filter, colour: When) -> Self {
        Self { filter, colour, unfit: HashSet::new() }
    }

    /// A capture may mix link types, so one that the filter does not apply to is no reason to stop.
    #[inline]
    pub(super) fn takes(&mut self, frame: Frame<'_>) -> bool {
        if self.filter.matches(frame) {
            return true;
        }

        let link_type = frame.link_type;
        if let Err(why) = self.filter.check_link_type(link_type)
            && self.unfit.insert(link_type)
        {
            let message = format!("--filter passes no frame of link type {link_type}: {why}");
            wireloom_cli::note(&message, self.colour);
        }
        false
    }
}
