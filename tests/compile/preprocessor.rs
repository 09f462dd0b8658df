//! The C preprocessor.

use crate::support::{peer, Scratch};
use crate::{blob, cells, compile, root, value, CPP};

/// Directives, a root's body, and that body without macros.
const CASES: &[(&str, &str, &str)] = &[
    ("#define A 1\n#define B (A + A)\n#undef A\n#define A 2", "a = <B>;", "a = <4>;"),
    ("#define F(x, y) (x * y)\n#define G F", "a = <F(F(1, 2),\n 3) G (2, 4)>; F;", "a = <6 8>; F;"),
    ("#define N 1\n#define P(x) p-x@x", "a-N; s = \"N\"; 1N; n@N { }; P(2) { };", "a-1; s = \"N\"; 1N; n@1 { }; p-2@2 { };"),
    ("#define S(x) #x\n#define X(x) S(x)\n#define V 5", "a = S(V), X(V), S( a  \"b\\n\" );", r#"a = "V", "5", "a \"b\\n\"";"#),
    ("#define J(a, b) a ## b\n#define AB 3\n#define A 9", "a = <J(A, B) J(0x, 1f) J(, 2) J(4,)>; J(x,-)y;", "a = <3 31 2 4>; x-y;"),
    ("#define L(...) <__VA_ARGS__>\n#define M(f, r...) f , ## r", "a = L(1 2); b = M(\"x\"); c = M(\"x\", \"y\");", "a = <1 2>; b = \"x\"; c = \"x\", \"y\";"),
    ("#define O(a, ...) a __VA_OPT__(,) __VA_ARGS__", "a = O(<1>); b = O(<1>, <2>);", "a = <1>; b = <1 2>;"),
    ("#define a a\n#define b c\n#define c b\n#define f(x) x-f", "a; b; f(g);", "a; b; g-f;"),
    ("#define W 2\n#define BUS #address-cells = <W>;", "#size-cells = <W>;\nn { BUS };", "#size-cells = <2>; n { #address-cells = <2>; };"),
    ("#define LONG 1 \\\n 2 /* a\n b */ 3 // c\n  # define SPACED 4", "a = <LONG SPA\\\nCED>; b = \"x\\\ny\";", "a = <1 2 3 4>; b = \"xy\";"),
    ("#define A 2", "#if A == 1\nx;\n#elif defined(A) && !defined B && -1 < 0 && -1 > 0u\ny;\n#else\nz;\n#endif", "y;"),
    ("", "#if 0 && 1 / 0\nit's \"open\n#if 1\n#error no\n#endif\n#elif 'a' == 97 ? 2 >> 1 : 0\ny;\n#endif", "y;"),
    ("#define F(x) x", "F(\n#ifdef __DTS__\na;\n#else\nb;\n#endif\n)", "a;"),
    ("#pragma unknown\n#\n#line 50", "a = <__LINE__ __COUNTER__ __COUNTER__ __ASSEMBLER__>; linux,unix;", "a = <52 0 1 1>; linux,unix;"),
    ("", "#if __has_include(\"board.dts\") && !__has_include(<nothing.h>)\ny;\n#endif", "y;"),
];

#[test]
fn macros_and_conditions_give_the_plain_source() {
    for (directives, body, plain) in CASES {
        assert!(
            blob(format!("{directives}\n{}", root(body)), "") == blob(root(plain), ""),
            "{body}"
        );
    }
}

#[test]
#[ignore = "needs gcc and dtc 1.7.2"]
fn cpp_and_dtc_give_the_same_bytes() {
    let scratch = Scratch::new();
    for (directives, body, _) in CASES {
        scratch.write("board.dts", format!("{directives}\n{}", root(body)));
        scratch.run("gcc", &format!("{CPP} -I . board.dts -o plain")).ok();
        scratch.run(peer("dtc", "dtc"), "-o a.dtb plain").ok();
        assert!(scratch.read("a.dtb") == blob(scratch.read("board.dts"), ""), "{body}");
    }
}

#[test]
fn properties_that_look_like_directives_stay_properties() {
    let blob = blob(
        root("#line-cells = <1>;\n#error-foo;\n#if-x = <2>; // it's fine\n#define = <3>;"),
        "",
    );
    assert_eq!(value(&blob, "/", "#line-cells"), cells(&[1]));
    assert_eq!(value(&blob, "/", "#error-foo"), b"");
    assert_eq!(value(&blob, "/", "#if-x"), cells(&[2]));
    assert_eq!(value(&blob, "/", "#define"), cells(&[3]));
}

#[test]
fn a_string_that_spans_lines_is_left_alone() {
    let text = "one\n# if __LINE__ it's\n#endif";
    let blob = blob(root(&format!("#error;\nscript = \"{text}\";")), "");
    assert_eq!(value(&blob, "/", "script"), format!("{text}\0").as_bytes());
}

#[test]
fn the_command_line_defines_macros() {
    let blob = blob(root("a = <A B F(2)>;"), "-D A -DB=7 -D 'F(x)=(x+1)'");
    assert_eq!(value(&blob, "/", "a"), cells(&[1, 7, 3]));
    compile(root(""), "-D 1A").exits(2);
}

#[test]
fn includes_are_searched_in_order_and_may_ask_to_be_read_once() {
    let scratch = Scratch::new();
    let includes = "#include \"a.h\"\n#define NAME <a.h>\n#include NAME\n#include \"once\"\n#include \"./once\"";
    scratch.write("board.dts", root(&format!("{includes}\na = <NEAR FAR NEXT>;")));
    scratch.write("a.h", "#define NEAR 1");
    scratch.write("one/a.h", "#define FAR 2\n#include_next <a.h>");
    scratch.write("two/a.h", "#define NEXT 3 // no line end");
    scratch.write("once", "#pragma once\nonce;");
    scratch.mkfit("compile board.dts -I one -I two").clean();
    assert_eq!(value(&scratch.read("board.dtb"), "/", "a"), cells(&[1, 2, 3]));
}

#[test]
fn a_source_in_a_linux_or_u_boot_tree_finds_its_headers() {
    for (header, board) in [
        ("scripts/dtc/include-prefixes/dt-bindings/x.h", "arch/arm64/boot/dts/acme"),
        ("include/dt-bindings/x.h", "arch/arm/dts"),
        ("dts/upstream/include/dt-bindings/x.h", "dts/upstream/src/arm64/acme"),
    ] {
        let scratch = Scratch::new();
        scratch.write(header, "#define X 4\n");
        scratch.write(format!("{board}/b.dts"), root("#include <dt-bindings/x.h>\na = <X>;"));
        scratch.mkfit(&format!("compile {board}/b.dts -o out")).clean();
        assert_eq!(value(&scratch.read("out"), "/", "a"), cells(&[4]));
        scratch.shell(&format!("cd {board}; mkfit compile b.dts")).clean();
    }
}

#[test]
fn the_time_macros_follow_a_fixed_time_or_else_the_file() {
    let scratch = Scratch::new();
    scratch.write("a.dts", root("a = __DATE__, __TIME__;\nb = __TIMESTAMP__;"));
    let times = |line: &str| {
        scratch
            .shell(&format!("touch -d '2024-03-05 06:07:08' a.dts; export TZ=EAST-2; {line}"))
            .clean();
        ["a", "b"].map(|name| String::from_utf8(value(&scratch.read("a.dtb"), "/", name)).unwrap())
    };
    assert_eq!(
        times("mkfit compile a.dts"),
        ["Nov 14 2023\x0022:13:20\0", "Tue Nov 14 22:13:20 2023\0"]
    );
    assert_eq!(times("SOURCE_DATE_EPOCH= mkfit compile a.dts")[1], "Tue Mar  5 08:07:08 2024\0");
    assert_eq!(times("mkfit compile a.dts -D '__TIMESTAMP__=\"mine\"'")[1], "mine\0");
    scratch.shell("SOURCE_DATE_EPOCH=soon mkfit compile a.dts").exits(2).says("SOURCE_DATE_EPOCH");
}

#[test]
fn an_images_timestamp_fixes_the_time_macros_too() {
    let scratch = Scratch::with_payloads();
    scratch.write("b.dts", "#include \"alpha.dts\"\n/ { built = __DATE__; };");
    scratch.shell("mkfit pack --kernel Image --dtb b.dts --timestamp 0 -o b.itb; grep -q 'Jan  1 1970' b.itb").ok();
}

#[test]
fn directives_can_warn_and_fail() {
    compile(root("#warning mind the gap"), "").warns("warning-directive").says("mind the gap");
    compile(root("#define A 1\n#define A 2"), "").warns("macro-redefined").says("board.dts:3:9");
    compile(root("#define A 1\n#define A  1 /* again */"), "").clean();
    for (text, cause) in [
        ("#error no such board", "no such board"),
        ("#if 1", "no #endif"),
        ("#endif", "no #if"),
        ("#if 0\n#else\n#else\n#endif", "after its #else"),
        ("#if 1 +\n#endif", "whole number"),
        ("#if 1 / 0\n#endif", "zero"),
        ("#define F(a, a) a", "distinct"),
        ("#define F(a) a ##", "##"),
        ("#define F(a) a\nF(1, 2)", "takes 1 argument, not 2"),
        ("#define F(a) a\nF(1", "no `)`"),
        ("/* open", "*/"),
    ] {
        compile(root(text), "").refuses("preprocessor").says(cause);
    }
}
