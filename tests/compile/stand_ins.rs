//! The calls that build systems make to dtc, fdtoverlay, fdtget and fdtput.

use crate::support::{peer, Run, Scratch};
use crate::{blob, cells, value};

const BOARD: &str = r#"# 1 "board.dts"
/dts-v1/;
r: /memreserve/ 0x2000 0x10;
/memreserve/ 0x1000 0x10;
/include/ "soc.dtsi"
/ {
	p: compatible = "acme,board", "acme,soc";
	mixed = <1 &bus v: 0x80000000>, [01 02], /bits/ 16 <3>, "x\n", &bus;
	cpus { cpu@1 { reg = <1>; }; };
	aliases { bus0 = &bus; };
};
"#;

/// Each call, with the files that it writes.
const CALLS: &[(&str, &str)] = &[
    ("dtc -R 8 -b 0 -p 0x3000 -@ -i inc -o out -I dts -O dtb board.pp", "out"),
    ("dtc -p 0 -@ -H epapr -o out -I dts -O dtb hat.pp", "out"),
    ("dtc -I dts -O dtb -p 0x1000 -i inc -o out board.pp", "out"),
    ("dtc -O dtb -iinc -R 4 -S 0x20000 board.pp > out", "out"),
    ("dtc -o out.dtb -b 0 -iinc -Wno-unit_address_vs_reg -Wnode_name_chars_strict -@ --pad 20 -d dep board.pp", "out.dtb dep"),
    ("dtc -o out.dtbo -W no-alias_paths --warning no_reg_format -d dep hat.pp", "out.dtbo dep"),
    ("dtc -i inc -H both -A -a 64 -s -o out -d dep - < board.pp", "out dep"),
    ("dtc -i inc -H legacy -O dts board.pp", ""),
    ("dtc -i inc -O dts -qq -f -s -o - -I dts < board.pp", ""),
    ("dtc -O dts -qq -f -o - -I dts < dangling.dts", ""),
    ("dtc -O dts -qq -f -s -o - -I fs folder", ""),
    ("dtc -O dts -@ hat.pp", ""),
    ("dtc -T -O dts dangling.dts -f", ""),
    ("dtc -T -O dts -i inc -@ < board.pp", ""),
("dtc -T -O dts hat.pp", ""),
("dtc -s -O dts base.dtb", ""),
    ("dtc -o out.dts base.dtb", "out.dts"),
    ("dtc -I dtb -O dtb -p 100 -b 2 -o out < base.dtb", "out"),
    ("dtc -O null -i inc board.pp", ""),
    ("echo '/dts-v1/; / { a: b: p = <1>; }; / { c: a: d: p = <2>; };' | dtc -O dts", ""),
    ("dtc -v", ""),
    ("dtc dangling.dts", ""),
    ("dtc -Eno-phandle_references dangling.dts > out", "out"),
    ("dtc -Wphandle_references -Eno-phandle_references dangling.dts > out", "out"),
    ("dtc -i inc -E unit_address_vs_reg -Wno-unit_address_vs_reg board.pp", ""),
    ("dtc board.pp", ""),
    ("dtc -Wnonsense hat.pp", ""),
    ("dtc -p 1 -S 2 hat.pp", ""),
    ("dtc inc/soc.dtsi", ""),
    ("fdtoverlay -v -o x -i base.dtb hat.dtbo && dtc -I dtb x", ""),
    ("fdtoverlay -o x -i hat.dtbo hat.dtbo", ""),
    ("fdtoverlay --version", ""),
    ("fdtget -t s base.dtb / compatible", ""),
    ("fdtget base.dtb / compatible / mixed bus0 phandle /bus empty /bus wide", ""),
    ("fdtget -t x base.dtb /bus wide; fdtget -thu base.dtb /bus wide; fdtget -t r base.dtb / compatible", ""),
    ("fdtget -p base.dtb / /bus@1; fdtget -l base.dtb /", ""),
    ("fdtget -d none base.dtb / nothing /nowhere x", ""),
    ("fdtget base.dtb / compatible / nothing 2> out", "out"),
    ("fdtget -t s base.dtb /bus wide", ""),
    ("fdtget base.dtb /", ""),
];

