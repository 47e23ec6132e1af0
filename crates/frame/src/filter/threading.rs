//! Jumping over tests whose outcome is known from earlier ones.
//!
//! Every primitive asks for the EtherType and the protocol anew. A test is skipped only after
//! another has read the same bytes, so a short frame is rejected just as it would have been.

use super::program::{Step, Target};
use super::test::{Test, Within};

/// A test and its outcome.
type Fact = (Within, bool);

/// These two keep the work linear in the length of the filter. They can only cost speed.
const MAX_FACTS: usize = 12;
const SKIPS_PER_STEP: usize = 16;

/// Gives the steps that can still be reached, and the entry among them.
pub(super) fn shorten(mut steps: Vec<Step>, entry: Target) -> (Vec<Step>, Target) {
    // What holds on every way to a step, or `None` if no way leads there.
    let mut known: Vec<Option<Vec<Fact>>> = vec![None; steps.len()];
    let mut budget = SKIPS_PER_STEP * steps.len();
    arrive(&mut known, entry, Vec::new());

    for index in (0..steps.len()).rev() {
        let Some(before) = known[index].as_mut().map(std::mem::take) else { continue };

        let mut follow = |outcome, target| {
            let mut facts = before.clone();
            if let Test::Within(test) = steps[index].test {
                learn(&mut facts, (test, outcome));
            }
            let target = skip(&steps, target, &facts, &mut budget);
            arrive(&mut known, target, facts);
            target
        };
        let targets = (follow(true, steps[index].yes), follow(false, steps[index].no));
        (steps[index].yes, steps[index].no) = targets;
    }

    let reached: Vec<bool> = known.iter().map(Option::is_some).collect();
    compact(steps, entry, &reached)
}

/// The first facts are about the outer headers and the most use, so the last gives way.
fn learn(facts: &mut Vec<Fact>, fact: Fact) {
    facts.truncate(MAX_FACTS - 1);
    facts.push(fact);
}

fn arrive(known: &mut [Option<Vec<Fact>>], target: Target, facts: Vec<Fact>) {
    match known.get_mut(target as usize) {
        Some(Some(common)) => common.retain(|fact| facts.contains(fact)),
        Some(unreached) => *unreached = Some(facts),
        None => {}
    }
}

fn skip(steps: &[Step], mut target: Target, facts: &[Fact], budget: &mut usize) -> Target {
    while *budget > 0
        && let Some(Step { test: Test::Within(test), yes, no }) = steps.get(target as usize)
        && let Some(outcome) = facts.iter().find_map(|fact| decide(test, fact))
    {
        target = if outcome { *yes } else { *no };
        *budget -= 1;
    }
    target
}

fn decide(test: &Within, (known, held): &Fact) -> Option<bool> {
    let contains =
        |outer: &Within, inner: &Within| outer.low <= inner.low && inner.high <= outer.high;

    match held {
        _ if test.load != known.load => None,
        true if contains(test, known) => Some(true),
        true if known.high < test.low || test.high < known.low => Some(false),
        false if contains(known, test) => Some(false),
        _ => None,
    }
}

fn compact(steps: Vec<Step>, entry: Target, reached: &[bool]) -> (Vec<Step>, Target) {
    let (mut kept, mut moved) = (Vec::new(), Vec::with_capacity(steps.len()));
    let renumber = |moved: &[Target], target| *moved.get(target as usize).unwrap_or(&target);

    for (Step { test, yes, no }, &is_reached) in steps.into_iter().zip(reached) {
        moved.push(kept.len() as Target);
        if is_reached {
            kept.push(Step { test, yes: renumber(&moved, yes), no: renumber(&moved, no) });
        }
    }
    (kept, renumber(&moved, entry))
}
