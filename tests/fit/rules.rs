use crate::support::its::{self, image, kernel, made_up, source};
use crate::support::{project, Run, Scratch};

#[test]
fn every_case_has_its_expected_outcome() {
    let scratch = Scratch::new();
    let cases: Vec<_> = std::fs::read_dir(project("fixtures/cases"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|case| case.join("expect").exists())
        .collect();
    assert!(cases.len() >= 36);
    for case in cases {
        let expect = std::fs::read_to_string(case.join("expect")).unwrap();
        let field = |key: &str| {
            expect.lines().find_map(|line| line.strip_prefix(key)).unwrap().trim().to_lowercase()
        };
        let _ = std::fs::remove_file(scratch.path("out.itb"));
        let build = |extra: &str| {
            Run::of(
                scratch
                    .command(crate::support::MKFIT, &format!("build -o out.itb {extra}"))
                    .arg(case.join("image.its")),
            )
        };
        let run = build("--format json");
        let findings = run.json()["findings"].as_array().unwrap().clone();
        let outcome = field("outcome:");
        assert_eq!(run.code, Some((outcome == "error").into()), "{run:?}");
        assert_eq!(scratch.path("out.itb").exists(), outcome != "error");
        assert_eq!(
            findings.len(),
            usize::from(outcome != "ok"),
            "one mistake, one finding: {run:?}"
        );
        let Some(finding) = findings.first() else {
            scratch.mkfit("verify out.itb").clean();
            continue;
        };
        assert!(finding["severity"] == outcome && finding["line"].is_u64(), "{run:?}");
        let words = format!("{} {}", finding["message"], finding["help"]).to_lowercase();
        assert!(field("mentions:").split(", ").all(|word| words.contains(word)), "{run:?}");

        // The same rule fires on the built image.
        let rule = finding["rule"].as_str().unwrap();
        if rule != "missing-key" {
            build(&format!("--allow {rule}")).ok();
            for command in ["verify", "check"] {
                scratch.mkfit(&format!("{command} out.itb")).says(&format!("{outcome}[{rule}]"));
            }
        }
    }
}

/// Builds the usual source with one change.
fn changed(scratch: &Scratch, old: &str, new: &str, options: &str) -> Run {
    let good = its::two_boards(its::MADE_UP, "");
    assert!(good.contains(old), "{old}");
    scratch.write("image.its", good.replacen(old, new, 1));
    scratch.mkfit(&format!("build image.its {options}"))
}

#[test]
fn mistakes_in_the_structure() {
    let scratch = made_up("");
    for (old, new, finding, mention) in [
        ("\"kernel\"; arch", "\"kernal\"; arch", "error[unknown-value]", "`kernel`?"),
        ("\"arm64\"", "\"aarch64\"", "error[unknown-value]", "`arm64`?"),
        ("\"flat_dt\"", "\"fdt\"", "error[unknown-value]", "`flat_dt`?"),
        ("\"none\"", "\"xz\"", "error[unknown-value]", "lzma"),
        ("entry =", "entyr =", "error[missing-property]", "`entry`?"),
        ("os = \"linux\";\n", "\n", "error[missing-property]", "`ramdisk` has no `os`"),
        ("ramdisk = ", "initrd = ", "error[misspelt-name]", "`ramdisk`?"),
        ("kernel = ", "kernal = ", "error[misspelt-name]", "`kernel`?"),
        ("images {", "image {", "error[misspelt-name]", "`images`?"),
        ("configurations {", "configuration {", "error[misspelt-name]", "`configurations`?"),
        ("hash-1", "hsah-1", "warning[misspelt-name]", "`hash-1`?"),
        ("default =", "defualt =", "warning[misspelt-name]", "`default`?"),
        ("#address-cells", "address-cells", "warning[misspelt-name]", "`#address-cells`?"),
        ("load = <0x40400000>", "load = <0 0 0x40400000>", "error[wrong-value-type]", "12 bytes"),
        ("load = <0x40400000>", "load = \"0x80000\"", "error[wrong-value-type]", "without quotes"),
        ("load = <0x40400000>", "load = <0 0x40400000>", "warning[address-cells]", "two cells"),
        ("kernel = \"kernel\"", "kernel = <1>", "error[wrong-value-type]", "name of an image"),
        ("kernel = \"kernel\"", "kernel = &{/images/kernel}", "error[missing-image]", "not a path"),
        ("fdt = \"fdt-a\"", "fdt = \"ramdisk\"", "error[wrong-image-type]", "flat_dt"),
        ("fdt = \"fdt-b\"", "fdt = \"fdt-a\"", "warning[unused-image]", "`fdt-b`"),
        ("kernel = \"kernel\";", "", "warning[nothing-to-boot]", "`first`"),
        ("load = <0x40400000>", "load = \"0x0\"", "error[wrong-value-type]", "without quotes"),
        ("os = \"linux\";\n", "os = \"qnx\";\n", "error[wrong-os]", "qnx"),
        ("os = \"linux\"; load", "os = \"invalid\"; load", "warning[unknown-value]", "invalid"),
        ("\"kernel\"; arch", "\"firmware\"; arch", "error[wrong-image-type]", "firmware"),
        (
            "entry = <0x40400000>",
            "entry = <0x40400040>",
            "warning[entry-outside]",
            "0x40 bytes past",
        ),
        (
            "\"sha256\";",
            "\"sha256\"; signature { algo = \"sha256,rsa2048\"; };",
            "error[misplaced-node]",
            "hash-1/signature",
        ),
        (
            "ramdisk = \"ramdisk\";",
            "ramdisk = \"ramdisk\"; cipher { algo = \"aes256\"; };",
            "error[misplaced-node]",
            "child of an image",
        ),
        ("sha256", "crc32", "warning[weak-hash]", "crc32"),
        (
            "0x40400000>; entry = <0x40400000",
            "0x40480000>; entry = <0x40480000",
            "warning[misaligned-load]",
            "0x40600000 is free",
        ),
        (
            "0x40400000>; entry = <0x40400000",
            "0x7e200000>; entry = <0x7e200000",
            "warning[in-reserved-memory]",
            "found 2 times",
        ),
    ] {
        changed(&scratch, old, new, "")
            .says(finding)
            .says(mention)
            .exits(finding.starts_with("error").into());
    }
}

#[test]
fn payloads_that_are_not_what_they_should_be() {
    let scratch = made_up("");
    let (gzip, mut zboot) = (scratch.read("Image.gz"), b"MZ\0\0zimg\x40\0\0\0\x10\0\0\0".to_vec());
    zboot.resize(4096, 0);
    scratch.write("twice.gz", [gzip.as_slice(), &gzip].concat());
    scratch.write("cut.gz", &gzip[..gzip.len() - 20]);
    scratch.write("sized.gz", [gzip.as_slice(), &8192u32.to_le_bytes()].concat());
    scratch.write("cut.dtb", &scratch.read("alpha.dtb")[..500]);
    scratch.write("zboot", zboot);
    scratch.write("empty", "");
    scratch.write("page", "\n<!DOCTYPE html>\n<title>404</title>");
    scratch.write("cut.zImage", &scratch.read("zImage")[..1500]);
    let packed = |file: &str| {
        changed(
            &scratch,
            "\"Image\"); type = \"kernel\"; arch = \"arm64\"; compression = \"none\"",
            &format!("\"{file}\"); type = \"kernel\"; arch = \"arm64\"; compression = \"gzip\""),
            "",
        )
    };
    packed("twice.gz").refuses("bad-compressed-data").says("second member");
    packed("cut.gz").refuses("bad-compressed-data").says("damaged");
    packed("Image.zst").refuses("wrong-compression").says("\"zstd\"");
    packed("sized.gz").clean();
    for (old, new, rule, mention) in [
        ("Image", "zboot", "wrong-format", "EFI zboot"),
        ("Image", "alpha.dtb", "wrong-format", "DTB"),
        ("Image", "boot.cmd", "wrong-format", "text"),
        ("Image", "cut.zImage", "truncated-kernel", "there are 1500"),
        ("initramfs.cpio.gz", "page", "placeholder-payload", "web page"),
        ("initramfs.cpio.gz", "uImage", "wrong-format", "uImage"),
        ("alpha.dtb", "cut.dtb", "bad-dtb", "truncated"),
        ("alpha.dtb", "empty", "placeholder-payload", "empty"),
        ("alpha.dtb", "bl31.bin", "bad-dtb", "no DTB"),
        ("alpha.dtb", "alpha.dtb.gz", "wrong-compression", "gzip"),
        ("alpha.dtb", "rtc.dtbo", "overlay-fails", "as the base"),
    ] {
        changed(&scratch, old, new, "").refuses(rule).says(mention);
    }
}

#[test]
fn collisions_come_with_an_address_that_fits() {
    let scratch = made_up("");
    let ramdisk_at = |address: &str, options: &str| {
        changed(
            &scratch,
            "os = \"linux\";\n",
            &format!("os = \"linux\"; load = <{address}>;\n"),
            options,
        )
    };
    ramdisk_at("0x40401000", "")
        .refuses("load-overlap")
        .says("0x40500000 is free")
        .says("found 2 times");
    ramdisk_at("0x40410000", "").warns("load-overlap").says("BSS");
    ramdisk_at("0x40500000", "").clean();
    ramdisk_at("0x40500000", "--fit-address 0x404ff000")
        .refuses("overwrites-fit")
        .says("0x40600000 is free");
    ramdisk_at("0x40600000", "--fit-address 0x404ff000").clean();
    ramdisk_at("0", "--bootm-len 4K").refuses("kernel-too-large");
}

#[test]
fn overlays_need_addresses_and_compressed_boards_a_compatible() {
    let scratch = Scratch::with_payloads();
    let build = |base: &str, rest: &str, overlay: &str, list: &str| {
        let images = [
            kernel("Image", 0x4040_0000),
            image("base", base, "flat_dt", rest),
            image("rtc", "rtc.dtbo", "flat_dt", overlay),
        ];
        scratch.write(
            "image.its",
            source(&images.concat(), &format!("first {{ kernel = \"kernel\"; fdt = {list}; }};")),
        );
        scratch.mkfit("build image.its")
    };
    let (both, placed) = ("\"base\", \"rtc\"", "load = <0x48100000>;");
    build("alpha.dtb", "load = <0x48000000>;", placed, both).clean();
    build("alpha.dtb", "", "", both).warns("overlay-without-load").says("before 2025.04");
    // No release that mkfit speaks for goes by an overlay's own address.
    build("alpha.dtb", placed, "", both).clean();
    build("alpha.dtb", placed, placed, both).clean();
    build("alpha.dtb", "load = <0x403ffbc0>;", "", both)
        .warns("load-overlap")
        .says("before 2025.04");
    build("alpha.dtb.gz", "compression = \"gzip\"; load = <0x48000000>;", placed, both)
        .warns("missing-compatible")
        .says("\"example,alpha\", \"example,soc64\"");
    build("alpha-nosymbols.dtb", "", "", "\"base\"; }; extra { fdt = \"rtc\"")
        .warns("overlay-fails")
        .says("applies to no base");
}

#[test]
fn a_uboot_config_turns_guesses_into_facts() {
    let scratch = made_up("");
    let config = "CONFIG_FIT=y\nCONFIG_SHA256=y\n# CONFIG_SHA512 is not set\nCONFIG_GZIP=y\nCONFIG_SYS_BOOTM_LEN=0x4000000\nCONFIG_SYS_LOAD_ADDR=0x50000000\n";
    let with = |old: &str, new: &str| {
        scratch.write(".config", config.replace(old, new));
        "--uboot-config .config"
    };
    changed(&scratch, "Test", "Test", with("FIT", "FIT")).clean();
    changed(&scratch, "Test", "Test", with("0x4000000", "0x1000")).refuses("kernel-too-large");
    changed(&scratch, "Test", "Test", with("0x50000000", "0x40400000")).refuses("overwrites-fit");
    changed(&scratch, "sha256", "sha512", with("FIT", "FIT"))
        .refuses("uboot-lacks")
        .says("CONFIG_SHA512");
    changed(&scratch, "\"none\";", "\"zstd\"; mkfit,compress;", with("FIT", "FIT"))
        .refuses("uboot-lacks")
        .says("CONFIG_ZSTD");
    changed(&scratch, "fdt = \"fdt-a\"", "fdt = \"fdt-a\", \"fdt-b\"", with("FIT", "FIT"))
        .refuses("uboot-lacks")
        .says("CONFIG_OF_LIBFDT_OVERLAY");
    changed(&scratch, "kernel {", "kernel@1 {", with("FIT", "FIT")).clean();
    changed(&scratch, "Test", "Test", with("CONFIG_GZIP", "CONFIG_RISCV"))
        .refuses("uboot-lacks")
        .says("built for riscv");
    let signing = with("CONFIG_GZIP", "CONFIG_FIT_SIGNATURE=y\nCONFIG_RSA");
    changed(&scratch, "kernel {", "kernel@1 {", signing).refuses("unit-address");
    let pss = "ramdisk = \"ramdisk\"; signature { algo = \"sha256,rsa2048\"; padding = \"pss\"; key-name-hint = \"dev\"; };";
    changed(&scratch, "ramdisk = \"ramdisk\";", pss, &format!("{signing} --sign-later"))
        .refuses("uboot-lacks")
        .says("CONFIG_FIT_RSASSA_PSS");
}

#[test]
fn the_shapes_that_build_systems_generate_are_no_errors() {
    let scratch = Scratch::with_payloads();
    let shapes: Vec<_> = std::fs::read_dir(project("fixtures/shapes"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(shapes.len() >= 5);
    for shape in shapes {
        Run::of(
            scratch
                .command(crate::support::MKFIT, "build -I . -o out.itb --sign-later")
                .arg(&shape),
        )
        .ok();
        scratch.mkfit("verify out.itb").ok();
    }
}
