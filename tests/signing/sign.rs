use crate::support::its::{damage, flatten};
use crate::support::keys;
use crate::{edit, signature, usual, with_keys};

#[test]
fn every_scheme_signs_reproducibly_and_verifies() {
    for (algo, options) in [
        ("sha256,rsa2048", ""),
        ("sha512,rsa2048", "--pss"),
        ("sha1,rsa2048", ""),
        ("sha512,ecdsa256", ""),
        ("sha1,ecdsa384", ""),
    ] {
        let scratch = with_keys(&signature("signature-1", algo, "dev"));
        scratch
            .write("keys/dev.pem", if algo.ends_with("384") { keys::p384() } else { keys::p256() });
        scratch.mkfit(&format!("build image.its -k keys -K control.dtb -j 1 {options}")).ok();
        scratch.mkfit(&format!("build image.its -k keys -o again.itb -j 5 {options}")).ok();
        assert_eq!(scratch.read("image.itb"), scratch.read("again.itb"));
        scratch
            .mkfit("verify image.itb --key control.dtb")
            .ok()
            .says(&format!("dev ({algo}"))
            .says("kernel, fdt-b, ramdisk");
        scratch.mkfit("verify image.itb --key other.pub").refuses("bad-signature");
    }
}

#[test]
fn a_signature_that_cannot_be_made_is_an_error() {
    let scratch = with_keys(&usual());
    let before = scratch.read("control.dtb");
    scratch.mkfit("build image.its").refuses("missing-key").says("found 2 times");
    scratch
        .mkfit("build image.its -k others -K control.dtb")
        .refuses("missing-key")
        .says("others/dev.key")
        .says("the folder has other");
    scratch
        .mkfit("build image.its -k keys -K control.dtb --algo sha256,rsa4096")
        .refuses("unusable-key")
        .says("rsa2048");
    scratch.mkfit("build image.its -k keys -K missing.dtb").refuses("io");
    scratch.write("keys/dev.crt", scratch.read("other.pub"));
    scratch
        .mkfit("build image.its -k keys")
        .refuses("unusable-key")
        .says("is not the certificate of");
    edit(&scratch, "hash-1 { algo = \"sha256\"; };", "");
    scratch.mkfit("build image.its --key keys/dev.key -K control.dtb").refuses("missing-hash");
    assert!(!scratch.path("image.itb").exists() && scratch.read("control.dtb") == before);
}

#[test]
fn all_images_are_covered_whatever_sign_images_says() {
    let scratch = with_keys(&usual().replace(", \"ramdisk\"", ""));
    scratch
        .mkfit("build image.its -k keys")
        .warns("sign-images-incomplete")
        .says("the ramdisk `ramdisk`");
    scratch.mkfit("verify image.itb --key dev.pub").clean();
    let listed = String::from_utf8(
        flatten(&scratch.read("image.itb"))["/configurations/first/signature-1:hashed-nodes"]
            .clone(),
    )
    .unwrap();
    assert!(listed.ends_with("/images/ramdisk\0/images/ramdisk/hash-1\0"), "{listed:?}");
}

#[test]
fn signing_later_keeps_the_layout() {
    for layout in ["", "--external", "--align 0x1000", "--position 0x4000 --align 0x200"] {
        let scratch = with_keys(&usual());
        scratch.mkfit(&format!("build image.its --sign-later {layout}")).clean();
        scratch.mkfit("verify image.itb").warns("partly-signed");
        scratch
            .mkfit("verify image.itb --key dev.pub")
            .refuses("bad-signature")
            .says("is not signed");
        scratch.write("image.itb", [scratch.read("image.itb").as_slice(), b"trailer"].concat());
        let before = flatten(&scratch.read("image.itb"));
        scratch.mkfit("sign image.itb -k keys --timestamp 5").clean();
        scratch.mkfit("verify image.itb --key dev.pub").clean();
        let file = scratch.read("image.itb");
        let after = flatten(&file);
        assert!(
            before.iter().all(|(name, value)| after[name] == *value) && file.ends_with(b"trailer")
        );
        let start = scratch.mkfit("inspect image.itb --format json").json()["images"][1]["offset"]
            .as_u64()
            .unwrap();
        assert!(layout != "--align 0x1000" || start % 0x1000 == 0);
    }
}

#[test]
fn a_second_key_keeps_the_first_signature() {
    let scratch = with_keys(&(usual() + &signature("signature-2", "sha384,rsa2048", "other")));
    scratch.mkfit("build image.its -k keys").refuses("missing-key");
    scratch.mkfit("build image.its -k keys --sign-later -K control.dtb").clean();
    let first =
        flatten(&scratch.read("image.itb"))["/configurations/first/signature-1:value"].clone();
    scratch.mkfit("sign image.itb --key others/other.key -K control.dtb --comment second").clean();
    assert_eq!(
        flatten(&scratch.read("image.itb"))["/configurations/first/signature-1:value"],
        first
    );
    scratch
        .mkfit("verify image.itb --key control.dtb")
        .clean()
        .says("dev (sha256,rsa2048), other (sha384,rsa2048)");
}

