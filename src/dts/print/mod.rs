//! A tree as readable source that compiles back to the same tree.
//!
//! A blob has lost its labels and the types of its values. `tree::links` tells which cells are
//! phandles, `labels` finds or makes a name for each of their targets, and `tree::show` spells the
//! values. An overlay is printed with `/plugin/` only if compiling that text gives its fixup tables
//! back. `classic` is a second printer, with dtc's layout, for the stand-in.

mod classic;
mod labels;

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub use classic::print_like_dtc;
use labels::Labels;

use super::chars::{is_name, is_word};
use super::lex::scan::looks_like_directive;
use super::limits::MAX_PRINTED;
use super::preprocess::is_predefined;
use super::{Compiler, Options};
use crate::diagnostic::{size, Error, Report, Result, Rule};
use crate::payload::Piece;
use crate::tree::links::{Links, Target};
use crate::tree::{show, Index, LabelPaths, NodeId, Property, Tree};

const WIDEST_LINE: usize = 100;

#[derive(Clone, Debug, Default)]
pub struct PrintOptions {
    /// For each of these nodes, `data` is printed as `/incbin/("path")`.
    pub incbin: HashMap<NodeId, PathBuf>,
}

pub fn print(tree: &Tree, options: &PrintOptions) -> Result<Vec<u8>> {
    let links = Links::new(Index::new(tree));
    // An overlay reads best with its labels, but only if they give its fixup tables back.
    if tree.root().children().iter().any(|&child| tree.is_fixup_table(child)) {
        let text = Printer::run(&links, options, true)?;
        if options.incbin.is_empty() && compiles_to(&text, tree) {
            return Ok(text);
        }
    }
    Printer::run(&links, options, false)
}

/// Prints single nodes and values, with no label that the tree or its source does not have.
pub struct Excerpts<'p, 't>(Printer<'p, 't>);

impl<'p, 't> Excerpts<'p, 't> {
    pub fn new(links: &'p Links<'t>, of_source: &LabelPaths, options: &'p PrintOptions) -> Self {
        let mut printer = Printer::new(links, Labels::existing(links, of_source), options, true);
        (printer.misleading_cpus, printer.points_into_files) = (None, true);
        Self(printer)
    }

    pub fn value(&self, node: NodeId, property: &Property) -> Result<String> {
        Ok(self.0.value(node, property)?.unwrap_or_default())
    }

    pub fn node(&mut self, node: NodeId) -> Result<String> {
        self.0.node(node, 0)?;
        Ok(std::mem::take(&mut self.0.out))
    }
}

fn compiles_to(text: &[u8], tree: &Tree) -> bool {
    let compiler = Compiler::new(Options::default());
    let compiled = compiler.compile_text(Path::new(""), text, &mut Report::default());
    let entries = |tree| {
        Tree::walk(tree).flat_map(move |node| {
            let node = &tree[node];
            let properties = node.properties.iter().map(|it| (&it.name, it.value.bytes(), None));
            [(&node.name, &[][..], Some(node.children().len()))].into_iter().chain(properties)
        })
    };
    compiled.as_ref().is_ok_and(|compiled| entries(&compiled.tree).eq(entries(tree)))
}

fn place_on_disk(property: &Property) -> Option<String> {
    let [Piece::Range { input, offset, length }] = property.value.on_disk()?.pieces() else {
        return None;
    };
    let file = show::quoted(input.path()?.as_os_str().as_bytes());
    Some(format!("/incbin/({file}, {offset:#x}, {length:#x})"))
}

/// Refuses a name that would read as something else, or as several things.
fn check_name(tree: &Tree, node: NodeId, name: &str) -> Result<()> {
    if name.is_empty() || !name.bytes().all(is_name) {
        let message = format!("source has no way to spell the name `{name}`");
        return Err(tree.finding(Rule::Unprintable, node, message).into());
    }
    Ok(())
}

fn check_length(tree: &Tree, length: usize) -> Result<()> {
    if length > MAX_PRINTED {
        let message = format!("as source, this would be more than {}", size(MAX_PRINTED as u64));
        return Err(Error::new(Rule::Limit, &tree.file(), message));
    }
    Ok(())
}

struct Printer<'p, 't> {
    tree: &'t Tree,
    links: &'p Links<'t>,
    labels: Labels<'t>,
    options: &'p PrintOptions,
    /// Labels stand for the fixup tables.
    plugin: bool,
    /// A payload on disk is printed as the `/incbin/` of its place there.
    points_into_files: bool,
    /// The node whose first child would give the wrong boot CPU.
    misleading_cpus: Option<NodeId>,
    /// Predefined macros that names hold.
    macros: BTreeSet<&'t str>,
    out: String,
}

impl<'p, 't> Printer<'p, 't> {
    fn new(
        links: &'p Links<'t>,
        labels: Labels<'t>,
        options: &'p PrintOptions,
        plugin: bool,
    ) -> Self {
        let tree = links.index.tree;
        let misleads = tree.first_cpu() != tree.boot_cpu && tree.boot_cpu == 0;
        Self {
            tree,
            links,
            labels,
            options,
            plugin,
            points_into_files: false,
            misleading_cpus: if misleads { tree.child(NodeId::ROOT, "cpus") } else { None },
            macros: BTreeSet::new(),
            out: String::new(),
        }
    }

