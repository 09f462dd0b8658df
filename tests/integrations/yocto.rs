//! What can be tested of the layer without BitBake.

use std::collections::BTreeSet;

use md5::{Digest, Md5};

use crate::support::{project, Run, Scratch};
use crate::{assert_enough_to_build, names_in, stand_ins, text_of, with_examples, VERSION};

const LAYER: &str = "integrations/yocto/meta-mkfit";

fn recipe(name: &str) -> String {
    text_of(&format!("{LAYER}/recipes-devtools/mkfit/{name}"))
}

#[test]
fn the_crate_list_follows_the_lock_file() {
    let mut expected = BTreeSet::new();
    for package in text_of("Cargo.lock").split("[[package]]").skip(1) {
        let field = |name: &str| package.split(&format!("\n{name} = \"")).nth(1)?.split('"').next();
        let (name, version) = (field("name").unwrap(), field("version").unwrap());
        if name != "mkfit" {
            let checksum = field("checksum").expect("the recipe can fetch only published crates");
            expected.insert(format!("crate://crates.io/{name}/{version} \\"));
            expected.insert(format!("SRC_URI[{name}-{version}.sha256sum] = \"{checksum}\""));
        }
    }
    let listed: BTreeSet<String> = recipe("mkfit-crates.inc")
        .lines()
        .filter(|line| line.contains("crate://") || line.contains("sha256sum"))
        .map(|line| line.trim().to_string())
        .collect();
    let differences: Vec<_> = listed.symmetric_difference(&expected).collect();
    assert!(differences.is_empty(), "run scripts/yocto-crates: {differences:#?}");
}

#[test]
fn the_recipes_have_this_version_its_sources_and_its_licences() {
    assert!(recipe(&format!("mkfit-bin-native_{VERSION}.bb")).contains("require mkfit.inc"));
    let source = recipe(&format!("mkfit_{VERSION}.bb"));
    let files = source.split("file://").skip(1).map(|rest| rest.split(';').next().unwrap());
    assert_enough_to_build(&files.collect::<Vec<_>>());
    for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
        let entry = format!("{licence};md5={}", hex::encode(Md5::digest(text_of(licence))));
        assert!(recipe("mkfit.inc").contains(&entry), "mkfit.inc needs {entry}");
    }
}

#[test]
fn the_recipes_install_every_stand_in() {
    let shared = recipe("mkfit.inc");
    let body = shared.split("do_install:append() {").nth(1).unwrap().trim_end().strip_suffix('}');
    let scratch = Scratch::new();
    scratch.shell(&format!("D=. bindir=/bin\n{}", body.unwrap())).clean();
    scratch.link("bin/mkfit", crate::support::MKFIT);

    assert_eq!(names_in(&scratch, "bin/mkfit-all"), stand_ins());
    let prefixed = stand_ins().into_iter().filter(|name| name.starts_with("uboot-")).collect();
    assert_eq!(names_in(&scratch, "bin/mkfit-uboot"), prefixed);
    scratch.shell("bin/mkfit-uboot/uboot-mkimage -V").ok().says("mkimage version");
}

/// Runs mkfit as the classes do, and prints each message after its level.
fn messages(scratch: &Scratch, words: &str) -> Run {
    scratch.write(
        "show.py",
        "import sys, mkfit.findings\n\
         for finding in mkfit.findings.run(sys.argv[1:]):\n    \
             print('ERROR' if finding.is_error else 'WARNING', finding.text)\n",
    );
    let library = project(LAYER).join("lib");
    scratch.shell(&format!("PYTHONPATH='{}' python3 -B show.py {words}", library.display())).clean()
}

#[test]
#[ignore = "needs python3"]
fn findings_become_messages_and_no_failure_is_lost() {
    let scratch = with_examples(&["quickstart"]);
    assert_eq!(messages(&scratch, "build quickstart/image.its -o image.itb").stdout, "");
    messages(&scratch, "verify image.itb --max-size 1K")
        .says("ERROR mkfit [image-too-large]: image.itb");
    messages(&scratch, "verify absent.itb").says("ERROR mkfit [io]");
    messages(&scratch, "verify image.itb --no-such-option").says("ERROR").says("--no-such-option");

    let build = "build quickstart/bare.its -o bare.itb -W missing-description";
    scratch.write(
        "quickstart/bare.its",
        scratch.text("quickstart/image.its").replace("description = \"Linux kernel\";", ""),
    );
    messages(&scratch, build)
        .says("WARNING mkfit [missing-description]: quickstart/bare.its:")
        .says(": /images/kernel: ")
        .omits("ERROR");
    messages(&scratch, &format!("{build} --strict")).says("ERROR mkfit [missing-description]");
}
