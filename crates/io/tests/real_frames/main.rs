//! The filters and the defragmenter of `wireloom-frame`, against peers on real captures.
//!
//! They are here because that crate cannot read a capture.

mod expressions;
mod fragments;
mod libpcap;

use std::fs;
use std::path::{Path, PathBuf};

fn shared_captures() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/captures");
    let files = fs::read_dir(root).unwrap().flat_map(|entry| fs::read_dir(entry.unwrap().path()));

    let mut paths = Vec::from_iter(files.flatten().map(|entry| entry.unwrap().path()));
    paths.sort();
    paths
}
