//! Why an interface cannot be used.

use std::{env, fmt, io};

/// What went wrong with an interface. Its text names the cause, and the fix where one is known.
#[derive(Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// The cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The options or the list of interfaces make no sense.
    Usage,
    /// The process lacks a capability.
    Privilege,
    /// No interface has the name.
    UnknownInterface,
    /// The interface was down when it was to be opened.
    Down,
    /// The interface was removed while it was open.
    Gone,
    /// The interface, as it is set up, cannot do what was asked.
    Unsuitable,
    /// The kernel refused for another reason.
    System,
}

impl Error {
    pub(super) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// `action` completes "cannot".
    pub(super) fn system(action: &str, cause: impl Into<io::Error>) -> Self {
        Self::new(ErrorKind::System, format!("cannot {action}: {}", cause.into()))
    }

    /// The same, for an action that needs `capabilities`, which are spelt as `setcap` takes them.
    pub(super) fn privileged(action: &str, capabilities: &str, cause: io::Error) -> Self {
        if cause.raw_os_error() != Some(libc::EPERM) {
            return Self::system(action, cause);
        }

        let program = env::current_exe().map_or("PROGRAM".into(), |path| format!("{path:?}"));
        let needed = capabilities.to_uppercase().replace(',', ", ");
        let message = format!(
            "cannot {action} without {needed}; run as root, or grant that once with: \
             sudo setcap {capabilities}=ep {program}"
        );
        Self::new(ErrorKind::Privilege, message)
    }

    /// What is wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
