//! The `wireloom-dns` program: an authoritative name server, a zone checker and a DNS client.

fn main() {}
