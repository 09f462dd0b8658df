//! No message holds a key or a PIN, however it was given.

use crate::support::{keys, Run, Scratch, MKFIT};
use crate::{usual, with_keys};

const PIN: &str = "314159";

/// Each call ends where a key's name, or something else, may follow.
const CALLS: [&str; 14] = [
    "build image.its --key ",
    "build image.its --key=",
    "build image.its --format json -k ",
    "build image.its -k",
    "build image.its ",
    "build image.its -k keys -K ",
    "build image.its -k keys --algo ",
    "inspect image.itb --key=",
    "sign image.itb --format json --key ",
    "verify image.itb --key ",
    "compat mkimage -f image.its out.itb -G ",
    "compat mkimage -f image.its out.itb -N pkcs11 -k ",
    "compat fit_check_sign -f image.itb -k ",
    "compat fdt_add_pubkey control.dtb -k ",
];

fn with_image() -> Scratch {
    let scratch = with_keys(&usual());
    scratch.mkfit("build image.its -k keys").clean();
    scratch
}

fn fails(scratch: &Scratch, call: &str, word: &str) -> Run {
    let (words, start) = call.rsplit_once(' ').unwrap();
    let mut command = scratch.command(MKFIT, words);
    let run =
        Run::of(command.arg(format!("{start}{word}")).env("MKFIT_PKCS11_MODULE", "./none.so"));
    assert!(matches!(run.code, Some(1 | 2)), "{run:?}");
    run
}

#[test]
fn a_key_in_the_place_of_its_name_is_not_shown() {
    let scratch = with_image();
    let pem = scratch.text("keys/dev.key");
    let line = pem.lines().nth(4).unwrap();
    for call in CALLS {
        fails(&scratch, call, &pem).omits(line);
        fails(&scratch, call, &pem.replace('\n', " ")).omits(line);
    }
    let body: Vec<&str> = pem.lines().filter(|line| !line.starts_with('-')).collect();
    for call in ["build image.its --key ", "build image.its -k ", "verify image.itb --key "] {
        fails(&scratch, call, &body.concat()).omits(line).says("not shown");
        fails(&scratch, call, &body.join("\n")).omits(line);
        fails(&scratch, call, &body.join("\\n")).omits(line);
    }
    for words in [
        "$(base64 keys/dev.key)",
        "$(sed 1d keys/dev.key)",
        "keys/dev.key $(base64 -w0 keys/dev.key)",
    ] {
        scratch.shell(&format!("mkfit build image.its --key {words}")).exits(2).says("not shown");
    }
    let long_path = "/home/builder/release".repeat(6);
    fails(&scratch, "build image.its -k ", &long_path).says(&long_path);
    scratch.shell("mkfit build image.its --key $(cat keys/dev.key)").exits(2).omits(line);
    for call in [
        "build",
        "check",
        "compile",
        "verify",
        "build image.its --baseline",
        "build image.its --uboot-env",
    ] {
        scratch.mkfit(&format!("{call} keys/dev.key")).omits(line);
    }
}

#[test]
fn a_pin_in_a_faulty_uri_is_not_shown() {
    let scratch = with_image();
    for uri in [
        "token=t;object=dev;pin-value=PIN",
        "pkcs:token=t;pin-value=PIN",
        "pkcs11;token=t?pin-value=PIN",
        " pkcs11:token=t?pin-value=PIN",
        "pkcs11:token=t?pin_value=PIN",
        "pkcs11:token=t?pin=PIN",
        "pkcs11:token=t?pin-value:PIN",
        "pkcs11:object=dev pin-value=PIN",
        "pkcs11:object=dev&pin-valu=PIN",
        "pkcs11:module-path=./none.so,pin-value=PIN",
        "pkcs11:object=dev%3Fpin-value%3DPIN",
        "pkcs11:object=dev&pn-value=PIN",
        "pkcs11:object=devpinvalue=PIN",
        "pkcs11;token=t;password=PIN",
        "pkcs11:token=t?pin-value=12&PIN=1",
        "pkcs11:token=t?pin-value=12;PIN",
    ] {
        for call in CALLS {
            fails(&scratch, call, &uri.replace("PIN", PIN)).omits(PIN);
        }
    }
    scratch
        .mkfit(&format!("build image.its --key pkcs11:token=t?pin-value= {PIN}"))
        .exits(2)
        .omits(PIN);
}

#[test]
fn an_attribute_that_is_not_understood_is_refused_before_any_login() {
    let scratch = with_image();
    let build = |uri: &str| fails(&scratch, "build image.its --key ", uri).refuses("unusable-key");
    build("pkcs11:tokn=release").says("`tokn`").says("did you mean `token`?");
    build("pkcs11:token=a?modul-path=x").says("`module-path`");
    build("pkcs11:token=a;token=b").says("twice");
    build("pkcs11:object=dev;type=privat").says("type=private");
    for sound in [
        "pkcs11:token=R&D;object=mapping:1;type=private",
        "pkcs11:token=a&id=%01?x-vendor=1",
        "pkcs11:",
    ] {
        build(sound).says("cannot load the module ./none.so");
    }
}

/// Blinding draws fresh numbers each time, and must leave no trace.
#[test]
fn pss_signatures_repeat_and_are_those_of_the_first_release() {
    use rand_chacha::rand_core::SeedableRng;
    use sha2::{Digest, Sha256};

    let scratch = with_keys("");
    let node = r#"signature { algo = "sha256,rsa2048"; padding = "pss"; key-name-hint = "dev"; };"#;
    crate::support::its::change(&scratch, "/images/kernel", node);
    let digest = Sha256::digest(scratch.read("Image"));
    let mut salt = rand_chacha::ChaCha20Rng::from_seed(Sha256::digest(digest).into());
    let expected =
        keys::rsa(0).sign_with_rng(&mut salt, rsa::Pss::new::<Sha256>(), &digest).unwrap();
    scratch.mkfit("build image.its -k keys").ok();
    let image = scratch.read("image.itb");
    assert_eq!(
        crate::support::blob::property(&image, "/images/kernel/signature", "value").unwrap(),
        expected
    );
}
