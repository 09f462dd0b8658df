//! Turns expanded documents into compiled schemas, following each `$ref` once.

use rustc_hash::FxHashMap;
use serde_json::{Map, Value};

use super::document::Document;
use super::lint;
use crate::bindings::kind::Kind;
use crate::bindings::pattern::Pattern;
use crate::bindings::schema::*;

/// A `$ref` that leads nowhere.
pub struct Dangling {
    pub document: usize,
    pub written: String,
    /// The `$id` that it names, and whether a document has it.
    pub id: String,
    pub id_exists: bool,
}

pub struct Lowering<'a> {
    documents: &'a [Document],
    by_id: FxHashMap<&'a str, usize>,
    /// Every schema that has a number, with its document.
    wanted: Vec<(usize, &'a Value)>,
    schema_ids: FxHashMap<*const Value, SchemaId>,
    soundness: FxHashMap<*const Value, bool>,
    pattern_ids: FxHashMap<&'a str, PatternId>,
    current: usize,
    pub patterns: Vec<Pattern>,
    pub dangling: Vec<Dangling>,
}

impl<'a> Lowering<'a> {
    pub fn new(documents: &'a [Document]) -> Self {
        Self {
            documents,
            by_id: documents.iter().map(|document| document.id.as_str()).zip(0..).collect(),
            wanted: Vec::new(),
            schema_ids: FxHashMap::default(),
            soundness: FxHashMap::default(),
            pattern_ids: FxHashMap::default(),
            current: 0,
            patterns: Vec::new(),
            dangling: Vec::new(),
        }
    }

    /// Gives a schema its number. `lower` compiles it later.
    pub fn want(&mut self, document: usize, schema: &'a Value) -> SchemaId {
        *self.schema_ids.entry(schema).or_insert_with(|| {
            self.wanted.push((document, schema));
            self.wanted.len() as SchemaId - 1
        })
    }

    /// The schema of this number, if there is one. Compiling it may give numbers to more.
    pub fn lower(&mut self, id: usize) -> Option<Schema> {
        let &(document, schema) = self.wanted.get(id)?;
        self.current = document;
        Some(self.schema(schema))
    }

    pub fn pattern(&mut self, source: &'a str) -> PatternId {
        *self.pattern_ids.entry(source).or_insert_with(|| {
            self.patterns.push(Pattern::new(source));
            self.patterns.len() as PatternId - 1
        })
    }

    /// The keywords are ordered so that the cheap ones fail first.
    fn schema(&mut self, schema: &'a Value) -> Schema {
        let mut keywords = Vec::new();
        match schema {
            Value::Bool(false) => keywords.push(Keyword::Never),
            Value::Object(map) => {
                keywords.extend(map.get("type").and_then(JsonType::parse).map(Keyword::Type));
                keywords.extend(map.get("required").map(words).map(Keyword::Required));
                keywords.extend(schema["$ref"].as_str().map(|to| self.reference(to)));
                self.about_values(map, &mut keywords);
                self.about_lists(map, &mut keywords);
                self.about_nodes(map, &mut keywords);
                self.combinations(map, &mut keywords);
            }
            _ => {}
        }
        Schema(keywords)
    }

    fn optional(&mut self, schema: Option<&'a Value>) -> Schema {
        schema.map(|schema| self.schema(schema)).unwrap_or_default()
    }

    fn list(&mut self, schemas: &'a Value) -> Vec<Schema> {
        schemas.as_array().into_iter().flatten().map(|schema| self.schema(schema)).collect()
    }

