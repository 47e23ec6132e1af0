//! Taking from a reply what answers its question, and nothing else (RFC 5452, section 6).
//!
//! That is the chain of aliases from the question's name, the records of the question's type at its
//! end, or else the SOA of that end's zone; and with DO, their signatures and proofs. The whole is
//! kept for this one question, so no reply can change the answer to another name.

use std::time::Duration;

use wireloom_protocols::dns::{Dns, DnsBuilder, QuestionsItemBuilder};
use wireloom_protocols::dns_record::{Data, DnsRecordBuilder};
use wireloom_wire::Emit;

use super::Settings;
use super::cache::milliseconds;
use super::question::Question;
use super::section::{Offered, Section, read};
use crate::DnsType;
use crate::formats::kept_answer::KeptAnswerBuilder;
use crate::message::Code;
use crate::name::{is_within, trusted};

#[derive(Debug)]
pub(super) struct Scrubbed {
    /// A `kept_answer`.
    pub(super) entry: Vec<u8>,
    /// How many records were left out.
    pub(super) dropped: usize,
}

/// There is nothing if the reply is a referral, contradicts itself, or may deny another question.
pub(super) fn scrub(
    question: &Question,
    reply: Dns<'_>,
    settings: &Settings,
    now: Duration,
) -> Option<Scrubbed> {
    let (kind, code) = (question.kind, Code(reply.rcode().0));
    let offered = [read(reply.answers(), kind), read(reply.authorities(), kind)];
    let [mut answers, mut authorities] =
        offered.each_ref().map(|offered| Section { offered, taken: Vec::new() });

    let (end, has_data) = answers.take_chain(&question.name, kind.r#type)?;
    let soa = authorities.find(DnsType::SOA, |it| !has_data && is_within(end, &it.owner));

    let is_believed = match code {
        _ if has_data => code == Code::NO_ERROR,
        Code::NO_ERROR if soa.is_none() && is_referral(&authorities, &answers, end) => false,
        // Its DNAME explains no alias, since none could be made (RFC 6672, section 2.2).
        Code::YX_DOMAIN => true,
        _ => !has_strays(reply, &answers),
    };
    if !is_believed {
        return None;
    }
    authorities.take_proofs(soa, &answers);

    // A denial lasts as its SOA says, and is not kept without one (RFC 2308, section 5).
    let denial_ttl =
        soa.map(|soa| negative_ttl(soa).min(settings.max_negative_ttl).min(settings.max_ttl));
    let sections = [
        answers.builders(settings.max_ttl)?,
        authorities.builders(denial_ttl.unwrap_or(settings.max_ttl))?,
    ];
    let may_keep = has_data || soa.is_some() && code != Code::YX_DOMAIN;

    let count = reply.answer_count() + reply.authority_count();
    Some(Scrubbed {
        entry: write_entry(question, reply, &sections, may_keep, now)?,
        dropped: usize::from(count) - sections[0].len() - sections[1].len(),
    })
}

/// RFC 2308, section 2.2. After an alias, the servers may also be just those of the alias's zone.
fn is_referral(authorities: &Section<'_>, answers: &Section<'_>, end: &[u8]) -> bool {
    let refers = |it: &Offered<'_>| answers.taken.is_empty() || is_within(end, &it.owner);
    authorities.find(DnsType::NS, refers).is_some()
}

/// Whether there are answers beside the chain. A denial names nothing, so it may be about those.
fn has_strays(reply: Dns<'_>, answers: &Section<'_>) -> bool {
    let counts = |r#type: &DnsType| *r#type != DnsType::RRSIG || answers.taken.is_empty();
    let offered = reply.answers().map(|record| record.r#type());
    let taken = answers.taken.iter().map(|it| it.record.r#type());

    offered.filter(counts).count() > taken.filter(counts).count()
}

/// The seconds for which a denial holds (RFC 2308, section 5).
fn negative_ttl(soa: &Offered<'_>) -> u32 {
    match soa.record.data() {
        Ok(Data::Soa(data)) => soa.record.ttl().min(data.minimum()),
        _ => 0,
    }
}

fn write_entry(
    question: &Question,
    reply: Dns<'_>,
    [answers, authorities]: &[Vec<DnsRecordBuilder<'_>>; 2],
    may_keep: bool,
    now: Duration,
) -> Option<Vec<u8>> {
    let questions = [QuestionsItemBuilder::new(trusted(&question.name), question.kind.r#type)];
    let builder = DnsBuilder::new(0).with_questions(&questions);
    let bytes = builder.with_answers(answers).with_authorities(authorities).to_vec().ok()?;
    let message = Dns::parse(&bytes).ok().filter(|_| bytes.len() <= u16::MAX.into())?;

    let records = || message.answers().chain(message.authorities());
    let start = bytes.len() - records().map(|record| record.as_bytes().len()).sum::<usize>();
    let places = Vec::from_iter(records().map(|it| (it.ttl_place().bytes().start - start) as u16));
    let least_ttl = records().map(|record| record.ttl()).fold(u32::MAX, u32::min);

    let is_absent = Code(reply.rcode().0) == Code::NX_DOMAIN && answers.is_empty();
    let topic = if is_absent { question.kind.absence() } else { question.kind.answer() };
    let lifetime = if may_keep { least_ttl } else { 0 };

    KeptAnswerBuilder::new(topic.0, milliseconds(now), lifetime, reply.rcode().0, &question.name)
        .with_authentic_data(reply.authentic_data())
        .with_answer_count(message.answer_count())
        .with_authority_count(message.authority_count())
        .with_ttl_places(&places)
        .with_records(&bytes[start..])
        .to_vec()
        .ok()
}