/// Each edits `base.dtb`.
const EDITS: &[&str] = &[
    "base.dtb / new 1 2 4294967295",
    "base.dtb / compatible",
    "-t s base.dtb bus0 wide one '' 'two words'",
    "-v -t s base.dtb /bus text a b",
    "-v -p -tx base.dtb /a/b@1 reg 1 ff 0xFFFFFFFF",
    "--type=bx --verbose base.dtb /cpus/cpu mac 00 1a ff 1ff",
    "-t i base.dtb / numbers -- -1 0x10 010 +7 ' 8'",
    "-t lu base.dtb / numbers 010 4294967297 99999999999999999999999",
    "-t hhu base.dtb / byte 200",
    "base.dtb / numbers 0x10 12ms",
    "base.dtb /nowhere a 1",
    "base.dtb nowhere a 1",
    "base.dtb /",
    "-t r base.dtb / a 1",
    "-c base.dtb /one /one/two /cpus/cpu@2 bus0/child",
    "-c base.dtb /one /bus",
    "-c base.dtb /one/two",
    "-c base.dtb one",
    "-cp base.dtb /one/two /cpus/cpu/cache three",
    "-c base.dtb",
    "-r base.dtb /cpus bus0",
    "-r base.dtb /cpus /cpus",
    "-d base.dtb /bus empty wide",
    "-d base.dtb /bus empty nothing",
    "-d base.dtb",
    "-c -d base.dtb / mixed",
    "- / piped 1 < base.dtb > piped && mv piped base.dtb",
    "missing.dtb / a 1",
    "--version",
];

fn prepared() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("board.pp", BOARD);
    scratch.write("inc/soc.dtsi", "/ { bus: bus@1 { empty; wide = <0xfffffffe 2>; }; };\n");
    scratch.write("hat.pp", "/dts-v1/; /plugin/; &bus { a = <&l &l>; l: n { }; };\n");
    scratch.write("dangling.dts", "/dts-v1/;\n/ {\n\ta = <&nobody 1>;\n};\n");
    scratch.write("folder/model", "acme\0");
    scratch.write("folder/n@1/name", "n\0");
    scratch.write("folder/n@1/reg", cells(&[1]));
    scratch.mkfit("compile -@ board.pp -I inc -o base.dtb").ok();
    scratch.write("hat.dtbo", blob(scratch.read("hat.pp"), "-@"));
    scratch.mkfit("compat --install bin").clean();
    scratch
}

fn call(scratch: &Scratch, line: &str) -> Run {
    scratch.shell(&format!("PATH=$PWD/bin:$PATH; {line}"))
}

#[test]
#[ignore = "needs dtc 1.7.2"]
fn every_call_gives_the_real_tools_files_output_and_exit_code() {
    let real = peer("dtc", "dtc");
    for (line, files) in CALLS {
        let scratch = prepared();
        let outcome = |run: Run| {
            let take = |name: &str| {
                let content = scratch.read(name);
                std::fs::remove_file(scratch.path(name)).unwrap();
                content
            };
            (run.code, run.stdout, files.split_whitespace().map(take).collect::<Vec<_>>())
        };
        let theirs = outcome(
            scratch.shell(&format!("PATH={}:$PATH; {line}", real.parent().unwrap().display())),
        );
        assert_eq!(outcome(call(&scratch, line)), theirs, "{line}");
    }
}

#[test]
#[ignore = "needs dtc 1.7.2"]
fn every_edit_gives_the_real_fdtputs_tree_size_and_exit_code() {
    let (dtc, real) = (peer("dtc", "dtc"), peer("dtc", "fdtput"));
    for edit in EDITS {
        let outcome = |program: &str| {
            let scratch = prepared();
            scratch.run(&dtc, "-q -p 100 -R 2 -o base.dtb base.dtb").ok();
            let run = call(&scratch, &format!("{program} {edit}"));
            let is_compared = |line: &&str| line.starts_with("Error at") || edit.contains("-v");
            let said = run.stderr.lines().filter(|line| !line.starts_with("note:"));
            let said: Vec<String> = said.filter(is_compared).map(String::from).collect();
            let tree = scratch.run(&dtc, "-q base.dtb").ok().stdout;
            (run.code, run.stdout, said, tree, scratch.read("base.dtb").len())
        };
        assert_eq!(outcome("fdtput"), outcome(real.to_str().unwrap()), "{edit}");
    }
}

#[test]
fn fdtput_sets_creates_and_deletes() {
    let scratch = prepared();
    call(&scratch, "chmod 600 base.dtb; fdtput -p -tx base.dtb /a/b reg 1 ff").clean();
    call(&scratch, "fdtput -ts base.dtb bus0 wide x y; fdtput -thx base.dtb / half 1234").clean();
    call(&scratch, "fdtput base.dtb / size 0x10").ok().says("`0x10` is stored as 0");
    let edited = scratch.read("base.dtb");
    assert_eq!(value(&edited, "/a/b", "reg"), cells(&[1, 0xff]));
    assert_eq!(value(&edited, "/bus@1", "wide"), b"x\0y\0");
    assert_eq!(value(&edited, "/", "half"), [0x12, 0x34]);
    call(&scratch, "fdtput -r base.dtb /cpus; fdtput -c base.dtb /z; fdtput -d base.dtb bus0 wide")
        .clean();
    let listing =
        call(&scratch, "fdtget -l base.dtb /; fdtget -p base.dtb bus0; stat -c %a base.dtb");
    assert_eq!(listing.stdout, "z\na\nbus@1\naliases\n__symbols__\nempty\nphandle\n600\n");
}

