//! `key`, `sign --drop-key`, and the files that hold a control DTB.

use crate::support::blob::children;
use crate::support::its::{self, change};
use crate::support::{keys, loader, Scratch};
use crate::{edit_control, signature, usual, with_keys};

fn listed(scratch: &Scratch, file: &str) -> Vec<String> {
    let json = scratch.mkfit(&format!("key list {file} --format json")).ok().json();
    let controls = json["control_dtbs"].as_array().unwrap().iter();
    let keys = controls.flat_map(|control| control["keys"].as_array().unwrap());
    keys.map(|key| format!("{} {}", key["name"], key["required"]).replace('"', "")).collect()
}

#[test]
fn a_key_is_added_as_signing_would_add_it_and_removed_by_its_name() {
    let scratch = with_keys(&usual());
    scratch.shell("cp control.dtb signed.dtb; mkfit build image.its -k keys -K signed.dtb").clean();
    scratch.mkfit("key add control.dtb dev.pub").clean();
    assert!(scratch.read("control.dtb") == scratch.read("signed.dtb"));
    scratch.mkfit("key add control.dtb other.pub").ok().says("each of dev, other");
    scratch.mkfit("verify image.itb --key control.dtb").exits(1);
    scratch.mkfit("key add control.dtb other.pub --required-mode any").clean();
    scratch.mkfit("verify image.itb --key control.dtb").ok();
    scratch.mkfit("key add control.dtb other.pub --require none").clean();
    scratch.mkfit("key add control.dtb other.pub --require image --key-name fw").clean();
    assert_eq!(listed(&scratch, "control.dtb"), ["dev conf", "other none", "fw image"]);
    scratch
        .mkfit("key add control.dtb other.pub --key-name dev --strict")
        .exits(1)
        .says("another key");
    scratch.mkfit("key add control.dtb dev.pub --algo sha256,rsa4096").refuses("unusable-key");
    scratch.mkfit("key remove control.dtb deb").refuses("missing-key").says("did you mean `dev`?");
    scratch.mkfit("key remove control.dtb dev fw").warns("key-not-required");
    edit_control(&scratch, "&{/signature/key-other} { /delete-property/ algo; };");
    scratch.mkfit("key list control.dtb").clean().says("cannot use it: it has no `algo`");
}

#[test]
fn what_ships_will_do_for_its_control_dtb() {
    let scratch = with_keys(&usual());
    scratch.shell("cat u-boot-nodtb.bin control.dtb >u-boot.bin; mkfit build image.its -k keys -K u-boot.bin").clean();
    assert!(scratch.read("u-boot.bin").starts_with(&scratch.read("u-boot-nodtb.bin")));
    scratch.shell("mkfit key add alpha.dtb dev.pub; mkfit key add beta.dtb other.pub").clean();
    let pack = |rest| format!("pack --u-boot u-boot.bin@0x40200000 --arch arm64 {rest}");
    for rest in [
        "-o whole.itb",
        "--dtb alpha.dtb --compress gzip -o one.itb",
        "--dtb alpha.dtb beta.dtb -o two.itb",
    ] {
        scratch.mkfit(&pack(rest)).ok();
    }
    for file in ["u-boot.bin", "whole.itb", "one.itb"] {
        assert_eq!(listed(&scratch, file), ["dev conf"]);
        scratch.mkfit(&format!("verify image.itb --key {file} --strict")).ok();
    }
    // Each of its boards must accept the image.
    scratch.mkfit("verify image.itb --key two.itb").exits(1).says("other");
    scratch
        .mkfit("verify image.itb --key image.itb")
        .refuses("unusable-key")
        .says("without U-Boot");
    scratch.mkfit("key add one.itb other.pub").refuses("wrong-format");
    scratch.mkfit("sign image.itb -k keys -K one.itb").refuses("wrong-format");
}

#[test]
fn a_dropped_key_leaves_no_trace() {
    let scratch = with_keys(&(usual() + &signature("signature-2", "sha256,rsa2048", "other")));
    change(&scratch, "/images/kernel", &usual());
    scratch.write("prod.pem", keys::p256());
    scratch
        .shell("cp others/other.key keys; mkfit build image.its -k keys --comment development")
        .ok();
    scratch.mkfit("sign image.itb --drop-key dev --key prod.pem -o new.itb").ok();
    for key in ["prod.pem", "other.pub"] {
        scratch.mkfit(&format!("verify new.itb --key {key}")).ok();
    }
    scratch.mkfit("verify new.itb --key dev.pub").exits(1);
    assert!(memchr::memmem::find(&scratch.read("new.itb"), b"\0dev\0").is_none());
    // The other signature covers the node's name.
    scratch.mkfit("sign image.itb --drop-key dev").refuses("signature-broken");
    scratch.mkfit("sign image.itb --drop-key dev --key keys/other.key").ok();
    assert_eq!(children(&scratch.read("image.itb"), "/configurations/first"), ["signature-2"]);
    scratch.mkfit("verify image.itb --key other.pub").ok();
    scratch.mkfit("sign image.itb --drop-key dev").refuses("missing-key").says("are by other");
    scratch.mkfit("sign image.itb --drop-key other").clean();
    scratch.mkfit("verify image.itb").ok().says("the image has none");
}

#[test]
#[ignore = "needs openssl"]
fn a_fingerprint_is_the_digest_of_what_openssl_writes() {
    let scratch = with_keys("");
    scratch.run("openssl", "ecparam -genkey -name prime256v1 -out p256.pem").ok();
    scratch.write("p384.pem", keys::p384());
    for key in ["keys/dev.key", "p256.pem", "p384.pem"] {
        let digest = scratch
            .shell(&format!("openssl pkey -in {key} -pubout -outform DER | sha256sum"))
            .ok()
            .stdout;
        scratch
            .shell(&format!("mkfit key add control.dtb {key}; mkfit key list control.dtb"))
            .ok()
            .says(&digest[..64]);
        scratch
            .shell(&format!(
                "mkfit build image.its --key {key}; mkfit verify image.itb --key {key}"
            ))
            .ok()
            .says(&digest[..64]);
    }
}

/// The steps of the manual's rotation, with an edit on the way.
#[test]
#[ignore = "needs QEMU and the newest U-Boot"]
fn u_boot_follows_a_rotation() {
    let scratch = its::real("");
    keys::add_rsa(&scratch);
    scratch.shell("rm initrd.gz; echo ramdisk >initrd.gz").ok();
    let relaxed = "--allow unreadable-initramfs,placeholder-payload";
    let script = format!(
        r#"mkfit build image.its -E --key keys/dev.key -K control.dtb -o old.itb {relaxed}
        mkfit sign old.itb --drop-key dev --key others/other.key -o new.itb {relaxed}
        mkfit edit new.itb --set 'fdt-a:/model="Rotated"' --key others/other.key {relaxed}"#
    );
    scratch.shell(&script).ok();
    let u_boot = loader("u-boot", "newest");
    let boot = |image: &str, expected: &str| {
        let words =
            format!("--config first --control-dtb control.dtb --bare --expect '{expected}'");
        scratch.boot(&format!("arm64 {image} --u-boot '{}' {words}", u_boot.display()))
    };
    boot("new.itb", "Starting kernel").exits(1).says("key-dev");
    scratch.mkfit("key add control.dtb other.pub --required-mode any").clean();
    boot("old.itb", "Starting kernel").ok();
    boot("new.itb", "Starting kernel").ok();
    scratch.mkfit("key remove control.dtb dev").clean();
    boot("old.itb", "Starting kernel").exits(1).says("Bad Data Hash");
    boot("new.itb", "Machine model: Rotated").ok();
}
