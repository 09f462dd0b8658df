//! Compares two trees by meaning.

use super::links::{Link, Links, Target};
use super::{show, Index, NodeId, Property, Tree};
use crate::diagnostic::{counted, size};

/// Longer values are shown by their start and their size.
const LONGEST_SHOWN: usize = 1024;

/// A property that changed, or a whole node if `property` is none. The side that lacks it is none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub path: String,
    pub property: Option<String>,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// Neither order nor the numbers of phandles count. Two values on disk are taken as equal.
pub fn compare(before: &Tree, after: &Tree) -> Vec<Change> {
    let sides = [before, after].map(|tree| Side(Links::new(Index::new(tree))));
    let mut comparison =
        Comparison { sides, partners: vec![None; before.node_count()], changes: Vec::new() };
    comparison.partners[0] = Some(NodeId::ROOT);
    for node in before.walk().skip(1) {
        let parent = before[node].parent().and_then(|parent| comparison.partners[parent.index()]);
        comparison.partners[node.index()] =
            parent.and_then(|parent| comparison.sides[1].0.index.child(parent, &before[node].name));
    }
    comparison.header();
    for node in before.walk_authored() {
        if let Some(partner) = comparison.partners[node.index()] {
            comparison.node([node, partner]);
        }
    }
    comparison.changes
}

struct Side<'t>(Links<'t>);

impl Side<'_> {
    fn tree(&self) -> &Tree {
        self.0.index.tree
    }

    fn show_node(&self, node: NodeId) -> String {
        let below = self.tree().walk_from(node).count() - 1;
        let compatible = self.tree()[node].strings("compatible").next().map(show::quoted);
        let kind = compatible.map_or("a node".into(), |it| format!("a node, compatible with {it}"));
        match below {
            0 => kind,
            _ => format!("{kind}, with {} below", counted(below, "node")),
        }
    }

    fn show(&self, node: NodeId, property: &Property) -> String {
        let (bytes, links) =
            (property.value.bytes(), self.0.of(node, property).unwrap_or_default());
        let spell = |target: Target| match target {
            Target::Node(node) => Some(format!("&{{{}}}", self.tree().path(node))),
            Target::Outside(label) => Some(format!("&{label}")),
        };
        match property.value.len() {
            0 => "(no value)".into(),
            length if property.value.is_on_disk() => format!("({} of data)", size(length)),
            length if bytes.len() > LONGEST_SHOWN => {
                let start = show::value(&property.name, &bytes[..32], &links, spell);
                format!("{start} … ({}, crc32 {:08x})", size(length), crc32fast::hash(bytes))
            }
            _ => show::value(&property.name, bytes, &links, spell),
        }
    }
}

struct Comparison<'t> {
    sides: [Side<'t>; 2],
    /// For each node of the first tree, the second's at the same path.
    partners: Vec<Option<NodeId>>,
    changes: Vec<Change>,
}

