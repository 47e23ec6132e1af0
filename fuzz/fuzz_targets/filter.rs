//! Any text gives a filter or a harmless message, and no frame passes both a filter and its negation.

#![no_main]

use libfuzzer_sys::fuzz_target;
use wireloom_frame::Filter;

fuzz_target!(init: wireloom_fuzz::seed_filter(), |input: &[u8]| {
    // The text ends at the first zero, and a frame follows.
    let mut parts = input.splitn(2, |byte| *byte == 0);
    let text = String::from_utf8_lossy(parts.next().unwrap_or_default());

    match (text.parse::<Filter>(), parts.next().and_then(wireloom_fuzz::frame)) {
        (Err(error), _) => assert!(!error.to_string().contains(char::is_control), "{error:?}"),
        (Ok(filter), Some(frame)) => {
            let passes = filter.matches(frame);
            let negation = format!("not ({text}\n)").parse::<Filter>();
            assert!(!(passes && negation.is_ok_and(|negation| negation.matches(frame))));
        }
        (Ok(_), None) => {}
    }
});
