//! Stands in for `mkimage`.
//!
//! The flags choose one of three jobs: `-l` lists an image, `-f` or `-F` makes a FIT, and anything
//! else makes a legacy image. `fit` takes its tree from a source, from a built image, or from
//! `auto`, which makes one up from the flags, and hands it to the pipeline behind `mkfit build`.
//! `signing` turns the key flags into options and a `SigningPolicy`, which is all that the core
//! learns of mkimage's habits.

mod auto;
mod fit;
mod legacy;
mod numbers;
mod signing;

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::ExitCode;

use super::call::{lacking, text, Call, VERSION};
use super::getopt::{Parsed, Spec};
use super::listed::Listed;
use super::names::{self, named};
use crate::cli::terminal;
use crate::content::{Arch, ImageType, Os};
use crate::diagnostic::{Error, Result};
use crate::payload::clock;
use crate::payload::compress::Compression;
use crate::uimage::{self, Label};
use numbers::cell;

const USAGE: &str = "Usage: mkimage [-T type] [-q] -l image
       mkimage [-x] [-s] [-M magic] -A arch -O os -T type -C comp -a addr -e ep -n name -d data_file[:data_file...] image
       mkimage [-D dtc_options] -f fit-image.its|-f auto|-f auto-conf|-F [-b dtb]... [-i ramdisk]
               [-y bl31 -Y addr] [-z tee -Z addr] [-E [-B size] [-p addr]] [-t] fit-image
Signing / verified boot options: [-k keydir] [-G keyfile] [-g name] [-o algo] [-K dtb] [-r] [-c comment] [-N pkcs11]
       mkimage -V

mkfit's stand-in for mkimage. '-T list' names its image types.
MKFIT_STRICT=1 refuses an image that would not boot. MKFIT_FALLBACK=/path/to/mkimage takes the calls that mkfit cannot.";

const SPECS: [Spec; 38] = [
    ('A', "architecture", true),
    ('a', "load-address", true),
    ('B', "alignment", true),
    ('b', "device-tree", true),
    ('C', "compression", true),
    ('c', "comment", true),
    ('D', "dtcopts", true),
    ('d', "image", true),
    ('E', "external", false),
    ('e', "entry-point", true),
    ('F', "update", false),
    ('f', "fit", true),
    ('G', "key-file", true),
    ('g', "key-name-hint", true),
    ('h', "help", false),
    ('i', "initramfs", true),
    ('K', "key-dest", true),
    ('k', "key-dir", true),
    ('l', "list", false),
    ('M', "magic", true),
    ('N', "engine", true),
    ('n', "config", true),
    ('O', "os", true),
    ('o', "algo", true),
    ('p', "position", true),
    ('q', "quiet", false),
    ('R', "secondary-config", true),
    ('r', "key-required", false),
    ('s', "no-copy", false),
    ('T', "type", true),
    ('t', "touch", false),
    ('V', "version", false),
    ('v', "verbose", false),
    ('x', "xip", false),
    ('Y', "tfa-bl31-addr", true),
    ('y', "tfa-bl31-file", true),
    ('Z', "tee-addr", true),
    ('z', "tee-file", true),
];

pub fn run(arguments: &[OsString]) -> ExitCode {
    Call::run("mkimage", arguments, &SPECS, make).into()
}

fn make(flags: &Parsed, call: &mut Call) -> Result<()> {
    if flags.has('V') {
        return terminal::print(format!("mkimage version {VERSION}\n").as_bytes());
    } else if text(flags, 'T')? == Some("list") {
        terminal::remark(&names::type_list());
        return Ok(());
    }
    if flags.has('h') {
        // The original fails after -h too.
        terminal::remark(USAGE);
        return Err(Error::reported());
    }
    let Some(image) = flags.operands.first().map(Path::new) else {
        terminal::remark(USAGE);
        return Err(Error::usage("no image is named"));
    };
    let is_fit = flags.has('f') || flags.has('F');
    if flags.has('l') && !is_fit {
        let listed = Listed::open(image, named(flags, 'T', ImageType::parse)?, call)?;
        return if flags.has('q') { Ok(()) } else { terminal::print(&listed.listing()) };
    }
    let label = label(flags)?;
    if let Some(letter) = "xsM".chars().find(|&letter| is_fit && flags.has(letter)) {
        Err(lacking(format!("mkfit has -{letter} only for legacy images")))
    } else if flags.has('R') {
        Err(lacking("mkfit does not have -R (--secondary-config), which is for vendors' types"))
    } else if is_fit {
        fit::make(flags, &label, image, call)
    } else {
        legacy::make(flags, &label, image, call)
    }
}

fn label(flags: &Parsed) -> Result<Label> {
    let load = cell(flags, 'a')?.unwrap_or(0);
    let header = if flags.has('x') { uimage::HEADER_SIZE as u32 } else { 0 };
    Ok(Label {
        magic: cell(flags, 'M')?.unwrap_or(uimage::MAGIC),
        time: clock::build_time(None)?,
        load,
        entry: cell(flags, 'e')?.unwrap_or(load.wrapping_add(header)),
        os: named(flags, 'O', Os::parse)?.unwrap_or(Os::Linux),
        arch: named(flags, 'A', Arch::parse)?.unwrap_or(Arch::Powerpc),
        kind: named(flags, 'T', ImageType::parse)?.unwrap_or(ImageType::Kernel),
        compression: named(flags, 'C', Compression::parse)?.unwrap_or(Compression::Gzip),
        name: flags.last('n').unwrap_or_default().as_bytes().into(),
    })
}
