//! The calls that kernel builds make to dt-mk-schema and dt-validate.

use std::collections::BTreeSet;

use crate::support::{peer, Run, MKFIT};
use crate::Bench;

const MISTAKES: &str = r#"&uart { acme,fifo-depth = <32>; }; &crystal { /delete-property/ reg; };
    / { odd { compatible = "acme,new", "acme,newer"; }; made-up { compatible = "foo,bar"; }; };"#;
const PREPARE: &str = "find acme -name '*.yaml' > list; dt-mk-schema -j @list > prepared.json";
const UART: &str = "board.dtb: serial@2000 (acme,uart): `acme,fifo-depth` must be 16 or 64";
const SYSTEM: &str = "board.dtb: system@1100 (acme,system): `reg` is required";
const UNMATCHED: &str =
    "board.dtb: /odd: failed to match any schema with compatible: ['acme,new', 'acme,newer']\n";

impl Bench {
    /// With a faulty board, the links, and the prepared bindings.
    fn prepared() -> Self {
        let bench = Self::new();
        bench.board("board", MISTAKES);
        bench.mkfit("compat --install bin").clean();
        bench.call(PREPARE).clean();
        bench
    }

    fn call(&self, line: &str) -> Run {
        self.shell(&format!("PATH=$PWD/bin:$PATH; {line}"))
    }

    fn validate(&self, flags: &str) -> Run {
        self.call(&format!("dt-validate -p prepared.json {flags} board.dtb")).ok()
    }
}

#[test]
fn findings_begin_as_dt_validates_do_and_fail_nothing() {
    let bench = Bench::prepared();
    let run =
        bench.validate("-m -u ./acme").says(UART).says(SYSTEM).says(UNMATCHED).omits("foo,bar");
    assert!(run.stdout.is_empty());
    run.says("\n\tfrom schema $id: http://devicetree.org/schemas/acme/acme,uart.yaml\n");
    bench.validate("").says(UART).omits("failed to match");
}

#[test]
fn a_limit_chooses_bindings_by_their_ids() {
    let bench = Bench::prepared();
    bench.validate("-m -l uart").says(UART).omits(SYSTEM).omits("failed to match");
    bench.validate("-l nothing:acme,system").says(SYSTEM).omits(UART);
    bench
        .validate("-u /src/linux/bindings -l bindings/acme/acme,uart.yaml")
        .says(UART)
        .omits(SYSTEM);
    bench.validate("-l nothing").clean();
    bench.write("acme/all.yaml", "$id: all.yaml\nselect: {required: [model]}\nrequired: [all]");
    bench.call(PREPARE).clean();
    bench.validate("").says("board.dtb: / (acme,board): `all` is required");
    bench.validate("-c").says(UART).omits("`all`");
}

#[test]
fn a_prepared_file_needs_no_binding_and_no_cache() {
    let bench = Bench::prepared();
    bench.shell("rm -r acme .cache").ok();
    bench.validate("").says(UART);
}

#[test]
fn what_another_program_prepared_is_compiled_again() {
    let bench = Bench::prepared();
    let (sound, expected) = (bench.read("prepared.json"), bench.validate("-m").stderr);
    bench.shell(&format!("cp '{MKFIT}' other-dt-validate")).ok();
    assert_eq!(bench.call("./other-dt-validate -m -s prepared.json board.dtb").stderr, expected);

    bench.write("prepared.json", &sound[..sound.len() - 9]);
    assert_eq!(bench.validate("-m").stderr, expected);
    bench.shell(r#"sed 's|.*|"x": {"$filename": "'"$PWD"'/&"},|' list > prepared.json"#).ok();
    assert_eq!(bench.validate("-m").stderr, expected);
    for length in [0, 40] {
        bench.write("prepared.json", &sound[..length]);
        bench.call("dt-validate -p prepared.json board.dtb").refuses("malformed");
    }
}

#[test]
fn folders_serve_for_bindings_and_for_boards() {
    let bench = Bench::prepared();
    bench.shell("mkdir -p out/a; mv board.dtb out/a; ln -s .. out/a/up").ok();
    let run = bench.call("dt-validate -v -s acme --json-output found.json ./out").ok().says(UART);
    assert_eq!(run.stdout, "Check:  ./out/a/board.dtb\n");
    let found: Vec<serde_json::Value> = serde_json::from_slice(&bench.read("found.json")).unwrap();
    let uart = found.iter().find(|entry| entry["node"] == "/serial@2000").unwrap();
    assert_eq!([&uart["file"], &uart["compatible"]], ["out/a/board.dtb", "acme,uart"]);
}

#[test]
fn an_unreadable_board_does_not_stop_the_others() {
    let bench = Bench::prepared();
    bench.call("dt-validate -s prepared.json board.dts board.dtb").refuses("malformed").says(UART);
    bench.call("dt-validate --nonsense").exits(2);
    bench.call("dt-mk-schema -o acme/acme/acme,uart.yaml acme").refuses("io");
}

#[test]
fn a_bindings_example_must_be_whole() {
    let bench = Bench::prepared();
    let uart = r#"serial@0 { compatible = "acme,uart"; clocks = <&a 1>, <&b>; };"#;
    let example = format!(r#"/ {{ compatible = "foo"; example-0 {{ {uart} }}; }};"#);
    bench.compile("board", &format!("/dts-v1/; /plugin/; {example}"));
    bench.validate("-m").says("`reg` is required").omits("`clocks`").omits("board.dtb: /");
}

#[test]
fn the_core_schemas_are_found_behind_our_own_link() {
    let bench = Bench::prepared();
    let core = "$id: http://devicetree.org/schemas/dt-core.yaml#\nselect: true\nrequired: [core]";
    bench.write("env/lib/python3.12/site-packages/dtschema/schemas/dt-core.yaml", core);
    bench.write("env/bin/dt-validate", "");
    bench
        .call("unset MKFIT_DTSCHEMA; PATH=bin:env/bin; dt-validate board.dtb")
        .says("`core` is required");
}

#[test]
#[ignore = "needs dtschema"]
fn the_real_tools_lines_begin_alike() {
    let bench = Bench::prepared();
    let real = peer("python", "dt-validate").parent().unwrap().display().to_string();
    let beginnings = |run: Run| -> BTreeSet<String> {
        let lines = run.stderr.lines().filter(|line| line.starts_with("board.dtb"));
        lines.map(|line| line.split(": ").take(2).collect()).collect()
    };
    let (ours, theirs) = (format!("PATH=bin:{real}:$PATH"), format!("PATH={real}:$PATH"));
    let call =
        |path: &str, line: &str| bench.shell(&format!("unset MKFIT_DTSCHEMA; {path}; {line}")).ok();
    call(&theirs, &format!("{PREPARE}; mv prepared.json theirs.json"));
    call(&ours, PREPARE);
    for flags in ["-m", "-c", "-m -u ./top/acme -l top/acme/acme/acme,uart.yaml", "-l uart:system"]
    {
        let validate = |file: &str| format!("dt-validate {flags} -p {file} board.dtb");
        let expected = beginnings(call(&theirs, &validate("theirs.json")));
        assert!(!expected.is_empty());
        for file in ["prepared.json", "theirs.json"] {
            assert_eq!(beginnings(call(&ours, &validate(file))), expected, "{flags} {file}");
        }
    }
}
