//! Packed images under a real U-Boot, and their payloads under the usual tools.

use crate::images::large_kernel;
use crate::initramfs::{ramdisk, MAKE_ROOT};
use crate::made_up::*;
use crate::support::{corpus, Scratch};

/// Debian's kernel, and three boards of which QEMU's own is the last.
fn with_boards() -> Scratch {
    let scratch = Scratch::new();
    scratch.link("debian", corpus("netboot", "arm64").join("text/debian-installer/arm64"));
    scratch.boot("control-dtb -o padded.dtb").ok();
    let script = "mkdir boards; dtc -q -I dtb -O dtb -o boards/virt.dtb padded.dtb
        for name in one two; do
            cp boards/virt.dtb boards/$name.dtb
            fdtput -ts boards/$name.dtb / model \"Board $name\"; fdtput -ts boards/$name.dtb / compatible example,$name
        done";
    scratch.shell(script).ok();
    scratch
}

#[test]
#[ignore = "needs QEMU, openssl and Debian's arm64 kernel"]
fn u_boot_picks_the_right_board_of_a_signed_image() {
    let scratch = with_boards();
    scratch
        .write("extra/init", "#!/bin/sh\nread -r word </word; echo joined $word; exec sleep 100\n");
    scratch.write("extra/other", "archives\n");
    let script = "chmod +x extra/init; ln extra/other extra/word; cp boards/two.dtb control.dtb; mkdir keys
        openssl req -batch -x509 -newkey rsa:2048 -nodes -subj /CN=dev -keyout keys/dev.key -out keys/dev.crt";
    scratch.shell(script).ok();
    let inputs =
        "--kernel debian/linux --dtb boards --initramfs debian/initrd.gz extra --cmdline ours=1";
    scratch.mkfit(&format!("pack {inputs} -k keys -K control.dtb -o image.itb")).ok();
    let expected = "--expect 'Machine model: Board two' --expect 'dev+ OK' --expect ours=1 --expect 'joined archives'";
    scratch.boot(&format!("arm64 image.itb --control-dtb control.dtb {expected}")).ok();
}

#[test]
#[ignore = "needs QEMU and Debian's arm64 kernel"]
fn each_compression_that_the_packaged_u_boot_has_boots() {
    let scratch = with_boards();
    for algorithm in ["gzip", "lz4", "lzma"] {
        let inputs = "--kernel debian/linux --dtb boards --load 0x40400000";
        scratch.mkfit(&format!("pack {inputs} --compress {algorithm} -o image.itb")).clean();
        scratch.boot("arm64 image.itb --bare --expect 'Machine model: linux,dummy-virt' --expect 'Key type asymmetric'").ok();
    }
}

#[test]
#[ignore = "needs gzip, xz, lz4, zstd, bzip2 and lzop"]
fn the_usual_tools_and_mkfit_read_each_others_files() {
    let scratch = Scratch::with_payloads();
    let kernel = large_kernel(&scratch);
    let tools = [
        ("gzip", "gzip"),
        ("lzma", "xz -F lzma"),
        ("lz4", "lz4"),
        ("zstd", "zstd"),
        ("bzip2", "bzip2"),
        ("lzo", "lzop"),
    ];
    let stored = || property(&scratch.read("out.itb"), "/images/kernel", "data").unwrap().to_vec();
    for (algorithm, tool) in tools {
        scratch
            .mkfit(&format!(
                "pack --kernel large --dtb alpha.dtb --load 0x40400000 --compress {algorithm} -o out.itb"
            ))
            .clean();
        scratch.write("packed", stored());
        scratch
            .shell(&format!("{tool} -dc <packed | cmp - large; {tool} -1 -c <large >theirs"))
            .ok();
        scratch.mkfit("pack --kernel theirs --dtb alpha.dtb --compress none -o out.itb").clean();
        assert!(stored() == kernel, "{tool}");
    }
    for (tool, cause) in [("lz4 -BD -B4", "linked"), ("lzop -F", "checksum")] {
        scratch.shell(&format!("{tool} -c <large >theirs")).ok();
        scratch.mkfit("pack --kernel theirs --load 0x40400000 -o out.itb").exits(1).says(cause);
    }
}

#[test]
#[ignore = "needs cpio"]
fn cpio_unpacks_the_folder_that_was_packed() {
    let scratch = Scratch::with_payloads();
    scratch.shell(MAKE_ROOT).ok();
    scratch.mkfit("pack --kernel Image --initramfs root -o out.itb").ok();
    scratch.write("archive", ramdisk(&scratch));
    let script = "list() { (cd $1; find . -mindepth 1 -printf '%p %M %n %l\\n' | sort); }
        mkdir back; (cd back; cpio -i --quiet -f 'dev*' <../archive); diff <(list root) <(list back); cmp root/bin/box back/bin/box";
    scratch.shell(script).ok();
}
