//! Sources in other projects' trees, compiled as those projects would.

use crate::support::Scratch;
use crate::{blob, cells, compile, root, value};

const CONFIG: &str = "CONFIG_SYS_ARCH=\"arm\"\nCONFIG_SYS_SOC=\"rocket\"\nCONFIG_SYS_VENDOR=\"acme\"\n\
    CONFIG_SYS_CONFIG_NAME=\"kit\"\nCONFIG_TEXT_BASE=0x8000\nCONFIG_SPL=y\n# CONFIG_TPL is not set\n\
    CONFIG_IDENT_STRING=\"the \\\"kit\\\"\"\n";
const BOARD: &str = "arch/arm/dts/kit.dts";

fn uboot(options: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("include/dt-bindings/own.h", "");
    scratch.write("dts/upstream/src/arm64/acme/soc.dtsi", "/ { soc: soc { }; };");
    scratch.write(BOARD, "/dts-v1/;\n#include \"soc.dtsi\"");
    scratch.write(".config", format!("{CONFIG}{options}"));
    scratch
}

fn as_uboot(scratch: &Scratch, source: &str, flags: &str) -> Vec<u8> {
    scratch.mkfit(&format!("compile {source} --uboot-config .config -o out {flags}")).clean();
    scratch.read("out")
}

#[test]
fn a_bootloaders_board_finds_its_copy_of_linuxs_sources() {
    for copy in ["dts", "dts/upstream"] {
        let scratch = Scratch::new();
        scratch.write("include/dt-bindings/own.h", "");
        scratch.write(format!("{copy}/include/dt-bindings/n.h"), "#define N 7");
        scratch.write(format!("{copy}/src/arm/acme/one.dtsi"), "/ { a = <N>; };");
        scratch.write(format!("{copy}/src/arm64/acme/new/two.dtsi"), "/ { b = <2>; };");
        let includes =
            "#include <dt-bindings/n.h>\n#include <arm/acme/one.dtsi>\n/include/ \"two.dtsi\"";
        scratch.write(BOARD, format!("/dts-v1/;\n{includes}"));
        scratch.mkfit(&format!("compile {BOARD} -o out")).clean();
        assert!(scratch.read("out") == blob(root("a = <7>; b = <2>;"), ""));
    }
}

#[test]
fn only_the_most_specific_addition_is_appended() {
    let scratch = uboot("");
    for name in ["u-boot", "acme-u-boot", "rocket-u-boot", "kit-u-boot"] {
        scratch.write(format!("arch/arm/dts/{name}.dtsi"), format!("&soc {{ {name}; }};"));
        let expected = blob(root(&format!("soc {{ {name}; }};")), "");
        assert!(as_uboot(&scratch, BOARD, "") == expected, "{name}");
    }
}

#[test]
fn the_configs_files_and_the_users_follow_in_order() {
    let scratch = uboot("CONFIG_DEVICE_TREE_INCLUDES=\"one.dtsi two.dtsi\"");
    let files = ["arch/arm/dts/kit-u-boot", "arch/arm/dts/one", "arch/arm/dts/two", "mine"];
    for (number, file) in files.iter().enumerate() {
        scratch.write(format!("{file}.dtsi"), format!("&soc {{ p{number}; }};"));
    }
    let built = as_uboot(&scratch, BOARD, "--append mine.dtsi -d deps");
    assert!(built == blob(root("soc { p0; p1; p2; p3; };"), ""));
    assert!(scratch.text("deps").ends_with(" mine.dtsi .config\n"), "{}", scratch.text("deps"));
}

#[test]
fn options_and_generated_headers_need_no_build() {
    let scratch = uboot("");
    scratch.write("include/configs/kit.h", "#include <asm/arch/map.h>");
    scratch.write(
        "arch/arm/include/asm/arch-rocket/map.h",
        "#ifdef __ASSEMBLY__\n#define RAM 5\n#endif",
    );
    scratch.write(
        "arch/arm/dts/u-boot.dtsi",
        "#include <config.h>\n#if CONFIG_SPL && !defined(CONFIG_TPL)\n\
         / { a = <CONFIG_TEXT_BASE RAM>; b = CONFIG_IDENT_STRING; };\n#endif",
    );
    let built = as_uboot(&scratch, BOARD, "");
    assert_eq!(value(&built, "/", "a"), cells(&[0x8000, 5]));
    assert_eq!(value(&built, "/", "b"), b"the \"kit\"\0");
}