impl Comparison<'_> {
    fn note(&mut self, path: String, property: Option<&str>, [before, after]: [Option<String>; 2]) {
        self.changes.push(Change { path, property: property.map(Into::into), before, after });
    }

    fn header(&mut self) {
        let trees = [self.sides[0].0.index.tree, self.sides[1].0.index.tree];
        let reserved = trees.map(|tree| {
            let mut all: Vec<_> =
                tree.reservations.iter().map(|it| (it.address, it.size)).collect();
            all.sort_unstable();
            let all: Vec<_> =
                all.iter().map(|(address, size)| format!("{address:#x} {size:#x}")).collect();
            Some(all.join(", ")).filter(|text| !text.is_empty())
        });
        let boot_cpus = trees.map(|tree| Some(format!("{:#x}", tree.boot_cpu)));
        for (name, values) in [("/memreserve/", reserved), ("(boot CPU)", boot_cpus)] {
            if values[0] != values[1] {
                self.note("/".into(), Some(name), values);
            }
        }
    }

    fn node(&mut self, nodes: [NodeId; 2]) {
        for side in 0..2 {
            let tree = self.sides[side].0.index.tree;
            for property in &tree[nodes[side]].properties {
                let name = property.name.as_str();
                let pair = [0, 1].map(|side| self.sides[side].0.index.property(nodes[side], name));
                let is_news = match pair {
                    _ if matches!(name, "phandle" | "linux,phandle") => false,
                    [Some(before), Some(after)] => side == 0 && !self.same(nodes, [before, after]),
                    _ => true,
                };
                if is_news {
                    let shown = [0, 1]
                        .map(|side| pair[side].map(|it| self.sides[side].show(nodes[side], it)));
                    self.note(tree.path(nodes[side]), Some(name), shown);
                }
            }
        }
        for side in 0..2 {
            let tree = self.sides[side].0.index.tree;
            for &child in tree[nodes[side]].children() {
                let other = self.sides[1 - side].0.index.child(nodes[1 - side], &tree[child].name);
                if other.is_none() && !tree.is_fixup_table(child) {
                    let shown =
                        [0, 1].map(|it| (it == side).then(|| self.sides[side].show_node(child)));
                    self.note(tree.path(child), None, shown);
                }
            }
        }
    }

    fn same(&self, nodes: [NodeId; 2], properties: [&Property; 2]) -> bool {
        let [before, after] = properties.map(|property| &property.value);
        if before.is_on_disk() || after.is_on_disk() {
            let loaded =
                || before.load().is_ok_and(|it| after.load().is_ok_and(|other| it == other));
            return before.is_on_disk() == after.is_on_disk()
                || (before.len() == after.len() && loaded());
        } else if before.len() != after.len() || before.len() % 4 != 0 {
            return before.bytes() == after.bytes();
        }
        let links = [0, 1].map(|side| self.sides[side].0.of(nodes[side], properties[side]));
        let guess = links.iter().all(Option::is_none) && may_refer(&properties[0].name);
        let links = links.map(Option::unwrap_or_default);
        before.as_cells().zip(after.as_cells()).enumerate().all(|(place, cells)| {
            let listed =
                |links: &[Link<'_>]| links.binary_search_by_key(&place, |link| link.0).ok();
            let known = [0, 1].map(|side| listed(&links[side]).map(|found| links[side][found].1));
            let target = |side: usize, cell| {
                known[side].or_else(|| self.sides[side].0.index.by_phandle(cell).map(Target::Node))
            };
            let same_target = || match (target(0, cells.0), target(1, cells.1)) {
                (Some(Target::Node(node)), Some(Target::Node(other))) => {
                    self.partners[node.index()] == Some(other)
                }
                (before, after) => before.is_some() && before == after,
            };
            match known {
                [None, None] => cells.0 == cells.1 || (guess && same_target()),
                _ => same_target(),
            }
        })
    }
}

/// In a property that no table knows, two numbers that name the same node are taken as references,
/// unless its name rules that out.
fn may_refer(name: &str) -> bool {
    let plain = matches!(name, "reg" | "ranges" | "dma-ranges" | "interrupts" | "bus-range");
    !plain && !name.starts_with('#') && (name.contains(',') || !show::is_quantity(name))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::Report;
    use crate::dtb::{self, WriteOptions};
    use crate::dts::{Compiler, Options};

    /// The changes between two blobs, which have no symbols and no marked references.
    fn changes(before: &str, after: &str) -> Vec<String> {
        let [before, after] = [before, after].map(|body| {
            let (name, text) = (std::path::Path::new("x"), format!("/dts-v1/; / {{ {body} }};"));
            let compiled = Compiler::new(Options::default()).compile_text(
                name,
                text.as_bytes(),
                &mut Report::default(),
            );
            dtb::read(&dtb::write(&compiled.unwrap().tree, &WriteOptions::default()).unwrap(), name)
                .unwrap()
        });
        let line = |change: Change| {
            let [property, before, after] =
                [change.property, change.before, change.after].map(Option::unwrap_or_default);
            format!("{}:{property}: {before} -> {after}", change.path)
        };
        compare(&before, &after).into_iter().map(line).collect()
    }

    const PROVIDERS: &str = "a: a { #clock-cells = <1>; }; b: b { #clock-cells = <1>; };";

    #[test]
    fn order_and_phandle_numbers_do_not_count() {
        let before = format!("clocks = <&a 2>; acme,friend = <7 &b>; {PROVIDERS}");
        let after = format!("acme,friend = <7 &b>; clocks = <&a 2>; {PROVIDERS}");
        assert_eq!(changes(&before, &after), [""; 0]);
    }

    #[test]
    fn the_same_number_can_be_another_node() {
        let [before, after] = ["a", "b"].map(|label| format!("clocks = <&{label} 2>; {PROVIDERS}"));
        assert_eq!(changes(&before, &after), ["/:clocks: <&{/a} 2> -> <&{/b} 2>"]);
    }

    #[test]
    fn a_whole_node_is_one_change() {
        let found = changes("s = \"x\"; gone; n { p; m { }; };", "s = \"y\"; new { };");
        let nodes = ["/n:: a node, with 1 node below -> ", "/new::  -> a node"];
        assert_eq!(found, [["/:s: \"x\" -> \"y\"", "/:gone: (no value) -> "], nodes].concat());
    }
}
