//! Finding bindings and the core schemas, and caching them.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use crate::support::{Run, MKFIT};
use crate::{only, Bench};

const CHECK: &str = "board.dtb --bindings acme";
/// Stands in for the core schemas, and leaves a mark.
const CORE: &str = "$id: http://devicetree.org/schemas/dt-core.yaml#\n\
    select: {required: [model]}\nrequired: [core-was-here]";

fn cache_file(bench: &Bench) -> PathBuf {
    let mut files = fs::read_dir(bench.path(".cache")).unwrap();
    let file = files.next().unwrap().unwrap().path();
    assert!(files.next().is_none());
    file
}

#[test]
fn a_cache_is_used_until_a_binding_changes() {
    let bench = Bench::new();
    bench.shell("find acme -type f -exec touch -d 2020-01-01 {} +").ok();
    bench.board("board", "&uart { acme,fifo-depth = <32>; };");
    let first = bench.findings(CHECK);
    let inode = || fs::metadata(cache_file(&bench)).unwrap().ino();
    let before = inode();
    assert_eq!(bench.findings(CHECK), first);
    assert_eq!(inode(), before, "it was written again");

    // The same length and the same date.
    bench
        .shell("f=acme/acme/acme,uart.yaml; sed -i 's/16, 64/16, 32/' $f; touch -d 2020-01-01 $f")
        .ok();
    assert!(bench.findings(CHECK).is_empty());
    bench.write("acme/new.yaml", "$id: new.yaml\nselect: {required: [model]}\nrequired: [new]");
    only(&bench.findings(CHECK), "`new` is required");
    fs::remove_file(bench.path("acme/new.yaml")).unwrap();
    assert!(bench.findings(CHECK).is_empty());
}

#[test]
fn a_damaged_or_unwritable_cache_changes_nothing() {
    let bench = Bench::new();
    bench.board("board", "&uart { acme,fifo-depth = <32>; };");
    let expected = bench.findings(CHECK);
    let (file, sound) = (cache_file(&bench), bench.read(cache_file(&bench)));
    for place in (0..sound.len()).step_by(sound.len() / 12) {
        let mut flipped = sound.clone();
        flipped[place] ^= 0x55;
        for damaged in [&flipped[..], &sound[..place]] {
            fs::write(&file, damaged).unwrap();
            assert_eq!(bench.findings(CHECK), expected);
        }
    }
    fs::remove_dir_all(bench.path(".cache")).unwrap();
    bench.write(".cache", "not a folder");
    assert_eq!(bench.findings(CHECK), expected);
}

#[test]
fn folders_may_overlap_and_loop_but_must_hold_bindings() {
    let bench = Bench::new();
    bench.board("board", "");
    bench.link("acme/common/up", "..");
    assert!(bench
        .findings("board.dtb --bindings acme/common --bindings acme --bindings acme")
        .is_empty());
    bench.check("board.dtb --bindings nowhere").refuses("io").says("nowhere");
    bench.write("empty/notes.txt", "");
    bench.check("board.dtb --bindings empty").refuses("io").says("holds no bindings");
}

#[test]
fn without_the_core_the_rest_is_checked_and_the_gap_is_named() {
    let bench = Bench::new();
    let common = "acme/common/acme-device.yaml";
    bench.write(common, bench.text(common) + "$ref: /schemas/serial.yaml#\n");
    bench.board("board", "&uart { uart-has-rtscts; acme,fifo-depth = <32>; };");
    let run = bench.check(CHECK).warns("bindings-skipped").says("serial.yaml");
    run.says("must be 16 or 64").omits("uart-has-rtscts");
}

#[test]
fn core_schemas_replace_the_base_bindings() {
    let bench = Bench::new();
    bench.write("core/dt-core.yaml", CORE);
    bench.board("board", "/ { cpus { #size-cells = <1>; }; };");
    bench.check(CHECK).says("`#size-cells` must be 0");
    bench.check(&format!("{CHECK} --bindings core")).says("core-was-here").omits("must be 0");
}

#[test]
fn an_installed_package_is_found_without_python() {
    let site = "lib/python3.12/site-packages";
    for (variable, value, packages) in [
        ("MKFIT_DTSCHEMA", "pkg/dtschema", "pkg".to_owned()),
        ("PYTHONPATH", "pkg", "pkg".to_owned()),
        ("VIRTUAL_ENV", "env", format!("env/{site}")),
        ("PATH", "env/bin", format!("env/{site}")),
        ("PATH", "shims", format!("env/{site}")),
        ("HOME", "home", format!("home/.local/{site}")),
        ("HOME", "home", format!("home/.local/share/pipx/venvs/dtschema/{site}")),
    ] {
        let bench = Bench::new();
        bench.board("board", "");
        bench.write(format!("{packages}/dtschema/schemas/dt-core.yaml"), CORE);
        bench.write("env/bin/dt-validate", "#!/usr/bin/env python3\n");
        bench.write("shims/dt-validate", format!("#!{}\n", bench.path("env/bin/python").display()));
        let check = |words: &str| {
            Run::of(
                bench
                    .command(MKFIT, &format!("check {words}"))
                    .env_clear()
                    .env(variable, bench.path(value)),
            )
        };
        check(CHECK).says("core-was-here");
        check("board.dtb").omits("core-was-here");
    }
}

#[test]
fn with_the_core_a_value_must_fit_its_type_on_any_node() {
    let bench = Bench::new();
    bench.write("acme/dt-core.yaml", "$id: http://devicetree.org/schemas/dt-core.yaml#");
    bench.compile("board", "/dts-v1/; / { node { acme,low-power = <1>; }; };");
    only(&bench.findings(CHECK), "`acme,low-power` has the wrong size");
}

#[test]
fn a_binding_that_could_not_be_read_is_tried_again() {
    let bench = Bench::new();
    bench.board("board", "");
    // Even root cannot read this.
    bench.link("acme/unread.yaml", "/proc/self/mem");
    bench.check(CHECK).says("broken-binding");
    assert!(!bench.path(".cache").exists());
}
