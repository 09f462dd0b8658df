//! dt-validate as the judge: both tools must say that the same nodes fail the same bindings.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::language::{HARMLESS, MISTAKES};
use crate::support::{corpus, lock, peer, Run, MKFIT};
use crate::{about_bindings, text, Bench};

/// A file, a node, and a binding's `$id`, which is empty for an undocumented compatible.
type Verdicts = BTreeSet<[String; 3]>;

const BOARDS: [&str; 9] = [
    "arm64/boot/dts/allwinner/sun50i-h6-pine-h64",
    "arm64/boot/dts/amlogic/meson-gxbb-odroidc2",
    "arm64/boot/dts/apm/apm-mustang",
    "arm64/boot/dts/broadcom/bcm2711-rpi-4-b",
    "arm64/boot/dts/hisilicon/hi6220-hikey",
    "arm64/boot/dts/marvell/armada-3720-espressobin",
    "arm/boot/dts/marvell/kirkwood-sheevaplug",
    "mips/boot/dts/ingenic/ci20",
    "riscv/boot/dts/sifive/hifive-unmatched-a00",
];

/// Mistakes for a board on which neither tool finds anything.
const CLEAN_BOARD: &str = "arm64/boot/dts/allwinner/sun50i-a64-pine64";
const PLANTED: [(&str, &str); 7] = [
    ("&mmc0 { bus-widht = <4>; };", "did you mean `bus-width`?"),
    ("&mmc1 { status = \"okay\"; /delete-property/ clocks; };", "`clocks` is required"),
    ("&mmc2 { bus-width = <3>; };", "but is 3"),
    ("&uart0 { interrupts = <0 0 4>, <0 1 4>; };", "`interrupts` must have 1 entry, but has 2"),
    (
        "&i2c1 { compatible = \"allwinner,sun6i-a31-i2x\"; };",
        "did you mean `allwinner,sun6i-a31-i2c`?",
    ),
    ("&uart1 { resets = <&ccu 1 &ccu>; };", "`resets` must have"),
    ("&emac { phy-mode = \"rmi\"; };", "did you mean `rmii`?"),
];

fn verdicts(findings: &[Value], binding_field: &str) -> Verdicts {
    let on_nodes = findings.iter().filter(|finding| finding["node"].is_string());
    on_nodes
        .map(|finding| ["file", "node", binding_field].map(|field| text(finding, field).to_owned()))
        .collect()
}

impl Bench {
    /// `mkfit check`, finding the core schemas as a user's would: by dt-validate on the path.
    fn check_with_core(&self, words: &str) -> Run {
        let mut command = self.command(MKFIT, &format!("check --format json {words}"));
        let programs = peer("python", "dt-validate").parent().unwrap().to_owned();
        Run::of(command.env_remove("MKFIT_DTSCHEMA").env("PATH", programs)).ok()
    }

    /// Our findings, once they are known to agree with the peer's to within 2%.
    fn agreed(&self, files: &str, bindings: &Path, prepared: &Path) -> Vec<Value> {
        let words = format!("-m -s '{}' --json-output peer.json {files}", prepared.display());
        self.run(peer("python", "dt-validate"), &words).ok();
        let theirs = verdicts(
            &serde_json::from_slice::<Vec<Value>>(&self.read("peer.json")).unwrap(),
            "schema",
        );
        let findings = about_bindings(
            &self.check_with_core(&format!("{files} --bindings '{}'", bindings.display())),
        );
        assert!(findings.iter().all(|finding| finding["node"].is_string()), "{findings:#?}");
        let ours = verdicts(&findings, "binding");
        assert!(theirs.len() >= 20, "the peer found too little to compare: {theirs:#?}");
        let (missed, extra) = (&theirs - &ours, &ours - &theirs);
        assert!(missed.len() * 50 <= theirs.len(), "missed {missed:#?}");
        assert!(extra.len() * 50 <= ours.len(), "found in excess {extra:#?}");
        findings
    }

