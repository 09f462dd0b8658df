//! The calls that build systems make to dtc, fdtoverlay and fdtget.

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
fn dtc_compiles_without_a_preprocessor_and_lists_what_it_read() {
    let scratch = prepared();
    call(&scratch, "dtc -o out.dtb -iinc -d dep board.pp").warns("unit_address_vs_reg");
    assert_eq!(value(&scratch.read("out.dtb"), "/", "compatible"), b"acme,board\0acme,soc\0");
    assert_eq!(scratch.text("dep"), "out.dtb: board.pp inc/soc.dtsi\n");
    call(&scratch, "dtc -q out.dtb").clean().says("\tcompatible = \"acme,board\", \"acme,soc\";\n");
    call(&scratch, "printf '/dts-v1/;\n#define A 1\n/ { };' | dtc").exits(1).says("preprocessor");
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
