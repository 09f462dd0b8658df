//! YAML text to a JSON value, at a cost linear in the text.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use saphyr_parser::{Event, Parser, ScalarStyle};
use serde_json::{Map, Value};

pub const MAX_DEPTH: usize = 64;
/// How many values aliases may copy, beyond one for every eight bytes of text.
const ALIAS_ALLOWANCE: usize = 10_000;
const MAX_LONE_DASHES: usize = 16;

pub struct SyntaxError {
    pub line: usize,
    pub message: String,
}

pub fn parse(text: &str) -> Result<Value, SyntaxError> {
    let mut text = Cow::from(text);
    for _ in 0..MAX_LONE_DASHES {
        match Reader::new(&text, &[]).document() {
            Err(error) => text = quote_lone_dash(&text, &error).ok_or(error)?.into(),
            document => return document,
        }
    }
    Reader::new(&text, &[]).document()
}

/// YAML forbids the item `-` in `[a, -]`, but dt-schema's parser takes it and bindings have it.
fn quote_lone_dash(text: &str, error: &SyntaxError) -> Option<String> {
    error.message.contains("cannot start with '-'").then_some(())?;
    let start: usize = text.split_inclusive('\n').take(error.line - 1).map(str::len).sum();
    let is_lone = |&at: &usize| {
        text[at + 1..].starts_with([',', ']']) && text[..at].trim_end().ends_with([',', '['])
    };
    let at =
        text[start..].lines().next()?.match_indices('-').map(|(at, _)| start + at).find(is_lone)?;
    Some(format!("{}'-'{}", &text[..at], &text[at + 1..]))
}

/// The line of the value at `path`, or of the nearest value above it.
pub fn line_of(text: &str, path: &[String]) -> usize {
    let mut reader = Reader::new(text, path);
    reader.document().map_or_else(|error| error.line, |_| reader.sought_line)
}

struct Anchored {
    value: Value,
    weight: usize,
    height: usize,
}

