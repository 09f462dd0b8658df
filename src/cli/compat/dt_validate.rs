//! Stands in for `dt-validate`.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::{json, Value};

use super::dtschema;
use super::getopt::{Parsed, Spec};
use crate::bindings::{Bindings, Scope};
use crate::cli::terminal;
use crate::diagnostic::{printable, Finding, IoContext, Level, Policy, Report, Result, Rule};
use crate::dtb;
use crate::payload::Outputs;
use crate::tree::{NodeId, Tree};

const USAGE: &str = "Usage: dt-validate [options] [DTB|FOLDER|@LIST]...

mkfit's stand-in for dt-validate 2026.9.

  -s, --schema PATH        what dt-mk-schema wrote, or a folder of bindings; also -p, --preparse
  -l, --limit TEXT[:TEXT]  apply only the bindings whose $id holds one of these
  -u, --url-path DIR       the bindings' folder, which is taken off the front of each TEXT
  -c, --compatible-match   apply only the binding of each node's compatible
  -m, --show-unmatched     report compatibles that no binding documents
  --json-output FILE       also write the findings there
  -v, --verbose            name each file
  -n, --cache-dir DIR      accepted, and not needed
";

/// Options that have no letter get one that no argument can spell.
const JSON_OUTPUT: char = '\u{100}';
const CACHE_DIR: char = '\u{101}';

const SPECS: [Spec; 12] = [
    ('s', "schema", true),
    ('p', "preparse", true),
    ('l', "limit", true),
    ('u', "url-path", true),
    ('c', "compatible-match", false),
    ('m', "show-unmatched", false),
    ('n', "line-number", false),
    ('v', "verbose", false),
    (JSON_OUTPUT, "json-output", true),
    (CACHE_DIR, "cache-dir", true),
    ('h', "help", false),
    ('V', "version", false),
];

/// Examples in bindings and the kernel's tests make up compatibles that begin so.
const MADE_UP: [&str; 2] = ["foo", "test,"];

/// Findings do not fail the run; only a file that cannot be read does.
pub fn run(arguments: &[OsString]) -> ExitCode {
    dtschema::run(arguments, &SPECS, USAGE, validate)
}

fn validate(flags: &Parsed, report: &mut Report) -> Result<()> {
    let bindings = match flags.last('p').or(flags.last('s')).map(Path::new) {
        Some(file) if !file.is_dir() => Bindings::open_prepared(file, report)?,
        folder => dtschema::load(folder.map(Into::into).into_iter().collect(), report)?,
    };
    let scope = scope(flags);
    let shows_unmatched = flags.has('m') && scope.is_whole() && !bindings.files().is_empty();
    let (files, mut entries) = (blobs(&flags.operands)?, Vec::new());
    for file in &files {
        let shown = shown_path(file);
        if flags.has('v') {
            terminal::print(
                format!("Check:  {}\n", printable(&file.to_string_lossy())).as_bytes(),
            )?;
        }
        let Some(tree) = report.absorb(dtb::open(file)) else { continue };
        let board = Board { tree: &tree, file: &shown, bindings: &bindings };
        for entry in board.entries(&scope, shows_unmatched, report) {
            terminal::remark(entry["formatted"].as_str().unwrap_or_default());
            entries.extend(flags.has(JSON_OUTPUT).then_some(entry));
        }
    }
    let Some(output) = flags.last(JSON_OUTPUT) else { return Ok(()) };
    let mut outputs = Outputs::made_from(files.iter().chain(bindings.files()));
    outputs.add_inputs(flags.all('p').chain(flags.all('s')));
    outputs.write_and_commit(output.as_ref(), format!("{:#}\n", Value::from(entries)).into_bytes())
}

/// Kernel builds pass on paths such as `Documentation/devicetree/bindings/i2c/x.yaml`.
fn scope(flags: &Parsed) -> Scope {
    let text = |letter| flags.last(letter).map(OsStr::to_string_lossy).unwrap_or_default();
    let (limit, folder) = (text('l'), text('u'));
    let below_folder = |mut part: &str| {
        for step in folder.split('/') {
            part = part.strip_prefix(step).and_then(|rest| rest.strip_prefix('/')).unwrap_or(part);
        }
        part.to_string()
    };
    let parts = if limit.is_empty() { Vec::new() } else { limit.split(':').collect() };
    Scope { id_parts: parts.into_iter().map(below_folder).collect(), only_owner: flags.has('c') }
}