    fn run(links: &'p Links<'t>, options: &'p PrintOptions, plugin: bool) -> Result<Vec<u8>> {
        let tree = links.index.tree;
        let mut printer = Self::new(links, Labels::new(links), options, plugin);
        printer.out += if plugin { "/dts-v1/;\n/plugin/;\n\n" } else { "/dts-v1/;\n\n" };
        if tree.first_cpu() != tree.boot_cpu && tree.boot_cpu != 0 {
            let _ = writeln!(
                printer.out,
                "/* Compile with -b {:#x}, the boot CPU. */\n",
                tree.boot_cpu
            );
        }
        for it in &tree.reservations {
            let _ = writeln!(printer.out, "/memreserve/ {:#x} {:#x};", it.address, it.size);
        }
        printer.out += if tree.reservations.is_empty() { "/ {\n" } else { "\n/ {\n" };
        printer.body(NodeId::ROOT, 1)?;
        let undefine = printer.macros.iter().flat_map(|name| ["#undef ", name, "\n"]);
        printer.out.insert_str(0, &undefine.collect::<String>());
        Ok(printer.out.into())
    }

    fn indent(&mut self, depth: usize) {
        self.out.extend(std::iter::repeat_n('\t', depth));
    }

    fn name(&mut self, node: NodeId, name: &'t str) -> Result<()> {
        check_name(self.tree, node, name)?;
        if name.contains("__") {
            let words = name.split(|c: char| !is_word(c as u8));
            self.macros.extend(words.filter(|word| is_predefined(word)));
        }
        self.out.extend(looks_like_directive(name).then_some('\\'));
        self.out += name;
        Ok(())
    }

    fn node(&mut self, node: NodeId, depth: usize) -> Result<()> {
        self.indent(depth);
        self.out.extend(self.labels.on(node).iter().flat_map(|label| [label, ": "]));
        if node == NodeId::ROOT {
            self.out.push('/');
        } else {
            self.name(node, &self.tree[node].name)?;
        }
        self.out += " {\n";
        self.body(node, depth + 1)
    }

    fn body(&mut self, node: NodeId, depth: usize) -> Result<()> {
        let tree = self.tree;
        for property in &tree[node].properties {
            self.indent(depth);
            self.name(node, &property.name)?;
            if let Some(value) = self.value(node, property)? {
                self.out += " = ";
                self.wrap(&value, property.name.len() + 3, depth);
            }
            self.out += ";\n";
            check_length(tree, self.out.len())?;
        }
        if self.misleading_cpus == Some(node) {
            self.out += "\n\t\t/* Keeps the boot CPU at 0; compilers take it from the first entry here. */\n";
            self.out += "\t\t/delete-node/ boot-cpu-0;\n";
        }
        for &child in tree[node].children() {
            if self.plugin && tree.is_fixup_table(child) {
                continue;
            }
            self.out.extend((!self.out.ends_with("{\n")).then_some('\n'));
            self.node(child, depth)?;
        }
        self.indent(depth - 1);
        self.out += "};\n";
        check_length(tree, self.out.len())
    }

    fn value(&self, node: NodeId, property: &Property) -> Result<Option<String>> {
        if let (Some(path), "data") = (self.options.incbin.get(&node), property.name.as_str()) {
            return Ok(Some(format!("/incbin/({})", show::quoted(path.as_os_str().as_bytes()))));
        } else if property.value.is_empty() {
            return Ok(None);
        } else if let (true, Some(text)) = (self.points_into_files, place_on_disk(property)) {
            return Ok(Some(text));
        } else if let Some(label) = self.labels.for_path(node, property) {
            return Ok(Some(format!("&{label}")));
        }
        check_length(
            self.tree,
            self.out.len().saturating_add((property.value.len() as usize).saturating_mul(3)),
        )?;
        let links = self.links.of(node, property).unwrap_or_default();
        let spell = |target: Target| match target {
            Target::Node(node) => self.labels.reference(node),
            Target::Outside(label) => {
                (self.plugin && labels::is_label(label)).then(|| format!("&{label}"))
            }
        };
        Ok(Some(show::value(&property.name, &property.value.load()?, &links, spell)))
    }

    /// Breaks a long value between its entries or, within a long entry, between its numbers.
    fn wrap(&mut self, value: &str, column: usize, depth: usize) {
        let room = WIDEST_LINE.saturating_sub(8 * depth + column).max(48);
        let separator = match value.as_bytes()[0] {
            _ if value.len() <= room => return self.out.push_str(value),
            // Only an escape or a string that begins with a comma could pass for the separator.
            b'"' if !value.contains('\\')
                && !value.starts_with("\",")
                && !value.contains(" \",") =>
            {
                "\", "
            }
            b'<' if value.contains(">, ") => ">, ",
            b'<' | b'[' => " ",
            _ => return self.out.push_str(value),
        };
        let mut used = 0;
        for piece in value.split_inclusive(separator) {
            if used > 0 && (separator != " " || used + piece.len() > room) {
                self.out.pop();
                self.out.push('\n');
                self.indent(depth + column.min(40) / 8);
                self.out.extend(std::iter::repeat_n(
                    ' ',
                    column.min(40) % 8 + usize::from(separator == " "),
                ));
                used = 0;
            }
            self.out += piece;
            used += piece.len();
        }
    }
}