#[test]
fn parallel_fdtputs_lose_no_edit() {
    let line = "seq 20 | xargs -P 20 -I N fdtput base.dtb /cpus pN N; fdtget -p base.dtb /cpus";
    assert_eq!(call(&prepared(), line).clean().stdout.lines().count(), 20);
}

#[test]
fn a_failed_fdtput_changes_nothing() {
    let scratch = prepared();
    let before = scratch.read("base.dtb");
    for (edit, words) in [
        ("-c base.dtb /new /cpus", "Error at 'cpus': FDT_ERR_EXISTS"),
        ("-d base.dtb /bus empty nothing", "Error at '/bus': FDT_ERR_NOTFOUND"),
        ("-r base.dtb /", "FDT_ERR_BADPATH"),
        ("-c base.dtb /cpus/", "FDT_ERR_BADPATH"),
        ("base.dtb /chosen status okay", "-t s"),
        (&format!("-cp base.dtb {}", "/n".repeat(50_000)), "256 levels"),
    ] {
        call(&scratch, &format!("fdtput {edit}")).exits(1).says(words);
        assert_eq!(scratch.read("base.dtb"), before);
    }
}

#[test]
fn fdtput_keeps_an_images_payloads() {
    let scratch = Scratch::with_payloads();
    let pack = "pack --kernel Image --dtb alpha.dtb";
    scratch.mkfit(&format!("{pack} -o inside.itb")).ok();
    scratch.mkfit("compat fdtput inside.itb / rollback-index 7").clean();
    scratch.mkfit("verify inside.itb").ok();
    scratch.mkfit(&format!("{pack} -E -o outside.itb")).ok();
    scratch.mkfit("compat fdtput outside.itb / rollback-index 7").refuses("unsupported");
}

#[test]
fn dtc_compiles_without_a_preprocessor_and_lists_what_it_read() {
    let scratch = prepared();
    call(&scratch, "dtc -o out.dtb -iinc -d dep board.pp").warns("unit_address_vs_reg");
    assert_eq!(value(&scratch.read("out.dtb"), "/", "compatible"), b"acme,board\0acme,soc\0");
    assert_eq!(scratch.text("dep"), "out.dtb: board.pp inc/soc.dtsi\n");
    call(&scratch, "dtc -q out.dtb").clean().says("\tcompatible = \"acme,board\", \"acme,soc\";\n");
    call(&scratch, "printf '/dts-v1/;\n#define A 1\n/ { };' | dtc").exits(1).says("preprocessor");
}

#[test]
fn a_redefined_propertys_label_is_printed_once() {
    let line = "echo '/dts-v1/; / { a: p = <1>; }; / { a: p = <2>; };' | dtc -O dts";
    call(&prepared(), line).clean().says("\ta: p = <0x02>;");
}

#[test]
fn a_node_with_no_name_passes_unless_that_check_is_asked_for() {
    let scratch = prepared();
    let dtc = |flags: &str| {
        call(
            &scratch,
            &format!("echo '/dts-v1/; / {{ @fdt-SEQ {{ }}; }};' | dtc -q -O null {flags}"),
        )
    };
    dtc("").clean();
    dtc("-Eno-node_name_not_empty -Wno-node_name_not_empty").clean();
    dtc("-E node_name_not_empty").exits(2).says("node_name_not_empty");
}

#[test]
fn exit_codes_tell_a_bad_tree_from_other_failures() {
    let scratch = prepared();
    call(&scratch, "dtc -o out dangling.dts").exits(2).says("phandle_references");
    assert!(!scratch.path("out").exists());
    call(&scratch, "dtc -qq -f -o out dangling.dts").clean();
    call(&scratch, "dtc missing.dts").exits(1);
    call(&scratch, "dtc --version").clean().says("Version: DTC 1.7.2\n");
    call(&scratch, "fdtget base.dtb / nothing").exits(1).says("FDT_ERR_NOTFOUND");
    assert_eq!(
        call(&scratch, "fdtget -t s base.dtb / compatible").clean().stdout,
        "acme,board acme,soc\n"
    );
    call(&scratch, "fdtoverlay -i base.dtb -o base.dtb hat.dtbo; fdtget -l base.dtb bus0")
        .clean()
        .says("n\n");
}

#[test]
fn what_is_lacking_is_refused_by_name() {
    let scratch = prepared();
    for (flags, name) in [
        ("-O asm", "asm"),
        ("-o x.yaml", "yaml"),
        ("-V 16", "-V"),
        ("-L", "-L"),
        ("-TT -O dts", "-T -T"),
    ] {
        call(&scratch, &format!("dtc {flags} hat.pp")).refuses("unsupported").says(name);
    }
}
