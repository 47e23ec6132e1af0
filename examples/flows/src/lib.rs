//! Feeds an engine from the capture on standard input.

use std::io;
use std::process::ExitCode;

use wireloom_flow::Engine;
use wireloom_io::capture::{Error, Reader};

/// Gives `engine` every frame, and ends its flows even if the capture is cut.
pub fn read_capture(engine: &mut Engine) -> ExitCode {
    let outcome = observe_all(engine);
    engine.finish();

    if let Err(error) = outcome {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn observe_all(engine: &mut Engine) -> Result<(), Error> {
    let mut capture = Reader::new(io::stdin().lock())?;

    while let Some(frame) = capture.next_frame()? {
        engine.observe(frame);
    }
    Ok(())
}
