//! Puts a failure into a sentence.

use rustc_hash::FxHashSet;

use super::failure::{Failure, Problem};
use super::suggest::known_names;
use super::Validation;
use crate::bindings::decode::{Instance, Unreadable, NODE_NAME};
use crate::bindings::kind::Kind;
use crate::bindings::schema::{Bounds, JsonType, Keyword, Literal, Schema};
use crate::diagnostic::{counted, did_you_mean, listed, nearest, Finding, Rule};
use crate::tree::NodeId;

const MOST_LISTED: usize = 8;

struct Sentence {
    rule: Rule,
    text: String,
    help: Option<String>,
}

impl Sentence {
    fn new(rule: Rule, text: String) -> Self {
        Self { rule, text, help: None }
    }

    fn help(self, help: Option<String>) -> Self {
        Self { help, ..self }
    }
}

impl Validation<'_> {
    /// The finding belongs to the node that the binding was selected for, and points at the fault.
    pub(super) fn explain(&self, failure: &Failure, selected: NodeId) -> Finding {
        let node = self.objects.all[failure.place.node].id;
        let path = self.tree.path(selected);
        let Sentence { rule, mut text, help } = self.sentence(failure, node == selected);
        if node != selected {
            let inner = self.tree.path(node);
            text = format!("in `{}`, {text}", inner[path.len()..].trim_start_matches('/'));
        }
        let finding = match (failure.instance, &failure.problem) {
            (Instance::Node(child), Problem::Unexpected { .. } | Problem::Name) => {
                self.tree.finding(rule, self.objects.all[child].id, text)
            }
            _ => self.tree.finding_at(rule, node, failure.place.property.unwrap_or_default(), text),
        };
        let named = match &failure.problem {
            Problem::Missing(names) => names.join(" "),
            Problem::Needs(name) => name.to_string(),
            _ => String::new(),
        };
        let property = finding.subject.as_deref().unwrap_or_default();
        let below = &finding.node.as_deref().unwrap_or(&path)[path.len()..];
        let subject = format!("{below} {property} {named}").trim().to_string();
        finding.on_node(path).about(subject).maybe_help(help)
    }

    fn sentence(&self, failure: &Failure, is_selected: bool) -> Sentence {
        let (it, subject) = (failure.instance, subject(failure, is_selected));
        let name = failure.place.property.unwrap_or_default();
        match (&failure.problem, it) {
            (Problem::Unexpected { schema, .. }, _) => self.unexpected(failure, schema),
            (Problem::Forbidden, _) => Sentence::new(
                Rule::BindingUnknownProperty,
                format!("{subject} is not allowed here"),
            ),
            (Problem::Name, _) => Sentence::new(
                Rule::BindingUnknownProperty,
                format!("the name `{name}` is not allowed here"),
            ),
            (_, Instance::Unreadable(Unreadable::Undeclared)) => self.undeclared(name),
            (_, Instance::Unreadable(Unreadable::WrongSize(kind, length))) => {
                let held = counted(length, "byte");
                let text = format!("{subject} must be {kind}, but holds {held} of something else");
                Sentence::new(Rule::BindingValue, text)
            }
            (Problem::Missing(names), _) => self.missing(failure, names),
            (Problem::Needs(other), _) => Sentence::new(
                Rule::BindingMissingProperty,
                format!("`{name}` needs `{other}` beside it"),
            ),
            (problem, _) => {
                let text = format!("{subject} {}", self.wrong_value(problem, it));
                Sentence::new(Rule::BindingValue, text).help(self.hint(|| value_help(problem, it)))
            }
        }
    }

    /// What is wrong with a value, in words that follow its name.
    fn wrong_value(&self, problem: &Problem, it: Instance) -> String {
        let wants = |wanted: String| format!("must be {wanted}, but is {it}");
        match problem {
            Problem::Repeats => repetition(it),
            Problem::Kind(Kind::Strings { unique: true }) if it.repeated().is_some() => {
                repetition(it)
            }
            Problem::Kind(Kind::Address) if matches!(it, Instance::Table(..)) => {
                "has more cells in an entry than an address and a size can".into()
            }
            Problem::Kind(kind) if it.is(*kind) => format!("is out of range for {kind}"),
            Problem::Kind(kind) => wants(kind.to_string()),
            Problem::Type(types) => {
                wants(alternatives(types.iter().filter_map(|&one| type_name(one))))
            }
            Problem::Bits(bits) => format!("must be {bits} bits wide, but is {}", it.bits()),
            Problem::NotAmong(all) => wants(alternatives(all)),
            Problem::Range(least, most) => {
                wants(range(least.map(Literal::Number), most.map(Literal::Number)))
            }
            Problem::MultipleOf(unit) => wants(format!("a multiple of {unit}")),
            Problem::Pattern(pattern) => {
                format!("must match `{}`, but is {it}", self.library().pattern(*pattern).source)
            }
            Problem::Length(bounds) => {
                wants(format!("{} long", amount(*bounds, "character", "characters")))
            }
            Problem::Count(bounds) => wrong_count(*bounds, it),
            Problem::MemberCount(bounds) => {
                format!("must have {}", amount(*bounds, "member", "properties and children"))
            }
            Problem::Lacks(wanted, times) => self.lacks(wanted, *times),
            Problem::SeveralForms(forms) => self.several_forms(forms, it),
            Problem::Excluded(schema) => self.excluded(schema, it),
            // `sentence` has words of its own for those that are not about a value.
            Problem::NoForm(_)
            | Problem::Unexpected { .. }
            | Problem::Forbidden
            | Problem::Name
            | Problem::Missing(_)
            | Problem::Needs(_) => "fits none of the forms that its binding allows".into(),
        }
    }

    fn lacks(&self, wanted: &Schema, times: Bounds) -> String {
        let item = self.gist(wanted).unwrap_or("the item that its binding describes".into());
        if times.least == 1 && times.most == u64::MAX {
            format!("must include {item}")
        } else {
            format!("must include {item} {}", amount(times, "time", "times"))
        }
    }

    fn several_forms(&self, forms: &[&Schema], it: Instance) -> String {
        match forms.iter().map(|form| self.gist(form)).collect::<Option<Vec<_>>>() {
            Some(gists) if it.count().is_none() => {
                format!("may have only one of {}", listed(gists, MOST_LISTED))
            }
            _ => "fits several forms in its binding, which allows exactly one".into(),
        }
    }

    fn excluded(&self, schema: &Schema, it: Instance) -> String {
        let verb = if matches!(it, Instance::Node(_)) { "have" } else { "be" };
        match self.gist(schema) {
            Some(gist) => format!("must not {verb} {gist}"),
            None => "has a form that its binding rules out".into(),
        }
    }

    fn undeclared(&self, name: &str) -> Sentence {
        let near =
            self.hint(|| self.bindings.properties.nearest(name, self.library().typed_names()));
        Sentence::new(
            Rule::BindingUnknownProperty,
            format!("no binding declares a property `{name}` and its type"),
        )
        .help(near.map(|near| format!("did you mean `{near}`?")))
    }

    fn unexpected(&self, failure: &Failure, schema: &Schema) -> Sentence {
        let name = failure.place.property.unwrap_or_default();
        let what =
            if matches!(failure.instance, Instance::Node(_)) { "child node" } else { "property" };
        Sentence::new(
            Rule::BindingUnknownProperty,
            format!("the {what} `{name}` is not one that the binding allows"),
        )
        .help(self.hint(|| self.intended(name, schema)))
    }

    fn intended(&self, name: &str, schema: &Schema) -> Option<String> {
        let (names, prefixes) = known_names(schema, self.library());
        let vendors = prefixes.iter().filter_map(|prefix| prefix.strip_suffix(','));
        match name.split_once(',') {
            _ if names.contains(&name) => Some(
                "the binding allows it only for other devices, or with other properties".into(),
            ),
            Some((vendor, _)) if names.len() < vendors.clone().count() => {
                let near = nearest(vendor, vendors).map(|near| format!("; did you mean `{near}`?"));
                Some(format!("`{vendor}` is not a known vendor prefix{}", near.unwrap_or_default()))
            }
            _ => did_you_mean(name, names),
        }
    }

    fn missing(&self, failure: &Failure, names: &[&str]) -> Sentence {
        let present = self.objects.all[failure.place.node].members.iter().map(|member| member.name);
        let is_declared = |name: &&str| self.library().named_type(name).is_some();
        let misspelt = self.hint(|| nearest(names[0], present.filter(|name| !is_declared(name))));
        let wanted = alternatives(names.iter().map(|name| format!("`{name}`")));
        Sentence::new(Rule::BindingMissingProperty, format!("{wanted} is required, but missing"))
            .help(
                misspelt.map(|misspelt| {
                    format!("the node has `{misspelt}`; did you mean `{}`?", names[0])
                }),
            )
    }

    /// What a simple schema asks for, in a few words.
    fn gist(&self, schema: &Schema) -> Option<String> {
        schema.0.iter().find_map(|keyword| match keyword {
            Keyword::Required(names) => Some(
                names
                    .iter()
                    .map(|name| format!("`{}`", name.text))
                    .collect::<Vec<_>>()
                    .join(" with "),
            ),
            Keyword::Among(all) => Some(alternatives(all)),
            Keyword::Pattern(pattern) => {
                Some(format!("a match of `{}`", self.library().pattern(*pattern).source))
            }
            Keyword::Contains(inner, _) => Some(format!("a list with {}", self.gist(inner)?)),
            Keyword::Any(forms) | Keyword::One(forms) => forms
                .iter()
                .map(|form| self.gist(form))
                .collect::<Option<Vec<_>>>()
                .map(alternatives),
            _ => None,
        })
    }
}