#[test]
fn dtcs_flags_come_from_the_config_and_the_folders_makefile() {
    let makefile = "DTC_FLAGS += -a 0x40 # -p 9\nifdef CONFIG_BIG\n\tDTC_FLAGS += -R 4 \\\n\
        -p $(if $(CONFIG_SPL),0x100,0x200)\nelse\nifeq ($(CONFIG_BASE),y)\nall-dtbs := kit.dtb hat.dtbo\nendif\nendif\n\
        DTC_FLAGS_other += -R 9\n";
    for (options, asked, flags) in [
        ("", "", "-a 64"),
        ("CONFIG_BIG=y", "", "-a 64 -R 4 -p 256"),
        ("CONFIG_BIG=y", "-S 1000 -R 1", "-a 64 -R 1 -S 1000"),
        ("CONFIG_BASE=y", "", "-a 64 -@"),
        ("CONFIG_OF_LIBFDT_OVERLAY=y\nCONFIG_SYS_DTC_PAD_BYTES=4096", "", "-a 64 -@ -p 4096"),
    ] {
        let (scratch, text) = (uboot(options), root("cpus { c: cpu { reg = <1>; }; };"));
        scratch.write("dts/upstream/src/arm64/Makefile", makefile);
        scratch.write("dts/upstream/src/arm64/acme/kit.dts", &text);
        let quiet = "-Wno-addr_size_cells";
        let built =
            as_uboot(&scratch, "dts/upstream/src/arm64/acme/kit.dts", &format!("{asked} {quiet}"));
        assert!(built == blob(&text, &format!("-b 0 {flags}")), "{options} {asked}");
    }
}

#[test]
fn an_overlay_gets_symbols_and_no_addition() {
    let (scratch, text) = (uboot(""), "/dts-v1/; /plugin/; &soc { l: n { }; };");
    scratch.write("arch/arm/dts/u-boot.dtsi", "/ { added; };");
    scratch.write("arch/arm/dts/hat.dtso", text);
    assert!(as_uboot(&scratch, "arch/arm/dts/hat.dtso", "") == blob(text, "-@"));
    scratch.mkfit("compile arch/arm/dts/hat.dtso").clean();
}

#[test]
fn without_the_config_what_is_left_out_is_noted() {
    let scratch = uboot("");
    let plain = |flags: &str| scratch.mkfit(&format!("compile {BOARD} -o out --strict {flags}"));
    plain("").clean();
    scratch.write("arch/arm/dts/rocket-u-boot.dtsi", "/ { added; };");
    plain("").ok().says("may append").says("--uboot-config");
    plain("--append rocket-u-boot.dtsi").clean();
    scratch.write("arch/arm/dts/kit-u-boot.dtsi", "/ { added; };");
    plain("").ok().says("appends arch/arm/dts/kit-u-boot.dtsi");
    assert!(scratch.read("out") == blob(root("soc { };"), ""));
    plain("--append arch/arm/dts/kit-u-boot.dtsi").clean();
}

#[test]
fn what_is_missing_is_named() {
    compile(root(""), "--append nothing.dtsi").refuses("missing-file").says("nothing.dtsi");
    let scratch = Scratch::new();
    scratch.write("a.dts", root(""));
    scratch.write(".config", CONFIG);
    scratch
        .mkfit("compile a.dts --uboot-config .config")
        .refuses("missing-file")
        .says("arch/arm/dts");
    scratch.write(".config", "CONFIG_ARM=y");
    scratch
        .mkfit("compile a.dts --uboot-config .config")
        .refuses("malformed")
        .says("CONFIG_SYS_ARCH");
}
