//! Every board of Linux 6.12, beside cpp, dtc and fdtoverlay.

use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::checks::{ours, theirs};
use crate::support::{corpus, peer, Scratch};
use crate::{CPP, NOISY};

const INCLUDES: &str = "scripts/dtc/include-prefixes";

fn find(scratch: &Scratch, pattern: &str) -> Vec<String> {
    scratch.run("find", &format!("arch/ {pattern}")).ok().stdout.lines().map(Into::into).collect()
}

/// Where `compile --out-dir` puts a source of the corpus.
fn output(folder: &str, source: &str) -> PathBuf {
    let extension = if source.ends_with('o') { "dtbo" } else { "dtb" };
    Path::new(folder).join(source.strip_prefix("arch/").unwrap()).with_extension(extension)
}

#[test]
#[ignore = "needs gcc, dtc 1.7.2 and Linux's sources"]
fn every_board_compiles_is_checked_decompiles_and_takes_its_overlays_as_with_dtc() {
    let (linux, scratch) = (corpus("linux", "6.12"), Scratch::new());
    scratch.link("arch", linux.join("arch"));
    scratch.link("scripts", linux.join("scripts"));
    let sources = find(&scratch, "-name *.dts -o -name *.dtso");
    assert!(sources.len() > 3000);
    scratch.mkfit(&format!("compile -b 0 {} --out-dir plain", sources.join(" "))).ok();
    scratch.mkfit(&format!("compile -b 0 -@ {} --out-dir symbols", sources.join(" "))).ok();

    let mut faults: Vec<String> =
        sources.par_iter().flat_map_iter(|source| board_faults(&scratch, source)).collect();
    faults.extend(round_trip_faults(&scratch, &sources));
    let combinations = combinations(&scratch);
    assert!(combinations.len() > 80);
    faults.par_extend(combinations.par_iter().filter_map(|files| overlay_fault(&scratch, files)));
    assert!(
        faults.is_empty(),
        "{} faults:\n{}",
        faults.len(),
        faults[..faults.len().min(40)].join("\n")
    );
}

fn board_faults(scratch: &Scratch, source: &str) -> Vec<String> {
    let (mut faults, text) = (Vec::new(), output("plain", source).with_extension("pp"));
    let (text, folder) = (text.display(), Path::new(source).parent().unwrap().display());
    scratch.run("gcc", &format!("{CPP} -I {INCLUDES} {source} -o {text}")).ok();
    // The checks take most of dtc's time, and once is enough.
    let unchecked = "-@ -q -Wno-addr_size_cells -Wno-graph_nodes -Wno-interrupts_property -Wno-gpios_property -Wno-clocks_property";
    for (kind, flags) in [("plain", ""), ("symbols", unchecked)] {
        let line = format!("-b 0 -i {folder} -i {INCLUDES} {flags} -O dtb {text}");
        let reference = scratch.command(peer("dtc", "dtc"), &line).output().unwrap();
        if reference.stdout != scratch.read(output(kind, source)) {
            faults.push(format!("{source}: other bytes ({kind})"));
        }
        if kind == "plain" {
            let theirs = theirs(&String::from_utf8_lossy(&reference.stderr));
            let ours = ours(
                &scratch.mkfit(&format!("compile {source} -o /dev/null {NOISY} --format json")),
            );
            let missed = theirs.difference(&ours).filter(|(_, node)| !node.is_empty());
            let skipped = |rule: &String| theirs.contains(&(rule.clone(), String::new()));
            let added = ours.difference(&theirs).filter(|(rule, _)| !skipped(rule));
            faults.extend(missed.map(|finding| format!("{source}: missed {finding:?}")));
            faults.extend(added.map(|finding| format!("{source}: added {finding:?}")));
        }
    }
    fs::remove_file(scratch.path(text.to_string())).unwrap();
    faults
}

fn round_trip_faults(scratch: &Scratch, sources: &[String]) -> Vec<String> {
    let mut faults = Vec::new();
    for kind in ["plain", "symbols"] {
        let blobs: Vec<PathBuf> = sources.iter().map(|source| output(kind, source)).collect();
        let decompile = |blob: &PathBuf| {
            let text = format!("{}.dts", blob.display());
            scratch.mkfit(&format!("decompile {} -o {text}", blob.display())).clean();
            text
        };
        let texts: Vec<String> = blobs.par_iter().map(decompile).collect();
        scratch.mkfit(&format!("compile {}", texts.join(" "))).ok();
        let changed =
            |blob: &&PathBuf| scratch.read(format!("{}.dtb", blob.display())) != scratch.read(blob);
        faults.extend(
            blobs.iter().filter(changed).map(|blob| format!("{}: no round trip", blob.display())),
        );
    }
    faults
}

/// Each base with its overlays, from the makefiles' `NAME-dtbs := base.dtb overlay.dtbo…`.
fn combinations(scratch: &Scratch) -> Vec<Vec<String>> {
    let mut all = Vec::new();
    for makefile in find(scratch, "-path */boot/dts/* -name Makefile") {
        let folder = output("symbols", &makefile).with_file_name("");
        for line in scratch.text(&makefile).replace("\\\n", " ").lines() {
            let Some((name, files)) = line.split_once('=') else { continue };
            let files: Vec<String> = files
                .split_whitespace()
                .map(|file| folder.join(file).display().to_string())
                .collect();
            // A base that is itself a combination has no source.
            if name.contains("-dtbs")
                && files.len() > 1
                && files.iter().all(|file| scratch.path(file).exists())
            {
                all.push(files);
            }
        }
    }
    all
}

fn overlay_fault(scratch: &Scratch, files: &[String]) -> Option<String> {
    let files: Vec<String> =
        files.iter().map(|file| scratch.path(file).display().to_string()).collect();
    let (own, files) = (Scratch::new(), files.join(" "));
    own.run(peer("dtc", "fdtoverlay"), &format!("-o theirs.dtb -i {files}")).ok();
    own.mkfit(&format!("overlay -o ours.dtb {files}")).clean();
    let text = |name| own.run(peer("dtc", "dtc"), &format!("-q {name}")).ok().stdout;
    (text("ours.dtb") != text("theirs.dtb")).then(|| format!("{files}: another tree"))
}
