//! Checks that a document has the form of a schema, so that later stages need not.

use serde_json::Value;

use crate::bindings::pattern::Pattern;
use crate::bindings::schema::JsonType;

/// What is wrong, and the keys that lead to it.
pub struct Flaw {
    pub path: Vec<String>,
    pub message: String,
}

type Outcome = Result<(), Flaw>;

/// The most that the `Pattern::weight`s in one file may add up to.
const MAX_PATTERN_WEIGHT: usize = 1000;

pub fn check_document(document: &Value) -> Outcome {
    if pattern_weight(document) > MAX_PATTERN_WEIGHT {
        return Err(Flaw { path: Vec::new(), message: "has too many regular expressions".into() });
    }
    check(document)
}

fn pattern_weight(value: &Value) -> usize {
    let own = |source: &str| Pattern::new(source).weight();
    let of_entry = |(key, value): (&String, &Value)| {
        pattern_weight(value)
            + match (key.as_str(), value) {
                ("pattern", Value::String(source)) => own(source),
                ("patternProperties", Value::Object(members)) => {
                    members.keys().map(|source| own(source)).sum()
                }
                _ => 0,
            }
    };
    match value {
        Value::Array(items) => items.iter().map(pattern_weight).sum(),
        Value::Object(map) => map.iter().map(of_entry).sum(),
        _ => 0,
    }
}

pub fn check(schema: &Value) -> Outcome {
    match schema {
        Value::Bool(_) => Ok(()),
        Value::Object(map) => {
            map.iter().try_for_each(|(key, value)| below(key, keyword(key, value)))
        }
        _ => require(false, "a schema: a mapping, true or false"),
    }
}

fn below(step: impl ToString, outcome: Outcome) -> Outcome {
    outcome.map_err(|mut flaw| {
        flaw.path.insert(0, step.to_string());
        flaw
    })
}

fn require(holds: bool, what: &str) -> Outcome {
    if holds {
        return Ok(());
    }
    Err(Flaw { path: Vec::new(), message: format!("must be {what}") })
}

fn keyword(key: &str, value: &Value) -> Outcome {
    match key {
        "items" if value.is_array() => list(value),
        "allOf" | "anyOf" | "oneOf" => list(value),
        "select"
        | "if"
        | "then"
        | "else"
        | "not"
        | "items"
        | "contains"
        | "propertyNames"
        | "additionalItems"
        | "additionalProperties"
        | "unevaluatedItems"
        | "unevaluatedProperties" => check(value),
        "properties" | "dependentSchemas" | "$defs" | "definitions" => {
            mapping(value, |_, schema| check(schema))
        }
        "patternProperties" => mapping(value, |key, schema| pattern(key).and(check(schema))),
        "dependentRequired" => mapping(value, |_, value| names(value)),
        "dependencies" => {
            mapping(value, |_, value| if value.is_array() { names(value) } else { check(value) })
        }
        "required" => names(value),
        "pattern" => value.as_str().map_or_else(|| require(false, "text"), pattern),
        "$id" | "$ref" => require(value.is_string(), "text"),
        "enum" => require(value.is_array(), "a list"),
        "uniqueItems" => require(value.is_boolean(), "true or false"),
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => {
            require(value.is_number(), "a number")
        }
        "multipleOf" => require(value.as_u64().is_some_and(|n| n > 0), "a whole number above 0"),
        "minItems" | "maxItems" | "minLength" | "maxLength" | "minProperties" | "maxProperties"
        | "minContains" | "maxContains" | "typeSize" => require(value.is_u64(), "a count"),
        "type" => {
            require(JsonType::parse(value).is_some(), "a JSON type, such as object or boolean")
        }
        _ => Ok(()),
    }
}

fn list(value: &Value) -> Outcome {
    let items = value.as_array().map_or(&[][..], Vec::as_slice);
    require(!items.is_empty(), "a list of schemas")?;
    items.iter().enumerate().try_for_each(|(index, item)| below(index, check(item)))
}

fn mapping(value: &Value, check_entry: impl Fn(&str, &Value) -> Outcome) -> Outcome {
    require(value.is_object(), "a mapping")?;
    let mut entries = value.as_object().into_iter().flatten();
    entries.try_for_each(|(key, value)| below(key, check_entry(key, value)))
}

fn names(value: &Value) -> Outcome {
    require(value.as_array().is_some_and(|all| all.iter().all(Value::is_string)), "a list of names")
}

fn pattern(source: &str) -> Outcome {
    require(Pattern::new(source).is_usable(), "a regular expression of modest size")
}
