//! dtc's language. Each source is paired with a plain one that must give the same bytes.

use crate::support::{peer, Scratch};
use crate::{blob, cells, compile, root, value};

/// Flags, the source after `/dts-v1/;`, and the same tree written without that feature.
const PAIRS: &[(&str, &str, &str)] = &[
    ("", "/ { a = <(1 + 2 * 3) (1 << 64) (-1 < 0) (7 % 4 ? 'a' : 2) (~0 >> 60) 010 1UL>; };", "/ { a = <7 0 0 97 15 8 1>; };"),
    ("", "/ { a = /bits/ 8 <1 (-1)>, /bits/ 16 <2>, /bits/ 64 <3>, [0a0B]; };", "/ { a = [01 ff 00 02 00 00 00 00 00 00 00 03 0a 0b]; };"),
    ("", r#"/ { \a = "\t\101\x41\777\q\"", ""; };"#, "/ { a = [09 41 41 ff 71 22 00 00]; };"),
    ("", "/ { p: a = x: <1 y: 2> z:, [ab: cd]; };", "/ { a = [00 00 00 01 00 00 00 02 cd]; };"),
    ("", "/ { a = &l, <&{/n/m} &{l/m} &l>; l: n { m { }; }; };", r#"/ { a = "/n", <1 1 2>; n { phandle = <2>; m { phandle = <1>; }; }; };"#),
    ("", "/ { a = <&x &y>; x: x { }; y: y { phandle = <&y>; b; }; z { phandle = <1>; }; };", "/ { a = <2 3>; x { phandle = <2>; }; y { phandle = <3>; b; }; z { phandle = <1>; }; };"),
    ("", "/ { a = <1>; b; l: n { }; }; / { c; a = <2>; }; &l { d; };", "/ { a = <2>; b; c; n { d; }; };"),
    ("", "/ { a; b; n { x; y; }; m { }; }; / { /delete-property/ a; /delete-node/ n; }; / { a; n { y; }; };", "/ { a; b; n { y; }; m { }; };"),
    ("", "/ { /delete-property/ a; b; /delete-node/ n; m { }; }; / { a; n { }; };", "/ { a; b; n { }; m { }; };"),
    ("", "/ { l: n { }; }; / { l: m { }; }; &l { a; }; /delete-node/ &l; &l { b; };", "/ { m { b; }; };"),
    ("", r#"/ { n@1 { name = "n"; reg = <0 1 2>; }; };"#, "/ { n@1 { reg = <0 1 2>; }; };"),
    ("", "/ { a = &x; /omit-if-no-ref/ x: x { }; /omit-if-no-ref/ y { b = <&z>; }; z: z { }; w: w { }; }; /omit-if-no-ref/ &w;", r#"/ { a = "/x"; x { }; z { phandle = <1>; }; };"#),
    ("-@", "/ { a: b: n { }; }; c: &a { }; / { d: e: n { }; };", r#"/ { n { phandle = <1>; }; __symbols__ { e = "/n"; d = "/n"; c = "/n"; a = "/n"; b = "/n"; }; };"#),
    ("-@", "/ { a = <&gone>; /omit-if-no-ref/ x { gone: y { }; }; l: n { }; };", r#"/ { a = <1>; n { phandle = <1>; }; __symbols__ { l = "/n"; }; };"#),
    ("", "/plugin/; &out { a = <1 &far &l>; l: n { }; }; &l { b; }; &{/p} { };", r#"/ {
        fragment@0 { target = <0xffffffff>; __overlay__ { a = <1 0xffffffff 1>; n { b; phandle = <1>; }; }; };
        fragment@1 { target-path = "/p"; __overlay__ { }; };
        __fixups__ { out = "/fragment@0:target:0"; far = "/fragment@0/__overlay__:a:4"; };
        __local_fixups__ { fragment@0 { __overlay__ { a = <8>; }; }; }; };"#),
    ("", "/dts-v1/; r: /memreserve/ (1 << 32) 'a'; / { };", "/memreserve/ 0x100000000 97; / { };"),
];

#[test]
fn each_feature_means_what_its_plain_form_does() {
    for (flags, source, plain) in PAIRS {
        let same =
            blob(format!("/dts-v1/; {source}"), flags) == blob(format!("/dts-v1/; {plain}"), "");
        assert!(same, "{source}");
    }
}

#[test]
#[ignore = "needs dtc 1.7.2"]
fn dtc_gives_the_same_bytes() {
    let scratch = Scratch::new();
    for (flags, source, _) in PAIRS {
        scratch.write("a.dts", format!("/dts-v1/; {source}"));
        scratch.run(peer("dtc", "dtc"), &format!("{flags} -o a.dtb a.dts")).ok();
        assert!(scratch.read("a.dtb") == blob(scratch.read("a.dts"), flags), "{source}");
    }
}

#[test]
fn an_independent_reader_finds_the_values() {
    let blob = blob(root("model = \"two\nlines\"; n { a = <1 &m>; m: m { }; };"), "");
    assert_eq!(value(&blob, "/", "model"), b"two\nlines\0");
    assert_eq!(value(&blob, "/n", "a"), cells(&[1, 1]));
    assert_eq!(value(&blob, "/n/m", "phandle"), cells(&[1]));
}

#[test]
fn the_boot_cpu_is_the_first_one_unless_given_or_deleted() {
    let source = root("cpus { c: cpu@7 { reg = <7>; }; cpu@8 { reg = <8>; }; };");
    let boot_cpu = |source: &str, flags| blob(source, flags)[28..32].to_vec();
    assert_eq!(boot_cpu(&source, ""), cells(&[7]));
    assert_eq!(boot_cpu(&source, "-b 0x10"), cells(&[16]));
    assert_eq!(boot_cpu(&(source + "/delete-node/ &c;"), ""), cells(&[0]));
}

#[test]
fn includes_and_binary_files_are_found_beside_the_source_then_along_the_path() {
    let scratch = Scratch::new();
    scratch.write("in/board.dts", root("a = <1 /include/ \"two\" 3>; b = /incbin/(\"data\", 1, 2), [ff];\n/include/ \"far.dtsi\""));
    scratch.write("in/two", "2");
    scratch.write("in/data", "abcd");
    scratch.write("lib/data", "wxyz");
    scratch.write("lib/far.dtsi", "__LINE__ = /incbin/(\"data\");");
    scratch.mkfit("compile in/board.dts -I lib -o out").clean();
    let blob = scratch.read("out");
    assert_eq!(value(&blob, "/", "a"), cells(&[1, 2, 3]));
    assert_eq!(value(&blob, "/", "b"), b"bc\xff");
    assert_eq!(value(&blob, "/", "__LINE__"), b"wxyz");
}

#[test]
fn what_loses_bytes_is_warned_of() {
    compile(root("a = <0x100000002>;"), "").warns("value-truncated").says("<0x1 0x2>");
    compile(root("a = /incbin/(\"board.dts\", 4, 9999);"), "").warns("incbin-range");
    compile(root("a = /incbin/(\"board.dts\", 4, (-1));"), "").clean();
}

#[test]
fn errors_in_the_tree_have_dtcs_names() {
    for (rule, body) in [
        ("duplicate_property_names", "a; a;"),
        ("duplicate_node_names", "n { }; n { };"),
        ("duplicate_node_names", "n { }; /delete-node/ n;"),
        ("duplicate_label", "l: n { }; l: m { };"),
        ("duplicate_label", "a = <l: 1>; l: m { };"),
        ("explicit_phandles", "n { phandle = <0>; };"),
        ("explicit_phandles", "n { phandle = <1>; }; m { phandle = <1>; };"),
        ("explicit_phandles", "l: n { }; m { phandle = <&l>; };"),
        ("phandle_references", "a = <&nobody>;"),
        ("path_references", "a = &{/nobody};"),
        ("name_properties", "n { name = \"m\"; };"),
        ("name_is_string", "n { name = <1>; };"),
        ("node_name_chars", "a#b { };"),
        ("node_name_format", "a@1@2 { };"),
        ("property_name_chars", "a@1;"),
    ] {
        compile(root(body), "").refuses(rule).says("board.dts:3:");
    }
    compile("/dts-v1/; /plugin/; &a { b = <&{/c}>; };", "").refuses("phandle_references");
    compile("/dts-v1/; /plugin/; new: &a { };", "").refuses("unknown-node");
}
