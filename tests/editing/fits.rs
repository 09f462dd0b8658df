//! `edit` on a FIT.

use std::collections::BTreeSet;

use crate::support::blob::{children, property};
use crate::support::its::{change, damage, find, flatten, image, made_up};
use crate::support::{keys, loader, Scratch};

const LAYOUTS: [&str; 4] = ["", "-E", "--align 4K", "--position 0x3000"];
const BOOTARGS: &str = r#"--set 'fdt-a:/chosen/bootargs="quiet"'"#;

/// The properties and nodes that differ, but for where the data lies.
fn differences(scratch: &Scratch, one: &str, other: &str) -> Vec<String> {
    let (one, other) = (flatten(&scratch.read(one)), flatten(&scratch.read(other)));
    let names: BTreeSet<&String> = one.keys().chain(other.keys()).collect();
    names
        .into_iter()
        .filter(|&name| one.get(name) != other.get(name) && !name.contains(":data"))
        .cloned()
        .collect()
}

fn holds(scratch: &Scratch, image: &str, file: &str) {
    scratch
        .shell(&format!(
            "mkfit verify new.itb; mkfit extract new.itb -o parts; cmp parts/{image} {file}"
        ))
        .ok();
}

#[test]
fn only_the_payload_and_its_hash_change_in_every_layout() {
    let scratch = made_up("vendor,rollback-index = <3>;");
    scratch.mkfit(r#"edit alpha.dtb --set '/model="Example Gamma"' -o same-size.dtb"#).clean();
    scratch.write("larger", [scratch.read("Image"), vec![0; 5001]].concat());
    for layout in LAYOUTS {
        scratch.mkfit(&format!("build image.its {layout}")).clean();
        scratch
            .write("image.itb", [&scratch.read("image.itb")[..], b"a vendor's trailer"].concat());
        for (name, file) in
            [("fdt-a", "same-size.dtb"), ("fdt-a", "alpha-nosymbols.dtb"), ("kernel", "larger")]
        {
            scratch.mkfit(&format!("edit image.itb --replace {name}={file} -o new.itb")).clean();
            holds(&scratch, name, file);
            assert_eq!(
                differences(&scratch, "image.itb", "new.itb"),
                [format!("/images/{name}/hash-1:value")]
            );
            let new = scratch.read("new.itb");
            let unit = if layout.contains("4K") { 4096 } else { 8 };
            assert_eq!(find(&new, &scratch.read("beta.dtb")) % unit, 0, "{layout}, {file}");
            assert!(new.ends_with(b"a vendor's trailer"));
        }
        scratch.mkfit("edit new.itb --replace kernel=Image").clean();
        assert!(scratch.read("new.itb").len() == scratch.read("image.itb").len(), "{layout}");
    }
}

#[test]
fn data_keeps_its_images_compression() {
    let scratch = Scratch::with_payloads();
    let pack = "pack --kernel Image --dtb alpha.dts --initramfs initramfs.cpio.gz --load 0x40400000 -@ -o new.itb";
    scratch.mkfit(&format!("{pack} --compress lz4")).clean();
    let changes = "--replace kernel=Image.gz --overlay fdt-alpha=rtc.dtso --set 'fdt-alpha:&i2c0/rtc/reg=<0x51>'";
    scratch.mkfit(&format!("edit new.itb {changes} --allow i2c_bus_reg")).clean();
    scratch.mkfit("verify new.itb --strict").ok();
    scratch.mkfit("get new.itb fdt-alpha:&i2c0/rtc/reg").says("<0x51>");
    scratch.mkfit("edit new.itb --replace kernel=Image.lz4").clean();
    holds(&scratch, "kernel", "Image.lz4");
    scratch.mkfit(pack).clean();
    scratch.mkfit("edit new.itb --replace kernel=Image.zst --replace fdt-alpha=beta.dts").clean();
    holds(&scratch, "kernel", "Image");
    scratch.mkfit("get new.itb fdt-alpha:&i2c0").clean();
}

#[test]
fn a_broken_signature_is_made_again_or_the_edit_is_refused() {
    for layout in ["", "-E"] {
        let scratch = made_up("");
        keys::add_rsa(&scratch);
        scratch.mkfit(&format!("build image.its -k keys {layout}")).clean();
        let before = scratch.read("image.itb");
        for change in
            [BOOTARGS, "--set '/description=\"New\"'", "--set '/images/fdt-b/load=<0x48000000>'"]
        {
            scratch
                .mkfit(&format!("edit image.itb {change}"))
                .refuses("signature-broken")
                .says("--key");
        }
        scratch.mkfit(&format!("edit image.itb {BOOTARGS} -k others")).refuses("missing-key");
        assert!(scratch.read("image.itb") == before);
        scratch
            .mkfit(&format!("edit image.itb {BOOTARGS} -k keys --timestamp 5 -o new.itb"))
            .clean();
        scratch.mkfit("verify new.itb --key dev.pub --strict").ok();
        assert!(differences(&scratch, "image.itb", "new.itb")
            .iter()
            .all(|it| it.contains("/first/") || it.contains("fdt-a/")));
        // No signature covers these.
        scratch.mkfit("edit new.itb --remove-config first").ok().says("now `second`");
        scratch.mkfit("verify new.itb --key dev.pub --strict").ok();
        assert_eq!(children(&scratch.read("new.itb"), "/images"), ["kernel", "ramdisk", "fdt-b"]);
        assert!(memchr::memmem::find(&scratch.read("new.itb"), b"Example Alpha").is_none());
    }
}

#[test]
fn an_images_own_signature_counts_too() {
    let scratch = made_up("");
    keys::add_rsa(&scratch);
    change(
        &scratch,
        "/images/fdt-a",
        r#"signature-1 { algo = "sha256,rsa2048"; key-name-hint = "dev"; };"#,
    );
    scratch.mkfit("build image.its -k keys").ok();
    scratch.mkfit(&format!("edit image.itb {BOOTARGS}")).refuses("signature-broken");
    scratch.mkfit(&format!("edit image.itb {BOOTARGS} --sign-later")).ok();
    assert_eq!(property(&scratch.read("image.itb"), "/images/fdt-a/signature-1", "value"), None);
}

#[test]
fn a_new_board_is_like_the_default_and_stays_ahead_of_a_kernel_that_moves() {
    let scratch = Scratch::with_payloads();
    keys::add_rsa(&scratch);
    for layout in LAYOUTS {
        let pack = |boards| {
            format!(
                "pack --kernel Image --dtb {boards} --initramfs initramfs.cpio.gz -k keys {layout}"
            )
        };
        scratch.mkfit(&format!("{} -o new.itb", pack("alpha.dtb"))).clean();
        scratch.mkfit("edit new.itb --add-board beta.dtb").exits(1).says("dev");
        scratch.mkfit("edit new.itb --add-board beta.dtb -k keys").clean();
        scratch.mkfit("verify new.itb --key dev.pub --strict").ok();
        scratch.mkfit(&format!("{} -o wanted.itb", pack("alpha.dtb beta.dtb"))).clean();
        let differences = differences(&scratch, "new.itb", "wanted.itb");
        assert!(differences.iter().all(|name| name.contains("/signature-1:")), "{differences:?}");
        scratch
            .mkfit("edit new.itb --add-board beta.dtb -k keys")
            .refuses("unknown-place")
            .says("already");
    }
    scratch.mkfit("edit new.itb --add-board rtc.dtbo -k keys").refuses("wrong-format");
}

#[test]
fn the_rules_run_and_damage_is_not_hashed_anew() {
    let scratch = made_up("");
    scratch.mkfit("build image.its").clean();
    scratch.mkfit("edit image.itb --set '/images/fdt-a/load=<0x40400000>'").refuses("load-overlap");
    scratch.mkfit("edit image.itb --replace kernel=alpha.dtb").refuses("wrong-format");
    scratch.mkfit("edit image.itb --delete /images/ramdisk").refuses("missing-image");
    scratch
        .mkfit("edit image.itb --set '/images/kernel/data=[00]'")
        .refuses("unknown-place")
        .says("--replace");
    scratch.mkfit("edit image.itb --replace kernel=Image -o Image").refuses("io");
    damage(&scratch, "image.itb", "Image");
    scratch.mkfit(&format!("edit image.itb {BOOTARGS}")).refuses("hash-mismatch");
    scratch.mkfit("edit image.itb --replace kernel=Image -o new.itb").clean();
    holds(&scratch, "kernel", "Image");
}

#[test]
fn shared_data_hash_trees_and_ciphers_follow_the_new_data() {
    let scratch = made_up(r#"loadables = "root";"#);
    let verity =
        r#"dm-verity { algo = "sha256"; data-block-size = <512>; hash-block-size = <512>; };"#;
    for (file, byte, length) in
        [("root.img", 1, 4096), ("other.img", 2, 8192), ("keys/k.bin", 3, 16)]
    {
        scratch.write(file, vec![byte; length]);
    }
    change(&scratch, "/images", &image("root", "root.img", "filesystem", verity));
    change(&scratch, "/images/fdt-b", r#"/delete-property/ data; image-data = "fdt-a";"#);
    change(&scratch, "/images/ramdisk", r#"cipher { algo = "aes128"; key-name-hint = "k"; };"#);
    let build = "mkfit build image.its -E -k keys --allow same-compatible";
    scratch.shell(&format!("{build} -o new.itb")).ok();
    scratch.write("other.gz", [scratch.read("initramfs.cpio.gz"), vec![0; 4]].concat());
    let changes = "--replace root=other.img --replace fdt-a=beta.dtb --replace ramdisk=other.gz";
    scratch.mkfit(&format!("edit new.itb {changes}")).refuses("missing-key");
    scratch.mkfit(&format!("edit new.itb {changes} -k keys")).ok();
    let rebuild = format!(
        "cp other.img root.img; cp beta.dtb alpha.dtb; cp other.gz initramfs.cpio.gz; {build}"
    );
    scratch.shell(&rebuild).ok();
    assert_eq!(differences(&scratch, "new.itb", "image.itb"), [""; 0]);
    assert_eq!(memchr::memmem::find_iter(&scratch.read("new.itb"), b"Example Beta").count(), 1);
    scratch.mkfit("verify new.itb").ok();
}

#[test]
#[ignore = "needs mkimage, old and new, and openssl"]
fn mkimages_images_are_edited_and_its_signatures_stay_good() {
    let node = r#"signature-1 { algo = "sha256,rsa2048"; key-name-hint = "dev"; sign-images = "kernel", "fdt", "ramdisk"; };"#;
    let scratch = made_up(node);
    keys::add_rsa(&scratch);
    let newest = loader("tools", "newest").join("run");
    for (mkimage, layout) in
        [(newest.join("mkimage"), "-E"), ("mkimage".into(), ""), ("mkimage".into(), "-E -B 200")]
    {
        let sign = format!(
            "'{}' {layout} -f image.its -k keys -K control.dtb -r new.itb",
            mkimage.display()
        );
        scratch.shell(&format!("openssl req -x509 -key keys/dev.key -subj /CN=dev -out keys/dev.crt; cp alpha.dtb control.dtb; {sign}")).ok();
        scratch.mkfit(&format!("edit new.itb {BOOTARGS} -k keys")).ok();
        scratch.mkfit("verify new.itb --key control.dtb").ok();
        let image = scratch.read("new.itb");
        let signer = |name| {
            property(&image, &format!("/configurations/{name}/signature-1"), "signer-name").unwrap()
        };
        assert_eq!([signer("first"), signer("second")], [&b"mkfit\0"[..], b"mkimage\0"]);
        scratch.run(newest.join("dumpimage"), "-T flat_dt -p 2 -o out.dtb new.itb").ok();
        scratch.shell("fdtget out.dtb /chosen bootargs").says("quiet");
    }
}

#[test]
fn the_timestamp_reaches_the_preprocessor() {
    let scratch = made_up("");
    scratch.write("dated.dts", scratch.text("alpha.dts") + "/ { built = __DATE__; };");
    scratch.mkfit("build image.its").ok();
    scratch.mkfit("edit image.itb --timestamp 86400 --replace fdt-a=dated.dts").ok();
    let image = scratch.read("image.itb");
    let dtb = property(&image, "/images/fdt-a", "data").unwrap();
    assert_eq!(property(dtb, "/", "built").unwrap(), b"Jan  2 1970\0");
}
