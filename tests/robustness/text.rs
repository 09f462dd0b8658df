use crate::support::its::{self, flatten, made_up, patch};
use crate::support::Run;

/// As it stands in a source: escapes, a C1 control, a change of direction, and every kind of quote.
const HOSTILE: &str =
    r#"\x1b[2J\x1b]0;x\a\xc2\x9b\xe2\x80\xae\r\n\"; /include/ \"x\" */ ]]> <&\\\xff"#;

#[track_caller]
fn assert_plain(run: &Run) {
    let is_hostile = |c: char| (c.is_control() && c != '\n' && c != '\t') || c == '\u{202e}';
    assert!(
        matches!(run.code, Some(0 | 1))
            && !run.stdout.contains(is_hostile)
            && !run.stderr.contains(is_hostile),
        "{run:?}"
    );
}

#[test]
fn text_from_an_image_stays_text() {
    let scratch = made_up(&format!(
        "description = \"{HOSTILE}\"; compatible = \"a{}\"; script = \"{HOSTILE}\";",
        HOSTILE.replace("\\xff", "")
    ));
    scratch.mkfit("build image.its -o clean.itb --allow wrong-value-type,same-compatible").ok();
    scratch.write(
        "beta.dts",
        scratch.text("beta.dts").replace("Example Beta", HOSTILE).replace("example,uart", HOSTILE),
    );
    scratch.write(
        "image.its",
        scratch.text("image.its").replace("\"Test\"", &format!("\"{HOSTILE}\"")),
    );
    scratch.mkfit("compile beta.dts -o beta.dtb").ok();
    let allow = "--allow wrong-value-type,same-compatible";
    scratch.shell(&format!("mkfit build image.its {allow}; mkfit extract image.itb -o out; mkfit build out/image.its {allow}; cmp image.itb out/image.itb")).ok();
    assert!(!scratch.read("out/image.its").iter().any(|&byte| byte == 0x1b || byte == b'\r'));

    patch(&scratch, "image.itb", b"\x01fdt-b", b"\x01\x1b[2J<");
    patch(&scratch, "image.itb", b"\x01second", b"\x01\x07\"\xc2\x9b&\n");
    patch(&scratch, "uImage", &scratch.read("uImage")[32..36], b"\x1b[2J");
    let commands = [
        "inspect image.itb",
        "inspect image.itb --config first",
        "inspect beta.dtb",
        "inspect uImage",
        "verify image.itb",
        "check image.itb beta.dtb image.its",
        "diff clean.itb image.itb",
        "diff alpha.dtb beta.dtb",
        "decompile beta.dtb",
        "extract image.itb -o out",
    ];
    for command in commands {
        assert_plain(&scratch.mkfit(command));
        let run = scratch.mkfit(&format!("{command} --format json"));
        assert_plain(&run);
        assert!(run.json()["findings"].is_array());
    }
    for command in [
        "compat mkimage -l image.itb",
        "compat dumpimage -l image.itb",
        "compat dtc -q -I dtb -O dts beta.dtb",
        "verify image.itb --format sarif",
    ] {
        assert_plain(&scratch.mkfit(command));
    }
    let junit = scratch.mkfit("verify image.itb --format junit");
    assert_plain(&junit);
    assert_eq!(junit.stdout.matches('<').count(), junit.stdout.matches('>').count());
    assert!(junit.stdout.contains("&lt;") && !junit.stdout.contains("&\\"));
}

#[test]
fn paths_may_hold_spaces_quotes_and_any_bytes() {
    let scratch = made_up("");
    scratch.write("dev.pem", crate::support::keys::p256());
    scratch.shell(
        r#"d=$'it\'s "a" \xff\xfe b'; mkdir "$d"; cp Image initramfs.cpio.gz *.dt? image.its dev.pem "$d"
           mkfit build "$d/image.its" -o "$d/$d.itb" --depfile "$d/deps" --key "$d/dev.pem" -K "$d/high.dtb" --format json >report
           mkfit verify "$d/$d.itb" --key "$d/high.dtb"; mkfit extract "$d/$d.itb" -o "$d/$d"; cmp "$d/$d/kernel" Image
           mkfit compile "$d/alpha.dts" --out-dir "$d/$d"; test -f "$d/$d/alpha.dtb"; mkfit check "$d/alpha.dts" "$d/image.its"
           mkfit pack --kernel "$d/Image" --dtb "$d/beta.dts" --emit-its "$d/$d/packed.its" -o "$d/packed.itb"
           mkfit build "$d/$d/packed.its"; cmp "$d/$d/packed.itb" "$d/packed.itb"; grep -aq $'\xff\xfe' "$d/deps""#,
    )
    .ok();
    assert!(serde_json::from_slice::<serde_json::Value>(&scratch.read("report")).is_ok());
}

#[test]
fn a_source_as_people_save_it_gives_the_clean_image() {
    let scratch = made_up("");
    let clean = its::two_boards(its::MADE_UP, "").replace("Test", "Café");
    let build = |text: &[u8]| {
        scratch.write("image.its", text);
        scratch.mkfit("build image.its")
    };
    build(clean.as_bytes()).clean();
    let expected = scratch.read("image.itb");
    assert_eq!(flatten(&expected)[":description"], "Café\0".as_bytes());
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{}", clean.replace('\n', "\r\n"))
            .encode_utf16()
            .flat_map(bytes)
            .collect::<Vec<u8>>()
    };
    let texts = [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        format!("\u{feff}{clean}"),
        format!("{clean}// the end"),
    ];
    for text in texts
        .map(String::into_bytes)
        .into_iter()
        .chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)])
    {
        build(&text).clean();
        assert_eq!(scratch.read("image.itb"), expected);
    }
    build(clean.replace("\"flat_dt\"", "\"Flat_DT\"").as_bytes()).clean();
    build(clean.replace("\"Café\"", "“Café”").as_bytes()).exits(1).says("typographic");
    build(clean.replace("<0x40400000>", "<40400000>").as_bytes()).says("0x40400000");
    scratch
        .mkfit("pack --kernel Image --dtb alpha.dtb --load 40400000 -o out")
        .exits(2)
        .says("0x40400000");
}

#[test]
fn every_kind_of_text_file_may_have_a_byte_order_mark() {
    let scratch = made_up("");
    scratch.write("weak.its", scratch.text("image.its").replace("sha256", "crc32"));
    scratch.mkfit("check weak.its --baseline known.json").ok();
    let binding = "$id: http://devicetree.org/schemas/uart.yaml#\nproperties:\n  compatible:\n    const: example,uart\nrequired: [example-speed]\n";
    scratch.shell("mkdir bindings").ok();
    let baseline = scratch.text("known.json");
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in encodings {
        let save = |name: &str, text: &str| scratch.write(name, encode(&format!("\u{feff}{text}")));
        save("known.json", &baseline);
        scratch.mkfit("check weak.its --baseline known.json --strict").ok().omits("weak-hash");
        save(".config", "CONFIG_SYS_BOOTM_LEN=0x1000\nCONFIG_FIT=y\n");
        scratch.mkfit("check image.its --uboot-config .config").says("kernel-too-large");
        save("bindings/uart.yaml", binding);
        scratch.mkfit("check alpha.dts --bindings bindings").says("`example-speed` is required");
    }
}
