//! Images that share their data, and a cipher that brings its own IV.

use crate::support::blob::property;
use crate::support::its::{change, made_up};
use crate::support::Scratch;

fn with_shared_dtb() -> Scratch {
    let scratch = made_up("");
    change(&scratch, "/images/fdt-b", "/delete-property/ data; image-data = \"fdt-a\";");
    change(&scratch, "/configurations/second", "compatible = \"example,other\";");
    scratch
}

#[test]
fn external_data_is_shared_and_embedded_data_is_copied() {
    let scratch = with_shared_dtb();
    let dtb = scratch.read("alpha.dtb");
    for (layout, copies) in [("", 2), ("-E", 1)] {
        scratch.mkfit(&format!("build image.its {layout}")).clean();
        scratch.mkfit("verify image.itb --strict").ok();
        let image = scratch.read("image.itb");
        assert_eq!(memchr::memmem::find_iter(&image, &dtb).count(), copies);
        assert_eq!(property(&image, "/images/fdt-b", "image-data"), Some(&b"fdt-a\0"[..]));
        let rebuild = format!(
            "mkfit extract image.itb -o parts; mkfit build parts/image.its {layout} -o again.itb"
        );
        scratch.shell(&format!("{rebuild}; cmp image.itb again.itb")).ok();
    }
}

#[test]
fn a_share_must_lead_to_data_with_the_same_cipher() {
    for (path, members, cause) in [
        ("/images/fdt-b", "image-data = \"fdt-c\";", "fdt-c"),
        ("/images/fdt-b", "image-data = \"fdt-b\";", "fdt-b"),
        ("/images/fdt-a", "/delete-property/ data; image-data = \"kernel\";", "fdt-a"),
        ("/images/fdt-a", "cipher { algo = \"aes128\"; key-name-hint = \"k\"; };", "cipher"),
    ] {
        let scratch = with_shared_dtb();
        change(&scratch, path, members);
        scratch.mkfit("build image.its -E").exits(1).says(cause).says("image.its:");
    }
}

#[test]
fn a_ciphers_own_iv_is_used() {
    use aes::cipher::{BlockDecryptMut, KeyIvInit};

    let scratch = made_up("");
    scratch.write("keys/secret.bin", [7; 16]);
    let cipher = |iv: &str| {
        format!("cipher {{ algo = \"aes128\"; key-name-hint = \"secret\"; iv = [{iv}]; }};")
    };
    change(&scratch, "/images/kernel", &cipher(&"05".repeat(16)));
    scratch.mkfit("build image.its -k keys").ok();
    let image = scratch.read("image.itb");
    assert_eq!(property(&image, "/images/kernel/cipher", "iv"), Some(&[5; 16][..]));
    let mut block: [u8; 16] =
        property(&image, "/images/kernel", "data").unwrap()[..16].try_into().unwrap();
    cbc::Decryptor::<aes::Aes128>::new(&[7; 16].into(), &[5; 16].into())
        .decrypt_block_mut((&mut block).into());
    assert_eq!(block, scratch.read("Image")[..16]);
    change(&scratch, "/images/kernel", &cipher("0505"));
    scratch.mkfit("build image.its -k keys").exits(1).says("16");
}
