//! `explain --log`, on what real loaders print in QEMU when they are given faulty images.

use std::path::Path;

use crate::support::its::{change, damage, image, made_up, source};
use crate::support::{loader, Scratch};
use crate::verdicts;

/// Where `boot-check` puts the file for U-Boot.
const ADDRESS: usize = 0x6000_0000;
const SLOT: usize = 0x10_0000;

/// The rule that must hold, and the change to a sound source that breaks it.
type Fault = (&'static str, &'static str, &'static str);

/// After these, every release comes back to its prompt.
const REFUSED: [Fault; 9] = [
    ("dangling-default", "/configurations", r#"default = "third"; /delete-node/ first;"#),
    ("missing-image", "/configurations/first", r#"kernel = "absent";"#),
    ("wrong-os", "/images/ramdisk", r#"os = "qnx";"#),
    ("wrong-image-type", "/configurations/first", r#"kernel = "ramdisk";"#),
    ("missing-property", "/images/kernel", "/delete-property/ load;"),
    ("wrong-value-type", "/images/kernel", r#"load = "0x40400000";"#),
    ("bad-dtb", "/images/fdt-a", r#"data = /incbin/("bl31.bin");"#),
    ("hash-mismatch", "/", ""),
    ("uimage-crc", "/", ""),
];

/// 2023.01 starts this kernel, so it has nothing to say of it.
const FOR_MIPS: Fault = ("wrong-architecture", "/images/kernel", r#"arch = "mips";"#);

/// These end in a reset or a crash on some release, so each needs a boot of its own.
const FATAL: [(&str, Fault); 5] = [
    ("2023.01", ("entry-outside", "/images/kernel", "entry = <0x50000000>;")),
    ("2025.01", ("wrong-compression", "/images/kernel", r#"compression = "gzip";"#)),
    ("newest", ("missing-dtb", "/configurations/first", "/delete-property/ fdt;")),
    ("2025.01", FOR_MIPS),
    ("newest", FOR_MIPS),
];

/// These builds choose a configuration by its `compatible`, which must be QEMU's.
fn for_qemu() -> (Scratch, String) {
    let scratch = made_up("");
    change(&scratch, "/configurations/first", r#"compatible = "linux,dummy-virt";"#);
    let sound = scratch.text("image.its");
    (scratch, sound)
}

/// Writes the faulty image as `name`.
fn build(scratch: &Scratch, sound: &str, (rule, node, members): Fault, name: &str) {
    scratch.write("image.its", sound);
    change(scratch, node, members);
    if rule == "uimage-crc" {
        scratch
            .run("mkimage", &format!("-A arm64 -T kernel -C none -a 0x40400000 -d Image {name}"))
            .ok();
    } else {
        scratch.run("mkimage", &format!("-f image.its {name}")).ok();
    }
    if members.is_empty() {
        damage(scratch, name, "Image");
    }
}

/// The console's text, for an image that must not boot.
fn console(scratch: &Scratch, package: &Path, words: &str) -> String {
    let options = "--bare --expect 'it has booted' --timeout 20 --log console.txt";
    scratch.boot(&format!("{words} --u-boot '{}' {options}", package.display())).exits(1);
    String::from_utf8_lossy(&scratch.read("console.txt")).into()
}

#[track_caller]
fn assert_names(scratch: &Scratch, log: &str, name: &str, rule: &str) {
    scratch.write("serial.txt", log);
    let found = verdicts(
        &scratch.mkfit(&format!("explain --log serial.txt {name} --format json")).clean().json(),
    );
    let is_named = ["holds", "may-hold"].iter().any(|it| found.contains(&format!("{rule} {it}")));
    assert!(is_named, "{rule} is not in {found:?}, for:\n{log}");
}

#[test]
#[ignore = "needs QEMU, mkimage and three releases of U-Boot"]
fn each_release_says_why_it_refuses_an_image() {
    let (scratch, sound) = for_qemu();
    let (mut all, mut commands) = (Vec::new(), String::new());
    for (index, &fault) in REFUSED.iter().enumerate() {
        build(&scratch, &sound, fault, &format!("{index}.img"));
        all.resize(index * SLOT, 0);
        all.extend(scratch.read(format!("{index}.img")));
        commands += &format!(" --before 'bootm {:x}'", ADDRESS + index * SLOT);
    }
    scratch.write("all.bin", all);
    for release in ["2023.01", "2025.01", "newest"] {
        let log =
            console(&scratch, &loader("u-boot", release), &format!("arm64 all.bin {commands}"));
        let attempts: Vec<&str> = log.split("=> bootm").collect();
        // `boot-check` ends with a `bootm` of its own.
        assert_eq!(attempts.len(), REFUSED.len() + 2, "{log}");
        scratch.write("start.txt", attempts[0]);
        scratch.mkfit("explain --log start.txt").says("holds no message");
        for (index, (rule, ..)) in REFUSED.iter().enumerate() {
            let log = [attempts[0], attempts[index + 1]].concat();
            assert_names(&scratch, &log, &format!("{index}.img"), rule);
        }
    }
}

#[test]
#[ignore = "needs QEMU, mkimage and three releases of U-Boot"]
fn a_crash_or_a_reset_is_explained() {
    let (scratch, sound) = for_qemu();
    for (release, fault) in FATAL {
        build(&scratch, &sound, fault, "image.itb");
        let log = console(&scratch, &loader("u-boot", release), "arm64 image.itb");
        assert_names(&scratch, &log, "image.itb", fault.0);
    }
}

#[test]
#[ignore = "needs QEMU, mkimage and SPL"]
fn spl_says_why_it_starts_nothing() {
    let (scratch, package) = (Scratch::with_payloads(), loader("spl", "sifive"));
    let images = [
        image("uboot", "u-boot-nodtb.bin", "standalone", r#"os = "u-boot"; load = <0x80200000>;"#),
        image("opensbi", "bl31.bin", "firmware", r#"os = "opensbi"; load = <0x80000000>;"#),
    ];
    let roles = r#"first { description = "board"; firmware = "opensbi"; loadables = "uboot"; };"#;
    let sound = source(&images.concat(), roles).replace("arm64", "riscv");
    for fault in [
        ("missing-property", "/configurations/first", "/delete-property/ description;"),
        ("missing-property", "/images/uboot", "/delete-property/ load;"),
        ("missing-image", "/configurations/first", r#"firmware = "absent";"#),
    ] {
        build(&scratch, &sound, fault, "image.itb");
        let log = console(&scratch, &package, "spl image.itb");
        assert_names(&scratch, &log, "image.itb", fault.0);
    }
}
