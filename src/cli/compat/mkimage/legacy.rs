//! A legacy image.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::appended::{Carrier, Fallback};
use crate::boot::Target;
use crate::check;
use crate::cli::compat::call::{lacking, Call};
use crate::cli::compat::getopt::Parsed;
use crate::cli::compat::{listed, listing};
use crate::cli::terminal;
use crate::content::{ImageType, Unpack};
use crate::diagnostic::{printable, Error, Finding, Result, Rule};
use crate::payload::compress::Compression;
use crate::payload::{Outputs, Payload};
use crate::uimage::{self, Header, Image, Label, HEADER_SIZE};

pub fn make(flags: &Parsed, label: &Label, output: &Path, call: &mut Call) -> Result<()> {
    if label.kind == ImageType::FlatDt {
        let finding = Finding::new(Rule::Usage, "-T flat_dt means a FIT, which needs -f or -F");
        return Err(finding.help("-T fdt_legacy gives a DTB a legacy header").into());
    }
    listed::require_legacy(label.kind)?;
    let has_parts = matches!(label.kind, ImageType::Multi | ImageType::Script);
    let is_plain = !has_parts && label.kind != ImageType::FirmwareIvt;
    if let Some(letter) = "xs".chars().find(|&letter| flags.has(letter) && !is_plain) {
        return Err(lacking(format!("mkfit does not have -{letter} for -T {}", label.kind.name())));
    }
    let files: Vec<&Path> = match flags.last('d') {
        _ if flags.has('s') => Vec::new(),
        None => return Err(Error::usage("a legacy image needs its data: give -d FILE")),
        Some(list) => {
            let names = list.as_bytes().split(|&byte| has_parts && byte == b':');
            names.map(|name| Path::new(OsStr::from_bytes(name))).collect()
        }
    };
    let parts = files.iter().map(|file| read(file, flags)).collect::<Result<Vec<_>>>()?;
    let file = uimage::write(label, &parts, output)?;
    let header = Header::parse(&file.read(0, HEADER_SIZE)?).ok_or_else(Error::reported)?;
    let data = file.slice(HEADER_SIZE as u64, u64::MAX);
    let image = Image { path: output.into(), header, data, parts };
    if !flags.has('s') {
        run_rules(&image, file.len(), call)?;
    }
    call.report.gate()?;
    Outputs::made_from(files).write_and_commit(output, file)?;
    terminal::print(&listing::of_legacy(&header, &image.parts))
}

fn run_rules(image: &Image, size: u64, call: &mut Call) -> Result<()> {
    let (path, unpack) = (image.path.clone(), call.unpack());
    let may_search =
        unpack != Unpack::Heads || image.header.compression() == Some(Compression::None);
    let carrier = match image.kernel() {
        Some(kernel) if may_search => Carrier::find(&kernel, &path)?,
        _ => None,
    };
    let fallback = Fallback { path, size, uimage: Some(image.clone()), carrier };
    check::legacy::run(&fallback, &Target::default(), unpack, &mut call.report)
}

fn read(path: &Path, flags: &Parsed) -> Result<Payload> {
    if flags.has('v') {
        terminal::remark(&format!("Adding Image {}", printable(&path.to_string_lossy())));
    }
    let data = Payload::open(path)?;
    let refuse = |problem: &str| Err(Error::of_file(Rule::Malformed, path, problem));
    if data.is_empty() {
        refuse("is empty")
    } else if !flags.has('x') {
        Ok(data)
    } else if data.read(0, HEADER_SIZE)? == [0xff; HEADER_SIZE] {
        Ok(data.slice(HEADER_SIZE as u64, u64::MAX))
    } else {
        refuse("cannot run in place (-x): it must start with 64 bytes of 0xff, for the header")
    }
}
