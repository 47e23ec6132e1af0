//! A responder, as its clients see it.

mod answers;
mod cache;
mod client;
mod limits;
mod messages;
mod signatures;
mod transfers;
mod zones;