/// A folder stands for the `.dtb` files below it.
fn blobs(operands: &[OsString]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in operands.iter().map(PathBuf::from) {
        if path.is_dir() {
            add_blobs_below(&path, &mut files)?;
        } else {
            files.push(path);
        }
    }
    Ok(files)
}

fn add_blobs_below(folder: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    let entries = folder.read_dir().reading(folder)?.flatten();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    for path in paths {
        // A link can lead in a circle.
        if path.is_dir() && !path.is_symlink() {
            add_blobs_below(&path, files)?;
        } else if path.extension().is_some_and(|it| it == "dtb") {
            files.push(path);
        }
    }
    Ok(())
}

/// Relative if it lies below the working folder.
fn shown_path(file: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let absolute: PathBuf = here.join(file).components().collect();
    absolute.strip_prefix(&here).unwrap_or(&absolute).to_string_lossy().into()
}

/// One DTB, whose findings become dt-validate's JSON entries; `formatted` is what it prints.
struct Board<'a> {
    tree: &'a Tree,
    file: &'a str,
    bindings: &'a Bindings,
}

impl Board<'_> {
    /// In the order of the nodes. What is wrong with a binding itself goes to `report`.
    fn entries(&self, scope: &Scope, shows_unmatched: bool, report: &mut Report) -> Vec<Value> {
        let levels = vec![(Rule::UndocumentedCompatible, Level::Off)];
        let mut own = Report::new(Policy { levels, ..Policy::default() });
        self.bindings.validate_within(self.tree, scope, &mut own);
        let mut by_node = HashMap::<&str, Vec<&Finding>>::new();
        for finding in own.findings() {
            match finding.node() {
                Some(path) => by_node.entry(path).or_default().push(finding),
                None => report.add(finding.clone()),
            }
        }
        let mut entries = Vec::new();
        for node in self.tree.walk_authored().filter(|&node| !self.wraps_example(node)) {
            let findings = by_node.remove(self.tree.path(node).as_str()).unwrap_or_default();
            entries.extend(findings.into_iter().map(|finding| self.failure(node, finding)));
            if shows_unmatched && self.is_unmatched(node) {
                entries.push(self.unmatched(node));
            }
        }
        entries
    }

    /// The nodes that `make dt_binding_check` puts around a binding's examples.
    fn wraps_example(&self, node: NodeId) -> bool {
        self.tree[node].name.contains("example-") || self.tree.child(node, "example-0").is_some()
    }

    fn is_unmatched(&self, node: NodeId) -> bool {
        let is_made_up = |string: &str| MADE_UP.iter().any(|start| string.starts_with(start));
        self.tree[node]
            .strings("compatible")
            .any(|it| !is_made_up(it) && !self.bindings.documents(it))
    }

    fn name(&self, node: NodeId) -> &str {
        if node == NodeId::ROOT {
            return "/";
        }
        &self.tree[node].name
    }

    fn entry(
        &self,
        node: NodeId,
        [kind, level]: [&str; 2],
        message: &str,
        lines: &[String],
    ) -> Value {
        let lines: Vec<_> = lines.iter().map(|line| printable(line)).collect();
        json!({
            "type": kind, "level": level, "file": self.file, "line": null, "column": null,
            "node": self.tree.path(node), "nodename": self.name(node),
            "message": message, "formatted": lines.join("\n\t"),
        })
    }

    fn failure(&self, node: NodeId, finding: &Finding) -> Value {
        let compatible = self.tree[node].strings("compatible").next();
        let device = compatible.map(|first| format!(" ({first})")).unwrap_or_default();
        let mut lines =
            vec![format!("{}: {}{device}: {}", self.file, self.name(node), finding.message)];
        lines.extend(finding.help.iter().map(|help| format!("hint: {help}")));
        lines.extend(finding.binding.iter().map(|id| format!("from schema $id: {id}")));
        let mut entry = self.entry(node, ["validation", "error"], &finding.message, &lines);
        entry["compatible"] = json!(compatible);
        entry["schema"] = json!(finding.binding);
        entry
    }

    fn unmatched(&self, node: NodeId) -> Value {
        let strings: Vec<&str> = self.tree[node].strings("compatible").collect();
        let message =
            format!("failed to match any schema with compatible: ['{}']", strings.join("', '"));
        let line = format!("{}: {}: {message}", self.file, self.tree.path(node));
        let mut entry = self.entry(node, ["unmatched", "warning"], &message, &[line]);
        entry["compatible"] = json!(strings);
        entry
    }
}
