//! Writes out what a binding leaves unsaid, turning it into plain JSON Schema.
//!
//! Bindings are shorthand: `const: foo` means a list of one string, a list of items fixes its own
//! length, and every node may have `status` or `phandle`. The places that these rules reach, and
//! those that they miss, are part of the language, since bindings are written against them.

use serde_json::{json, Map, Value};

type Object = Map<String, Value>;

const COMBINATORS: [&str; 3] = ["allOf", "anyOf", "oneOf"];
const COUNTS: [&str; 3] = ["items", "minItems", "maxItems"];
const VALUE_KEYWORDS: [&str; 6] = ["const", "enum", "pattern", "minimum", "maximum", "multipleOf"];

const ON_EVERY_NODE: &str = "$nodename phandle status secure-status bootph-all bootph-pre-ram \
    bootph-pre-sram bootph-some-ram bootph-verify";
const WITH_CLOCKS: &str = "assigned-clocks assigned-clock-parents assigned-clock-rates \
    assigned-clock-rates-u64 assigned-clock-sscs";
/// Unit suffixes whose values are lists. `-hz` and `-microvolt` are lists of lists.
const LIST_UNITS: &str = "bits bp celsius db femtofarads kBps kelvin kpascal mhz microamp \
    microamp-hours microwatt microwatt-hours millicelsius milliwatt mm ms nanoamp ns ohms pascal \
    percent picofarads ps sec us";
/// Their rows vary in length from one SoC to the next, so no shape can be checked.
const RAGGED: [&str; 2] = ["fsl,pins", "qcom,board-id"];

/// What the keys above a schema say about it.
#[derive(Clone, Copy, Default)]
struct Place<'a> {
    /// The innermost property that is named in full.
    property: &'a str,
    in_reg: bool,
    /// Below `then` or `else`, where one bound on a count does not imply the other.
    in_branch: bool,
    is_one_of_several: bool,
}

impl Place<'_> {
    fn below(self, keyword: &str) -> Self {
        let in_branch = self.in_branch || matches!(keyword, "then" | "else");
        Self { in_branch, is_one_of_several: keyword == "oneOf", ..self }
    }
}

pub fn expand(binding: &mut Value) {
    let properties = &binding["properties"];
    let by_name = properties.get("$nodename").filter(|schema| **schema != true);
    if let (Some(name), None, None) = (by_name, properties.get("compatible"), binding.get("select"))
    {
        binding["select"] = json!({ "properties": { "$nodename": name } });
    }
    expand_node(binding, Place::default());
    binding["type"] = "object".into();
}

fn has_any(schema: &Object, keys: &[&str]) -> bool {
    keys.iter().any(|key| schema.contains_key(*key))
}

fn has_key(value: &Value, key: &str) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| has_key(item, key)),
        Value::Object(map) => map.contains_key(key) || map.values().any(|item| has_key(item, key)),
        _ => false,
    }
}

/// Whether one of `keys` holds a value, or a list that starts with a value, that passes `test`.
fn constrains(schema: &Value, keys: &[&str], test: fn(&Value) -> bool) -> bool {
    keys.iter().filter_map(|key| schema.get(key)).any(|value| test(first_item(value)))
}

pub fn first_item(value: &Value) -> &Value {
    value.get(0).unwrap_or(value)
}

pub fn is_about_text(schema: &Value) -> bool {
    constrains(schema, &["const", "enum", "pattern"], Value::is_string)
}

fn is_about_numbers(schema: &Value) -> bool {
    let is_whole = |value: &Value| value.is_u64() || value.is_i64() || value.is_boolean();
    constrains(schema, &["const", "enum", "minimum", "maximum"], is_whole)
}

fn take_value_keywords(schema: &mut Value) -> Value {
    let taken = |key: &str| Some((key.to_owned(), schema.as_object_mut()?.shift_remove(key)?));
    VALUE_KEYWORDS.into_iter().filter_map(taken).collect::<Object>().into()
}

fn expand_node(schema: &mut Value, place: Place) {
    let Some(node) = schema.as_object_mut() else { return };
    split_dependencies(node);
    allow_extended_interrupts(node, place);
    allow_common_properties(node);
    if node.get("additionalProperties").is_some_and(|rest| *rest == true) {
        node.shift_remove("additionalProperties");
    }
    for (keyword, value) in node {
        let place = place.below(keyword);
        match (keyword.as_str(), value) {
            ("select" | "if" | "then" | "else" | "not" | "additionalProperties", value) => {
                expand_node(value, place);
            }
            ("allOf" | "anyOf" | "oneOf", Value::Array(branches)) => {
                branches.iter_mut().for_each(|branch| expand_node(branch, place));
            }
            ("properties" | "$defs" | "definitions", Value::Object(members)) => {
                for (property, member) in members {
                    expand_member(property, member, Place { property, ..place });
                }
            }
            ("patternProperties" | "dependentSchemas", Value::Object(members)) => {
                members.iter_mut().for_each(|(name, member)| expand_member(name, member, place));
            }
            _ => {}
        }
    }
}

