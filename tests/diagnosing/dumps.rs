//! `inspect --scan` and `extract --scan`.

use crate::support::its::{damage, made_up};
use crate::support::{loader, Scratch};
use crate::{noise, rows};

fn erased(length: usize) -> Vec<u8> {
    vec![0xff; length]
}

fn with_images() -> Scratch {
    let scratch = made_up("");
    scratch.mkfit("build image.its -o embedded.itb").clean();
    scratch.mkfit("build image.its -o external.itb --align 0x200").clean();
    scratch
}

/// Writes `flash.bin` with these files and fillers one after another, and gives each one's offset.
fn flash(scratch: &Scratch, parts: &[Vec<u8>]) -> Vec<usize> {
    scratch.write("flash.bin", parts.concat());
    (0..parts.len()).map(|count| parts[..count].iter().map(Vec::len).sum()).collect()
}

fn scan(scratch: &Scratch) -> Vec<String> {
    let document = scratch.mkfit("inspect flash.bin --scan --format json").clean().json();
    rows(&document["found"], &["offset", "format", "state"])
}

/// Each file must be found, once, and come out as it went in.
fn round_trip(scratch: &Scratch, files: &[(&str, &str, &str)]) {
    let gaps = [erased(0x4_0000), noise(1001), Vec::new(), erased(3)];
    let parts = files.iter().zip(gaps.iter().cycle());
    let parts: Vec<_> = parts.flat_map(|(file, gap)| [gap.clone(), scratch.read(file.0)]).collect();
    let offsets: Vec<usize> = flash(scratch, &parts).into_iter().skip(1).step_by(2).collect();
    let expected = files.iter().zip(&offsets).map(|(file, offset)| format!("{offset} {}", file.1));
    assert_eq!(scan(scratch), expected.collect::<Vec<_>>());
    scratch.mkfit("extract flash.bin --scan -o out").clean();
    for ((name, _, ending), offset) in files.iter().zip(offsets) {
        assert!(
            scratch.read(format!("out/{offset:#010x}.{ending}")) == scratch.read(name),
            "{name}"
        );
    }
}

#[test]
fn each_image_is_found_once_and_comes_out_as_it_went_in() {
    let scratch = with_images();
    scratch.mkfit("append --kernel zImage --dtb arm32.dtb --uimage --load 0x80008000 -o both").ok();
    round_trip(
        &scratch,
        &[
            ("external.itb", "fit whole", "itb"),
            ("both", "uimage whole", "uimage"),
            ("beta.dtb", "dtb unchecked", "dtb"),
            ("embedded.itb", "fit whole", "itb"),
        ],
    );
    scratch.mkfit("inspect flash.bin --scan").says("0x00040000  FIT").says("Example Beta");
    scratch.mkfit("inspect flash.bin").refuses("malformed").says("--scan");
    scratch.mkfit("inspect flash.bin --scan --config first").exits(2);
}

#[test]
#[ignore = "needs two releases of mkimage"]
fn mkimages_files_are_found_too() {
    for mkimage in ["mkimage".into(), loader("tools", "newest").join("run/mkimage")] {
        let scratch = made_up("");
        for words in [
            "-f image.its a.itb",
            "-E -f image.its b.itb",
            "-E -p 0x2000 -f image.its c.itb",
            "-A arm -T multi -C none -d zImage:initramfs.cpio.gz:arm32.dtb multi",
            "-E -B 0x200 -f image.its d.itb",
        ] {
            scratch.run(&mkimage, words).ok();
        }
        let fit = |name| (name, "fit whole", "itb");
        let multi = ("multi", "uimage whole", "uimage");
        round_trip(&scratch, &[fit("a.itb"), fit("b.itb"), fit("c.itb"), multi, fit("d.itb")]);
    }
}

#[test]
fn a_header_is_found_across_the_edge_of_the_window() {
    let scratch = Scratch::with_payloads();
    for before_edge in [0, 1, 3, 4, 39, 63, 64, 65] {
        for (name, expected) in [("uImage", "uimage whole"), ("alpha.dtb", "dtb unchecked")] {
            let offsets = flash(&scratch, &[erased((1 << 20) - before_edge), scratch.read(name)]);
            assert_eq!(scan(&scratch), [format!("{} {expected}", offsets[1])]);
        }
    }
}

