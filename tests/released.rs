//! What each release in `fixtures/released` offered must keep working.

mod support;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use support::{keys, project, Run, Scratch};

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

fn releases() -> Vec<PathBuf> {
    let releases: Vec<_> =
        entries(&project("fixtures/released")).filter(|path| path.is_dir()).collect();
    assert!(!releases.is_empty());
    releases
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// One list of `interface.json`, from all releases together.
fn promised(list: &str) -> BTreeSet<String> {
    let of_release = |release: &PathBuf| -> Vec<String> {
        serde_json::from_value(read_json(&release.join("interface.json"))[list].take()).unwrap()
    };
    let names: BTreeSet<String> = releases().iter().flat_map(of_release).collect();
    assert!(!names.is_empty(), "no release lists {list}");
    names
}

#[track_caller]
fn assert_none_is_gone(list: &str, exists: impl Fn(&str) -> bool) {
    // A probe that finds everything would prove nothing.
    assert!(!exists("build --never-released"));
    let gone: Vec<String> = promised(list).into_iter().filter(|name| !exists(name)).collect();
    assert!(gone.is_empty(), "released {list} are gone: {gone:?}");
}

/// A scratch folder that holds a copy of the release's `files`.
fn with_files(release: &Path) -> Scratch {
    let (scratch, root) = (Scratch::new(), release.join("files"));
    let mut pending = vec![root.clone()];
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(entries(&path));
        } else {
            scratch.write(path.strip_prefix(&root).unwrap(), fs::read(&path).unwrap());
        }
    }
    scratch
}

#[test]
fn every_use_of_the_released_files_works() {
    for release in releases() {
        let uses = fs::read_to_string(release.join("files/uses")).unwrap();
        let lines: Vec<&str> = uses.lines().filter(|line| !line.starts_with('#')).collect();
        assert!(!lines.is_empty(), "{}", release.display());
        for line in lines {
            // Some lines go on past a failure, to test its exit code.
            with_files(&release).shell(&format!("set +e; {line}")).ok();
        }
    }
}

#[test]
fn every_released_command_exists() {
    let scratch = Scratch::new();
    assert_none_is_gone("commands", |name| scratch.mkfit(&format!("help {name}")).code == Some(0));
}

#[test]
fn every_released_flag_exists() {
    // The parser is asked, not `--help`, since a flag may live on as a hidden alias.
    let scratch = Scratch::new();
    assert_none_is_gone("flags", |words| {
        !scratch.mkfit(words).stderr.contains("unexpected argument")
    });
}

#[test]
fn every_released_rule_exists() {
    let listing = Scratch::new().mkfit("explain --format json").clean().json();
    let rules = listing["rules"].as_array().unwrap();
    assert_none_is_gone("rules", |name| rules.iter().any(|rule| rule["name"] == name));
}

fn declares(schema: &Value, field: &str) -> bool {
    match schema {
        Value::Object(members) => {
            schema["properties"].get(field).is_some()
                || members.values().any(|member| declares(member, field))
        }
        Value::Array(items) => items.iter().any(|item| declares(item, field)),
        _ => false,
    }
}

/// `tests/fit/reports.rs` holds the commands' output to this schema.
#[test]
fn every_released_json_field_exists() {
    let schema = read_json(&project("schemas/output.schema.json"));
    assert_none_is_gone("json_fields", |field| declares(&schema, field));
}

/// The library that cargo has just brought up to date. Older builds may lie beside it.
fn library(folder: &Path) -> PathBuf {
    let is_ours = |path: &PathBuf| {
        let name = path.file_name().unwrap().to_string_lossy();
        name.starts_with("libmkfit-") && name.ends_with(".rlib")
    };
    let changed = |path: &PathBuf| path.metadata().unwrap().modified().unwrap();
    entries(folder).filter(is_ours).max_by_key(changed).expect("the library is beside the test")
}

/// As a crate of its own, so that it sees what a user's program sees, and no lint asks to edit it.
fn compile(scratch: &Scratch, source: &Path) -> PathBuf {
    let test = std::env::current_exe().unwrap();
    let folder = test.parent().unwrap();
    let rustc = std::env::var_os("RUSTC").unwrap_or("rustc".into());
    let mut command = scratch.command(rustc, "--edition 2021 -o program");
    command.arg(source).arg("-L").arg(folder);
    command.arg("--extern").arg(format!("mkfit={}", library(folder).display()));
    Run::of(&mut command).ok();
    scratch.path("program")
}

#[test]
fn every_released_program_compiles_and_runs() {
    for release in releases() {
        let scratch = with_files(&release);
        keys::add_rsa(&scratch);
        let program = compile(&scratch, &release.join("program.rs"));
        scratch.run(program, "").clean();
        scratch.mkfit("verify image.itb").ok();
    }
}
