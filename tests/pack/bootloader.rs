//! The bootloader's own image, from `pack --u-boot` and from `mkfit,split-elf`.

use std::collections::BTreeMap;

use crate::made_up::{number, text};
use crate::support::blob::{children, property};
use crate::support::its::uboot_config;
use crate::support::{loader, Run, Scratch};

const U_BOOT: &str = "--u-boot u-boot-nodtb.bin@0x40200000";
const ALPHA: &str = "/configurations/conf-alpha";

fn pack(scratch: &Scratch, flags: &str) -> Run {
    scratch.mkfit(&format!("pack {flags} -o out.itb"))
}

/// An arm64 ELF file whose segments have these addresses and lengths, and are filled with 1, 2, …
fn elf(entry: u64, segments: &[(u64, u64)]) -> Vec<u8> {
    let mut file = b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0".to_vec();
    file.extend([2u16, 183, 1, 0].map(u16::to_le_bytes).concat());
    file.extend([entry, 64, 0].map(u64::to_le_bytes).concat());
    file.extend([0, 0, 64, 56, segments.len() as u16, 0, 0, 0].map(u16::to_le_bytes).concat());
    let mut offset = 64 + 56 * segments.len() as u64;
    for &(address, length) in segments {
        file.extend([1u32, 5].map(u32::to_le_bytes).concat());
        file.extend(
            [offset, address, address, length, length + 64, 1].map(u64::to_le_bytes).concat(),
        );
        offset += length;
    }
    for (&(_, length), byte) in segments.iter().zip(1..) {
        file.extend(vec![byte; length as usize]);
    }
    file
}

fn with_firmware() -> Scratch {
    let scratch = Scratch::with_payloads();
    let segments = [(0x4001_0000, 32), (0x4002_0000, 0), (0x4004_0000, 64)];
    scratch.write("bl31.elf", elf(0x4004_0010, &segments));
    let header = [u32::from_le_bytes(*b"OPTE"), 0x101, 16, 0, 0x4800_0000, 16, 0];
    scratch.write("tee.bin", [header.map(u32::to_le_bytes).concat(), vec![7; 16]].concat());
    scratch
}

/// What SPL copies for the default configuration, by address; the DTB's is `None`.
fn loaded(image: &[u8]) -> BTreeMap<Option<u64>, &[u8]> {
    let data = (u32::from_be_bytes(image[4..8].try_into().unwrap()) as usize).next_multiple_of(4);
    let default = format!("/configurations/{}", text(image, "/configurations", "default"));
    let names = ["firmware", "loadables", "fdt"].map(|role| text(image, &default, role)).join("|");
    let place = |name| {
        let node = format!("/images/{name}");
        let [offset, size] =
            ["data-offset", "data-size"].map(|it| number(image, &node, it) as usize);
        let load = property(image, &node, "load").map(|_| number(image, &node, "load"));
        (load, &image[data + offset..][..size])
    };
    names.split('|').map(place).filter(|(_, bytes)| !bytes.is_empty()).collect()
}

#[test]
fn each_segment_goes_to_its_address_and_the_entrys_is_started() {
    let scratch = with_firmware();
    pack(&scratch, &format!("{U_BOOT} --bl31 bl31.elf --tee tee.bin --dtb alpha.dtb beta.dts"))
        .clean();
    let (image, u_boot, dtb) =
        (scratch.read("out.itb"), scratch.read("u-boot-nodtb.bin"), scratch.read("alpha.dtb"));
    assert_eq!(text(&image, ALPHA, "firmware"), "bl31-2");
    assert_eq!(text(&image, ALPHA, "loadables"), "u-boot|tee-1|bl31-1");
    assert_eq!(text(&image, "/configurations/conf-beta", "description"), "beta");
    assert_eq!(number(&image, "/images/bl31-2", "entry"), 0x4004_0010);
    assert_eq!(number(&image, "/images/u-boot", "data-offset") % 512, 0);
    let parts = loaded(&image);
    assert_eq!(parts[&Some(0x4001_0000)], [1; 32]);
    assert_eq!(parts[&Some(0x4004_0000)], [3; 64]);
    assert_eq!(parts[&Some(0x4800_0000)], [7; 16]);
    assert_eq!([parts[&Some(0x4020_0000)], parts[&None]], [u_boot, dtb]);
    scratch.mkfit("verify out.itb --strict").ok();
}

#[test]
fn a_raw_file_takes_its_address_from_the_config_or_is_refused() {
    let scratch = with_firmware();
    let flags = "--u-boot u-boot-nodtb.bin --bl31 bl31.bin --dtb alpha.dtb";
    pack(&scratch, flags)
        .exits(2)
        .says("where TF-A must be")
        .says("where U-Boot must be")
        .says("FILE@ADDRESS");
    uboot_config(&scratch, "2025.01", "SPL SPL_LOAD_FIT TEXT_BASE=0x40200000 BL31_LOAD_ADDR=0x0");
    pack(&scratch, &format!("{flags} --uboot-config .config"))
        .exits(2)
        .says("nor does .config")
        .omits("where U-Boot");
    uboot_config(
        &scratch,
        "2025.01",
        "SPL SPL_LOAD_FIT TEXT_BASE=0x40200000 K3_ATF_LOAD_ADDR=0x40040000",
    );
    pack(&scratch, &format!("{flags} --uboot-config .config")).clean();
    let image = scratch.read("out.itb");
    assert_eq!(
        ["u-boot", "bl31"].map(|it| number(&image, &format!("/images/{it}"), "load")),
        [0x4020_0000, 0x4004_0000]
    );
    pack(&scratch, "--u-boot u-boot-nodtb.bin@0x40400000 --uboot-config .config")
        .refuses("wrong-link-address");
    pack(&scratch, &format!("{U_BOOT} --bl31 bl31.elf@0x50000000")).refuses("wrong-link-address");
    pack(&scratch, &format!("{U_BOOT} --bl31 bl31.bin@0x40200100 --dtb alpha.dtb"))
        .refuses("load-overlap");
}

