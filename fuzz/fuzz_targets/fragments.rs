//! Any packets keep a defragmenter under its cap, and what it gives survives being split again.

#![no_main]

use libfuzzer_sys::fuzz_target;
use wireloom_frame::Timestamp;
use wireloom_frame::fragments::{Defragmenter, Error, Limits, split};

const MAX_BYTES: usize = 4096;

fuzz_target!(init: wireloom_fuzz::seed_fragments(), |input: &[u8]| {
    let mut limits = Limits::default();
    limits.max_bytes = MAX_BYTES;
    let (mut defragmenter, mut rest) = (Defragmenter::new(limits), input);

    // Each packet comes after its time and its length.
    while let [seconds, len, tail @ ..] = rest
        && let Some((packet, tail)) = tail.split_at_checked(usize::from(*len))
    {
        let now = Timestamp::new(i64::from(*seconds), 0);
        if let Ok(Some(whole)) = defragmenter.push(packet, 0, 0, now) {
            split_and_join(whole.bytes, whole.largest, whole.id);
        }
        assert!(defragmenter.held_bytes() <= MAX_BYTES);
        rest = tail;
    }
});

fn split_and_join(packet: &[u8], largest: usize, id: u32) {
    let (mut defragmenter, mut joined) = (Defragmenter::new(Limits::default()), None);

    let outcome = split(packet, largest, id, |fragment| {
        assert!(fragment.len() <= largest);
        if let Ok(Some(whole)) = defragmenter.push(fragment, 0, 0, Timestamp::new(0, 0)) {
            joined = Some(whole.bytes.to_vec());
        }
    });
    match outcome {
        Ok(()) if packet.len() > largest => assert_eq!(joined.as_deref(), Some(packet)),
        Ok(()) | Err(Error::NoRoom | Error::Malformed(_)) => {}
        Err(error) => panic!("{error}"),
    }
}
