//! Calls that once got another verdict than their like, each as it was found.

use crate::inputs::{Arch, Inputs, CONFIG};
use crate::support::{its, Run, Scratch};

/// The files of sound inputs, after one change.
fn changed(arch: Arch, change: impl FnOnce(&mut Inputs)) -> Scratch {
    let mut inputs = Inputs::sound(arch);
    change(&mut inputs);
    inputs.files()
}

/// The source of a sound ARM image, with one piece of text replaced.
fn edited(old: &str, new: &str) -> Scratch {
    let scratch = Inputs::sound(Arch::Arm).files();
    let source = scratch.text("image.its");
    assert!(source.contains(old), "{old}");
    scratch.write("image.its", source.replace(old, new));
    scratch
}

fn with_uimage() -> Scratch {
    let scratch = Scratch::with_payloads();
    scratch
        .mkfit("append --kernel zImage --dtb arm32.dtb --uimage --load 0x82000000 -o u.img")
        .ok();
    scratch
}

/// Exit 1 with an error, or exit 0 with none.
#[track_caller]
fn exits_by_its_findings(run: Run) -> Run {
    let code = run.stderr.contains("error[").into();
    run.exits(code)
}

#[test]
fn max_size_holds_for_a_uimage() {
    with_uimage().mkfit("check u.img --max-size 1K").refuses("image-too-large");
}

#[test]
fn bootm_len_holds_for_a_uimage() {
    with_uimage().mkfit("verify u.img --bootm-len 1K").refuses("kernel-too-large");
}

#[test]
fn a_uimage_needs_its_compression_in_u_boot() {
    let scratch = Scratch::with_payloads();
    scratch.write(".config", CONFIG);
    scratch.mkfit("compat mkimage -A arm64 -C lzma -a 40400000 -d Image.lzma u.img").ok();
    scratch.mkfit("verify u.img --uboot-config .config").refuses("uboot-lacks").says("lzma");
}

#[test]
fn a_cut_kernel_in_a_uimage_is_refused() {
    let scratch = changed(Arch::Arm, |inputs| inputs.kernel.truncate(1200));
    scratch.mkfit("compat mkimage -A arm -C none -a 82000000 -d kernel u.img").ok();
    scratch.mkfit("verify u.img").refuses("truncated-kernel");
}

#[test]
fn a_cut_initramfs_in_a_source_is_refused() {
    let scratch = its::made_up("");
    scratch.write("initramfs.cpio.gz", &scratch.read("initramfs.cpio.gz")[..900]);
    scratch.mkfit("build image.its").refuses("unreadable-initramfs").says("ramdisk");
}

/// The appended DTB would win over the FIT's.
#[test]
fn a_zimage_that_carries_a_dtb_is_reported_in_a_fit() {
    let scratch = changed(Arch::Arm, |inputs| inputs.kernel.extend(&inputs.dtb));
    let run = exits_by_its_findings(scratch.mkfit("build image.its"));
    let is_the_finding = |line: &str| {
        (line.starts_with("error[") || line.starts_with("warning["))
            && (line.contains("appended") || line.contains("carries"))
    };
    assert!(run.stderr.lines().any(is_the_finding), "{run:?}");
}

#[test]
fn ram_is_found_by_its_device_type() {
    let scratch = changed(Arch::Arm64, |inputs| inputs.move_to(0x2000_0000));
    // A name of the same length keeps the blob whole.
    its::patch(&scratch, "board.dtb", b"memory@", b"sdram0@");
    scratch.mkfit("build image.its").warns("outside-memory");
}

#[test]
fn the_fallback_keeps_the_os_or_is_refused() {
    let scratch = edited("\"linux\"", "\"vxworks\"");
    let run = exits_by_its_findings(scratch.mkfit("build image.its --appended --uimage -o u.img"));
    if run.code == Some(0) {
        let listing = scratch.mkfit("inspect u.img").ok().stdout;
        assert!(listing.to_lowercase().contains("vxworks"), "{listing}");
    }
}

#[test]
fn the_fallback_names_a_missing_image_as_a_fit_does() {
    let scratch = edited("fdt = \"fdt\"", "fdt = \"gone\"");
    scratch.mkfit("build image.its --appended").refuses("missing-image");
}

#[test]
fn a_warning_alone_exits_0() {
    let words = "append --kernel zImage --dtb arm32.dtb --overlay alpha.dtb -o out";
    exits_by_its_findings(Scratch::with_payloads().mkfit(words)).says("[not-an-overlay]");
}

