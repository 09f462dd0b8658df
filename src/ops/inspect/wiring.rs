//! Who holds each pin and each GPIO of one board.

use std::path::Path;

use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::check::boot::Recompile;
use crate::check::wiring::{gpios, pins, Devices, Site};
use crate::diagnostic::{counted, listed, Error, Report, Result, Rule};
use crate::dts::{self, Compiler};
use crate::fit::Fit;
use crate::ops::open::{self, Opened, Source};
use crate::ops::{boards, source};
use crate::payload::Payload;
use crate::tree::{overlay, NodeId, Tree};

pub struct Request<'a> {
    pub file: &'a Path,
    /// Of an image; else its default.
    pub configuration: Option<&'a str>,
    pub source: dts::Options,
}

#[derive(Serialize)]
pub struct ClaimInfo {
    pub controller: String,
    pub node: String,
    pub property: String,
    pub file: String,
    pub line: Option<u32>,
    pub conflict: bool,
}

#[derive(Serialize)]
pub struct PinInfo {
    pub pin: String,
    pub group: String,
    #[serde(flatten)]
    pub claim: ClaimInfo,
}

#[derive(Serialize)]
pub struct GpioInfo {
    pub gpio: Vec<u32>,
    pub name: Option<String>,
    pub hog: bool,
    #[serde(flatten)]
    pub claim: ClaimInfo,
}

/// The tree that Linux gets from a source, a DTB or an image.
pub fn board(request: &Request, report: &mut Report) -> Result<Tree> {
    let tree = read(request, report)?;
    if overlay::is_overlay(&tree) {
        let problem = "is an overlay, which holds nothing until it is applied to its base";
        return Err(no_board(request.file, problem));
    }
    Ok(tree)
}

fn no_board(file: &Path, problem: &str) -> Error {
    Error::of_file(Rule::WrongFormat, file, problem)
}

fn read(request: &Request, report: &mut Report) -> Result<Tree> {
    let (path, options, file) = (request.file, &request.source, Payload::open(request.file)?);
    let opened = if open::is_source(&file, path)? {
        match open::compile(&file, path, &Compiler::new(options.clone()), options, report)? {
            Source::Board(compiled) => Opened::DeviceTree(compiled.tree.into()),
            Source::Image(compiled) => {
                let draft = source::from_compiled(compiled, options, report)?;
                report.gate()?;
                return of_fit(&draft.tree, request, Some(&|image| draft.recompile(image)));
            }
        }
    } else {
        open::built_in(&file, path)?
    };
    match opened {
        Opened::Fit(built) => of_fit(&built.tree, request, None),
        _ if request.configuration.is_some() => Err(no_board(path, "has no configurations")),
        Opened::DeviceTree(tree) => Ok(*tree),
        Opened::Fallback(fallback) => {
            let first = fallback.device_trees().into_iter().next();
            first.ok_or_else(|| no_board(path, "has no DTB that can be read"))
        }
    }
}

fn of_fit(image: &Tree, request: &Request, recompile: Option<Recompile>) -> Result<Tree> {
    let fit = Fit::new(image);
    let names: Vec<&str> = fit.configurations.iter().map(|it| it.name).collect();
    let name = match (request.configuration.or(fit.default_name()), &names[..]) {
        (Some(name), _) | (None, &[name]) => name,
        (None, []) => return Err(no_board(request.file, "has no configurations")),
        (None, _) => {
            let (count, names) = (counted(names.len(), "configuration"), listed(&names, 8));
            let problem = format!("the image has {count} and no default, so name one of {names}");
            return Err(Error::unmet(problem, &[]));
        }
    };
    let tree = boards::only(&fit.only(Some(name))?, recompile)?;
    tree.ok_or_else(|| no_board(request.file, &format!("has no DTB that can be read in `{name}`")))
}

fn claim_info(tree: &Tree, controller: NodeId, site: Site, conflict: bool) -> ClaimInfo {
    let location = tree.locate(site.property.origin);
    ClaimInfo {
        controller: tree.path(controller),
        node: tree.path(site.node),
        property: site.property.name.to_string(),
        file: location.file.to_string_lossy().into(),
        line: location.line(),
        conflict,
    }
}

/// By controller, and then by pin.
pub fn pins(tree: &Tree, report: &mut Report) -> Vec<PinInfo> {
    let devices = Devices::of(tree);
    let mut claims = pins::claims(&devices, report);
    claims.sort_by_cached_key(|claim| (claim.controller, natural_order(&claim.pin)));
    let contested: FxHashSet<_> =
        pins::conflicts(&devices, &claims).iter().map(|[it, _]| (it.controller, &it.pin)).collect();
    let info = |claim: &pins::Claim| {
        let conflict = contested.contains(&(claim.controller, &claim.pin));
        PinInfo {
            pin: claim.pin.to_string(),
            group: tree.path(claim.group),
            claim: claim_info(tree, claim.controller, claim.site, conflict),
        }
    };
    claims.iter().map(info).collect()
}

/// Puts `PA2` before `PA10`, and `0xfc` before `0x100`.
fn natural_order(pin: &str) -> (String, usize, String) {
    let stem = if pin.starts_with("0x") { "" } else { pin.trim_end_matches(char::is_numeric) };
    (stem.into(), pin.split(':').next().unwrap_or(pin).len(), pin.into())
}

/// By controller, and then by line.
pub fn gpios(tree: &Tree) -> Vec<GpioInfo> {
    let devices = Devices::of(tree);
    let mut claims = gpios::claims(&devices);
    claims.sort_by_key(|claim| (claim.controller, claim.line.clone()));
    let conflicts = gpios::conflicts(&devices, &claims);
    let contested: FxHashSet<_> =
        conflicts.iter().map(|[it, _]| (it.controller, &it.line)).collect();
    let mut lines = Vec::new();
    for claims in claims.chunk_by(|one, next| one.controller == next.controller) {
        let names: Vec<&str> = tree[claims[0].controller].strings("gpio-line-names").collect();
        lines.extend(claims.iter().map(|claim| {
            let conflict = contested.contains(&(claim.controller, &claim.line));
            let name = if let [line] = claim.line[..] { names.get(line as usize) } else { None };
            GpioInfo {
                gpio: claim.line.to_vec(),
                name: name.filter(|name| !name.is_empty()).map(|&name| name.into()),
                hog: claim.is_hog,
                claim: claim_info(tree, claim.controller, claim.site, conflict),
            }
        }));
    }
    lines
}