#[test]
fn a_magic_number_alone_is_no_image() {
    let (scratch, mut bytes) = (Scratch::new(), noise(4 << 20));
    let magics = [[0xd0, 0x0d, 0xfe, 0xed], [0x27, 0x05, 0x19, 0x56]];
    for (block, magic) in bytes.chunks_mut(100).zip(magics.iter().cycle()) {
        block[..4].copy_from_slice(magic);
    }
    for magic in magics {
        bytes.extend([&magic[..], &[0; 64], &magic, &erased(64), &magic].concat());
    }
    for bytes in [bytes, Vec::new()] {
        scratch.write("flash.bin", bytes);
        scratch.mkfit("inspect flash.bin --scan").refuses("malformed").says("holds no FIT");
        scratch.mkfit("extract flash.bin --scan -o out").refuses("malformed");
        assert!(!scratch.path("out").exists());
    }
}

#[test]
fn a_cut_image_is_called_so_and_hides_its_dtbs() {
    let scratch = with_images();
    for (name, format) in [
        ("embedded.itb", "fit"),
        ("external.itb", "fit"),
        ("uImage", "uimage"),
        ("alpha.dtb", "dtb"),
    ] {
        let whole = scratch.read(name);
        flash(&scratch, &[erased(16), whole[..whole.len() - 600].into()]);
        assert_eq!(scan(&scratch), [format!("16 {format} cut")], "{name}");
        scratch.mkfit("inspect flash.bin --scan").says("the dump ends after");
        scratch
            .mkfit("extract flash.bin --scan -o out")
            .refuses("malformed")
            .says("--ignore-hashes");
    }
}

#[test]
fn a_damaged_image_is_called_so_and_extracted_only_on_request() {
    let scratch = with_images();
    damage(&scratch, "external.itb", "Image");
    let flipped = |name: &str, place: usize| {
        let mut bytes = scratch.read(name);
        bytes[place] ^= 0x10;
        bytes
    };
    let parts = [
        scratch.read("external.itb"),
        flipped("embedded.itb", 59),
        flipped("uImage", 500),
        flipped("uImage", 9),
        scratch.read("uImage"),
        flipped("alpha.dtb", 59),
    ];
    let states = [
        "fit damaged",
        "fit damaged",
        "uimage damaged",
        "uimage damaged",
        "uimage whole",
        "dtb damaged",
    ];
    let expected =
        flash(&scratch, &parts).into_iter().zip(states).map(|(at, it)| format!("{at} {it}"));
    assert_eq!(scan(&scratch), expected.collect::<Vec<_>>());
    scratch
        .mkfit("inspect flash.bin --scan")
        .says("`kernel` is damaged")
        .says("data CRC")
        .says("header CRC");

    let count = |words: &str| {
        let run = scratch.mkfit(&format!("extract flash.bin --scan --format json {words}")).ok();
        run.json()["files"].as_array().unwrap().len()
    };
    assert_eq!([count("-o sound"), count("-o all --ignore-hashes")], [1, 6]);
    assert!(scratch.read("all/0x00000000-damaged.itb") == parts[0]);
    scratch
        .mkfit("extract flash.bin --scan -o sound")
        .says("0x00000000 is damaged, and is left out");
}

#[test]
fn an_image_is_found_over_an_older_one_and_in_a_gap() {
    let scratch = with_images();
    scratch.mkfit("build image.its --position 0x4000 -o apart.itb").clean();
    for (name, offset, state) in
        [("embedded.itb", 0x400, "damaged"), ("apart.itb", 0x2000, "whole")]
    {
        let (mut bytes, newer) = (scratch.read(name), scratch.read("uImage"));
        bytes[offset..offset + newer.len()].copy_from_slice(&newer);
        flash(&scratch, &[bytes]);
        assert_eq!(
            scan(&scratch)[..2],
            [format!("0 fit {state}"), format!("{offset} uimage whole")]
        );
    }
}

#[test]
fn endless_headers_are_refused() {
    let scratch = Scratch::with_payloads();
    let mut header = scratch.read("alpha.dtb")[..40].to_vec();
    header[4..8].copy_from_slice(&(1u32 << 16).to_be_bytes());
    flash(&scratch, &[header.repeat(1 << 12)]);
    scratch.mkfit("inspect flash.bin --scan").refuses("limit");
}
