//! Where errors point, and sources as people really save them.

use crate::support::Scratch;
use crate::{blob, compile, root};

const SAMPLE: &str = "// A board\n/dts-v1/;\n#define TWO 1 \\\n  2\n/ {\n\tmodel = \"caf\u{e9}\"; // why\n\ta = <TWO>;\n};\n";

#[test]
fn any_way_of_saving_a_source_gives_the_clean_result() {
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let marked = format!("\u{feff}{SAMPLE}");
    let variants: [Vec<u8>; 8] = [
        SAMPLE.replace('\n', "\r\n").into(),
        SAMPLE.replace('\n', "\r").into(),
        SAMPLE.replace("why\n", "why\r").into(),
        marked.clone().into(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked.replace('\n', "\r\n"), u16::to_be_bytes),
        [b"/* J\xf6rg's */\n", SAMPLE.as_bytes()].concat(),
        format!("{SAMPLE}// the end").into(),
    ];
    for variant in variants {
        assert!(blob(&variant, "") == blob(SAMPLE, ""), "{}", variant.escape_ascii());
    }
    compile(utf16(SAMPLE, u16::to_le_bytes), "").refuses("syntax").says("save it as UTF-8");
    let two_lines = root("a = \"one\ntwo\";");
    assert!(blob(two_lines.replace('\n', "\r\n"), "") == blob(two_lines, ""));
}

#[test]
fn slips_are_named() {
    for (body, cause) in [
        ("a = \u{201c}x\u{201d};", "typographic quote"),
        ("a = \"x\u{201d};\nb = \"y\";", "typographic quote"),
        ("a =\u{a0}<1>;", "no-break space"),
        ("\u{a0}a;", "no-break space"),
        ("a\u{2013}b;", "typographic dash"),
        ("a = <8000a000>;", "0x8000a000"),
        ("a = <08000000>;", "0x08000000"),
        ("a = <ffff0000>;", "0xffff0000"),
        ("a = <GPIO_ACTIVE_LOW>;", "#include"),
        ("a = <-1>;", "parentheses"),
        ("a = <1, 2>;", "spaces"),
        ("a = [0x01];", "without 0x"),
        ("a = <(1 / 0)>;", "zero"),
        ("a = <0x10000000000000000>;", "64 bits"),
        ("a = /bits/ 7 <1>;", "8, 16, 32 or 64"),
        ("a = \"open;\nb = \"x\";", "not closed"),
        ("a = /incbn/(\"x\");", "did you mean `/incbin/`"),
        ("n { }; a;", "cannot follow a child"),
        ("my-label: n { };", "a label has only"),
    ] {
        compile(root(body), "").refuses("syntax").says("board.dts:3:").says(cause);
    }
    compile(root("a = <1>\n\nb;"), "").refuses("syntax").says("expected `;`").says("board.dts:3:7");
    compile(root("n {"), "").refuses("syntax").says("end of the file");
    compile("", "").refuses("syntax").says("empty");
    compile("#define\u{a0}A 1", "").refuses("preprocessor").says("no-break space");
    compile("#include \u{201c}a.h\u{201d}", "").refuses("preprocessor").says("typographic quote");
    compile("/ { };", "").refuses("syntax").says("/dts-v1/;");
    compile(blob(root(""), ""), "").refuses("syntax").says("mkfit decompile");
}

#[test]
fn an_address_without_its_prefix_is_warned_of() {
    compile(root("load = <80080000>;"), "").warns("decimal-address").says("0x80080000");
    compile(root("load = <0 1073741824>; clock-frequency = <80000000>;"), "").clean();
    let memory = |reg| {
        root(&format!(
            "#address-cells = <1>; #size-cells = <1>; m@80000000 {{ reg = <{reg} 4096>; }};"
        ))
    };
    compile(memory("80000000"), "").warns("decimal-address");
    compile(memory("0x80000000"), "").clean();
}

#[test]
fn a_missing_file_says_where_it_was_looked_for() {
    let run =
        compile(root("a = /incbin/(\"bord.dts\");\nb = /incbin/(\"in\\tmp\\Image\");"), "-I lib");
    run.refuses("missing-file")
        .says("board.dts:3:5")
        .says("not in ., lib")
        .says("did you mean `board.dts`")
        .says("`in/tmp/Image`");
    compile(root("#include <soc\\gpio.h>"), "").refuses("missing-file").says("`soc/gpio.h`");
    compile(root("/include/ \"soc.dtsi\""), "").refuses("missing-file").says("-I");
}

#[test]
fn unknown_references_suggest_the_nearest() {
    compile(root("a = <&uart9>; uart0: u { };"), "").says("did you mean `uart0`");
    compile(root("a = &{/soc/uart}; soc { uart@1 { }; };"), "").says("did you mean `uart@1`");
    compile("/dts-v1/;\n&i2c { };", "").refuses("unknown-node").says("/plugin/");
}

#[test]
fn an_error_in_a_macro_in_an_include_shows_the_whole_way() {
    let scratch = Scratch::new();
    scratch.write("pins.h", "#define INNER(x) \\\n  <x oops>\n#define OUTER(x) INNER(x)\n");
    scratch.write("soc.dtsi", "#include \"pins.h\"\n/ {\n\ta = OUTER(1);\n};\n");
    scratch.write("board.dts", "/dts-v1/;\n\n#include \"soc.dtsi\"\n");
    let run = scratch
        .mkfit("compile board.dts")
        .refuses("syntax")
        .says("--> soc.dtsi:3:6")
        .says("a = OUTER(1);");
    run.says("`INNER`, at\n --> pins.h:2:6\n  |\n2 |   <x oops>\n  |      ----\n")
        .says("`OUTER`, at\n --> pins.h:3:18")
        .says("included from board.dts:3:1");
}

#[test]
fn line_markers_are_followed() {
    let source = "# 1 \"real.dts\"\n/dts-v1/;\n# 40 \"soc.dtsi\" 1\n/ {\na = <&nobody>; };\n";
    let (scratch, run) = crate::attempt(source, "");
    run.says("soc.dtsi:41:6");
    scratch.mkfit("compat dtc board.dts").exits(2).says("soc.dtsi:41:6");
}
