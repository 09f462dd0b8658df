//! The base bindings, which apply when no others are named.

use crate::{only, text, Bench};

#[test]
fn sound_trees_pass_in_silence() {
    let trees = "alpha.dtb alpha-rev2.dtb beta.dtb arm32.dtb high.dtb rtc.dtbo eeprom.dtbo";
    let findings = Bench::new().findings(trees);
    assert!(findings.is_empty(), "{findings:#?}");
}

#[test]
fn departures_from_the_specification_are_found() {
    let bench = Bench::new();
    let board = bench.text("alpha.dts");
    for (node, edit, words) in [
        ("/", "/delete-property/ model;", "`model` is required"),
        ("/", "model = <1>;", "`model` must be one string"),
        ("/cpus", "#size-cells = <1>;", "must be 0, but is 1"),
        ("/cpus/cpu@0", "/delete-property/ device_type;", "`device_type` is required"),
        ("/memory@40000000", r#"device_type = "ram";"#, "must be \"memory\""),
        ("/memory@40000000", "/delete-property/ reg;", "`reg` is required"),
        ("/reserved-memory", "/delete-property/ ranges;", "`ranges` is required"),
        ("/reserved-memory/secure@7e000000", "reusable;", "must not have `no-map` with `reusable`"),
        (
            "/reserved-memory/secure@7e000000",
            "/delete-property/ reg;",
            "`reg` or `size` is required",
        ),
        ("/chosen", "bootargs = <1>;", "`bootargs` must be one string"),
        ("/chosen", r#"bootarg = "quiet";"#, "did you mean `bootargs`?"),
        ("/chosen", "linux,initrd-start = <1>;", "needs `linux,initrd-end`"),
        ("/aliases", r#"serial0 = "uart0";"#, "must match `^/`"),
        ("/soc@0", "/delete-property/ ranges;", "`ranges` is required"),
        ("/soc@0/serial@9000000", r#"status = "disable";"#, "did you mean `disabled`?"),
        ("/soc@0/serial@9000000", "dma-coherent = <1>;", "must be a flag"),
        ("/soc@0/serial@9000000", "clock-frequency = [01 02 03];", "holds 3 bytes"),
    ] {
        bench
            .compile("board", &format!("{board} / {{ aliases {{}}; }}; &{{{node}}} {{ {edit} }};"));
        let findings = bench.findings("board.dtb");
        assert_eq!(text(only(&findings, words), "node"), node);
    }
}
