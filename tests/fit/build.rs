use crate::support::its::{self, flatten, made_up};
use crate::support::Scratch;

/// Uses every part of the language that dtc 1.6 has.
pub const WHOLE_GRAMMAR: &str = r#"/dts-v1/;
/memreserve/ 0x1000 0x2000;
/include/ "common.dtsi"
/ {
	description = "tab\t quote\" octal\101 hex\x41", "second";
	#line-cells = <1>; // it's no directive
	vendor,mixed = /bits/ 8 <1 'a'>, /bits/ 64 <(1 << 40)>, [de ad beef], <(3 * (2 + 1)) (1 ? 2 : 3) &k>, &k;
	gone;
	images {
		k: kernel {
			data = /incbin/("Image");
			type = "Kernel"; arch = "ARM64"; os = "Linux"; compression = "none";
			load = <(0x40000000 + 0x200000)>; entry = <0x40200000>;
			hash-1 { algo = "crc16-ccitt"; }; hash-2 { algo = "crc32"; }; hash-3 { algo = "md5"; };
			hash-4 { algo = "sha1"; }; hash-5 { algo = "sha256"; }; hash-6 { algo = "sha384"; }; hash { algo = "sha512"; };
		};
		fdt { data = /incbin/("alpha.dtb"); type = "flat_dt"; compression = "none"; hash-1 { algo = "sha256"; }; };
		pieces {
			data = "head", /incbin/("boot.cmd", 3, 10), [01 02 03], /incbin/("bl31.bin");
			type = "filesystem"; compression = "none";
			hash-1 { algo = "sha256"; };
		};
		inline { data = [aa bb cc]; type = "copro"; compression = "none"; hash-1 { algo = "sha256"; }; };
		doomed { };
	};
	configurations { default = "first"; first { kernel = "kernel"; fdt = "fdt"; loadables = "pieces", "inline"; }; };
};
&k { description = "reopened"; };
/ { /delete-property/ gone; images { /delete-node/ doomed; }; };
"#;

pub fn with_whole_grammar() -> Scratch {
    let scratch = Scratch::with_payloads();
    scratch.write("image.its", WHOLE_GRAMMAR);
    scratch.write("common.dtsi", "/ { #address-cells = <1>; };\n");
    scratch
}

#[test]
fn the_whole_grammar_reaches_the_image() {
    let scratch = with_whole_grammar();
    scratch.mkfit("build image.its").clean();
    let tree = flatten(&scratch.read("image.itb"));
    let pieces =
        [b"head\0", &scratch.read("boot.cmd")[3..13], &[1, 2, 3], &scratch.read("bl31.bin")]
            .concat();
    assert_eq!(tree["/images/pieces:data"], pieces);
    assert_eq!(tree["/images/kernel:description"], b"reopened\0");
    assert_eq!(
        tree["/images/inline/hash-1:value"],
        ring::digest::digest(&ring::digest::SHA256, &[0xaa, 0xbb, 0xcc]).as_ref()
    );
    assert_eq!(tree[":timestamp"], 1_700_000_000u32.to_be_bytes());
    assert!(!tree.contains_key(":gone") && !tree.contains_key("/images/doomed/"));
    scratch.mkfit("verify image.itb").clean();
}

#[test]
fn external_data_lies_where_the_options_say() {
    let scratch = made_up("");
    let cell = |bytes: &[u8]| u32::from_be_bytes(bytes[..4].try_into().unwrap()) as usize;
    for (options, unit, position) in [
        ("--external", 4, None),
        ("--align 4K", 4096, None),
        ("--position 0x2000 --align 512", 512, Some(0x2000)),
    ] {
        scratch.mkfit(&format!("build image.its {options}")).clean();
        let file = scratch.read("image.itb");
        let (tree, mut expected) = (flatten(&file), position.unwrap_or(cell(&file[4..])));
        for (name, payload) in ["kernel", "ramdisk", "fdt-a", "fdt-b"].into_iter().zip(its::MADE_UP)
        {
            let get = |property| cell(&tree[&format!("/images/{name}:{property}")]);
            let start = if position.is_some() {
                get("data-position")
            } else {
                cell(&file[4..]) + get("data-offset")
            };
            if name.starts_with("fdt") {
                expected = expected.next_multiple_of(8);
            }
            assert_eq!((start, start % unit), (expected, 0));
            assert_eq!(file[start..][..get("data-size")], scratch.read(payload));
            expected += get("data-size").next_multiple_of(unit);
        }
        assert_eq!(file.len(), expected);
    }
    scratch.mkfit("build image.its --position 0x100").refuses("limit").says("inside the tree");
    scratch.mkfit("build image.its --align 100").exits(2).says("power of two");
}

#[test]
fn equal_inputs_give_equal_bytes() {
    let (first, second) = (made_up(""), made_up(""));
    first.mkfit("build image.its -j 1").clean();
    second
        .shell(
            "cd /; SOURCE_DATE_EPOCH=5 mkfit build $OLDPWD/image.its -j 7 --timestamp 1700000000",
        )
        .clean();
    assert_eq!(first.read("image.itb"), second.read("image.itb"));
    first
        .shell("SOURCE_DATE_EPOCH=yesterday mkfit build image.its")
        .exits(2)
        .says("SOURCE_DATE_EPOCH");
}

