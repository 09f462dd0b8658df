//! What can be tested of the layer without BitBake.

use std::collections::BTreeSet;

use md5::{Digest, Md5};

use crate::support::its::uboot_config;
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

/// Runs Python with the layer's library at hand.
fn python(scratch: &Scratch, code: &str, words: &str) -> Run {
    scratch.write("show.py", format!("import sys\nfrom mkfit import findings, loader\n{code}\n"));
    let library = project(LAYER).join("lib");
    scratch.shell(&format!("PYTHONPATH='{}' python3 -B show.py {words}", library.display())).clean()
}

/// Runs mkfit as the classes do, with each `.config` in `shared`, and prints each message after its level.
fn messages(scratch: &Scratch, words: &str) -> Run {
    let code = "\
loaders = {name: ['--uboot-config', path] for name, path in loader.shared_configs('shared').items()}
for finding in findings.run_for_each(sys.argv[1:], loaders):
    print('ERROR' if finding.is_error else 'WARNING', finding.text)";
    python(scratch, code, words)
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

#[test]
#[ignore = "needs python3"]
fn what_only_some_builds_of_u_boot_refuse_is_a_warning() {
    let scratch = with_examples(&["quickstart"]);
    let share = |name: &str, options: &str| {
        uboot_config(&scratch, "2025.01", options);
        scratch.write(format!("shared/{name}.config"), scratch.read(".config"));
    };
    let build = "build quickstart/image.its -o image.itb";
    share("factory", "SYS_BOOTM_LEN=0x100");
    messages(&scratch, build).says("ERROR mkfit [kernel-too-large]").omits("UBOOT_CONFIG");
    share("sd", "SYS_BOOTM_LEN=0x1000000");
    messages(&scratch, build)
        .says("WARNING mkfit [kernel-too-large]")
        .says("with UBOOT_CONFIG: factory\n")
        .omits("ERROR");
    scratch.mkfit("verify image.itb").ok();
    messages(&scratch, &format!("{build} --strict")).says("ERROR mkfit [kernel-too-large]");
}

#[test]
#[ignore = "needs python3"]
fn the_loader_follows_the_machine_and_the_users_options() {
    let scratch = Scratch::new();
    let value = |call: &str| python(&scratch, &format!("print(loader.{call}, end='')"), "").stdout;
    for (machine, expected) in [
        ("'', True, False", "u-boot"),
        ("'u-boot-acme', True, True", "u-boot"),
        ("'u-boot', False, False", "none"),
        ("'barebox', True, False", "barebox"),
        ("'', False, True", "barebox"),
        ("'grub-efi', True, True", "none"),
        ("'', False, False", "none"),
    ] {
        assert_eq!(value(&format!("of_machine({machine})")), expected, "{machine}");
    }
    assert_eq!(value("is_named(['--strict', '--loader=spl'])"), "True");
    assert_eq!(value("is_named(['--uboot-config', 'mine'])"), "True");
    assert_eq!(value("is_named(['--uboot-env', 'mine'])"), "False");

    uboot_config(&scratch, "2025.01", "");
    for folder in ["a_defconfig", "b_defconfig-emmc"] {
        scratch.write(format!("{folder}/.config"), scratch.read(".config"));
    }
    scratch.write("barebox/.config", "#\n# Barebox/arm Configuration\nCONFIG_ARM=y\n");
    assert_eq!(value("built_configs('.', ['a_defconfig'], [])"), "{'default': './.config'}");
    assert_eq!(value("built_configs('barebox', [], [])"), "{}");
    assert_eq!(
        value("built_configs('.', ['a_defconfig', 'b_defconfig'], ['sd', 'emmc'])"),
        "{'sd': './a_defconfig/.config', 'emmc': './b_defconfig-emmc/.config'}"
    );
}
