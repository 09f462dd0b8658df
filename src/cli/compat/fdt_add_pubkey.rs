//! Stands in for `fdt_add_pubkey`.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use super::call::{lacking, text, Call};
use super::getopt::{Parsed, Spec};
use crate::diagnostic::{Error, Result, Rule};
use crate::payload::Turn;
use crate::sign::{public_key_in_folder, ControlDtb, KeyNode, Required, Scheme};

const USAGE: &str = "Usage: fdt_add_pubkey [-a ALGO] [-k KEYDIR] [-n NAME] [-r conf|image] DTB";

const SPECS: [Spec; 5] = [
    ('a', "algo", true),
    ('k', "key-dir", true),
    ('n', "name", true),
    ('r', "required", true),
    ('h', "help", false),
];

pub fn run(arguments: &[OsString]) -> ExitCode {
    Call::run("fdt_add_pubkey", arguments, &SPECS, add).into()
}

fn add(flags: &Parsed, call: &mut Call) -> Result<()> {
    let ([dtb], false) = (&flags.operands[..], flags.has('h')) else {
        return Err(Error::usage(USAGE));
    };
    let scheme = Scheme::parse(text(flags, 'a')?.unwrap_or("sha1,rsa2048"))
        .map_err(|problem| lacking(format!("-a {problem}")))?;
    let required = text(flags, 'r')?.map(|word| {
        Required::parse(word)
            .ok_or_else(|| Error::usage(format!("-r takes conf or image, not `{word}`")))
    });
    let required = required.transpose()?;
    let folder = flags.last('k').map_or(Path::new("."), Path::new);
    let name = text(flags, 'n')?.unwrap_or("key");
    let public = public_key_in_folder(folder, name, scheme.key.is_rsa())?;
    if public.kind() != scheme.key {
        let message =
            format!("-a asks for {}, but `{name}` is an {} key", scheme.key, public.kind());
        return Err(Error::new(Rule::UnusableKey, folder, message));
    }
    let _turn = Turn::take(dtb.as_ref())?;
    let mut control = ControlDtb::open(dtb.as_ref())?;
    let key = KeyNode { name: name.into(), public, algo: Some(scheme.algo()), required };
    control.add_key(&key, &mut call.report);
    control.prepare()?.commit()
}
