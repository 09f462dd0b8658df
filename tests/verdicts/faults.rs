//! The rows: what can be wrong with a boot, whatever carries it.

use crate::inputs::Arch::{self, Arm, Arm64};
use crate::inputs::{bytes, Inputs};
use crate::made_up::{cell, gunzip, gzip};
use crate::routes::Feature::{self, *};
use crate::support::its::find;
use crate::CLEAN;

pub struct Fault {
    pub name: &'static str,
    pub verdict: &'static str,
    pub arches: &'static [Arch],
    pub needs: &'static [Feature],
    pub cause: fn(&mut Inputs),
}

impl Fault {
    pub fn rule(&self) -> Option<&'static str> {
        self.verdict.split(['[', ']']).nth(1)
    }
}

const BOTH: &[Arch] = &[Arm, Arm64];

pub const FAULTS: &[Fault] = &[
    Fault {
        name: "a sound kernel and DTB",
        verdict: CLEAN,
        arches: BOTH,
        needs: &[],
        cause: |_| (),
    },
    Fault {
        name: "a sound initramfs",
        verdict: CLEAN,
        arches: BOTH,
        needs: &[Initramfs],
        cause: |inputs| inputs.initramfs = Some(initramfs_for(inputs.arch)),
    },
    Fault {
        name: "a sound gzip kernel",
        verdict: CLEAN,
        arches: &[Arm64],
        needs: &[Load, AnyFile],
        cause: |inputs| inputs.set_kernel(bytes("Image.gz"), "gzip"),
    },
    Fault {
        name: "a board with room to spare",
        verdict: CLEAN,
        arches: BOTH,
        needs: &[Board],
        cause: |inputs| inputs.board = "--bootm-len 8M --max-size 8M",
    },
    Fault {
        name: "a cut gzip initramfs",
        verdict: "error[unreadable-initramfs]",
        arches: BOTH,
        needs: &[Initramfs],
        cause: |inputs| inputs.initramfs = Some(first_half(bytes("initramfs.cpio.gz"))),
    },
    Fault {
        name: "an initramfs of the old cpio format",
        verdict: "error[unreadable-initramfs]",
        arches: BOTH,
        needs: &[Initramfs],
        cause: |inputs| inputs.initramfs = Some(changed_archive(b"070701", b"070707")),
    },
    Fault {
        name: "a tar file as initramfs",
        verdict: "error[unreadable-initramfs]",
        arches: BOTH,
        needs: &[Initramfs],
        cause: |inputs| inputs.initramfs = Some(tar_file()),
    },
    Fault {
        name: "an initramfs with no /init",
        verdict: "warning[initramfs-without-init]",
        arches: BOTH,
        needs: &[Initramfs],
        cause: |inputs| inputs.initramfs = Some(changed_archive(b"init\0", b"tini\0")),
    },
    Fault {
        name: "an /init that is not executable",
        verdict: "warning[initramfs-without-init]",
        arches: BOTH,
        needs: &[Initramfs],
        cause: |inputs| inputs.initramfs = Some(changed_archive(b"000081ED", b"000081A4")),
    },
    Fault {
        name: "an /init whose interpreter is missing",
        verdict: "warning[init-cannot-run]",
        arches: BOTH,
        needs: &[Initramfs],
        cause: |inputs| inputs.initramfs = Some(changed_archive(b"\x7fELF", b"#!/bin/sh\n")),
    },
    Fault {
        name: "an /init for another processor",
        verdict: "warning[init-cannot-run]",
        arches: &[Arm],
        needs: &[Initramfs, Dtb],
        cause: |inputs| inputs.initramfs = Some(initramfs_for(Arm64)),
    },
    Fault {
        name: "a Git LFS pointer as initramfs",
        verdict: "error[placeholder-payload]",
        arches: BOTH,
        needs: &[Initramfs],
        cause: |inputs| inputs.initramfs = Some(bytes("initramfs-lfs.cpio.gz")),
    },
    Fault {
        name: "a DTB as initramfs",
        verdict: "error[wrong-format]",
        arches: BOTH,
        needs: &[Initramfs],
        cause: |inputs| inputs.initramfs = Some(bytes("beta.dtb")),
    },
    Fault {
        name: "a Git LFS pointer as kernel",
        verdict: "error[placeholder-payload]",
        arches: BOTH,
        needs: &[Load, Labels],
        cause: |inputs| inputs.kernel = bytes("initramfs-lfs.cpio.gz"),
    },
    Fault {
        name: "a truncated zImage",
        verdict: "error[truncated-kernel]",
        arches: &[Arm],
        needs: &[Load, AnyFile],
        cause: |inputs| inputs.kernel.truncate(1200),
    },
    Fault {
        name: "a zImage marked arm64",
        verdict: "error[wrong-architecture]",
        arches: &[Arm64],
        needs: &[Load, Labels],
        cause: |inputs| inputs.kernel = bytes("zImage"),
    },
    Fault {
        name: "an arm64 Image marked arm",
        verdict: "warning[wrong-architecture]",
        arches: &[Arm],
        needs: &[Load, Labels],
        cause: |inputs| inputs.kernel = bytes("Image"),
    },
    Fault {
        name: "an ELF file as kernel",
        verdict: "error[wrong-format]",
        arches: &[Arm64],
        needs: &[Load, Labels],
        cause: |inputs| inputs.kernel = bytes("vmlinux"),
    },
    Fault {
        name: "a uImage as kernel",
        verdict: "error[wrong-format]",
        arches: &[Arm],
        needs: &[Load, Labels],
        cause: |inputs| inputs.kernel = bytes("uImage"),
    },
    Fault {
        name: "a plain kernel marked gzip",
        verdict: "error[wrong-compression]",
        arches: BOTH,
        needs: &[Load, Labels],
        cause: |inputs| inputs.compression = "gzip",
    },
    Fault {
        name: "a gzip kernel marked none",
        verdict: "error[wrong-compression]",
        arches: &[Arm64],
        needs: &[Load, Labels],
        cause: |inputs| inputs.set_kernel(bytes("Image.gz"), "none"),
    },
    Fault {
        name: "an xz kernel marked lzma",
        verdict: "error[wrong-compression]",
        arches: &[Arm64],
        needs: &[Load, Labels],
        cause: |inputs| inputs.set_kernel(bytes("Image.xz"), "lzma"),
    },
    Fault {
        name: "a cut gzip kernel",
        verdict: "error[bad-compressed-data]",
        arches: &[Arm64],
        needs: &[Load, AnyFile],
        cause: |inputs| inputs.set_kernel(first_half(bytes("Image.gz")), "gzip"),
    },
    Fault {
        name: "a kernel over --bootm-len",
        verdict: "error[kernel-too-large]",
        arches: BOTH,
        needs: &[Load, Board],
        cause: |inputs| inputs.board = "--bootm-len 1K",
    },
    Fault {
        name: "a file over --max-size",
        verdict: "error[image-too-large]",
        arches: BOTH,
        needs: &[Board],
        cause: |inputs| inputs.board = "--max-size 64",
    },
    Fault {
        name: "a compression that U-Boot lacks",
        verdict: "error[uboot-lacks]",
        arches: &[Arm64],
        needs: &[Load, Labels, Board],
        cause: |inputs| {
            inputs.set_kernel(bytes("Image.lzma"), "lzma");
            inputs.board = "--uboot-config .config";
        },
    },
    Fault {
        name: "a load address off 2 MiB",
        verdict: "warning[misaligned-load]",
        arches: &[Arm64],
        needs: &[Load, Movable],
        cause: |inputs| inputs.move_to(0x4048_0000),
    },
    Fault {
        name: "a load address inside an instruction",
        verdict: "error[misaligned-load]",
        arches: &[Arm],
        needs: &[Load, Movable],
        cause: |inputs| inputs.move_to(0x8200_0002),
    },
    Fault {
        name: "an entry outside the kernel",
        verdict: "error[entry-outside]",
        arches: &[Arm],
        needs: &[Entry],
        cause: |inputs| inputs.entry += 0x100_0000,
    },
    Fault {
        name: "an entry outside an Image, which current releases ignore",
        verdict: "warning[entry-outside]",
        arches: &[Arm64],
        needs: &[Entry, Labels],
        cause: |inputs| inputs.entry += 0x100_0000,
    },
    Fault {
        name: "an entry past the kernel's first byte",
        verdict: "warning[entry-outside]",
        arches: BOTH,
        needs: &[Entry],
        cause: |inputs| inputs.entry += 0x400,
    },
    Fault {
        name: "a load address outside RAM",
        verdict: "warning[outside-memory]",
        arches: BOTH,
        needs: &[Load, Dtb],
        cause: |inputs| inputs.move_to(0x2000_0000),
    },
    Fault {
        name: "a load address in reserved RAM",
        verdict: "warning[in-reserved-memory]",
        arches: &[Arm64],
        needs: &[Load, Dtb],
        cause: |inputs| inputs.move_to(0x7e00_0000),
    },
    Fault {
        name: "a damaged DTB",
        verdict: "error[bad-dtb]",
        arches: BOTH,
        needs: &[Dtb],
        cause: |inputs| spoil_first_token(&mut inputs.dtb),
    },
    Fault {
        name: "a cut DTB",
        verdict: "error[bad-dtb]",
        arches: BOTH,
        needs: &[Dtb, AnyFile],
        cause: |inputs| inputs.dtb.truncate(500),
    },
    Fault {
        name: "source text as DTB",
        verdict: "error[bad-dtb]",
        arches: BOTH,
        needs: &[Dtb, Labels],
        cause: |inputs| inputs.dtb = bytes("alpha.dts"),
    },
    Fault {
        name: "a DTB for another processor",
        verdict: "warning[wrong-architecture]",
        arches: &[Arm64],
        needs: &[Dtb],
        cause: |inputs| {
            let core = find(&inputs.dtb, b"cortex-a53");
            inputs.dtb[core..][..10].copy_from_slice(b"cortex-a15");
        },
    },
    Fault {
        name: "an overlay as the board's DTB",
        verdict: "error[overlay-fails]",
        arches: BOTH,
        needs: &[Dtb],
        cause: |inputs| inputs.dtb = bytes("rtc.dtbo"),
    },
];

fn first_half(mut file: Vec<u8>) -> Vec<u8> {
    file.truncate(file.len() / 2);
    file
}

/// The sound initramfs, with the first `old` in its archive replaced.
fn changed_archive(old: &[u8], new: &[u8]) -> Vec<u8> {
    let mut archive = gunzip(&bytes("initramfs.cpio.gz"));
    let place = find(&archive, old);
    archive[place..][..new.len()].copy_from_slice(new);
    gzip(&archive)
}

/// Only the number of the machine in its `/init` differs.
fn initramfs_for(arch: Arch) -> Vec<u8> {
    match arch {
        Arm => changed_archive(b"\x02\0\xb7\0", b"\x02\0\x28\0"),
        Arm64 => bytes("initramfs.cpio.gz"),
    }
}

/// Only as much of one as tells its format.
fn tar_file() -> Vec<u8> {
    let mut file = vec![0; 1536];
    file[..4].copy_from_slice(b"init");
    file[257..262].copy_from_slice(b"ustar");
    file
}

/// The header stays sound, so that the DTB is still found where it is appended.
fn spoil_first_token(dtb: &mut [u8]) {
    let structure = cell(dtb, 8);
    dtb[structure..][..4].fill(0xff);
}
