//! Applies a schema to a value, as JSON Schema 2019-09 does.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::failure::{Failure, Place, Problem};
use crate::bindings::decode::{Instance, Member, Object, Objects};
use crate::bindings::library::Library;
use crate::bindings::schema::{Keyword, Members, PatternId, Schema};
use crate::tree::NodeId;

const MAX_DEPTH: usize = 200;
/// One binding may take this many steps on a tree, and more for each of its members and bytes.
const BASE_STEPS: u64 = 2_000_000;
const STEPS_PER_SIZE: u64 = 100;
/// On one node under one binding; they take memory as well as time.
const MAX_FAILURES: usize = 500_000;
const STEPS_PER_SEARCH: u64 = 4;

/// Why a binding could not be applied.
#[derive(Clone, Copy)]
pub enum Runaway {
    Depth,
    Steps,
    Pattern(PatternId),
}

pub struct Evaluator<'a> {
    pub(super) library: &'a Library,
    pub(super) objects: &'a Objects<'a>,
    /// Which of a schema's patterns a name matches.
    matches: FxHashMap<(*const Members, u32), SmallVec<[u32; 4]>>,
    /// Failures are gathered only on a second pass, once there is known to be one.
    gathering: bool,
    failures: Vec<Failure<'a>>,
    gathered: usize,
    place: Place<'a>,
    /// The node that bindings are being selected for.
    pub selected: NodeId,
    depth: usize,
    /// Counts the tests that passed only for want of knowledge.
    doubts: u64,
    /// The steps taken by the binding at work.
    pub steps: u64,
    step_limit: u64,
    pub runaway: Option<Runaway>,
}

impl<'a> Evaluator<'a> {
    pub fn new(library: &'a Library, objects: &'a Objects<'a>) -> Self {
        Self {
            library,
            objects,
            matches: FxHashMap::default(),
            gathering: false,
            failures: Vec::new(),
            gathered: 0,
            place: Place::default(),
            selected: NodeId::ROOT,
            depth: 0,
            doubts: 0,
            steps: 0,
            step_limit: BASE_STEPS + STEPS_PER_SIZE * objects.size,
            runaway: None,
        }
    }

    pub fn failures(&mut self, schema: &'a Schema, node: usize) -> Vec<Failure<'a>> {
        if self.passes(schema, Instance::Node(node)) {
            return Vec::new();
        }
        self.place = Place { node, ..Place::default() };
        let failures = self.gather(schema, Instance::Node(node));
        self.gathered = 0;
        failures
    }

    pub fn passes(&mut self, schema: &'a Schema, instance: Instance<'a>) -> bool {
        let was_gathering = std::mem::replace(&mut self.gathering, false);
        let holds = self.check(schema, instance);
        self.gathering = was_gathering;
        holds
    }

    /// Like `passes`, but `None` where it passes only for want of knowledge.
    pub fn verdict(&mut self, schema: &'a Schema, instance: Instance<'a>) -> Option<bool> {
        let doubts = self.doubts;
        let holds = self.passes(schema, instance);
        (!holds || self.doubts == doubts).then_some(holds)
    }

    fn gather(&mut self, schema: &'a Schema, instance: Instance<'a>) -> Vec<Failure<'a>> {
        let (start, was_gathering) =
            (self.failures.len(), std::mem::replace(&mut self.gathering, true));
        self.check(schema, instance);
        self.gathering = was_gathering;
        self.failures.split_off(start)
    }

    /// Goes one level deeper, unless the binding has run away. The caller must `leave` then.
    pub(super) fn enter(&mut self) -> bool {
        self.steps += 1;
        if self.depth >= MAX_DEPTH {
            self.runaway.get_or_insert(Runaway::Depth);
        } else if self.steps > self.step_limit || self.gathered > MAX_FAILURES {
            self.runaway.get_or_insert(Runaway::Steps);
        }
        self.depth += usize::from(self.runaway.is_none());
        self.runaway.is_none()
    }

    pub(super) fn leave(&mut self) {
        self.depth -= 1;
    }

    fn check(&mut self, schema: &'a Schema, instance: Instance<'a>) -> bool {
        if schema.0.is_empty() {
            return true;
        }
        if matches!(instance, Instance::Opaque) && !schema.is_never() {
            self.doubts += 1;
            return true;
        }
        if !self.enter() {
            return true;
        }
        let holds = self.all(&schema.0, |this, keyword| this.keyword(schema, keyword, instance));
        self.leave();
        holds
    }

