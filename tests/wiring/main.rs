//! The rules about wiring, and `inspect --pins` and `--gpios`.

mod addresses;
mod commands;
mod corpus;
mod gpios;
mod limits;
mod pins;
mod providers;
#[path = "../support/mod.rs"]
mod support;

use support::Scratch;

const CELLS: &str = "#address-cells = <1>; #size-cells = <1>;";
const BUS: &str = "#address-cells = <1>; #size-cells = <0>;";
const GPIO: &str = r#"gpio: gpio { compatible = "x,gpio"; gpio-controller; #gpio-cells = <2>; };"#;

fn source(body: &str) -> String {
    format!("/dts-v1/;\n/ {{ model = \"Board\"; compatible = \"x,board\"; {CELLS}\n{body}\n}};\n")
}

fn device(name: &str, members: &str) -> String {
    format!("{name} {{ compatible = \"x,{}\"; {members} }};\n", name.replace('@', "-"))
}

/// The rule and message of each finding, which must be the same for the source and its DTB.
#[track_caller]
fn findings(body: &str) -> Vec<String> {
    let scratch = Scratch::new();
    scratch.write("board.dts", source(body));
    scratch.mkfit("compile board.dts").clean();
    let [of_source, of_blob] = ["board.dts", "board.dtb"].map(|file| {
        let report = scratch.mkfit(&format!("check {file} --format json")).ok().json();
        let line = |it: &serde_json::Value| {
            format!("{}: {}", it["rule"].as_str().unwrap(), it["message"].as_str().unwrap())
        };
        report["findings"].as_array().unwrap().iter().map(line).collect::<Vec<_>>()
    });
    assert_eq!(of_source, of_blob);
    of_source
}

#[track_caller]
fn warns(body: &str, rule: &str, words: &str) {
    let found = findings(body);
    let is_right = matches!(&found[..], [only] if only.starts_with(rule) && only.contains(words));
    assert!(is_right, "expected {rule} with {words:?}, not {found:#?} for\n{body}");
}

#[track_caller]
fn quiet(body: &str) {
    let found = findings(body);
    assert!(found.is_empty(), "{found:#?} for\n{body}");
}
