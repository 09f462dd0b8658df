//! `explain --log`, on logs that are made up around single messages.

use crate::support::its::{change, damage, made_up, uboot_config};
use crate::support::{keys, Scratch};
use crate::{noise, rows, verdicts};

const MESSAGE: &str = "Overlayed FDT requires relocation";

/// The line and the count of each message.
fn sightings(scratch: &Scratch, log: impl AsRef<[u8]>) -> Vec<String> {
    scratch.write("serial.txt", log);
    let document = scratch.mkfit("explain --log serial.txt --format json").clean().json();
    rows(&document["messages"], &["line", "count"])
}

fn judged(scratch: &Scratch, log: &str, words: &str) -> Vec<String> {
    scratch.write("serial.txt", log);
    verdicts(
        &scratch.mkfit(&format!("explain --log serial.txt {words} --format json")).clean().json(),
    )
}

#[track_caller]
fn assert_has(verdicts: Vec<String>, expected: &str) {
    assert!(verdicts.iter().any(|it| it == expected), "no `{expected}` in {verdicts:?}");
}

#[test]
fn a_message_is_found_however_the_log_was_saved() {
    let (scratch, plain) = (Scratch::new(), format!("=> bootm\n{MESSAGE}\n=> "));
    let wide =
        |to_bytes: fn(u16) -> [u8; 2], text: &str| text.encode_utf16().flat_map(to_bytes).collect();
    let mut garbage = noise(3000);
    garbage.retain(|&byte| byte != b'\n');
    let logs: [Vec<u8>; 10] = [
        plain.clone().into(),
        plain.replace('\n', "\r\n").into(),
        plain.replace('\n', "\r").into(),
        plain.replace('\n', "\r\r\n[2026-01-02 10:11:12.345] ").into(),
        plain.replace("FDT", "\x1b[1;31mFDT\x1b[0m").replace("Over", "\x1b[2KOver").into(),
        wide(u16::to_le_bytes, &format!("\u{feff}{plain}")),
        wide(u16::to_be_bytes, &format!("\u{feff}{plain}")),
        wide(u16::to_le_bytes, &plain.replace('\n', "\r\n")),
        [&garbage[..], plain.as_bytes(), &garbage].concat(),
        b"=> bootm\n\xf8\x1bOverlayed FDT \0\xferequires relocation".into(),
    ];
    for log in logs {
        assert_eq!(sightings(&scratch, &log), ["2 1"], "{}", String::from_utf8_lossy(&log));
        scratch.mkfit("explain --log serial.txt").says("overlay-without-load").omits("\x1b");
    }
}

#[test]
fn other_lines_and_noise_are_no_messages() {
    let scratch = Scratch::new();
    let log = "*** Warning - bad CRC, using default environment\nStarting kernel ...\n\n\
               acme-led: platform data not found\n";
    for log in [log.into(), noise(1 << 18), Vec::new()] {
        assert!(sightings(&scratch, log).is_empty());
        scratch.mkfit("explain --log serial.txt").clean().says("holds no message");
    }
    scratch.mkfit("explain --log absent.txt").refuses("io");
    scratch.mkfit("explain --log serial.txt absent.itb").refuses("io");
    for words in ["serial.txt", "load-overlap --ram 1G@0", "--log serial.txt --key dev.pub"] {
        scratch.mkfit(&format!("explain {words}")).exits(2);
    }
}

#[test]
fn repeats_are_counted_and_a_summary_stands_only_alone() {
    let scratch = Scratch::new();
    let attempt = |time| format!("[{time}] Bad Data CRC\nERROR: can't get kernel image!\n");
    assert_eq!(sightings(&scratch, (1..=3).map(attempt).collect::<String>()), ["1 3"]);
    assert_eq!(sightings(&scratch, "ERROR: can't get kernel image!\n"), ["1 1"]);
    let varied = (0..100).map(|code| format!("lz4 compressed: uncompress error {code}\n"));
    assert_eq!(sightings(&scratch, varied.collect::<String>()).last().unwrap(), "8 93");
}

#[test]
fn silence_or_a_restart_after_the_last_words_is_a_failure() {
    let scratch = Scratch::new();
    assert_eq!(sightings(&scratch, "Starting kernel ...\r\n\r\n"), ["1 1"]);
    assert_eq!(sightings(&scratch, "Starting kernel ...\n\nU-Boot SPL 2025.01 (today)\n"), ["1 1"]);
    let spl = "U-Boot SPL 2025.01 (today)\nTrying to boot from SPI\n";
    assert_eq!(sightings(&scratch, spl), ["2 1"]);
    assert_eq!(sightings(&scratch, spl.repeat(2)), ["2 2"]);
    assert!(sightings(&scratch, format!("{spl}\nU-Boot 2025.01 (today)\n")).is_empty());
}