#[test]
fn nodes_are_added_on_request_and_never_break_a_signature_in_silence() {
    let scratch = with_keys("");
    scratch.mkfit("build image.its").clean();
    scratch.mkfit("sign image.itb -k keys --config first").warns("partly-signed");
    scratch.mkfit("verify image.itb --key dev.pub --config first").clean();
    scratch
        .mkfit("verify image.itb --key dev.pub")
        .refuses("bad-signature")
        .says("`second` is not signed");
    scratch.mkfit("sign image.itb -k others --config second").clean();
    scratch.mkfit("verify image.itb --key dev.pub --key other.pub").clean();

    let before = scratch.read("image.itb");
    scratch
        .mkfit("sign image.itb -k others --key-name other")
        .refuses("signature-broken")
        .says("`dev`");
    assert_eq!(scratch.read("image.itb"), before);
    scratch.write("others/dev.key", scratch.read("keys/dev.key"));
    scratch.mkfit("sign image.itb -k others --key-name other").clean();
    scratch.mkfit("verify image.itb --key other.pub").clean();
    scratch.mkfit("verify image.itb --key dev.pub --config first").clean();
}

#[test]
fn damage_is_never_signed() {
    let scratch = with_keys(&usual());
    scratch.mkfit("build image.its --sign-later").clean();
    damage(&scratch, "image.itb", "Image");
    scratch.mkfit("sign image.itb -k keys").refuses("hash-mismatch");
}

#[test]
fn a_signed_image_is_rebuilt_from_its_extracted_source() {
    let scratch = with_keys(&usual());
    scratch.shell("mkfit build image.its -k keys; mkfit extract image.itb -o out; mkfit build out/image.its -k keys; cmp image.itb out/image.itb").clean();
}

#[test]
fn digests_are_signed_elsewhere() {
    let scratch = with_keys(&usual());
    scratch.mkfit("build image.its --sign-later").clean();
    scratch.mkfit("sign image.itb -k keys -o direct.itb").clean();
    scratch.mkfit("sign image.itb --export-digests away --timestamp 7").clean();
    let manifest: serde_json::Value =
        serde_json::from_slice(&scratch.read("away/manifest.json")).unwrap();
    let answer = |key| {
        for entry in manifest["signatures"].as_array().unwrap() {
            let file = |field: &str| format!("away/{}", entry[field].as_str().unwrap());
            scratch.write(
                file("signature_file"),
                keys::rsa(key)
                    .sign(
                        rsa::Pkcs1v15Sign::new::<sha2::Sha256>(),
                        &scratch.read(file("digest_file")),
                    )
                    .unwrap(),
            );
        }
        scratch.mkfit("sign image.itb --import-signatures away --key dev.pub -K control.dtb")
    };
    answer(1).refuses("bad-signature");
    answer(0).clean();
    assert_eq!(scratch.read("image.itb"), scratch.read("direct.itb"));
    scratch.mkfit("verify image.itb --key control.dtb").clean();
}

#[test]
fn encrypting_is_reproducible_and_never_skipped() {
    let scratch = with_keys(&usual());
    edit(
        &scratch,
        "entry = <0x40400000>;",
        "entry = <0x40400000>; cipher { algo = \"aes256\"; key-name-hint = \"secret\"; };",
    );
    scratch.mkfit("build image.its -k keys").refuses("missing-key").says("secret.bin");
    scratch.write("keys/secret.bin", [7; 16]);
    scratch.mkfit("build image.its -k keys").refuses("unusable-key").says("needs 32");
    scratch.write("keys/secret.bin", [7; 32]);
    scratch.shell("mkfit build image.its -k keys -K control.dtb; mkfit build image.its -k keys -o again.itb; cmp image.itb again.itb").clean();
    let tree = flatten(&scratch.read("image.itb"));
    assert_eq!(
        (tree["/images/kernel:data"].len(), &tree["/images/kernel:data-size-unciphered"][..]),
        (8208, &8192u32.to_be_bytes()[..])
    );
    assert_eq!(flatten(&scratch.read("control.dtb"))["/cipher/key-aes256-secret:key"], [7; 32]);
    scratch.mkfit("verify image.itb --key control.dtb").clean();

    scratch.shell("mkfit build image.its --sign-later -E -o later.itb; mkfit sign later.itb -k keys; mkfit verify later.itb --key dev.pub").clean();
    scratch.mkfit("extract later.itb -o out").clean();
    assert_eq!(scratch.read("out/kernel"), tree["/images/kernel:data"]);
    damage(&scratch, "Image", "Image");
    scratch.mkfit("build image.its -k keys").clean();
    assert_ne!(
        flatten(&scratch.read("image.itb"))["/images/kernel/cipher:iv"],
        tree["/images/kernel/cipher:iv"]
    );
}

#[test]
fn a_control_dtb_that_would_refuse_the_image_is_reported() {
    let scratch = with_keys(&usual());
    scratch.mkfit("build image.its -k keys -K control.dtb").clean();
    edit(&scratch, "\"dev\"", "\"other\"");
    scratch
        .mkfit("build image.its -k others -K control.dtb")
        .warns("board-would-refuse")
        .says("by `dev`")
        .says("required-mode");
    edit(&scratch, "algo = \"sha256,", "padding = \"pkcs1.5\"; algo = \"sha256,");
    scratch.mkfit("build image.its -k others").refuses("unknown-algorithm").omits("missing-key");
}
