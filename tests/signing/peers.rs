//! Beside mkimage, OpenSSL and SoftHSM, and on a real U-Boot.

use crate::support::its::{self, damage, flatten};
use crate::support::Scratch;
use crate::{edit, signature, usual, with_keys};

/// Writes `NAME/dev.key` with `dev.crt`, or `NAME/dev.pem`, and `NAME.pub`.
fn openssl_key(scratch: &Scratch, kind: &str) {
    let make = match kind.strip_prefix("rsa") {
        Some(bits) => format!("openssl req -batch -x509 -newkey rsa:{bits} -nodes -subj /CN=dev -keyout dev.key -out dev.crt"),
        None => format!("openssl ecparam -genkey -name {} -out dev.pem", if kind == "ecdsa256" { "prime256v1" } else { "secp384r1" }),
    };
    scratch.shell(&format!("mkdir {kind}; cd {kind}; {make}; openssl pkey -in dev.[kp]e? -pubout -out ../{kind}.pub")).ok();
}

#[test]
#[ignore = "needs QEMU"]
fn uboot_boots_our_signature_and_refuses_changes() {
    let scratch = its::real(&usual());
    crate::support::keys::add_rsa(&scratch);
    scratch.shell("cp control.dtb other-control.dtb; cp control.dtb image-control.dtb; mkfit build image.its -k keys -K control.dtb").clean();
    let boot = |image: &str, control: &str, rest: &str| {
        scratch.boot(&format!(
            "arm64 {image} --config first --timeout 120 --control-dtb {control} {rest}"
        ))
    };
    boot("image.itb", "control.dtb", "--expect 'sha256,rsa2048:dev+ OK'").ok();

    let refusal = "Failed to verify required signature 'key-dev'";
    scratch.shell("cp image.itb damaged.itb; cp image.itb swapped.itb; mkfit build image.its --key others/other.key -K other-control.dtb -o unused.itb").clean();
    damage(&scratch, "damaged.itb", "initrd.gz");
    boot("damaged.itb", "control.dtb", "")
        .exits(1)
        .says("Bad hash value for 'hash-1' hash node in 'ramdisk' image node");
    scratch.run("fdtput", "-ts swapped.itb /configurations/first fdt fdt-b").ok();
    boot("swapped.itb", "control.dtb", "").exits(1).says(refusal);
    scratch.mkfit("verify swapped.itb --key control.dtb").refuses("bad-signature");
    boot("image.itb", "other-control.dtb", "").exits(1).says(refusal);

    // Signed after the build, with external data, a larger key, and image signatures too.
    openssl_key(&scratch, "rsa4096");
    edit(&scratch, "sha256,rsa2048", "sha512,rsa4096");
    edit(
        &scratch,
        "hash-1 {",
        "signature { algo = \"sha512,rsa4096\"; key-name-hint = \"dev\"; }; hash-1 {",
    );
    scratch.shell("mkfit build image.its --sign-later --align 4K; mkfit sign image.itb -k rsa4096 -K image-control.dtb").clean();
    boot("image.itb", "image-control.dtb", "--expect 'sha512,rsa4096:dev+ OK' --expect 'sha512,rsa4096:dev+ sha256+ OK' --bare --expect 'Linux version'").ok();
}

