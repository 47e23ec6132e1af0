//! Durations, and the dates of signatures.

use std::fmt::{self, Display};

use super::fields::decimal;

const DAY: u32 = 24 * 60 * 60;

/// Reads seconds, or numbers that each have a unit, such as `1h30m`.
#[inline]
pub(crate) fn duration(text: &[u8]) -> Option<u32> {
    decimal(text).or_else(|| with_units(text))
}

fn with_units(text: &[u8]) -> Option<u32> {
    let mut seconds = None;

    for part in text.split_inclusive(|byte| !byte.is_ascii_digit()) {
        let (unit, digits) = part.split_last()?;
        let unit = match unit.to_ascii_lowercase() {
            b's' => 1,
            b'm' => 60,
            b'h' => 60 * 60,
            b'd' => DAY,
            b'w' => 7 * DAY,
            _ => return None,
        };
        seconds =
            Some(decimal::<u32>(digits)?.checked_mul(unit)?.checked_add(seconds.unwrap_or(0))?);
    }
    seconds
}

/// Reads `YYYYMMDDHHmmSS` or seconds since 1970, modulo 2^32 (RFC 4034, section 3.2).
pub(super) fn timestamp(text: &[u8]) -> Option<u32> {
    if text.len() != 14 {
        return decimal(text).filter(|_| text.len() <= 10);
    }

    let pair = |at: usize, most| decimal::<u32>(&text[at..at + 2]).filter(|&number| number <= most);
    let year = decimal(&text[..4])?;
    let month = pair(4, 12).filter(|&month| month > 0)?;
    let day = pair(6, days_in_month(year, month))?.checked_sub(1)?;
    let seconds = pair(8, 23)? * 3600 + pair(10, 59)? * 60 + pair(12, 60)?;

    let in_year = day + (1..month).map(|month| days_in_month(year, month)).sum::<u32>();
    let days = (days_before(year) + in_year).wrapping_sub(days_before(1970));
    Some(days.wrapping_mul(DAY).wrapping_add(seconds))
}

/// Shows seconds since 1970 as a date up to 2106.
pub(super) fn show_timestamp(time: u32) -> impl Display {
    let days = time / DAY + days_before(1970);
    let mut year = days / 366;
    while days_before(year + 1) <= days {
        year += 1;
    }

    let (mut month, mut day) = (1, days - days_before(year));
    while day >= days_in_month(year, month) {
        day -= days_in_month(year, month);
        month += 1;
    }

    let (hour, minute, second) = (time % DAY / 3600, time / 60 % 60, time % 60);
    fmt::from_fn(move |f| {
        write!(f, "{year}{month:02}{:02}{hour:02}{minute:02}{second:02}", day + 1)
    })
}

/// The days from the start of the year 0 to that of `year`.
fn days_before(year: u32) -> u32 {
    year * 365 + year.div_ceil(4) - year.div_ceil(100) + year.div_ceil(400)
}

fn days_in_month(year: u32, month: u32) -> u32 {
    match month {
        2 => 28 + (days_before(year + 1) - days_before(year) - 365),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}
