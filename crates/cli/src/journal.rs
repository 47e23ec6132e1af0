//! A server's log: a line on standard error for each event, after the time in UTC.

use std::fmt::Display;
use std::time::SystemTime;

/// Logs something that went as it should.
pub fn info(message: impl Display) {
    write("info", message);
}

/// Logs something that the operator may want to change.
pub fn warning(message: impl Display) {
    write("warning", message);
}

/// Logs something that failed, and that the server outlives.
pub fn error(message: impl Display) {
    write("error", message);
}

fn write(level: &str, message: impl Display) {
    let time = humantime::format_rfc3339_millis(SystemTime::now());

    // One write, so that the lines of several threads do not mingle.
    crate::log(format!("{time} {level}: {message}\n").as_bytes());
}
