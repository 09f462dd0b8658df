//! The shape of the source: files that import each other in a circle cannot be read one by one.
//!
//! A file depends on each module that it names in a path. A name that is only passed on by a
//! `pub use` counts for the file that defines it. To its siblings, a folder counts as one.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// A path from the crate's root, such as `["dts", "parse"]`.
type ModulePath = Vec<String>;
/// For the files and folders of one folder, which of the others each uses.
type Graph = BTreeMap<String, BTreeSet<String>>;

#[derive(Default)]
struct Module {
    /// The paths that its code names, as written.
    paths: Vec<ModulePath>,
    /// The names that its `use` lines bring in, with their paths as written.
    imports: BTreeMap<String, ModulePath>,
}

struct Crate(BTreeMap<ModulePath, Module>);

/// Words, `::` and single marks, without comments, strings and the unit tests.
fn tokens(text: &str) -> Vec<&str> {
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let pattern = r##"//.*|r#"(?s:.*?)"#|"(?s:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)'|(\w+|::|\S)"##;
    let pattern = fancy_regex::Regex::new(pattern).unwrap();
    pattern.captures_iter(code).filter_map(|found| Some(found.unwrap().get(1)?.as_str())).collect()
}

/// Reads `a::b` or `a::{b, c::d}` from the front of `rest`, and gives each path in it.
fn take_paths(rest: &mut &[&str], mut path: ModulePath) -> Vec<ModulePath> {
    loop {
        match *rest {
            [word, "::", after @ ..] if after.first() != Some(&"<") => {
                path.push(word.to_string());
                *rest = after;
            }
            ["{", after @ ..] => {
                *rest = after;
                return take_list(rest, &path);
            }
            [word, after @ ..] => {
                path.push(word.to_string());
                *rest = after;
                return vec![path];
            }
            [] => return Vec::new(),
        }
    }
}

fn take_list(rest: &mut &[&str], prefix: &ModulePath) -> Vec<ModulePath> {
    let mut paths = Vec::new();
    loop {
        match *rest {
            ["}", after @ ..] => {
                *rest = after;
                return paths;
            }
            [",", after @ ..] | ["as", _, after @ ..] => *rest = after,
            _ => paths.extend(take_paths(rest, prefix.clone())),
        }
    }
}

fn parse(text: &str) -> Module {
    let tokens = tokens(text);
    let (mut module, mut rest) = (Module::default(), &tokens[..]);
    while !rest.is_empty() {
        let (is_use, is_passed_on, start) = match rest {
            ["pub", "use", after @ ..] | ["pub", "(", _, ")", "use", after @ ..] => {
                (true, true, after)
            }
            ["use", after @ ..] => (true, false, after),
            [word, "::", ..] if word.starts_with(char::is_alphabetic) => (false, false, rest),
            _ => {
                rest = &rest[1..];
                continue;
            }
        };
        rest = start;
        for path in take_paths(&mut rest, Vec::new()) {
            if is_use {
                module.imports.insert(path.last().unwrap().clone(), path.clone());
            }
            if !is_passed_on {
                module.paths.push(path);
            }
        }
    }
    module
}

impl Crate {
    fn read(&mut self, folder: &Path, parent: &[String]) {
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            let name = path.file_stem().unwrap().to_str().unwrap();
            let own = match name {
                "mod" | "lib" => parent.to_vec(),
                _ => [parent, &[name.into()]].concat(),
            };
            if path.is_dir() {
                self.read(&path, &own);
            } else if name != "tests" && path.extension().is_some_and(|ending| ending == "rs") {
                self.0.insert(own, parse(&fs::read_to_string(&path).unwrap()));
            }
        }
    }

    /// The module that defines what `path` names, as it is written in the module `from`.
    fn resolve(&self, from: &ModulePath, path: &[String]) -> Option<ModulePath> {
        let mut at = from.clone();
        for (index, word) in path.iter().enumerate() {
            let child = [&at[..], std::slice::from_ref(word)].concat();
            match word.as_str() {
                "crate" => at.clear(),
                "super" => drop(at.pop()),
                "self" => {}
                _ if self.0.contains_key(&child) => at = child,
                // It is another crate, a type, or a name whose `use` line counts already.
                _ if index == 0 => return None,
                _ => match self.0[&at].imports.get(word) {
                    Some(import) => return self.resolve(&at, import),
                    None => break,
                },
            }
        }
        Some(at)
    }

    /// A graph for each folder.
    fn graphs(&self) -> BTreeMap<String, Graph> {
        let mut graphs = BTreeMap::<String, Graph>::new();
        for (from, module) in &self.0 {
            let used = module.paths.iter().filter_map(|path| self.resolve(from, path));
            for to in used.filter(|to| to != from) {
                let shared = from.iter().zip(&to).take_while(|(left, right)| left == right).count();
                let entry = |path: &ModulePath| path.get(shared).cloned().unwrap_or("mod".into());
                let graph = graphs.entry(from[..shared].join("/")).or_default();
                graph.entry(entry(from)).or_default().insert(entry(&to));
            }
        }
        graphs
    }

    fn circles(&self) -> BTreeSet<String> {
        let mut circles = BTreeSet::new();
        for (folder, graph) in self.graphs() {
            for mut circle in graph.keys().filter_map(|start| shortest_circle(&graph, start)) {
                // The same circle is found from each of its members.
                let first = (0..circle.len()).min_by_key(|&place| circle[place]).unwrap();
                circle.rotate_left(first);
                circles.insert(format!("src/{folder}: {} -> {}", circle.join(" -> "), circle[0]));
            }
        }
        circles
    }
}

fn shortest_circle<'a>(graph: &'a Graph, start: &'a str) -> Option<Vec<&'a str>> {
    let mut ways = std::collections::VecDeque::from([vec![start]]);
    let mut seen = BTreeSet::new();
    while let Some(way) = ways.pop_front() {
        for next in graph.get(way[way.len() - 1]).into_iter().flatten() {
            if next == start {
                return Some(way);
            } else if seen.insert(next) {
                ways.push_back([&way[..], &[next]].concat());
            }
        }
    }
    None
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let mut source = Crate(BTreeMap::new());
    source.read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &[]);
    let circles = Vec::from_iter(source.circles());
    assert!(
        circles.is_empty(),
        "move what they share to a file of its own:\n{}",
        circles.join("\n")
    );
}

#[test]
fn a_circle_is_found_through_a_passed_on_name_and_a_folder() {
    let circles = |last: &str| {
        let files = [
            ("", "mod x;"),
            ("x", "mod a; mod b; pub use a::A;"),
            ("x/a", "use super::{b::{inner::B}}; pub struct A;"),
            ("x/b", "pub mod inner; mod other;"),
            ("x/b/inner", "pub struct B;"),
            ("x/b/other", last),
        ];
        let path = |name: &str| name.split_terminator('/').map(String::from).collect();
        Vec::from_iter(Crate(files.map(|(name, text)| (path(name), parse(text))).into()).circles())
    };
    assert_eq!(circles("fn f() -> crate::x::A {}"), ["src/x: a -> b -> a"]);
    assert!(circles("// crate::x::A\nconst C: &str = \"crate::x::A\";").is_empty());
}
