//! What ships and boots must build, and a finding must give its true cause.

use crate::support::its::{change, flatten, image, made_up, source, uboot_config};
use crate::support::{keys, Run, Scratch};

const SIGNATURE: &str = r#"signature { algo = "sha256,rsa2048"; key-name-hint = "dev"; };"#;

/// Keys, and an `image.its` of two boards with `extra` in both configurations.
fn with_keys(extra: &str) -> Scratch {
    let scratch = made_up(extra);
    keys::add_rsa(&scratch);
    scratch
}

fn mkimage(scratch: &Scratch, variables: &str, words: &str) -> Run {
    let call = format!("{variables} mkfit compat mkimage -q {words}");
    scratch.shell(&format!("unset MKFIT_STRICT MKFIT_FALLBACK; {call}"))
}

#[test]
fn the_rules_see_the_scheme_that_is_written() {
    for extra in ["", SIGNATURE] {
        let scratch = with_keys(extra);
        let options = ["ARM64", "FIT", "FIT_SIGNATURE", "RSA", "SHA256"];
        scratch.write(".config", options.map(|option| format!("CONFIG_{option}=y\n")).concat());
        let build = |words: &str| {
            scratch.mkfit(&format!("build image.its -k keys --uboot-config .config {words}"))
        };
        build("").ok();
        build("--pss").refuses("uboot-lacks").says("RSASSA_PSS");
        build("--algo sha512,rsa2048").refuses("uboot-lacks").says("SHA512");
        build("--algo sha1,rsa2048").warns("weak-hash");
    }
    let scratch = with_keys(&SIGNATURE.replace("sha256", "sha1"));
    scratch.mkfit("build image.its -k keys --algo sha256,rsa2048").clean();
    assert_eq!(
        flatten(&scratch.read("image.itb"))["/configurations/first/signature:algo"],
        b"sha256,rsa2048\0"
    );
    change(&scratch, "/configurations/first/signature", "/delete-property/ algo;");
    mkimage(&scratch, "", "-f image.its -k keys -o sha256,rsa2048 out").clean();
}

const IDLE: &str = r#"signature { algo = "crc32"; key-name-hint = "dev"; sign-images = "x"; };"#;

#[test]
fn an_idle_signature_node_is_no_signature() {
    let scratch = with_keys("");
    change(&scratch, "/images/kernel", IDLE);
    change(&scratch, "/configurations/first", IDLE);
    scratch.mkfit("build image.its").clean();
    scratch.mkfit("verify image.itb").clean().says("the image has none");
    scratch.mkfit("verify image.itb --key dev.pub").refuses("bad-signature");
    mkimage(&scratch, "", "-f image.its out").clean();

    change(&scratch, "/images/kernel", "/delete-node/ hash-1; note@1 { };");
    scratch.mkfit("build image.its").warns("unit-address").warns("missing-hash").says("unnoticed");
}

#[test]
fn keys_pass_an_idle_node_aloud() {
    let scratch = with_keys(IDLE);
    scratch.mkfit("build image.its -k keys").warns("idle-signature");
    scratch.mkfit("verify image.itb --key dev.pub").clean();
    mkimage(&scratch, "", "-f image.its -k keys out").warns("idle-signature");
    mkimage(&scratch, "", "-f image.its -k keys -r out").refuses("missing-key");

    scratch.mkfit("build image.its -k keys --algo sha256,rsa2048").ok().omits("idle-signature");
    mkimage(&scratch, "", "-f image.its -k keys -r -o sha256,rsa2048 out").ok();
    for image in ["image.itb", "out"] {
        assert!(flatten(&scratch.read(image)).contains_key("/configurations/first/signature:value"));
    }
}

#[test]
fn a_scheme_is_never_idle() {
    with_keys(SIGNATURE).mkfit("build image.its").refuses("missing-key");
    for algo in ["sha256,rsa2084", "sha256,", "crc32,rsa2048", "rsa2048"] {
        let scratch = with_keys(&SIGNATURE.replace("sha256,rsa2048", algo));
        scratch.mkfit("build image.its").refuses("unknown-algorithm");
    }
}

