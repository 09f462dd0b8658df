//! The archive that `--initramfs DIR` makes.

use crate::made_up::*;
use crate::support::{Run, Scratch};

pub const MAKE_ROOT: &str =
    "umask 022; mkdir -p root/bin; cd root; echo start >init; echo box >bin/box; : >empty
    chmod 755 init; chmod 4750 bin/box; ln bin/box bin/twin; ln -s box bin/sh; mkfifo pipe";

fn pack(scratch: &Scratch, flags: &str) -> Run {
    scratch.mkfit(&format!("pack --kernel Image --dtb alpha.dtb --initramfs {flags} -o out.itb"))
}

pub fn ramdisk(scratch: &Scratch) -> Vec<u8> {
    property(&scratch.read("out.itb"), "/images/ramdisk", "data").unwrap().to_vec()
}

/// A line for each entry: name, inode, mode, owner and group, links, time, device and content.
fn listing(mut archive: &[u8]) -> Vec<String> {
    let mut lines = Vec::new();
    while !archive.is_empty() {
        let text =
            |start: usize, length: usize| std::str::from_utf8(&archive[start..][..length]).unwrap();
        assert_eq!(text(0, 6), "070701");
        let [inode, mode, owner, group, links, time, size, _, _, major, minor, name_size] =
            std::array::from_fn(|index| usize::from_str_radix(text(6 + 8 * index, 8), 16).unwrap());
        let start = (110 + name_size).next_multiple_of(4);
        let (name, content) = (text(110, name_size - 1), text(start, size));
        lines.push(
            format!(
                "{name} {inode} {mode:o} {owner}:{group} {links} {time} {major},{minor} {content}"
            )
            .trim()
            .into(),
        );
        archive = &archive[(start + size).next_multiple_of(4)..];
    }
    lines
}

#[test]
fn a_folder_becomes_the_same_root_owned_archive_wherever_it_lies() {
    let scratch = Scratch::with_payloads();
    scratch.shell(MAKE_ROOT).ok();
    pack(&scratch, "root").clean();
    let archive = ramdisk(&scratch);
    assert_eq!(
        listing(&archive),
        [
            "bin 1 40755 0:0 2 0 0,0",
            "bin/box 2 104750 0:0 2 0 0,0",
            "bin/sh 3 120777 0:0 1 0 0,0 box",
            "bin/twin 2 104750 0:0 2 0 0,0 box",
            "dev 5 40755 0:0 2 0 0,0",
            "dev/console 6 20600 0:0 1 0 5,1",
            "empty 7 100644 0:0 1 0 0,0",
            "init 8 100755 0:0 1 0 0,0 start",
            "pipe 9 10644 0:0 1 0 0,0",
            "TRAILER!!! 0 0 0:0 1 0 0,0",
        ]
    );
    scratch.shell("cp -a root copy; touch -d 2001-01-01 copy/init; chmod 700 copy").ok();
    pack(&scratch, "copy --compress-initramfs gzip").clean();
    assert_eq!(gunzip(&ramdisk(&scratch)), archive);
}

#[test]
fn archives_are_joined_on_four_bytes_and_one_must_have_init() {
    let scratch = Scratch::with_payloads();
    scratch.write("extra/etc/motd", "hello");
    pack(&scratch, "extra").warns("initramfs-without-init");
    let extra = ramdisk(&scratch);
    scratch.write("extra.gz", gzip(&extra));
    pack(&scratch, "extra.gz").warns("initramfs-without-init");
    pack(&scratch, "extra --cmdline rdinit=/bin/sh").clean();
    pack(&scratch, "initramfs.cpio.gz --initramfs extra").clean();
    let mut first = scratch.read("initramfs.cpio.gz");
    first.resize(first.len().next_multiple_of(4), 0);
    assert_eq!(ramdisk(&scratch), [first, extra].concat());
    scratch.write("extra/init", "#!/bin/sh\n");
    pack(&scratch, "initramfs.cpio.gz extra").warns("initramfs-without-init").says("chmod");
    pack(&scratch, ".").exits(2).says("lies in the initramfs folder");
}
