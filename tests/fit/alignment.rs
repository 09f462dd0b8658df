//! What U-Boot may use where it lies is aligned in the file.

use crate::support::its::{self, find};
use crate::support::{keys, Scratch};

/// Where the two boards lie in the file, modulo 8.
fn excess(scratch: &Scratch, image: &str) -> [usize; 2] {
    ["alpha.dtb", "beta.dtb"].map(|dtb| find(&scratch.read(image), &scratch.read(dtb)) % 8)
}

/// The made-up image, with its kernel and its ramdisk grown so that what follows them moves.
fn shifted(kernel: usize, ramdisk: usize, extra: &str) -> Scratch {
    let scratch = its::made_up(extra);
    for (file, more) in [("Image", kernel), ("initramfs.cpio.gz", ramdisk)] {
        scratch.write(file, [scratch.read(file), vec![0; more]].concat());
    }
    scratch
}

#[test]
fn every_writer_aligns_dtbs_in_every_layout() {
    let pack = "pack --kernel Image --dtb alpha.dtb beta.dtb --initramfs initramfs.cpio.gz";
    for (kernel, ramdisk) in [(0, 0), (4, 0), (0, 1), (4, 3)] {
        let scratch = shifted(kernel, ramdisk, "");
        for command in [
            "build image.its -o out.itb",
            "build image.its -E -o out.itb",
            "build image.its --align 4 -o out.itb",
            "build image.its --position 0x2004 -o out.itb",
            &format!("{pack} -o out.itb"),
            &format!("{pack} --description five5 -E -o out.itb"),
            "compat mkimage -f image.its out.itb",
            "compat mkimage -E -f image.its out.itb",
            "compat mkimage -f auto -A arm64 -a 40400000 -C none -d Image -b alpha.dtb -b beta.dtb out.itb",
        ] {
            scratch.mkfit(command).ok();
            assert_eq!(excess(&scratch, "out.itb"), [0, 0], "{command}, {kernel}, {ramdisk}");
            scratch.mkfit("verify out.itb").ok();
        }
    }
}

/// `fdtget -l` stops at a NOP token.
#[test]
fn dtbs_are_aligned_without_a_nop_and_stay_when_signed() {
    for (kernel, ramdisk) in [(0, 0), (4, 0), (0, 4), (4, 4)] {
        let scratch = shifted(kernel, ramdisk, "");
        keys::add_rsa(&scratch);
        scratch.mkfit("build image.its -o out.itb").clean();
        let place = || find(&scratch.read("out.itb"), &scratch.read("beta.dtb"));
        let before = place();
        scratch.mkfit("sign out.itb -k keys").clean();
        assert_eq!((place(), excess(&scratch, "out.itb")), (before, [0, 0]));
        let image = scratch.read("out.itb");
        for begin in [b"\x01fdt-a\0", b"\x01fdt-b\0"] {
            assert!(image[find(&image, begin) - 7..].starts_with(&[0, 0, 0, 2]));
        }
    }
}

#[test]
fn signing_keeps_dtbs_aligned_and_earlier_signatures_whole() {
    let nodes = r#"signature-1 { algo = "sha256,rsa2048"; key-name-hint = "dev"; };
        signature-2 { algo = "sha256,rsa2048"; key-name-hint = "other"; };"#;
    for (kernel, layout) in [(0, ""), (4, ""), (0, "-E"), (4, "-E")] {
        let scratch = shifted(kernel, 0, nodes);
        keys::add_rsa(&scratch);
        scratch.mkfit(&format!("build image.its {layout} --sign-later -o out.itb")).ok();
        for keys in ["keys --comment odd", "others --comment eight..."] {
            scratch.mkfit(&format!("sign out.itb --sign-later -k {keys}")).ok();
            assert_eq!(excess(&scratch, "out.itb"), [0, 0], "{keys}, {kernel}, {layout}");
            scratch.mkfit("verify out.itb --key dev.pub").ok();
        }
    }
}

#[test]
fn an_extracted_image_builds_to_the_same_bytes() {
    for kernel in [0, 4] {
        let scratch = shifted(kernel, 0, "");
        scratch.mkfit("build image.its").ok();
        scratch.mkfit("extract image.itb -o parts").ok();
        scratch.mkfit("build parts/image.its -o again.itb").ok();
        assert!(scratch.read("again.itb") == scratch.read("image.itb"));
    }
}

#[test]
fn a_risc_v_kernel_without_an_address_lies_on_2_mib() {
    let scratch = shifted(0, 4, "");
    let mut kernel = scratch.read("Image");
    kernel[56..60].copy_from_slice(b"RSC\x05");
    scratch.write("riscv", &kernel);
    keys::add_rsa(&scratch);
    for layout in ["", "--description five5", "-E", "--align 512", "--position 0x3000"] {
        let inputs = "--kernel riscv --dtb alpha.dtb beta.dtb --initramfs initramfs.cpio.gz";
        for command in
            [&format!("pack {inputs} {layout} -o out.itb"), "sign out.itb --key keys/dev.key"]
        {
            scratch.mkfit(command).ok();
            assert_eq!(
                find(&scratch.read("out.itb"), &kernel) % (2 << 20),
                0,
                "{command}, {layout}"
            );
            assert_eq!(excess(&scratch, "out.itb"), [0, 0], "{command}, {layout}");
        }
        scratch.mkfit("verify out.itb --key dev.pub").ok();
    }
}
