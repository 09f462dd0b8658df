//! The names that a schema knows, from which a misspelt one gets its suggestion.

use rustc_hash::FxHashSet;

use crate::bindings::library::Library;
use crate::bindings::schema::{Keyword, Schema};

/// The names and the starts of patterns that a node's schema has, under any condition.
pub fn known_names<'a>(schema: &'a Schema, library: &'a Library) -> (Vec<&'a str>, Vec<&'a str>) {
    let (mut names, mut prefixes) = (Vec::new(), Vec::new());
    let (mut pending, mut followed) = (vec![schema], FxHashSet::default());
    while let Some(schema) = pending.pop() {
        for keyword in &schema.0 {
            match keyword {
                Keyword::Ref(target) if followed.insert(target) => {
                    pending.push(library.schema(*target))
                }
                Keyword::All(parts) | Keyword::Any(parts) | Keyword::One(parts) => {
                    pending.extend(parts)
                }
                Keyword::If(parts) => pending.extend(&parts[1..]),
                Keyword::Members(members) => {
                    let allowed = members.named.iter().filter(|(_, schema)| !schema.is_never());
                    names.extend(allowed.map(|(name, _)| &*name.text));
                    prefixes.extend(
                        members.patterned.iter().map(|(id, _)| &*library.pattern(*id).prefix),
                    );
                }
                _ => {}
            }
        }
    }
    (names, prefixes)
}