#[test]
fn incbin_looks_beside_the_source_then_along_the_include_path() {
    let scratch = Scratch::with_payloads();
    scratch.write("sub/image.its", its::two_boards(its::MADE_UP, ""));
    scratch
        .mkfit("build sub/image.its")
        .refuses("missing-file")
        .says("sub/image.its:7:")
        .says("/incbin/(\"Image\")");
    scratch.write("sub/beta.dtb", scratch.read("high.dtb"));
    scratch.mkfit("build sub/image.its -I . --allow outside-memory --depfile deps").clean();
    assert_eq!(
        flatten(&scratch.read("sub/image.itb"))["/images/fdt-b:data"],
        scratch.read("high.dtb")
    );
    let depfile = scratch.text("deps");
    assert!(
        depfile.starts_with("sub/image.itb: sub/image.its ")
            && depfile.contains("sub/beta.dtb")
            && depfile.contains("Image"),
        "{depfile}"
    );
}

#[test]
fn a_failed_build_leaves_the_old_output() {
    let scratch = made_up("");
    let good = scratch.text("image.its");
    let mistakes = [
        ("\"beta.dtb\"", "\"gone.dtb\"", "missing-file", "gone.dtb"),
        ("fdt = \"fdt-b\"", "fdt = \"fdt-c\"", "missing-image", "fdt-c"),
        ("sha256", "sha265", "unknown-algorithm", "did you mean `sha256`?"),
        ("hash-1 {", "data-offset = <0>; hash-1 {", "unsupported-node", "data-offset"),
        ("entry = <0x40400000>;", "entry = <0x40400000>", "syntax", "image.its:"),
        ("load = <0x40400000>", "load = <0x840400000>", "value-truncated", "image.its:8:"),
        ("os = \"linux\";", "os = \"linux\"; mkfit,frobnicate;", "unsupported", "mkfit,frobnicate"),
    ];
    for (old, new, rule, mention) in mistakes {
        scratch.write("image.its", good.replacen(old, new, 1));
        scratch.write("image.itb", "older");
        scratch.mkfit("build image.its --depfile deps").refuses(rule).says(mention);
        assert_eq!(scratch.text("image.itb"), "older");
        scratch.shell("! ls -A | grep -e mkfit- -e deps").ok();
    }
}

#[test]
fn boards_compile_and_compress_straight_into_the_image() {
    let scratch = Scratch::with_payloads();
    let images = [
        its::kernel("Image", 0x4040_0000).replace("\"none\";", "PACKING; mkfit,compress;"),
        its::image("base", "@", "flat_dt", "load = <0x48000000>;")
            .replace("data = /incbin/(\"@\")", "mkfit,source = \"alpha.dts\""),
        its::image("rtc", "@", "flat_dt", "load = <0x48100000>;")
            .replace("data = /incbin/(\"@\")", "mkfit,source = \"rtc.dtso\""),
    ];
    scratch.write(
        "image.its",
        its::source(&images.concat(), "first { kernel = \"kernel\"; fdt = \"base\", \"rtc\"; };"),
    );
    scratch.mkfit("build image.its -D 'PACKING=\"gzip\"' --depfile deps").clean();
    let tree = flatten(&scratch.read("image.itb"));
    // A base that takes overlays gets its symbols without being asked.
    assert_eq!(tree["/images/base:data"], scratch.read("alpha.dtb"));
    let mut kernel = Vec::new();
    std::io::copy(
        &mut flate2::read::GzDecoder::new(tree["/images/kernel:data"].as_slice()),
        &mut kernel,
    )
    .unwrap();
    assert_eq!(kernel, scratch.read("Image"));
    assert!(
        !tree.keys().any(|name| name.contains("mkfit,"))
            && scratch.text("deps").contains("rtc.dtso")
    );

    scratch.write("alpha.dts", scratch.text("alpha.dts").replace("&uart0;", "&uart9;"));
    scratch
        .mkfit("build image.its -D 'PACKING=\"gzip\"'")
        .exits(1)
        .says("alpha.dts:10:")
        .omits("missing-property");
}

#[test]
fn more_inputs_than_file_descriptors() {
    let scratch = Scratch::with_payloads();
    let (mut images, mut configurations) = (its::kernel("Image", 0x4040_0000), String::new());
    for board in 0..300 {
        scratch.write(format!("{board}.dtb"), scratch.read("alpha.dtb"));
        images += &its::image(
            &format!("fdt-{board}"),
            &format!("{board}.dtb"),
            "flat_dt",
            "compression = \"gzip\"; mkfit,compress;",
        );
        configurations += &format!("conf-{board} {{ kernel = \"kernel\"; fdt = \"fdt-{board}\"; compatible = \"test,{board}\"; }};");
    }
    scratch
        .write("image.its", its::source(&images, &configurations.replacen("conf-0", "first", 1)));
    scratch.shell("ulimit -n 40; mkfit build image.its -j 4; mkfit extract image.itb -o out -j 4; mkfit verify image.itb -j 4").clean().says("301 images whole");
}
