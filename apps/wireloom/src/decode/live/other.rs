//! Elsewhere, another program must capture.

use wireloom_cli::{Failure, When};

use crate::decode::input::Input;

pub(crate) enum Listener {}

impl Listener {
    pub(crate) fn start(_: &[String], _: When) -> Result<(Input, Self), Failure> {
        let hint = "-i needs Linux; use: tcpdump -i INTERFACE -U -w - | wireloom decode";
        Err(Failure::Usage(hint.into()))
    }

    pub(crate) fn finish(self, _: When) -> Result<(), String> {
        match self {}
    }
}
