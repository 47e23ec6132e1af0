//! Thousands of small zones that mix wildcards, aliases and delegations.

use tempfile::TempDir;
use xtask::dns::Setup;
use xtask::random::Random;

use crate::Result;
use crate::generator::{Draft, Temper, seeded};
use crate::panel::{Case, Panel};
use crate::question::Manner;
use crate::tally::Tally;

/// For each setting of minimal responses.
const CASES: usize = 1500;
const QUESTIONS_A_ZONE: usize = 20;

#[test]
#[ignore = "needs root, nsd, knot and bind9"]
fn random_zones_are_answered_as_by_the_peers() -> Result {
    let (mut random, mut tally) = (seeded(), Tally::default());

    for minimal_responses in [false, true] {
        let folder = TempDir::new()?;
        let cases = (0..CASES).map(|number| case(&mut random, &folder, number));
        let cases = cases.collect::<Result<Vec<_>>>()?;

        let setup = Setup { minimal_responses, ..Setup::default() };
        Panel::start(&cases, setup)?.examine(&mut tally)?;
    }

    tally.conclude("random", 2 * CASES * QUESTIONS_A_ZONE, 60);
    Ok(())
}

/// A zone, and perhaps a child of it, under a top-level name of their own.
fn case(random: &mut Random, folder: &TempDir, number: usize) -> Result<Case> {
    let origin = format!("{}z{number}.", random.pick(&["", "", "", "a.", "b.*."]));
    let temper = if random.percent(12) { Temper::Wild } else { Temper::Tame };
    let size = random.pick(&[3, 6, 12]);
    let mut drafts = vec![Draft::new(random, &origin, temper, size, &[])];

    if let Some(child) = drafts[0].child_origin(random).filter(|_| random.percent(40)) {
        drafts.push(Draft::new(random, &child, Temper::Tame, 4, &drafts[0].owners()));
    }

    let manners = [Manner::PLAIN, Manner::PLAIN, Manner::EDNS, Manner::DNSSEC];
    let mut questions = Vec::new();
    for draft in &drafts {
        for _ in 0..QUESTIONS_A_ZONE {
            let manner = random.pick(&manners);
            let manner = if random.percent(2) { manner.over_tcp() } else { manner };
            questions.push(draft.question(random, manner));
        }
    }

    Ok(Case::write(folder, &Vec::from_iter(drafts.iter().map(Draft::to_text)), questions)?)
}
