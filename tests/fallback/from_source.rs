//! `build --appended`.

use crate::made_up::*;
use crate::support::Scratch;

const SOURCE: &str = r#"/dts-v1/;
/ {
    description = "boards";
    images {
        kernel { description = "Ours"; data = /incbin/("zImage"); type = "kernel"; arch = "arm"; os = "linux";
                 compression = "none"; load = <0x80008000>; entry = <0x80008000>; };
        plain { data = /incbin/("arm32.dtb"); type = "flat_dt"; compression = "gzip"; mkfit,compress; };
        rtc { mkfit,source = "rtc.dtso"; type = "flat_dt"; compression = "none"; };
        initrd { data = /incbin/("initramfs.cpio.gz"); type = "ramdisk"; };
    };
    configurations {
        default = "plain";
        full { kernel = "kernel"; fdt = "plain", "rtc"; ramdisk = "initrd"; };
        plain { kernel = "kernel"; fdt = "plain"; };
        addition { fdt = "rtc"; };
    };
};"#;

#[test]
fn a_configuration_gives_what_append_gives() {
    let scratch = Scratch::with_payloads();
    scratch.write("image.its", SOURCE);
    scratch.mkfit("build image.its --appended --depfile image.d").ok().says("--config");
    assert!(scratch.text("image.d").starts_with("image.bin: image.its zImage"));
    assert_eq!(
        scratch.read("image.bin"),
        [scratch.read("zImage"), scratch.read("arm32.dtb")].concat()
    );
    scratch
        .mkfit("build image.its --appended --config full --uimage --cmdline quiet -o built")
        .ok();
    let inputs = "--kernel zImage --dtb arm32.dtb --overlay rtc.dtso --initramfs initramfs.cpio.gz";
    scratch
        .mkfit(&format!(
            "append {inputs} --uimage --load 0x80008000 --name Ours --cmdline quiet -o appended"
        ))
        .ok();
    let built = scratch.read("built");
    assert!(built == scratch.read("appended"));
    assert_eq!(
        children(&built[64 + scratch.read("zImage").len()..], "/soc@0/i2c@9010000").len(),
        1
    );
}

#[test]
fn a_folder_gets_one_file_for_each_configuration_with_a_kernel() {
    let scratch = Scratch::with_payloads();
    scratch.write("image.its", SOURCE);
    let reply =
        scratch.mkfit("build image.its --appended --uimage -o each/ --format json").ok().json();
    let files: Vec<_> = reply["outputs"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["output"].as_str().unwrap())
        .collect();
    assert_eq!(files, ["each/full.uImage", "each/plain.uImage"]);
    files.iter().for_each(|file| drop(scratch.mkfit(&format!("verify {file}")).ok()));
}

#[test]
fn mistakes_in_the_source_are_reported_at_their_line() {
    let scratch = Scratch::with_payloads();
    let build = |from: &str, to: &str| {
        scratch.write("image.its", SOURCE.replace(from, to));
        scratch.mkfit("build image.its --appended -o out")
    };
    build(r#"fdt = "plain"; }"#, r#"fdt = "plian"; }"#)
        .exits(1)
        .says("image.its:14")
        .says("did you mean `plain`");
    build(r#"fdt = "plain"; }"#, "}").refuses("no-place-for-dtb");
    build("entry = <0x80008000>", "entry = <0x8000>").exits(1).says("image.its:6");
    build(r#"default = "plain";"#, "").exits(2).says("--config");
    assert!(!scratch.path("out").exists());
    build(r#"fdt = "plain"; }"#, r#"fdt = "plain"; loadables = "initrd"; }"#)
        .warns("fallback-leaves-out");
    scratch.mkfit("build image.its --uimage").exits(2).says("--appended");
    scratch.mkfit("build image.its --appended -k keys").exits(2).says("cannot be used with");
}
