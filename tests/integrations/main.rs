//! The Yocto layer, the Buildroot tree, the release archive and the examples for make and CI.

#[path = "../support/mod.rs"]
mod support;

mod buildroot;
mod examples;
mod release;
mod yocto;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use support::{project, Scratch};

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn text_of(path: &str) -> String {
    fs::read_to_string(project(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}

/// A scratch folder that holds the files of these examples.
fn with_examples(names: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    for name in names {
        for entry in fs::read_dir(project("examples").join(name)).unwrap().map(Result::unwrap) {
            let path = Path::new(name).join(entry.file_name());
            if !path.to_string_lossy().contains(".itb") && entry.path().is_file() {
                scratch.write(path, fs::read(entry.path()).unwrap());
            }
        }
    }
    scratch
}

fn names_in(scratch: &Scratch, folder: &str) -> BTreeSet<String> {
    let entries = fs::read_dir(scratch.path(folder)).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

/// The names that `compat --install` gives links.
fn stand_ins() -> BTreeSet<String> {
    let scratch = Scratch::new();
    scratch.mkfit("compat --install links").ok();
    names_in(&scratch, "links")
}

fn files_below(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files_below(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_path_buf()],
    }
}

/// Recipes copy only some of the checkout. This fails if the compiler read a file outside those.
fn assert_enough_to_build(copied: &[&str]) {
    let root = project("").canonicalize().unwrap();
    let mut needed = vec![root.join("Cargo.toml"), root.join("Cargo.lock")];
    needed.extend(Some(root.join("build.rs")).filter(|script| script.exists()));
    for path in files_below(&root.join("src")) {
        let source = fs::read_to_string(&path).unwrap();
        let code = source.split("#[cfg(test)]\nmod tests").next().unwrap();
        for call in ["include_str!(", "include_bytes!("].iter().flat_map(|m| code.split(m).skip(1))
        {
            // With `concat!` the first string names a folder.
            let included = path.with_file_name(call.split('"').nth(1).unwrap());
            needed.extend(files_below(&included.canonicalize().unwrap()));
        }
        needed.push(path);
    }
    for path in needed {
        let is_copied = copied.iter().any(|name| path.starts_with(root.join(name)));
        assert!(is_copied, "{} is left out", path.display());
    }
}
