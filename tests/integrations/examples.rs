//! The examples for make and for CI.

use crate::support::its::damage;
use crate::{release, text_of, with_examples};

#[test]
#[ignore = "needs make"]
fn make_rebuilds_only_when_an_input_changes() {
    let scratch = with_examples(&["quickstart", "makefile"]);
    scratch.shell("make -C makefile verify").clean().says("image.itb: OK");
    for input in ["makefile/layout.h", "quickstart/Image", "quickstart/alpha.dts"] {
        scratch
            .shell("touch -d '2 hours ago' */* && touch -d '1 hour ago' makefile/image.itb")
            .ok();
        scratch.shell("touch quickstart/beta.dts && make -C makefile --question").ok();
        scratch.shell(&format!("touch {input} && make -C makefile")).ok().says("mkfit build");
    }
    scratch.shell("make -C makefile clean && test ! -e makefile/image.itb").ok();
}

#[test]
#[ignore = "needs openssl and mke2fs"]
fn the_product_is_signed_from_spl_to_the_root() {
    let scratch = with_examples(&["quickstart", "product"]);
    scratch.shell("bash product/run").clean().says("u-boot.itb: OK").says("kernel.itb: OK");
    damage(&scratch, "product/out/kernel.itb", "product/out/root.ext4");
    scratch.mkfit("verify product/out/kernel.itb").refuses("hash-mismatch");
}

/// The shell commands of a CI file: whatever lies under a `run` or `script` key.
fn commands(file: &str) -> String {
    use saphyr_parser::{Event, Parser};

    let (mut script, mut is_next, mut is_in_list) = (String::new(), false, false);
    for event in Parser::new_from_str(&text_of(file)) {
        match event.unwrap().0 {
            Event::Scalar(text, ..) if is_next || is_in_list => {
                script += &format!("{text}\n");
                is_next = false;
            }
            Event::Scalar(key, ..) => is_next = key == "run" || key == "script",
            Event::SequenceStart(..) => is_in_list = std::mem::take(&mut is_next),
            Event::SequenceEnd => is_in_list = false,
            _ => {}
        }
    }
    script
}

#[test]
#[ignore = "needs curl and python3"]
fn the_ci_jobs_pass_a_good_image_and_fail_a_bad_one() {
    let scratch = with_examples(&["quickstart"]);
    let archive = release::pack(&scratch, "dist");
    let checksum = scratch.text(format!("{archive}.sha256"))[..64].to_string();
    let good = scratch.text("quickstart/image.its");
    for file in ["examples/ci/github.yml", "examples/ci/gitlab.yml"] {
        let job = |source: &str, checksum: &str| {
            scratch.write("quickstart/image.its", source);
            scratch.shell(&format!(
                "MKFIT_URL=file://$PWD/{archive} MKFIT_SHA256={checksum}
                 cd quickstart; rm -rf .mkfit image.itb\n{}",
                commands(file)
            ))
        };
        job(&good, &checksum).ok();
        job(&good, &"0".repeat(64)).exits(1).says("did NOT match");
        // A warning: it gets past the build, and only the strict verification stops it.
        job(&good.replace("SHA256;", ""), &checksum).exits(1).says("warning[missing-hash]");
    }
    assert!(scratch.text("quickstart/verify.xml").contains("missing-hash"));
}

#[test]
fn the_ci_jobs_pick_the_archive_by_host() {
    let scratch = with_examples(&[]);
    for file in ["examples/ci/github.yml", "examples/ci/gitlab.yml"] {
        for (host, for_arm, expected) in
            [("x86_64", "arm", "usual 1"), ("aarch64", "arm", "arm 2"), ("aarch64", "", "usual 1")]
        {
            let script = format!(
                "uname() {{ echo {host}; }}; curl() {{ echo $MKFIT_URL $MKFIT_SHA256; exit; }}
                 MKFIT_URL=usual MKFIT_SHA256=1 MKFIT_URL_AARCH64={for_arm} MKFIT_SHA256_AARCH64=2
                 {}",
                commands(file)
            );
            assert_eq!(scratch.shell(&script).ok().stdout.trim(), expected, "{file}");
        }
    }
}
