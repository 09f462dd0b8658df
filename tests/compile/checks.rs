//! dtc's checks.

use std::collections::BTreeSet;

use crate::support::{peer, Run, Scratch};
use crate::{attempt, blob, compile, root, NOISY};

const OPTIONAL: &str =
    "-Wnode_name_chars_strict -Wproperty_name_chars_strict -Wdeprecated_gpio_property";

/// A rule, the node that it reports, and a root's body; `A/S` stands for those cell counts.
const CASES: &[(&str, &str, &str)] = &[
    ("address_cells_is_cell", "/n", "n { #address-cells; };"),
    ("size_cells_is_cell", "/n", "n { #size-cells = <1 2>; };"),
    ("device_type_is_string", "/n", "n { device_type = <1>; };"),
    ("model_is_string", "/", "model = \"a\", \"b\";"),
    ("status_is_string", "/n", "n { status; };"),
    ("label_is_string", "/n", "n { label = <1>; };"),
    ("compatible_is_string_list", "/", "compatible = <1>;"),
    ("names_is_string_list", "/n", "n { clock-names = [61]; };"),
    ("node_name_chars_strict", "/a_b", "a_b { };"),
    ("property_name_chars_strict", "/", "a#b; v,#c;"),
    ("node_name_vs_property_name", "/a", "a; a { };"),
    ("alias_paths", "/aliases", "aliases { a = \"/nobody\"; };"),
    ("chosen_node_is_root", "/n/chosen", "n { chosen { }; };"),
    ("chosen_node_bootargs", "/chosen", "chosen { bootargs = \"a\", \"b\"; };"),
    ("chosen_node_stdout_path", "/chosen", "chosen { linux,stdout-path = \"a\"; };"),
    ("reg_format", "/n@1", "1/1 n@1 { reg = <1>; };"),
    ("ranges_format", "/n", "1/1 n { 2/1 ranges; };"),
    ("dma_ranges_format", "/n", "1/1 n { 1/1 dma-ranges = <1 2>; };"),
    ("unit_address_vs_reg", "/n@1", "n@1 { };"),
    ("unit_address_format", "/n@01", "1/0 n@01 { reg = <1>; };"),
    ("avoid_default_addr_size", "/n@1", "n@1 { reg = <0 1 2>; };"),
    ("avoid_unnecessary_addr_size", "/n", "n { 1/0 m { }; };"),
    ("unique_unit_address", "/a@1", "1/0 a@1 { reg = <1>; }; b@1 { reg = <1>; };"),
    ("pci_bridge", "/pci", "pci { 3/2 device_type = \"pci\"; };"),
    ("pci_device_reg", "/pci/d@2", "3/2 pci { 3/2 device_type = \"pci\"; ranges; d@2 { reg = <0x800 0 0 0 0>; }; };"),
    ("pci_device_bus_num", "/pci/d@0", "3/2 pci { 3/2 device_type = \"pci\"; ranges; d@0 { reg = <0x10000 0 0 0 0>; }; };"),
    ("simple_bus_reg", "/b/d@A", "b { 1/0 compatible = \"simple-bus\"; d@A { reg = <10>; }; };"),
    ("i2c_bus_bridge", "/i2c", "i2c { d { }; };"),
    ("i2c_bus_reg", "/i2c/d@a0", "i2c { 1/0 d@a0 { reg = <0xa0>; }; e@80000123 { reg = <0x80000123>; }; };"),
    ("spi_bus_bridge", "/ssp@1", "1/0 ssp@1 { 1/0 reg = <1>; d@0 { reg = <0>; spi-cpol; }; };"),
    ("spi_bus_reg", "/spi/d@1", "spi { 1/0 d@1 { reg = <0>; }; };"),
    ("clocks_property", "/n", "p: p { #clock-cells = <1>; }; n { clocks = <0 &p 1 &p>; };"),
    ("resets_property", "/n", "p: p { }; n { resets = <&p>; msi-parent = <&p>; };"),
    ("phys_property", "/n", "p { phandle = <1>; #phy-cells = <0>; }; n { phys = <1>; };"),
    ("dmas_is_cell", "/p", "p { #dma-cells; };"),
    ("gpios_property", "/n", "n { cs-gpios = <5>; v,nr-gpios = <5>; }; h { gpio-hog; gpios = <5>; };"),
    ("deprecated_gpio_property", "/n", "n { cs-gpio = <0>; };"),
    ("interrupts_property", "/n", "n { interrupts = <1>; };"),
    ("interrupts_property", "/n", "interrupt-parent = <&c>; c: c { interrupt-controller; #interrupt-cells = <2>; }; n { interrupts = <1>; };"),
    ("interrupt_provider", "/c", "c { interrupt-controller; };"),
    ("interrupt_map", "/c", "c: c { #address-cells = <0>; #interrupt-cells = <1>; interrupt-map = <1 &c>; };"),
    ("graph_nodes", "/", "endpoint { };"),
    ("graph_port", "/d/out", "d { out { endpoint { }; }; };"),
    ("graph_endpoint", "/a/port/endpoint", "a { port { endpoint { remote-endpoint = <&b>; }; }; }; b { port { b: endpoint { }; }; };"),
    ("graph_child_address", "/port", "port { 1/0 endpoint@0 { reg = <0>; }; };"),
];

