//! What this board's U-Boot is built with.

use std::collections::HashSet;

use crate::boot::{BootFile, Loader, Origin, Target, UbootConfig};
use crate::diagnostic::{Finding, Rule};
use crate::payload::compress::Compression;

pub struct Features<'a> {
    target: &'a Target,
    pub config: &'a UbootConfig,
    /// The file is for SPL, which has options of its own.
    for_spl: bool,
    reported: HashSet<String>,
}

impl<'a> Features<'a> {
    /// `None` unless its `.config` is known.
    pub fn of(target: &'a Target, file: &BootFile) -> Option<Self> {
        let config = target.uboot.as_ref()?;
        let is_for_spl = |plan| target.loader_of(file.format, plan) == Some(Loader::Spl);
        let for_spl = target.loader == Some(Loader::Spl)
            || config.has("SPL")
                && file.plans.iter().any(is_for_spl)
                && !file.plans.iter().any(|plan| plan.has_kernel);
        Some(Self { target, config, for_spl, reported: HashSet::new() })
    }

    /// What this loader calls one of U-Boot's options. SPL reads only its own.
    fn own_name(&self, option: &str) -> String {
        let renamed_pss = self.config.has("RSASSA_PSS") || self.config.turns_off("RSASSA_PSS");
        match option {
            "FIT" if self.for_spl => "SPL_LOAD_FIT".into(),
            "OF_LIBFDT_OVERLAY" if self.for_spl => "SPL_LOAD_FIT_APPLY_OVERLAY".into(),
            "FIT_RSASSA_PSS" if renamed_pss && !self.for_spl => "RSASSA_PSS".into(),
            "FIT_RSASSA_PSS" if self.for_spl && self.config.has("SPL_RSASSA_PSS") => {
                "SPL_RSASSA_PSS".into()
            }
            _ if self.for_spl => format!("SPL_{option}"),
            _ => option.into(),
        }
    }

    /// The usual SPL unpacks nothing else, whatever is turned on; its walk says so.
    pub fn has_option_for(&self, compression: Compression) -> bool {
        !self.for_spl || self.target.spl_has_compression(compression)
    }

    /// Without signature support, SPL does not look at hashes either.
    pub fn checks_hashes(&self) -> bool {
        !self.for_spl || self.has("FIT_SIGNATURE")
    }

    pub fn has(&self, option: &str) -> bool {
        let (config, name) = (self.config, self.own_name(option));
        // Older releases build these in, with no option.
        let is_built_in =
            matches!(option, "CRC32" | "MD5" | "SHA1" | "SHA256" | "LEGACY_IMAGE_FORMAT")
                && !config.turns_off(&name)
                && !config.has("TOOLS_MD5");
        config.has(&name) || is_built_in
    }

    /// A finding at `label` of `origin`, for the first that needs an option which is off.
    pub fn need(
        &mut self,
        option: &str,
        origin: &Origin,
        label: &str,
        what: &str,
    ) -> Option<Finding> {
        if self.has(option) || !self.reported.insert(option.into()) {
            return None;
        }
        let (name, loader) = (self.own_name(option), if self.for_spl { "SPL" } else { "U-Boot" });
        let subject = match origin {
            Origin::Node(tree, node) => tree.path(*node),
            Origin::File(path) => path.display().to_string(),
        };
        let message =
            format!("{subject} needs {what}, and this {loader} is built without CONFIG_{name}");
        let help = format!("turn it on in {}, or do without", self.config.path.display());
        Some(origin.finding(Rule::UbootLacks, label, message).about(option).help(help))
    }
}
