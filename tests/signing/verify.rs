use crate::support::its::{self, find, flatten, patch};
use crate::{edit, edit_control, signature, usual, with_keys};

#[test]
fn without_a_key_it_says_that_nothing_was_checked() {
    let scratch = with_keys(&usual());
    scratch.mkfit("build image.its -k keys").clean();
    scratch.mkfit("verify image.itb").clean().says("Signatures were not checked");
    assert_eq!(scratch.mkfit("verify image.itb --format json").json()["signatures_checked"], false);
    scratch
        .mkfit("verify image.itb --key control.dtb")
        .refuses("unusable-key")
        .says("would boot anything");
}

#[test]
fn required_marks_count_as_on_the_board() {
    let scratch = with_keys(&usual());
    scratch.mkfit("build image.its -k keys -K control.dtb").clean();
    scratch.mkfit("sign image.itb --key others/other.key --key-name other -o unused.itb -K control.dtb --allow signature-broken").ok();
    scratch.mkfit("verify image.itb --key control.dtb").refuses("bad-signature").says("by `other`");
    edit_control(&scratch, "&{/signature} { required-mode = \"any\"; };");
    scratch.mkfit("verify image.itb --key control.dtb").clean();
    edit_control(&scratch, "&{/signature/key-other} { required = \"image\"; };");
    scratch
        .mkfit("verify image.itb --key control.dtb")
        .refuses("bad-signature")
        .says("image `kernel`");
    edit_control(
        &scratch,
        "&{/signature} { /delete-node/ key-other; key-dev { /delete-property/ required; }; };",
    );
    scratch.mkfit("verify image.itb --key control.dtb").warns("key-not-required");
    edit_control(&scratch, "&{/signature/key-dev} { algo = \"sha512,rsa2048\"; };");
    scratch.mkfit("verify image.itb --key control.dtb").refuses("bad-signature");
    edit_control(&scratch, "&{/signature/key-dev} { rsa,n0-inverse = <1>; };");
    scratch.mkfit("verify image.itb --key control.dtb").refuses("unusable-key");
}

#[test]
fn a_key_for_images_must_sign_each_of_them() {
    let scratch = with_keys("");
    edit(
        &scratch,
        "hash-1 { algo = \"sha256\"; };",
        &signature("signature", "sha256,rsa2048", "dev"),
    );
    scratch.mkfit("build image.its -k keys -K control.dtb").clean();
    assert_eq!(flatten(&scratch.read("control.dtb"))["/signature/key-dev:required"], b"image\0");
    scratch.mkfit("verify image.itb --key control.dtb").clean();
    scratch.mkfit("verify image.itb --key dev.pub").warns("configuration-not-signed");
    its::damage(&scratch, "image.itb", "beta.dtb");
    for key in ["control.dtb", "dev.pub"] {
        scratch
            .mkfit(&format!("verify image.itb --key {key}"))
            .refuses("bad-signature")
            .says("image `fdt-b`");
        scratch.mkfit(&format!("verify image.itb --key {key} --config first")).ok();
    }
}

#[test]
fn ambiguous_images_are_refused() {
    let scratch = with_keys(&usual());
    edit(&scratch, "os = \"linux\"; load", "dbta = \"evil\"; os = \"linux\"; load");
    edit(
        &scratch,
        "\t};\n\tconfigurations",
        "fdt-z { data = [00]; type = \"script\"; }; };\n\tconfigurations",
    );
    let cell = |bytes: &[u8], place: usize| {
        u32::from_be_bytes(bytes[place..][..4].try_into().unwrap()) as usize
    };
    let verify = |layout: &str, change: &dyn Fn()| {
        scratch.mkfit(&format!("build image.its -k keys {layout}")).ok();
        scratch.mkfit("verify image.itb --key dev.pub").ok();
        change();
        scratch.mkfit("verify image.itb --key dev.pub")
    };
    let swap = |old: &[u8], new: &[u8]| patch(&scratch, "image.itb", old, new);
    verify("", &|| swap(b"fdt-z", b"fdt-a")).refuses("ambiguous-image").says("duplicate nodes");
    verify("", &|| swap(b"dbta\0", b"data\0"))
        .refuses("ambiguous-image")
        .says("duplicate properties");
    verify("-E", &|| swap(b"dbta\0", b"data\0")).refuses("ambiguous-image").says("two places");
    verify("", &|| swap(b"fdt-z", b"fdt@z")).refuses("unit-address");
    // The ramdisk's offset is the kernel's size, which is written just before as the kernel's `data-size`.
    let move_ramdisk = |offset: u32| {
        let mut bytes = scratch.read("image.itb");
        let ramdisk = find(&bytes, b"\x01ramdisk\0");
        let place = ramdisk + find(&bytes[ramdisk..], &8192u32.to_be_bytes());
        bytes[place..place + 4].copy_from_slice(&offset.to_be_bytes());
        scratch.write("image.itb", bytes);
    };
    verify("-E", &|| move_ramdisk(16)).refuses("ambiguous-image").says("overlap");
    verify("-E", &|| move_ramdisk(0xffff_fff0)).refuses("malformed").says("outside the file");
    let after_root = |tokens: &[u32]| {
        let mut bytes = scratch.read("image.itb");
        let end = cell(&bytes, 12) - 4;
        bytes.splice(end..end, tokens.iter().flat_map(|token| token.to_be_bytes()));
        for field in [4, 12, 36] {
            let grown = (cell(&bytes, field) + 4 * tokens.len()) as u32;
            bytes[field..field + 4].copy_from_slice(&grown.to_be_bytes());
        }
        scratch.write("image.itb", bytes);
    };
    verify("", &|| after_root(&[1, 0, 2])).refuses("malformed").says("second root");
    verify("", &|| after_root(&[4])).refuses("malformed");
}

