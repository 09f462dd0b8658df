//! Stands in for `dumpimage`.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use super::call::{text, Call, VERSION};
use super::getopt::{Parsed, Spec};
use super::listed::Listed;
use super::{listing, names};
use crate::cli::terminal;
use crate::content::ImageType;
use crate::diagnostic::{Error, Result, Rule};
use crate::fit::Fit;
use crate::payload::Outputs;

const USAGE: &str = "Usage: dumpimage [-T type] -l image
       dumpimage [-T type] [-p position] -o outfile image

mkfit's stand-in for dumpimage. It lists a FIT or a legacy image, or extracts one part, counted from 0.
";

const SPECS: [Spec; 6] = [
    ('l', "list", false),
    ('T', "type", true),
    ('p', "position", true),
    ('o', "output", true),
    ('h', "help", false),
    ('V', "version", false),
];

const NO_SUCH_PART: u8 = 253;

pub fn run(arguments: &[OsString]) -> ExitCode {
    Call::run("dumpimage", arguments, &SPECS, dump).into()
}

fn dump(flags: &Parsed, call: &mut Call) -> Result<()> {
    if flags.has('h') {
        return terminal::print(USAGE.as_bytes());
    } else if flags.has('V') {
        return terminal::print(format!("dumpimage version {VERSION}\n").as_bytes());
    } else if text(flags, 'T')? == Some("list") {
        terminal::remark(&names::type_list());
        return Ok(());
    }
    let path = flags.operands.first().ok_or_else(|| Error::usage("dumpimage needs an image"))?;
    let (path, stated) = (Path::new(path), names::named(flags, 'T', ImageType::parse)?);
    if flags.has('l') {
        return terminal::print(&Listed::open(path, stated, call)?.listing());
    }
    let output = flags.last('o').ok_or_else(|| Error::usage("dumpimage needs -l or -o FILE"))?;
    let position = text(flags, 'p')?.unwrap_or("0");
    let index: usize = position
        .parse()
        .map_err(|_| Error::usage(format!("-p needs a decimal number, not `{position}`")))?;
    let part = match Listed::open(path, stated, call)? {
        Listed::Fit(built) => Fit::new(&built.tree).images.get(index).and_then(|&image| {
            Some((image.data()?, listing::of_extracted(&built.tree, index, image)))
        }),
        Listed::Legacy(image) if image.header.kind() == Some(ImageType::Multi) => {
            image.parts.get(index).map(|part| (part.clone(), Vec::new()))
        }
        // Any other image is one part, a script with its table.
        Listed::Legacy(image) => Some((image.data, Vec::new())),
    };
    let Some((data, listing)) = part else {
        call.failure = NO_SUCH_PART;
        let message = format!("{} has no part at position {index}", path.display());
        return Err(Error::new(Rule::Malformed, path, message));
    };
    Outputs::made_from([path]).write_and_commit(output.as_ref(), data)?;
    terminal::print(&listing)
}
