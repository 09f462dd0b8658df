//! Compares two files by meaning.
//!
//! Either may be a source. Two device trees are compared node by node. `fit` and `fallback` compare
//! what two images say about their payloads, and then hand each pair of payloads to `payloads`,
//! which looks inside a DTB, an initramfs or a kernel.

mod differences;
mod fallback;
mod fit;
mod payloads;

use std::path::Path;

pub use differences::{Differences, FileChange, KernelChange};

use super::open::{self, Input, Opened};
use crate::diagnostic::{Error, Report, Result, Rule};
use crate::dts;
use crate::payload::Payload;
use crate::tree::Tree;

pub fn run(paths: [&Path; 2], source: &dts::Options, report: &mut Report) -> Result<Differences> {
    let [before, after] = open_both(paths, source, report)?;
    match (&before, &after) {
        (Input::Built(Opened::Fit(before)), Input::Built(Opened::Fit(after))) => {
            fit::of_built(before, after)
        }
        (Input::Built(Opened::DeviceTree(before)), Input::Built(Opened::DeviceTree(after))) => {
            Ok(Differences::of_trees(None, before, after))
        }
        (Input::Built(Opened::Fallback(before)), Input::Built(Opened::Fallback(after))) => {
            fallback::compare(before, after)
        }
        _ => match (fit_in(&before), fit_in(&after)) {
            (Some(before), Some(after)) => fit::of_sources(before, after),
            _ => Err(mismatch(paths, [&before, &after])),
        },
    }
}

/// A source is compiled as the DTB beside it was: with symbols, if that has them.
fn open_both(paths: [&Path; 2], source: &dts::Options, report: &mut Report) -> Result<[Input; 2]> {
    let files = [Payload::open(paths[0])?, Payload::open(paths[1])?];
    let first = usize::from(open::is_text(&files[0])?);
    let one = open::any_in(&files[first], paths[first], source, report)?;
    let has_symbols = matches!(&one, Input::Built(Opened::DeviceTree(tree)) if tree.find("/__symbols__").is_some());
    let options = dts::Options { symbols: source.symbols || has_symbols, ..source.clone() };
    let other = open::any_in(&files[1 - first], paths[1 - first], &options, report)?;
    Ok(if first == 0 { [one, other] } else { [other, one] })
}

fn fit_in(input: &Input) -> Option<&Tree> {
    match input {
        Input::Built(Opened::Fit(built)) => Some(&built.tree),
        Input::ImageSource(tree) => Some(tree),
        Input::Built(_) => None,
    }
}

fn mismatch(paths: [&Path; 2], inputs: [&Input; 2]) -> Error {
    let kinds = inputs.map(|input| match input {
        Input::Built(Opened::Fit(_)) | Input::ImageSource(_) => "a FIT",
        Input::Built(Opened::DeviceTree(_)) => "a device tree",
        Input::Built(Opened::Fallback(_)) => "a legacy image or a kernel",
    });
    let [first, second] = paths.map(Path::display);
    let message = format!(
        "`diff` compares two files of one kind, but {first} is {} and {second} is {}",
        kinds[0], kinds[1]
    );
    Error::new(Rule::Malformed, paths[1], message)
}
