//! Filters in the language of tcpdump.
//!
//! The text is parsed once. For each link type it is then lowered to tests of the frame's bytes, and
//! those are laid out as a program that only jumps forward.

mod address;
mod arithmetic;
mod error;
mod headers;
mod lexer;
mod link;
mod logic;
mod lower;
mod names;
mod parser;
mod primitive;
mod program;
mod qualifiers;
mod relation;
mod test;
mod threading;

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::Frame;
pub use error::FilterError;
use link::LinkType;
use program::Program;

/// A filter in the language of tcpdump, with the meaning that libpcap gives it.
///
/// The empty filter, which is the default, passes every frame. Clones share their memory.
///
/// ```
/// use std::net::Ipv4Addr;
///
/// use wireloom_frame::{Filter, Frame};
/// use wireloom_protocols::ipv4::Ipv4Builder;
/// use wireloom_protocols::udp::UdpBuilder;
/// use wireloom_protocols::wire::Emit;
///
/// const RAW_IP: u16 = 101;
/// let (src, dst) = (Ipv4Addr::new(192, 0, 2, 1), Ipv4Addr::new(192, 0, 2, 2));
/// let bytes = Ipv4Builder::new(src, dst, UdpBuilder::new(4000, 53, b"")).to_vec()?;
///
/// let filter: Filter = "src net 192.0.2 and udp port 53 or 5353".parse()?;
/// assert!(filter.matches(Frame::new(RAW_IP, &bytes)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Filter(Arc<Compiled>);

struct Compiled {
    text: String,
    /// In the order of `LinkType::ALL`.
    programs: [Result<Program, FilterError>; LinkType::ALL.len()],
}

impl Filter {
    /// Whether the frame passes. It does not if the filter reads past its captured bytes, divides by
    /// zero, or [does not apply](Self::check_link_type) to its link type.
    #[inline]
    pub fn matches(&self, frame: Frame<'_>) -> bool {
        self.program(frame.link_type).as_ref().is_ok_and(|it| it.run(frame.bytes, frame.wire_len))
    }

    /// Explains why no frame of this link type can pass, if the filter asks for what the link lacks.
    pub fn check_link_type(&self, link_type: u16) -> Result<(), FilterError> {
        self.program(link_type).as_ref().map(drop).map_err(Clone::clone)
    }

    #[inline]
    fn program(&self, link_type: u16) -> &Result<Program, FilterError> {
        &self.0.programs[LinkType::of(link_type) as usize]
    }
}

impl Default for Filter {
    fn default() -> Self {
        let programs = LinkType::ALL.map(|_| Ok(Program::new(logic::Logic::Constant(true))));
        Self(Arc::new(Compiled { text: String::new(), programs }))
    }
}

impl FromStr for Filter {
    type Err = FilterError;

    fn from_str(text: &str) -> Result<Self, FilterError> {
        let syntax = parser::parse(text)?;
        let programs = LinkType::ALL.map(|link| lower::lower(&syntax, link).map(Program::new));

        // Ethernet has all that a filter can ask for, so what fails there is the filter's fault.
        if let Err(error) = &programs[LinkType::Ethernet as usize] {
            return Err(error.clone());
        }
        Ok(Self(Arc::new(Compiled { text: text.into(), programs })))
    }
}

/// The text that it was parsed from.
impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.text)
    }
}

impl fmt::Debug for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Filter").field(&self.0.text).finish()
    }
}
