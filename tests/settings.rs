//! `mkfit.toml`.

mod support;

use support::blob::{children, property};
use support::its::{change, made_up, uboot_config};
use support::{keys, project, Scratch};

fn with_settings(text: &str) -> Scratch {
    let scratch = made_up("");
    scratch.write("mkfit.toml", text);
    scratch
}

#[test]
fn a_flag_wins_and_a_finding_names_the_file() {
    let scratch = with_settings("# The partition\nmax-size = \"1K\"\nbootm-len = 0x4000000\n");
    scratch
        .mkfit("build image.its")
        .refuses("image-too-large")
        .says("mkfit.toml sets `max-size` in line 2")
        .omits("bootm-len");
    scratch.mkfit("build image.its --max-size 2K").refuses("image-too-large").omits("mkfit.toml");
    scratch.mkfit("build image.its --max-size 1M --depfile image.d").clean();
    assert!(scratch.text("image.d").contains("mkfit.toml"));
    scratch.mkfit("--no-settings build image.its").clean();
    scratch.mkfit("verify -- image.itb").refuses("image-too-large");
    scratch.write("other.toml", "max-size = 1_000_000");
    scratch.mkfit("verify image.itb --settings other.toml").clean();
    scratch.mkfit("verify image.itb --settings gone.toml").refuses("io").says("gone.toml");
    scratch.mkfit("compat mkimage -f image.its image.itb").clean();
    scratch.mkfit("decompile alpha.dtb").clean();
}

#[test]
fn it_is_found_from_below_and_its_paths_start_beside_it() {
    let scratch = with_settings(
        "uboot-config = '.config'\n[build]\nkey = 'keys/dev.key'\nalign = '4K'\n[verify]\nkey = ['dev.pub']\n[compile]\nalign = 64\nreserve = 1",
    );
    keys::add_rsa(&scratch);
    uboot_config(&scratch, "2025.01", "FIT_SIGNATURE RSA");
    let below = |command: &str| scratch.shell(&format!("mkdir -p a/b; cd a/b; mkfit {command}"));
    below("build ../../image.its").clean();
    below("verify ../../image.itb").clean().says("dev (sha256,rsa2048)");
    assert_eq!(scratch.read("image.itb").len() % 4096, 0);
    below("compile ../../alpha.dts").clean();
    assert!(scratch.read("alpha.dtb").len() % 64 == 0 && scratch.read("alpha.dtb").len() < 4096);
    // Flags that cannot go with a setting put it aside.
    below("pack --kernel ../../Image --dtb ../../alpha.dtb -k ../../others --key-name other -o x")
        .ok();
    below("build ../../image.its --appended -o x").ok();
    below("check ../../image.its --loader barebox").clean();
}

#[test]
fn lists_of_folders_macros_and_rules_add_up() {
    let scratch =
        with_settings("deny = ['weak-hash']\n[compile]\ninclude = 'own'\ndefine = ['A=1', 'B=1']");
    for (file, text) in
        [("own/c.h", "#define C 1"), ("own/d.h", "#define D 1"), ("typed/d.h", "#define D 2")]
    {
        scratch.write(file, text);
    }
    scratch.write(
        "t.dts",
        "#include <c.h>\n#include <d.h>\n#include \"alpha.dts\"\n/ { n = /bits/ 8 <A B C D>; };",
    );
    scratch.mkfit("compile t.dts -I typed -D B=2").clean();
    assert_eq!(property(&scratch.read("t.dtb"), "/", "n").unwrap(), [1, 2, 1, 2]);
    scratch.mkfit("pack --kernel Image --dtb t.dts -o t.itb").clean();
    change(&scratch, "/images/kernel/hash-1", "algo = \"md5\";");
    scratch.mkfit("build image.its --key-name dev --algo sha256,rsa2048 --sign-later --allow unused-image").refuses("weak-hash").says("`deny` in line 1");
    scratch
        .mkfit(
            "build image.its --key-name dev --algo sha256,rsa2048 --sign-later --allow weak-hash",
        )
        .ok()
        .omits("weak-hash");
}