    /// Stops at the first failure, unless failures are being gathered.
    fn all<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut test: impl FnMut(&mut Self, T) -> bool,
    ) -> bool {
        let mut holds = true;
        for item in items {
            if !test(self, item) {
                holds = false;
                if !self.gathering {
                    break;
                }
            }
        }
        holds
    }

    fn expect(
        &mut self,
        holds: bool,
        instance: Instance<'a>,
        problem: impl FnOnce() -> Problem<'a>,
    ) -> bool {
        if !holds && self.gathering {
            self.gathered += 1;
            self.failures.push(Failure { place: self.place.clone(), instance, problem: problem() });
        }
        holds
    }

    fn keyword(&mut self, schema: &'a Schema, keyword: &'a Keyword, it: Instance<'a>) -> bool {
        match keyword {
            Keyword::Never => self.expect(false, it, || Problem::Forbidden),
            Keyword::Skipped => {
                self.doubts += 1;
                true
            }
            Keyword::Ref(target) => self.check(self.library.schema(*target), it),
            Keyword::Typed(kind, definition) => {
                let holds = match definition {
                    Some(definition) => self.passes(self.library.schema(*definition), it),
                    None => it.is(*kind),
                };
                self.expect(holds, it, || Problem::Kind(*kind))
            }
            Keyword::Type(types) => {
                self.expect(it.json_type().is_some_and(|own| types.contains(&own)), it, || {
                    Problem::Type(types)
                })
            }
            Keyword::Bits(bits) => self.expect(it.bits() == *bits, it, || Problem::Bits(*bits)),
            Keyword::Among(all) => {
                self.steps += all.len() as u64 / 16;
                self.expect(all.iter().any(|one| it.equals(one)), it, || {
                    Problem::NotAmong(all.iter().collect())
                })
            }
            Keyword::All(all) => self.all(all, |this, one| this.check(one, it)),
            Keyword::Any(forms) => {
                forms.iter().any(|form| self.passes(form, it)) || self.no_form(forms, it)
            }
            Keyword::One(forms) => self.one_form(forms, it),
            Keyword::Not(excluded) => {
                let holds = self.verdict(excluded, it) != Some(true);
                self.expect(holds, it, || Problem::Excluded(excluded))
            }
            Keyword::If(parts) => match self.verdict(&parts[0], it) {
                Some(holds) => self.check(&parts[if holds { 1 } else { 2 }], it),
                None => true,
            },
            _ => match it {
                Instance::Node(node) => self.on_node(schema, keyword, &self.objects.all[node], it),
                Instance::Number(_) | Instance::Text(_) => self.on_scalar(keyword, it),
                _ => it.count().is_none_or(|count| self.on_list(keyword, it, count)),
            },
        }
    }

    fn one_form(&mut self, forms: &'a [Schema], it: Instance<'a>) -> bool {
        let mut certain = SmallVec::<[_; 2]>::new();
        let mut is_possible = false;
        for form in forms {
            match self.verdict(form, it) {
                Some(true) => certain.push(form),
                Some(false) => {}
                None => is_possible = true,
            }
        }
        if certain.is_empty() && !is_possible {
            return self.no_form(forms, it);
        }
        self.expect(certain.len() < 2, it, || Problem::SeveralForms(certain.to_vec()))
    }

    fn no_form(&mut self, forms: &'a [Schema], it: Instance<'a>) -> bool {
        if self.gathering {
            let failures = forms.iter().map(|form| self.gather(form, it)).collect();
            self.expect(false, it, || Problem::NoForm(failures));
        }
        false
    }

    fn search(&mut self, pattern: PatternId, text: &str) -> bool {
        let (found, cost) = match self.runaway {
            None => self.library.pattern(pattern).search_at_cost(text),
            Some(_) => return false,
        };
        self.steps += cost * STEPS_PER_SEARCH;
        if found.is_none() {
            self.runaway = Some(Runaway::Pattern(pattern));
        }
        found == Some(true)
    }

    fn on_scalar(&mut self, keyword: &'a Keyword, it: Instance<'a>) -> bool {
        match (keyword, it.number(), it.text()) {
            (Keyword::Range(range), Some(number), _) => {
                let (least, most) = **range;
                let holds = least.is_none_or(|least| number >= least)
                    && most.is_none_or(|most| number <= most);
                self.expect(holds, it, || Problem::Range(least, most))
            }
            (Keyword::MultipleOf(unit), Some(number), _) => {
                self.expect(number % i128::from(*unit) == 0, it, || Problem::MultipleOf(*unit))
            }
            (Keyword::Pattern(pattern), _, Some(text)) => {
                let holds = self.search(*pattern, text);
                self.expect(holds, it, || Problem::Pattern(*pattern))
            }
            (Keyword::Length(bounds), _, Some(text)) => {
                self.expect(bounds.holds(text.chars().count()), it, || Problem::Length(*bounds))
            }
            _ => true,
        }
    }

    fn on_list(&mut self, keyword: &'a Keyword, it: Instance<'a>, count: usize) -> bool {
        match keyword {
            Keyword::Count(bounds) => {
                self.expect(bounds.holds(count), it, || Problem::Count(*bounds))
            }
            Keyword::Unique => {
                self.steps += count as u64;
                self.expect(it.repeated().is_none(), it, || Problem::Repeats)
            }
            Keyword::Items(first, rest) => {
                let tested = if rest.0.is_empty() { first.len() } else { count };
                self.all(it.items().enumerate().take(tested), |this, (index, item)| {
                    this.place.indexes.push(index);
                    let holds = this.check(first.get(index).unwrap_or(rest), item);
                    this.place.indexes.pop();
                    holds
                })
            }
            Keyword::Contains(wanted, times) => {
                let found = it.items().filter(|&item| self.passes(wanted, item)).count();
                self.expect(times.holds(found), it, || Problem::Lacks(wanted, *times))
            }
            _ => true,
        }
    }

    /// A binding sees the name of its own node only. Those of the children are its keys.
    pub(super) fn visible(&self, node: &'a Object) -> &'a [Member<'a>] {
        &node.members[usize::from(node.id != self.selected)..]
    }

    fn on_node(
        &mut self,
        schema: &'a Schema,
        keyword: &'a Keyword,
        node: &'a Object,
        it: Instance<'a>,
    ) -> bool {
        self.steps += node.members.len() as u64 / 8;
        match keyword {
            Keyword::Required(names) => self.all(names, |this, name| {
                this.expect(node.has(name), it, || Problem::Missing(vec![&name.text]))
            }),
            Keyword::Needs(name, others) if node.has(name) => self.all(others, |this, other| {
                this.on_property(&name.text, |this| {
                    this.expect(node.has(other), it, || Problem::Needs(&other.text))
                })
            }),
            Keyword::When(name, schema) if node.has(name) => self.check(schema, it),
            Keyword::MemberCount(bounds) => {
                self.expect(bounds.holds(self.visible(node).len()), it, || {
                    Problem::MemberCount(*bounds)
                })
            }
            Keyword::Members(members) => self.members(schema, members, node),
            Keyword::Names(names) => self.all(self.visible(node), |this, member| {
                let holds = this.passes(names, Instance::Text(member.name));
                this.on_property(member.name, |this| {
                    this.expect(holds, Instance::of(&member.value), || Problem::Name)
                })
            }),
            Keyword::Unevaluated(rest) if !rest.0.is_empty() => {
                let evaluated = self.evaluated(schema, node, it);
                let left =
                    self.visible(node).iter().zip(evaluated).filter(|(_, evaluated)| !evaluated);
                self.all(left, |this, (member, _)| {
                    let holds = this.passes(rest, Instance::of(&member.value));
                    holds || this.unexpected(member, schema, true)
                })
            }
            _ => true,
        }
    }

    fn members(&mut self, schema: &'a Schema, members: &'a Members, node: &'a Object) -> bool {
        let only_names = members.patterned.is_empty() && members.others.0.is_empty();
        if only_names && members.bits & node.bits == 0 {
            return true;
        }
        self.all(self.visible(node), |this, member| {
            let named = members.get(member.hash, member.name);
            if only_names {
                return named.is_none_or(|schema| this.member(schema, member));
            }
            let matching = this.matching(members, member);
            match (named, matching.is_empty()) {
                (None, true) if members.others.is_never() => this.unexpected(member, schema, false),
                (None, true) => this.member(&members.others, member),
                _ => {
                    let patterned =
                        matching.iter().map(|&place| &members.patterned[place as usize].1);
                    this.all(named.into_iter().chain(patterned), |this, schema| {
                        this.member(schema, member)
                    })
                }
            }
        })
    }

    /// The places in `members.patterned` of the patterns that a member's name matches.
    pub(super) fn matching(&mut self, members: &'a Members, member: &Member) -> SmallVec<[u32; 4]> {
        if members.patterned.is_empty() {
            return SmallVec::new();
        }
        let key = (std::ptr::from_ref(members), member.name_id);
        if let Some(known) = self.matches.get(&key) {
            return SmallVec::from_slice(known);
        }
        self.steps += members.patterned.len() as u64 / 64;
        let initial = member.name.bytes().next().unwrap_or(0);
        let found: SmallVec<_> = memchr::memchr2_iter(initial, 0, &members.initials)
            .filter(|&place| self.search(members.patterned[place].0, member.name))
            .map(|place| place as u32)
            .collect();
        self.matches.insert(key, found.clone());
        found
    }

    fn member(&mut self, schema: &'a Schema, member: &'a Member) -> bool {
        let it = Instance::of(&member.value);
        match it {
            Instance::Node(node) if self.gathering => {
                let outer = std::mem::replace(&mut self.place.node, node);
                let holds = self.check(schema, it);
                self.place.node = outer;
                holds
            }
            _ => self.on_property(member.name, |this| this.check(schema, it)),
        }
    }

    fn unexpected(&mut self, member: &'a Member, schema: &'a Schema, unevaluated: bool) -> bool {
        let problem = || Problem::Unexpected { schema, unevaluated };
        self.on_property(member.name, |this| {
            this.expect(false, Instance::of(&member.value), problem)
        })
    }

    fn on_property(&mut self, name: &'a str, test: impl FnOnce(&mut Self) -> bool) -> bool {
        let outer = self.place.property.replace(name);
        let holds = test(self);
        self.place.property = outer;
        holds
    }
}
