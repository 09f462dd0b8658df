//! Recipes vendor every crate, test-only ones too, so none may be declared in vain.
//!
//! The lint `unused_crate_dependencies` covers the library's. It cannot cover the tests', since
//! each of their programs uses only some.

use std::fs;
use std::path::Path;

fn code_below(path: &Path) -> String {
    if path.is_dir() {
        fs::read_dir(path).unwrap().map(|entry| code_below(&entry.unwrap().path())).collect()
    } else if path.extension().is_some_and(|ending| ending == "rs") {
        fs::read_to_string(path).unwrap()
    } else {
        String::new()
    }
}

fn names_crate(code: &str, name: &str) -> bool {
    let continues_path = |c: char| c.is_alphanumeric() || c == '_' || c == ':';
    let start = format!("{}::", name.replace('-', "_"));
    code.match_indices(&start).any(|(place, _)| !code[..place].ends_with(continues_path))
}

#[test]
fn every_dev_dependency_is_used() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let code = code_below(&root.join("src")) + &code_below(&root.join("tests"));
    let manifest = fs::read_to_string(root.join("Cargo.toml")).unwrap();
    let section = manifest.split_once("[dev-dependencies]\n").unwrap().1;
    let lines = section.lines().take_while(|line| !line.starts_with('['));
    let entries = lines.filter(|line| line.starts_with(char::is_alphanumeric));
    let names = entries.filter_map(|line| line.split([' ', '=', '.']).next());
    let unused: Vec<&str> = names.filter(|name| !names_crate(&code, name)).collect();
    assert!(unused.is_empty(), "remove from Cargo.toml: {unused:?}");
}
