//! A tree as the text that `dtc -O dts` prints, for scripts that compare or parse it.

use std::fmt::Write;

use super::{check_length, check_name};
use crate::diagnostic::Result;
use crate::dts::spelling::{Mark, Piece, PropertySpelling, Spelling};
use crate::tree::big_endian;
use crate::tree::{Name, NodeId, Origin, Property, Tree};

/// With `annotate`, each entry says where it was written.
pub fn print_like_dtc(tree: &Tree, spelling: &Spelling, annotate: bool) -> Result<Vec<u8>> {
    let mut printer = Printer { tree, spelling, annotate, out: "/dts-v1/;\n\n".into() };
    for it in &tree.reservations {
        printer.labels(spelling.reservation_labels.get(&(it.address, it.size)));
        let _ = writeln!(printer.out, "/memreserve/\t{:#018x} {:#018x};", it.address, it.size);
    }
    printer.node(NodeId::ROOT, 0)?;
    Ok(printer.out.into())
}

struct Printer<'t> {
    tree: &'t Tree,
    spelling: &'t Spelling,
    annotate: bool,
    out: String,
}

impl Printer<'_> {
    fn labels(&mut self, labels: Option<&Vec<Name>>) {
        self.out.extend(labels.into_iter().flatten().flat_map(|label| [label, ": "]));
    }

    fn end_line(&mut self, text: &str, origins: impl IntoIterator<Item = Origin>) -> Result<()> {
        self.out += text;
        let place = |origin| {
            let location = self.tree.locate(origin);
            let file = location.file.to_string_lossy().replace("*/", "* /");
            Some(format!("{}:{}", file.escape_debug(), location.line()?))
        };
        let places: Vec<String> = if self.annotate {
            origins.into_iter().filter_map(place).collect()
        } else {
            Vec::new()
        };
        if !places.is_empty() {
            let _ = write!(self.out, " /* {} */", places.join(", "));
        }
        self.out.push('\n');
        check_length(self.tree, self.out.len())
    }

    fn node(&mut self, id: NodeId, depth: usize) -> Result<()> {
        let (node, indent) = (&self.tree[id], "\t".repeat(depth));
        self.out += &indent;
        self.labels(self.spelling.node_labels.get(&id));
        let name = if id == NodeId::ROOT {
            "/"
        } else {
            check_name(self.tree, id, &node.name).map(|()| &node.name)?
        };
        let bodies = self.spelling.bodies.get(&id).into_iter().flatten();
        self.end_line(&format!("{name} {{"), bodies.clone().map(|ends| ends[0]))?;
        for property in &node.properties {
            check_name(self.tree, id, &property.name)?;
            let spelt = self.spelling.properties.get(&(id, property.name.clone()));
            self.out.extend([&indent, "\t"]);
            self.labels(spelt.map(|spelt| &spelt.labels));
            self.out += &property.name;
            if !property.value.is_empty() {
                check_length(self.tree, self.out.len() + 3 * property.value.bytes().len())?;
                self.out += " =";
                value(property.value.bytes(), &self.marks(id, property, spelt), &mut self.out);
            }
            // What the compiler added has its node's origin, and no line of its own.
            self.end_line(
                ";",
                Some(property.origin).filter(|&origin| spelt.is_some() && origin != node.origin),
            )?;
        }
        for &child in node.children() {
            self.out.push('\n');
            self.node(child, depth + 1)?;
        }
        self.end_line(&format!("{indent}}};"), bodies.map(|ends| ends[1]))
    }

    /// The source's marks if they say how the value begins, or else dtc's guess.
    fn marks(
        &self,
        node: NodeId,
        property: &Property,
        spelt: Option<&PropertySpelling>,
    ) -> Vec<(usize, Mark)> {
        let mut marks = spelt.map(|spelt| spelt.marks.clone()).unwrap_or_default();
        if marks.iter().any(|(offset, mark)| *offset == 0 && matches!(mark, Mark::Piece(_))) {
            return marks;
        }
        let (bytes, tree) = (property.value.bytes(), self.tree);
        let is_text = |byte: &u8| matches!(byte, 0 | 7..=13 | b' '..=b'~');
        let ends = bytes.iter().filter(|&&byte| byte == 0).count();
        let mut lineage = tree.lineage(node);
        let table = lineage.find(|&node| tree.from_source && tree.is_fixup_table(node));
        let (piece, starts): (_, Vec<usize>) = match table {
            Some(table) if tree[table].name == "__local_fixups__" => {
                (Piece::Numbers(4), (0..bytes.len()).step_by(4).collect())
            }
            _ if bytes.ends_with(&[0]) && bytes.iter().all(is_text) && 2 * ends <= bytes.len() => (
                Piece::String,
                (0..bytes.len()).filter(|&at| at == 0 || bytes[at - 1] == 0).collect(),
            ),
            _ => (Piece::Numbers(if bytes.len() % 4 == 0 { 4 } else { 1 }), vec![0]),
        };
        marks.retain(|(_, mark)| !matches!(mark, Mark::Piece(_)));
        marks.splice(..0, starts.into_iter().map(|start| (start, Mark::Piece(piece))));
        marks.sort_by_key(|mark| mark.0);
        marks
    }
}

