//! The classic BPF programs that the kernel runs for us (its `networking/filter`).
//!
//! They have an accumulator A and an index X. A jump skips so many instructions if its test holds,
//! and so many if not. A load from beyond the frame ends the program with 0.

use libc::{BPF_A, BPF_LD, BPF_LDX, BPF_MEM, BPF_MISC, BPF_MUL, BPF_RET, BPF_RSH, BPF_ST};
use libc::{BPF_ABS, BPF_ADD, BPF_ALU, BPF_B, BPF_H, BPF_IMM, BPF_IND, BPF_JA, BPF_JEQ, BPF_JMP};
use libc::{BPF_JSET, BPF_TAX, BPF_TXA, BPF_W, BPF_X, sock_filter};
use libc::{SKF_AD_HATYPE, SKF_AD_OFF, SKF_AD_PKTTYPE, SKF_AD_PROTOCOL};

const OUTGOING: u32 = libc::PACKET_OUTGOING as u32;
const LOOPBACK: u32 = libc::ARPHRD_LOOPBACK as u32;

/// How many VLAN tags, and how many MPLS labels, are looked behind.
const MAX_TAGS: usize = 3;
const MAX_LABELS: usize = 4;

type Code = Vec<sock_filter>;

pub(super) fn nothing() -> Code {
    vec![op(BPF_RET, 0)]
}

/// All but the frames that are being sent.
pub(super) fn arrivals() -> Code {
    vec![ask(SKF_AD_PKTTYPE), equals(OUTGOING, 0, 1), op(BPF_RET, 0), op(BPF_RET, u32::MAX)]
}

/// All but the frames that are being sent to a loopback interface, as those arrive too.
pub(super) fn each_frame_once() -> Code {
    [vec![ask(SKF_AD_HATYPE), equals(LOOPBACK, 0, 3)], arrivals()].concat()
}

/// A hash of the outermost IP addresses that is the same both ways, or 0 if there are none.
pub(super) fn hash_of_addresses() -> Code {
    let mut code = find_payload();

    for _ in 0..MAX_TAGS {
        code.extend([equals(0x8100, 2, 0), equals(0x88a8, 1, 0), equals(0x9100, 0, 4)]);
        code.extend(advance(4));
        code.push(op(BPF_LD | BPF_H | BPF_IND, -2_i32 as u32));
    }

    let pppoe = [advance(8).to_vec(), hash_by_version()].concat();
    code.extend(when(0x8864, pppoe));
    code.extend(when(0x8847, [skip_labels(), hash_by_version()].concat()));
    code.extend(when(0x0800, hash_by_version()));
    code.extend(when(0x86dd, hash_by_version()));
    code.push(op(BPF_RET, 0));
    code
}

/// Sets A to the EtherType, and X to where the payload is. A frame that is being sent starts with
/// its link header, and one that has arrived starts after it.
fn find_payload() -> Code {
    vec![
        ask(SKF_AD_PKTTYPE),
        equals(OUTGOING, 0, 6),
        ask(SKF_AD_HATYPE),
        equals(libc::ARPHRD_ETHER.into(), 1, 0),
        equals(LOOPBACK, 0, 3),
        op(BPF_LD | BPF_H | BPF_ABS, 12),
        op(BPF_LDX | BPF_IMM, 14),
        op(BPF_JMP | BPF_JA, 2),
        ask(SKF_AD_PROTOCOL),
        op(BPF_LDX | BPF_IMM, 0),
    ]
}

/// Moves X past the label that is marked as the last (RFC 3032, section 2.1).
fn skip_labels() -> Code {
    (0..MAX_LABELS).fold(Code::new(), |rest, _| {
        let last = op(BPF_LD | BPF_H | BPF_IND, -2_i32 as u32);
        [&advance(4)[..], &[last, jump(BPF_JSET, 0x100, rest.len() as u8, 0)], &rest].concat()
    })
}

/// Ends the program with the hash of the IP header at X.
fn hash_by_version() -> Code {
    let version = vec![op(BPF_LD | BPF_B | BPF_IND, 0), op(BPF_ALU | BPF_RSH, 4)];

    [version, when(4, hash_words(12, 2)), when(6, hash_words(8, 8)), nothing()].concat()
}

/// Ends the program with a hash of the sum of `count` words at X + `offset`.
fn hash_words(offset: u32, count: u32) -> Code {
    let mut code = Code::new();

    for word in 0..count {
        code.extend([op(BPF_LD | BPF_W | BPF_IND, offset + 4 * word), op(BPF_ST, word)]);
    }
    for word in 0..count - 1 {
        code.extend([op(BPF_LDX | BPF_MEM, word), op(BPF_ALU | BPF_ADD | BPF_X, 0)]);
    }
    // The kernel takes the remainder, so the well-mixed upper bits of the product are moved down.
    code.extend([
        op(BPF_ALU | BPF_MUL, 0x9e37_79b1),
        op(BPF_ALU | BPF_RSH, 16),
        op(BPF_RET | BPF_A, 0),
    ]);
    code
}

/// Runs `body`, which must end the program, if A is `value`.
fn when(value: u32, body: Code) -> Code {
    [vec![equals(value, 0, body.len() as u8)], body].concat()
}

/// Adds to X, by way of A.
fn advance(len: u32) -> [sock_filter; 3] {
    [op(BPF_MISC | BPF_TXA, 0), op(BPF_ALU | BPF_ADD, len), op(BPF_MISC | BPF_TAX, 0)]
}

/// Loads something that the kernel knows about the frame.
fn ask(what: i32) -> sock_filter {
    op(BPF_LD | BPF_W | BPF_ABS, (SKF_AD_OFF + what) as u32)
}

fn equals(value: u32, then: u8, otherwise: u8) -> sock_filter {
    jump(BPF_JEQ, value, then, otherwise)
}

fn jump(test: u32, value: u32, then: u8, otherwise: u8) -> sock_filter {
    sock_filter { jt: then, jf: otherwise, ..op(BPF_JMP | test, value) }
}

fn op(code: u32, k: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k }
}
