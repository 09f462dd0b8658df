//! Stands in for `fit_check_sign`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::process::ExitCode;

use super::call::{text, Call};
use super::getopt::{Parsed, Spec};
use crate::cli::terminal;
use crate::diagnostic::{printable, Error, Finding, Level, Result, Rule};
use crate::fit::Fit;
use crate::ops::open;
use crate::ops::verify::{self, Request};
use crate::sign::ControlDtb;

const USAGE: &str = "Usage: fit_check_sign -f FIT -k DTB [-c CONFIGURATION]";

const SPECS: [Spec; 4] =
    [('f', "file", true), ('k', "key", true), ('c', "config", true), ('h', "help", false)];

pub fn run(arguments: &[OsString]) -> ExitCode {
    let code = Call::run("fit_check_sign", arguments, &SPECS, check);
    let verdict = if code == 0 { "OK" } else { "bad (error 1)" };
    terminal::remark(&format!("Signature check {verdict}"));
    code.into()
}

fn check(flags: &Parsed, call: &mut Call) -> Result<()> {
    let (Some(image), false) = (flags.last('f'), flags.has('h')) else {
        return Err(Error::usage(USAGE));
    };
    let keys = flags.last('k').ok_or_else(|| {
        Finding::new(Rule::MissingKey, "there is no key to check with")
            .help("name U-Boot's control DTB with -k")
    })?;
    // No key can verify what cannot be read.
    let name_all = |_: &Error| {
        let _ = ControlDtb::open(keys.as_ref()).and_then(|dtb| name_keys(&dtb.required_nodes()));
    };
    let built = open::fit(image.as_ref()).inspect_err(name_all)?;
    let fit = Fit::new(&built.tree);
    if matches!(fit.images[..], [only] if only.size() == 0) {
        call.skip_boot_rules();
    }
    // With an `@`, what was checked may not be what U-Boot finds.
    call.adjust(|policy| policy.levels.push((Rule::UnitAddress, Level::Error)));
    let configuration = text(flags, 'c')?.or(fit.default_name()).map(String::from);
    let request = Request {
        keys: vec![keys.into()],
        configuration,
        unpack: call.unpack(),
        ..Request::default()
    };
    let verdict = verify::of_fit(&built, &request, None, &mut call.report).inspect_err(name_all)?;
    name_keys(&verdict.unmet_keys)?;
    call.report.gate()?;
    let mut lines = String::new();
    for checked in &verdict.configurations {
        let proofs = checked
            .proofs
            .iter()
            .map(|proof| format!("{}:{}+ ", proof.scheme.algo(), proof.key_name));
        let (name, proofs) = (&checked.name, proofs.collect::<String>());
        lines += &printable(&format!("Verifying Hash Integrity for node '{name}'... {proofs}"));
        lines += "\nVerified OK, loading images\n";
    }
    terminal::print(lines.as_bytes())
}

fn name_keys(nodes: &BTreeSet<String>) -> Result<()> {
    let line =
        |node: &String| format!("Failed to verify required signature '{}'\n", printable(node));
    terminal::print(nodes.iter().map(line).collect::<String>().as_bytes())
}
