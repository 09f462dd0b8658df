//! Compiles a source as U-Boot's makefiles do.
//!
//! They do more than call cpp and dtc. They append one `-u-boot.dtsi`, chosen by the board's name
//! or its `.config`; they make every option a macro, and generate a few `headers`; and each folder
//! of sources adds flags for dtc, which `makefile` reads. Nothing need have been built.

mod headers;
mod makefile;

use std::path::{Path, PathBuf};

use crate::boot::UbootConfig;
use crate::diagnostic::{listed, Advice, Error, Report, Result, Rule};
use crate::dtb::WriteOptions;
use crate::dts::{self, project};

const ADDITION: &str = "u-boot.dtsi";

/// How one source is compiled.
pub struct Recipe {
    pub options: dts::Options,
    pub layout: WriteOptions,
    /// The files that it follows from.
    pub inputs: Vec<PathBuf>,
}

/// U-Boot's sources, as one `.config` has them built.
struct UbootTree<'a> {
    top: PathBuf,
    arch: &'a str,
    config: &'a UbootConfig,
}

impl Recipe {
    /// Adds U-Boot's ways to what the user has asked for.
    pub fn of_uboot(self, config: &UbootConfig, source: &Path, is_overlay: bool) -> Result<Self> {
        let Self { mut options, layout, mut inputs } = self;
        let tree = UbootTree::find(config, source)?;
        let makefile = tree.makefile_of(source);
        let flags = makefile::dtc_flags(&makefile, source, config)?;
        inputs.push(config.path.clone());
        inputs.extend(makefile.is_file().then_some(makefile));

        options.boot_cpu.get_or_insert(0);
        options.symbols |= flags.symbols || is_overlay || config.has("OF_LIBFDT_OVERLAY");
        options.defines.insert(0, "__ASSEMBLY__".into());
        options.include_dirs.extend(tree.include_folders(source));
        options.generated = headers::generated(&tree.top, tree.arch, config);
        let macros = tree.top.join("include/linux/kconfig.h");
        options.prepended = vec![if macros.is_file() { macros } else { headers::OPTIONS.into() }];
        if !is_overlay {
            options.appended.splice(..0, tree.additions(source));
        }
        Ok(Self { options, layout: merged(layout, flags.layout), inputs })
    }
}

/// The user's sizes outrank U-Boot's.
fn merged(asked: WriteOptions, usual: WriteOptions) -> WriteOptions {
    let either = |asked, usual| if asked > 0 { asked } else { usual };
    let free_space = if asked.padding > 0 || asked.minimum_size > 0 { asked } else { usual };
    WriteOptions {
        spare_reservations: either(asked.spare_reservations, usual.spare_reservations),
        alignment: either(asked.alignment, usual.alignment),
        ..free_space
    }
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new(""))
}

/// Makes a path relative, if it lies below the working folder.
fn shortened(path: &Path) -> PathBuf {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path).into()
}

/// A folder and those above it.
fn upwards(folder: &Path) -> Vec<PathBuf> {
    let real = Path::new(".").join(folder).canonicalize().unwrap_or_default();
    real.ancestors().map(Path::to_path_buf).collect()
}

fn own_sources(top: &Path, arch: &str) -> PathBuf {
    top.join("arch").join(arch).join("dts")
}

fn addition_for(name: &str) -> String {
    format!("{name}-{ADDITION}")
}

fn board_addition(source: &Path) -> String {
    addition_for(&source.file_stem().unwrap_or_default().to_string_lossy())
}

impl<'a> UbootTree<'a> {
    /// Around the source, or else around the `.config`; a build folder has a link named `source`.
    fn find(config: &'a UbootConfig, source: &Path) -> Result<Self> {
        let refuse = |message: String| Error::new(Rule::Malformed, &config.path, message);
        let arch = config.text("SYS_ARCH").ok_or_else(|| {
            refuse(format!(
                "{} is not U-Boot's whole .config: it has no CONFIG_SYS_ARCH",
                config.path.display()
            ))
        })?;
        let build = folder_of(&config.path);
        let starts = [folder_of(source), &build.join("source"), build].map(upwards);
        let is_top = |top: &&PathBuf| own_sources(top, arch).is_dir();
        let top = starts.iter().flatten().find(is_top).ok_or_else(|| {
            let message = format!("U-Boot's sources were not found: no folder above this source or the .config has arch/{arch}/dts");
            Error::new(Rule::MissingFile, source, message)
        })?;
        Ok(Self { top: shortened(top), arch, config })
    }