fn expand_member(name: &str, member: &mut Value, place: Place) {
    if RAGGED.contains(&name) {
        if let Some(member) = member.as_object_mut() {
            return member.retain(|keyword, _| keyword == "$ref");
        }
    }
    let place = Place { in_reg: place.in_reg || name == "reg", ..place };
    expand_value(member, place);
    expand_node(member, place);
}

/// Adds an entry to the mapping under `keyword`, unless it has one of that name.
fn offer(node: &mut Object, keyword: &str, name: &str, value: Value) {
    if let Value::Object(entries) = node.entry(keyword).or_insert_with(|| json!({})) {
        entries.entry(name).or_insert(value);
    }
}

fn member<'a>(node: &'a Object, keyword: &str, name: &str) -> Option<&'a Value> {
    node.get(keyword)?.get(name)
}

fn split_dependencies(node: &mut Object) {
    let Some(Value::Object(dependencies)) = node.shift_remove("dependencies") else { return };
    for (name, value) in dependencies {
        let keyword = if value.is_array() { "dependentRequired" } else { "dependentSchemas" };
        offer(node, keyword, &name, value);
    }
}

/// Removes `interrupts` from a list of names, and says whether it was there.
fn take_interrupts(names: &mut Value) -> bool {
    let Some(names) = names.as_array_mut() else { return false };
    let before = names.len();
    names.retain(|name| name != "interrupts");
    names.len() < before
}

fn allow_extended_interrupts(node: &mut Object, place: Place) {
    let declares = |name| member(node, "properties", name).is_some();
    if declares("interrupts") || declares("interrupt-controller") {
        offer(node, "properties", "interrupt-parent", true.into());
    }
    let either =
        || json!({"oneOf": [{"required": ["interrupts"]}, {"required": ["interrupts-extended"]}]});
    let mut demands = Vec::new();
    if !place.is_one_of_several && node.get_mut("required").is_some_and(take_interrupts) {
        demands.push(either());
    }
    if let Some(Value::Object(dependents)) = node.get_mut("dependentRequired") {
        for (name, needs) in dependents {
            if take_interrupts(needs) {
                demands.push(json!({ "dependentSchemas": { name: either() } }));
            }
        }
    }
    if !demands.is_empty() {
        if let Value::Array(all) = node.entry("allOf").or_insert_with(|| json!([])) {
            all.extend(demands);
        }
    }
    for keyword in ["properties", "dependentRequired", "dependentSchemas"] {
        if let Some(schema) = member(node, keyword, "interrupts") {
            // Copies within copies would double the size at each level.
            let same = if has_key(schema, "interrupts") { json!({}) } else { schema.clone() };
            offer(node, keyword, "interrupts-extended", same);
        }
    }
}

fn allow_common_properties(node: &mut Object) {
    let limits = ["additionalProperties", "unevaluatedProperties"];
    if !has_any(node, &limits) {
        return;
    }
    let declares = |name| member(node, "properties", name).is_some();
    let mut names = Vec::new();
    if declares("clocks") && !declares("assigned-clocks") {
        names.extend(WITH_CLOCKS.split(' '));
    }
    if declares("ranges") {
        names.push("dma-ranges");
    }
    if !limits.iter().any(|limit| node.get(*limit).is_some_and(|rest| *rest == true)) {
        names.extend(ON_EVERY_NODE.split(' '));
        let declared = ["properties", "patternProperties"].map(|key| node.get(key)?.as_object());
        let names_a_pin_state = declared.into_iter().flatten().flat_map(Map::keys).any(|name| {
            name.strip_prefix("pinctrl-")
                .is_some_and(|n| n.starts_with(|c: char| c.is_ascii_digit()))
        });
        if !names_a_pin_state {
            names.push("pinctrl-names");
            offer(node, "patternProperties", "^pinctrl-[0-9]+$", true.into());
        }
    }
    names.into_iter().for_each(|name| offer(node, "properties", name, true.into()));
}

