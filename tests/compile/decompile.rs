//! `decompile`.

use proptest::prelude::*;

use crate::support::Scratch;
use crate::{blob, root};

/// The source of a blob, having checked that it compiles back to it.
#[track_caller]
fn round_trip(blob: &[u8], flags: &str) -> String {
    let scratch = Scratch::new();
    scratch.write("in.dtb", blob);
    let text = scratch.mkfit("decompile in.dtb").clean().stdout;
    assert!(crate::blob(&text, flags) == blob, "{text}");
    text
}

const BOARD: &str = r#"compatible = "a,b", "c"; aliases { serial0 = &uart; };
    osc: clock { #clock-cells = <1>; clock-frequency = <24000000>; };
    uart: uart { clocks = <&osc 1>, <&osc 2>; mac = [00 11 22]; };"#;

#[test]
fn labels_references_and_strings_come_back() {
    let text = round_trip(&blob(root(BOARD), "-@"), "-@");
    for line in [
        "compatible = \"a,b\", \"c\";",
        "serial0 = &uart;",
        "osc: clock {",
        "clocks = <&osc 1>, <&osc 2>;",
        "<24000000>",
        "[00 11 22]",
    ] {
        assert!(text.contains(line), "{line} in {text}");
    }
    let text = round_trip(&blob(root(BOARD), ""), "");
    assert!(
        text.contains("clocks = <&clock 1>, <&clock 2>;") && text.contains("serial0: uart {"),
        "{text}"
    );
}

#[test]
fn an_overlay_comes_back_as_a_plugin() {
    let text =
        round_trip(&blob("/dts-v1/; /plugin/; &i2c { a = <1 &far &l>; l: n { }; };", "-@"), "");
    assert!(
        text.contains("/plugin/;") && text.contains("a = <1 &far &l>;") && !text.contains("fixups"),
        "{text}"
    );
    let odd = root("__fixups__ { a = \"/nowhere:b:0\"; };");
    assert!(round_trip(&blob(odd, ""), "").contains("__fixups__"));
}

#[test]
fn the_header_survives_or_the_text_says_how() {
    let source = "/dts-v1/; /memreserve/ 1 2; / { cpus { cpu@5 { reg = <5>; }; }; };";
    round_trip(&blob(source, ""), "");
    round_trip(&blob(source, "-b 0"), "");
    assert!(round_trip(&blob(source, "-b 3"), "-b 3").contains("-b 0x3"));
    assert!(round_trip(&blob(source, "-p 99 -R 2"), "-p 99 -R 2").contains("-R 2 -p 99"));
}

#[test]
fn names_and_text_cannot_become_syntax() {
    let source = "#undef __LINE__\n".to_owned()
        + &root("\\#define;\n\\#endif;\na-__LINE__;\nmodel = \"\\x1b[2J\\\"; evil; /*\u{202e}\";");
    let text = round_trip(&blob(source, ""), "");
    assert!(text.chars().all(|c| c.is_ascii_graphic() || " \t\n".contains(c)), "{text}");

    let mut hostile = blob(root("abcd;"), "");
    let name = hostile.len() - 5;
    hostile[name..name + 4].copy_from_slice(b"a;\x1bb");
    let scratch = Scratch::new();
    scratch.write("in.dtb", hostile);
    scratch.mkfit("decompile in.dtb").refuses("unprintable").omits("\x1b");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, failure_persistence: None, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_value_comes_back(values in prop::collection::vec("[a1\", \\\\\n\0\u{1}é]{0,120}\0", 20)) {
        let property = |(n, text): (usize, &String)| format!("p{n}{} = [{}];", ["", "-names"][n % 2], hex::encode(text));
        round_trip(&blob(root(&values.iter().enumerate().map(property).collect::<String>()), ""), "");
    }
}
