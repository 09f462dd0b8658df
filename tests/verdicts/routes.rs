//! The columns: each container, with each command that writes or reads it.

use Feature::*;

use crate::inputs::{run, Inputs};
use crate::support::{its, Run, Scratch};

/// What a route must offer for a fault to travel by it.
#[derive(Clone, Copy, PartialEq)]
pub enum Feature {
    Dtb,
    Initramfs,
    /// It holds a kernel, and says where that is loaded.
    Load,
    /// It holds an entry of the user's choice. A stub is always entered at its first byte.
    Entry,
    /// Its kernel and DTB can be any files, even ones from which nothing can be made.
    AnyFile,
    /// It stores files as they are, under the user's labels. `pack` and `append` unwrap an ELF
    /// file or compile a source, and write the labels themselves.
    Labels,
    /// U-Boot may move its kernel. Nothing may move a stub, so there the same fault is certain.
    Movable,
    /// It takes the options that describe the board's U-Boot.
    Board,
}

type Make = fn(&Scratch, &Inputs) -> Run;

pub struct Route {
    pub container: &'static str,
    pub command: &'static str,
    /// Writes the file `in`, fault and all, for a command that reads one.
    pub make: Option<Make>,
    pub script: &'static str,
    features: &'static [Feature],
}

impl Route {
    pub fn offers(&self, needs: &[Feature]) -> bool {
        needs.iter().all(|need| match need {
            Board => self.script.contains("$BOARD"),
            Movable => !self.container.starts_with("appended"),
            _ => self.features.contains(need),
        })
    }
}

const STORED: &[Feature] = &[Dtb, Initramfs, Load, Entry, AnyFile, Labels];
const CONVERTED: &[Feature] = &[Dtb, Initramfs, Load, Entry, AnyFile];
const APPENDED: &[Feature] = &[Dtb, Initramfs, Load, AnyFile];
const KERNEL_ALONE: &[Feature] = &[Load, Entry, AnyFile, Labels];

/// Container, command, features and script.
#[rustfmt::skip]
const WRITERS: &[(&str, &str, &[Feature], &str)] = &[
    ("source", "check", STORED, "mkfit check image.its $BOARD"),
    ("fit", "build", STORED, "mkfit build image.its -o out $BOARD"),
    ("fit", "pack", CONVERTED, "mkfit pack $PARTS -o out $BOARD"),
    ("fit", "mkimage", STORED, "MKFIT_STRICT=1 mkfit compat mkimage -f image.its out"),
    ("external", "build", STORED, "mkfit build image.its -E -o out $BOARD"),
    ("external", "pack", CONVERTED, "mkfit pack $PARTS -E -o out $BOARD"),
    ("external", "mkimage", STORED, "MKFIT_STRICT=1 mkfit compat mkimage -E -f image.its out"),
    ("uimage", "mkimage", KERNEL_ALONE, "MKFIT_STRICT=1 mkfit compat mkimage $HEADER -T kernel -d kernel out"),
    ("ramdisk", "mkimage", &[Initramfs], "MKFIT_STRICT=1 mkfit compat mkimage $HEADER -T ramdisk -d initramfs out"),
    ("multi", "build", CONVERTED, "mkfit build image.its --appended --multi --separate-dtb -o out $BOARD"),
    ("multi", "append", CONVERTED, "mkfit append $PARTS --multi --separate-dtb -o out $BOARD"),
    ("multi", "mkimage", STORED, "MKFIT_STRICT=1 mkfit compat mkimage $HEADER -T multi -d kernel:initramfs:board.dtb out"),
    ("appended", "build", APPENDED, "mkfit build image.its --appended -o out"),
    ("appended", "append", APPENDED, "mkfit append $PARTS -o out"),
    ("appended-uimage", "build", APPENDED, "mkfit build image.its --appended --uimage -o out $BOARD"),
    ("appended-uimage", "append", APPENDED, "mkfit append $PARTS --uimage -o out $BOARD"),
];

type Reader = (&'static str, &'static str);

const CHECK: Reader = ("check", "mkfit check in $BOARD");
const VERIFY: Reader = ("verify", "mkfit verify in $BOARD");
const SIGN: Reader = ("sign", "mkfit sign in --key keys/dev.key -o out $BOARD");
const REFIT: Reader = ("mkimage-F", "cp in out; MKFIT_STRICT=1 mkfit compat mkimage -F out");

/// Container, features, how it is made, and the commands that read it.
const FILES: &[(&str, &[Feature], Make, &[Reader])] = &[
    ("fit", STORED, fit, &[CHECK, VERIFY, SIGN, REFIT]),
    ("external", STORED, external, &[CHECK, VERIFY, SIGN]),
    ("uimage", KERNEL_ALONE, uimage, &[CHECK, VERIFY]),
    ("ramdisk", &[Initramfs], ramdisk, &[CHECK, VERIFY]),
    ("multi", STORED, multi, &[CHECK, VERIFY]),
    ("appended", &[Dtb, Initramfs], appended, &[CHECK, VERIFY]),
    ("appended-uimage", &[Dtb, Initramfs, Load, Entry], appended_uimage, &[CHECK, VERIFY]),
];

pub fn all() -> Vec<Route> {
    let mut routes = Vec::new();
    for &(container, command, features, script) in WRITERS {
        routes.push(Route { container, command, make: None, script, features });
    }
    for &(container, features, make, readers) in FILES {
        for &(command, script) in readers {
            routes.push(Route { container, command, make: Some(make), script, features });
        }
    }
    routes.sort_by_key(|route| route.container);
    routes
}

/// Unless it is strict, the stand-in writes what it is told to, as mkimage does.
fn mkimage(scratch: &Scratch, words: &str) -> Run {
    run(scratch, &format!("mkfit compat mkimage {words} in"))
}

fn fit(scratch: &Scratch, _: &Inputs) -> Run {
    mkimage(scratch, "-f image.its")
}

fn external(scratch: &Scratch, _: &Inputs) -> Run {
    mkimage(scratch, "-E -f image.its")
}

fn uimage(scratch: &Scratch, _: &Inputs) -> Run {
    mkimage(scratch, "$HEADER -T kernel -d kernel")
}

fn ramdisk(scratch: &Scratch, _: &Inputs) -> Run {
    mkimage(scratch, "$HEADER -T ramdisk -d initramfs")
}

fn multi(scratch: &Scratch, _: &Inputs) -> Run {
    mkimage(scratch, "$HEADER -T multi -d kernel:initramfs:board.dtb")
}

/// `append` needs a DTB that it can read, so a faulty one is written over that afterwards.
fn appended(scratch: &Scratch, inputs: &Inputs) -> Run {
    let made = run(scratch, "mkfit append --kernel kernel --dtb sound.dtb $INSIDE $ALLOW -o in");
    let sound = scratch.read("sound.dtb");
    if made.code == Some(0) && inputs.dtb != sound {
        let mut faulty = inputs.dtb.clone();
        faulty.resize(sound.len(), 0);
        its::patch(scratch, "in", &sound, &faulty);
    }
    made
}

fn appended_uimage(scratch: &Scratch, inputs: &Inputs) -> Run {
    let made = appended(scratch, inputs);
    if made.code != Some(0) {
        return made;
    }
    scratch.write("joined", scratch.read("in"));
    mkimage(scratch, "$HEADER -T kernel -d joined")
}
