//! Bindings that are broken or hostile are reported once, and the rest go on.

use crate::{only, text, Bench};

/// Checks two boards with one mistake each, with `binding` among the bindings.
#[track_caller]
fn reported(binding: impl AsRef<[u8]>, words: &str) -> Option<u64> {
    let bench = Bench::new();
    bench.write("acme/bad.yaml", binding);
    let edit = format!("/ {{ {} {{}}; }}; &uart {{ acme,fifo-depth = <32>; }};", "a".repeat(30));
    bench.board("one", &edit);
    bench.board("two", &edit);
    let mut line = None;
    for _with_and_without_a_cache in 0..2 {
        let findings = bench.findings("one.dtb two.dtb --bindings acme").into_iter();
        let (broken, rest): (Vec<_>, Vec<_>) =
            findings.partition(|it| it["rule"] == "broken-binding");
        assert_eq!(text(only(&broken, words), "file"), "acme/bad.yaml");
        assert_eq!(rest.len(), 2, "{rest:#?}");
        line = broken[0]["line"].as_u64();
    }
    line
}

#[test]
fn faults_are_named_with_their_line() {
    for (rest, words, line) in [
        ("title: x\nrequired: [a\nb: c", "not YAML", 4),
        ("title: x\ntitle: y", "`title` appears twice", 3),
        ("properties:\n  reg:\n    maxItems: one", "`maxItems` must be a count", 4),
        ("title: x\nrequired: reg", "`required` must be a list of names", 3),
        ("properties:\n  reg: 5", "`reg` must be a schema", 3),
        ("patternProperties:\n  '(': true", "must be a regular expression", 3),
        ("allOf:\n  - $ref: gone.yaml\n  - $ref: gone.yaml", "leads to no schema", 3),
        ("title: x\n$ref: '#/title'", "leads to no schema", 3),
    ] {
        assert_eq!(reported(format!("$id: bad.yaml\n{rest}"), words), Some(line), "{rest}");
    }
    reported("", "no `$id`");
    reported(b"title: J\xf6rg", "not UTF-8");
    reported(
        "$id: http://devicetree.org/schemas/acme/acme,uart.yaml",
        "an earlier one has its `$id`",
    );
}

#[test]
fn what_would_exhaust_the_parser_is_refused() {
    let levels = (1..40).map(|n| format!("k{n}: &k{n} [*k{0}, *k{0}, *k{0}]\n", n - 1));
    reported(format!("$id: bad.yaml\nk0: &k0 x\n{}", levels.collect::<String>()), "aliases expand");
    reported(format!("$id: bad.yaml\nnot:\n{}x", "- ".repeat(100_000)), "levels deep");
    reported(format!("$id: bad.yaml\nnot: {}", "[".repeat(100_000)), "left out");
    reported("$id: bad.yaml\npattern: '((a{999}){999}){999}'", "modest size");
    let patterns: String = (0..2000).map(|n| format!("  'a+{n}b?': true\n")).collect();
    reported(
        format!("$id: bad.yaml\npatternProperties:\n{patterns}"),
        "too many regular expressions",
    );
    reported(vec![b' '; 3 << 20], "the limit");
}

#[test]
fn what_would_run_for_ever_is_given_up() {
    let head = "$id: bad.yaml\nselect: true\n";
    reported(format!("{head}$ref: '#'"), "in a circle");
    let level =
        |n| format!("  d{n}:\n    allOf: [$ref: '#/$defs/d{0}', $ref: '#/$defs/d{0}']\n", n + 1);
    let levels: String = (0..60).map(level).collect();
    reported(format!("{head}$ref: '#/$defs/d0'\n$defs:\n{levels}  d60: true"), "too many steps");
    reported(format!("{head}patternProperties:\n  '^(a|aa?)*\\1(?!a)[b]': true"), "takes too long");
}

#[test]
fn implied_copies_do_not_multiply() {
    let bench = Bench::new();
    let nested = format!("{}true{}", "{properties: {interrupts: ".repeat(30), "}}".repeat(30));
    bench.write("acme/nested.yaml", format!("$id: nested.yaml\nnot: {nested}"));
    bench.board("board", "");
    assert!(bench.findings("board.dtb --bindings acme").is_empty());
}

#[test]
fn cell_counts_that_make_no_sense_are_survived() {
    let bench = Bench::new();
    for count in ["0", "0xffffffff"] {
        let cells = ["clock", "gpio", "interrupt", "address"]
            .map(|what| format!("#{what}-cells = <{count}>;"));
        let uart =
            "wakeup-gpios = <99 1>; interrupt-map = <1 1 1>; iommu-map = <0>; reg; ranges = [01];";
        bench.board("board", &format!("&system {{ {} }}; &uart {{ {uart} }};", cells.concat()));
        bench.check("board.dtb --bindings acme").says("`#gpio-cells` must be 2");
    }
}
