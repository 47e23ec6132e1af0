//! Finding the records of a set that differ at most in the letter case of names.

use std::ops::Range;

use wireloom_protocols::dns_record::DnsRecord;

use crate::record::lower_names;

/// Its room is used again for each set.
#[derive(Default)]
pub(super) struct Duplicates {
    /// The records, with the names in their data in lower case.
    bytes: Vec<u8>,
    spans: Vec<(Range<usize>, usize)>,
    /// For each record, the one whose spelling it gets, or none if it repeats an earlier one.
    pub(super) spellings: Vec<Option<usize>>,
}

impl Duplicates {
    /// As in BIND, the spelling that is kept is the last in the first run that has the record.
    pub(super) fn find<'a>(
        &mut self,
        records: impl Iterator<Item = DnsRecord<'a>>,
        run_of: impl Fn(usize) -> u32,
    ) {
        let Self { bytes, spans, spellings } = self;
        bytes.clear();
        spans.clear();

        for (index, record) in records.enumerate() {
            let start = bytes.len();
            bytes.extend_from_slice(record.as_bytes());

            let data = bytes.len() - usize::from(record.length())..bytes.len();
            if bytes[data.clone()].iter().any(u8::is_ascii_uppercase) {
                lower_names(record, &mut bytes[start..]);
            }
            spans.push((data, index));
        }

        spans.sort_unstable_by_key(|(data, index)| (&bytes[data.clone()], *index));
        spellings.clear();
        spellings.resize(spans.len(), None);

        for alike in spans.chunk_by(|(a, _), (b, _)| bytes[a.clone()] == bytes[b.clone()]) {
            let (first, indexes) = (alike[0].1, alike.iter().map(|(_, index)| *index));
            spellings[first] = indexes.take_while(|&index| run_of(index) == run_of(first)).last();
        }
    }
}
