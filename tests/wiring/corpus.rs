//! The share of Linux 6.12's arm64 boards that get a warning about their wiring.

use std::collections::BTreeSet;

use crate::support::{corpus, project, Scratch};

#[test]
#[ignore = "needs Linux's sources"]
fn at_most_a_tenth_of_linuxs_boards_are_warned_of() {
    let (linux, scratch) = (corpus("linux", "6.12"), Scratch::new());
    let folder = linux.join("arch/arm64/boot/dts");
    let script = format!("mkfit check --format json $(find {} -name '*.dts')", folder.display());
    let report = scratch.shell(&script).ok().json();
    let manual = std::fs::read_to_string(project("docs/wiring.md")).unwrap();
    let mut warned = BTreeSet::new();
    for finding in report["findings"].as_array().unwrap() {
        let rule = finding["rule"].as_str().unwrap();
        if manual.contains(&format!("| `{rule}` |")) {
            let boards = finding["seen_in"].as_array().unwrap().iter();
            warned.extend(boards.map(|board| (board.as_str().unwrap(), rule)));
        }
    }
    for name in ["rk3588s-orangepi-5.dts", "rk3566-roc-pc.dts"] {
        let is_it = |&(board, rule): &(&str, &str)| board.ends_with(name) && rule == "pin-conflict";
        assert!(warned.iter().any(is_it), "{name}");
    }
    let boards: BTreeSet<&str> = warned.iter().map(|it| it.0).collect();
    let checked = report["checked"].as_u64().unwrap() as usize;
    println!("{} of {checked} boards", boards.len());
    assert!(checked > 1000 && boards.len() <= checked / 10, "{warned:#?}");
}
