//! A file that only looks like what it should be is never called sound.

use crate::support::its::{made_up, uboot_config};
use crate::support::Scratch;

const BOARD: &str = "--allow fallback-without-memory,fallback-without-console";

/// With a DTB that names no processor, as many for MIPS do not.
fn with_plain_dtb() -> Scratch {
    let scratch = made_up("");
    scratch.write("beta.dts", "/dts-v1/; / { compatible = \"example,router\"; };");
    scratch.mkfit("compile beta.dts").clean();
    scratch
}

#[test]
fn a_damaged_container_is_no_kernel_with_its_dtb() {
    let scratch = with_plain_dtb();
    scratch.mkfit("build image.its -E -o fit").ok();
    scratch
        .mkfit("append --kernel zImage --dtb beta.dtb --uimage --load 0x82000000 -o legacy")
        .ok();
    let damaged = |file: &str, change: fn(&mut [u8])| {
        let mut bytes = scratch.read(file);
        change(&mut bytes);
        scratch.write("damaged", bytes);
        for command in ["check damaged", "inspect damaged", "extract damaged -o parts"] {
            scratch.mkfit(command).refuses("malformed");
        }
        scratch.mkfit("verify damaged").refuses("malformed")
    };
    damaged("fit", |bytes| bytes[..4096].fill(0)).says("blank");
    damaged("fit", |bytes| bytes[..4096].fill(0xff));
    damaged("fit", |bytes| bytes[..512].fill(0)).says("FIT whose header");
    damaged("fit", |bytes| bytes[1] ^= 1).says("FIT whose magic");
    damaged("legacy", |bytes| bytes[0] ^= 1).says("uImage whose header");
    damaged("legacy", |bytes| bytes[..8].fill(0)).says("uImage whose header");
}

#[test]
fn noise_before_a_dtb_fails_or_is_said_to_be_unverified() {
    let scratch = with_plain_dtb();
    let verify = |dtb: &str| {
        scratch.write("file", [scratch.read("bl31.bin"), scratch.read(dtb)].concat());
        scratch.mkfit(&format!("verify file {BOARD}"))
    };
    verify("alpha.dtb").refuses("malformed").says("for arm64");
    verify("beta.dtb").warns("nothing-verified");
    scratch.mkfit(&format!("verify file --strict {BOARD}")).exits(1);
}

#[test]
fn an_unreadable_option_turns_no_check_off_in_silence() {
    let scratch = made_up("");
    let build = |options: &str| {
        uboot_config(&scratch, "2025.01", options);
        scratch.mkfit("build image.its --uboot-config .config")
    };
    build("SYS_BOOTM_LEN=0x4000000 IDENT_STRING=\"yes\" BOOTDELAY=-1").clean();
    for option in [
        "SYS_BOOTM_LEN=\"(4<<10)\"",
        "SYS_LOAD_ADDR=",
        "SYS_MALLOC_LEN=SZ_1M",
        "FIT_SIGNATURE=yes",
        "RSA=$(X)",
        "MD5=",
    ] {
        let name = option.split('=').next().unwrap();
        build(option).warns("unreadable-option").says(name).says(".config:10");
    }
}

#[test]
fn a_defconfig_is_known_by_its_name_unless_it_is_whole() {
    let scratch = made_up("");
    uboot_config(&scratch, "2025.01", "");
    for name in ["defconfig", "board_defconfig", "defconfig.txt"] {
        let build = format!("build image.its --uboot-config {name}");
        scratch.write(name, "CONFIG_ARM=y\nCONFIG_FIT=y\n");
        scratch.mkfit(&build).refuses("malformed").says("leaves out every default");
        for line_end in ["\n", "\r\n", "\r"] {
            scratch.write(name, scratch.text(".config").replace('\n', line_end));
            scratch.mkfit(&build).clean();
        }
    }
}
