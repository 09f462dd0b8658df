//! Sources given to `diff`, `overlay` and `inspect`; and inputs that are not what they seem.

use crate::support::its::{change, made_up};
use crate::support::Scratch;

/// `board.dts` is `alpha.dts`, with a model that needs `-I include -D SIZE=…`.
fn with_board() -> Scratch {
    let scratch = made_up("");
    scratch.write("include/name.h", "#define NAME \"Mine\"\n");
    let source = "#include \"alpha.dts\"\n#include <name.h>\n/ { model = NAME; size = <SIZE>; };\n";
    scratch.write("board.dts", source);
    scratch
}

#[test]
fn diff_takes_a_boards_source_on_either_side() {
    let scratch = with_board();
    for pair in ["alpha.dts alpha.dtb", "alpha-nosymbols.dtb alpha.dts", "rtc.dtso rtc.dtbo"] {
        assert_eq!(scratch.mkfit(&format!("diff {pair}")).clean().stdout, "");
    }
    for old in ["alpha.dts", "alpha.dtb"] {
        let run = scratch.mkfit(&format!("diff {old} board.dts -I include -D SIZE=3")).exits(1);
        run.says("- \"Example Alpha\"\n      + \"Mine\"").says("+ <3>").omits("__symbols__");
    }
    scratch.mkfit("diff board.dts alpha.dtb -I include -D SIZE=3").says("- \"Mine\"");
    scratch.mkfit("diff alpha.dtb board.dts").refuses("missing-file");
    scratch.shell("mkfit diff <(cat alpha.dts) <(cat alpha.dtb)").clean();
}

#[test]
fn diff_tells_whether_an_image_is_what_its_source_gives() {
    let scratch = made_up(
        r#"signature { algo = "sha256,rsa2048"; key-name-hint = "dev"; sign-images = "kernel", "fdt", "ramdisk"; };"#,
    );
    crate::support::keys::add_rsa(&scratch);
    change(&scratch, "/images/fdt-a", r#"/delete-property/ data; mkfit,source = "alpha.dts";"#);
    scratch.mkfit("build image.its -k keys --external").ok();
    assert_eq!(scratch.mkfit("diff image.its image.itb").clean().stdout, "");
    scratch.write("old.its", scratch.read("image.its"));
    change(&scratch, "/images/fdt-a", r#"mkfit,source = "beta.dts"; load = <0x48000000>;"#);
    for old in ["image.itb", "old.its"] {
        let run = scratch.mkfit(&format!("diff {old} image.its")).exits(1);
        run.says("added   /images/fdt-a: load").says("in fdt-a: /: model").omits("hash-1");
    }
}

#[test]
fn overlay_gives_the_same_from_sources_as_from_blobs() {
    let scratch = with_board();
    scratch.mkfit("compile board.dts -@ -I include -D SIZE=3 -o board.dtb").ok();
    scratch.mkfit("overlay board.dtb rtc.dtbo eeprom.dtbo -o blobs.dtb").clean();
    let sources = "overlay board.dts rtc.dtso eeprom.dtbo -I include -D SIZE=3";
    scratch.mkfit(&format!("{sources} -o sources.dtb")).clean();
    assert!(scratch.read("sources.dtb") == scratch.read("blobs.dtb"));
    scratch.mkfit(&format!("{sources} -o include/name.h")).exits(1);
    assert!(scratch.text("include/name.h").starts_with("#define"));
}

#[test]
fn an_overlay_that_does_not_fit_names_the_board() {
    let scratch = Scratch::with_payloads();
    for target in ["&absent", "&{/absent}"] {
        scratch.write("other.dtso", format!("/dts-v1/; /plugin/; {target} {{ a; }};"));
        for command in [
            "overlay beta.dts other.dtso",
            "append --kernel Image --dtb beta.dts --overlay other.dtso",
        ] {
            scratch
                .mkfit(&format!("{command} -o out"))
                .refuses("overlay-target")
                .says("the base beta.dts");
        }
    }
}

#[test]
fn inspect_shows_what_a_source_would_give() {
    let scratch = with_board();
    scratch.mkfit("inspect board.dts -I include -D SIZE=3").clean().says("Model:       Mine");
    scratch.mkfit("inspect board.dts").refuses("missing-file");
    scratch.mkfit("build image.its").clean();
    let [source, built] = ["image.its", "image.itb"].map(|name| {
        scratch.mkfit(&format!("inspect {name} --config first --format json")).clean().json()
    });
    for field in ["configurations", "memory_map"] {
        assert_eq!(source[field], built[field]);
    }
}

#[test]
fn erased_flash_is_not_taken_for_a_source() {
    let scratch = Scratch::new();
    for tail in [&b""[..], b"some text\n"] {
        scratch.write("blank", [&[0xff; 100][..], tail].concat());
        for command in ["inspect blank", "verify blank", "extract blank -o out", "diff blank blank"]
        {
            scratch.mkfit(command).refuses("malformed").says("erased flash").omits("source");
        }
    }
}

#[test]
fn append_says_when_it_writes_no_header() {
    let scratch = Scratch::with_payloads();
    let append = "append --kernel uImage --dtb arm32.dtb --name Mine --magic 0x12345678 -o out";
    scratch
        .mkfit(append)
        .ok()
        .says("note: uImage is a uImage, but out gets no header; --uimage")
        .says("note: --name has no effect")
        .says("note: --magic has no effect");
    scratch.mkfit(&format!("{append} --uimage")).ok().omits("no header").omits("no effect");
}
