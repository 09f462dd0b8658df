//! A FIT: from a source, from the options alone, or from a built one.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use super::numbers::hex;
use super::{auto, signing};
use crate::boot::Role;
use crate::cli::compat::call::Call;
use crate::cli::compat::getopt::Parsed;
use crate::cli::compat::{dtc, listing};
use crate::cli::terminal;
use crate::diagnostic::{Error, IoContext, Level, Policy, Report, Result, Rule};
use crate::dts;
use crate::fit::format::{DATA, DATA_PLACES};
use crate::fit::{Built, Fit, Layout};
use crate::ops::assemble::{assemble, rework, ImageOptions, Rework};
use crate::ops::open;
use crate::ops::source::{self, Draft};
use crate::payload::Turn;
use crate::tree::{NodeId, Tree};
use crate::uimage::Label;

pub fn make(flags: &Parsed, label: &Label, image: &Path, call: &mut Call) -> Result<()> {
    let options = ImageOptions {
        layout: layout(flags)?,
        signing: signing::options(flags)?,
        timestamp: Some(label.time),
        unpack: call.unpack(),
        ..ImageOptions::default()
    };
    let _turn = (!flags.has('f')).then(|| Turn::take(image)).transpose()?;
    match flags.last('f') {
        Some(source) => {
            let mut draft = draft(flags, label, source, image, call)?;
            stop_at_dangling_names(&draft.tree, call);
            prepare(&mut draft.tree, flags, &options, &mut call.report)?;
            replace(image, |output| assemble(draft, output, &options, &mut call.report))?;
        }
        None => {
            let mut built = open::fit(image)?;
            stop_at_dangling_names(&built.tree, call);
            prepare(&mut built.tree, flags, &options, &mut call.report)?;
            let how = Rework { new_layout: true, new_timestamp: flags.has('t') };
            replace(image, |output| {
                rework(&built, Draft::of_built(&built), how, output, &options, &mut call.report)
            })?;
        }
    }
    // What went into a pipe or a device cannot be read back.
    if !image.is_file() || is_device(image) {
        return Ok(());
    }
    let tree = Built::open(image)?.tree;
    if !flags.has('q') {
        terminal::print(&listing::of_fit(&tree))?;
    }
    terminal::print(signing::summary(&tree, image, &options.signing).as_bytes())
}

/// `-B` and `-p` count only beside `-E`, and 0 is as good as leaving them out.
fn layout(flags: &Parsed) -> Result<Layout> {
    let external = flags.has('E');
    let number = |letter| hex(flags, letter).map(|it| it.filter(|&number| external && number > 0));
    Ok(Layout { external, alignment: number('B')?, position: number('p')? })
}

fn draft(
    flags: &Parsed,
    label: &Label,
    source: &OsStr,
    image: &Path,
    call: &mut Call,
) -> Result<Draft> {
    if source != "auto" && source != "auto-conf" {
        return compile(flags, dtc::named(Some(source)), call);
    }
    if flags.last('d').is_some_and(|data| data == "/dev/null") && !flags.has('b') {
        call.skip_boot_rules();
    }
    auto::draft(flags, label, source == "auto-conf", image)
}

fn compile(flags: &Parsed, source: Option<&Path>, call: &mut Call) -> Result<Draft> {
    let words = shlex::bytes::split(flags.last('D').unwrap_or_default().as_bytes())
        .ok_or_else(|| Error::usage("a quotation in -D is not closed"))?;
    let words: Vec<OsString> = words.into_iter().map(OsString::from_vec).collect();
    call.has_read_stdin = source.is_none_or(|path| !path.is_file());
    // dtc's errors stop mkimage, so they are not softened as the boot rules are.
    let mut policy = Policy::default();
    if call.report.policy().lenient {
        policy.levels.push((Rule::ValueTruncated, Level::Warning));
    }
    let mut of_dtc = Report::new(policy);
    let compiled = dtc::compile_image(&words, source, &mut of_dtc);
    call.report.merge(of_dtc, None);
    let (compiled, options) = compiled?;
    // These options now serve only the boards that `mkfit,source` names.
    let options = dts::Options { include_dirs: options.include_dirs, ..dts::Options::default() };
    source::from_compiled(compiled, &options, &mut call.report)
}

/// As mkimage does, which looks at all roles but two. It also stops at dm-verity without `-E`.
fn stop_at_dangling_names(tree: &Tree, call: &mut Call) {
    let fit = Fit::new(tree);
    let roles =
        Role::ALL.into_iter().filter(|role| !matches!(role, Role::Setup | Role::Standalone));
    let mut names =
        roles.flat_map(|role| fit.configurations.iter().flat_map(move |it| it.names(role)));
    let mut stops = vec![Rule::DanglingDefault, Rule::BadVerity];
    if names.any(|name| fit.image(name).is_none()) {
        stops.push(Rule::MissingImage);
    }
    call.adjust(|policy| policy.levels.extend(stops.into_iter().map(|rule| (rule, Level::On))));
}

/// Refuses what mkimage refuses too, however lenient the boot rules are.
fn prepare(
    tree: &mut Tree,
    flags: &Parsed,
    options: &ImageOptions,
    report: &mut Report,
) -> Result<()> {
    report.gate()?;
    let fit = Fit::new(tree);
    let mut refuse =
        |node, message: String| report.add(tree.finding(Rule::Malformed, node, message));
    if !tree.root().has("description") {
        refuse(NodeId::ROOT, "the root node has no `description`".into());
    }
    if fit.images_node.is_none() {
        refuse(NodeId::ROOT, "there is no /images node".into());
    }
    for image in &fit.images {
        if !DATA_PLACES.iter().any(|place| image.node.has(place)) {
            refuse(image.id, format!("image `{}` has no `{DATA}`", image.name));
        }
    }
    signing::prepare(tree, flags, &options.signing, report)?;
    report.gate()
}

fn is_device(path: &Path) -> bool {
    path.parent()
        .is_some_and(|folder| ["/dev", "/dev/fd", "/proc/self/fd"].map(Path::new).contains(&folder))
}

/// Puts a file in the place of a symbolic link, as mkimage does, so the link's target stays as it was.
fn replace<T>(image: &Path, write: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
    if !image.is_symlink() || is_device(image) {
        return write(image);
    }
    let beside = image.with_file_name(".");
    let folder = tempfile::Builder::new().prefix(".mkfit-").tempdir_in(beside).writing(image)?;
    let waiting = folder.path().join("image");
    let written = write(&waiting)?;
    fs::rename(&waiting, image).writing(image)?;
    Ok(written)
}
