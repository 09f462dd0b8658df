//! Where Linux, U-Boot and barebox keep the files that their device trees include.

use std::path::{Path, PathBuf};

/// Where U-Boot and barebox keep their copies of Linux's device trees.
const COPIES_OF_LINUX: [&str; 2] = ["dts/upstream", "dts"];

/// The include folders of the project that `folder` lies in.
pub fn include_folders(folder: &Path) -> Vec<PathBuf> {
    let here = std::env::current_dir().unwrap_or_default();
    let absolute = here.join(folder).canonicalize().unwrap_or_default();
    let mut found = Vec::new();
    for top in absolute.ancestors() {
        let linux = top.join("scripts/dtc/include-prefixes");
        if linux.is_dir() {
            found.push(linux);
            break;
        }
        if top.join("include/dt-bindings").is_dir() {
            let below = absolute.strip_prefix(top).unwrap_or(Path::new(""));
            found.extend(usual_folders(top, below).into_iter().filter(|folder| folder.is_dir()));
        }
    }
    let shorten = |path: PathBuf| match path.strip_prefix(&here) {
        Ok(below) if folder.is_relative() => below.into(),
        _ => path,
    };
    found.into_iter().map(shorten).collect()
}

/// For a source in the folder `below` of a bootloader, or of a copy of Linux's device trees.
fn usual_folders(top: &Path, below: &Path) -> Vec<PathBuf> {
    let steps: Vec<&str> = below.iter().map_while(|step| step.to_str()).collect();
    let family = match steps[..] {
        ["arch", arch, ..] => top.join("arch").join(arch).join("dts"),
        ["src", arch, ..] => top.join("src").join(arch),
        _ => top.join("dts"),
    };
    let mut folders = vec![family.clone(), family.join("include")];
    folders.extend(["include", "dts/upstream/include", "src"].map(|name| top.join(name)));
    if let Some(arch) = architecture(below) {
        folders.extend(["dts", "include"].map(|name| top.join("arch").join(arch).join(name)));
        for copy in COPIES_OF_LINUX.map(|copy| top.join(copy)) {
            folders.push(copy.join("include"));
            folders.extend(source_folders(&copy.join("src"), arch));
        }
    }
    folders
}

/// A bootloader's name for the architecture of the sources in its folder `below`.
pub fn architecture(below: &Path) -> Option<&str> {
    let steps: Vec<&str> = below.iter().map_while(|step| step.to_str()).collect();
    match steps[..] {
        ["dts", "upstream", "src", "arm64", ..] | ["dts", "src", "arm64", ..] => Some("arm"),
        ["dts", "upstream", "src", arch, ..] | ["dts", "src", arch, ..] => Some(arch),
        ["arch", arch, "dts", ..] => Some(arch),
        _ => None,
    }
}

/// The `src` of a copy of Linux's device trees, then its vendors' folders in U-Boot's order.
pub fn source_folders(src: &Path, arch: &str) -> Vec<PathBuf> {
    let mut families = vec![src.join(arch)];
    if arch == "arm" {
        families.push(src.join("arm64"));
    }
    let mut folders = vec![src.to_path_buf()];
    for family in &families {
        let vendors = subfolders(family);
        let deeper: Vec<PathBuf> = vendors.iter().flat_map(|vendor| subfolders(vendor)).collect();
        folders.extend(vendors.into_iter().chain(deeper));
    }
    folders.extend(families);
    folders
}

fn subfolders(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let mut folders: Vec<PathBuf> = folders.map(|entry| entry.path()).collect();
    folders.sort();
    folders
}
