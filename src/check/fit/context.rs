//! What the rules look at, and where their findings go.

use std::collections::HashMap;
use std::hash::Hash;
use std::rc::Rc;

use rayon::prelude::*;

use super::content::{self, Content, Contents};
use super::memory_map::MemoryMap;
use super::Target;
use crate::check::bindings::Bindings;
use crate::diagnostic::{Finding, Report, Result, Rule, Severity};
use crate::fit::{Configuration, Fit, Image, Role};
use crate::tree::{NodeId, Tree};

/// With a thousand boards, one habit must not fill the screen.
const MOST_WARNINGS_OF_A_RULE: usize = 10;

/// Gives an image's tree as compiled from its source, so that findings can point at lines.
pub type Recompile<'a> = &'a (dyn Fn(NodeId) -> Option<Tree> + Sync);

pub struct Subject<'a> {
    pub fit: &'a Fit<'a>,
    pub target: &'a Target,
    /// The size of the file, once that is known.
    pub size: Option<u64>,
    /// It is finished: nothing will be hashed, encrypted or signed after these rules.
    pub built: bool,
    /// Signatures are being verified, whether or not it has any.
    pub verifies_signatures: bool,
    pub bindings: Option<&'a Bindings>,
    pub recompile: Option<Recompile<'a>>,
}

pub(super) struct Context<'a> {
    pub subject: &'a Subject<'a>,
    pub fit: &'a Fit<'a>,
    pub tree: &'a Tree,
    pub target: &'a Target,
    pub contents: Rc<Contents>,
    pub maps: Rc<Vec<MemoryMap<'a>>>,
    pub report: &'a mut Report,
    /// For each image, its roles, each with whether a configuration with a kernel uses it so.
    uses: HashMap<NodeId, Vec<(Role, bool)>>,
    pending: Vec<Finding>,
}

impl<'a> Context<'a> {
    pub fn new(subject: &'a Subject<'a>, report: &'a mut Report) -> Result<Self> {
        let fit = subject.fit;
        let contents = content::examine_all(fit)?;
        let maps = fit
            .configurations
            .par_iter()
            .map(|&configuration| MemoryMap::of(fit, configuration, &contents))
            .collect::<Vec<_>>()
            .into();
        let mut uses: HashMap<NodeId, Vec<_>> = HashMap::new();
        for &configuration in &fit.configurations {
            for (role, image) in fit.roles(configuration) {
                let (known, this) =
                    (uses.entry(image.id).or_default(), (role, configuration.has_kernel()));
                if !known.contains(&this) {
                    known.push(this);
                }
            }
        }
        Ok(Self {
            subject,
            fit,
            tree: fit.tree,
            target: subject.target,
            contents: contents.into(),
            maps,
            report,
            uses,
            pending: Vec::new(),
        })
    }

    pub fn images(&self) -> impl Iterator<Item = Image<'a>> + 'a {
        self.fit.images.iter().copied()
    }

    pub fn configurations(&self) -> impl Iterator<Item = Configuration<'a>> + 'a {
        self.fit.configurations.iter().copied()
    }

    pub fn content(&self, image: Image) -> &Content {
        &self.contents[&image.id]
    }

    fn uses(&self, image: Image) -> &[(Role, bool)] {
        self.uses.get(&image.id).map_or(&[], Vec::as_slice)
    }

    pub fn has_role(&self, image: Image, role: Role) -> bool {
        self.uses(image).iter().any(|used| used.0 == role)
    }

    /// Whether `bootm` loads it in this role. SPL is far less strict.
    pub fn bootm_loads(&self, image: Image, role: Role) -> bool {
        self.uses(image).contains(&(role, true))
    }

    /// Whether `bootm` starts it: as a configuration's kernel or, without one, by its name.
    pub fn is_started(&self, image: Image) -> bool {
        match image.kind() {
            Some(_) => {
                image.is_kernel()
                    && (self.has_role(image, Role::Kernel) || self.uses(image).is_empty())
            }
            None => self.has_role(image, Role::Kernel),
        }
    }

    /// Whether `bootm` stops if its description is wrong.
    pub fn is_essential(&self, image: Image) -> bool {
        self.is_started(image)
            || self.bootm_loads(image, Role::Fdt)
            || self.bootm_loads(image, Role::Ramdisk)
    }

    /// A finding at an image's property, whose message begins with the image's name.
    pub fn about(
        &self,
        rule: &'static Rule,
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
        self.pending.push(finding);
    }

    /// Adds an error where the board surely stops, and a warning otherwise.
    pub fn add_graded(&mut self, surely_stops: bool, finding: Finding) {
        self.add(finding.with_severity(if surely_stops {
            Severity::Error
        } else {
            Severity::Warning
        }));
    }

    /// Adds one finding for all the configurations that give the same key.
    pub fn add_shared<K: Hash + Eq>(
        &mut self,
        seen: &mut HashMap<K, usize>,
        key: K,
        configuration: Configuration,
        finding: impl FnOnce(&Self) -> Finding,
    ) {
        let place = *seen.entry(key).or_insert(self.pending.len());
        if place == self.pending.len() {
            self.pending.push(finding(self));
        }
        let subjects = &mut self.pending[place].seen_in;
        if subjects.last().is_none_or(|last| last != configuration.name) {
            subjects.push(configuration.name.into());
        }
    }

    /// Hands one rule's findings to the report.
    pub fn flush(&mut self) {
        let (warnings, errors): (Vec<_>, Vec<_>) =
            self.pending.drain(..).partition(|finding| finding.severity == Severity::Warning);
        let mut warnings = warnings.into_iter();
        errors
            .into_iter()
            .chain(warnings.by_ref().take(MOST_WARNINGS_OF_A_RULE))
            .for_each(|finding| self.report.add(finding));
        // A baseline must see each finding, or a new one could hide in the count.
        if self.report.policy().baseline.is_some() {
            warnings.by_ref().for_each(|finding| self.report.add(finding));
        }
        let Some(mut last) = warnings.next() else { return };
        let others: Vec<String> =
            warnings.map(|finding| finding.node.unwrap_or_default()).collect();
        if !others.is_empty() {
            last.seen_in = last.node.iter().cloned().chain(others).collect();
        }
        self.report.add(last);
    }
}
