//! `get`.

use crate::support::Scratch;

fn get(scratch: &Scratch, words: &str) -> String {
    scratch.mkfit(&format!("get {words}")).clean().stdout.trim_end().into()
}

fn with_board() -> Scratch {
    let scratch = Scratch::with_payloads();
    let additions = r#"/ { aliases { serial0 = &uart0; }; user { flag; bus = <&i2c0 7>; mac = [01 02 03]; }; };"#;
    scratch.write("board.dts", format!("#include \"alpha.dts\"\n{additions}"));
    scratch.shell("mkfit compile -@ board.dts; mkfit compile board.dts -o bare.dtb").clean();
    scratch
}

#[test]
fn every_kind_of_file_gives_the_same_answer() {
    let scratch = with_board();
    let script = "mkfit pack --kernel Image --dtb board.dts --load 0x40400000 --compress lz4 --emit-its image.its -o image.itb -@
        mkfit append --kernel Image --dtb board.dtb --uimage --load 0x40400000 -o uImage
        cat u-boot-nodtb.bin board.dtb >u-boot.bin";
    scratch.shell(script).ok();
    for file in [
        "board.dts ",
        "board.dtb ",
        "u-boot.bin ",
        "uImage ",
        "uImage fdt:",
        "image.itb fdt-board:",
        "image.its fdt-board:",
    ] {
        for place in [
            "/soc@0/serial@9000000/reg",
            "/soc/serial/reg",
            "&uart0/reg",
            "serial0/reg",
            "&{/soc@0}/serial/reg",
        ] {
            assert_eq!(
                get(&scratch, &format!("{file}{place}")),
                "<0x9000000 0x1000>",
                "{file}{place}"
            );
        }
    }
    assert_eq!(get(&scratch, "alpha.dtb.gz /model"), "\"Example Alpha\"");
    assert_eq!(get(&scratch, "image.itb /images/kernel/load"), "<0x40400000>");
    assert_eq!(get(&scratch, "rtc.dtbo &i2c0/rtc/reg"), "<0x68>");
    assert!(get(&scratch, "image.itb /images/kernel").contains("data = /incbin/(\"image.itb\", 0x"));
}

#[test]
fn values_and_nodes_are_source_text_or_plain_words() {
    let scratch = with_board();
    assert_eq!(
        get(&scratch, "board.dts /user"),
        "user {\n\tflag;\n\tbus = <&i2c0 7>;\n\tmac = [01 02 03];\n};"
    );
    assert!(get(&scratch, "board.dts &uart0").starts_with("uart0: serial@9000000 {"));
    for (place, raw) in [
        ("/compatible", "example,alpha\nexample,soc64"),
        ("serial0/reg", "150994944 4096"),
        ("/user/mac", "010203"),
        ("/user/flag", ""),
        ("/cpus", "#address-cells\n#size-cells\ncpu@0/"),
    ] {
        assert_eq!(get(&scratch, &format!("bare.dtb {place} --raw")), raw);
    }
    let json = scratch.mkfit("get board.dts /user/bus --format json").ok().json();
    assert_eq!(
        (&json["matches"][0]["cells"][1], &json["matches"][0]["line"]),
        (&7.into(), &2.into())
    );
}

#[test]
fn nodes_are_found_by_their_compatible() {
    let scratch = with_board();
    assert_eq!(get(&scratch, "bare.dtb --compatible example,uart"), "/soc@0/serial@9000000");
    scratch.mkfit("pack --kernel Image --dtb alpha.dtb beta.dtb -o image.itb").clean();
    assert_eq!(get(&scratch, "image.itb --compatible example,soc64"), "fdt-alpha:/\nfdt-beta:/");
    scratch.mkfit("get bare.dtb /cpus --compatible example,uart").refuses("unknown-place");
    scratch
        .mkfit("get bare.dtb --compatible example,uatr")
        .exits(1)
        .says("did you mean `example,uart`?");
}

#[test]
fn a_wrong_place_is_told_what_there_is() {
    let scratch = with_board();
    scratch.write("two.dts", "/dts-v1/; / { a@1 { }; a@2 { }; };");
    scratch.mkfit("pack --kernel Image --dtb alpha.dtb -o image.itb").clean();
    for (words, help) in [
        ("board.dtb /modle", "did you mean `model`?"),
        ("board.dtb &uart1", "did you mean `uart0`?"),
        ("board.dtb uart0", "write `&uart0`"),
        ("board.dtb model", "as in `/model`"),
        ("bare.dtb &uart0", "without its labels"),
        ("two.dts /a", "a@1, a@2"),
        ("board.dtb fdt:/model", "no image `fdt`"),
        ("image.itb fdt-alfa:/model", "did you mean `fdt-alpha`?"),
        ("image.itb kernel:/model", "is no device tree"),
    ] {
        scratch.mkfit(&format!("get {words}")).refuses("unknown-place").says(help);
    }
    scratch.mkfit("get board.dtb /model --history").exits(2).says("only a source");
    scratch.mkfit("get image.itb /images/kernel/data --raw").exits(2).says("extract");
}

#[test]
fn the_history_goes_through_includes_macros_and_deletions() {
    let scratch = Scratch::new();
    scratch.write("soc.dtsi", "/ { bus: bus {\n  rate = <1>;\n  old: old { n = <1>; };\n}; /omit-if-no-ref/ spare { n; }; };\n");
    let lines = [
        "/dts-v1/;",
        "#include \"soc.dtsi\"",
        "#define FAST(node) &node { rate = <(2 * 2)>; }",
        "FAST(bus);",
        "&bus { /delete-property/ rate; };",
        "&bus { rate = <5>,\n  <6>; };",
        "/delete-node/ &old;",
    ];
    scratch.write("board.dts", lines.join("\n"));
    let history = |place| get(&scratch, &format!("board.dts {place} --history"));
    let rate = history("&bus/rate");
    let steps: Vec<&str> = rate.lines().filter(|line| !line.starts_with(' ')).collect();
    assert_eq!(
        steps,
        [
            "soc.dtsi:2: rate = <1>;",
            "board.dts:4: rate = <(2 * 2)>;",
            "board.dts:5: /delete-property/ rate;",
            "board.dts:6: rate = <5>, <6>;"
        ],
        "{rate}"
    );
    assert!(rate.contains("included from board.dts:2") && rate.contains("FAST"), "{rate}");
    assert!(history("&old/n").ends_with("board.dts:8: /delete-node/ &{/bus/old};"));
    assert!(history("/spare").contains("/omit-if-no-ref/"));
    assert_eq!(history("/bus").matches("/bus { … };").count(), 4);
    scratch.mkfit("get board.dts &old/n").refuses("unknown-place");
    scratch.mkfit("get board.dts /bus/never --history").refuses("unknown-place");
}
