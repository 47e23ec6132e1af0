//! What a responder has done.

use std::ops::AddAssign;

use super::reply::Code;

/// What is counted, beside responses.
#[derive(Clone, Copy, Debug)]
pub(super) enum Event {
    UdpQuery,
    TcpQuery,
    Ignored,
    Truncated,
    CacheHit,
    CacheMiss,
    Dropped,
    Slipped,
    Transfer,
    TransferDenied,
    BadSignature,
}

type Label = Option<(&'static str, &'static str)>;

const QUERIES: &str = "Messages received";
const LIMITED: &str = "Responses withheld by the rate limit";
const TRANSFERS: &str = "Requests for a zone transfer";

/// The name, help and label of each [`Event`], in its order.
const EVENTS: [(&str, &str, Label); 11] = [
    ("queries", QUERIES, Some(("transport", "udp"))),
    ("queries", QUERIES, Some(("transport", "tcp"))),
    ("ignored", "Messages that were responses, or shorter than a header", None),
    ("truncated", "Responses that did not fit", None),
    ("cache_hits", "Answers that came from the cache", None),
    ("cache_misses", "Answers that were looked up", None),
    ("rate_limited", LIMITED, Some(("action", "dropped"))),
    ("rate_limited", LIMITED, Some(("action", "slipped"))),
    ("transfers", TRANSFERS, Some(("result", "allowed"))),
    ("transfers", TRANSFERS, Some(("result", "denied"))),
    ("bad_signatures", "Requests whose TSIG failed", None),
];

/// Every code that a responder sends.
const CODES: [(Code, &str); 10] = [
    (Code::NO_ERROR, "NOERROR"),
    (Code::FORM_ERR, "FORMERR"),
    (Code::SERV_FAIL, "SERVFAIL"),
    (Code::NX_DOMAIN, "NXDOMAIN"),
    (Code::NOT_IMP, "NOTIMP"),
    (Code::REFUSED, "REFUSED"),
    (Code::YX_DOMAIN, "YXDOMAIN"),
    (Code::NOT_AUTH, "NOTAUTH"),
    (Code::BAD_VERS, "BADVERS"),
    (Code::BAD_COOKIE, "BADCOOKIE"),
];

/// The counts of one [`Responder`](crate::Responder). Add up those of all for a server's.
#[derive(Clone, Debug, Default)]
pub struct Counters {
    events: [u64; EVENTS.len()],
    responses: [u64; 32],
}

/// One count, in the shape of a Prometheus counter.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Counter {
    /// What is counted. Counters of one name follow each other.
    pub name: &'static str,
    /// The same, as a phrase.
    pub help: &'static str,
    /// The key and value that tell it from others of its name.
    pub label: Option<(&'static str, &'static str)>,
    /// The count.
    pub value: u64,
}

impl Counters {
    /// All counts, always in the same order.
    pub fn iter(&self) -> impl Iterator<Item = Counter> {
        let events = EVENTS.iter().zip(self.events);
        let responses = CODES.iter().map(|&(code, name)| Counter {
            name: "responses",
            help: "Responses sent",
            label: Some(("rcode", name)),
            value: self.responses[usize::from(code.0)],
        });

        events
            .map(|(&(name, help, label), value)| Counter { name, help, label, value })
            .chain(responses)
    }

    #[inline]
    pub(super) fn count(&mut self, event: Event) {
        self.events[event as usize] += 1;
    }

    #[inline]
    pub(super) fn count_response(&mut self, code: Code) {
        self.responses[usize::from(code.0) % self.responses.len()] += 1;
    }
}

impl AddAssign<&Self> for Counters {
    fn add_assign(&mut self, other: &Self) {
        let ours = self.events.iter_mut().chain(&mut self.responses);

        for (sum, count) in ours.zip(other.events.iter().chain(&other.responses)) {
            *sum += count;
        }
    }
}
