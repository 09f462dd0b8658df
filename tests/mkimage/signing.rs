//! Keys: Yocto's calls, and the places where we are stricter than the originals.

use crate::support::its::{damage, flatten};
use crate::support::{keys, project};
use crate::{edit, installed, ours, SIGNATURE};

#[test]
fn a_stock_yocto_build_passes_even_when_strict() {
    let scratch = installed("");
    let shape = |name| std::fs::read_to_string(project("fixtures/shapes").join(name)).unwrap();
    let kernel = shape("yocto-kernel.its").replace("}; };\n", &format!("}}; {SIGNATURE} }};\n"));
    scratch.write("kernel.its", kernel);
    scratch.write("u-boot.its", shape("yocto-uboot.its"));
    let strict = |script: &str| {
        ours(&scratch, &format!("export MKFIT_STRICT=1; D='-I dts -O dtb -p 2000'; {script}"))
    };
    strict(
        "cp alpha.dtb u-boot.dtb; cp alpha.dtb both.dtb; cp others/other.key keys/spl.key
         dummy() { uboot-mkimage -D \"$D\" -k keys -o sha256,rsa2048 -d /dev/null -r unused.itb \"$@\"; }
         dummy -f auto -g spl -K both.dtb
         dummy -f auto-conf -g dev -K both.dtb
         dummy -f auto-conf -g dev -K u-boot.dtb",
    )
    .clean();
    let both = flatten(&scratch.read("both.dtb"));
    assert_eq!(both["/signature/key-spl:required"], b"image\0");
    assert_eq!(both["/signature/key-dev:required"], b"conf\0");
    let checked = strict("uboot-fit_check_sign -k u-boot.dtb -f unused.itb").ok();
    assert_eq!(checked.stderr, "Signature check OK\n");

    strict("uboot-mkimage -D \"$D\" -E -B 0x1000 -f kernel.its fitImage").ok();
    strict("uboot-fit_check_sign -k u-boot.dtb -f fitImage").refuses("bad-signature");
    strict("uboot-mkimage -F -k keys -r fitImage -D \"$D\" -c 'a comment'").ok();
    assert_eq!(memchr::memmem::find_iter(&scratch.read("fitImage"), "a comment").count(), 3);
    for choice in ["", "-c conf-alias.dtb", "-c conf-rtc.dtbo"] {
        strict(&format!("uboot-fit_check_sign -k u-boot.dtb -f fitImage {choice}")).ok();
    }
    strict(
        "cp alpha.dtb spl.dtb; uboot-mkimage -D \"$D\" -f u-boot.its u-boot.itb
         uboot-mkimage -D \"$D\" -F -k keys -K spl.dtb -r u-boot.itb
         uboot-fit_check_sign -k spl.dtb -f u-boot.itb",
    )
    .ok();
}

#[test]
fn a_key_that_cannot_be_used_fails_the_run() {
    let scratch = installed(SIGNATURE);
    scratch.write("curve/dev.key", keys::p256());
    scratch.write("junk/dev.key", "junk");
    ours(&scratch, "mkimage -f image.its plain; mkimage -f image.its -k keys signed").clean();
    for image in ["plain", "signed"] {
        let before = scratch.read(image);
        for (key, rule) in [
            ("-k others", "missing-key"),
            ("-k nowhere", "missing-key"),
            ("-k curve", "unusable-key"),
            ("-k junk", "unusable-key"),
            ("-G nowhere.key", "io"),
            ("-k keys -o sha256,rsa4096", "unusable-key"),
            ("-k keys -o sha256,secp521r1", "unsupported"),
            ("-k keys -K nowhere.dtb", "io"),
        ] {
            ours(&scratch, &format!("mkimage -F {key} {image}")).refuses(rule);
            assert!(scratch.read(image) == before, "{key}");
        }
    }
}

#[test]
fn a_signature_that_would_protect_nothing_fails_the_run() {
    let scratch = installed("");
    ours(&scratch, "mkimage -f image.its -k keys out").warns("missing-key");
    for keys in ["-k keys -r", "-k keys -K alpha.dtb", "-G keys/dev.key"] {
        ours(&scratch, &format!("mkimage -f image.its {keys} out")).refuses("missing-key");
    }
    let scratch = installed(SIGNATURE);
    edit(&scratch, "hash-1 { algo = \"sha256\"; };", "");
    ours(&scratch, "mkimage -f image.its out").warns("missing-hash");
    ours(&scratch, "mkimage -F -k keys out").refuses("image-not-covered");
}

#[test]
fn options_fill_the_gaps_in_a_signature_node() {
    let scratch = installed("signature { key-name-hint = \"dev\"; };");
    ours(&scratch, "mkimage -f image.its out").warns("unknown-algorithm");
    ours(&scratch, "mkimage -F -k keys out").refuses("unknown-algorithm");
    ours(&scratch, "mkimage -F -k keys -o sha384,rsa2048 out; mkfit verify out --key dev.pub")
        .clean()
        .says("sha384,rsa2048");
    let scratch = installed("signature { algo = \"sha256,rsa2048\"; };");
    ours(&scratch, "mkimage -f image.its -G keys/dev.key out; mkfit verify out --key dev.pub")
        .clean();
}

#[test]
fn only_a_node_that_waits_for_its_key_may_be_incomplete() {
    let scratch = installed("");
    edit(&scratch, "hash-1", "cipher { algo = \"aes128\"; }; hash-1");
    ours(&scratch, "mkimage -f image.its out").warns("unknown-algorithm");
    ours(&scratch, "mkimage -f image.its -k keys out").refuses("unknown-algorithm");
    scratch.mkfit("build image.its --sign-later").refuses("unknown-algorithm");
    let scratch = installed("");
    edit(&scratch, "\"sha256\"", "\"sha257\"");
    ours(&scratch, "mkimage -f image.its out").refuses("unknown-algorithm");
}

#[test]
fn signatures_survive_a_new_layout_but_not_a_new_time() {
    let scratch = installed(SIGNATURE);
    ours(&scratch, "mkimage -f image.its -k keys out").clean();
    for layout in ["-E", "-E -B 1000 -p 2000", ""] {
        ours(&scratch, &format!("mkimage -F {layout} out; mkfit verify out --key dev.pub")).clean();
    }
    let later = "SOURCE_DATE_EPOCH=1800000000 mkimage -F -t out";
    ours(&scratch, &format!("{later} -k keys; mkfit verify out --key dev.pub")).clean();
    ours(&scratch, "mkimage -F -t out").warns("signature-broken");
}

#[test]
fn fit_check_sign_fails_closed() {
    let scratch = installed(SIGNATURE);
    ours(
        &scratch,
        "for name in dev other; do cp beta.dtb $name.dtb; done
         fdt_add_pubkey -a sha256,rsa2048 -n dev -r conf dev.dtb
         fdt_add_pubkey -a sha256,rsa2048 -n other -k others -r conf other.dtb
         cp beta.dtb written.dtb; mkimage -f image.its -k keys -K written.dtb -r out
         cmp dev.dtb written.dtb",
    )
    .clean();
    let check = |rest: &str| ours(&scratch, &format!("fit_check_sign -f out {rest}"));
    check("-k dev.dtb").ok().says("'first'... sha256,rsa2048:dev+").says("Signature check OK");
    check("").refuses("missing-key").says("Signature check bad");
    check("-k beta.dtb").refuses("unusable-key");
    check("-k other.dtb").refuses("bad-signature");
    check("-k dev.dtb -c third").exits(1).says("third");
    damage(&scratch, "out", "initramfs.cpio.gz");
    check("-k dev.dtb").refuses("hash-mismatch").omits("OK");
    ours(&scratch, "fdt_add_pubkey -a sha256,rsa4096 -n dev dev.dtb").refuses("unusable-key");
    ours(&scratch, "fdt_add_pubkey -n gone dev.dtb").refuses("missing-key");
}

#[test]
fn a_cipher_waits_for_its_key_aloud() {
    let scratch = installed("");
    edit(&scratch, "hash-1", "cipher { algo = \"aes128\"; key-name-hint = \"aes\"; }; hash-1");
    ours(&scratch, "mkimage -f image.its out").warns("missing-key").says("stays plain");
    ours(&scratch, "mkimage -F -k keys out").refuses("missing-key");
    scratch.write("keys/aes.bin", [7; 16]);
    ours(&scratch, "mkimage -F -k keys out; cp out once; mkimage -F -k keys out; cmp out once")
        .ok();
    assert_ne!(
        flatten(&scratch.read("out"))["/images/kernel:data"][..64],
        scratch.read("Image")[..64]
    );
}
