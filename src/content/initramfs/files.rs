//! The file system that the archives leave: names, links and what each program needs, but no data.

use std::collections::HashMap;

use super::program::Program;
use crate::payload::cpio::{Entry, FileType, Identity};

const ROOT: usize = 0;
/// As in Linux.
const MOST_LINKS: usize = 40;
/// Enough for over 100,000 files.
const MOST_COST: usize = 32 << 20;
/// About what an entry takes in memory, beside its names.
const ENTRY_COST: usize = 160;

pub(super) enum Node {
    Folder(HashMap<Box<[u8]>, usize>),
    Link(Box<[u8]>),
    Executable(Program),
    Other,
}

/// Why a path leads to no file.
pub(super) enum Lost {
    /// The path as it stood after its links were followed.
    Missing(Vec<u8>),
    Loop,
}

/// A place on the way along a path.
#[derive(Default)]
struct Walk<'a> {
    /// The nodes below the root that lead there, with their names.
    trail: Vec<(&'a [u8], usize)>,
    /// The names still to follow, last first. The next one does not exist.
    rest: Vec<&'a [u8]>,
    links: usize,
    cost: usize,
}

impl<'a> Walk<'a> {
    fn node(&self) -> usize {
        self.trail.last().map_or(ROOT, |&(_, node)| node)
    }

    fn follow(&mut self, path: &'a [u8]) {
        if path.starts_with(b"/") {
            self.trail.clear();
        }
        self.rest.extend(path.rsplit(|&byte| byte == b'/').filter(|name| is_step(name)));
        self.cost += path.len();
    }

    fn path(&self) -> Vec<u8> {
        let names = self.trail.iter().map(|(name, _)| name).chain(self.rest.iter().rev());
        names.flat_map(|name| b"/".iter().chain(*name)).copied().collect()
    }
}

fn is_step(name: &[u8]) -> bool {
    !name.is_empty() && name != b"."
}

pub(super) struct Files {
    /// How many entries have come by.
    pub count: usize,
    nodes: Vec<Node>,
    /// The current archive's files that have several names.
    shared: HashMap<Identity, usize>,
    /// Stands for both the memory and the time that they have taken.
    cost: usize,
}

impl Files {
    pub fn new() -> Self {
        let nodes = vec![Node::Folder(HashMap::new())];
        Self { count: 0, nodes, shared: HashMap::new(), cost: 0 }
    }

    /// Whether later entries went unrecorded.
    pub fn is_full(&self) -> bool {
        self.cost > MOST_COST
    }

    pub fn add(&mut self, entry: Entry) {
        self.count += 1;
        if entry.is_trailer() {
            self.shared = HashMap::new();
        } else if !self.is_full() {
            self.cost += ENTRY_COST + entry.name.len();
            self.place(&entry);
        }
    }

    /// What a path names once all links are followed.
    pub fn find(&self, path: &[u8]) -> Result<&Node, Lost> {
        let walk = self.walk(path);
        if walk.links > MOST_LINKS {
            Err(Lost::Loop)
        } else if walk.rest.is_empty() {
            Ok(&self.nodes[walk.node()])
        } else {
            Err(Lost::Missing(walk.path()))
        }
    }

    fn child(&self, folder: usize, name: &[u8]) -> Option<usize> {
        match &self.nodes[folder] {
            Node::Folder(children) => children.get(name).copied(),
            _ => None,
        }
    }

    /// Goes as far along a path as there are files.
    fn walk<'a>(&'a self, path: &'a [u8]) -> Walk<'a> {
        let mut walk = Walk::default();
        walk.follow(path);
        while walk.links <= MOST_LINKS {
            let Some(name) = walk.rest.pop() else { break };
            if name == b".." {
                walk.trail.pop();
            } else if let Some(node) = self.child(walk.node(), name) {
                if let Node::Link(target) = &self.nodes[node] {
                    walk.links += 1;
                    walk.follow(target);
                } else {
                    walk.trail.push((name, node));
                }
            } else {
                walk.rest.push(name);
                break;
            }
        }
        walk
    }

    fn place(&mut self, entry: &Entry) -> Option<()> {
        let path = entry.name.strip_suffix(b"/").unwrap_or(entry.name);
        let (parent, name) = path.split_at(memchr::memrchr(b'/', path).map_or(0, |at| at + 1));
        let folder = self.folder(parent)?;
        // Linux replaces anything else, also a link by a folder.
        let stays = match self.child(folder, name).map(|old| &self.nodes[old]) {
            Some(Node::Folder(old)) => !old.is_empty(),
            _ => !is_step(name),
        };
        if !stays {
            let node = self.node_for(entry);
            self.name(folder, name, node)?;
        }
        Some(())
    }

    /// Folders that no entry has made get the benefit of the doubt: the kernel may have them.
    fn folder(&mut self, path: &[u8]) -> Option<usize> {
        let walk = self.walk(path);
        let (mut folder, links, cost) = (walk.node(), walk.links, walk.cost);
        let missing: Vec<Box<[u8]>> = walk.rest.iter().rev().map(|&name| name.into()).collect();
        self.cost += cost + ENTRY_COST * missing.len();
        if links > MOST_LINKS || self.is_full() {
            return None;
        }
        for name in missing {
            let node = self.push(Node::Folder(HashMap::new()));
            self.name(folder, &name, node)?;
            folder = node;
        }
        Some(folder)
    }

    /// Only one of a file's names comes with its data.
    fn node_for(&mut self, entry: &Entry) -> usize {
        let node = self.read(entry);
        let Some(identity) = entry.identity else { return self.push(node) };
        let Some(&known) = self.shared.get(&identity) else {
            let first = self.push(node);
            self.shared.insert(identity, first);
            return first;
        };
        if !entry.head.is_empty() {
            self.nodes[known] = node;
        }
        known
    }

    fn read(&mut self, entry: &Entry) -> Node {
        match entry.file_type {
            FileType::Folder => Node::Folder(HashMap::new()),
            FileType::Link => {
                // Linux's own archiver ends the target with a zero.
                let target = entry.head.split(|&byte| byte == 0).next().unwrap_or_default();
                self.cost += target.len();
                Node::Link(target.into())
            }
            FileType::Executable => {
                let program = Program::read(entry.head);
                self.cost += program.interpreter.as_ref().map_or(0, |name| name.len());
                Node::Executable(program)
            }
            FileType::Other => Node::Other,
        }
    }

    fn push(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn name(&mut self, folder: usize, name: &[u8], node: usize) -> Option<()> {
        let Node::Folder(children) = &mut self.nodes[folder] else { return None };
        children.insert(name.into(), node);
        Some(())
    }
}
