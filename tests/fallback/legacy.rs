//! Writing, checking and taking apart legacy images.

use crate::made_up::*;
use crate::support::{corpus, Scratch};

#[test]
fn a_multi_file_image_lists_kernel_ramdisk_and_dtb() {
    let scratch = for_any_processor();
    scratch.write("vmlinux", powerpc_elf(&[], 0));
    let source = scratch.text("alpha.dts").replace("memory@40000000", "memory@0");
    scratch.write("low.dts", source.replace("<0x0 0x40000000 0x0", "<0x0 0x0 0x0"));
    scratch.mkfit("compile low.dts").ok();
    let dtb = scratch.read("low.dtb");
    for (flags, ramdisk) in
        [("", vec![0; 8]), ("--initramfs initramfs.cpio.gz", scratch.read("initramfs.cpio.gz"))]
    {
        scratch
            .mkfit(&format!("append --kernel vmlinux --dtb low.dtb --multi {flags} -o out"))
            .clean();
        let file = scratch.read("out");
        assert_eq!(file[28..32], [5, 7, 4, 0]);
        assert_eq!(
            [64, 68, 72, 76].map(|at| cell(&file, at)),
            [0x1000, ramdisk.len(), dtb.len(), 0]
        );
        assert_eq!(file[80 + 0x1000 + ramdisk.len().next_multiple_of(4)..], dtb);
        scratch.mkfit("verify out").ok().omits("warning");
        scratch.mkfit("extract out -o parts").ok();
        assert_eq!(
            (scratch.read("parts/ramdisk"), scratch.read("parts/fdt")),
            (ramdisk, dtb.clone())
        );
    }
}

#[test]
fn on_arm_the_initramfs_travels_in_a_multi_file_or_a_ramdisk_image() {
    let scratch = Scratch::with_payloads();
    let [kernel, dtb, initramfs] =
        ["zImage", "arm32.dtb", "initramfs.cpio.gz"].map(|name| scratch.read(name));
    let append = |flags: &str| {
        let inputs =
            "--kernel zImage --dtb arm32.dtb --initramfs initramfs.cpio.gz --load 0x80008000";
        let run = scratch.mkfit(&format!("append {inputs} {flags} -o out --format json")).ok();
        (scratch.read("out"), run.json()["outputs"][0]["needs"].as_array().unwrap().len())
    };
    let (file, needs) = append("--multi");
    assert_eq!(
        ([64, 68, 72].map(|at| cell(&file, at)), needs),
        ([kernel.len() + dtb.len(), initramfs.len(), 0], 2)
    );
    let (file, needs) = append("--multi --separate-dtb");
    assert_eq!(
        ([64, 68, 72].map(|at| cell(&file, at)), needs),
        ([kernel.len(), initramfs.len(), dtb.len()], 0)
    );
    let (file, _) = append("--uimage --ramdisk-output uInitrd --magic 0x4f4b4c49");
    assert_eq!((&file[..4], &file[64..]), (&b"OKLI"[..], &[kernel, dtb].concat()[..]));
    assert_eq!(scratch.read("uInitrd")[64..], initramfs);
    assert_eq!(scratch.mkfit("inspect uInitrd --format json").ok().json()["type"], "ramdisk");
}

#[test]
fn damage_and_wrong_labels_are_found() {
    let scratch = Scratch::with_payloads();
    scratch.mkfit("append --kernel zImage --dtb arm32.dtb --uimage -o out").exits(2).says("--load");
    scratch.mkfit("append --kernel zImage --dtb arm32.dtb --uimage --load 0x80008000 --name 'a\x1b[2J' -o good").ok();
    scratch.mkfit("inspect good").ok().says("Example Arm32").says("0x80008000").omits("\x1b");
    let good = scratch.read("good");
    let verify = |offset: usize, value: u8, mend_crc: bool| {
        let mut file = good.clone();
        file[offset] = value;
        if mend_crc {
            file[4..8].fill(0);
            let crc = crc32fast::hash(&file[..64]);
            file[4..8].copy_from_slice(&crc.to_be_bytes());
        }
        scratch.write("bad", file);
        scratch.mkfit("verify bad")
    };
    verify(40, 1, false).refuses("uimage-crc").says("header CRC");
    verify(1000, 0xa5, false).refuses("uimage-crc").says("data CRC");
    verify(12, 1, true).refuses("malformed").says("truncated");
    verify(31, 1, true).refuses("wrong-compression").says("gzip");
    verify(29, 7, true).refuses("wrong-architecture").says("powerpc");
    verify(20, 0, true).refuses("entry-outside").says("entry");
    // The first release reported all three under one name, which must still silence them.
    scratch.mkfit("verify bad --allow uimage-mislabelled").clean();
    verify(30, 4, true).refuses("malformed").says("table");
}

