//! The formats that programs read.

use crate::support::its::{damage, made_up};
use crate::support::project;

#[test]
fn json_follows_its_schema() {
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    let schema = compiler
        .compile(project("schemas/output.schema.json").to_str().unwrap(), &mut schemas)
        .unwrap();
    let scratch = made_up("");
    scratch.write(
        "bad.its",
        scratch.text("image.its").replace("0x40400000", "0x20000000").replace("os =", "so ="),
    );
    scratch.write("serial.txt", "Image too large: increase CONFIG_SYS_BOOTM_LEN\nBad Data Hash\nUnimplemented compression type 6\n");
    scratch.write("root/etc/hostname", "other");
    scratch.mkfit("pack --kernel Image --initramfs root --emit-its p.its -o p.itb").ok();
    let other = scratch.text("image.its").replace("initramfs.cpio.gz", "p.files/ramdisk");
    scratch.write("other.its", other.replace("\"Image\"", "\"vmlinux\""));
    scratch.write("dev.key", crate::support::keys::p256());
    scratch.link("clash.dts", project("fixtures/wiring/clash.dts"));
    for command in [
        "build image.its",
        "build bad.its",
        "build missing.its",
        "sign image.itb --key dev.key -o signed.itb",
        "verify signed.itb --key dev.key",
        "verify uImage",
        "check bad.its alpha.dts",
        "inspect signed.itb",
        "inspect signed.itb --config first",
        "inspect signed.itb --compatible example,beta",
        "inspect alpha.dtb",
        "inspect clash.dts --pins --gpios",
        "check clash.dts",
        "inspect uImage",
        "extract image.itb -o out",
        "diff image.itb signed.itb",
        "explain",
        "explain --log serial.txt",
        "explain --log serial.txt image.itb --bootm-len 1K",
        "explain --log serial.txt uImage --max-size 1K",
        "inspect signed.itb --scan",
        "inspect serial.txt --scan",
        "extract uImage --scan -o found",
        "inspect bad.its",
        "diff image.itb other.its",
        "compile alpha.dts -o a.dtb",
        "decompile alpha.dtb",
        "overlay alpha.dtb rtc.dtbo -o b.dtb",
        "pack --kernel Image --dtb alpha.dtb -o packed.itb",
        "append --kernel zImage --dtb arm32.dtb -o appended",
        "inspect appended",
        "build image.its --appended --config first -o first.bin",
    ] {
        let run = scratch.mkfit(&format!("{command} --format json"));
        let document = run.json();
        assert_eq!(document["ok"], run.code == Some(0));
        if let Err(error) = schemas.validate(&document, schema) {
            panic!("{command}: {error:#}\n{document:#}");
        }
    }
    assert!(schemas
        .validate(
            &serde_json::json!({ "command": "build", "ok": true, "findings": [], "other": 1 }),
            schema
        )
        .is_err());
}

#[test]
fn sarif_and_junit_carry_the_findings() {
    let scratch = made_up("");
    scratch.write(
        "my image.its",
        scratch.text("image.its").replace("fdt = \"fdt-b\"", "fdt = \"<b>&\""),
    );
    let sarif = scratch.mkfit("check 'my image.its' --format sarif").exits(1).json();
    let (run, result) = (&sarif["runs"][0], &sarif["runs"][0]["results"][0]);
    assert_eq!(
        [
            &sarif["version"],
            &result["ruleId"],
            &run["tool"]["driver"]["rules"][0]["id"],
            &result["level"]
        ],
        ["2.1.0", "missing-image", "missing-image", "error"]
    );
    let place = &result["locations"][0]["physicalLocation"];
    assert!(
        place["artifactLocation"]["uri"] == "my%20image.its"
            && place["region"]["startLine"].is_u64()
    );
    let junit = scratch
        .mkfit("check 'my image.its' --format junit")
        .exits(1)
        .says("tests=\"1\" failures=\"1\"")
        .says("&lt;b&gt;&amp;");
    assert!(!junit.stdout.contains("<b>"));

    scratch.mkfit("build image.its").clean();
    scratch.mkfit("verify image.itb --format junit").clean().says("failures=\"0\"");
    damage(&scratch, "image.itb", "Image");
    scratch
        .mkfit("verify image.itb --format junit")
        .exits(1)
        .says("<failure type=\"hash-mismatch\"");
    scratch.mkfit("build image.its --format sarif").exits(2);
}

#[test]
fn explain_and_the_manual_come_from_the_rule_table() {
    let scratch = made_up("");
    scratch.mkfit("explain wrong-compression").clean().says("Bad gzipped data");
    scratch.mkfit("explain wrong-compresion").exits(2).says("did you mean `wrong-compression`?");
    scratch.mkfit("build image.its --allow syntax").exits(2);
    let manual = std::fs::read_to_string(project("docs/rules.md")).unwrap();
    assert!(
        scratch.mkfit("explain --markdown").clean().stdout == manual,
        "run `mkfit explain --markdown >docs/rules.md`"
    );
    let rules = scratch.mkfit("explain --format json").json();
    let mut names: Vec<_> = rules["rules"]
        .as_array()
        .unwrap()
        .iter()
        .map(|rule| rule["name"].as_str().unwrap().replace('_', "-"))
        .collect();
    names.sort();
    assert!(names.windows(2).all(|pair| pair[0] != pair[1]), "a name is taken twice");
}