    fn reference(&mut self, written: &str) -> Keyword {
        let (address, pointer) = written.split_once('#').unwrap_or((written, ""));
        let id = resolve(&self.documents[self.current].id, address);
        let document = self.by_id.get(id.as_str()).copied();
        let target = document.and_then(|document| {
            let schema = self.documents[document].schema.pointer(pointer)?;
            // A pointer can lead below an unknown keyword, where nothing has been checked yet.
            let is_sound = pointer.is_empty()
                || *self.soundness.entry(schema).or_insert_with(|| lint::check(schema).is_ok());
            is_sound.then(|| self.want(document, schema))
        });
        match (Kind::referred_to_by(written), target) {
            (Some(kind), definition) => Keyword::Typed(kind, definition),
            (None, Some(target)) => Keyword::Ref(target),
            (None, None) => {
                let id_exists = document.is_some() || address.ends_with("/types.yaml");
                let written = written.into();
                self.dangling.push(Dangling { document: self.current, written, id, id_exists });
                Keyword::Skipped
            }
        }
    }

    fn about_values(&mut self, map: &'a Map<String, Value>, keywords: &mut Vec<Keyword>) {
        let count = |key| map.get(key).and_then(Value::as_u64);
        keywords.extend(count("typeSize").map(Keyword::Bits));
        keywords.extend(map.get("const").map(|value| Keyword::Among(vec![literal(value)])));
        let choices = map.get("enum").and_then(Value::as_array);
        keywords.extend(choices.map(|all| Keyword::Among(all.iter().map(literal).collect())));
        let limit = |key, round: fn(f64) -> f64, step: i128| {
            let value = map.get(key)?;
            Some(whole(value).or(value.as_f64().map(|n| round(n) as i128))?.saturating_add(step))
        };
        let least = limit("minimum", f64::ceil, 0).max(limit("exclusiveMinimum", f64::floor, 1));
        let most = [limit("maximum", f64::floor, 0), limit("exclusiveMaximum", f64::ceil, -1)];
        let most = most.into_iter().flatten().min();
        keywords.extend(least.or(most).map(|_| Keyword::Range(Box::new((least, most)))));
        keywords.extend(count("multipleOf").map(Keyword::MultipleOf));
        keywords.extend(bounds(map, "minLength", "maxLength").map(Keyword::Length));
        let pattern = map.get("pattern").and_then(Value::as_str);
        keywords.extend(pattern.map(|source| Keyword::Pattern(self.pattern(source))));
    }

    fn about_lists(&mut self, map: &'a Map<String, Value>, keywords: &mut Vec<Keyword>) {
        keywords.extend(bounds(map, "minItems", "maxItems").map(Keyword::Count));
        if map.get("uniqueItems").is_some_and(|unique| *unique == true) {
            keywords.push(Keyword::Unique);
        }
        keywords.extend(map.get("items").map(|items| {
            let rest = map.get("additionalItems").or(map.get("unevaluatedItems"));
            let rest = if items.is_array() { rest } else { Some(items) };
            Keyword::Items(self.list(items), self.optional(rest))
        }));
        if let Some(item) = map.get("contains") {
            let count = |key, default| map.get(key).and_then(Value::as_u64).unwrap_or(default);
            let times =
                Bounds { least: count("minContains", 1), most: count("maxContains", u64::MAX) };
            keywords.push(Keyword::Contains(self.schema(item), times));
        }
    }

    fn about_nodes(&mut self, map: &'a Map<String, Value>, keywords: &mut Vec<Keyword>) {
        let entries = |key| map.get(key).and_then(Value::as_object).into_iter().flatten();
        keywords.extend(bounds(map, "minProperties", "maxProperties").map(Keyword::MemberCount));
        for (name, needs) in entries("dependentRequired") {
            keywords.push(Keyword::Needs(Word::new(name), words(needs)));
        }
        let mut named: Vec<_> = entries("properties")
            .map(|(name, schema)| (Word::new(name), self.schema(schema)))
            .collect();
        named.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let patterned: Vec<_> = entries("patternProperties")
            .map(|(source, schema)| (self.pattern(source), self.schema(schema)))
            .collect();
        let others = self.optional(map.get("additionalProperties"));
        if named.len() + patterned.len() + others.0.len() > 0 {
            let bits = named.iter().fold(0, |bits, (word, _)| bits | Word::bit(word.hash));
            let initials =
                patterned.iter().map(|&(id, _)| self.patterns[id as usize].initial()).collect();
            let members = Members { named, bits, patterned, initials, others };
            keywords.push(Keyword::Members(Box::new(members)));
        }
        for (name, schema) in entries("dependentSchemas") {
            keywords.push(Keyword::When(Word::new(name), self.schema(schema)));
        }
        keywords.extend(map.get("propertyNames").map(|names| Keyword::Names(self.schema(names))));
    }

