//! The parts of the benchmark, and what they share.

mod alone;
mod applications;
#[path = "../../src/run/batch.rs"]
mod batch;
mod checks;
mod forwarding;
mod guards;
mod kernel;
mod lifecycle;
mod links;
#[allow(unsafe_code)]
mod sys;
mod timing;
mod traffic;
mod workshop;

use workshop::Workshop;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

type Part = fn(&Workshop) -> Result;

const PARTS: [(&str, Part); 8] = [
    ("code", alone::code),
    ("alone", alone::with_guard),
    ("guards", guards::compare),
    ("checks", checks::compare),
    ("loading", lifecycle::loading),
    ("runaway", lifecycle::runaway),
    ("forwarding", forwarding::compare),
    ("kernel", kernel::compare),
];

/// Runs the parts with these names, or all. The last two need root.
pub(crate) fn run(names: &[String]) -> Result {
    let known = PARTS.map(|(name, _)| name);
    if let Some(name) = names.iter().find(|name| !known.contains(&name.as_str())) {
        return Err(format!("there is no part {name:?}; choose from {}", known.join(", ")).into());
    }

    let workshop = Workshop::new()?;
    let is_wanted = |name: &str| names.is_empty() || names.iter().any(|it| it == name);
    PARTS.iter().filter(|(name, _)| is_wanted(name)).try_for_each(|(_, part)| part(&workshop))
}
