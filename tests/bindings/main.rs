//! Validation against bindings.

#[path = "../support/mod.rs"]
mod support;

mod base;
mod broken;
mod commands;
mod language;
mod loading;
mod peer;
mod stand_ins;

use std::fs;

use serde_json::Value;
use support::{project, Run, Scratch, MKFIT};

/// A scratch folder with our own bindings in `acme`, and no dt-schema in sight.
struct Bench(Scratch);

impl std::ops::Deref for Bench {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.0
    }
}

impl Bench {
    fn new() -> Self {
        let bench = Self(Scratch::with_payloads());
        bench.run("cp", &format!("-r '{}' acme", project("fixtures/bindings").display())).ok();
        bench
    }

    fn compile(&self, name: &str, source: &str) {
        self.write(format!("{name}.dts"), source);
        self.mkfit(&format!("compile {name}.dts -o {name}.dtb")).ok();
    }

    /// Makes `NAME.dtb`: the clean board, with `edit` after it.
    fn board(&self, name: &str, edit: &str) {
        self.compile(
            name,
            &(fs::read_to_string(project("fixtures/bindings/board.dts")).unwrap() + edit),
        );
    }

    fn without_core(&self, words: &str) -> Run {
        Run::of(self.command(MKFIT, words).env("MKFIT_DTSCHEMA", "none"))
    }

    fn check(&self, words: &str) -> Run {
        self.without_core(&format!("check {words}"))
    }

    /// What the rules about bindings find.
    fn findings(&self, words: &str) -> Vec<Value> {
        about_bindings(&self.check(&format!("{words} --format json")).ok())
    }
}

fn about_bindings(run: &Run) -> Vec<Value> {
    let mut findings = run.json()["findings"].as_array().unwrap().clone();
    findings.retain(|finding| {
        ["binding", "undocumented"].iter().any(|word| text(finding, "rule").contains(word))
    });
    findings
}

fn text<'a>(finding: &'a Value, field: &str) -> &'a str {
    finding[field].as_str().unwrap_or_default()
}

/// The one finding, whose message or help must hold `words`.
#[track_caller]
fn only<'a>(findings: &'a [Value], words: &str) -> &'a Value {
    let [finding] = findings else { panic!("expected one finding with {words:?}: {findings:#?}") };
    let help = finding["help"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let said = help.fold(text(finding, "message").to_owned(), |said, help| said + "; " + help);
    assert!(said.contains(words), "expected {words:?} in {said:?}");
    finding
}