    fn combinations(&mut self, map: &'a Map<String, Value>, keywords: &mut Vec<Keyword>) {
        keywords.extend(map.get("allOf").map(|all| Keyword::All(self.list(all))));
        keywords.extend(map.get("anyOf").map(|all| Keyword::Any(self.list(all))));
        keywords.extend(map.get("oneOf").map(|all| Keyword::One(self.list(all))));
        keywords.extend(map.get("not").map(|schema| Keyword::Not(self.schema(schema))));
        if map.contains_key("if") {
            let parts = ["if", "then", "else"].map(|key| self.optional(map.get(key)));
            keywords.push(Keyword::If(Box::new(parts)));
        }
        let rest = map.get("unevaluatedProperties");
        keywords.extend(rest.map(|rest| Keyword::Unevaluated(self.schema(rest))));
    }
}

fn words(names: &Value) -> Vec<Word> {
    names.as_array().into_iter().flatten().filter_map(Value::as_str).map(Word::new).collect()
}

fn bounds(map: &Map<String, Value>, least: &str, most: &str) -> Option<Bounds> {
    let [least, most] = [least, most].map(|key| map.get(key).and_then(Value::as_u64));
    least.or(most).map(|_| Bounds { least: least.unwrap_or(0), most: most.unwrap_or(u64::MAX) })
}

fn whole(value: &Value) -> Option<i128> {
    value.as_u64().map(i128::from).or(value.as_i64().map(i128::from))
}

fn literal(value: &Value) -> Literal {
    match value {
        Value::Bool(true) => Literal::True,
        Value::String(text) => Literal::Text(text.as_str().into()),
        Value::Array(items) => Literal::List(items.iter().map(literal).collect()),
        _ => whole(value).map_or(Literal::Impossible, Literal::Number),
    }
}

/// The URI that `address` means in the document `base`.
fn resolve(base: &str, address: &str) -> String {
    if address.is_empty() {
        return base.into();
    }
    if address.split('/').next().is_some_and(|scheme| scheme.contains(':')) {
        return address.into();
    }
    let after_scheme = base.find("://").map_or(0, |at| at + 3);
    let (origin, path) =
        base.split_at(base[after_scheme..].find('/').map_or(0, |at| after_scheme + at));
    let folder =
        if address.starts_with('/') { "" } else { path.rsplit_once('/').unwrap_or_default().0 };
    let mut steps = Vec::new();
    for step in folder.split('/').chain(address.split('/')) {
        match step {
            "" | "." => {}
            ".." => drop(steps.pop()),
            _ => steps.push(step),
        }
    }
    format!("{origin}{}{}", if path.starts_with('/') { "/" } else { "" }, steps.join("/"))
}

#[cfg(test)]
mod tests {
    use super::resolve;

    #[test]
    fn addresses_resolve_as_uris() {
        let base = "http://example.org/schemas/a/b.yaml";
        assert_eq!(resolve(base, "c.yaml"), "http://example.org/schemas/a/c.yaml");
        assert_eq!(resolve(base, "../c.yaml"), "http://example.org/schemas/c.yaml");
        assert_eq!(resolve(base, "/x/c.yaml"), "http://example.org/x/c.yaml");
        assert_eq!(resolve("mkfit:/base/a.yaml", "b.yaml"), "mkfit:/base/b.yaml");
        assert_eq!(resolve("a.yaml", "b.yaml"), "b.yaml");
    }
}