#[test]
fn the_kernels_facts_raise_no_alarm_on_the_bootloaders_image() {
    let scratch = with_settings(
        "fit-address = 0x40200000\nreserve = ['2M@0x40000000']\n[build]\nload = 'auto'\ndtb-load = 'auto'\ncompress = 'zstd'\ncompress-initramfs = 'gzip'",
    );
    scratch.mkfit("pack --kernel Image --dtb alpha.dtb -o image.itb").clean();
    assert_eq!(
        property(&scratch.read("image.itb"), "/images/kernel", "compression").unwrap(),
        b"zstd\0"
    );
    scratch.mkfit("pack --u-boot u-boot-nodtb.bin@0x40200000 --bl31 bl31.bin@0x40040000 --dtb alpha.dtb -o u-boot.itb").clean();
    assert_eq!(children(&scratch.read("u-boot.itb"), "/images").len(), 3);
    scratch.mkfit("verify u-boot.itb").clean();
    scratch
        .mkfit("verify u-boot.itb --loader spl")
        .refuses("in-reserved-memory")
        .says("`reserve` in line 2");
}

#[test]
fn a_mistake_anywhere_in_it_is_an_error_with_its_line() {
    for (text, cause) in [
        ("max-sise = '1K'", "did you mean `max-size`?"),
        ("max_size = '1K'", "did you mean `max-size`?"),
        ("[biuld]", "did you mean `build`?"),
        ("key-dir = 'keys'", "under [build]"),
        ("key-dri = 'keys'", "did you mean `key-dir`? It goes under [build]"),
        ("[verify]\nram = '1G@0'", "at the top"),
        ("[build]\noutput = 'x'", "command line"),
        ("max-size = 1K", "is not TOML"),
        ("max-size = 1.5", "whole number"),
        ("max-size = -1", "wrong value"),
        ("max-size = ['1K']", "not a list"),
        ("fit-address = 40200000", "0x40200000"),
        ("strict = 'yes'", "true or false"),
        ("allow = ['weak-hsah']", "did you mean `weak-hash`?"),
        ("[verify]\nunpack = 'some'", "all, auto, none"),
        ("[compile]\nalign = 3", "power of two"),
        ("[build]\nkey = ''", "is empty"),
        ("[build]\nkey = 'a'\nkey-dir = 'b'", "contradicts"),
        ("loader = 'barebox'\nbootm-len = '8M'", "contradicts"),
    ] {
        let place = format!("mkfit.toml:{}:", text.lines().count());
        with_settings(text)
            .mkfit("build image.its")
            .refuses("bad-setting")
            .says(cause)
            .says(&place);
    }
    with_settings("[").mkfit("explain bad-setting").ok();
}

#[test]
fn it_is_read_however_it_was_saved() {
    let text = "# Größe\r\nmax-size = \"1K\"\r\n";
    let utf16 =
        [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    for bytes in [
        text.into(),
        format!("\u{feff}{text}").into(),
        utf16,
        b"# Gr\xf6\xdfe\nmax-size = '1K'".to_vec(),
    ] {
        let scratch = made_up("");
        scratch.write("mkfit.toml", bytes);
        scratch.mkfit("build image.its").refuses("image-too-large").says("line 2");
    }
}

#[test]
fn no_message_shows_a_secret() {
    let uri = "pkcs11:token=t;pin-value=7351";
    for text in [
        format!("kee = '{uri}'"),
        format!("[build]\nkey = '{uri}"),
        format!("[build]\nkey = '{uri}'"),
        format!("max-size = '{uri}'"),
        format!("uboot-config = '{uri}'"),
    ] {
        with_settings(&text).mkfit("build image.its").exits(1).omits("7351");
    }
    let key = keys::p256();
    let run = with_settings(&format!("[build]\nkey = \"{key}\"")).mkfit("build image.its");
    run.refuses("bad-setting").omits(key.lines().nth(1).unwrap());
}

#[test]
fn the_schema_takes_and_refuses_what_mkfit_does() {
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    let schema = compiler
        .compile(project("schemas/settings.schema.json").to_str().unwrap(), &mut schemas)
        .unwrap();
    for (json, toml, is_good) in [
        (
            r#"{"ram": ["1G@0x40000000"], "strict": true}"#,
            "ram = ['1G@0x40000000']\nstrict = true",
            true,
        ),
        (r#"{"build": {"align": 512}}"#, "build.align = 512", true),
        (r#"{"align": 512}"#, "align = 512", false),
        (r#"{"verify": {"unpack": "some"}}"#, "verify.unpack = 'some'", false),
    ] {
        assert_eq!(
            schemas.validate(&serde_json::from_str(json).unwrap(), schema).is_ok(),
            is_good,
            "{json}"
        );
        with_settings(toml).mkfit("build image.its").exits(i32::from(!is_good));
    }
}