#[test]
fn a_flat_dt_image_is_read_as_a_device_tree() {
    let scratch = Scratch::with_payloads();
    let write = |data: &[u8]| {
        let mut header = big_endian(&[
            0x2705_1956,
            0,
            0,
            data.len() as u32,
            0,
            0,
            crc32fast::hash(data),
            0x0502_0800,
        ]);
        header.resize(64, 0);
        let crc = crc32fast::hash(&header);
        header[4..8].copy_from_slice(&crc.to_be_bytes());
        scratch.write("dtb.img", [&header, data].concat());
    };
    write(&scratch.read("arm32.dtb"));
    scratch.mkfit("inspect dtb.img").ok().says("flat_dt").says("Example Arm32");
    scratch.mkfit("extract dtb.img -o parts").ok();
    assert_eq!(scratch.read("parts/fdt"), scratch.read("arm32.dtb"));
    write(&scratch.read("arm32.dts"));
    scratch.mkfit("verify dtb.img").refuses("bad-dtb");
}

#[test]
#[ignore = "needs mkimage"]
fn each_type_that_mkimage_writes_is_read() {
    let scratch = Scratch::with_payloads();
    for (kind, files, part, wanted) in [
        ("kernel", "Image", "kernel", "Image"),
        ("ramdisk", "initramfs.cpio.gz", "ramdisk", "initramfs.cpio.gz"),
        ("script", "boot.cmd", "script", "boot.cmd"),
        ("firmware", "bl31.bin", "firmware", "bl31.bin"),
        ("multi", "Image:initramfs.cpio.gz:alpha.dtb", "fdt", "alpha.dtb"),
    ] {
        scratch
            .run(
                "mkimage",
                &format!("-A arm64 -T {kind} -C none -a 40400000 -n {kind} -d {files} out"),
            )
            .ok();
        scratch.mkfit("verify out").ok().omits("warning");
        assert_eq!(scratch.mkfit("inspect out --format json").ok().json()["name"], kind);
        scratch.mkfit(&format!("extract out -o {kind}")).ok();
        assert_eq!(scratch.read(format!("{kind}/{part}")), scratch.read(wanted));
    }
    let inputs = "--kernel Image --dtb alpha.dtb --initramfs initramfs.cpio.gz";
    scratch.mkfit(&format!("append {inputs} --multi --load 0x40400000 --name N -o ours")).ok();
    scratch.run("mkimage", "-A arm64 -T multi -C none -a 40400000 -n N -d Image:initramfs.cpio.gz:alpha.dtb theirs").ok();
    assert_eq!(scratch.read("ours"), scratch.read("theirs"));
}

#[test]
#[ignore = "needs Debian's armel installer"]
fn debians_kirkwood_images_come_out_byte_for_byte() {
    let scratch = Scratch::new();
    scratch.link("kirkwood", corpus("netboot", "armel").join("kirkwood"));
    scratch.shell("cp kirkwood/vmlinuz-* vmlinuz").ok();
    let images = scratch.shell("ls kirkwood/*/*/uImage").ok().stdout;
    assert!(images.lines().count() >= 8, "{images}");
    for image in images.lines() {
        let theirs = scratch.read(image);
        scratch.write("board.dtb", &theirs[64 + scratch.read("vmlinuz").len()..]);
        let header = format!(
            "--uimage --load 0x8000 --name 'Debian kernel' --timestamp {}",
            cell(&theirs, 8)
        );
        scratch.mkfit(&format!("append --kernel vmlinuz --dtb board.dtb {header} -o ours")).ok();
        assert!(scratch.read("ours") == theirs, "{image}");
        scratch.mkfit(&format!("extract {image} -o parts")).ok();
        assert_eq!(scratch.read("parts/fdt"), scratch.read("board.dtb"));
    }
}
