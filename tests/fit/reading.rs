use crate::build::with_whole_grammar;
use crate::support::its::{self, damage, made_up, patch};
use crate::support::Scratch;

#[test]
fn inspect_shows_sizes_addresses_hashes_and_models() {
    let scratch = made_up("");
    scratch.mkfit("build image.its --external").clean();
    let digest = hex::encode(ring::digest::digest(&ring::digest::SHA256, &scratch.read("Image")));
    scratch
        .mkfit("inspect image.itb")
        .clean()
        .says("first (default)")
        .says("Example Beta")
        .says("0x40400000")
        .says("8 KiB")
        .says(&digest);
    let json = scratch.mkfit("inspect image.itb --format json").clean().json();
    assert_eq!(json["images"][0]["load"], 0x4040_0000);
    assert_eq!(json["images"][0]["hashes"][0]["value"], digest);
    assert_eq!(json["configurations"][1]["images"]["fdt"][0], "fdt-b");
    let start = json["images"][2]["offset"].as_u64().unwrap() as usize;
    assert!(scratch.read("image.itb")[start..].starts_with(&scratch.read("alpha.dtb")));
    scratch.mkfit("inspect alpha.dtb").clean().says("Example Alpha");
    scratch.mkfit("verify image.its").refuses("malformed").says("looks like a source");
}

#[test]
fn inspect_draws_the_memory_map() {
    let scratch = made_up("");
    scratch.mkfit("build image.its").clean();
    let map = scratch.mkfit("inspect image.itb --config second --fit-address 0x40401000").clean();
    map.says("0x40400000 │████████│      8 KiB  kernel (kernel)")
        .says("kernel: BSS")
        .says("reserved: secure@7e000000")
        .says("the FIT itself  <- overlaps kernel")
        .says("ramdisk (ramdisk): the loader chooses")
        .omits("fdt-a");
    scratch.mkfit("inspect image.itb --config secnod").exits(1).says("did you mean `second`?");
}

#[test]
fn inspect_says_which_configuration_is_picked() {
    let scratch = made_up("");
    scratch.mkfit("build image.its").clean();
    scratch
        .mkfit("inspect image.itb --compatible example,beta --compatible example,soc64")
        .clean()
        .says("picks `second`")
        .says("`fdt-b`");
    scratch
        .mkfit("inspect image.itb --compatible example,gamma --compatible example,soc64")
        .says("picks `first`")
        .says("first in the file");
    scratch.mkfit("inspect image.itb --compatible other").says("picks no configuration");
}

#[test]
fn verify_names_each_damaged_image() {
    for layout in ["", "--external"] {
        let scratch = made_up("");
        scratch.mkfit(&format!("build image.its {layout}")).clean();
        scratch
            .mkfit("verify image.itb")
            .clean()
            .says("4 images whole")
            .says("Signatures were not checked");
        damage(&scratch, "image.itb", "Image");
        damage(&scratch, "image.itb", "beta.dtb");
        scratch
            .mkfit("verify image.itb")
            .refuses("hash-mismatch")
            .says("`kernel` is damaged")
            .says("`fdt-b` is damaged")
            .omits("`fdt-a` is");
        scratch.mkfit("extract image.itb -o out").refuses("hash-mismatch");
        scratch.mkfit("extract image.itb -o out --ignore-hashes").ok();
    }
}

#[test]
fn verify_reports_an_image_without_a_hash_and_one_too_large() {
    let scratch = made_up("");
    scratch.write(
        "image.its",
        scratch.text("image.its").replacen("hash-1 { algo = \"sha256\"; };", "", 1),
    );
    scratch.mkfit("build image.its").warns("missing-hash");
    scratch.mkfit("verify image.itb").warns("missing-hash").says("1 image unchecked (kernel)");
    scratch.mkfit("verify image.itb --strict").exits(1);
    let size = scratch.read("image.itb").len();
    scratch.mkfit(&format!("verify image.itb --max-size {size}")).ok();
    scratch.mkfit(&format!("verify image.itb --max-size {}", size - 1)).refuses("image-too-large");
}

