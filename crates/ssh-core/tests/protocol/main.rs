//! A client and a server against each other, and against peers that keep no rule. The link is in
//! memory, time is virtual, and a seed cuts the bytes into pieces.

mod channels;
mod end;
mod legality;
mod limits;
mod link;
mod login;
mod memory;
mod negotiation;
mod pacing;
mod payload;
mod rekeying;
mod requests;
mod settings;
mod states;
mod tampering;
mod traffic;
