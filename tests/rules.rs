//! Each rule's page has an example, which is run here; and each case gives exactly its rules.
//!
//! An example is one `console` block after the line `Example:`. Each `$ ` line, with its
//! here-document, runs in a shell of its own, in a folder that holds the made-up payloads and the
//! keys of `keys::add_rsa`. All other lines are output, which
//! `SNAPSHOTS=overwrite cargo test --test rules` writes afresh.

mod support;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use snapbox::data::DataFormat;
use snapbox::{Assert, Data};
use support::{keys, project, Run, Scratch, MKFIT};

const OPENING: &str = "\nExample:\n\n```console\n";
const CLOSING: &str = "```\n";

/// dtc's names for steps that report nothing. Their examples show what the switch does.
const SILENT: [&str; 3] = ["addr_size_cells", "omit_unused_nodes", "simple_bus_bridge"];

fn entries(folder: &str) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(project(folder)).unwrap().map(|entry| entry.unwrap().path())
}

fn rule_of(page: &Path) -> &str {
    page.file_stem().unwrap().to_str().unwrap()
}

#[track_caller]
fn assert_no_problems(problems: &[String]) {
    assert!(problems.is_empty(), "{} failed:\n{}", problems.len(), problems.join("\n"));
}

/// The word that ends a command's here-document, if it has one.
fn delimiter(command: &str) -> Option<&str> {
    command.split_once("<<'")?.1.split('\'').next()
}

/// A transcript's commands, without its output.
fn commands(transcript: &str) -> Vec<String> {
    let (mut lines, mut commands) = (transcript.lines(), Vec::new());
    while let Some(first) = lines.find_map(|line| line.strip_prefix("$ ")) {
        let mut command = vec![first];
        if let Some(end) = delimiter(first) {
            command.extend(lines.by_ref().take_while(|&line| line != end));
            command.push(end);
        }
        commands.push(command.join("\n"));
    }
    commands
}

/// What a terminal would show. A transcript has no exit codes, so they are checked here.
fn output_of(scratch: &Scratch, command: &str) -> Result<String, String> {
    let Run { code, stdout, .. } = scratch.shell(&format!("exec 2>&1\n{command}"));
    let expected = if stdout.contains("error[usage]") {
        2
    } else {
        i32::from(stdout.lines().any(|line| line.starts_with("error[")))
    };
    if code != Some(expected) {
        return Err(format!("`{command}` exits {code:?}, not {expected}:\n{stdout}"));
    }
    Ok(stdout)
}

fn replay(transcript: &str) -> Result<String, String> {
    let scratch = Scratch::with_payloads();
    keys::add_rsa(&scratch);
    let step = |command: &String| Ok(format!("$ {command}\n{}", output_of(&scratch, command)?));
    commands(transcript).iter().map(step).collect()
}

fn shows(transcript: &str, rule: &str) -> bool {
    let is_printed = ["error", "warning"]
        .iter()
        .any(|level| transcript.contains(&format!("\n{level}[{rule}]:")));
    if SILENT.contains(&rule) {
        return !is_printed && transcript.contains(&format!("-W no-{rule}"));
    }
    is_printed
}

fn check_example(page: &Path) -> Result<(), String> {
    let text = fs::read_to_string(page).unwrap();
    let (explanation, example) = text.split_once(OPENING).ok_or("the page has no example")?;
    let transcript = example.strip_suffix(CLOSING).ok_or("the example must end the page")?;
    let transcript = replay(transcript)?;
    // This comes first, so that overwriting cannot record an example that has lost its point.
    if !shows(&transcript, rule_of(page)) {
        return Err(format!("the example does not show its rule:\n{transcript}"));
    }
    let actual = Data::text([explanation, OPENING, &transcript, CLOSING].concat());
    // Raw, or `...` and `[..]` in a message would be wildcards.
    let expected = Data::read_from(page, Some(DataFormat::Text)).raw();
    let snapshots = Assert::new().action_env("SNAPSHOTS");
    snapshots.try_eq(Some(&"now"), actual, expected).map_err(|error| error.to_string())
}

/// The values of one field in a JSON list.
fn values(list: &serde_json::Value, field: &str) -> BTreeSet<String> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap().into()).collect()
}

#[test]
fn every_rule_has_a_page_and_every_page_a_rule() {
    let listing = Scratch::new().mkfit("explain --format json").clean().json();
    let rules = values(&listing["rules"], "name");
    let pages: BTreeSet<String> = entries("rules").map(|page| rule_of(&page).into()).collect();
    let no_page = rules.difference(&pages).map(|rule| format!("{rule} has no page"));
    let no_rule = pages.difference(&rules).map(|page| format!("rules/{page}.md has no rule"));
    assert_no_problems(&no_page.chain(no_rule).collect::<Vec<_>>());
}

#[test]
fn every_example_prints_what_its_page_shows() {
    let pages: BTreeSet<PathBuf> = entries("rules").collect();
    let problem = |page: &PathBuf| {
        check_example(page).err().map(|problem| format!("rules/{}.md: {problem}", rule_of(page)))
    };
    assert_no_problems(&pages.par_iter().filter_map(problem).collect::<Vec<_>>());
}

fn expected_rules(case: &Path) -> BTreeSet<String> {
    let expect = fs::read_to_string(case.join("expect")).unwrap();
    let list = expect.lines().find_map(|line| line.strip_prefix("rules: "));
    let list = list.unwrap_or_else(|| panic!("{} lists no rules", case.display()));
    list.split(", ").filter(|&rule| rule != "none").map(String::from).collect()
}

fn given_rules(case: &Path) -> BTreeSet<String> {
    let scratch = Scratch::new();
    let mut build = scratch.command(MKFIT, "build -o out.itb --format json");
    values(&Run::of(build.arg(case.join("image.its"))).json()["findings"], "rule")
}

#[test]
fn every_case_gives_exactly_its_rules() {
    let cases: Vec<PathBuf> =
        entries("fixtures/cases").filter(|case| case.join("image.its").exists()).collect();
    assert!(cases.len() >= 36);
    let problem = |case: &PathBuf| {
        let (given, expected) = (given_rules(case), expected_rules(case));
        (given != expected).then(|| format!("{} gives {given:?}, not {expected:?}", case.display()))
    };
    assert_no_problems(&cases.par_iter().filter_map(problem).collect::<Vec<_>>());
}
