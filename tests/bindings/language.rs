//! What bindings mean: each case is an edit to a clean board.

use crate::{only, text, Bench};

const CHECK: &str = "board.dtb --bindings acme";

/// Edits to the UART that its binding allows.
pub const HARMLESS: &[&str] = &[
    "",
    r#"status = "okay"; pinctrl-names = "default"; pinctrl-0 = <&fuses>; bootph-all;"#,
    "assigned-clocks = <&system 1>; assigned-clock-rates = <100>;",
    "/delete-property/ interrupts; interrupts-extended = <&system 5 1>;",
    "clocks = <0>, <&system 3>;",
    r#"compatible = "acme,uart-v2", "acme,uart"; resets = <&system 1>;"#,
    r#"acme,trim = /bits/ 8 <(-4)>; acme,mode = "rs485"; acme,turnaround-us = <100>;"#,
    "acme,windows = <1 4>, <3 8>;",
    r#"status = "disabled"; /delete-property/ interrupts; /delete-property/ reg;"#,
    r#"status = "disabled"; line-0 {};"#,
    r#"line-0 { status = "disabled"; };"#,
];

/// Edits to the UART, each with the rule that it breaks and words of the finding.
pub const MISTAKES: &[(&str, &str, &str)] = &[
    ("/delete-property/ reg;", "missing-property", "`reg` is required"),
    (
        "/delete-property/ interrupts;",
        "missing-property",
        "`interrupts` or `interrupts-extended` is",
    ),
    (
        "interrupts-extended = <&system 5 1>;",
        "value",
        "only one of `interrupts`, `interrupts-extended`",
    ),
    ("acme,fifo-dept = <16>;", "unknown-property", "did you mean `acme,fifo-depth`?"),
    ("acme,low-powr;", "unknown-property", "did you mean `acme,low-power`?"),
    ("lane-0 {};", "unknown-property", "the child node `lane-0`"),
    ("line-0 {};", "missing-property", "in `line-0`, `label` is required"),
    ("clocks = <&system 3>;", "value", "`clocks` must have 2 entries, but has 1"),
    ("clocks = <&crystal>, <&crystal>, <&crystal>;", "value", "must have 2 entries, but has 3"),
    (r#"clock-names = "baud", "buss";"#, "value", "entry 2 of `clock-names` must be \"bus\""),
    ("interrupts = <5 1 6 1>;", "value", "`interrupts` must have 1 entry, but has 2"),
    ("reg = <0x2000 0x100 0x3000 0x100>;", "value", "`reg` must have 1 entry, but has 2"),
    ("wakeup-gpios = <&system 2 0>, <&system 3 0>;", "value", "must have 1 entry, but has 2"),
    ("acme,fifo-depth = <32>;", "value", "must be 16 or 64, but is 32"),
    (r#"acme,fifo-depth = "large";"#, "value", "must be one 32-bit number"),
    ("acme,trim = /bits/ 8 <(-5)>;", "value", "must be -4 to 4, but is -5"),
    ("acme,trim = <1>;", "value", "write `/bits/ 8"),
    (r#"acme,mode = "rs458";"#, "value", "did you mean `rs485`?"),
    ("acme,low-power = <1>;", "value", "must be a flag"),
    ("acme,turnaround-us = <1>;", "missing-property", "needs `acme,mode`"),
    (r#"acme,mode = "rs485"; acme,turnaround-us = <101>;"#, "value", "at most 100, but is 101"),
    (
        "acme,windows = <1 4>, <3 7>;",
        "value",
        "cell 2 in entry 2 of `acme,windows` must be a multiple of 4",
    ),
    ("resets = <&system 1>;", "unknown-property", "`resets` is not allowed here"),
    (r#"compatible = "acme,uart-v2", "acme,uart";"#, "missing-property", "`resets` is required"),
    (r#"compatible = "acme,uart-v3";"#, "value", "`compatible` must have 2 strings, but has 1"),
    (r#"status = "disabled"; acme,fifo-depth = <32>;"#, "value", "must be 16 or 64"),
];

#[test]
fn what_a_binding_implies_is_allowed() {
    let bench = Bench::new();
    for edit in HARMLESS {
        bench.board("board", &format!("&uart {{ {edit} }};"));
        let findings = bench.findings(CHECK);
        assert!(findings.is_empty(), "{edit}: {findings:#?}");
    }
}

#[test]
fn each_mistake_gives_one_plain_finding() {
    let bench = Bench::new();
    for (edit, rule, words) in MISTAKES {
        bench.board("board", &format!("&uart {{ {edit} }};"));
        let findings = bench.findings(CHECK);
        let finding = only(&findings, words);
        only(&findings, "acme/acme/acme,uart.yaml");
        assert_eq!(text(finding, "rule"), format!("binding-{rule}"), "{edit}");
        assert_eq!(text(finding, "node"), "/serial@2000");
        assert_eq!(text(finding, "binding"), "http://devicetree.org/schemas/acme/acme,uart.yaml");
    }
}

#[test]
fn bindings_are_selected_by_name_by_select_and_by_fallback() {
    let bench = Bench::new();
    for (edit, words) in [
        ("&fuses { /delete-property/ acme,serial; };", "acme-fuses.yaml"),
        ("&fuses { acme,secure; };", "acme-secure.yaml"),
        (r#"&crystal { compatible = "acme,sytem"; };"#, "did you mean `acme,system`?"),
    ] {
        bench.board("board", edit);
        only(&bench.findings(CHECK), words);
    }
    bench.board("board", r#"&crystal { compatible = "acme,new", "acme,system"; };"#);
    let findings = bench.findings(&format!("{CHECK} --allow undocumented-compatible"));
    assert!(findings.iter().any(|finding| text(finding, "binding").ends_with("acme,system.yaml")));
}

#[test]
fn a_shared_string_goes_to_the_binding_that_takes_the_whole_list() {
    let bench = Bench::new();
    let binding = "$id: a.yaml\nproperties:\n  compatible:\n    items: [{const: 'acme,other'}, {const: 'acme,uart'}]";
    bench.write("acme/a.yaml", binding);
    bench.board("board", "&uart { /delete-property/ reg; };");
    only(&bench.findings(CHECK), "acme,uart.yaml");
}

#[test]
fn an_unapplied_overlay_is_judged_only_on_what_it_holds() {
    let bench = Bench::new();
    let overlay = |more: &str| {
        let uart = r#"compatible = "acme,uart"; reg = <0 1 0 2>; interrupts = <1 2 3>;
            clocks = <&a 1 2>, <&b>; acme,turnaround-us = <1>;"#;
        let source = format!("/dts-v1/; /plugin/; &bus {{ acme,secure; fuses {{}}; serial@0 {{ {uart} {more} }}; }};");
        bench.compile("board", &source);
        bench.findings(CHECK)
    };
    assert!(overlay("").is_empty(), "{:#?}", overlay(""));
    only(&overlay("acme,fifo-depth = <1>;"), "must be 16 or 64");
}

#[test]
fn dma_masters_are_phandles_without_arguments() {
    let bench = Bench::new();
    let masters =
        "{$ref: /schemas/types.yaml#/definitions/phandle-array, items: {maxItems: 1}, maxItems: 2}";
    let properties = format!("compatible: {{const: 'acme,router'}}, dma-masters: {masters}");
    bench.write("acme/router.yaml", format!("$id: router.yaml\nproperties: {{{properties}}}"));
    let findings = |masters: &str| {
        let router =
            format!(r#"router {{ compatible = "acme,router"; dma-masters = {masters}; }};"#);
        bench.board("board", &format!("/ {{ dma: dma {{ #dma-cells = <4>; }}; {router} }};"));
        bench.findings(CHECK)
    };
    assert!(findings("<&dma &dma>").is_empty());
    only(&findings("<&dma &dma &dma>"), "but has 3");
}

#[test]
fn a_baseline_leaves_only_new_findings() {
    let bench = Bench::new();
    let check = || bench.check(&format!("{CHECK} --strict --baseline known.json"));
    bench.board("board", "&uart { acme,fifo-depth = <32>; };");
    bench.check(&format!("{CHECK} --strict")).exits(1);
    check().ok();
    check().ok().omits("acme,fifo-depth");
    bench.board("board", "&uart { acme,fifo-depth = <32>; acme,trim = /bits/ 8 <9>; };");
    check().exits(1).says("acme,trim").omits("acme,fifo-depth");
}

#[test]
fn a_finding_that_boards_share_is_shown_once() {
    let bench = Bench::new();
    for name in ["one", "two", "three"] {
        bench.board(
            name,
            &format!("/ {{ model = \"{name}\"; }}; &uart {{ acme,fifo-depth = <32>; }};"),
        );
    }
    let run =
        bench.check("one.dtb two.dtb three.dtb --bindings acme").warns("binding-value").says("3 ");
    assert_eq!(run.stderr.matches("must be 16 or 64").count(), 1, "{}", run.stderr);
}
