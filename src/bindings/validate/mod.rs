//! Picks the bindings for each node of a tree, applies them, and reports what fails.
//!
//! A node gets the binding that owns its `compatible`, and each whose `select` it fits. `evaluate`
//! applies one and gives a list of `Failure`s, within a budget of steps, so that a runaway binding
//! costs only itself. What a disabled node or an overlay may leave open is dropped. `simplify`
//! reduces the rest to the causes, and `explain` puts each into a sentence.

mod evaluate;
mod evaluated;
mod explain;
mod failure;
mod misspellings;
mod simplify;
mod suggest;

use std::cell::Cell;

use rustc_hash::FxHashSet;

use self::evaluate::{Evaluator, Runaway};
use self::failure::Failure;
use self::misspellings::Misspellings;
use super::decode::{Instance, Object, Objects, OVERLAY};
use super::library::{BindingId, Library};
use super::schema::{Keyword, Schema, Word};
use super::scope::Scope;
use super::Bindings;
use crate::diagnostic::{Finding, Report, Rule};
use crate::tree::{NodeId, Tree};

/// The findings of one node under one binding that are put into words.
const MAX_FINDINGS: usize = 200;
/// Each takes time in the size of the bindings, so only a tree's first findings get a hint.
const MAX_HINTS: usize = 100;
/// Marks a binding that ran away on this tree.
const GIVEN_UP: u64 = u64::MAX;

struct Validation<'a> {
    bindings: &'a Bindings,
    tree: &'a Tree,
    scope: &'a Scope,
    objects: &'a Objects<'a>,
    evaluator: Evaluator<'a>,
    /// The steps that each binding has taken.
    steps: Vec<u64>,
    misspellings: Misspellings,
    /// The properties that have a finding, by node.
    faulted: FxHashSet<(usize, &'a str)>,
    hints: Cell<usize>,
}

pub fn validate(bindings: &Bindings, tree: &Tree, scope: &Scope, report: &mut Report) {
    let library = &bindings.library;
    let objects = &Objects::decode(tree, library);
    let steps = vec![0; library.index.bindings.count()];
    let mut validation = Validation {
        bindings,
        tree,
        scope,
        objects,
        evaluator: Evaluator::new(library, objects),
        steps,
        misspellings: Misspellings::default(),
        faulted: FxHashSet::default(),
        hints: Cell::new(0),
    };
    for (place, object) in objects.all.iter().enumerate() {
        if !(objects.is_overlay && is_scaffolding(tree, object.id)) {
            validation.node(place, object, report);
        }
    }
}

/// The nodes of an overlay that stand for nodes of its base, or hold those that do.
fn is_scaffolding(tree: &Tree, node: NodeId) -> bool {
    node == NodeId::ROOT || tree[node].name == OVERLAY || tree.child(node, OVERLAY).is_some()
}

