//! What the rules share: facts about each node, gathered in one pass, and a way to report.

use smallvec::SmallVec;

use super::switches::is_wanted;
use crate::diagnostic::{Finding, Report, Rule};
use crate::tree::{overlay, Index, NodeId, Property, Tree};

/// A tree with more is beyond mending by reading them.
const MOST_FINDINGS: usize = 20_000;

#[derive(Clone, Copy, Default)]
pub struct Facts<'t> {
    pub base_name: &'t str,
    /// Empty if it has none.
    pub unit_address: &'t str,
    pub reg: Option<&'t Property>,
    pub ranges: Option<&'t Property>,
    pub dma_ranges: Option<&'t Property>,
    pub address_cells: Option<u32>,
    pub size_cells: Option<u32>,
    /// A cell count is there but is no cell, so nothing that depends on it can be judged.
    pub bad_counts: bool,
    pub interrupts: Option<&'t Property>,
    pub interrupt_parent: Option<&'t Property>,
    pub interrupt_cells: Option<&'t Property>,
    pub interrupt_map: Option<&'t Property>,
    pub provides_interrupts: bool,
    pub remote_endpoint: Option<&'t Property>,
    pub is_pci_bridge: bool,
    pub is_simple_bus: bool,
    pub has_spi_property: bool,
    /// Deleted ones count, as they do for dtc.
    pub has_children: bool,
}

impl<'t> Facts<'t> {
    fn of(tree: &'t Tree, id: NodeId) -> Self {
        let node = &tree[id];
        let at = node.name.bytes().position(|byte| byte == b'@');
        let (base_name, unit_address) =
            at.map_or((&*node.name, ""), |at| (&node.name[..at], &node.name[at + 1..]));
        let has_children = !node.children().is_empty();
        let mut facts = Self { base_name, unit_address, has_children, ..Self::default() };
        for property in &node.properties {
            let (this, value) = (Some(property), &property.value);
            match property.name.as_str() {
                "reg" => facts.reg = this,
                "ranges" => facts.ranges = this,
                "dma-ranges" => facts.dma_ranges = this,
                "#address-cells" => facts.address_cells = facts.count(property),
                "#size-cells" => facts.size_cells = facts.count(property),
                "interrupts" => facts.interrupts = this,
                "interrupt-parent" => facts.interrupt_parent = this,
                "#interrupt-cells" => facts.interrupt_cells = this,
                "interrupt-map" => (facts.interrupt_map, facts.provides_interrupts) = (this, true),
                "interrupt-controller" => facts.provides_interrupts = true,
                "remote-endpoint" => facts.remote_endpoint = this,
                "device_type" => facts.is_pci_bridge = value.bytes().starts_with(b"pci\0"),
                "compatible" => {
                    facts.is_simple_bus =
                        value.bytes().split(|&byte| byte == 0).any(|it| it == b"simple-bus")
                }
                name => facts.has_spi_property |= name.starts_with("spi-"),
            }
        }
        facts
    }

    fn count(&mut self, property: &Property) -> Option<u32> {
        self.bad_counts |= property.value.len() != 4;
        property.value.as_cell()
    }

    /// The cells of its children's addresses and sizes, with the defaults.
    pub fn counts(&self) -> (u64, u64) {
        (self.address_cells.unwrap_or(2).into(), self.size_cells.unwrap_or(1).into())
    }

    /// `ranges`, unless it is the empty one that maps all addresses to themselves.
    pub fn mapped_ranges(&self) -> Option<&'t Property> {
        self.ranges.filter(|ranges| !ranges.value.is_empty())
    }
}

pub struct Checker<'t> {
    pub tree: &'t Tree,
    pub index: &'t Index<'t>,
    /// In tree order, without the tables that the compiler adds.
    pub nodes: &'t [NodeId],
    facts: &'t [Facts<'t>],
    /// References may lead outside the tree.
    pub is_overlay: bool,
    report: &'t mut Report,
    wanted: SmallVec<[(Rule, bool); 16]>,
    found: usize,
}

impl<'t> Checker<'t> {
    pub fn with(tree: &Tree, report: &mut Report, work: impl FnOnce(&mut Checker)) {
        let symbols = tree.child(NodeId::ROOT, "__symbols__");
        let mut nodes = Vec::with_capacity(tree.node_count());
        nodes.extend(tree.walk_authored().filter(|&node| Some(node) != symbols));
        let mut facts = vec![Facts::default(); tree.node_count()];
        nodes.iter().for_each(|&node| facts[node.index()] = Facts::of(tree, node));
        tree.emptied.iter().for_each(|node| facts[node.index()].has_children = true);
        let is_overlay = if tree.from_source { tree.plugin } else { overlay::is_overlay(tree) };
        let (index, wanted) = (&Index::new(tree), SmallVec::new());
        work(&mut Checker {
            tree,
            index,
            nodes: &nodes,
            facts: &facts,
            is_overlay,
            report,
            wanted,
            found: 0,
        });
    }

    pub fn facts(&self, node: NodeId) -> &'t Facts<'t> {
        &self.facts[node.index()]
    }

    pub fn parent(&self, node: NodeId) -> Option<&'t Facts<'t>> {
        self.tree[node].parent().map(|parent| self.facts(parent))
    }

    pub fn children(&self, node: NodeId) -> impl Iterator<Item = (NodeId, &'t Facts<'t>)> {
        let facts = self.facts;
        self.tree[node].children().iter().map(move |&child| (child, &facts[child.index()]))
    }

    pub fn wants(&mut self, rule: Rule) -> bool {
        let known = self.wanted.iter().find(|known| known.0 == rule).map(|known| known.1);
        known.unwrap_or_else(|| {
            let wanted = is_wanted(rule, self.report.policy());
            self.wanted.push((rule, wanted));
            wanted
        })
    }

    /// Reports a node. The message is only formatted if someone will read it.
    pub fn flag(&mut self, rule: Rule, node: NodeId, message: impl ToString) {
        self.add(rule, node, None, &message);
    }

    pub fn flag_property(
        &mut self,
        rule: Rule,
        node: NodeId,
        property: &Property,
        problem: impl std::fmt::Display,
    ) {
        self.add(rule, node, Some(property), &format_args!("`{}` {problem}", property.name));
    }

    #[cold]
    fn add(
        &mut self,
        rule: Rule,
        node: NodeId,
        property: Option<&Property>,
        message: &dyn ToString,
    ) {
        if self.found < MOST_FINDINGS && self.wants(rule) {
            self.found += 1;
            let (origin, subject) = match property {
                Some(property) => (property.origin, property.name.as_str()),
                None => (self.tree[node].origin, ""),
            };
            let finding = Finding::new(rule, message.to_string()).at(self.tree.locate(origin));
            let finding = finding.on_node(self.tree.path(node)).about(subject);
            let last = format!("mkfit stops checking a tree after {MOST_FINDINGS} findings");
            self.report.add(finding.maybe_help((self.found == MOST_FINDINGS).then_some(last)));
        }
    }
}
