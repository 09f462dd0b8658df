//! `compile`'s outputs and flags.

use crate::support::Scratch;
use crate::{blob, cells, compile, root};

#[test]
fn one_bad_board_does_not_stop_the_others_and_a_shared_finding_shows_once() {
    let scratch = Scratch::new();
    scratch.write("dts/soc.dtsi", "/ { status = <1>; };");
    for board in ["dts/a/one.dts", "dts/b/two.dts"] {
        scratch.write(board, "/dts-v1/;\n#include \"../soc.dtsi\"\n");
    }
    scratch.write("dts/a/bad.dts", "nonsense");
    scratch.write("dts/b/hat.dtso", "/dts-v1/; /plugin/; &x { };");
    let run = scratch
        .mkfit("compile dts/a/bad.dts dts/a/one.dts dts/b/two.dts dts/b/hat.dtso --out-dir out");
    let run = run.refuses("syntax").says("found 2 times");
    assert_eq!(run.stderr.matches("warning[status_is_string]").count(), 1);
    let written = ["a/bad.dtb", "a/one.dtb", "b/two.dtb", "b/hat.dtbo"]
        .map(|name| scratch.path("out").join(name).exists());
    assert_eq!(written, [false, true, true, true]);
}

#[test]
fn outputs_never_collide_or_replace_a_source() {
    let scratch = Scratch::new();
    scratch.write("a.dts", root(""));
    scratch.write("a.txt", root(""));
    scratch.mkfit("compile a.dts a.txt -o out").exits(2).says("--out-dir");
    scratch.mkfit("compile a.dts a.txt").exits(2).says("would both give");
    scratch.mkfit("compile a.dts -o a.dts").refuses("io");
    scratch.mkfit("compile a.dts -d a.dts").refuses("io");
    assert_eq!(scratch.text("a.dts"), root(""));
}

#[test]
fn a_failure_leaves_the_old_output() {
    let scratch = Scratch::new();
    scratch.write("a.dts", root("model = <1>;"));
    scratch.write("a.dtb", "old");
    scratch.mkfit("compile a.dts --strict").exits(1);
    assert_eq!(scratch.text("a.dtb"), "old");
}

#[test]
fn free_space_is_added_as_asked() {
    let size = |flags| blob(root(""), flags).len();
    assert_eq!(
        [size(""), size("-p 1K"), size("-S 500"), size("-p 60 -a 128"), size("-R 2")],
        [72, 1096, 500, 256, 104]
    );
    assert_eq!(blob(root(""), "-S 500")[4..8], cells(&[500]));
    compile(root(""), "-a 3").exits(2);
}

#[test]
fn the_depfile_and_the_json_name_the_files() {
    let scratch = Scratch::new();
    scratch.write(
        "a b.dts",
        root("#include \"c.h\"\n#include \"c.h\"\nd = /incbin/(\"e\");\n/include/ \"f\""),
    );
    ["c.h", "e", "f"].into_iter().for_each(|name| scratch.write(name, ""));
    let json = scratch.mkfit("compile 'a b.dts' --depfile deps --format json").clean().json();
    assert_eq!(scratch.text("deps"), "a\\ b.dtb: a\\ b.dts c.h e f\n");
    assert_eq!(json["outputs"][0]["output"], "a b.dtb");
    assert_eq!(json["outputs"][0]["size"], scratch.read("a b.dtb").len());
}

#[test]
fn it_works_in_a_pipe() {
    let run = Scratch::new()
        .shell("echo '/dts-v1/; / { a = <1>; };' | mkfit compile - -o - | mkfit decompile -");
    run.clean().says("a = <1>;");
}
