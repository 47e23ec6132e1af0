//! What can be wrong with a zone whose records are each valid.

use std::fmt;

use crate::{DnsType, NameBuf};

/// Why a record, or a whole zone, is refused.
#[derive(Clone, Debug)]
pub struct ZoneError(pub(super) Flaw);

impl fmt::Display for ZoneError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl std::error::Error for ZoneError {}

#[derive(Clone, Debug)]
pub(crate) enum Flaw {
    OutOfZone { owner: NameBuf, origin: NameBuf },
    Duplicate { owner: NameBuf, r#type: DnsType },
    TtlDiffers { owner: NameBuf, r#type: DnsType, used: u32 },
    NoAddress { server: NameBuf },
    Invalid(wireloom_wire::Error),
    MetaType(DnsType),
    TooLarge,
    MisplacedSoa { owner: NameBuf, origin: NameBuf },
    Missing { origin: NameBuf, r#type: DnsType },
    Repeated { owner: NameBuf, r#type: DnsType },
    BesideCname { owner: NameBuf },
}

impl Flaw {
    /// Whether the zone cannot be served. Otherwise the flaw is a warning.
    pub(crate) fn is_fatal(&self) -> bool {
        use Flaw::{Duplicate, NoAddress, OutOfZone, TtlDiffers};

        !matches!(self, OutOfZone { .. } | Duplicate { .. } | TtlDiffers { .. } | NoAddress { .. })
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OutOfZone { owner, origin } => {
                write!(f, "{owner} is outside the zone {origin}, so its record is left out")
            }
            Self::Duplicate { owner, r#type } => {
                write!(f, "this {type} record of {owner} is a duplicate, and is left out")
            }
            Self::TtlDiffers { owner, r#type, used } => {
                write!(f, "the {type} records of {owner} have different TTLs; all get {used}")
            }
            Self::NoAddress { server } => {
                write!(f, "the name server {server} is in this zone, but has no A or AAAA record")
            }
            Self::Invalid(error) => write!(f, "the record is invalid: {error}"),
            Self::MetaType(r#type) => write!(f, "type {type} is for messages, not for zones"),
            Self::TooLarge => f.write_str("the zone takes more than 4 GiB"),
            Self::MisplacedSoa { owner, origin } => {
                write!(f, "the SOA record is at {owner}, but the zone's origin is {origin}")
            }
            Self::Missing { origin, r#type } => {
                write!(f, "the zone has no {type} record at its origin {origin}")
            }
            Self::Repeated { owner, r#type } => {
                write!(f, "{owner} has more than one {type} record")
            }
            Self::BesideCname { owner } => {
                write!(f, "{owner} has a CNAME and other data; an alias can have nothing else")
            }
        }
    }
}