fn subject(failure: &Failure, is_selected: bool) -> String {
    let Some(name) = failure.place.property else {
        return if is_selected { "this node" } else { "the node" }.into();
    };
    let is_number = failure.instance.number().is_some();
    match failure.place.indexes[..] {
        _ if name == NODE_NAME => "the node's name".into(),
        [] => format!("`{name}`"),
        [0] if failure.instance.text().is_some()
            && !name.ends_with('s')
            && name != "compatible" =>
        {
            format!("`{name}`")
        }
        [index] if is_number => format!("number {} of `{name}`", index + 1),
        [index] => format!("entry {} of `{name}`", index + 1),
        [row, column, ..] => format!("cell {} in entry {} of `{name}`", column + 1, row + 1),
    }
}

fn repetition(it: Instance) -> String {
    match it.repeated() {
        Some(item) if item.text().is_some() => format!("lists {item} twice"),
        Some(_) => "lists an entry twice".into(),
        None => "repeats an entry".into(),
    }
}

fn wrong_count(bounds: Bounds, it: Instance) -> String {
    let (one, many) = match it {
        Instance::Texts(_) => ("string", "strings"),
        Instance::Numbers(numbers) if numbers.width.bytes == 4 => ("cell", "cells"),
        _ => ("entry", "entries"),
    };
    format!("must have {}, but has {}", amount(bounds, one, many), it.count().unwrap_or(0))
}

