//! Random zones that BIND's tools have signed.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use tempfile::TempDir;
use wireloom_dns_core::DnsType;
use xtask::dns::{Server, Setup};
use xtask::process::output;
use xtask::random::Random;

use crate::Result;
use crate::generator::{Draft, Temper, seeded};
use crate::panel::{Case, Panel};
use crate::question::{Manner, PATIENCE, Question};
use crate::reply::{Part, Reply};
use crate::tally::Tally;

/// For each kind of denial.
const CASES: usize = 40;
const QUESTIONS_A_ZONE: usize = 60;

/// How many replies of each [`Claim`] must validate, for each kind of denial.
const VALIDATED: usize = 15;

/// What a reply has to prove.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    Data,
    Wildcard,
    NoData,
    NoName,
}

#[test]
#[ignore = "needs root, nsd, knot, bind9 and delv"]
fn nsec_proofs_are_the_peers_and_validate() -> Result {
    check("nsec", "")
}

#[test]
#[ignore = "needs root, nsd, knot, bind9 and delv"]
fn nsec3_proofs_are_the_peers_and_validate() -> Result {
    check("nsec3", "-3 c0ffee -H 2")
}

#[test]
#[ignore = "needs root, nsd, knot, bind9 and delv"]
fn opt_out_proofs_are_the_peers_and_validate() -> Result {
    check("opt-out", "-3 - -H 0 -A")
}

fn check(name: &str, flags: &str) -> Result {
    let (mut random, folder, mut tally) = (seeded(), TempDir::new()?, Tally::default());
    let cases = (0..CASES).map(|number| case(&mut random, &folder, number, flags));
    let cases = cases.collect::<Result<Vec<_>>>()?;

    let mut panel = Panel::start(&cases, Setup { minimal_responses: true, ..Setup::default() })?;
    panel.examine(&mut tally)?;
    let validated = validate(&panel, flags.contains("-A"));

    tally.conclude(name, CASES * QUESTIONS_A_ZONE * 9 / 10, 60);
    validated
}

fn case(random: &mut Random, folder: &TempDir, number: usize, flags: &str) -> Result<Case> {
    let mut draft = Draft::new(random, &format!("z{number}."), Temper::Tame, 14, &[]);
    // Chance alone makes too few answers from wildcards.
    draft.add(&format!("*.w.{}", draft.origin), DnsType::A, "192.0.2.1");

    let question = |index| {
        let manner = match index % 20 {
            0 => Manner::EDNS,
            1 => Manner::DNSSEC.sized(512),
            2 => Manner::DNSSEC.over_tcp(),
            _ => Manner::DNSSEC,
        };
        draft.question(random, manner)
    };
    let questions = (0..QUESTIONS_A_ZONE).map(question).collect();
    let mut case = Case::write(folder, &[draft.to_text()], questions)?;

    case.questions.push(Question::new(
        &format!("x.y.w.{}", draft.origin),
        DnsType::A,
        Manner::DNSSEC,
    ));
    let apex = |kind, manner| Question::new(&draft.origin, kind, manner);
    case.questions.push(apex(DnsType::DNSKEY, Manner::DNSSEC));
    case.questions.push(apex(DnsType::NSEC3PARAM, Manner::DNSSEC));
    case.questions.push(apex(DnsType::AXFR, Manner::PLAIN.over_tcp()));

    sign(folder.path(), &draft.origin, &case.zones[0].file, flags)?;
    Ok(case)
}