#[test]
fn u_boot_is_stored_flat_and_without_a_dtb_of_its_own() {
    let scratch = with_firmware();
    scratch.write("ws@2/u-boot", elf(0x4020_0000, &[(0x4020_0000, 8), (0x4020_0010, 8)]));
    pack(&scratch, "--u-boot ws@2/u-boot --tee tee.bin --dtb alpha.dtb").clean();
    assert_eq!(
        loaded(&scratch.read("out.itb"))[&Some(0x4020_0000)],
        [[1; 8], [0; 8], [2; 8]].concat()
    );
    scratch.shell("cat u-boot-nodtb.bin beta.dtb >u-boot.bin").ok();
    pack(&scratch, "--u-boot u-boot.bin@0x40200000 --tee tee.bin --dtb alpha.dtb")
        .ok()
        .says("left out");
    assert_eq!(
        loaded(&scratch.read("out.itb"))[&Some(0x4020_0000)],
        scratch.read("u-boot-nodtb.bin")
    );
}

#[test]
fn options_of_a_kernels_image_are_refused() {
    let scratch = with_firmware();
    for flags in [
        "--kernel Image",
        "--initramfs boot.cmd",
        "--load 0",
        "--loader barebox",
        "--bl31 a --opensbi b",
    ] {
        pack(&scratch, &format!("{U_BOOT} {flags}")).exits(2);
    }
    pack(&scratch, "--kernel Image --bl31 bl31.elf").exits(2);
    pack(&scratch, U_BOOT).exits(2).says("--arch");
    pack(&scratch, &format!("{U_BOOT} --dtb alpha.dtb rtc.dtbo")).refuses("overlay-fails");
}

#[test]
fn the_emitted_source_splits_the_users_files() {
    let scratch = with_firmware();
    let flags = "--bl31 bl31.elf --tee tee.bin --board alpha=alpha.dts+rtc.dtso --emit-its out.its";
    pack(&scratch, &format!("{U_BOOT} {flags}")).ok().says("merged");
    let source = scratch.text("out.its");
    assert!(source.contains("mkfit,split-elf;") && source.contains("--align 512"), "{source}");
    scratch.mkfit("build out.its --align 512 -o again.itb").clean();
    assert!(scratch.read("again.itb") == scratch.read("out.itb"));
    scratch.write("out.its", source.replace("bl31.elf", "bl31.bin"));
    scratch.mkfit("build out.its").refuses("wrong-format").says("out.its:");
    for length in [10, 40] {
        scratch.write("cut.bin", &scratch.read("tee.bin")[..length]);
        pack(&scratch, &format!("{U_BOOT} --tee cut.bin")).refuses("malformed").says("cut.bin");
    }
}

#[test]
#[ignore = "needs QEMU and Debian's SPL"]
fn debians_spl_starts_opensbi_and_u_boot() {
    let (scratch, package) = (Scratch::new(), loader("spl", "sifive"));
    scratch.link("debian", package.join("lib/u-boot/sifive_unleashed"));
    scratch.link(
        "config.gz",
        package.join("share/doc/u-boot-sifive/configs/config.sifive_unleashed.gz"),
    );
    scratch.mkfit("extract debian/u-boot.itb -o parts").ok();
    scratch.shell("cp parts/fdt-1 board.dtb; fdtput -ts board.dtb / model Ours").ok();
    let opensbi = "/usr/share/qemu/opensbi-riscv64-generic-fw_dynamic";
    for programs in [
        "--u-boot debian/u-boot.bin --opensbi parts/opensbi --uboot-config config.gz".into(),
        format!("--u-boot debian/uboot.elf --opensbi {opensbi}.elf"),
    ] {
        pack(&scratch, &format!("{programs} --dtb board.dtb --strict")).ok();
        scratch
            .boot(&format!(
                "spl out.itb --u-boot '{}' --expect 'Model: Ours' --timeout 20",
                package.display()
            ))
            .ok();
    }
}

#[test]
#[ignore = "needs Debian's U-Boot and TF-A for Rockchip"]
fn the_rockpro64_gets_the_same_bytes_at_the_same_addresses_as_from_debian() {
    let (scratch, package) = (Scratch::new(), loader("spl", "rockchip"));
    scratch.link("debian", package.join("lib/u-boot/rockpro64-rk3399"));
    scratch.link(
        "config.gz",
        package.join("share/doc/u-boot-rockchip/configs/config.rockpro64-rk3399.gz"),
    );
    scratch.link(
        "bl31.elf",
        loader("tf-a", "rockchip").join("lib/arm-trusted-firmware/rk3399/bl31.elf"),
    );
    let parts =
        "--u-boot debian/u-boot-nodtb.bin --bl31 bl31.elf --dtb debian/rk3399-rockpro64.dtb";
    pack(&scratch, &format!("{parts} --uboot-config config.gz")).clean();
    let (ours, theirs) = (scratch.read("out.itb"), scratch.read("debian/u-boot.itb"));
    let sizes =
        |image| loaded(image).into_iter().map(|(at, bytes)| (at, bytes.len())).collect::<Vec<_>>();
    assert_eq!(sizes(&ours), sizes(&theirs));
    assert!(loaded(&ours) == loaded(&theirs) && loaded(&ours).len() > 3);
    let start = |image: &[u8]| {
        let configuration = format!("/configurations/{}", children(image, "/configurations")[0]);
        number(image, &format!("/images/{}", text(image, &configuration, "firmware")), "entry")
    };
    assert_eq!(start(&ours), start(&theirs));
}
