//! What a binding declares for all to use: the types of properties, and compatible strings.

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::implied::{first_item, is_about_text};
use super::yaml::MAX_DEPTH;
use crate::bindings::kind::{Extent, Kind, Rank, Shape, Width};

/// These serve as the fallback of many devices, so they do not select a device's binding.
const GENERIC: [&str; 3] = ["simple-bus", "simple-mfd", "syscon"];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Subject<'a> {
    Named(&'a str),
    Matching(&'a str),
}

pub enum Declaration<'a> {
    Typed(Kind, Option<Shape>),
    /// It has the type of this other property.
    Like(&'a str),
}

pub fn types(binding: &Value) -> Vec<(Subject<'_>, Declaration<'_>)> {
    let mut search =
        Search { binding, followed: FxHashSet::default(), visits: 0, found: Vec::new() };
    search.node(binding, 0);
    search.found
}

struct Search<'a> {
    binding: &'a Value,
    /// A schema behind a local `$ref` is read once for each subject; a node's, once in all.
    followed: FxHashSet<(Option<Subject<'a>>, &'a str)>,
    visits: usize,
    found: Vec<(Subject<'a>, Declaration<'a>)>,
}

fn branches(schema: &Value) -> impl Iterator<Item = &Value> {
    ["allOf", "oneOf", "anyOf"].into_iter().filter_map(|key| schema.get(key)?.as_array()).flatten()
}

fn is_node(schema: &Value) -> bool {
    schema["type"] == "object"
        || ["properties", "patternProperties", "additionalProperties"]
            .iter()
            .any(|key| schema.get(key).is_some())
}

impl<'a> Search<'a> {
    /// No `$ref` is followed after this many schemas, far more than the largest real binding has.
    const MAX_VISITS: usize = 200_000;

    fn node(&mut self, schema: &'a Value, depth: usize) {
        for inner in schema.get("additionalProperties").into_iter().chain(branches(schema)) {
            self.node(inner, depth + 1);
        }
        let members =
            |keyword| schema.get(keyword).and_then(Value::as_object).into_iter().flatten();
        for (name, member) in members("properties").filter(|(name, _)| !name.starts_with('$')) {
            self.member(Subject::Named(name), member, depth + 1);
        }
        for (pattern, member) in members("patternProperties") {
            self.member(Subject::Matching(pattern), member, depth + 1);
        }
    }

    fn member(&mut self, subject: Subject<'a>, schema: &'a Value, depth: usize) {
        self.visits += 1;
        if !schema.is_object() || depth > 2 * MAX_DEPTH {
            return;
        }
        let reference = schema["$ref"].as_str().unwrap_or_default();
        if let Some(target) = reference.strip_prefix('#').and_then(|to| self.binding.pointer(to)) {
            let key = ((!is_node(target)).then_some(subject), reference);
            if self.visits < Self::MAX_VISITS && self.followed.insert(key) {
                self.member(subject, target, depth + 1);
            }
        }
        if is_node(schema) {
            return self.node(schema, depth);
        }
        branches(schema).for_each(|branch| self.member(subject, branch, depth + 1));
        if let Some(kind) =
            Kind::referred_to_by(reference).or_else(|| implied_kind(subject, schema))
        {
            let shape = if kind.is_table() { shape(schema) } else { None };
            self.found.push((subject, Declaration::Typed(kind, shape)));
        } else if reference.contains("/properties/") && !reference.starts_with('#') {
            let other = reference.rsplit('/').next().unwrap_or_default();
            self.found.push((subject, Declaration::Like(other)));
        }
    }
}

fn implied_kind(subject: Subject, schema: &Value) -> Option<Kind> {
    let (Subject::Named(name) | Subject::Matching(name)) = subject;
    if schema["type"] == "boolean" {
        Some(Kind::Flag)
    } else if is_about_text(first_item(schema.get("items")?)) {
        Some(Kind::Strings { unique: false })
    } else if name.ends_with("-microvolt") {
        Some(Kind::Numbers(Width { signed: true, ..Width::CELL }, Rank::Matrix))
    } else {
        (name.ends_with("-hz") && !name.starts_with("opp"))
            .then_some(Kind::Numbers(Width::CELL, Rank::Matrix))
    }
}

fn shape(schema: &Value) -> Option<Shape> {
    let extent = |schema: &Value| {
        let count = |key: &str| schema[key].as_u64().map(|n| n.try_into().unwrap_or(u32::MAX));
        match schema["items"].as_array().map(|items| items.len() as u32) {
            Some(listed) => Extent(count("minItems").unwrap_or(listed), listed),
            None => Extent(count("minItems").unwrap_or(1), count("maxItems").unwrap_or(0)),
        }
    };
    let row = schema.get("items");
    row.or(schema.get("minItems")).or(schema.get("maxItems"))?;
    Some(Shape {
        rows: extent(schema),
        columns: row.map(first_item).map(extent).unwrap_or_default(),
    })
}

/// The strings and the patterns that appear anywhere in a schema.
#[derive(Default)]
pub struct Compatibles<'a> {
    pub strings: Vec<&'a str>,
    pub patterns: Vec<&'a str>,
}

impl<'a> Compatibles<'a> {
    /// Those that a binding mentions for any node, which counts as documenting them.
    pub fn mentioned(binding: &'a Value) -> Self {
        let mut found = Self::default();
        found.gather(binding, false);
        found.patterns.retain(|pattern| is_specific(pattern));
        found
    }

    /// The strings that select a binding which has no `select`.
    pub fn selecting(binding: &'a Value) -> Vec<&'a str> {
        let mut found = Self::default();
        found.gather(&binding["properties"]["compatible"], true);
        found.strings.sort_unstable();
        found.strings.dedup();
        if found.strings.len() + found.patterns.len() > 1 {
            found.strings.retain(|string| !GENERIC.contains(string));
        }
        found.strings
    }

    /// Strings of which a node must have one to pass `select`, if that is plain to see.
    pub fn needed_by(select: &'a Value) -> Option<Vec<&'a str>> {
        select["required"].as_array()?.iter().find(|name| *name == "compatible")?;
        let wanted = &select["properties"]["compatible"]["contains"];
        let choices = wanted["enum"].as_array().map(Vec::as_slice);
        choices
            .or(wanted.get("const").map(std::slice::from_ref))?
            .iter()
            .map(Value::as_str)
            .collect()
    }

    fn gather(&mut self, value: &'a Value, inside: bool) {
        for item in value.as_array().into_iter().flatten() {
            self.gather(item, inside);
        }
        for (key, value) in value.as_object().into_iter().flatten() {
            match (key.as_str(), value) {
                ("const", Value::String(string)) if inside => self.strings.push(string),
                ("pattern", Value::String(pattern)) if inside => {
                    let is_plain = !pattern.contains(['^', '$', '[', '(', '{']);
                    if is_plain { &mut self.strings } else { &mut self.patterns }.push(pattern);
                }
                ("enum", Value::Array(all)) if inside => {
                    self.strings.extend(all.iter().filter_map(Value::as_str));
                }
                _ => self.gather(value, inside || key == "compatible"),
            }
        }
    }
}

/// A pattern with a wildcard, or one that only spells out the alphabet, documents no device.
fn is_specific(pattern: &str) -> bool {
    pattern.starts_with('^')
        && pattern.ends_with('$')
        && !pattern.starts_with("^[a-zA-Z0-9][")
        && !pattern.contains(".*")
        && !pattern.contains(".+")
}
