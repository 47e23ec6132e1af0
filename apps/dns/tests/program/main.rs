//! The `wireloom-dns` program, run as a user runs it.

#[expect(dead_code)]
mod run;
