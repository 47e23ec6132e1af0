//! Judging replies, and keeping count.

use std::fmt::{Display, Write};
use std::fs;
use std::path::Path;

use xtask::dns::Software;

use crate::reply::{Part, Reply};

/// How many differences a failure prints.
const SHOWN: usize = 5;

/// What the servers said to one message.
pub(crate) struct Replies {
    pub(crate) ours: Reply,
    /// From those that are fit to judge: at least two.
    pub(crate) peers: Vec<(Software<'static>, Reply)>,
}

impl Replies {
    /// What all the peers have in this part, if that is the same.
    fn agreed(&self, part: Part) -> Option<&[String]> {
        let first = self.peers[0].1.part(part);
        let same = self.peers.iter().all(|(_, reply)| reply.part(part) == first);

        (same && !self.is_a_matter_of_settings(part)).then_some(first)
    }

    /// NSD and BIND are told whether to add optional records to an answer. Without Knot, their
    /// agreement shows only that both were told the same.
    fn is_a_matter_of_settings(&self, part: Part) -> bool {
        matches!(part, Part::Authority | Part::Additional)
            && !self.peers[0].1.part(Part::Answer).is_empty()
            && self.peers.iter().all(|(software, _)| *software != Software::Knot)
    }

    /// The first few lines of these parts that only one side has.
    fn differences(&self, parts: &[Part]) -> String {
        let (mut text, theirs) = (String::new(), &self.peers[0].1);

        for (who, one, other) in [("ours", &self.ours, theirs), ("theirs", theirs, &self.ours)] {
            for part in parts {
                let own = one.part(*part).iter().filter(|line| !other.has(*part, line));
                own.take(3).for_each(|line| writeln!(text, "Only {who}: {line}").unwrap());
            }
        }
        text
    }

    fn describe(&self, heading: &str, context: &str) -> String {
        let mut text = format!("{heading}\n  Ours:{}\n", self.ours);

        for (software, reply) in &self.peers {
            writeln!(text, "  {software:4}:{reply}").unwrap();
        }
        context.lines().for_each(|line| writeln!(text, "    {line:.120}").unwrap());
        text
    }
}

/// The outcome of one test.
#[derive(Default)]
pub(crate) struct Tally {
    messages: usize,
    /// For each [`Part`], how often the peers agreed.
    compared: [usize; Part::ALL.len()],
    wrong: Vec<String>,
    open: Vec<String>,
}

impl Tally {
    /// `zones` says what was served, for whoever reads a failure.
    pub(crate) fn judge(&mut self, zones: &str, question: impl Display, replies: &Replies) {
        let (mut wrong, mut open, mut alone) = (Vec::new(), Vec::new(), Vec::new());
        self.messages += 1;

        for part in Part::ALL {
            let ours = replies.ours.part(part);

            match replies.agreed(part) {
                Some(theirs) => {
                    self.compared[part as usize] += 1;
                    wrong.extend((ours != theirs).then_some(part));
                }
                None if replies.peers.iter().any(|it| it.1.part(part) == ours) => open.push(part),
                None => alone.push(part),
            }
        }

        // Peers differ so often in what they add that those cases would bury the others.
        open.retain(|part| {
            matches!(part, Part::Presence | Part::Rcode | Part::Flags | Part::Answer)
        });

        if !wrong.is_empty() {
            let context = replies.differences(&wrong) + zones;
            self.wrong.push(replies.describe(&format!("WRONG {wrong:?}: {question}"), &context));
        } else if !open.is_empty() || !alone.is_empty() {
            let heading = format!("OPEN {open:?}, like no peer in {alone:?}: {question}");
            self.open.push(replies.describe(&heading, zones));
        }
    }

    /// Fails if ours differed, if there were fewer than `messages`, or if the peers agreed on some
    /// part in fewer than `percent` of them.
    pub(crate) fn conclude(mut self, name: &str, messages: usize, percent: usize) {
        self.wrong.sort_by_key(String::len);
        self.open.sort_by_key(String::len);
        let report = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("peers-{name}.txt"));
        fs::write(&report, [self.wrong.join("\n"), self.open.join("\n")].join("\n")).unwrap();

        println!("{name}: {} messages", self.messages);
        for (part, compared) in Part::ALL.iter().zip(self.compared) {
            println!("  {part:?}: {compared} compared, {} left open", self.messages - compared);
        }

        assert!(
            self.wrong.is_empty(),
            "{} replies differ from what the peers agree on. All are in {}. The shortest:\n\n{}",
            self.wrong.len(),
            report.display(),
            self.wrong[..self.wrong.len().min(SHOWN)].join("\n"),
        );
        assert!(self.messages >= messages, "fewer than {messages} messages were compared");
        let least = self.compared.into_iter().min().unwrap();
        assert!(100 * least >= percent * self.messages, "the peers agreed on too little");
    }
}
