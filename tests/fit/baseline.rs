//! What a baseline sets aside, and what is news to it.

use crate::support::its::{self, made_up};
use crate::support::Scratch;

const STRICT: &str = "check image.its --baseline known.json --strict";

fn edit(scratch: &Scratch, file: &str, old: &str, new: &str) {
    let text = scratch.text(file);
    assert!(text.contains(old), "{old} in {text}");
    scratch.write(file, text.replacen(old, new, 1));
}

#[test]
fn a_reworded_finding_stays_known_in_both_forms_of_baseline() {
    let scratch = made_up("");
    scratch.write("image.its", scratch.text("image.its").replace("0x40400000", "0x20000000"));
    scratch.mkfit(STRICT).ok().says("records 1 finding");
    edit(&scratch, "known.json", "outside the memory", "beyond the RAM");
    scratch.mkfit(STRICT).ok().says("sets aside 1");
    edit(&scratch, "known.json", r#""subject":"load","severity":"warning","#, "");
    scratch.mkfit(STRICT).ok().says("sets aside 1");
}

#[test]
fn another_finding_of_the_same_rule_on_the_same_node_is_news() {
    let scratch = made_up("");
    edit(&scratch, "image.its", "entry = <0x40400000>;", "");
    scratch.mkfit(STRICT).ok();
    edit(&scratch, "image.its", "os = \"linux\";", "");
    scratch.mkfit(STRICT).refuses("missing-property").says("`os`").omits("no `entry`");
}

#[test]
fn a_known_warning_that_becomes_an_error_is_news() {
    let scratch = made_up("");
    scratch.write("Image", [scratch.read("zImage"), vec![0; 9 << 20]].concat());
    scratch.write(
        "image.its",
        its::source(&its::kernel("Image", 0x8000), "first { kernel = \"kernel\"; };")
            .replace("arm64", "arm"),
    );
    scratch.mkfit(STRICT).ok();
    assert!(scratch.text("known.json").contains("kernel-too-large"));
    scratch.mkfit(&format!("{STRICT} --bootm-len 8M")).refuses("kernel-too-large");
}

#[test]
fn the_depfile_lists_what_the_checks_have_read() {
    let scratch = made_up("");
    scratch.write(".config", "CONFIG_ARM64=y\nCONFIG_FIT=y\n");
    scratch.write("bindings/a.yaml", "$id: http://devicetree.org/schemas/a.yaml#\n");
    let build = "build image.its --uboot-config .config --bindings bindings --baseline known.json --depfile out.d";
    scratch.mkfit(build).ok();
    scratch.mkfit(build).ok();
    let depfile = scratch.text("out.d");
    for file in [" .config", " bindings/a.yaml", " known.json", " Image"] {
        assert!(depfile.contains(file), "{file} in {depfile}");
    }
}

/// The first release put these on a whole file, and under rules that have since been split.
#[test]
fn the_first_releases_entries_for_other_containers_still_hold() {
    let scratch = Scratch::with_payloads();
    let record = |file: &str, rule: &str, message: &str| {
        let entry = serde_json::json!({ "file": file, "node": null, "rule": rule, "binding": null, "message": message });
        scratch.write("known.json", format!(r#"{{"version":1,"findings":[{entry}]}}"#));
    };
    scratch.mkfit("compat mkimage -A arm64 -C gzip -a 40400000 -d Image u.img").ok();
    let verify = "verify u.img --baseline known.json --strict";
    record(
        "u.img",
        "uimage-mislabelled",
        "the header says compression `gzip`, but the data is plain",
    );
    scratch.mkfit(verify).ok().says("sets aside 1");
    record("u.img", "uimage-mislabelled", "the entry 0x0 lies outside the kernel");
    scratch.mkfit(verify).refuses("wrong-compression");

    scratch.write("root/etc/hostname", "alpha");
    record("root", "initramfs-without-init", "the initramfs has no /init");
    let pack = "pack --kernel Image --dtb alpha.dtb --initramfs root -o out.itb --strict";
    scratch.mkfit(pack).exits(1);
    scratch.mkfit(&format!("{pack} --baseline known.json")).ok();
}

#[test]
fn no_command_writes_over_its_baseline() {
    let scratch = Scratch::with_payloads();
    let known = r#"{"version":1,"findings":[]}"#;
    scratch.write("known.json", known);
    let edit = "edit alpha.dtb --delete /model";
    for command in ["overlay alpha.dtb rtc.dtbo", "decompile alpha.dtb", "compile alpha.dts", edit]
    {
        scratch.mkfit(&format!("{command} -o known.json --baseline known.json")).refuses("io");
        assert_eq!(scratch.text("known.json"), known);
    }
}

#[test]
fn a_run_that_fails_records_nothing() {
    let scratch = Scratch::with_payloads();
    scratch.mkfit("verify absent.itb --baseline known.json").refuses("io");
    assert!(!scratch.path("known.json").exists());
    scratch.mkfit("pack --kernel Image -o image.itb --baseline known.json").ok();
    let known = scratch.text("known.json");
    assert!(known.contains("missing-dtb"), "{known}");
    scratch.mkfit("verify absent.itb --baseline known.json --update-baseline").refuses("io");
    assert_eq!(scratch.text("known.json"), known);
}