    fn kernel_board(&self, name: &str, board: &str, edit: &str) {
        let linux = corpus("linux", "6.12");
        self.write(
            format!("{name}.dts"),
            format!("#include \"{}/arch/{board}.dts\"\n{edit}", linux.display()),
        );
        let includes = linux.join("scripts/dtc/include-prefixes");
        self.mkfit(&format!("compile {name}.dts -I '{}' -o {name}.dtb", includes.display())).ok();
    }
}

/// The peer's preparation takes over a minute, so it is kept beside the corpus.
fn prepared_by_peer(bench: &Bench, bindings: &Path) -> PathBuf {
    let version = bench.run(peer("python", "dt-validate"), "--version").ok().stdout;
    let kept = corpus("linux", "6.12")
        .with_file_name(format!("linux-6.12-dtschema-{}.json", version.trim()));
    let _alone = lock("dt-mk-schema");
    if !kept.exists() {
        let partial = kept.with_extension("partial");
        let words = format!("-j -o '{}' '{}'", partial.display(), bindings.display());
        bench.run(peer("python", "dt-mk-schema"), &words).ok();
        fs::rename(partial, &kept).unwrap();
    }
    kept
}

#[test]
#[ignore = "needs dtschema"]
fn our_own_bindings_mean_the_same_to_the_peer() {
    let bench = Bench::new();
    let edits = HARMLESS.iter().chain(MISTAKES.iter().map(|(edit, ..)| edit));
    let mut files = String::new();
    for (number, edit) in edits.enumerate() {
        bench.board(&format!("case{number}"), &format!("&uart {{ {edit} }};"));
        files += &format!(" case{number}.dtb");
    }
    bench.agreed(&files, Path::new("acme"), Path::new("acme"));
}

#[test]
#[ignore = "needs dtschema and Linux's sources"]
fn kernel_boards_fail_as_they_do_for_the_peer() {
    let bench = Bench::new();
    let bindings = corpus("linux", "6.12").join("Documentation/devicetree/bindings");
    bench.kernel_board("clean", CLEAN_BOARD, "");
    bench.kernel_board("planted", CLEAN_BOARD, &PLANTED.map(|(edit, _)| edit).join("\n"));
    let mut files = String::from("clean.dtb planted.dtb");
    for board in BOARDS {
        let name = board.rsplit('/').next().unwrap();
        bench.kernel_board(name, board, "");
        files += &format!(" {name}.dtb");
    }
    let findings = bench.agreed(&files, &bindings, &prepared_by_peer(&bench, &bindings));
    let of = |file: &str| {
        findings.iter().filter(|it| it["file"] == file).map(Value::to_string).collect::<String>()
    };
    assert_eq!(of("clean.dtb"), "");
    for (edit, words) in PLANTED {
        assert!(of("planted.dtb").contains(words), "{edit} gave {}", of("planted.dtb"));
    }

    // Without the core there is less to find, but nothing new, and the gap is named.
    let lesser =
        bench.findings(&format!("clean.dtb planted.dtb --bindings '{}'", bindings.display()));
    assert_eq!(lesser[0]["rule"], "bindings-skipped");
    assert!(
        lesser.len() > 4 && lesser[1..].iter().all(|it| it["file"] == "planted.dtb"),
        "{lesser:#?}"
    );
}

#[test]
#[ignore = "needs QEMU"]
fn the_base_bindings_accept_qemus_own_trees() {
    let bench = Bench::new();
    let _alone = lock("qemu");
    for machine in ["aarch64", "arm", "riscv64"] {
        bench
            .run(
                format!("qemu-system-{machine}"),
                "-M virt,dumpdtb=virt.dtb -nic none -display none",
            )
            .ok();
        let findings = bench.findings("virt.dtb");
        assert!(findings.is_empty(), "{machine}: {findings:#?}");
    }
}