fn value(bytes: &[u8], marks: &[(usize, Mark)], out: &mut String) {
    // The piece that is being printed, and where it ends.
    let mut open = None;
    for (index, (start, mark)) in marks.iter().enumerate() {
        let end = marks.get(index + 1).map_or(bytes.len(), |next| next.0);
        match mark {
            Mark::Piece(piece) => {
                let next = marks[index + 1..].iter().find(|it| matches!(it.1, Mark::Piece(_)));
                let piece_end = next.map_or(bytes.len(), |next| next.0);
                let piece = fitting(*piece, &bytes[*start..piece_end]);
                open = if piece_end > *start { Some((piece, piece_end)) } else { None };
                out.extend(open.map(|_| brackets(piece).0));
            }
            Mark::Label(label) => out.extend([" ", label, ":"]),
            Mark::Reference(_) | Mark::Path => {}
        }
        let Some((piece, piece_end)) = open else { continue };
        if end <= *start {
            continue;
        }
        match (piece, mark) {
            (Piece::String, _) => string(&bytes[*start..end - 1], out),
            (Piece::Numbers(4), Mark::Reference(target)) => {
                out.extend(if target.contains('/') {
                    ["&{", target, "}"]
                } else {
                    ["&", target, ""]
                });
                out.extend((end > start + 4).then_some(' '));
                numbers(&bytes[start + 4..end], 4, out);
            }
            (Piece::Numbers(width), _) => numbers(&bytes[*start..end], width.into(), out),
        }
        if end == piece_end {
            out.extend([brackets(piece).1, if end < bytes.len() { "," } else { "" }]);
            open = None;
        } else if piece == Piece::Numbers(4) {
            out.push(' ');
        }
    }
}

/// `/incbin/` extends the piece before it, which may then no longer be of its kind.
fn fitting(piece: Piece, bytes: &[u8]) -> Piece {
    match piece {
        Piece::String if bytes.ends_with(&[0]) => piece,
        Piece::Numbers(width) if bytes.len() % usize::from(width) == 0 => piece,
        _ => Piece::Numbers(1),
    }
}

fn brackets(piece: Piece) -> (&'static str, &'static str) {
    match piece {
        Piece::String => (" ", ""),
        Piece::Numbers(1) => (" [", "]"),
        Piece::Numbers(2) => (" /bits/ 16 <", ">"),
        Piece::Numbers(4) => (" <", ">"),
        Piece::Numbers(_) => (" /bits/ 64 <", ">"),
    }
}

fn numbers(bytes: &[u8], width: usize, out: &mut String) {
    for (index, number) in bytes.chunks(width).enumerate() {
        let number = big_endian(number);
        out.extend([if index > 0 { " " } else { "" }, if width > 1 { "0x" } else { "" }]);
        let _ = write!(out, "{number:02x}");
    }
}

fn string(bytes: &[u8], out: &mut String) {
    out.push('"');
    for (index, &byte) in bytes.iter().enumerate() {
        match byte {
            // dtc's `\0` before a digit would read back as another byte.
            0 if matches!(bytes.get(index + 1), Some(b'0'..=b'7')) => *out += "\\000",
            0 => *out += "\\0",
            7..=13 => out.extend(['\\', char::from(b"abtnvfr"[usize::from(byte - 7)])]),
            b'"' | b'\\' => out.extend(['\\', char::from(byte)]),
            b' '..=b'~' => out.push(char::from(byte)),
            _ => drop(write!(out, "\\x{byte:02x}")),
        }
    }
    out.push('"');
}
