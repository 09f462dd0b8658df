//! The addresses that mkfit chooses.

use crate::made_up::number;
use crate::support::its::{change, made_up};
use crate::support::{Run, Scratch};

const AUTO: &str = "--load auto --dtb-load auto";

fn pack(scratch: &Scratch, flags: &str) -> Run {
    scratch.mkfit(&format!("pack {AUTO} {flags} -o out.itb"))
}

fn loads<const N: usize>(scratch: &Scratch, images: [&str; N]) -> [u64; N] {
    images.map(|name| number(&scratch.read("out.itb"), &format!("/images/{name}"), "load"))
}

#[test]
fn they_pass_the_walk_whatever_the_board() {
    let scratch = Scratch::with_payloads();
    let inputs = "--kernel Image.gz --dtb beta.dts --board alpha.dts+rtc.dtso --initramfs initramfs.cpio.gz --initramfs-load auto";
    for facts in [
        "--fit-address 0x40200000",
        "--fit-address 0x60000000 --reserve 300M@0x40000000",
        "--fit-address 0x44000000 --ram 128M@0x40000000",
        "--fit-address 0x80000000 --ram 64M@0x80000000 --ram 2G@0x880000000",
        "--fit-address 0x50000000 --loader u-boot@2026.10",
    ] {
        pack(&scratch, &format!("{inputs} {facts}")).clean();
        scratch.mkfit(&format!("verify out.itb --strict {facts}")).clean();
    }
    pack(&scratch, "--kernel zImage --dtb arm32.dtb --strict")
        .ok()
        .says("load the image itself outside");
}

#[test]
fn they_stay_as_the_parts_grow() {
    let scratch = Scratch::with_payloads();
    let (flags, images) =
        ("--kernel Image --fit-address 0x60000000 --dtb alpha.dts", ["kernel", "fdt-alpha"]);
    pack(&scratch, flags).clean();
    let before = loads(&scratch, images);
    let mut kernel = scratch.read("Image");
    kernel[16..24].copy_from_slice(&(40u64 << 20).to_le_bytes());
    scratch.write("Image", kernel);
    pack(&scratch, &format!("{flags} beta.dts --cmdline quiet --initramfs initramfs.cpio.gz"))
        .clean();
    assert_eq!(loads(&scratch, images), before);
    assert!(before[1] - before[0] >= 80 << 20);
}

#[test]
fn what_cannot_be_chosen_is_refused_with_its_cause() {
    let scratch = Scratch::with_payloads();
    scratch.write("bare.dts", "/dts-v1/; / { model = \"No memory\"; };");
    pack(&scratch, "--kernel Image --dtb bare.dts").refuses("no-address").says("--ram");
    pack(&scratch, "--kernel Image --dtb bare.dts --ram 1G@0x40000000").ok();
    pack(&scratch, "--kernel Image --dtb alpha.dtb high.dtb")
        .refuses("no-address")
        .says("no RAM in common");
    pack(&scratch, "--kernel Image --dtb alpha.dtb --reserve 1G@0x40000000")
        .refuses("no-address")
        .says("no free stretch");
    pack(&scratch, "--kernel Image --dtb alpha.dtb --entry 0x40400000").exits(2);
    pack(&scratch, "--kernel bl31.bin --arch arm64 --dtb alpha.dtb").exits(2).says("--load");
}

#[test]
fn a_source_asks_for_them_image_by_image() {
    let scratch = made_up("");
    change(&scratch, "/images/fdt-a", "load = <0x40200000>;");
    change(&scratch, "/images/kernel", "mkfit,load-auto;");
    scratch.mkfit("build image.its").refuses("no-address").says("keep one");
    change(&scratch, "/images/kernel", "/delete-property/ load; /delete-property/ entry;");
    scratch.mkfit("check image.its --fit-address 0x60000000").clean();
    scratch.mkfit("build image.its --fit-address 0x60000000 -o out.itb").clean();
    let [kernel, dtb] = loads(&scratch, ["kernel", "fdt-a"]);
    assert!(kernel > dtb && kernel == number(&scratch.read("out.itb"), "/images/kernel", "entry"));
    assert!(memchr::memmem::find(&scratch.read("out.itb"), b"mkfit,").is_none());
}
