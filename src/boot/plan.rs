//! A file as a loader sees it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Appended, Origin, Part, Role};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileFormat {
    Fit,
    /// A uImage.
    Legacy,
    /// No header at all: whatever loads it jumps into it.
    Bare,
}

pub struct BootFile<'a> {
    pub format: FileFormat,
    pub path: PathBuf,
    /// Unknown if it could not be laid out.
    pub size: Option<u64>,
    /// How much of that is the header: for a FIT, its tree with any data inside it.
    pub header_size: u64,
    pub is_signed: bool,
    /// Scripts also use multi-file images as plain archives, so it may never be booted.
    pub may_be_archive: bool,
    /// All of them, also those that no plan uses.
    pub parts: Vec<Arc<Part<'a>>>,
    pub plans: Vec<BootPlan<'a>>,
}

/// One way to boot a file: a FIT's configuration, or all of any other file.
pub struct BootPlan<'a> {
    /// Only a configuration has one.
    pub name: Option<&'a str>,
    pub origin: Origin<'a>,
    /// In the order of `Role::ALL`. A role is left out if one of its parts does not exist.
    pub parts: Vec<(Role, Arc<Part<'a>>)>,
    /// It is for `bootm`. Others are for SPL, or add overlays or scripts.
    pub has_kernel: bool,
    /// It asks for a DTB, whether or not that exists.
    pub names_dtb: bool,
    /// What the plan itself gives the kernel, beside what its DTB holds.
    pub command_line: Option<&'a str>,
    /// How the kernel carries a DTB of its own, if it does.
    pub appended: Option<Appended>,
}

/// Where findings point, for a file whose parts have no nodes.
pub struct Origins<'a> {
    pub kernel: Origin<'a>,
    pub dtb: Origin<'a>,
    pub ramdisk: Origin<'a>,
}

impl Origins<'_> {
    pub fn in_file(path: &Path) -> Self {
        let origin = || Origin::File(path.into());
        Self { kernel: origin(), dtb: origin(), ramdisk: origin() }
    }
}

impl<'a> BootFile<'a> {
    /// A file with one plan, to which `add` adds the parts.
    pub fn with_one_plan(format: FileFormat, path: &Path, size: u64) -> Self {
        let origin = Origin::File(path.into());
        let plan = BootPlan {
            name: None,
            origin,
            parts: Vec::new(),
            has_kernel: false,
            names_dtb: false,
            command_line: None,
            appended: None,
        };
        Self {
            format,
            path: path.into(),
            size: Some(size),
            header_size: 0,
            is_signed: false,
            may_be_archive: false,
            parts: Vec::new(),
            plans: vec![plan],
        }
    }

    pub fn add(&mut self, role: Role, part: Part<'a>) {
        let part = Arc::new(part);
        self.parts.push(part.clone());
        self.plans.iter_mut().for_each(|plan| plan.add(role, part.clone()));
    }

    pub fn parts(&self) -> impl Iterator<Item = &Part<'a>> {
        self.parts.iter().map(Arc::as_ref)
    }

    /// Advice to change a label, in this format's terms.
    pub fn relabel(&self, label: &str, value: &str) -> String {
        match self.format {
            FileFormat::Fit => format!("write `{label} = \"{value}\";`"),
            _ => format!("make the header's {label} `{value}`"),
        }
    }
}

impl<'a> BootPlan<'a> {
    pub fn add(&mut self, role: Role, part: Arc<Part<'a>>) {
        self.has_kernel |= role == Role::Kernel;
        self.names_dtb |= role == Role::Fdt;
        let place = self.parts.partition_point(|(other, _)| *other as usize <= role as usize);
        self.parts.insert(place, (role, part));
    }

    pub fn in_role(&self, role: Role) -> impl Iterator<Item = &Part<'a>> {
        self.parts.iter().filter(move |(own, _)| *own == role).map(|(_, part)| part.as_ref())
    }

    pub fn first(&self, role: Role) -> Option<&Part<'a>> {
        self.in_role(role).next()
    }

    /// What messages call it.
    pub fn title(&self) -> String {
        self.name.map_or("the file".into(), |name| format!("configuration `{name}`"))
    }
}