#[test]
fn a_truncated_image_gets_a_clear_error() {
    for layout in ["", "--external"] {
        let scratch = made_up("");
        scratch.mkfit(&format!("build image.its {layout}")).clean();
        let whole = scratch.read("image.itb");
        for length in [20, 300, whole.len() / 2, whole.len() - 5] {
            scratch.write("cut.itb", &whole[..length]);
            for command in
                ["verify cut.itb", "inspect cut.itb", "extract cut.itb -o out", "check cut.itb"]
            {
                scratch.mkfit(command).refuses("malformed").says("truncated").says("cut.itb");
            }
        }
        assert!(!scratch.path("out").exists());
    }
}

#[test]
fn extract_gives_a_source_that_builds_the_same_image() {
    let scratch = with_whole_grammar();
    for layout in ["", "--external", "--align 0x200", "--position 0x4000 --align 0x1000"] {
        scratch.mkfit(&format!("build image.its --timestamp 42 {layout}")).clean();
        scratch.mkfit("extract image.itb -o out").clean();
        assert_eq!(scratch.read("out/kernel"), scratch.read("Image"));
        scratch
            .shell("cd out; $(head -n 1 image.its | cut -c 4-); cmp image.itb ../image.itb")
            .clean();
    }
}

#[test]
fn a_node_name_never_leads_outside_the_folder() {
    let scratch = Scratch::with_payloads();
    let images = ["placeholder", "..", "image.its", "IMAGE.its"]
        .map(|name| its::image(name, "boot.cmd", "script", ""));
    scratch.write("image.its", its::source(&images.concat(), "first { script = \"..\"; };"));
    scratch.mkfit("build image.its").ok();
    scratch.mkfit("extract image.itb -o deep/out").clean();
    scratch
        .shell("mkfit build deep/out/image.its; cmp deep/out/image.itb image.itb; rm -r deep")
        .ok();

    patch(&scratch, "image.itb", b"placeholder", b"../../evil\x1b");
    scratch.mkfit("extract image.itb -o deep/out").omits("\x1b");
    scratch.shell("test $(find deep/out -type f ! -name image.its | wc -l) = 4; test $(ls deep) = out; ! ls | grep evil").ok();

    scratch.shell("mkfit build image.its; mkdir trap; ln -s ../victim trap/placeholder").ok();
    scratch.mkfit("extract image.itb -o trap").refuses("io").says("outside the folder");
    assert!(!scratch.path("victim").exists());
}

#[test]
fn diff_compares_images_by_meaning() {
    let scratch = made_up("");
    scratch.mkfit("build image.its -o old.itb").clean();
    scratch.mkfit("compile alpha.dts -@ --pad 64 -o alpha.dtb").clean();
    scratch.mkfit("build image.its -o same.itb --external --timestamp 9").clean();
    scratch
        .mkfit("diff old.itb same.itb")
        .clean()
        .says("build times differ")
        .says("same device tree")
        .omits("changed");

    scratch.write("beta.dts", scratch.text("beta.dts").replace("\"disabled\"", "\"okay\""));
    scratch.mkfit("compile beta.dts -@ -o beta.dtb").clean();
    scratch.write("initramfs.cpio.gz", "other");
    scratch.write("image.its", scratch.text("image.its").replace("0x40400000", "0x40600000"));
    scratch.mkfit("build image.its -o new.itb").clean();
    let text = scratch.mkfit("diff old.itb new.itb").exits(1);
    text.says("changed /images/kernel: load")
        .says("0x40600000")
        .says("changed /images/ramdisk: data")
        .says("in fdt-b: /soc@0/i2c@9010000: status")
        .omits("hash-1");
    scratch.mkfit("diff alpha.dtb beta.dtb").exits(1).says("Example Beta");
    scratch.mkfit("diff alpha.dtb new.itb").refuses("malformed");
}
