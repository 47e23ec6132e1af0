//! DNS messages like those between a resolver and its clients.

use wireloom_protocols::dns::{DnsBuilder, QuestionsItemBuilder};
use wireloom_protocols::dns_record::{
    ABuilder, AaaaBuilder, CnameBuilder, DataBuilder, DnsRecordBuilder, MxBuilder, NsBuilder,
    OptBuilder, TxtBuilder,
};
use wireloom_protocols::variants::{DnsClass, DnsType};
use wireloom_wire::{Emit, Name};

use crate::Result;
use xtask::random::Random;

const ZONES: [&str; 4] =
    ["example.com", "example.org", "shop.example.net", "department.campus.example"];
const HOSTS: [&str; 5] = ["www", "api", "static.eu-west", "login", "img3"];
const TYPES: [DnsType; 8] = {
    let (a, aaaa) = (DnsType::A, DnsType::AAAA);
    [a, a, a, a, aaaa, aaaa, DnsType::MX, DnsType::TXT]
};

pub fn query(random: &mut Random) -> Result<Vec<u8>> {
    let name = format!("{}.{}", random.pick(&HOSTS), random.pick(&ZONES));
    let questions = [QuestionsItemBuilder::new(Name::from_text(&name)?, random.pick(&TYPES))];

    let query = DnsBuilder::new(random.bits() as u16).with_recursion_desired(true);
    Ok(query.with_questions(&questions).with_additionals(&[edns()]).to_vec()?)
}

/// One to four answers, often behind an alias and with servers and glue, in compressed form.
pub fn response(random: &mut Random) -> Result<Vec<u8>> {
    let zone = random.pick(&ZONES);
    let names = [random.pick(&HOSTS), "edge.cdn", "mail", "ns1", "ns2"]
        .map(|host| format!("{host}.{zone}"));
    let [asked, alias, mail, first, second] = names.each_ref().map(|name| Name::from_text(name));
    let (zone, asked, mail, servers) = (Name::from_text(zone)?, asked?, mail?, [first?, second?]);
    let (wanted, ttl) = (random.pick(&TYPES), random.within(30..86_400) as u32);
    let record = |name, data| DnsRecordBuilder::new(name, data).with_ttl(ttl);

    let (mut answers, mut authorities, mut additionals) = (Vec::new(), Vec::new(), Vec::new());
    let owner = if random.percent(40) { alias? } else { asked };
    if owner != asked {
        answers.push(record(asked, CnameBuilder::new(owner).into()));
    }
    for _ in 0..random.within(1..5) {
        answers.push(record(owner, data(random, wanted, mail)));
    }

    if random.percent(50) {
        for server in servers {
            authorities.push(record(zone, NsBuilder::new(server).into()));
            additionals.push(record(server, data(random, DnsType::A, mail)));
        }
    }
    additionals.extend(random.percent(80).then(edns));

    Ok(DnsBuilder::new(random.bits() as u16)
        .with_response(true)
        .with_recursion_desired(true)
        .with_recursion_available(true)
        .with_questions(&[QuestionsItemBuilder::new(asked, wanted)])
        .with_answers(&answers)
        .with_authorities(&authorities)
        .with_additionals(&additionals)
        .to_vec()?)
}

fn data<'a>(random: &mut Random, wanted: DnsType, mail: Name<'a>) -> DataBuilder<'a> {
    let bits = random.bits();

    match wanted {
        DnsType::A => ABuilder::new((bits as u32).into()).into(),
        DnsType::AAAA => AaaaBuilder::new((0x2001_0db8 << 96 | u128::from(bits)).into()).into(),
        DnsType::MX => MxBuilder::new(bits as u16 % 50, mail).into(),
        _ => TxtBuilder::new().with_strings(&[b"v=spf1 include:mail.example.net -all"]).into(),
    }
}

fn edns<'a>() -> DnsRecordBuilder<'a> {
    DnsRecordBuilder::new(Name::default(), OptBuilder::new()).with_class(DnsClass(1232))
}
