//! LOC records (RFC 1876, section 3).

use std::fmt::{self, Display};

use wireloom_protocols::dns_record::{Loc, LocBuilder};

use super::fields::{Fields, Result, decimal};

/// The equator or the prime meridian. Angles are in thousandths of a second of arc.
const ZERO: u32 = 1 << 31;
const MINUTE: u32 = 60 * 1000;
const DEGREE: u32 = 60 * MINUTE;

/// The altitude of the reference spheroid, in centimetres.
const SPHEROID: i64 = 10_000_000;

struct Axis {
    name: &'static str,
    degrees: u32,
    positive: &'static str,
    negative: &'static str,
}

const LATITUDE: Axis = Axis { name: "latitude", degrees: 90, positive: "N", negative: "S" };
const LONGITUDE: Axis = Axis { name: "longitude", degrees: 180, positive: "E", negative: "W" };

impl Axis {
    /// Reads degrees, perhaps minutes, perhaps seconds, and a direction.
    fn read(&self, f: &mut Fields<'_>) -> Result<u32> {
        let Self { name, degrees, positive, negative } = self;
        let direction =
            |word: &[u8]| [negative, positive].iter().position(|it| it.as_bytes() == word);
        let has_more = |f: &Fields<'_>| f.peek(0).and_then(direction).is_none();

        let whole = |word| decimal::<u32>(word).filter(|number| number <= degrees);
        let mut angle = DEGREE * f.parse(&format!("a {name} of 0 to {degrees} degrees"), whole)?;
        if has_more(f) {
            let what = format!("0 to 59 minutes, {positive} or {negative}");
            angle += MINUTE * f.parse(&what, |word| decimal::<u32>(word).filter(|&n| n < 60))?;
        }
        if has_more(f) {
            let what = format!("0 to 59.999 seconds, {positive} or {negative}");
            angle += f.parse(&what, |word| fixed(word, 3).filter(|&n| n < MINUTE.into()))? as u32;
        }

        let side = f.parse(&format!("{positive} or {negative}"), direction)?;
        Ok([ZERO - angle, ZERO + angle][side])
    }

    fn holds(&self, position: u32) -> bool {
        position.abs_diff(ZERO) <= self.degrees * DEGREE
    }

    fn show(&self, position: u32) -> impl Display {
        let angle = position.abs_diff(ZERO);
        let (degrees, minutes, rest) = (angle / DEGREE, angle / MINUTE % 60, angle % MINUTE);
        let side = if position >= ZERO { self.positive } else { self.negative };

        fmt::from_fn(move |f| {
            write!(f, "{degrees} {minutes} {}.{:03} {side}", rest / 1000, rest % 1000)
        })
    }
}

pub(super) fn read<'a>(f: &mut Fields<'a>) -> Result<LocBuilder<'a>> {
    let (latitude, longitude) = (LATITUDE.read(f)?, LONGITUDE.read(f)?);
    let altitude = f.parse("an altitude from -100000m to 42849672.95m", altitude)?;
    let mut record = LocBuilder::new(latitude, longitude, altitude);

    let setters = [
        LocBuilder::with_size,
        LocBuilder::with_horizontal_precision,
        LocBuilder::with_vertical_precision,
    ];
    for set in setters {
        if !f.is_empty() {
            record = set(record, f.parse("a size from 0m to 90000000m", size)?);
        }
    }
    Ok(record)
}

/// Reads a number with up to `places` decimals, as a count of the last of them.
fn fixed(word: &[u8], places: u32) -> Option<i64> {
    let mut parts = word.splitn(2, |&byte| byte == b'.');
    let (whole, fraction) = (parts.next()?, parts.next().unwrap_or_default());
    let missing = places.checked_sub(fraction.len().try_into().ok()?)?;
    let number = |digits: &[u8]| if digits.is_empty() { Some(0) } else { decimal::<i64>(digits) };

    let scaled = number(whole)? * 10_i64.pow(places) + number(fraction)? * 10_i64.pow(missing);
    (whole.len() + fraction.len() > 0).then_some(scaled)
}

fn centimetres(word: &[u8]) -> Option<i64> {
    fixed(word.strip_suffix(b"m").unwrap_or(word), 2)
}

fn altitude(word: &[u8]) -> Option<u32> {
    let height = match word {
        [b'-', depth @ ..] => -centimetres(depth)?,
        _ => centimetres(word.strip_prefix(b"+").unwrap_or(word))?,
    };
    (SPHEROID + height).try_into().ok()
}

/// Keeps the first digit of the centimetres, and their power of ten.
fn size(word: &[u8]) -> Option<u8> {
    let size = centimetres(word).filter(|size| size / 100 <= 90_000_000)?;
    let power = size.checked_ilog10().unwrap_or(0);

    Some(((size / 10_i64.pow(power)) as u8) << 4 | power as u8)
}

fn sizes(record: &Loc<'_>) -> [u8; 3] {
    [record.size(), record.horizontal_precision(), record.vertical_precision()]
}

/// Whether a record of version 0 is a place on Earth.
pub(super) fn is_valid(record: &Loc<'_>) -> bool {
    let is_size = |size: u8| size == 0 || matches!((size >> 4, size & 15), (1..=9, 0..=9));

    LATITUDE.holds(record.latitude())
        && LONGITUDE.holds(record.longitude())
        && sizes(record).into_iter().all(is_size)
}

pub(super) fn write(f: &mut fmt::Formatter<'_>, record: &Loc<'_>) -> fmt::Result {
    let height = i64::from(record.altitude()) - SPHEROID;
    let (sign, height) = (if height < 0 { "-" } else { "" }, height.abs());

    write!(f, "{} {}", LATITUDE.show(record.latitude()), LONGITUDE.show(record.longitude()))?;
    write!(f, " {sign}{}.{:02}m", height / 100, height % 100)?;
    sizes(record).into_iter().try_for_each(|size| {
        match u64::from(size >> 4) * 10_u64.pow(u32::from(size & 15)) {
            small @ ..100 => write!(f, " 0.{small:02}m"),
            large => write!(f, " {}m", large / 100),
        }
    })
}