#[test]
fn a_signature_need_not_name_its_key() {
    let scratch = with_keys(r#"signature { algo = "sha256,rsa2048"; };"#);
    let signs_as = |command: &str, name: &str| {
        scratch.mkfit(command).clean();
        scratch.mkfit("verify image.itb --key dev.pub").clean();
        let tree = flatten(&scratch.read("image.itb"));
        let hint = &tree["/configurations/first/signature:key-name-hint"];
        assert_eq!(hint, format!("{name}\0").as_bytes());
        assert!(!tree.contains_key("/configurations/first/signature-1/"));
    };
    scratch.mkfit("check image.its").clean();
    scratch.mkfit("build image.its").refuses("missing-key").says("names no key").omits("``");
    signs_as("build image.its --key keys/dev.key", "dev");
    signs_as("build image.its --key keys/dev.key --key-name release", "release");
    signs_as("build image.its -k keys", "dev");

    scratch.mkfit("build image.its --sign-later").clean();
    scratch.mkfit("verify image.itb").warns("partly-signed").omits("``");
    signs_as("sign image.itb --key keys/dev.key", "dev");

    scratch.write("keys/other.key", scratch.read("others/other.key"));
    scratch.mkfit("build image.its -k keys").refuses("missing-key").says("dev, other");
    signs_as("build image.its -k keys --key-name dev", "dev");
}

fn allow(scratch: &Scratch, path: &str, rule: &str) {
    change(scratch, path, &format!("mkfit,allow = \"{rule}\";"));
}

#[test]
fn a_rule_is_allowed_in_one_node_alone() {
    let scratch = with_keys("");
    let weaken = |image: &str| change(&scratch, image, r#"hash-1 { algo = "md5"; };"#);
    weaken("/images/kernel");
    change(&scratch, "/images/kernel", r#"mkfit,allow = "unused-image", "weak-hash";"#);
    scratch.mkfit("check image.its --deny weak-hash").clean();
    scratch.mkfit("build image.its --strict").clean();
    mkimage(&scratch, "", "-f image.its out").clean();
    for image in ["image.itb", "out"] {
        assert!(memchr::memmem::find(&scratch.read(image), b"mkfit,").is_none());
    }
    scratch.write("other.its", scratch.text("image.its").replace(", \"weak-hash\"", ""));
    scratch.mkfit("check image.its other.its").warns("weak-hash").omits("image.its");

    weaken("/images/ramdisk");
    allow(&scratch, "/", "weak-hash");
    allow(&scratch, "/images", "weak-hash");
    scratch.mkfit("build image.its").warns("weak-hash").says("ramdisk").omits("kernel");
    allow(&scratch, "/", "image-too-large");
    scratch.mkfit("build image.its --max-size 1K").ok();
}

#[test]
fn an_allowed_finding_hides_no_other() {
    let scratch = with_keys("");
    for image in ["/images/fdt-a", "/images/fdt-b"] {
        change(&scratch, image, "load = <0x10000000>;");
    }
    allow(&scratch, "/images/fdt-a", "outside-memory");
    scratch.mkfit("build image.its").says("[outside-memory]").says("fdt-b").omits("fdt-a");

    let scratch = with_keys("");
    change(
        &scratch,
        "/images/kernel",
        r#"mkfit,allow = "unit-address"; hash@2 { algo = "md5"; };"#,
    );
    scratch.mkfit("build image.its").clean();
    change(&scratch, "/images/ramdisk", r#"hash@3 { algo = "md5"; };"#);
    scratch.mkfit("build image.its").warns("unit-address").omits("hash@2");
}

#[test]
fn what_the_parser_finds_can_be_allowed() {
    let scratch = with_keys("");
    change(&scratch, "/images/kernel", "vendor = <0x100000001>;");
    allow(&scratch, "/", "value-truncated");
    scratch.mkfit("build image.its").refuses("value-truncated");
    allow(&scratch, "/images/kernel", "value-truncated");
    scratch.mkfit("build image.its").clean();
    mkimage(&scratch, "MKFIT_STRICT=1", "-f image.its out").clean();
}

#[test]
fn the_fallback_heeds_what_is_allowed() {
    let scratch = with_keys(SIGNATURE);
    change(&scratch, "/images/kernel", "load = <0x20000000>; entry = <0x20000000>;");
    let build = || scratch.mkfit("build image.its --appended --uimage --config first");
    allow(&scratch, "/images/fdt-a", "outside-memory");
    build().says("[outside-memory]").says("[fallback-leaves-out]");
    allow(&scratch, "/images/kernel", "outside-memory");
    allow(&scratch, "/configurations/first", "fallback-leaves-out");
    build().ok().omits("outside-memory").omits("fallback-leaves-out");
}

#[test]
fn only_a_rule_that_can_be_allowed_may_be_named() {
    for (property, hint) in [
        (r#"mkfit,allow = "week-hash";"#, "did you mean `weak-hash`?"),
        (r#"mkfit,allow = "weak-hash", "missing-key";"#, "cannot be allowed"),
        ("mkfit,allow;", "in quotes"),
        ("mkfit,allow = <1>;", "in quotes"),
    ] {
        let scratch = made_up(property);
        scratch.mkfit("build image.its").refuses("malformed").says(hint);
        mkimage(&scratch, "", "-f image.its out").refuses("malformed");
    }
    made_up(r#"mkfit,alow = "weak-hash";"#).mkfit("build image.its").refuses("misspelt-name");
}

#[test]
fn another_loaders_algorithm_can_be_allowed() {
    let scratch = with_keys("");
    change(&scratch, "/images/kernel/hash-1", r#"algo = "sm3";"#);
    change(&scratch, "/images/kernel", r#"signature { algo = "sm3,sm2"; value = [01 02]; };"#);
    scratch.mkfit("build image.its").refuses("unknown-algorithm");
    mkimage(&scratch, "", "-f image.its out").refuses("unknown-algorithm");
    mkimage(&scratch, "MKFIT_FALLBACK=/bin/echo", "-f image.its out").ok().says("-f image.its");

    scratch.mkfit("build image.its --allow unknown-algorithm").clean();
    let tree = flatten(&scratch.read("image.itb"));
    assert!(!tree.contains_key("/images/kernel/hash-1:value"));
    assert_eq!(tree["/images/kernel/signature:value"], [1, 2]);
    scratch.mkfit("verify image.itb").refuses("unknown-algorithm");
    scratch.mkfit("verify image.itb --allow unknown-algorithm").ok().says("unchecked (kernel)");

    allow(&scratch, "/images/kernel", "unknown-algorithm");
    scratch.mkfit("build image.its").clean();
    mkimage(&scratch, "", "-f image.its out").clean();
}

#[test]
fn an_allowed_algorithm_does_not_make_keys_protect_nothing() {
    let build = "build image.its -k keys --allow unknown-algorithm";
    let scratch = with_keys(&SIGNATURE.replace("rsa2048", "sm2"));
    scratch.mkfit(build).refuses("missing-key").says("nothing was signed");
    let scratch = with_keys(SIGNATURE);
    change(&scratch, "/images/kernel/hash-1", r#"algo = "sm3";"#);
    scratch.mkfit(build).refuses("missing-hash");
    scratch.mkfit("build image.its -k keys").refuses("unknown-algorithm").omits("missing-hash");
    mkimage(&scratch, "", "-f image.its -k keys out").refuses("unknown-algorithm");
    allow(&scratch, "/images/kernel", "unknown-algorithm");
    mkimage(&scratch, "", "-f image.its -k keys out").refuses("image-not-covered");
}

/// Forty scripts with a weak hash, none of them used but the first.
fn with_a_habit() -> Scratch {
    let scratch = Scratch::with_payloads();
    let script = |index| image(&format!("s{index}"), "boot.cmd", "script", "");
    let images = (0..40).map(script).collect::<String>().replace("sha256", "md5");
    scratch.write("image.its", source(&images, "first { script = \"s0\"; };"));
    scratch
}

#[test]
fn text_shows_a_kind_of_warning_once_for_a_file() {
    let scratch = with_a_habit();
    allow(&scratch, "/images/s10", "weak-hash");
    allow(&scratch, "/images/s20", "weak-hash");
    let run = scratch.mkfit("build image.its").ok();
    let run = run.says("38 warnings of this kind, also in /images/s1/hash-1,").says("and 34 more");
    assert_eq!(run.stderr.matches("warning[weak-hash]").count(), 1);

    scratch.write("other.its", scratch.read("image.its"));
    let run = scratch.mkfit("check image.its other.its").ok();
    assert_eq!(run.stderr.matches("warning[weak-hash]").count(), 2);
    let run = scratch.mkfit("build image.its --deny weak-hash").says("found 28 times");
    assert_eq!(run.stderr.matches("error[weak-hash]").count(), 11);

    let json = scratch.mkfit("build image.its --allow unused-image --format json").ok().json();
    let findings = json["findings"].as_array().unwrap();
    assert_eq!((findings.len(), &findings[10]["count"]), (11, &28.into()));
}

#[test]
fn a_habit_does_not_hide_another_kind_of_its_rule() {
    let scratch = with_a_habit();
    scratch.write("image.its", scratch.text("image.its").replace("compression", "compresion"));
    change(&scratch, "/images/s39", r#"descripton = "Last";"#);
    let run = scratch.mkfit("build image.its").ok().says("`descripton`");
    assert_eq!(run.stderr.matches("warning[misspelt-name]").count(), 2);
}

#[test]
fn sign_images_takes_roles() {
    let build = |list: &str| {
        let scratch = with_keys(SIGNATURE);
        change(&scratch, "/configurations/first/signature", &format!("sign-images = {list};"));
        scratch.mkfit("build image.its -k keys").warns("sign-images-incomplete")
    };
    build(r#""kernel", "fdt-a", "ramdisk""#).says("where a role belongs").says("`fdt` for `fdt-a`");
    build(r#""kernel", "fdt", "initrd""#).says("`ramdisk` for `initrd`").omits("role");
    build(r#""kernel", "fdt""#).omits("role").omits("properties");
}

#[test]
fn a_leading_zero_makes_an_address_octal() {
    let check = |members: &str| {
        let scratch = made_up("");
        change(&scratch, "/images/fdt-a", members);
        scratch.mkfit("check image.its")
    };
    for members in ["load = <044000000>;", "entry = <0 044000000>;", "load = <(044000000 + 8)>;"] {
        check(members).says("warning[octal-address]").says("write 0x44000000, or 0x900000");
    }
    for members in ["load = <00000000>;", "load = <00 0x44000000>;", "mode = <0644>;"] {
        check(members).omits("octal");
    }
    check(r#"load = <044000000>; mkfit,allow = "octal-address";"#).omits("[octal-address]");
}

#[test]
fn external_data_counts_towards_the_signature_limit_only_on_new_releases() {
    let scratch = made_up("");
    let options = "FIT_SIGNATURE=y FIT_SIGNATURE_MAX_SIZE=0x1000";
    let build = "build image.its --uboot-config .config";
    uboot_config(&scratch, "2025.01", options);
    scratch.mkfit(build).refuses("image-too-large");
    scratch.mkfit(&format!("{build} -E")).clean();
    uboot_config(&scratch, "2026.10", options);
    scratch.mkfit(&format!("{build} -E")).refuses("image-too-large").says("from 2026.10 on");
}
