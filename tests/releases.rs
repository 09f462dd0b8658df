//! Debian's real kernels, from mkfit's images to `/init`, on each release of U-Boot.

mod support;

use support::{corpus, its, loader, Run, Scratch};

/// The newest is whatever Debian has today, so nothing here may depend on its number.
const RELEASES: [&str; 3] = ["2023.01", "2025.01", "newest"];
const GREETING: &str = "init speaks\n";

/// Writes the 12 bytes that follow the code to the console, and spins.
#[rustfmt::skip]
const ARM64_INIT: [u32; 6] = [
    0xd280_0020, // mov x0, 1
    0x1000_00a1, // adr x1, text
    0xd280_0182, // mov x2, 12
    0xd280_0808, // mov x8, 64 (write)
    0xd400_0001, // svc 0
    0x1400_0000, // b .
];

#[rustfmt::skip]
const RISCV_INIT: [u32; 7] = [
    0x0010_0513, // li a0, 1
    0x0000_0597, // auipc a1, 0
    0x0185_8593, // addi a1, a1, text
    0x00c0_0613, // li a2, 12
    0x0400_0893, // li a7, 64 (write)
    0x0000_0073, // ecall
    0x0000_006f, // j .
];

/// A root folder with nothing but a static 64-bit `/init`, of one segment.
fn tiny_root(scratch: &Scratch, machine: u16, code: &[u32]) {
    let (base, headers) = (0x10_0000u64, 64 + 56);
    let size = headers + 4 * code.len() as u64 + GREETING.len() as u64;
    let mut elf = b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0".to_vec();
    elf.extend([2, machine, 1, 0].map(u16::to_le_bytes).concat());
    elf.extend([base + headers, 64, 0].map(u64::to_le_bytes).concat());
    elf.extend([0, 0, 64, 56, 1, 0, 0, 0].map(u16::to_le_bytes).concat());
    elf.extend([1, 5].map(u32::to_le_bytes).concat());
    elf.extend([0, base, base, size, size, 0x1000].map(u64::to_le_bytes).concat());
    elf.extend(code.iter().flat_map(|word| word.to_le_bytes()));
    elf.extend(GREETING.bytes());
    scratch.write("root/init", elf);
    scratch.shell("chmod +x root/init").ok();
}

/// QEMU's own tree as `virt.dtb`, and a board of each name that differs only in what it is called.
fn with_boards(machine: &str, names: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.boot(&format!("control-dtb --machine {machine} -o padded.dtb")).ok();
    let script = format!(
        "dtc -q -I dtb -O dtb -o virt.dtb padded.dtb
        for name in {names}; do
            cp virt.dtb $name.dtb
            fdtput -ts $name.dtb / model \"Board $name\"; fdtput -ts $name.dtb / compatible example,$name
        done"
    );
    scratch.shell(&script).ok();
    scratch
}

fn arm64(names: &str) -> Scratch {
    let scratch = with_boards("arm64", names);
    scratch.link("linux", corpus("netboot", "arm64").join("text/debian-installer/arm64/linux"));
    tiny_root(&scratch, 183, &ARM64_INIT);
    scratch
}

fn boot(scratch: &Scratch, release: &str, words: &str) -> Run {
    let u_boot = loader("u-boot", release);
    scratch.boot(&format!("{words} --u-boot '{}'", u_boot.display()))
}

fn reaches_init(scratch: &Scratch, release: &str, words: &str) {
    boot(scratch, release, &format!("{words} --bare --expect '{}'", GREETING.trim())).ok();
}

#[test]
#[ignore = "needs QEMU, three releases of U-Boot and Debian's arm64 kernel"]
fn arm64_reaches_init_from_build_and_from_pack_on_every_release() {
    let scratch = arm64("other");
    scratch.mkfit("pack --kernel linux --dtb virt.dtb --initramfs root -o packed.itb").clean();
    scratch.mkfit("extract packed.itb -o parts").ok();
    let files = ["linux", "parts/ramdisk", "virt.dtb", "other.dtb"];
    scratch.write("image.its", its::two_boards(files, ""));
    scratch.mkfit("build image.its -o built.itb").clean();
    for release in RELEASES {
        reaches_init(&scratch, release, "arm64 packed.itb");
        reaches_init(&scratch, release, "arm64 built.itb");
    }
}

