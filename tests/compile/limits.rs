//! Hostile and huge sources: a quick refusal, or the result, within bounded memory and CPU time.

use proptest::prelude::*;

use crate::support::{payload, Run, Scratch};
use crate::{compile, root};

/// Work that grew with the square of these inputs would take hours.
fn confined(scratch: &Scratch, words: &str) -> Run {
    scratch.shell(&format!("ulimit -v 1000000 -t 120; mkfit {words}"))
}

fn numbered(count: usize, each: impl Fn(usize) -> String) -> String {
    (0..count).map(each).collect()
}

#[test]
fn input_past_a_limit_is_refused() {
    let doubling = numbered(60, |n| format!("#define M{} M{n} M{n}\n", n + 1));
    let deep = 100_000;
    for (source, cause) in [
        ("#include \"board.dts\"".into(), "cycle"),
        ("/include/ \"board.dts\"".into(), "cycle"),
        (
            "#if __INCLUDE_LEVEL__ < 60\n#include __FILE__\n#include __FILE__\n#endif".into(),
            "times",
        ),
        (format!("{doubling}M60"), "tokens"),
        (format!("#define M0\n{doubling}M60"), "tokens"),
        (format!("#define D(x) x x\n{}1{}", "D(".repeat(60), ")".repeat(60)), "tokens"),
        (
            format!("#define P(x) x##x\n#define D(x) P(x)\n{}a{}", "D(".repeat(60), ")".repeat(60)),
            "macros expand",
        ),
        (format!("#define F(x) x\n{}1{}", "F(".repeat(300), ")".repeat(300)), "nest"),
        (format!("#if {}1\n#endif", "(".repeat(deep)), "nest"),
        (root(&format!("a = <{}1>;", "(".repeat(deep))), "levels"),
        (root(&format!("a = <({}1)>;", "-".repeat(deep))), "levels"),
        (root(&"n {".repeat(deep)), "levels"),
    ] {
        let scratch = Scratch::new();
        scratch.write("board.dts", source);
        confined(&scratch, "compile board.dts").refuses("limit").says(cause);
    }
    Scratch::new().mkfit("compile /dev/zero -o out").refuses("io");
}

#[test]
#[ignore = "needs an optimised build"]
fn too_many_nodes_or_tokens_in_all_are_refused() {
    let scratch = Scratch::new();
    scratch.write("nodes.dts", root(&"n{};".repeat(1_000_001)));
    confined(&scratch, "compile nodes.dts").refuses("limit").says("nodes");
    scratch
        .write("tokens.dts", format!("#define M {}\n{}", "x ".repeat(1000), "M ".repeat(10_000)));
    confined(&scratch, "compile tokens.dts").refuses("limit").says("tokens in all");
}

#[test]
#[ignore = "needs an optimised build"]
fn a_hundred_thousand_of_everything_compile_decompile_and_overlay() {
    const MANY: usize = 100_000;
    let scratch = Scratch::new();
    let properties = numbered(MANY, |n| format!("p{n}-gpios = <&{{/}}>;\n"));
    let siblings = numbered(MANY, |n| format!("l{n}: n{n} {{ }};\n"));
    let reopened =
        numbered(MANY, |n| format!("#define M{n} {n}\n&{{/n{n}}} {{ a = <M{n} &l{n}>; }};\n"));
    scratch.write(
        "base.dts",
        root(&format!("{properties}#gpio-cells = <0>;\n{siblings}")) + &reopened,
    );
    scratch.write(
        "more.dtso",
        format!("/dts-v1/; /plugin/; &l0 {{ {properties} {} }};", siblings.replace('l', "m")),
    );
    confined(&scratch, "compile -@ base.dts").clean();
    confined(&scratch, "compile -@ more.dtso -Wno-gpios_property").clean();
    confined(&scratch, "decompile base.dtb -o again.dts").clean();
    confined(&scratch, "overlay base.dtb more.dtbo -o both.dtb").clean();
    assert!(scratch.text("again.dts").contains("l99999: n99999 {"));
    assert!(scratch.read("both.dtb").len() > scratch.read("base.dtb").len());
}

const SPLINTERS: &[&str] = &[
    "\"",
    "'",
    "\\",
    "\\\n",
    "/*",
    "//",
    "\n#if ",
    "\n#else\n",
    "\n#define ",
    "\n# 5 ",
    "F(",
    ")",
    "##",
    "#",
    "{",
    "};",
    "<",
    ">",
    "[",
    "&",
    "&{",
    ":",
    ",",
    "\0",
    "\u{a0}",
    "/include/",
    "/incbin/(",
    "/bits/",
    "/delete-node/ ",
    "__LINE__",
    "0x",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, failure_persistence: None, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_source_never_crashes(
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..4usize, prop::sample::select(SPLINTERS)), 1..5),
    ) {
        let mut source = b"#define F(a, ...) a ## __VA_ARGS__ #a\n".to_vec();
        source.extend(std::fs::read(payload("alpha.dts")).unwrap());
        for (place, length, splinter) in edits {
            let start = place.index(source.len());
            source.splice(start..source.len().min(start + length), splinter.bytes());
        }
        let run = compile(source, "-@");
        prop_assert!(run.code == Some(0) || (run.code == Some(1) && run.stderr.contains("error[")), "{run:?}");
    }
}
