//! Finds the files of bindings: below the user's folders, and in an installed `dtschema` package.

use std::env;
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use crate::diagnostic::{Error, IoContext, Result, Rule};

/// Names the core schemas' folder; empty or `none` for no core schemas.
const CORE_VARIABLE: &str = "MKFIT_DTSCHEMA";
/// The file by which the core schemas are known.
pub const CORE_MARK: &str = "dt-core.yaml";

#[derive(Default)]
pub struct Files {
    pub roots: Vec<PathBuf>,
    /// In the order of the roots, and sorted below each.
    pub paths: Vec<PathBuf>,
    pub metadata: Vec<Metadata>,
    /// Links can lead to a folder twice, or in a circle.
    visited: FxHashSet<(u64, u64)>,
}

impl Files {
    pub fn find(roots: &[PathBuf]) -> Result<Self> {
        let mut files = Self::default();
        for root in roots {
            files.add_root(root)?;
        }
        if !roots.is_empty() && !files.paths.iter().any(|path| path.ends_with(CORE_MARK)) {
            if let Some(core) = installed_core()? {
                files.add_root(&core)?;
            }
        }
        Ok(files)
    }

    fn add_root(&mut self, root: &Path) -> Result<()> {
        let mut pending = vec![(root.to_path_buf(), fs::metadata(root).reading(root)?)];
        let (count_before, mut overlaps) = (self.paths.len(), false);
        while let Some((path, metadata)) = pending.pop() {
            if metadata.is_file() {
                self.paths.push(path);
                self.metadata.push(metadata);
            } else if self.visited.insert((metadata.dev(), metadata.ino())) {
                let start = pending.len();
                list(&path, &mut pending).reading(&path)?;
                pending[start..].sort_unstable_by(|a, b| b.0.as_os_str().cmp(a.0.as_os_str()));
            } else {
                overlaps = true;
            }
        }
        if self.paths.len() == count_before && !overlaps {
            let message =
                format!("{} holds no bindings: no file below it ends in .yaml", root.display());
            return Err(Error::new(Rule::Io, root, message));
        }
        self.roots.push(root.into());
        Ok(())
    }
}

/// Adds a folder's subfolders and bindings.
fn list(folder: &Path, found: &mut Vec<(PathBuf, Metadata)>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (name, kind) = (entry.file_name(), entry.file_type()?);
        let name = name.as_encoded_bytes();
        // A kernel build leaves these two kinds of YAML among the bindings.
        let is_built = name.starts_with(b"processed-schema") || name.ends_with(b".dt.yaml");
        let is_binding = name.ends_with(b".yaml") && !is_built;
        if name.starts_with(b".") || kind.is_file() && !is_binding {
            continue;
        }
        let metadata =
            if kind.is_symlink() { fs::metadata(entry.path()) } else { entry.metadata() };
        let wanted = metadata.ok().filter(|it| it.is_dir() || it.is_file() && is_binding);
        found.extend(wanted.map(|metadata| (entry.path(), metadata)));
    }
    Ok(())
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The folder of dt-schema's core schemas, if it can be found.
pub fn installed_core() -> Result<Option<PathBuf>> {
    let is_core = |folder: &PathBuf| folder.join(CORE_MARK).is_file();
    let Some(named) = env::var_os(CORE_VARIABLE).map(PathBuf::from) else {
        return Ok(package_folders().map(|folder| folder.join("dtschema/schemas")).find(is_core));
    };
    if matches!(named.to_str(), Some("" | "none")) {
        return Ok(None);
    }
    let core = [named.clone(), named.join("schemas"), named.join("dtschema/schemas")]
        .into_iter()
        .find(is_core);
    core.map(Some).ok_or_else(|| {
        let message =
            format!("{CORE_VARIABLE} names {}, which holds no {CORE_MARK}", named.display());
        Error::new(Rule::Io, &named, message)
    })
}

/// Where Python would look for a package, the user's most deliberate choice first.
fn package_folders() -> impl Iterator<Item = PathBuf> {
    let listed =
        |name| env::split_paths(&env::var_os(name).unwrap_or_default()).collect::<Vec<_>>();
    let mut prefixes = Vec::new();
    // The first may be our own stand-in.
    let scripts = listed("PATH").into_iter().map(|folder| folder.join("dt-validate"));
    for script in scripts.filter(|script| script.is_file()) {
        let programs = [script.canonicalize().ok(), interpreter(&script)].into_iter().flatten();
        prefixes
            .extend(programs.filter_map(|program| Some(program.parent()?.parent()?.to_owned())));
    }
    prefixes
        .extend(["VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONUSERBASE"].into_iter().filter_map(variable));
    prefixes.extend(variable("PIPX_HOME").map(|pipx| pipx.join("venvs/dtschema")));
    if let Some(local) = variable("HOME").map(|home| home.join(".local")) {
        let tools = ["share/pipx/venvs/dtschema", "pipx/venvs/dtschema", "share/uv/tools/dtschema"];
        prefixes.extend(tools.map(|tool| local.join(tool)));
        prefixes.push(local);
    }
    prefixes.extend(["/usr/local", "/usr"].map(PathBuf::from));
    let own = listed("PYTHONPATH").into_iter().filter(|folder| !folder.as_os_str().is_empty());
    own.chain(prefixes.into_iter().flat_map(|prefix| site_folders(&prefix)))
}

/// The program on a script's `#!` line.
fn interpreter(script: &Path) -> Option<PathBuf> {
    let mut start = Vec::new();
    File::open(script).ok()?.take(512).read_to_end(&mut start).ok()?;
    let line = String::from_utf8_lossy(start.strip_prefix(b"#!")?);
    line.split_whitespace().next().filter(|program| !program.ends_with("/env")).map(PathBuf::from)
}

/// The package folders of each Python below a prefix, newest first.
fn site_folders(prefix: &Path) -> Vec<PathBuf> {
    let libraries =
        ["lib", "lib64"].into_iter().filter_map(|lib| fs::read_dir(prefix.join(lib)).ok());
    let mut pythons: Vec<PathBuf> = (libraries.flatten().flatten())
        .filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"python3"))
        .map(|entry| entry.path())
        .collect();
    pythons.sort_by_key(|path| std::cmp::Reverse((path.as_os_str().len(), path.clone())));
    pythons
        .iter()
        .flat_map(|python| ["site-packages", "dist-packages"].map(|site| python.join(site)))
        .collect()
}

/// The folder of mkfit's caches.
pub fn cache_folder() -> Option<PathBuf> {
    let shared = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    variable("MKFIT_CACHE").or(shared.map(|folder| folder.join("mkfit")))
}
