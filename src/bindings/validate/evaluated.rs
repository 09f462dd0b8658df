//! Which members of a node a schema speaks of, for `unevaluatedProperties`.
//!
//! A part that must hold counts even where it fails. The failure is reported anyway, and calling
//! all of that part's properties unknown would only bury it.

use super::evaluate::Evaluator;
use crate::bindings::decode::{Instance, Object};
use crate::bindings::schema::{Keyword, Schema};

impl<'a> Evaluator<'a> {
    /// One flag for each member.
    pub(super) fn evaluated(
        &mut self,
        schema: &'a Schema,
        node: &'a Object,
        it: Instance<'a>,
    ) -> Vec<bool> {
        let mut marks = vec![false; self.visible(node).len()];
        self.mark(schema, node, it, &mut marks);
        marks
    }

    fn mark(&mut self, schema: &'a Schema, node: &'a Object, it: Instance<'a>, marks: &mut [bool]) {
        if !self.enter() {
            return marks.fill(true);
        }
        for keyword in &schema.0 {
            match keyword {
                Keyword::Skipped => marks.fill(true),
                Keyword::Unevaluated(rest) if rest.0.is_empty() => marks.fill(true),
                Keyword::Ref(target) => self.mark(self.library.schema(*target), node, it, marks),
                Keyword::Members(members) => {
                    self.steps += marks.len() as u64 / 8;
                    for (member, mark) in self.visible(node).iter().zip(&mut *marks) {
                        *mark = *mark
                            || members.get(member.hash, member.name).is_some()
                            || !self.matching(members, member).is_empty();
                    }
                }
                Keyword::When(name, schema) if node.has(name) => self.mark(schema, node, it, marks),
                Keyword::All(parts) => {
                    parts.iter().for_each(|part| self.mark(part, node, it, marks))
                }
                Keyword::Any(forms) | Keyword::One(forms) => {
                    let mut fitting: Vec<_> =
                        forms.iter().filter(|form| self.passes(form, it)).collect();
                    if fitting.is_empty() {
                        fitting.extend(forms);
                    }
                    fitting.into_iter().for_each(|form| self.mark(form, node, it, marks));
                }
                Keyword::If(parts) => {
                    let taken = match self.verdict(&parts[0], it) {
                        Some(true) => &parts[..2],
                        Some(false) => &parts[2..],
                        None => &parts[..],
                    };
                    taken.iter().for_each(|part| self.mark(part, node, it, marks));
                }
                _ => {}
            }
        }
        self.leave();
    }
}
