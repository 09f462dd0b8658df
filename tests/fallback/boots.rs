//! Each kind of fallback file, started in QEMU.

use crate::made_up::*;
use crate::support::{corpus, Scratch};

/// Hangs unless the other registers are as ePAPR says, and the code lies at address 0.
#[rustfmt::skip]
const POWERPC_WANTS_EPAPR: [u32; 13] = [
    0x6ccb_4550, 0x280b_4150, 0x4082_0000, // r6 is the magic
    0x7c8b_2b78, 0x7d6b_4378, 0x7d6b_4b79, 0x4082_0000, // r4, r5, r8 and r9 are zero
    0x7c07_1840, 0x4081_0000, // r7 reaches past the DTB
    0x8160_0000, 0x6d6b_8163, 0x280b_0000, 0x4082_0000, // the first instruction is at 0
];

/// Prints `$` if a1 points at a DTB less than 8 MiB ahead, where U-Boot's own never lies.
#[rustfmt::skip]
const RISCV_WANTS_OUR_DTB: [u32; 12] = [
    0x0005_a283, 0xedfe_1337, 0xdd03_031b, 0x0062_9063, // the magic
    0x0000_0397, 0x4075_83b3, 0x0173_d393, 0x0003_9063, // the distance
    0x1000_02b7, 0x0240_0313, 0x0062_8023, 0x0000_006f,
];

/// Writes QEMU's own tree as `qemu.dtb`, and with another model as `ours.dtb`.
fn with_tree(machine: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.boot(&format!("control-dtb --machine {machine} -o padded.dtb")).ok();
    scratch.shell("dtc -q -I dtb -O dtb -o qemu.dtb padded.dtb; cp qemu.dtb ours.dtb; fdtput -ts ours.dtb / model Ours").ok();
    scratch
}

/// A root folder whose `/init` speaks, with the shell from the initramfs in `debian`.
fn small_root(scratch: &Scratch) {
    let script = "mkdir root; cd root; zcat ../debian/initrd.gz | cpio -id --quiet bin/busybox 'lib/ld-*' 'lib/*/ld-*' 'lib/*/libc.so*'
        printf '#!/bin/busybox sh\\necho user space says $((6 * 7))\\nexec /bin/busybox sleep 100\\n' >init; chmod +x init";
    scratch.shell(script).ok();
}

#[test]
#[ignore = "needs QEMU and Debian's armhf kernel"]
fn an_arm_zimage_finds_its_dtb_and_initramfs() {
    let scratch = Scratch::new();
    scratch.link("debian", corpus("netboot", "armhf").join("text/debian-installer/armhf"));
    small_root(&scratch);
    scratch.write("model.dtso", r#"/dts-v1/; /plugin/; &{/} { model = "Ours"; };"#);
    let board = "--dtb debian/dtbs/vexpress-v2p-ca9.dtb --overlay model.dtso --cmdline console=ttyAMA0 --memory 512M";
    scratch
        .mkfit("append --kernel debian/vmlinuz --dtb debian/dtbs/vexpress-v2p-ca15_a7.dtb -o old")
        .ok();
    scratch
        .mkfit(&format!(
            "append --kernel old {board} --initramfs root --load 0x60010000 --strict -o one"
        ))
        .ok();
    scratch
        .boot(
            "arm-appended one --bare --expect 'Machine model: Ours' --expect 'user space says 42'",
        )
        .ok();
    scratch
        .mkfit(&format!(
            "append --kernel old {board} --initramfs root --uimage --load 0x62000000 -o uImage"
        ))
        .ok();
    scratch.boot("arm-appended uImage --bare --expect 'Machine model: Ours' --expect 'user space says 42'").ok();
}

#[test]
#[ignore = "needs QEMU and Debian's arm64 kernel"]
fn the_arm64_stub_hands_linux_our_dtb() {
    let scratch = with_tree("arm64");
    scratch.link("debian", corpus("netboot", "arm64").join("text/debian-installer/arm64"));
    small_root(&scratch);
    scratch.mkfit("append --kernel debian/linux --dtb ours.dtb --initramfs root --load 0x40400000 --strict -o stub").ok();
    // This U-Boot starts nothing without a tree, so it is given one that the stub must ignore.
    scratch.mkfit("pack --kernel stub --dtb qemu.dtb --load 0x40400000 -o image.itb").ok();
    scratch
        .boot("arm64 image.itb --expect 'Machine model: Ours' --expect 'user space says 42'")
        .ok();
}

#[test]
#[ignore = "needs QEMU"]
fn powerpc_starts_from_a_fit_a_multi_file_image_and_the_stub() {
    let scratch = with_tree("ppce500");
    scratch.write("any", powerpc_elf(&[POWERPC_WANTS_DTB, POWERPC_PRINTS].concat(), 0x2_0000));
    scratch.write(
        "strict",
        powerpc_elf(
            &[&POWERPC_WANTS_DTB[..], &POWERPC_WANTS_EPAPR, &POWERPC_PRINTS].concat(),
            0x2_0000,
        ),
    );
    for command in [
        "pack --kernel any",
        "pack --kernel any --compress gzip",
        "append --kernel any --multi",
        "append --kernel any --multi --compress gzip --load 0x1000000",
        "append --kernel strict --uimage",
        "append --kernel strict --uimage --compress gzip --load 0x1000000",
    ] {
        scratch.mkfit(&format!("{command} --dtb ours.dtb -o image")).ok();
        scratch.boot("ppce500 image --expect $ --timeout 20").ok();
    }
}

#[test]
#[ignore = "needs QEMU"]
fn the_riscv_stub_puts_our_dtb_in_a1() {
    let scratch = with_tree("riscv64");
    scratch.write("Image", riscv_image(&RISCV_WANTS_OUR_DTB));
    scratch.mkfit("append --kernel Image --dtb ours.dtb -o stub").ok();
    scratch.mkfit("pack --kernel stub --dtb qemu.dtb --load 0x80200000 -o image.itb").ok();
    scratch.boot("riscv64 image.itb --expect $ --timeout 20").ok();
    scratch.mkfit("pack --kernel Image --dtb qemu.dtb --load 0x80200000 -o image.itb").ok();
    scratch.boot("riscv64 image.itb --expect $ --timeout 5").exits(1);
}