fn value_help(problem: &Problem, it: Instance) -> Option<String> {
    match problem {
        Problem::Kind(kind) if !it.is(*kind) => {
            let bits = kind.width().bytes * 8;
            let is_numeric =
                it.json_type() == Some(JsonType::Number) || matches!(it, Instance::Numbers(_));
            (is_numeric && bits != 32).then(|| format!("write `/bits/ {bits} <…>`"))
        }
        Problem::NotAmong(all) => {
            let texts = all.iter().filter_map(|one| match one {
                Literal::Text(text) => Some(&**text),
                _ => None,
            });
            did_you_mean(it.text()?, texts)
        }
        _ => None,
    }
}

fn type_name(json_type: JsonType) -> Option<&'static str> {
    match json_type {
        JsonType::Node => Some("a node"),
        JsonType::List => Some("a list"),
        JsonType::Text => Some("a string"),
        JsonType::Number => Some("one number"),
        JsonType::Flag => Some("a flag with no value"),
        JsonType::Null => None,
    }
}

/// `a`, `a or b`, `a, b or c`, or the first few of many.
fn alternatives<T: ToString>(all: impl IntoIterator<Item = T>) -> String {
    let mut seen = FxHashSet::default();
    let all: Vec<_> =
        all.into_iter().map(|one| one.to_string()).filter(|one| seen.insert(one.clone())).collect();
    match &all[..] {
        [] => "absent".into(),
        [only] => only.clone(),
        [rest @ .., last] if rest.len() < MOST_LISTED => format!("{} or {last}", rest.join(", ")),
        _ => format!("one of {}", listed(&all, MOST_LISTED)),
    }
}

fn range<T: std::fmt::Display + PartialEq>(least: Option<T>, most: Option<T>) -> String {
    match (least, most) {
        (Some(least), Some(most)) if least == most => least.to_string(),
        (Some(least), Some(most)) => format!("{least} to {most}"),
        (Some(least), None) => format!("at least {least}"),
        (None, Some(most)) => format!("at most {most}"),
        (None, None) => "any number of".into(),
    }
}

fn amount(Bounds { least, most }: Bounds, one: &str, many: &str) -> String {
    let (least, most) = ((least > 0).then_some(least), (most < u64::MAX).then_some(most));
    format!("{} {}", range(least, most), if most.or(least) == Some(1) { one } else { many })
}
