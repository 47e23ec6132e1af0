//! What cannot be opened, and what the user is told.

use rustix::thread::{CapabilitySet, capabilities, set_capabilities};
use wireloom_io::live::ErrorKind;

use super::*;

pub(crate) fn assert_refused<T: std::fmt::Debug>(
    result: Result<T, Error>,
    kind: ErrorKind,
    text: &str,
) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(text), "{error:?}");
}

/// Opens `east` on a thread that has only these capabilities.
pub(crate) fn open_with(
    host: &Host,
    kept: CapabilitySet,
    driver: Driver,
) -> Result<Vec<Capture>, Error> {
    let open = || {
        let mut sets = capabilities(None)?;
        sets.effective = kept;
        set_capabilities(None, sets)?;
        Ok(Capture::open(&["east"], &options(driver, 1)))
    };
    host.within(open).unwrap()
}

#[test]
#[ignore = "needs root"]
fn a_missing_privilege_is_named_and_is_enough() {
    let tap = Tap::new();
    let advice = "cannot capture on east without CAP_NET_RAW; run as root, or grant that once with: \
                  sudo setcap cap_net_raw=ep \"/";

    assert_refused(
        open_with(&tap.monitor, CapabilitySet::empty(), Driver::Packet),
        ErrorKind::Privilege,
        advice,
    );
    open_with(&tap.monitor, CapabilitySet::NET_RAW, Driver::Packet).unwrap();
}

#[test]
#[ignore = "needs root"]
fn wrong_interfaces_and_options_are_explained() {
    let (tap, plain) = (Tap::new(), Options::default());
    tap.monitor.run("ip link set dev west down").unwrap();

    let cases: [(&[&str], _, _); 5] = [
        (&["eats\x1b"], ErrorKind::UnknownInterface, r#""eats\u{1b}"; there are: lo, east, west"#),
        (&["west"], ErrorKind::Down, "ip link set west up"),
        (&["east", "east"], ErrorKind::Usage, "named twice"),
        (&["east", "any"], ErrorKind::Usage, "all interfaces"),
        (&[], ErrorKind::Usage, "at least one"),
    ];
    for (names, kind, text) in cases {
        assert_refused(open(&tap.monitor, names, &plain), kind, text);
    }

    assert_refused(
        open(&tap.monitor, &["east"], &options(Driver::Packet, 0)),
        ErrorKind::Usage,
        "1 to 256",
    );
    assert_refused(
        open_bridge(&tap.monitor, ["east", "lo"], &plain),
        ErrorKind::Unsuitable,
        "lo is not",
    );
}
