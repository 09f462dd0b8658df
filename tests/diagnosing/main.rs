//! Files that somebody else made: flash dumps, console logs, and two releases of one image.

#[path = "../support/mod.rs"]
mod support;

mod boots;
mod dumps;
mod logs;
mod releases;
mod sources;

use rand_chacha::rand_core::{RngCore, SeedableRng};
use serde_json::Value;

fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    rand_chacha::ChaCha8Rng::seed_from_u64(length as u64).fill_bytes(&mut bytes);
    bytes
}

/// Some fields of each item in a JSON list, with spaces between them.
fn rows(list: &Value, fields: &[&str]) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or(value.to_string(), String::from);
    let row = |item: &Value| fields.iter().map(|&it| text(&item[it])).collect::<Vec<_>>().join(" ");
    list.as_array().unwrap_or_else(|| panic!("{list} is no list")).iter().map(row).collect()
}

/// The rule and the verdict of every cause of every message that `explain --log` found.
fn verdicts(document: &Value) -> Vec<String> {
    let messages = document["messages"].as_array().unwrap();
    messages.iter().flat_map(|message| rows(&message["causes"], &["rule", "verdict"])).collect()
}