#[test]
fn allow_works_or_is_refused() {
    let scratch = Scratch::with_payloads();
    scratch.write("bad.dtso", "/dts-v1/; /plugin/; &nope { x; };");
    scratch.mkfit("compile bad.dtso").ok();
    let run = scratch.mkfit("overlay alpha.dtb bad.dtbo -o out.dtb --allow overlay-target");
    assert!(matches!(run.code, Some(0 | 2)), "{run:?}");
    assert_eq!(scratch.path("out.dtb").exists(), run.code == Some(0));
}

#[test]
fn the_depfile_lists_the_files_of_a_folder() {
    let scratch = Scratch::with_payloads();
    scratch.shell("mkdir root; echo '#!/bin/sh' >root/init; chmod +x root/init").ok();
    let parts = "--kernel Image --dtb alpha.dtb --initramfs root --load 0x40400000";
    scratch.mkfit(&format!("pack {parts} -o out.itb --depfile out.d")).ok();
    let depfile = scratch.text("out.d");
    assert!(depfile.contains("root/init"), "{depfile}");
}

#[test]
fn a_baseline_outlives_a_kernel_that_grows() {
    const SIZE: usize = 1 << 20;
    let scratch = changed(Arch::Arm64, |inputs| inputs.move_to(0x2000_0000));
    scratch.mkfit("build image.its --baseline known.json").ok();
    assert!(scratch.text("known.json").contains("outside-memory"));

    let mut kernel = scratch.read("kernel");
    kernel.resize(SIZE, b'x');
    kernel[16..24].copy_from_slice(&(SIZE as u64).to_le_bytes());
    scratch.write("kernel", kernel);
    scratch.mkfit("build image.its --baseline known.json --strict").ok();
}

/// The cell's bytes spell "0xP" and a zero.
#[test]
fn an_address_may_look_like_text() {
    changed(Arch::Arm, |inputs| inputs.move_to(0x3078_5000)).mkfit("build image.its").ok();
}

#[test]
fn an_allowed_crc_does_not_end_the_checks() {
    let scratch = with_uimage();
    its::damage(&scratch, "u.img", "zImage");
    scratch.mkfit("verify u.img --max-size 1K").refuses("uimage-crc").omits("image-too-large");
    scratch.mkfit("verify u.img --max-size 1K --allow uimage-crc").refuses("image-too-large");
}

#[test]
fn only_a_multi_file_image_that_is_meant_to_boot_is_refused() {
    let scratch = Scratch::with_payloads();
    let verify = |header: &str| {
        scratch
            .mkfit(&format!("compat mkimage -A arm64 -T multi {header} -d boot.cmd:bl31.bin u.img"))
            .ok();
        scratch.mkfit("verify u.img")
    };
    verify("-C none").ok();
    verify("-C gzip -a 40400000").refuses("wrong-compression");
}

#[test]
fn a_compressed_zimage_that_carries_a_dtb_is_reported_in_a_fit() {
    let scratch = changed(Arch::Arm, |inputs| {
        let joined = crate::made_up::gzip(&[&inputs.kernel[..], &inputs.dtb].concat());
        inputs.set_kernel(joined, "gzip");
    });
    scratch.mkfit("build image.its").says("[appended-dtb-wins]");
}

#[test]
fn check_says_what_it_left_unchecked() {
    Scratch::with_payloads().mkfit("check uImage").ok().says("Not checked: RAM");
}

#[test]
fn turning_off_a_fatal_rule_gets_a_note() {
    Scratch::with_payloads().mkfit("compile alpha.dts -Wno-syntax").ok().says("has no effect");
}

#[test]
fn a_rules_own_name_outranks_its_former_one() {
    let scratch = Scratch::with_payloads();
    scratch.mkfit("compat mkimage -A arm64 -C gzip -a 40400000 -d Image u.img").ok();
    let verify = "verify u.img --allow uimage-mislabelled";
    scratch.mkfit(verify).clean();
    scratch.mkfit(&format!("{verify} --deny wrong-compression")).refuses("wrong-compression");
}

#[test]
fn an_image_on_arm64_is_not_taken_to_run_past_its_header() {
    let scratch = Scratch::with_payloads();
    scratch.mkfit("compat mkimage -A arm64 -C none -a 40400000 -e 40400040 -d Image u.img").ok();
    scratch.mkfit("verify u.img").warns("entry-outside").omits("misaligned-load");
}
