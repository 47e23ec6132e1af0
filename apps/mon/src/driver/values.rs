//! The values of flags.

use std::str::FromStr;
use std::time::Duration;

use wireloom_cli::config::Timeout;
use wireloom_flow::Shard;

/// A time such as `30`, `500ms` or `2m`, or `never`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span(pub(crate) Option<Duration>);

impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text == "never" {
            return Ok(Self(None));
        }
        let Timeout(time) = text.parse().map_err(|cause| format!("{cause}, or `never`"))?;
        Ok(Self(Some(time)))
    }
}

/// Reads `K/N`, where K counts from 1.
pub(super) fn shard(text: &str) -> Result<Shard, String> {
    let numbers = text.split_once('/').and_then(|(k, n)| k.parse().ok().zip(n.parse().ok()));

    match numbers {
        None => Err("expected K/N, such as 2/8 for the second of eight shares".into()),
        Some((_, 0)) => Err("there must be at least one share".into()),
        Some((number, count)) => u32::checked_sub(number, 1)
            .and_then(|index| Shard::new(index, count))
            .ok_or_else(|| format!("shares are numbered from 1/{count} to {count}/{count}")),
    }
}