#[test]
#[ignore = "needs QEMU, three releases of U-Boot and Debian's arm64 kernel"]
fn chosen_addresses_boot_on_every_release() {
    let scratch = arm64("");
    let inputs = "--kernel linux --compress lz4 --dtb virt.dtb --initramfs root";
    let places = "--load auto --dtb-load auto --initramfs-load auto --fit-address 0x60000000";
    scratch.mkfit(&format!("pack {inputs} {places} -o image.itb")).clean();
    for release in RELEASES {
        reaches_init(&scratch, release, "arm64 image.itb");
    }
}

#[test]
#[ignore = "needs QEMU, the newest U-Boot and Debian's arm64 kernel"]
fn the_newest_release_applies_overlays_to_a_compressed_base() {
    let scratch = arm64("");
    scratch.write("model.dtso", r#"/dts-v1/; /plugin/; &{/} { model = "Overlaid"; };"#);
    let inputs = "--kernel linux --board virt.dtb+model.dtso --initramfs root";
    let places = "--load 0x40400000 --dtb-load auto --fit-address 0x60000000";
    scratch.mkfit(&format!("pack {inputs} {places} --compress lz4 -o image.itb")).clean();
    reaches_init(&scratch, "newest", "arm64 image.itb --expect 'Machine model: Overlaid'");
}

/// Without a `compatible` in the configuration, U-Boot looks into each DTB where it lies.
#[test]
#[ignore = "needs QEMU, the newest U-Boot and Debian's arm64 kernel"]
fn the_newest_release_picks_the_right_one_of_several_dtbs() {
    let scratch = arm64("one two");
    scratch.shell("mkfit pack --kernel linux --initramfs root -o first.itb; mkfit extract first.itb -o parts").ok();
    let ramdisk = scratch.read("parts/ramdisk");
    let files = ["linux", "ramdisk", "one.dtb", "two.dtb"];
    scratch.write("image.its", its::two_boards(files, ""));
    // Left to chance, one of these two would put the wanted DTB off its boundary.
    for padding in [0, 4] {
        scratch.write("ramdisk", [&ramdisk[..], &vec![0; padding]].concat());
        for layout in ["", "-E"] {
            scratch.mkfit(&format!("build image.its {layout}")).clean();
            let expected = "--bare --expect 'Machine model: Board two'";
            boot(&scratch, "newest", &format!("arm64 image.itb --control-dtb two.dtb {expected}"))
                .ok();
        }
    }
}

#[test]
#[ignore = "needs QEMU, U-Boot and Debian's RISC-V kernel"]
fn risc_v_reaches_init_from_a_packed_fit_and_from_the_stub() {
    let scratch = with_boards("riscv64-sbi", "ours");
    let images = loader("netboot", "riscv64").join("lib/debian-installer/images/13/riscv64");
    scratch.link("linux", images.join("text/debian-installer/riscv64/linux"));
    tiny_root(&scratch, 243, &RISCV_INIT);
    let inputs = "--kernel linux --initramfs root";
    // These builds hand Linux the DTB where it lies, and the longer description moves that by 4 bytes.
    for (release, options) in [
        ("2023.01", "--load 0x80200000 --description one"),
        ("2025.01", "--load 0x80200000 --description three"),
        ("2023.01", "--external"),
        ("newest", ""),
    ] {
        scratch.mkfit(&format!("pack {inputs} --dtb virt.dtb {options} -o image.itb")).ok();
        reaches_init(&scratch, release, "riscv64-sbi image.itb");
    }
    // OpenSBI lives in the first 2 MiB, and no loader adds that to this DTB.
    let board = "--dtb ours.dtb --memory 510M@0x80200000";
    scratch.mkfit(&format!("append {inputs} {board} --load 0x80200000 -o stub")).ok();
    // U-Boot starts nothing without a tree, so it is given one that the stub must ignore.
    scratch.mkfit("pack --kernel stub --dtb virt.dtb --load 0x80200000 -o image.itb").ok();
    reaches_init(&scratch, "newest", "riscv64-sbi image.itb --expect 'Machine model: Board ours'");
}
