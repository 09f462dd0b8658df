use pkcs8::{EncodePrivateKey, LineEnding};
use rsa::pkcs1::EncodeRsaPrivateKey;

use crate::support::keys;
use crate::{usual, with_keys};

#[test]
fn keys_open_as_people_store_them() {
    let scratch = with_keys(&usual());
    scratch.mkfit("build image.its -k keys -o expected.itb").clean();
    let pem = scratch.text("keys/dev.key");
    let forms = [
        keys::rsa(0).to_pkcs1_pem(LineEnding::CRLF).unwrap().as_bytes().to_vec(),
        keys::rsa(0).to_pkcs8_der().unwrap().as_bytes().to_vec(),
        format!(
            "\u{feff}Bag Attributes\n    friendlyName: dév\n{}{pem}trailing",
            scratch.text("dev.pub")
        )
        .into(),
        pem.replace('\n', "\r").into(),
        pem.replace('\n', " \n  ").trim_end().into(),
        format!("\u{feff}{pem}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for form in forms {
        scratch.write("release.pem", form);
        scratch.mkfit("build image.its --key release.pem").clean();
        assert_eq!(scratch.read("image.itb"), scratch.read("expected.itb"));
    }
    scratch
        .mkfit("build image.its --key dev.pub")
        .refuses("unusable-key")
        .says("needs the private key");
    let line = pem.lines().nth(3).unwrap();
    scratch.write("release.pem", pem.replace(pem.lines().nth(5).unwrap(), "!!"));
    scratch.mkfit("build image.its --key release.pem").refuses("unusable-key").omits(line);
}

#[test]
fn a_passphrase_comes_from_the_environment_and_reaches_no_message() {
    let scratch = with_keys(&usual());
    let parameters =
        pkcs8::pkcs5::pbes2::Parameters::pbkdf2_sha256_aes256cbc(2048, b"saltsalt", &[1; 16])
            .unwrap();
    let plain = keys::rsa(0).to_pkcs8_der().unwrap();
    let locked = pkcs8::PrivateKeyInfo::try_from(plain.as_bytes())
        .unwrap()
        .encrypt_with_params(parameters, "open sesame")
        .unwrap();
    scratch.write("keys/dev.key", locked.to_pem("ENCRYPTED PRIVATE KEY", LineEnding::LF).unwrap());
    scratch.mkfit("build image.its -k keys").refuses("unusable-key").says("MKFIT_PASSPHRASE");
    scratch
        .shell("MKFIT_PASSPHRASE=hunter2 mkfit build image.its -k keys")
        .refuses("unusable-key")
        .omits("hunter2");
    scratch.shell("MKFIT_PASSPHRASE='open sesame' mkfit build image.its -k keys; mkfit verify image.itb --key dev.pub").clean();
}

#[test]
fn a_pin_in_a_uri_reaches_no_message() {
    let scratch = with_keys(&usual());
    let uri = "pkcs11:token=t;pin-value=314159?module-path=./missing.so";
    scratch
        .mkfit(&format!("build image.its -k '{uri}'"))
        .refuses("unusable-key")
        .says("missing.so")
        .omits("314159");
    scratch.mkfit(&format!("build image.its --key '{uri}' --format json")).exits(1).omits("314159");
    scratch.mkfit("build image.its --sign-later").clean();
    scratch.mkfit(&format!("verify image.itb --key '{uri}'")).exits(1).omits("314159");
}

#[test]
fn a_hint_cannot_lead_out_of_the_key_folder() {
    let scratch = with_keys(&usual().replace("\"dev\"", "\"../others/other\""));
    scratch.mkfit("build image.its -k keys").refuses("missing-key");
}