impl<'a> Validation<'a> {
    fn library(&self) -> &'a Library {
        &self.bindings.library
    }

    fn hint<T>(&self, search: impl FnOnce() -> Option<T>) -> Option<T> {
        if self.hints.replace(self.hints.get() + 1) >= MAX_HINTS {
            return None;
        }
        search()
    }

    fn node(&mut self, place: usize, object: &'a Object, report: &mut Report) {
        self.evaluator.selected = object.id;
        let library = self.library();
        let index = &library.index;
        let entries = || object.compatible.iter().filter_map(|string| library.compatible(string));
        let mut tried: Vec<_> = entries().flat_map(|entry| &entry.candidates).copied().collect();
        tried.sort_unstable();
        tried.dedup();
        let owners = entries().map(|entry| &entry.owners).find(|owners| !owners.is_empty());
        let owner = owners.and_then(|owners| self.best_owner(owners, object));
        // In an overlay, the rest of such a node is in the base, and only that says what it is.
        let is_patch = self.objects.has_fragments && object.compatible.is_empty();
        tried.extend(&index.always_tried);
        if self.scope.only_owner {
            tried.clear();
        }
        for &id in owner.iter().chain(&tried) {
            let binding = library.binding(id);
            if self.scope.takes(&binding.id) && !(is_patch && binding.select.is_some()) {
                self.apply(id, place, report);
            }
        }
        if self.scope.is_whole() {
            self.find_faults_of_no_binding(place, object, report);
        }
    }

    fn find_faults_of_no_binding(&mut self, place: usize, object: &Object, report: &mut Report) {
        if self.library().index.has_core {
            self.find_wrong_sizes(place, object, report);
        } else {
            self.find_misspellings(object, report);
        }
        if !self.bindings.files.is_empty() && report.wants(Rule::UndocumentedCompatible) {
            self.find_undocumented(object, report);
        }
    }

    /// Where bindings share a string, the first whose `compatible` takes the node's whole list.
    fn best_owner(&mut self, owners: &[BindingId], object: &'a Object) -> Option<BindingId> {
        let library = self.library();
        let takes_list = |&id: &BindingId| {
            let Schema(keywords) = library.schema(library.binding(id).schema);
            let list = keywords.iter().find_map(|keyword| match keyword {
                Keyword::Members(members) => members.get(Word::hash("compatible"), "compatible"),
                _ => None,
            });
            let passes = |evaluator: &mut Evaluator<'a>| {
                list.is_some_and(|list| evaluator.passes(list, Instance::Texts(&object.compatible)))
            };
            self.metered(id, passes).is_ok_and(|passes| passes == Some(true))
        };
        let best = if owners.len() > 1 { owners.iter().copied().find(takes_list) } else { None };
        best.or(owners.first().copied())
    }

    /// Runs `work` on a binding's own budget; `None` if that binding has been given up.
    fn metered<T>(
        &mut self,
        id: BindingId,
        work: impl FnOnce(&mut Evaluator<'a>) -> T,
    ) -> Result<Option<T>, Runaway> {
        let steps = &mut self.steps[id as usize];
        if *steps == GIVEN_UP {
            return Ok(None);
        }
        self.evaluator.steps = *steps;
        let outcome = work(&mut self.evaluator);
        *steps = self.evaluator.steps;
        self.evaluator.runaway.take().map_or(Ok(Some(outcome)), Err)
    }

    fn apply(&mut self, id: BindingId, place: usize, report: &mut Report) {
        let library = self.library();
        let binding = library.binding(id);
        let outcome = self.metered(id, |evaluator| {
            let select = binding.select.map(|select| library.schema(select));
            if select.is_some_and(|select| {
                evaluator.verdict(select, Instance::Node(place)) != Some(true)
            }) {
                return Vec::new();
            }
            evaluator.failures(library.schema(binding.schema), place)
        });
        match outcome {
            Ok(Some(failures)) if !failures.is_empty() => self.report(id, place, failures, report),
            Ok(_) => {}
            Err(runaway) => self.give_up(id, runaway, report),
        }
    }

    fn report(
        &mut self,
        id: BindingId,
        place: usize,
        mut failures: Vec<Failure<'a>>,
        report: &mut Report,
    ) {
        let (binding, object) = (self.library().binding(id), &self.objects.all[place]);
        failures.retain(|failure| {
            let says_disabled =
                failure.judged_node().is_some_and(|node| self.objects.all[node].says_disabled);
            let is_excused = (object.is_disabled || says_disabled) && failure.is_incompleteness();
            !(is_excused || self.objects.has_fragments && failure.may_be_mended())
        });
        let source = match self.bindings.file_of(binding) {
            Some(file) => format!("the binding is {}", file.display()),
            None => "the binding is built in, and follows the Devicetree Specification".into(),
        };
        for failure in simplify::simplify(failures).iter().take(MAX_FINDINGS) {
            self.faulted.extend(failure.place.property.map(|name| (failure.place.node, name)));
            // The base bindings reach most nodes from the root, which is of no interest to anyone.
            let owner =
                if binding.file.is_some() { object } else { &self.objects.all[failure.place.node] };
            report.add(self.explain(failure, owner.id).with_binding(&binding.id).help(&source));
        }
    }

    fn give_up(&mut self, id: BindingId, runaway: Runaway, report: &mut Report) {
        self.steps[id as usize] = GIVEN_UP;
        let cause = match runaway {
            Runaway::Depth => "its `$ref`s lead in a circle, or too deep".into(),
            Runaway::Steps => "it takes far too many steps".into(),
            Runaway::Pattern(id) => {
                format!("the pattern `{}` takes too long", self.library().pattern(id).source)
            }
        };
        let binding = self.library().binding(id);
        let file = self.bindings.file_of(binding).map_or_else(|| self.tree.file(), Into::into);
        report.add(
            Finding::new(Rule::BrokenBinding, format!("{} cannot be applied: {cause}", binding.id))
                .in_file(file),
        );
    }

    /// A value of an impossible size is wrong even where no binding of its node speaks of it.
    fn find_wrong_sizes(&self, place: usize, object: &Object, report: &mut Report) {
        let wrong_sizes =
            object.members.iter().filter_map(|member| Some((member.name, member.wrong_size?)));
        for (name, kind) in wrong_sizes
            .filter(|&(name, _)| !self.faulted.contains(&(place, name)))
            .take(MAX_FINDINGS)
        {
            let message = format!("`{name}` has the wrong size for its type, which is {kind}");
            report.add(self.tree.finding_at(Rule::BindingValue, object.id, name, message));
        }
    }

    fn find_misspellings(&mut self, object: &Object, report: &mut Report) {
        let misspellings = object
            .members
            .iter()
            .filter_map(|member| Some((member.name, self.misspellings.meant(member, object)?)));
        for (name, meant) in misspellings.take(MAX_FINDINGS) {
            let message = format!("`{name}` is not a standard property; did you mean `{meant}`?");
            report.add(
                self.tree
                    .finding_at(Rule::BindingUnknownProperty, object.id, name, message)
                    .with_binding(misspellings::BINDING),
            );
        }
    }

    fn find_undocumented(&self, object: &Object, report: &mut Report) {
        let library = self.library();
        for string in
            object.compatible.iter().filter(|string| !library.documents(string)).take(MAX_FINDINGS)
        {
            let message = format!("no binding documents the compatible \"{string:.200}\"");
            let near =
                self.hint(|| self.bindings.compatibles.nearest(string, library.compatibles()));
            let finding = self.tree.finding_at(
                Rule::UndocumentedCompatible,
                object.id,
                "compatible",
                message,
            );
            report.add(finding.maybe_help(near.map(|near| format!("did you mean `{near}`?"))));
        }
    }
}