    fn include_folders(&self, source: &Path) -> Vec<PathBuf> {
        let (top, own) = (&self.top, own_sources(&self.top, self.arch));
        let mut folders = vec![
            folder_of(&self.config.path).join("include"),
            top.join("include"),
            own.with_file_name("include"),
            top.join("dts/upstream/include"),
            folder_of(source).into(),
            own.clone(),
            own.join("include"),
        ];
        folders.extend(project::source_folders(&top.join("dts/upstream/src"), self.arch));
        folders
    }

    /// Each architecture of Linux's sources has one; all other sources go by U-Boot's own folder's.
    fn makefile_of(&self, source: &Path) -> PathBuf {
        let is_family = |folder: &PathBuf| folder_of(folder).ends_with("dts/upstream/src");
        let family = upwards(folder_of(source)).into_iter().find(is_family);
        family
            .map_or_else(|| own_sources(&self.top, self.arch), |it| shortened(&it))
            .join("Makefile")
    }

    /// The most specific `-u-boot.dtsi` that there is, then the files that the `.config` names.
    fn additions(&self, source: &Path) -> Vec<PathBuf> {
        let families = ["SYS_SOC", "SYS_CPU", "SYS_VENDOR"].map(|name| self.config.text(name));
        let mut names = vec![board_addition(source)];
        names.extend(families.into_iter().flatten().map(addition_for));
        names.push(ADDITION.into());
        let own = own_sources(&self.top, self.arch);
        let first = names.iter().map(|name| own.join(name)).find(|path| path.is_file());
        let named = self.config.text("DEVICE_TREE_INCLUDES").unwrap_or_default();
        first.into_iter().chain(named.split_whitespace().map(PathBuf::from)).collect()
    }
}

/// What U-Boot's makefiles would have appended to a source that was compiled without them.
pub enum LeftOut {
    File(PathBuf),
    /// One of this folder's, if the `.config` names its SoC, CPU or vendor.
    OneOf(PathBuf),
}

impl LeftOut {
    /// `read` are the files that went into the tree.
    pub fn of(source: &Path, read: &[PathBuf]) -> Option<Self> {
        let folders = upwards(folder_of(source));
        let own = folders.iter().find_map(|top| {
            Some(own_sources(top, project::architecture(folders[0].strip_prefix(top).ok()?)?))
        })?;
        let file = shortened(&own).join(board_addition(source));
        if file.is_file() {
            let is_read = read.iter().any(|other| other.file_name() == file.file_name());
            return (!is_read).then_some(Self::File(file));
        }
        let has_one = read.iter().any(|file| is_addition(file));
        (!has_one).then(|| Self::OneOf(shortened(&own)))
    }

    /// One note for all the sources of a run.
    pub fn note<'a>(all: impl Iterator<Item = &'a Self>, report: &mut Report) {
        let (mut files, mut folders) = (Vec::new(), Vec::new());
        for left_out in all {
            match left_out {
                Self::File(file) => files.push(file.display()),
                Self::OneOf(folder) if !folders.contains(&folder) => folders.push(folder),
                Self::OneOf(_) => {}
            }
        }
        let text = if !files.is_empty() {
            format!("U-Boot's own build appends {}, which this one leaves out", listed(files, 3))
        } else if let Some(folder) = folders.into_iter().find(|folder| has_additions(folder)) {
            format!("U-Boot's own build may append a -{ADDITION} from {}, for the board's SoC, CPU or vendor", folder.display())
        } else {
            return;
        };
        report.note(text, &[Advice::CompileAsUboot]);
    }
}

fn is_addition(file: &Path) -> bool {
    file.as_os_str().as_encoded_bytes().ends_with(ADDITION.as_bytes())
}

/// barebox has the same folders, but no such files.
fn has_additions(folder: &Path) -> bool {
    let mut entries = folder.read_dir().into_iter().flatten().flatten();
    entries.any(|entry| is_addition(&entry.path()))
}