#[test]
fn the_image_is_checked_for_the_boot_that_the_log_shows() {
    let scratch = made_up("");
    scratch.mkfit("build image.its").clean();
    damage(&scratch, "image.itb", "beta.dtb");
    let log = |address: &str, name: &str, message: &str| {
        format!("## Loading kernel from FIT Image at {address} ...\nUsing '{name}' configuration\n{message}\n")
    };
    let overwritten = |address| log(address, "first", "Error: kernel overwritten");
    assert_has(judged(&scratch, &overwritten("40400000"), "image.itb"), "overwrites-fit holds");
    assert_has(judged(&scratch, &overwritten("60000000"), "image.itb"), "overwrites-fit not-found");
    let flag = "image.itb --fit-address 0x40400000";
    assert_has(judged(&scratch, &overwritten("60000000"), flag), "overwrites-fit holds");

    let bad_hash = |name| log("60000000", name, "Bad hash value for 'hash-1' hash node");
    assert_has(judged(&scratch, &bad_hash("first"), "image.itb"), "hash-mismatch not-found");
    scratch.mkfit("explain --log serial.txt image.itb").says("the board's copy is damaged");
    assert_has(judged(&scratch, &bad_hash("second"), "image.itb"), "hash-mismatch holds");
    scratch
        .mkfit("explain --log serial.txt image.itb")
        .clean()
        .says("`fdt-b` is damaged")
        .omits("copy");
    assert_has(judged(&scratch, &bad_hash("third"), "image.itb"), "hash-mismatch holds");
    scratch.mkfit("explain --log serial.txt image.itb").says("the board booted another image");
}

#[test]
fn the_loader_and_its_release_come_from_the_banner() {
    let scratch = made_up("");
    let overlay = r#"rtc { data = /incbin/("rtc.dtbo"); type = "flat_dt"; arch = "arm64"; compression = "none"; };"#;
    change(&scratch, "/images", overlay);
    change(&scratch, "/configurations/first", r#"fdt = "fdt-a", "rtc";"#);
    scratch.mkfit("build image.its").ok();
    let with = |banner: &str, words: &str| {
        judged(&scratch, &format!("{banner}\n{MESSAGE}\n"), &format!("image.itb {words}"))
    };
    assert_eq!(with("", ""), ["overlay-without-load may-hold"]);
    assert_eq!(with("U-Boot 2023.01+dfsg (today)", ""), ["overlay-without-load holds"]);
    assert_eq!(with("U-Boot 2026.10-rc5 (today)", ""), ["overlay-without-load not-found"]);
    assert_eq!(with("U-Boot 2026.10", "--loader u-boot@2023.01"), ["overlay-without-load holds"]);
    assert_eq!(
        with("U-Boot 2023.01", "--allow overlay-without-load"),
        ["overlay-without-load holds"]
    );
    scratch.mkfit("build image.its --external").ok();
    let barebox = "barebox 2026.06.0 #1\nERROR: FIT: data not found\n";
    assert_eq!(judged(&scratch, barebox, "image.itb"), ["barebox-lacks holds"]);
}

#[test]
fn a_cause_that_cannot_be_judged_is_unchecked() {
    let scratch = made_up("");
    keys::add_rsa(&scratch);
    scratch.mkfit("build image.its --key keys/dev.key").ok();
    let log = "Failed to verify required signature 'key-dev'\n";
    assert_has(judged(&scratch, log, "image.itb"), "bad-signature unchecked");
    assert_has(judged(&scratch, log, "image.itb --key dev.pub"), "bad-signature not-found");
    assert_has(judged(&scratch, log, "image.itb --key other.pub"), "bad-signature holds");

    let log = "Unimplemented compression type 6\n";
    scratch
        .mkfit("pack --kernel Image --dtb alpha.dtb --compress zstd --load 0x40400000 -o zstd.itb")
        .ok();
    uboot_config(&scratch, "2025.01", "");
    assert_has(judged(&scratch, log, "zstd.itb"), "uboot-lacks unchecked");
    assert_has(judged(&scratch, log, "zstd.itb --uboot-config .config"), "uboot-lacks holds");

    scratch.write("cut.itb", &scratch.read("image.itb")[..2000]);
    assert_has(judged(&scratch, log, "cut.itb"), "unknown-value unchecked");
    scratch.mkfit("explain --log serial.txt cut.itb").says("Also found").says("truncated");
}
