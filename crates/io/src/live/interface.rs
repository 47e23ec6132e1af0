//! Finding interfaces, and asking how they are.

use std::fmt;
use std::os::fd::OwnedFd;
use std::sync::Arc;

use rustix::io::Errno;
use rustix::net::{AddressFamily, SocketFlags, SocketType, netdevice, socket_with};

use super::{Error, ErrorKind, sys};

/// The name that stands for all interfaces.
const ANY: &str = "any";

#[derive(Clone)]
pub(super) struct Interface {
    pub(super) name: String,
    /// The kernel's number, which is 0 for `any`.
    pub(super) index: u32,
    /// An `ARPHRD_` number.
    pub(super) hardware: u16,
    pub(super) mtu: usize,
    /// A socket for questions. It stays in the interface's namespace, whichever thread asks.
    pub(super) control: Arc<OwnedFd>,
}

/// The interfaces with these names, which must be up and distinct.
pub(super) fn find_all(names: &[impl AsRef<str>]) -> Result<Vec<Interface>, Error> {
    let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
    check_distinct(&names).map_err(|fault| Error::new(ErrorKind::Usage, fault))?;

    let unlisted = |cause| Error::system("list the interfaces", cause);
    let existing = sys::interfaces().map_err(unlisted)?;
    let control = socket_with(AddressFamily::INET, SocketType::DGRAM, SocketFlags::CLOEXEC, None);
    let control = Arc::new(control.map_err(|cause| unlisted(cause.into()))?);

    names.iter().map(|name| Interface::find(name, &existing, Arc::clone(&control))).collect()
}

fn check_distinct(names: &[&str]) -> Result<(), String> {
    match (1..names.len()).find(|&at| names[..at].contains(&names[at])) {
        Some(at) => Err(format!("the interface {:?} is named twice", names[at])),
        None if names.is_empty() => Err("name at least one interface".into()),
        None if names.len() > 1 && names.contains(&ANY) => {
            Err(format!("{ANY:?} stands for all interfaces, so name no others beside it"))
        }
        None => Ok(()),
    }
}

impl Interface {
    fn find(name: &str, existing: &[(u32, String)], control: Arc<OwnedFd>) -> Result<Self, Error> {
        let mut found =
            Self { name: name.into(), index: 0, hardware: libc::ARPHRD_VOID, mtu: 0, control };

        match existing.iter().find(|(_, other)| other == name) {
            Some((index, _)) => found.index = *index,
            None if name == ANY => return Ok(found),
            None => {
                let names: Vec<_> =
                    existing.iter().map(|it| it.1.escape_debug().to_string()).collect();
                let message =
                    format!("there is no interface {name:?}; there are: {}", names.join(", "));
                return Err(Error::new(ErrorKind::UnknownInterface, message));
            }
        }

        let link = sys::link(&found.control, name)
            .map_err(|cause| Error::system(&format!("ask about {found}"), cause))?;
        if !link.is_up {
            let message = format!("{found} is down; bring it up with: ip link set {found} up");
            return Err(Error::new(ErrorKind::Down, message));
        }
        Ok(Self { hardware: link.hardware, mtu: link.mtu, ..found })
    }

    /// It is asked for by its number, since it may have been renamed.
    pub(super) fn is_gone(&self) -> bool {
        self.index != 0
            && netdevice::index_to_name_inlined(&self.control, self.index).err()
                == Some(Errno::NODEV)
    }

    /// `user` is what needs Ethernet.
    pub(super) fn require_ethernet(&self, user: &str) -> Result<(), Error> {
        if self.hardware == libc::ARPHRD_ETHER {
            return Ok(());
        }
        let message = format!("{user} needs Ethernet interfaces, and {self} is not one");
        Err(Error::new(ErrorKind::Unsuitable, message))
    }
}

impl fmt::Display for Interface {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.escape_debug().fmt(f)
    }
}
