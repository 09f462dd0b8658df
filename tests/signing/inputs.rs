//! Each file that signing reads is an input: the depfile lists it, and no output may replace it.

use crate::support::{keys, Scratch};
use crate::{edit, usual, with_keys};

/// The files in `keys/` that a build's depfile lists.
fn listed_keys(scratch: &Scratch, options: &str) -> Vec<String> {
    scratch.mkfit(&format!("build image.its --depfile image.d {options}")).clean();
    let rule = scratch.text("image.d");
    rule.split_whitespace().filter_map(|word| word.strip_prefix("keys/")).map(Into::into).collect()
}

#[test]
fn the_depfile_lists_keys_and_certificates() {
    let scratch = with_keys(&usual());
    scratch.write("keys/unused.key", scratch.read("others/other.key"));
    assert_eq!(listed_keys(&scratch, "-k keys"), ["dev.key"]);
    scratch.write("keys/dev.crt", scratch.read("dev.pub"));
    assert_eq!(listed_keys(&scratch, "--key keys/dev.key"), ["dev.key"]);
    assert_eq!(listed_keys(&scratch, "-k keys -K control.dtb"), ["dev.key", "dev.crt"]);
    // The build writes it, so as an input it would always be out of date.
    assert!(!scratch.text("image.d").contains("control.dtb"));
    scratch.mkfit("build image.its -k keys -o keys/dev.crt").refuses("io").says("would be lost");
}

#[test]
fn the_depfile_lists_cipher_keys_and_ivs() {
    let scratch = with_keys("");
    let cipher = r#"cipher { algo = "aes128"; key-name-hint = "aes"; iv-name-hint = "iv"; };"#;
    edit(&scratch, "entry = <0x40400000>;", &format!("entry = <0x40400000>; {cipher}"));
    scratch.write("keys/aes.bin", [7; 16]);
    assert_eq!(listed_keys(&scratch, "-k keys --sign-later"), ["aes.bin"]);
    scratch.write("keys/iv.bin", [9; 16]);
    assert_eq!(listed_keys(&scratch, "-k keys"), ["aes.bin", "iv.bin"]);
}

#[test]
fn an_imported_signature_is_an_input() {
    let scratch = with_keys(&usual());
    scratch.mkfit("build image.its --sign-later").clean();
    scratch.mkfit("sign image.itb --config first --export-digests away").clean();
    let file = |ending| format!("away/configurations+first+signature-1.{ending}");
    let padding = rsa::Pkcs1v15Sign::new::<sha2::Sha256>();
    let signature = keys::rsa(0).sign(padding, &scratch.read(file("digest"))).unwrap();
    scratch.write(file("sig"), &signature);
    let import = "sign image.itb --config first --import-signatures away --key dev.pub";
    scratch.mkfit(&format!("{import} -o {}", file("sig"))).refuses("io").says("would be lost");
    assert_eq!(scratch.read(file("sig")), signature);
    scratch.mkfit(import).clean();
}
