//! One payload, with all that its file says about it.

use std::fmt::Display;
use std::path::PathBuf;

use super::Role;
use crate::content::{read_tree, Arch, Content, Examiner, ImageType, Kind, Os};
use crate::diagnostic::{Finding, Result, Rule};
use crate::payload::compress::Compression;
use crate::payload::Payload;
use crate::tree::{NodeId, Tree};

/// Where findings about something point.
#[derive(Clone)]
pub enum Origin<'a> {
    Node(&'a Tree, NodeId),
    File(PathBuf),
}

impl Origin<'_> {
    /// A finding about one of its labels, which a tree calls properties.
    pub fn finding(&self, rule: Rule, label: &str, message: impl Into<String>) -> Finding {
        match self {
            Self::Node(tree, node) => tree.finding_at(rule, *node, label, message),
            Self::File(path) => Finding::new(rule, message).in_file(path).about(label),
        }
    }

    pub fn file(&self) -> PathBuf {
        match self {
            Self::Node(tree, _) => tree.file(),
            Self::File(path) => path.clone(),
        }
    }
}

/// What a header or a node says. A label is `None` if it is missing, or names nothing known.
#[derive(Clone, Copy, Default)]
pub struct Labels {
    pub kind: Option<ImageType>,
    pub arch: Option<Arch>,
    pub os: Option<Os>,
    pub compression: Option<Compression>,
    pub load: Option<u64>,
    pub entry: Option<u64>,
}

impl Labels {
    /// The compression that the loader undoes. Linux unpacks its ramdisk itself.
    pub fn packing(&self) -> Option<Compression> {
        match (self.kind, self.compression) {
            (Some(ImageType::Ramdisk), _) | (_, Some(Compression::None)) => None,
            (_, compression) => compression,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Use {
    pub role: Role,
    /// The plan has a kernel, so `bootm` loads it. SPL is far less strict.
    pub with_kernel: bool,
}

pub struct Part<'a> {
    /// Such as `kernel-1`; no other part of the file has it.
    pub name: String,
    /// What messages call it, such as "image `kernel-1`" or "the kernel".
    pub title: String,
    pub origin: Origin<'a>,
    pub labels: Labels,
    pub stored: Payload,
    /// Where it lies in the file, if that is known.
    pub offset: Option<u64>,
    /// It lies inside the kernel, and the loader knows nothing of it.
    pub is_carried: bool,
    pub content: Content,
    pub is_encrypted: bool,
    /// It is encrypted, or will be before it is written.
    pub has_cipher: bool,
    /// Each way that any plan uses it.
    pub uses: Vec<Use>,
}

impl<'a> Part<'a> {
    /// A part of a file that names none, and so has one for each role.
    pub fn in_role(
        role: Role,
        origin: Origin<'a>,
        labels: Labels,
        stored: Payload,
        examiner: &Examiner,
    ) -> Result<Self> {
        Ok(Self {
            name: role.property().into(),
            title: format!("the {}", if role == Role::Fdt { "DTB" } else { role.property() }),
            origin,
            labels,
            content: examiner.examine(&stored, labels.kind, labels.packing())?,
            stored,
            offset: None,
            is_carried: false,
            is_encrypted: false,
            has_cipher: false,
            uses: vec![Use { role, with_kernel: true }],
        })
    }

    /// A finding about one of its labels, or its `data`. The message begins with its title.
    pub fn finding(&self, rule: Rule, label: &str, predicate: impl Display) -> Finding {
        let finding = self.origin.finding(rule, label, format!("{} {predicate}", self.title));
        match self.origin {
            Origin::Node(..) => finding,
            Origin::File(_) => finding.about(format!("{} {label}", self.name)),
        }
    }

    /// What a message about another part calls it.
    pub fn mention(&self) -> String {
        self.title.trim_start_matches("image ").into()
    }

    pub fn is(&self, kind: ImageType) -> bool {
        self.labels.kind == Some(kind)
    }

    pub fn is_kernel(&self) -> bool {
        self.is(ImageType::Kernel) || self.is(ImageType::KernelNoload)
    }

    pub fn is_linux(&self) -> bool {
        self.labels.os == Some(Os::Linux)
    }

    pub fn is_overlay(&self) -> bool {
        self.content.board().is_some_and(|board| board.is_overlay)
    }

    pub fn packing(&self) -> Option<Compression> {
        self.labels.packing()
    }

    /// Where it is loaded, unless it runs wherever it lies.
    pub fn address(&self) -> Option<u64> {
        if self.is(ImageType::KernelNoload) || self.has_placeholder_address() {
            return None;
        }
        self.labels.load
    }

    /// Rockchip's own U-Boot takes such an address to mean the one in its environment.
    pub fn has_placeholder_address(&self) -> bool {
        matches!(self.labels.load, Some(0xffff_ff00..=0xffff_ffff))
    }

    /// A multi-file image has a few zeros in the place of a ramdisk that it lacks.
    pub fn is_filler(&self) -> bool {
        self.stored.len() <= 8
    }

    /// Its size once it is loaded, as far as that is known.
    pub fn loaded_size(&self) -> u64 {
        self.content.size.unwrap_or(self.stored.len())
    }

    /// Its loaded size is what a trailer says, which is wrong for padded or joined files.
    pub fn has_only_stated_size(&self) -> bool {
        self.content.is_partial && self.packing().is_some()
    }

    pub fn has_role(&self, role: Role) -> bool {
        self.uses.iter().any(|used| used.role == role)
    }

    pub fn bootm_loads_as(&self, role: Role) -> bool {
        self.uses.contains(&Use { role, with_kernel: true })
    }

    /// Whether `bootm` starts it: as a plan's kernel or, if no plan has it, by its name.
    pub fn is_started(&self) -> bool {
        match self.labels.kind {
            Some(_) => self.is_kernel() && (self.has_role(Role::Kernel) || self.uses.is_empty()),
            None => self.has_role(Role::Kernel),
        }
    }

    /// Whether `bootm` stops if its labels are wrong.
    pub fn is_essential(&self) -> bool {
        self.is_started() || self.bootm_loads_as(Role::Fdt) || self.bootm_loads_as(Role::Ramdisk)
    }

    /// Its whole tree, if it is a sound DTB. Findings about that name its own file, or `FILE#part`.
    pub fn device_tree(&self) -> Result<Option<Tree>> {
        if !matches!(self.content.kind, Kind::DeviceTree(_)) {
            return Ok(None);
        }
        let container = self.origin.file();
        let file: PathBuf = match self.stored.files().next() {
            Some(own) if own != container => own.into(),
            _ => format!("{}#{}", container.display(), self.name).into(),
        };
        // The loader got a tree from it, so it has unpacked it, whatever the label says.
        read_tree(&self.content.within(&self.stored), true, &file)
    }
}
