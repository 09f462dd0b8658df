//! What the rules look at, and where their findings go.

use std::collections::HashMap;
use std::hash::Hash;

use crate::bindings::Bindings;
use crate::boot::{BootFile, Part, Target};
use crate::check::boot::Recompile;
use crate::check::findings::Findings;
use crate::content::Unpack;
use crate::diagnostic::{Finding, Report, Rule};
use crate::fit::{Configuration, Fit, Image, Placement};
use crate::sign::IncompleteNodes;
use crate::tree::{NodeId, Tree};

pub struct Subject<'a> {
    pub fit: &'a Fit<'a>,
    pub target: &'a Target,
    /// Unknown if the image could not be laid out.
    pub placement: Option<&'a Placement>,
    pub unpack: Unpack,
    /// It is finished: nothing will be hashed, encrypted or signed after these rules.
    pub built: bool,
    /// Signatures are being verified, whether or not it has any.
    pub verifies_signatures: bool,
    pub incomplete_nodes: IncompleteNodes,
    pub bindings: Option<&'a Bindings>,
    pub recompile: Option<Recompile<'a>>,
}

pub(super) struct Context<'a> {
    pub subject: &'a Subject<'a>,
    pub fit: &'a Fit<'a>,
    pub tree: &'a Tree,
    pub target: &'a Target,
    pub file: &'a BootFile<'a>,
    /// What each image was lowered to.
    pub parts: &'a HashMap<NodeId, &'a Part<'a>>,
    pub report: &'a mut Report,
    pub found: Findings,
}

impl<'a> Context<'a> {
    pub fn images(&self) -> impl Iterator<Item = Image<'a>> + 'a {
        self.fit.images.iter().copied()
    }

    pub fn configurations(&self) -> impl Iterator<Item = Configuration<'a>> + 'a {
        self.fit.configurations.iter().copied()
    }

    pub fn part(&self, image: Image) -> &'a Part<'a> {
        self.parts[&image.id]
    }

    /// A finding at an image's property, whose message begins with the image's name.
    pub fn about(
        &self,
        rule: Rule,
        image: Image,
        property: &str,
        predicate: impl std::fmt::Display,
    ) -> Finding {
        self.tree.finding_at(
            rule,
            image.id,
            property,
            format!("image `{}` {predicate}", image.name),
        )
    }

    pub fn add(&mut self, finding: Finding) {
        self.found.add(finding);
    }

    /// Adds one finding for all the configurations that give the same key.
    pub fn add_shared(
        &mut self,
        key: impl Hash,
        configuration: Configuration,
        finding: impl FnOnce() -> Finding,
    ) {
        self.found.add_shared(key, Some(configuration.name), finding);
    }
}
