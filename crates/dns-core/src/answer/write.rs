//! Writing a plan as a message.

use std::cell::Cell;

use wireloom_protocols::dns::{DnsBuilder, QuestionsItemBuilder};
use wireloom_protocols::dns_record::{CnameBuilder, DnsRecordBuilder};
use wireloom_wire::internal::Listed;
use wireloom_wire::{Appender, Emit, Error};

use super::{Entry, Plan, Question};
use crate::name::trusted;
use crate::{DnsClass, Name, Zone};

/// A message that answers a question in lower case. It has no id and no OPT record yet.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Written {
    pub(crate) len: usize,
    /// Nothing was left out, so it is the answer for every client with room for it.
    pub(crate) is_complete: bool,
    /// Something was left out that the client needs (RFC 2181, section 9).
    pub(crate) is_truncated: bool,
}

impl Plan {
    /// Writes as much as fits in `buffer`.
    pub(crate) fn write(
        &self,
        zone: &Zone,
        question: Question<'_>,
        buffer: &mut [u8],
    ) -> Result<Written, Error> {
        let asked = trusted(question.key);
        let (is_complete, is_truncated) = (Cell::new(true), Cell::new(false));
        let writer = Sections { plan: self, zone, asked, is_complete, is_truncated };

        let len = DnsBuilder::new(0)
            .with_response(true)
            .with_authoritative(self.authoritative)
            .with_rcode(self.rcode)
            .with_questions(&[
                QuestionsItemBuilder::new(asked, question.r#type).with_class(DnsClass::IN)
            ])
            .append_answers(&|list| writer.section(list, &self.answers, usize::MAX))
            .append_authorities(&|list| writer.section(list, &self.authorities, usize::MAX))
            .append_additionals(&|list| {
                writer.section(list, &self.additionals, self.vital_additionals);
            })
            .emit(buffer)?;

        let Sections { is_complete, is_truncated, .. } = writer;
        Ok(Written { len, is_complete: is_complete.get(), is_truncated: is_truncated.get() })
    }
}

struct Sections<'a> {
    plan: &'a Plan,
    zone: &'a Zone,
    asked: Name<'a>,
    is_complete: Cell<bool>,
    is_truncated: Cell<bool>,
}

impl Sections<'_> {
    /// Appends entries until one does not fit. The first `vital` of them must.
    #[inline]
    fn section<L>(&self, list: &mut Appender<'_, '_, L>, entries: &[Entry], vital: usize)
    where
        L: for<'b> Listed<Builder<'b> = DnsRecordBuilder<'b>>,
    {
        for (index, entry) in entries.iter().enumerate() {
            if self.is_truncated.get() {
                return;
            }

            let mark = list.mark();
            if self.entry(entry, &mut |record| list.push(record)).is_err() {
                list.rollback(mark);
                self.is_complete.set(false);
                self.is_truncated.set(index < vital);
            }
        }
    }

    fn entry(
        &self,
        entry: &Entry,
        push: &mut dyn FnMut(&DnsRecordBuilder<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let name = |span: super::Span| match span.start {
            0 => self.asked,
            _ => trusted(self.plan.name(span)),
        };

        match entry {
            Entry::Stored { slots, owner, max_ttl } => {
                let owner = owner.map_or_else(|| self.zone.owner(slots.start), name);

                slots.clone().try_for_each(|slot| {
                    let record = self.zone.body(slot);
                    push(
                        &record.to_builder()?.with_name(owner).with_ttl(record.ttl().min(*max_ttl)),
                    )
                })
            }
            Entry::Synthesised { owner, target, ttl } => {
                let alias = CnameBuilder::new(name(*target));
                push(&DnsRecordBuilder::new(name(*owner), alias).with_ttl(*ttl))
            }
        }
    }
}