#[test]
#[ignore = "needs mkimage and openssl"]
fn we_verify_every_scheme_of_mkimage_and_write_its_key_node() {
    let scratch = with_keys("");
    for kind in ["rsa2048", "rsa3072", "rsa4096", "ecdsa256"] {
        openssl_key(&scratch, kind);
        let paddings: &[&str] =
            if kind == "ecdsa256" { &[""] } else { &["", "padding = \"pss\";"] };
        for (hash, padding) in ["sha1", "sha256", "sha384", "sha512"]
            .into_iter()
            .flat_map(|hash| paddings.iter().map(move |padding| (hash, padding)))
        {
            let node = signature("signature-1", &format!("{hash},{kind}"), "dev")
                .replace("algo", &format!("{padding} algo"));
            scratch.write(
                "image.its",
                its::two_boards(its::MADE_UP, &node).replacen(
                    "hash-1 {",
                    &format!("{node} hash-1 {{"),
                    1,
                ),
            );
            scratch.shell(&format!("mkimage -f image.its -k {kind} theirs.itb; mkfit verify theirs.itb --key {kind}.pub")).ok().says("its data");
            if kind != "ecdsa256" {
                let publish = format!("cp alpha.dtb ours.dtb; cp alpha.dtb theirs.dtb; mkimage -f image.its -k {kind} -K theirs.dtb -r theirs.itb; mkfit build image.its -k {kind} -K ours.dtb");
                scratch
                    .shell(&format!(
                        "{publish}; mkfit verify image.itb --key theirs.dtb --key {kind}/dev.crt"
                    ))
                    .ok();
                assert_eq!(
                    flatten(&scratch.read("ours.dtb")),
                    flatten(&scratch.read("theirs.dtb"))
                );
            }
        }
    }
    // This mkimage can add an ECDSA key only once, and only to an existing /signature.
    scratch.write(
        "image.its",
        its::two_boards(its::MADE_UP, "").replacen(
            "hash-1 {",
            &(signature("signature", "sha256,ecdsa256", "dev") + "hash-1 {"),
            1,
        ),
    );
    scratch.shell("dtc -p 4096 -o ours.dtb alpha.dts; fdtput -c ours.dtb /signature; fdtput -ts ours.dtb /signature x x; dtc -p 4096 -I dtb -O dtb -o theirs.dtb ours.dtb
                   mkimage -D '-p 4096' -f image.its -k ecdsa256 -K theirs.dtb -r theirs.itb; mkfit build image.its -k ecdsa256 -K ours.dtb").ok();
    let (ours, theirs) = (flatten(&scratch.read("ours.dtb")), flatten(&scratch.read("theirs.dtb")));
    assert!(
        theirs.contains_key("/signature/dev:ecdsa,x-point")
            && theirs.iter().all(|(name, value)| ours[name] == *value)
    );
}

#[test]
#[ignore = "needs mkimage"]
fn mkimages_default_leaves_the_ramdisk_out_and_its_signatures_survive_ours() {
    let scratch = with_keys("signature-1 { algo = \"sha256,rsa2048\"; key-name-hint = \"dev\"; };");
    scratch.run("mkimage", "-f image.its -k keys image.itb").ok();
    scratch
        .mkfit("verify image.itb --key dev.pub")
        .refuses("image-not-covered")
        .says("leaves out `ramdisk`");
    scratch.mkfit("verify image.itb").warns("sign-images-incomplete");
    // mkimage aligns no DTB, and signing keeps its layout.
    let mkfit = |words: &str| scratch.mkfit(&format!("{words} --allow misaligned-dtb"));
    mkfit("sign image.itb -k keys").clean();
    mkfit("verify image.itb --key dev.pub").clean();

    for layout in ["", "-E -B 200"] {
        scratch
            .write("image.its", its::two_boards(its::MADE_UP, &usual()).replacen(&usual(), "", 1));
        scratch.run("mkimage", &format!("{layout} -f image.its -k keys image.itb")).ok();
        mkfit("sign image.itb -k others --config first").clean();
        mkfit("verify image.itb --key dev.pub --config second").clean();
        mkfit("verify image.itb --key other.pub --config first").clean();
    }
}

#[test]
#[ignore = "needs openssl"]
fn openssl_accepts_our_pss_and_ecdsa_and_we_take_its_signatures() {
    let scratch = with_keys("");
    for (kind, hash, pss) in
        [("rsa3072", "sha384", true), ("ecdsa256", "sha256", false), ("ecdsa384", "sha512", false)]
    {
        openssl_key(&scratch, kind);
        let node = signature("signature", &format!("{hash},{kind}"), "dev")
            .replace("algo", if pss { "padding = \"pss\"; algo" } else { "algo" });
        scratch.write(
            "image.its",
            its::two_boards(its::MADE_UP, &node).replacen(
                "hash-1 {",
                &format!("{node} hash-1 {{"),
                1,
            ),
        );
        scratch.mkfit(&format!("build image.its -k {kind}")).clean();
        let value = flatten(&scratch.read("image.itb"))["/images/kernel/signature:value"].clone();
        let der = match kind {
            "ecdsa256" => {
                p256::ecdsa::Signature::from_slice(&value).unwrap().to_der().as_bytes().to_vec()
            }
            "ecdsa384" => {
                p384::ecdsa::Signature::from_slice(&value).unwrap().to_der().as_bytes().to_vec()
            }
            _ => value,
        };
        scratch.write("value", der);
        let padding = |flag: &str| {
            if pss {
                format!("{flag} rsa_padding_mode:pss {flag} rsa_pss_saltlen:digest")
            } else {
                String::new()
            }
        };
        scratch
            .shell(&format!(
                "openssl dgst -{hash} {} -verify {kind}.pub -signature value Image",
                padding("-sigopt")
            ))
            .ok();
        scratch.shell(&format!(
            "mkfit build image.its --sign-later; mkfit sign image.itb --export-digests away
             for digest in away/*.digest; do openssl pkeyutl -sign -inkey {kind}/dev.[kp]e? -pkeyopt digest:{hash} {} -in $digest -out ${{digest%.digest}}.sig; done
             mkfit sign image.itb --import-signatures away --key {kind}.pub; mkfit verify image.itb --key {kind}.pub",
            padding("-pkeyopt")
        ))
        .clean();
    }
}

#[test]
#[ignore = "needs mkimage and openssl"]
fn openssl_decrypts_our_payloads_and_mkimage_makes_the_same() {
    let scratch = with_keys("");
    scratch.write("keys/start.bin", [9; 16]);
    for (bits, iv) in [(128, ""), (192, ""), (256, "iv-name-hint = \"start\";")] {
        let key = vec![(bits / 8) as u8; bits / 8];
        scratch.write("keys/secret.bin", &key);
        let cipher = format!(
            "cipher {{ algo = \"aes{bits}\"; key-name-hint = \"secret\"; {iv} }}; hash-1 {{"
        );
        scratch
            .write("image.its", its::two_boards(its::MADE_UP, "").replacen("hash-1 {", &cipher, 2));
        scratch.shell("cp alpha.dtb ours.dtb; mkfit build image.its -k keys -K ours.dtb; mkfit extract image.itb -o out").clean();
        let tree = flatten(&scratch.read("image.itb"));
        for (name, file) in [("kernel", "Image"), ("ramdisk", "initramfs.cpio.gz")] {
            let iv =
                tree.get(&format!("/images/{name}/cipher:iv")).map_or("09".repeat(16), hex::encode);
            scratch
                .shell(&format!(
                    "openssl enc -d -aes-{bits}-cbc -K {} -iv {iv} -in out/{name} | cmp - {file}",
                    hex::encode(&key)
                ))
                .ok();
        }
    }
    scratch
        .shell("cp alpha.dtb theirs.dtb; mkimage -f image.its -k keys -K theirs.dtb theirs.itb")
        .ok();
    assert_eq!(flatten(&scratch.read("image.itb")), flatten(&scratch.read("theirs.itb")));
    assert_eq!(flatten(&scratch.read("ours.dtb")), flatten(&scratch.read("theirs.dtb")));
}

#[test]
#[ignore = "needs openssl and script"]
fn keys_that_openssl_locked_open_from_the_environment_or_a_prompt() {
    let scratch = with_keys(&usual());
    for form in ["rsa -traditional -aes128", "rsa -traditional -aes256", "pkcs8 -topk8"] {
        scratch.shell(&format!("openssl {form} -in keys/dev.key -passout pass:sesame -out locked.key 2>/dev/null; MKFIT_PASSPHRASE=sesame mkfit build image.its --key locked.key; mkfit verify image.itb --key dev.pub")).clean();
    }
    let at_a_terminal = "rm image.itb; (until grep -qs Passphrase log; do sleep 0.1; done; sleep 0.3; echo sesame) | timeout 20 script -qefc 'mkfit build image.its --key locked.key' log";
    scratch
        .shell(&format!("{at_a_terminal}; mkfit verify image.itb --key dev.pub"))
        .ok()
        .says("Passphrase for locked.key")
        .omits("sesame");
}

#[test]
#[ignore = "needs SoftHSM and openssl"]
fn a_token_signs() {
    let scratch = with_keys(&usual());
    scratch.write(
        "softhsm.conf",
        format!("directories.tokendir = {}\n", scratch.path("tokens").display()),
    );
    let shell = |script: &str| {
        scratch.shell(&format!("export SOFTHSM2_CONF=$PWD/softhsm.conf MKFIT_PKCS11_MODULE=/usr/lib/softhsm/libsofthsm2.so; {script}"))
    };
    scratch.write("curve.pem", crate::support::keys::p384());
    shell("mkdir tokens; softhsm2-util --init-token --free --label release --pin 271828 --so-pin 999999
           softhsm2-util --import keys/dev.key --token release --label dev --id 01 --pin 271828
           softhsm2-util --import curve.pem --token release --label curve --id 02 --pin 271828").ok();
    shell("mkfit build image.its -k keys -o file.itb; MKFIT_PIN=271828 mkfit build image.its -k pkcs11:token=release; cmp image.itb file.itb").clean();
    shell("mkfit build image.its --key 'pkcs11:id=%01?pin-value=271828' --pss -K control.dtb; mkfit verify image.itb --key control.dtb --key dev.pub").clean().says("pss");
    shell("MKFIT_PIN=271828 mkfit build image.its --key 'pkcs11:object=curve' --algo sha384,ecdsa384; mkfit verify image.itb --key curve.pem").clean();
    scratch.write("pin.txt", "271828\n");
    shell(
        "mkfit build image.its -k 'pkcs11:token=release?pin-source=file:pin.txt' --depfile image.d",
    )
    .clean();
    assert!(scratch.text("image.d").contains(" pin.txt"));
    shell("mkfit build image.its -k 'pkcs11:token=release;pin-value=161803'")
        .refuses("unusable-key")
        .says("refuses this PIN")
        .omits("161803");
    shell("mkfit build image.its -k pkcs11:token=release")
        .refuses("unusable-key")
        .says("MKFIT_PIN");
    shell("MKFIT_PIN=271828 mkfit build image.its --key pkcs11:object=gone").refuses("missing-key");

    shell("softhsm2-util --import keys/dev.key --token release --label 'R&D' --id 03 --pin 271828")
        .ok();
    let build =
        |uri: &str| shell(&format!("mkfit build image.its --key-name dev --key \"pkcs11:{uri}\""));
    build("object=R&D;library-manufacturer=SoftHSM?pin-source=file://$PWD/pin.txt").clean();
    build("object=dev?module-name=softhsm2&pin-source=file://localhost$PWD/pin.txt").clean();
    for other in ["slot-description", "slot-manufacturer", "library-description", "library-version"]
    {
        build(&format!("object=dev;{other}=nothing?pin-value=271828"))
            .refuses("unusable-key")
            .says("fit");
    }
    build("object=dev?module-name=nothing&pin-value=271828")
        .refuses("unusable-key")
        .says("libnothing.so");
    build("object=dev?pin-source=271828").refuses("unusable-key").omits("271828");
}

#[test]
#[ignore = "needs openssl"]
fn keys_that_openssl_locks_with_triple_des_open() {
    let scratch = with_keys(&usual());
    for command in [
        "req -x509 -newkey rsa:2048 -subj /CN=dev -out dev.crt -keyout",
        "pkcs8 -topk8 -v2 des3 -in keys/dev.key -out",
        "rsa -des3 -traditional -in keys/dev.key -out",
    ] {
        scratch.run("openssl", &format!("{command} locked.key -passout pass:sesame")).ok();
        scratch.shell("MKFIT_PASSPHRASE=sesame mkfit build image.its --key locked.key").clean();
        scratch
            .shell("MKFIT_PASSPHRASE=barley mkfit build image.its --key locked.key")
            .refuses("unusable-key");
    }
}
