//! `compile`, `decompile`, `overlay`, dtc's checks, and the stand-ins for dtc's tools.

#[path = "../support/mod.rs"]
mod support;

mod checks;
mod command;
mod corpus;
mod decompile;
mod language;
mod limits;
mod messages;
mod overlay;
mod preprocessor;
mod projects;
mod stand_ins;

use support::{Run, Scratch};

/// The rules that dtc runs by default and a Linux build does not.
const NOISY: &str = "-Wunique_unit_address -Wunit_address_vs_reg -Wavoid_unnecessary_addr_size \
    -Walias_paths -Wgraph_child_address -Wsimple_bus_reg";

/// How Linux preprocesses a device tree.
const CPP: &str = "-E -nostdinc -undef -D__DTS__ -x assembler-with-cpp";

fn root(body: &str) -> String {
    format!("/dts-v1/;\n/ {{\n{body}\n}};\n")
}

fn attempt(source: impl AsRef<[u8]>, flags: &str) -> (Scratch, Run) {
    let scratch = Scratch::new();
    scratch.write("board.dts", source);
    let run = scratch.mkfit(&format!("compile board.dts {flags}"));
    (scratch, run)
}

fn compile(source: impl AsRef<[u8]>, flags: &str) -> Run {
    attempt(source, flags).1
}

#[track_caller]
fn blob(source: impl AsRef<[u8]>, flags: &str) -> Vec<u8> {
    let (scratch, run) = attempt(source, flags);
    run.ok();
    scratch.read("board.dtb")
}

/// A property's value, as an independent reader finds it.
#[track_caller]
fn value(blob: &[u8], path: &str, name: &str) -> Vec<u8> {
    support::blob::property(blob, path, name).unwrap_or_else(|| panic!("no {path}:{name}")).to_vec()
}

fn cells(cells: &[u32]) -> Vec<u8> {
    cells.iter().flat_map(|cell| cell.to_be_bytes()).collect()
}
