//! `decode -i`: frames as they cross interfaces.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod other;

#[cfg(target_os = "linux")]
pub(super) use linux::Listener;
#[cfg(not(target_os = "linux"))]
pub(super) use other::Listener;
