//! A tree as bindings see it: each node a mapping from names to typed values and children.
//!
//! A DTB holds only bytes, while a schema speaks of strings, numbers and lists. `value` reads each
//! property as the type that the bindings declare for its name. `rows` splits lists of cells into
//! entries, by the `#…-cells` of the bus or the provider. An `Instance` is the view of a node, a
//! value or a part of one that a schema is applied to.

mod instance;
mod rows;
mod value;

use rustc_hash::FxHashMap;

pub use self::instance::Instance;
use self::rows::{Cells, OwnCells, RowSplitter};
pub use self::value::{Decoded, Unreadable};
use super::kind::{Kind, Typing};
use super::library::Library;
use super::schema::Word;
use crate::tree::{NodeId, Property, Tree};

/// The pseudo-property through which bindings see a node's name.
pub const NODE_NAME: &str = "$nodename";
pub const OVERLAY: &str = "__overlay__";

pub struct Member<'t> {
    pub name: &'t str,
    pub hash: u32,
    /// The same for all members of this name in the tree.
    pub name_id: u32,
    /// It is a property to whose very name some binding gives a type.
    pub is_declared: bool,
    /// Its only type, if its length rules that out.
    pub wrong_size: Option<Kind>,
    pub value: Decoded<'t>,
}

pub struct Object<'t> {
    pub id: NodeId,
    /// Its name, its properties, then its children.
    pub members: Vec<Member<'t>>,
    /// The union of the members' `Word::bit`.
    pub bits: u128,
    /// It is disabled, by its own `status` or else by the nearest above it.
    pub is_disabled: bool,
    /// It is disabled by its own `status`.
    pub says_disabled: bool,
    pub compatible: Vec<&'t str>,
}

impl Object<'_> {
    pub fn has(&self, word: &Word) -> bool {
        self.bits & Word::bit(word.hash) != 0
            && self
                .members
                .iter()
                .any(|member| member.hash == word.hash && member.name == &*word.text)
    }
}

pub struct Objects<'t> {
    /// In tree order.
    pub all: Vec<Object<'t>>,
    /// An overlay that has not been applied, which may refer to nodes that it does not have.
    pub is_overlay: bool,
    /// Its nodes may be only parts of nodes. A binding's example is an overlay without any.
    pub has_fragments: bool,
    /// The number of members and bytes, to scale limits by.
    pub size: u64,
}

impl<'t> Objects<'t> {
    pub fn decode(tree: &'t Tree, library: &Library) -> Self {
        let has_fragments =
            tree.root().children().iter().any(|&it| tree.child(it, OVERLAY).is_some());
        let is_overlay = has_fragments || tree.child(NodeId::ROOT, "__fixups__").is_some();
        let mut decoder = Decoder {
            tree,
            library,
            splitter: RowSplitter::new(tree, is_overlay),
            name_ids: FxHashMap::default(),
            typings: Vec::new(),
            objects: Self {
                all: Vec::with_capacity(tree.node_count()),
                is_overlay,
                has_fragments,
                size: 0,
            },
        };
        decoder.node(NodeId::ROOT, decoder.splitter.at_root(), false);
        decoder.objects
    }
}

struct Decoder<'t, 'l> {
    tree: &'t Tree,
    library: &'l Library,
    splitter: RowSplitter<'t>,
    name_ids: FxHashMap<&'t str, u32>,
    /// By name id, once a property has that name.
    typings: Vec<Option<Typing>>,
    objects: Objects<'t>,
}

impl<'t> Decoder<'t, '_> {
    fn member(&mut self, name: &'t str, value: Decoded<'t>) -> Member<'t> {
        let name_id = *self.name_ids.entry(name).or_insert_with(|| {
            self.typings.push(None);
            self.typings.len() as u32 - 1
        });
        self.objects.size += 1;
        Member {
            name,
            hash: Word::hash(name),
            name_id,
            is_declared: false,
            wrong_size: None,
            value,
        }
    }

    fn property(
        &mut self,
        node_name: &str,
        property: &'t Property,
        own: OwnCells,
        cells: Cells,
    ) -> Member<'t> {
        let mut member = self.member(&property.name, Decoded::Opaque);
        let typing = self.typings[member.name_id as usize]
            .get_or_insert_with(|| self.library.typing(member.name));
        member.is_declared = typing.is_named;
        let bytes = property.value.bytes();
        self.objects.size += bytes.len() as u64;
        member.value = match value::decode(node_name, member.name, bytes, typing) {
            _ if property.value.is_on_disk() => Decoded::Opaque,
            // The core schemas might have declared it.
            Decoded::Unreadable(Unreadable::Undeclared) if !self.library.index.has_core => {
                Decoded::Opaque
            }
            value => self.splitter.split(member.name, value, typing, own, cells),
        };
        if let ([only], Decoded::Number(_) | Decoded::Numbers(_) | Decoded::Table(..)) =
            (&typing.kinds[..], &member.value)
        {
            member.wrong_size = Some(*only).filter(|&kind| !value::holds(kind, bytes.len()));
        }
        member
    }

    fn node(&mut self, id: NodeId, handed_down: Cells, below_disabled: bool) -> usize {
        let node = &self.tree[id];
        let says_disabled = node.strings("status").any(|status| status == "disabled");
        let is_disabled = says_disabled || below_disabled && !node.has("status");
        let place = self.objects.all.len();
        let compatible = node.strings("compatible").collect();
        self.objects.all.push(Object {
            id,
            members: Vec::new(),
            bits: 0,
            is_disabled,
            says_disabled,
            compatible,
        });

        let own = OwnCells::of(node);
        let cells = self.splitter.enter(node, own, handed_down);
        let mut members = Vec::with_capacity(1 + node.properties.len() + node.children().len());
        let name = if id == NodeId::ROOT { "/" } else { node.name.as_str() };
        members.push(self.member(NODE_NAME, Decoded::Texts(vec![name])));
        for property in &node.properties {
            members.push(self.property(name, property, own, cells));
        }

        let cells = self.splitter.hand_down(own, cells);
        for &child in node.children() {
            let name = self.tree[child].name.as_str();
            if !name.starts_with("__") || name == OVERLAY && self.objects.is_overlay {
                let child = self.node(child, cells, is_disabled);
                members.push(self.member(name, Decoded::Node(child)));
            }
        }
        let object = &mut self.objects.all[place];
        object.bits = members.iter().fold(0, |bits, member| bits | Word::bit(member.hash));
        object.members = members;
        place
    }
}