fn expand_value(schema: &mut Value, place: Place) {
    if !schema.is_object() {
        return;
    }
    constants_to_enum(schema);
    for keyword in COMBINATORS {
        let branches = schema.get_mut(keyword).and_then(Value::as_array_mut);
        branches.into_iter().flatten().for_each(|branch| expand_value(branch, place));
    }
    if let Some(branch) = schema.get_mut("then") {
        expand_value(branch, place.below("then"));
    }
    if place.in_reg {
        wrap_address(schema);
    }
    count_described_items(schema);
    if schema.get("$ref").is_none() {
        wrap_quantity(schema, place.property);
    }
    if is_about_text(schema) {
        schema["items"] = json!([take_value_keywords(schema)]);
    }
    fix_counts(schema, place.in_branch);
}

/// A choice among constants is how a binding describes each value of an `enum`.
fn constants_to_enum(schema: &mut Value) {
    let Some(map) = schema.as_object_mut() else { return };
    let Some(Value::Array(branches)) = map.get("anyOf").or(map.get("oneOf")) else {
        if let Some(items) = map.get_mut("items") {
            constants_to_enum(items);
        }
        return;
    };
    let constant = |branch: &Value| {
        let says_more = branch.get("description").is_some() && branch.as_object()?.len() > 2;
        if says_more {
            None
        } else {
            branch.get("const").cloned()
        }
    };
    if let Some(constants) = branches.iter().map(constant).collect::<Option<Vec<_>>>() {
        map.retain(|keyword, _| keyword != "anyOf" && keyword != "oneOf");
        map.insert("enum".into(), constants.into());
    }
}

/// Limits on a number in `reg` are about the one cell of its one entry.
fn wrap_address(schema: &mut Value) {
    let cell = match schema.get_mut("items") {
        Some(Value::Array(items)) => items.first_mut(),
        Some(each) => Some(each),
        None => Some(&mut *schema),
    };
    if let Some(limits) = cell.filter(|cell| is_about_numbers(cell)).map(take_value_keywords) {
        schema["items"] = json!([{ "items": [limits] }]);
    }
}

/// Items that are only described say nothing but their number.
fn count_described_items(schema: &mut Value) {
    let Some(map) = schema.as_object_mut() else { return };
    let items = match map.get_mut("items") {
        Some(Value::Array(items)) => items,
        Some(item) => return count_described_items(item),
        None => return,
    };
    for item in items.iter_mut() {
        count_described_items(item);
        if item.as_object().is_some_and(|item| item.keys().any(|key| key != "description")) {
            return;
        }
    }
    let count = items.len();
    map.shift_remove("items");
    map.entry("type").or_insert("array".into());
    map.entry("minItems").or_insert(count.into());
    map.entry("maxItems").or_insert(count.into());
}

/// A unit suffix makes a property a list, though its binding may speak of one number.
fn wrap_quantity(schema: &mut Value, property: &str) {
    let has_unit = |unit| property.strip_suffix(unit).is_some_and(|name: &str| name.ends_with('-'));
    let is_counted = |schema: &Value| schema.as_object().is_some_and(|map| has_any(map, &COUNTS));
    if has_unit("hz") || has_unit("microvolt") {
        let rows = &schema["items"];
        if rows.as_array().map_or(is_counted(rows), |rows| rows.iter().any(is_counted)) {
            return;
        }
        if is_counted(schema) {
            // The branches stay outside: a copy at every level would double the size each time.
            let mut row = schema.as_object().cloned().unwrap_or_default();
            row.retain(|key, _| {
                !COMBINATORS.contains(&key.as_str()) && key != "then" && key != "properties"
            });
            schema["items"] = json!([row]);
            if let Some(map) = schema.as_object_mut() {
                map.retain(|keyword, _| keyword != "minItems" && keyword != "maxItems");
            }
        } else if is_about_numbers(schema) {
            schema["items"] = json!([{ "items": [take_value_keywords(schema)] }]);
        }
    } else if is_about_numbers(schema) && LIST_UNITS.split(' ').any(has_unit) {
        schema["items"] = json!([take_value_keywords(schema)]);
    }
}

fn fix_counts(schema: &mut Value, in_branch: bool) {
    let Some(map) = schema.as_object_mut() else { return };
    let is_list = map.contains_key("items");
    let implied = match map.get_mut("items") {
        Some(Value::Array(items)) => {
            items.iter_mut().for_each(|item| fix_counts(item, in_branch));
            Some(items.len().into())
        }
        Some(each) => {
            fix_counts(each, in_branch);
            None
        }
        None if in_branch => None,
        None => map.get("minItems").or(map.get("maxItems")).cloned(),
    };
    if is_list {
        map.insert("type".into(), "array".into());
    }
    if let Some(count) = implied {
        map.entry("minItems").or_insert(count.clone());
        map.entry("maxItems").or_insert(count);
    }
}
