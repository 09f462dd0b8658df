//! Sources and images, through every command that takes `--bindings`.

use crate::{about_bindings, only, text, Bench};

const IMAGE: &str = r#"/dts-v1/;
/ {
    description = "A board, alone and with an overlay";
    #address-cells = <1>;
    images {
        kernel {
            data = /incbin/("Image"); type = "kernel"; arch = "arm64"; os = "linux";
            compression = "none"; load = <0x40200000>; entry = <0x40200000>;
        };
        board {
            data = /incbin/("board.dtb"); type = "flat_dt"; arch = "arm64";
            compression = "none"; load = <0x48000000>;
        };
        upgrade {
            data = /incbin/("upgrade.dtb"); type = "flat_dt"; arch = "arm64";
            compression = "none"; load = <0x48100000>;
        };
    };
    configurations {
        default = "plain";
        plain { kernel = "kernel"; fdt = "board"; };
        upgraded { kernel = "kernel"; fdt = "board", "upgrade"; };
    };
};"#;

#[test]
fn a_mistake_in_an_include_is_shown_once_at_its_line() {
    let bench = Bench::new();
    bench.write(
        "soc.dtsi",
        "&uart {\n\tline-0 {\n\t\tlabel = \"a\";\n\t\tlable = \"b\";\n\t};\n};\n",
    );
    for name in ["one", "two", "three"] {
        bench.board(name, "#include \"soc.dtsi\"\n");
    }
    let findings = bench.findings("one.dts two.dts three.dts --bindings acme");
    let finding = only(&findings, "did you mean `label`?");
    assert_eq!((text(finding, "file"), text(finding, "node")), ("soc.dtsi", "/serial@2000"));
    assert_eq!((finding["line"].as_u64(), finding["count"].as_u64()), (Some(4), Some(3)));
}

#[test]
fn compile_and_pack_validate_when_asked() {
    let bench = Bench::new();
    bench.board("board", "&uart { acme,fifo-depth = <32>; };");
    for command in ["compile board.dts", "pack --kernel Image --load 0x40200000 --dtb board.dts"] {
        let run = |more| bench.without_core(&format!("{command} -o out {more}"));
        run("--bindings acme --deny binding-value").refuses("binding-value");
        assert!(!bench.path("out").exists());
        run("--bindings acme").warns("binding-value").says("must be 16 or 64").says("board.dts:");
        run("").ok().omits("binding-value");
        std::fs::remove_file(bench.path("out")).unwrap();
    }
}

#[test]
fn each_configuration_is_validated_with_its_overlays_applied() {
    let bench = Bench::new();
    bench.board("board", "");
    bench.mkfit("compile -@ board.dts -o board.dtb").ok();
    // Neither tree is wrong alone.
    bench.compile(
        "upgrade",
        r#"/dts-v1/; /plugin/; &uart { compatible = "acme,uart-v2", "acme,uart"; };"#,
    );
    assert!(bench.findings("board.dtb upgrade.dtb --bindings acme").is_empty());
    bench.write("image.its", IMAGE);
    for command in ["check image.its", "build image.its -o image.itb", "check image.itb"] {
        let findings = about_bindings(
            &bench.without_core(&format!("{command} --bindings acme --format json")).ok(),
        );
        let finding = only(&findings, "`resets` is required");
        assert!(finding.to_string().contains("upgraded"), "{command}: {finding:#}");
    }
}
