//! The README and the guides tell the truth about the programs.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use xtask::checkout::{self, PROGRAMS};
use xtask::help::{self, Page};
use xtask::manual::{follow, shell, with_examples};
use xtask::program::{Outcome, Server, repository};

use crate::built;

/// Each has a test of its own, which has the peer that it needs.
const FOLLOWED_ELSEWHERE: [&str; 1] = ["docs/wireshark.md"];

fn pages() -> impl Iterator<Item = (String, String)> {
    let pages = checkout::files(&["*.md"]).unwrap();
    assert!(pages.len() > 1);

    pages.into_iter().map(|page| {
        let text = fs::read_to_string(repository().join(&page)).unwrap();
        (page, text)
    })
}

#[test]
#[ignore = "needs every program built, and clang"]
fn every_session_can_be_followed() {
    let pages = pages().map(|(page, _)| page).filter(|it| !FOLLOWED_ELSEWHERE.contains(&&**it));
    let (counts, faults): (Vec<_>, Vec<_>) =
        pages.map(|page| follow(&page, built())).partition(Result::is_ok);

    let faults = Vec::from_iter(faults.into_iter().filter_map(Result::err));
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
    assert!(counts.into_iter().flatten().sum::<usize>() >= 30);
}

#[test]
#[ignore = "needs every program built, and clang"]
fn the_readmes_suggestions_work() {
    let (readme, folder) = (fs::read_to_string(repository().join("README.md")), with_examples());
    let readme = readme.unwrap();

    let rows = readme.lines().filter(|line| line.starts_with("| `wireloom"));
    let tries = rows.filter_map(|row| row.rsplit('`').nth(1)).filter(|it| it.contains("examples/"));
    let tries = Vec::from_iter(tries);
    assert_eq!(tries.len(), 5, "all but the two for SSH");

    for line in tries {
        if line.contains(" serve ") {
            let line = format!("exec {}", line.replace(":5300", ":0"));
            Server::start(&mut shell(&line, &folder, built()), "serving ");
        } else {
            let outcome = Outcome::of(&mut shell(line, &folder, built()));
            assert_ne!(outcome.succeeded().out, "", "{line}");
        }
    }
}

#[test]
#[ignore = "needs every program built"]
fn the_picture_shows_what_is_printed() {
    let picture = fs::read_to_string(repository().join("docs/decode.svg")).unwrap();
    assert!(picture == xtask::figures::decoder(built()).unwrap(), "run `cargo xtask picture`");
}

/// That goes also for those that need root or a server, and so are not run.
#[test]
#[ignore = "needs every program built, with all features"]
fn every_command_has_the_flags_that_it_is_shown_with() {
    let helps = PROGRAMS.iter().flat_map(|name| help::pages(&built().join(name)).unwrap());
    let (helps, mut faults, mut count) = (Vec::from_iter(helps), Vec::new(), 0);

    for (page, text) in pages() {
        for words in commands(&text.replace("\\\n", " ")) {
            let fits = |help: &&Page| words.iter().take(help.words.len()).eq(&help.words);
            let help = helps.iter().filter(fits).max_by_key(|help| help.words.len()).unwrap();

            let flags = words.iter().filter_map(|word| flag_in(word)).inspect(|_| count += 1);
            let unknown = flags.filter(|flag| !help.flags().any(|known| known == *flag));
            faults.extend(unknown.map(|flag| format!("{page}: {} {flag}", help.words.join(" "))));
        }
    }
    assert!(faults.is_empty() && count > 100, "{faults:#?}");
}

/// The words of each command that starts with one of our programs, but for those in quotes.
fn commands(text: &str) -> impl Iterator<Item = Vec<&str>> {
    text.split(['\n', '`', '|', ';', '&', '#', '(', ')']).filter_map(|command| {
        let words = command.split(['\'', '"']).step_by(2).flat_map(str::split_whitespace);
        let words = Vec::from_iter(words.skip_while(|word| ["$", "sudo"].contains(word)));

        PROGRAMS.contains(words.first()?).then_some(words)
    })
}

fn flag_in(word: &str) -> Option<&str> {
    let name = word.strip_prefix('-').filter(|name| name.contains(char::is_alphabetic))?;
    if name.starts_with('-') { word.split('=').next() } else { word.get(..2) }
}

#[test]
#[ignore = "needs git"]
fn every_link_leads_somewhere_and_the_readme_has_one_to_each_page() {
    let (mut faults, mut listed) = (Vec::new(), BTreeSet::new());

    for (page, text) in pages() {
        let prose = String::from_iter(text.split("```").step_by(2));
        let prose = String::from_iter(prose.split('`').step_by(2));
        let links = prose.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));

        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let here = repository().join(&page);
            let target = if file.is_empty() { here } else { here.with_file_name(file) };

            if !target.exists() || !(anchor.is_empty() || has_heading(&target, anchor)) {
                faults.push(format!("{page}: {link}"));
            }
            listed.extend((page == "README.md").then(|| file.to_owned()));
        }
    }

    let unlisted = pages().filter(|(page, _)| page.starts_with("docs/") && !listed.contains(page));
    faults.extend(unlisted.map(|(page, _)| format!("README.md has no link to {page}")));
    assert!(faults.is_empty(), "{faults:#?}");
}

fn has_heading(page: &Path, anchor: &str) -> bool {
    let is_kept = |character: &char| character.is_alphanumeric() || "-_".contains(*character);
    let slug = |line: &str| {
        let heading = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        String::from_iter(heading.chars().filter(is_kept))
    };
    let text = fs::read_to_string(page).unwrap();

    text.lines().any(|it| it.starts_with('#') && slug(it) == anchor)
        || text.contains(&format!("<a id=\"{anchor}\">"))
}