fn source(body: &str) -> String {
    let word = |word: &str| match word.as_bytes() {
        [address @ b'0'..=b'3', b'/', size] => {
            format!("#address-cells = <{}>; #size-cells = <{}>;", address - b'0', size - b'0')
        }
        _ => word.into(),
    };
    root(&body.split(' ').map(word).collect::<Vec<_>>().join(" "))
}

pub type Findings = BTreeSet<(String, String)>;

/// The rules and nodes of a run with `--format json`.
pub fn ours(run: &Run) -> Findings {
    let text = |value: &serde_json::Value| value.as_str().unwrap_or_default().to_owned();
    run.json()["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| (text(&it["rule"]), text(&it["node"])))
        .collect()
}

/// The checks and nodes in dtc's warnings; the node is empty where dtc skipped the check.
pub fn theirs(stderr: &str) -> Findings {
    let finding = |line: &str| {
        let (check, rest) = line.split_once("Warning (")?.1.split_once("): ")?;
        let node = rest.split(':').next().filter(|node| node.starts_with('/'));
        Some((check.to_owned(), node.unwrap_or_default().to_owned()))
    };
    stderr.lines().filter_map(finding).collect()
}

#[test]
fn each_mistake_gives_its_one_finding() {
    for &(rule, node, body) in CASES {
        let strict =
            if rule.ends_with("strict") || rule.starts_with("deprecated") { OPTIONAL } else { "" };
        let run = compile(source(body), &format!("{NOISY} {strict} --format json")).ok();
        assert_eq!(ours(&run), [(rule.into(), node.into())].into(), "{body}");
    }
}

#[test]
#[ignore = "needs dtc 1.7.2"]
fn dtc_reports_the_same_nodes() {
    let scratch = Scratch::new();
    for &(rule, node, body) in CASES {
        scratch.write("a.dts", source(body));
        let run = scratch.run(peer("dtc", "dtc"), &format!("{OPTIONAL} -o a.dtb a.dts")).ok();
        assert!(
            theirs(&run.stderr).contains(&(rule.into(), node.into())),
            "{body}\n{}",
            run.stderr
        );
    }
}

#[test]
fn by_default_it_is_as_quiet_as_a_kernel_build() {
    compile(root("n@1 { };"), "").clean();
    compile(root("n@1 { };"), "-W unit_address_vs_reg").warns("unit_address_vs_reg");
    compile(root("n@1 { };"), "--deny unit_address_vs_reg").refuses("unit_address_vs_reg");
}

#[test]
fn turning_a_rule_off_takes_along_those_that_build_on_it() {
    let source = source("i2c { 1/0 d@1 { reg = <2>; }; };");
    compile(&source, "-Wno-i2c_bus_reg").clean();
    compile(&source, "-Wno-reg_format").clean();
    compile(&source, "-Wno-addr_size_cells -Wi2c_bus_reg").warns("i2c_bus_reg");
}

#[test]
fn a_blob_gets_the_same_checks_and_the_compilers_errors_too() {
    let (scratch, _) = attempt(source("1/1 n@1 { reg = <1>; };"), "");
    scratch.mkfit("compat dtc board.dtb").warns("reg_format");
    for (rule, body) in [
        ("duplicate_property_names", "a; a;"),
        ("duplicate_node_names", "n { }; n { };"),
        ("explicit_phandles", "n { phandle = <1>; }; m { phandle = <1>; };"),
        ("node_name_chars", "a#b { };"),
        ("name_properties", "n { name = \"m\"; };"),
    ] {
        scratch.write("bad.dtb", blob(root(body), &format!("--allow {rule}")));
        scratch.mkfit("compat dtc bad.dtb").exits(2).says(&format!("error[{rule}]"));
    }
}