#[test]
fn no_changed_byte_passes_unless_nothing_covered_changed() {
    let scratch = with_keys("");
    scratch.write("tiny", b"\x01\x02a payload");
    let images = its::image("one", "tiny", "firmware", "load = <0x1000>;")
        + &its::image("two", "tiny", "filesystem", "load = <0x2000>;");
    let configuration = "first { description = \"A board\"; firmware = \"one\"; loadables = \"two\"; signature { algo = \"sha256,rsa2048\"; key-name-hint = \"dev\"; }; };";
    scratch.write("image.its", its::source(&images, configuration));
    for layout in ["", "--external"] {
        scratch.mkfit(&format!("build image.its -k keys {layout}")).clean();
        let good = scratch.read("image.itb");
        let verify = || {
            mkfit::Verify::new(scratch.path("changed.itb"))
                .key(scratch.path("dev.pub"))
                .run()
                .is_ok()
        };
        // What a signature protects: the tree's covered part, and the payloads wherever they lie.
        let covered = || {
            scratch.shell("rm -rf out; mkfit extract changed.itb -o out || test -e out/two").ok();
            let mut tree = flatten(&scratch.read("changed.itb"));
            tree.retain(|path, _| {
                !path.starts_with("/configurations:")
                    && !path.contains("/signature:")
                    && !path.contains(":data-")
            });
            (tree, scratch.read("out/one"), scratch.read("out/two"))
        };
        scratch.write("changed.itb", &good);
        assert!(verify());
        let (original, mut refused) = (covered(), 0);
        // The header is not covered, and the other reader takes less of it than U-Boot does.
        for place in 0..good.len() {
            let mut bytes = good.clone();
            bytes[place] ^= 1 << (place % 7);
            scratch.write("changed.itb", &bytes);
            if !verify() {
                refused += 1;
            } else if place >= 56 {
                assert_eq!(covered(), original, "byte {place}");
            }
        }
        assert!(refused > good.len() * 2 / 3, "{refused} of {}", good.len());
    }
}

#[test]
fn a_hash_that_u_boot_skips_protects_nothing() {
    let scratch = with_keys(&usual());
    let mark = |property: &str| its::change(&scratch, "/images/kernel/hash-1", property);
    mark("uboot-ignore = <0>; ignore = <1>;");
    scratch.mkfit("build image.its -k keys").ok();
    scratch.mkfit("verify image.itb --key dev.pub").ok();
    mark("uboot-ignore = <2>;");
    scratch.mkfit("build image.its -k keys").refuses("missing-hash").says("uboot-ignore");
    scratch.mkfit("build image.its -k keys --allow missing-hash").ok();
    let verify = scratch.mkfit("verify image.itb --key dev.pub --allow missing-hash");
    verify.refuses("image-not-covered").says("uboot-ignore");
}

#[test]
fn a_signed_structure_ends_with_its_end_token() {
    for (extra, flags, code) in [(usual(), "-k keys", 1), (String::new(), "", 0)] {
        let scratch = with_keys(&extra);
        scratch.mkfit(&format!("build image.its {flags}")).clean();
        let mut bytes = scratch.read("image.itb");
        let size = u32::from_be_bytes(bytes[36..40].try_into().unwrap());
        bytes[36..40].copy_from_slice(&(size + 4).to_be_bytes());
        scratch.write("image.itb", bytes);
        scratch.mkfit("verify image.itb").exits(code);
    }
}

#[test]
fn two_images_may_share_one_range() {
    let scratch = with_keys(&usual());
    edit(&scratch, "beta.dtb", "alpha.dtb");
    scratch.mkfit("build image.its -E --sign-later").ok();
    let offset = |image: &str| {
        flatten(&scratch.read("image.itb"))[&format!("/images/{image}:data-offset")].clone()
    };
    let mut bytes = scratch.read("image.itb");
    let node = find(&bytes, b"\x01fdt-b\0");
    let place = node + find(&bytes[node..], &offset("fdt-b"));
    bytes[place..place + 4].copy_from_slice(&offset("fdt-a"));
    scratch.write("image.itb", bytes);
    scratch.mkfit("sign image.itb -k keys").ok();
    assert_eq!(offset("fdt-a"), offset("fdt-b"));
    scratch.mkfit("verify image.itb --key dev.pub").ok();
    scratch.mkfit("extract image.itb -o parts").ok();
    assert_eq!(scratch.read("parts/fdt-b"), scratch.read("alpha.dtb"));
}

#[test]
fn the_stand_in_names_the_key_that_it_misses() {
    let scratch = with_keys(&usual());
    scratch.mkfit("build image.its -k keys -K control.dtb").clean();
    let check = || scratch.mkfit("compat fit_check_sign -f image.itb -k control.dtb");
    check().ok().omits("Failed");
    patch(&scratch, "image.itb", b"Test", b"Best");
    check().exits(1).says("Failed to verify required signature 'key-dev'");
    scratch.write("image.itb", &scratch.read("image.itb")[..900]);
    check().refuses("malformed").says("Failed to verify required signature 'key-dev'");
}
