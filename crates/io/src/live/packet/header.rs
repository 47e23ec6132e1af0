//! Giving a frame the link header that it had on the wire, in the room before it.

use libc::{TP_STATUS_VLAN_TPID_VALID, TP_STATUS_VLAN_VALID};
use wireloom_protocols::linux_sll2::LinuxSll2Builder;
use wireloom_protocols::wire::{Emit, Keyed};

use crate::live::driver::ETHERNET;

pub(super) const TAG_LEN: usize = 4;
const ADDRESSES_LEN: usize = 12;
const COOKED_LEN: usize = 20;
const ARPHRD_RAWIP: u16 = 519;

/// What the frames of an interface start with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Link {
    Ethernet,
    /// Another header, or none, with this pcap link type.
    Other(u16),
    /// The kernel takes the header off, and we put a `linux_sll2` in its place.
    Cooked,
}

impl Link {
    pub(super) fn of(hardware: u16) -> Self {
        match hardware {
            libc::ARPHRD_ETHER | libc::ARPHRD_LOOPBACK => Self::Ethernet,
            libc::ARPHRD_NONE | ARPHRD_RAWIP => Self::Other(101),
            libc::ARPHRD_IEEE80211 => Self::Other(105),
            libc::ARPHRD_IEEE80211_PRISM => Self::Other(119),
            libc::ARPHRD_IEEE80211_RADIOTAP => Self::Other(127),
            _ => Self::Cooked,
        }
    }

    pub(super) fn link_type(self) -> u16 {
        match self {
            Self::Ethernet => ETHERNET,
            Self::Other(link_type) => link_type,
            Self::Cooked => 276,
        }
    }

    /// The most that is put before a frame.
    pub(super) fn headroom(self) -> usize {
        if self == Self::Cooked { COOKED_LEN + TAG_LEN } else { TAG_LEN }
    }
}

/// The outermost VLAN tag, which the kernel or the hardware takes out of a frame.
#[derive(Clone, Copy)]
pub(super) struct Tag {
    protocol: u16,
    control: u16,
}

impl Tag {
    #[inline]
    pub(super) fn of(status: u32, protocol: u16, control: u16) -> Option<Self> {
        let is_told = status & TP_STATUS_VLAN_TPID_VALID != 0;
        let protocol = if is_told { protocol } else { libc::ETH_P_8021Q as u16 };

        (status & TP_STATUS_VLAN_VALID != 0).then_some(Self { protocol, control })
    }

    /// Puts it into the Ethernet frame at `start`, and tells where that starts then.
    pub(super) fn restore(self, bytes: &mut [u8], start: usize) -> Option<usize> {
        let start = start.checked_sub(TAG_LEN)?;
        let header = bytes.get_mut(start..start + ADDRESSES_LEN + TAG_LEN)?;

        header.copy_within(TAG_LEN.., 0);
        header[ADDRESSES_LEN..].copy_from_slice(&pair(self.protocol, self.control));
        Some(start)
    }
}

/// Puts a cooked header and any tag before the packet at `start`, and tells where they start.
pub(super) fn cook(
    bytes: &mut [u8],
    mut start: usize,
    from: &libc::sockaddr_ll,
    tag: Option<Tag>,
) -> Option<usize> {
    let mut protocol = u16::from_be(from.sll_protocol);

    if let Some(tag) = tag {
        start = start.checked_sub(TAG_LEN)?;
        bytes.get_mut(start..start + TAG_LEN)?.copy_from_slice(&pair(tag.control, protocol));
        protocol = tag.protocol;
    }

    // The kernel leaves what was in the ring after a short address.
    let mut address = from.sll_addr;
    address.iter_mut().skip(from.sll_halen.into()).for_each(|byte| *byte = 0);

    start = start.checked_sub(COOKED_LEN)?;
    LinuxSll2Builder::new(Keyed::new(protocol, &[0_u8; 0]))
        .with_hardware_type(from.sll_hatype.into())
        .with_interface_index(from.sll_ifindex as u32)
        .with_packet_type(from.sll_pkttype.into())
        .with_address_length(from.sll_halen)
        .with_address(address)
        .emit(bytes.get_mut(start..start + COOKED_LEN)?)
        .ok()?;
    Some(start)
}

fn pair(first: u16, second: u16) -> [u8; 4] {
    (u32::from(first) << 16 | u32::from(second)).to_be_bytes()
}