struct Reader<'a> {
    parser: Parser<'a, saphyr_parser::StrInput<'a>>,
    line: usize,
    anchors: FxHashMap<usize, Anchored>,
    allowance: usize,
    /// The size of all that was read so far, and the greatest depth in the current value.
    weight: usize,
    deepest: usize,
    sought: &'a [String],
    sought_line: usize,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str, sought: &'a [String]) -> Self {
        Self {
            parser: Parser::new_from_str(text),
            line: 1,
            anchors: FxHashMap::default(),
            allowance: ALIAS_ALLOWANCE + text.len() / 8,
            weight: 0,
            deepest: 0,
            sought,
            sought_line: 1,
        }
    }

    fn error<T>(&self, message: impl Into<String>) -> Result<T, SyntaxError> {
        Err(SyntaxError { line: self.line, message: message.into() })
    }

    fn next(&mut self) -> Result<Event<'a>, SyntaxError> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => {
                self.line = span.start.line();
                Ok(event)
            }
            Some(Err(error)) => {
                self.line = error.marker().line();
                self.error(format!("it is not YAML: {}", error.info()))
            }
            None => self.error("it ends too early"),
        }
    }

    fn document(&mut self) -> Result<Value, SyntaxError> {
        let mut document = None;
        loop {
            match self.next()? {
                Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd => {}
                Event::StreamEnd => return Ok(document.unwrap_or_default()),
                _ if document.is_some() => return self.error("it holds more than one document"),
                event => document = Some(self.value(event, 0, true)?),
            }
        }
    }

    fn value(&mut self, event: Event, depth: usize, on_path: bool) -> Result<Value, SyntaxError> {
        let (weight_before, deepest_before) = (self.weight, std::mem::take(&mut self.deepest));
        self.reach(depth)?;
        self.weight += 1;
        let (value, anchor) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                self.weight += text.len() / 64;
                let is_text = style != ScalarStyle::Plain || tag.is_some_and(|t| t.suffix == "str");
                let typed = if is_text { None } else { plain_scalar(&text) };
                (typed.unwrap_or_else(|| text.as_ref().into()), anchor)
            }
            Event::SequenceStart(anchor, _) => (self.sequence(depth, on_path)?, anchor),
            Event::MappingStart(anchor, _) => (self.mapping(depth, on_path)?, anchor),
            Event::Alias(anchor) => (self.alias(anchor, depth)?, 0),
            _ => return self.error("a value is missing"),
        };
        if anchor != 0 {
            let (weight, height) = (self.weight - weight_before, self.deepest - depth);
            self.spend(weight)?;
            self.anchors.insert(anchor, Anchored { value: value.clone(), weight, height });
        }
        self.deepest = self.deepest.max(deepest_before);
        Ok(value)
    }

    fn reach(&mut self, depth: usize) -> Result<(), SyntaxError> {
        self.deepest = self.deepest.max(depth);
        if depth > MAX_DEPTH {
            return self.error(format!("it nests more than {MAX_DEPTH} levels deep"));
        }
        Ok(())
    }

    fn spend(&mut self, weight: usize) -> Result<(), SyntaxError> {
        if weight > self.allowance {
            return self.error("its aliases expand to far more than its own size");
        }
        self.allowance -= weight;
        Ok(())
    }

    fn alias(&mut self, anchor: usize, depth: usize) -> Result<Value, SyntaxError> {
        let Some(&Anchored { weight, height, .. }) = self.anchors.get(&anchor) else {
            return self.error("an alias names the value that holds it");
        };
        self.spend(weight)?;
        self.reach(depth + height)?;
        self.weight += weight;
        Ok(self.anchors[&anchor].value.clone())
    }

    /// Notes the line if `is_step` accepts the sought path's next step.
    fn follows_path(&mut self, depth: usize, is_step: impl Fn(&str) -> bool) -> bool {
        let follows = self.sought.get(depth).is_some_and(|step| is_step(step));
        if follows {
            self.sought_line = self.line;
        }
        follows
    }

    fn sequence(&mut self, depth: usize, on_path: bool) -> Result<Value, SyntaxError> {
        let mut items = Vec::new();
        loop {
            let event = self.next()?;
            if event == Event::SequenceEnd {
                return Ok(items.into());
            }
            let on_path =
                on_path && self.follows_path(depth, |step| step.parse() == Ok(items.len()));
            items.push(self.value(event, depth + 1, on_path)?);
        }
    }

    fn mapping(&mut self, depth: usize, on_path: bool) -> Result<Value, SyntaxError> {
        let mut map = Map::new();
        let mut merged = Vec::new();
        loop {
            let key = match self.next()? {
                Event::MappingEnd => break,
                Event::Scalar(key, ..) => key.as_ref().to_owned(),
                _ => return self.error("a key is not plain text"),
            };
            if map.contains_key(&key) {
                return self.error(format!("the key `{key}` appears twice"));
            }
            self.weight += key.len() / 64;
            let on_path = on_path && self.follows_path(depth, |step| step == key);
            let event = self.next()?;
            match (key.as_str(), self.value(event, depth + 1, on_path)?) {
                ("<<", Value::Array(sources)) => merged.extend(sources),
                ("<<", source) => merged.push(source),
                // Prose and examples are most of a binding's bytes, and no part of its meaning.
                ("description", Value::String(_)) => drop(map.insert(key, "".into())),
                ("examples" | "maintainers", _) if depth == 0 => {}
                (_, value) => drop(map.insert(key, value)),
            }
        }
        for source in merged {
            let Value::Object(source) = source else {
                return self.error("`<<` merges something that is not a mapping");
            };
            for (key, value) in source {
                map.entry(key).or_insert(value);
            }
        }
        Ok(map.into())
    }
}

/// What YAML 1.2 makes of an unquoted word, unless that is text.
fn plain_scalar(text: &str) -> Option<Value> {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => return Some(Value::Null),
        "true" | "True" | "TRUE" => return Some(true.into()),
        "false" | "False" | "FALSE" => return Some(false.into()),
        _ => {}
    }
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    if !unsigned.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let digits = unsigned.replace('_', "");
    let (radix, digits) = [("0x", 16), ("0o", 8), ("0b", 2)]
        .into_iter()
        .find_map(|(prefix, radix)| Some((radix, digits.strip_prefix(prefix)?)))
        .unwrap_or((10, &digits));
    match u64::from_str_radix(digits, radix) {
        Ok(number) if text.starts_with('-') => {
            i64::try_from(-i128::from(number)).ok().map(Into::into)
        }
        Ok(number) => Some(number.into()),
        Err(_) => text.parse::<f64>().ok().filter(|number| number.is_finite()).map(Into::into),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn scalars_have_their_types() {
        let value = parse("[0x10, -3, '7', 0b11, 1.5, on, true, ~, -, 8dev, -]").ok();
        assert_eq!(value, Some(json!([16, -3, "7", 3, 1.5, "on", true, null, "-", "8dev", "-"])));
    }

    #[test]
    fn aliases_and_merges_copy() {
        let value = parse("a: &x {p: 1, q: 2}\nb: {<<: *x, q: 3}").ok();
        assert_eq!(value, Some(json!({"a": {"p": 1, "q": 2}, "b": {"q": 3, "p": 1}})));
    }

    #[test]
    fn a_path_has_a_line() {
        let path = ["b", "1", "c"].map(String::from);
        assert_eq!(line_of("a:\n  c: 1\nb:\n  - c: 2\n  - d: 3\n    c: 4\n", &path), 6);
    }
}