/// Signs `file` in place with a new key, and leaves that beside it as a trust anchor.
fn sign(folder: &Path, origin: &str, file: &Path, flags: &str) -> Result {
    let run = |program, arguments: String| {
        output(Command::new(program).args(arguments.split_whitespace()).current_dir(folder))
    };
    let key = run("dnssec-keygen", format!("-q -a ECDSAP256SHA256 -f KSK {origin}"))?;
    run("dnssec-signzone", format!("-q -n 1 -S -z {flags} -o {origin} -f signed {origin}zone"))?;
    fs::rename(folder.join("signed"), file)?;

    let ds = run("dnssec-dsfromkey", format!("-2 {key}"))?;
    let [_, _, _, tag, algorithm, kind, digest] = Vec::from_iter(ds.split_whitespace())[..] else {
        return Err(format!("{ds:?} is no DS record").into());
    };
    let anchor = format!("{origin} static-ds {tag} {algorithm} {kind} \"{digest}\";");
    Ok(fs::write(file.with_extension("anchor"), format!("trust-anchors {{ {anchor} }};\n"))?)
}

/// Has delv check our replies until enough of each claim have passed, a few from each zone.
fn validate(panel: &Panel, opt_out: bool) -> Result {
    let mut passed = BTreeMap::<Claim, usize>::new();

    for index in 0..=QUESTIONS_A_ZONE {
        for (case, _) in &panel.cases {
            let question = &case.questions[index];
            let Some(claim) = claim(panel, question)? else { continue };
            let passed = passed.entry(claim).or_default();
            if *passed == VALIDATED {
                continue;
            }

            let ours = delv(panel, &panel.ours, case, question)?;
            if is_proven(&ours, claim, opt_out) {
                *passed += 1;
                continue;
            }

            // Some replies cannot be proven, whoever gives them.
            let theirs = panel.peers.iter().map(|peer| delv(panel, peer, case, question));
            let theirs = theirs.collect::<Result<Vec<_>>>()?;
            if theirs.iter().all(|report| is_proven(report, claim, opt_out)) {
                return Err(
                    format!("{question} does not validate:\n{ours}\n{}", case.description).into()
                );
            }
        }
    }

    println!("Validated: {passed:?}");
    if Vec::from_iter(passed.into_values()) != [VALIDATED; 4] {
        return Err("too little was validated".into());
    }
    Ok(())
}

/// What our reply claims, unless it ends in a referral, a loop or another zone.
fn claim(panel: &Panel, question: &Question) -> Result<Option<Claim>> {
    if question.manner != Manner::DNSSEC || [DnsType::ANY, DnsType::RRSIG].contains(&question.kind)
    {
        return Ok(None);
    }
    let ask = || question.send(panel.ours.address)?.receive(Instant::now() + PATIENCE);
    let reply = Reply::new(panel.host.within(ask)?.as_deref());
    let authority = |kind| reply.count(Part::Authority, kind) > 0;

    Ok(match (reply.count(Part::Answer, question.kind) > 0, authority(DnsType::SOA)) {
        (true, _) if authority(DnsType::NSEC) || authority(DnsType::NSEC3) => Some(Claim::Wildcard),
        (true, _) => Some(Claim::Data),
        (false, true) if reply.has(Part::Rcode, "NxDomain") => Some(Claim::NoName),
        (false, true) => Some(Claim::NoData),
        (false, false) => None,
    })
}

/// What delv prints.
fn delv(panel: &Panel, server: &Server, case: &Case, question: &Question) -> Result<String> {
    let (zone, ip, port) = (&case.zones[0], server.address.ip(), server.address.port());

    let mut delv = panel.host.command(&format!("delv @{ip} -p {port} +root={}", zone.origin));
    delv.arg("-a").arg(zone.file.with_extension("anchor"));
    let output = delv.args(["-q", &question.name, "-t", &question.kind.to_string()]).output()?;

    Ok(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

fn is_proven(report: &str, claim: Claim, opt_out: bool) -> bool {
    let verdict = match claim {
        Claim::Data | Claim::Wildcard => "; fully validated",
        Claim::NoData | Claim::NoName => "; negative response, fully validated",
    };
    let failed = |line: &str| line.contains("resolution failed") && !line.contains("ncache");

    // An opt-out span proves only that the name has no secure delegation (RFC 5155, section 9.2).
    let proven = match report.contains("; unsigned answer") {
        true => opt_out && claim == Claim::Wildcard,
        false => report.contains(verdict),
    };
    proven && !report.lines().any(failed)
}
