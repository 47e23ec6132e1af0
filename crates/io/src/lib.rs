//! Where frames come from and go to: [`capture`] files and, on Linux with the feature `live`,
//! network interfaces.

#![cfg_attr(not(feature = "live"), forbid(unsafe_code))]

pub mod capture;
#[cfg(all(feature = "live", target_os = "linux"))]
pub mod live;

pub use wireloom_frame::{Frame, Timestamp};
