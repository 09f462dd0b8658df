//! Names the causes of a failed boot, from its console log and perhaps its image.
//!
//! `log` finds the known messages, and `messages` is the one table from each to the rules that find
//! its causes. Given the image, all rules run on it as in `verify`, for the boot that the log shows.
//! A cause holds if its rule has a finding.

mod log;
mod messages;

use std::path::Path;

pub use log::{Boot, Log, Sighting};
pub use messages::Kind;

use super::open::{self, Opened};
use super::verify::{self, Request};
use crate::boot::{Loader, Target};
use crate::diagnostic::{Error, Report, Result, Rule, Severity};
use crate::fit::Fit;
use crate::payload::read_file;

const MAX_LOG: u64 = 256 << 20;

pub fn read_log(path: &Path) -> Result<Log> {
    Ok(log::read(&read_file(path, MAX_LOG)?))
}

/// What a rule would need, to say anything about the image.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    ReadableImage,
    Keys,
    UbootConfig,
    /// It is about signing, and a built image shows no trace of it.
    Signing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Holds,
    /// The finding is a warning.
    MayHold,
    NotFound,
    Unchecked(Need),
}

pub struct Examination {
    /// The facts of the log that were used.
    pub boot: Boot,
    /// The log names a configuration that the image lacks.
    pub unknown_configuration: Option<String>,
    /// Under no policy: a rule that the user has allowed may be the very cause.
    pub report: Report,
    request: Request,
    is_readable: bool,
}

pub fn examine(image: &Path, shown: &Boot, request: Request) -> Result<Examination> {
    let boot = news(shown, &request.target);
    let report = Report::default();
    let mut it =
        Examination { boot, unknown_configuration: None, report, request, is_readable: true };
    let target = &mut it.request.target;
    target.loader = target.loader.or(it.boot.loader);
    target.release = target.release.or(it.boot.release);
    target.fit_address = target.fit_address.or(it.boot.address);
    match open::built(image).and_then(|opened| it.verify(opened, image)) {
        Err(error) if error.is(Rule::Io) || error.is(Rule::UnusableKey) => return Err(error),
        outcome => it.is_readable = it.report.absorb(outcome).is_some(),
    }
    Ok(it)
}

/// What the user has said outranks the log.
fn news(shown: &Boot, target: &Target) -> Boot {
    let mut boot = shown.clone();
    if target.loader.is_some() || target.uboot.is_some() && boot.loader == Some(Loader::Barebox) {
        boot.loader = None;
    }
    if target.known_release().is_some() || target.is_barebox() {
        boot.release = None;
    }
    if target.fit_address.is_some() {
        boot.address = None;
    }
    boot
}

impl Examination {
    fn verify(&mut self, opened: Opened, image: &Path) -> Result<(), Error> {
        let Request { target, unpack, .. } = &self.request;
        match opened {
            Opened::Fit(built) => {
                self.choose_configuration(&Fit::new(&built.tree));
                verify::of_fit(&built, &self.request, None, &mut self.report).map(drop)
            }
            Opened::Fallback(file) => verify::of_fallback(&file, target, *unpack, &mut self.report),
            other => Err(other.is_no_fit(image)),
        }
    }

    fn choose_configuration(&mut self, fit: &Fit) {
        let names = &mut self.boot.configurations;
        self.unknown_configuration =
            names.iter().find(|it| fit.configuration(it).is_none()).cloned();
        if self.unknown_configuration.is_some() {
            names.clear();
        }
        self.request.configuration = (!names.is_empty()).then(|| names.join("#"));
    }

    pub fn verdict(&self, rule: Rule) -> Verdict {
        let findings = self.report.findings().iter().filter(|finding| finding.rule == rule);
        match findings.map(|finding| finding.severity).max() {
            Some(Severity::Error) => Verdict::Holds,
            Some(Severity::Warning) => Verdict::MayHold,
            None => self.need(rule).map_or(Verdict::NotFound, Verdict::Unchecked),
        }
    }

    fn need(&self, rule: Rule) -> Option<Need> {
        use Rule::*;
        let Request { keys, target, .. } = &self.request;
        match rule {
            _ if !self.is_readable => Some(Need::ReadableImage),
            MissingKey | UnusableKey | KeyConflict | SignatureBroken | BoardWouldRefuse => {
                Some(Need::Signing)
            }
            BadSignature | ImageNotCovered | ConfigurationNotSigned if keys.is_empty() => {
                Some(Need::Keys)
            }
            UbootLacks | HeapTooSmall | WrongLinkAddress
                if target.uboot.is_none() && !target.is_barebox() =>
            {
                Some(Need::UbootConfig)
            }
            _ => None,
        }
    }
}
