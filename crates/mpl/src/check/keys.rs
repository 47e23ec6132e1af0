//! JSON keys, which must not repeat in an object although names may.

use std::collections::BTreeSet;

use crate::layout::{FieldId, Packet, ROOT, Shape};

/// The keys that `decode --json` puts beside a packet's fields.
const RESERVED: [&str; 9] = [
    "_arguments",
    "_at_limit",
    "_error",
    "_partial",
    "_raw",
    "_reassembled",
    "_trailer",
    "_unread",
    "_up",
];

pub(super) fn assign(packet: &mut Packet) {
    for record in packet.ids() {
        if packet[record].is_record() {
            let reserved = RESERVED.iter().filter(|_| record == ROOT);
            assign_in(packet, record, &mut reserved.map(|key| key.to_string()).collect());
        }
    }
}

fn assign_in(packet: &mut Packet, block: FieldId, taken: &mut BTreeSet<String>) {
    let ids: Vec<_> = packet[block].steps.iter().flat_map(|step| step.fields()).copied().collect();

    for id in ids {
        match &packet[id].shape {
            // Only one branch is there at a time, so the two may share keys.
            &Shape::If { branches: [then, otherwise], .. } => {
                let mut taken_otherwise = taken.clone();
                assign_in(packet, then, taken);
                assign_in(packet, otherwise, &mut taken_otherwise);
                taken.extend(taken_otherwise);
            }
            Shape::Classify { arms, .. } => {
                arms.clone().into_iter().for_each(|arm| take_key(packet, arm, taken));
            }
            Shape::Label
            | Shape::Check { .. }
            | Shape::ByteOrder { .. }
            | Shape::Remember { .. } => {}
            _ => take_key(packet, id, taken),
        }
    }
}

fn take_key(packet: &mut Packet, id: FieldId, taken: &mut BTreeSet<String>) {
    let field = &mut packet[id];
    let mut repeat = 1;

    while taken.contains(&field.key) {
        repeat += 1;
        field.key = format!("{}_{repeat}", field.name);
    }
    taken.insert(field.key.clone());
}
