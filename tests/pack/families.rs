//! Boards that share a base, and the sources that `--emit-its` names.

use crate::made_up::text;
use crate::support::blob::children;
use crate::support::{Run, Scratch};

const FAMILY: &str =
    "--board clock=alpha.dts+rtc.dtso --board alpha.dts+rtc.dtso+eeprom.dtso --board beta.dts";

fn pack(scratch: &Scratch, flags: &str) -> Run {
    scratch.mkfit(&format!("pack --kernel Image --load 0x40400000 {flags} -o out.itb"))
}

fn of_each(image: &[u8], property: &str) -> Vec<String> {
    let value = |name| text(image, &format!("/configurations/{name}"), property);
    children(image, "/configurations").into_iter().map(value).collect()
}

#[test]
fn each_board_gets_its_own_overlays_and_each_file_is_stored_once() {
    let scratch = Scratch::with_payloads();
    pack(&scratch, &format!("{FAMILY} --dtb-load 0x48000000 --default beta")).clean();
    let image = scratch.read("out.itb");
    assert_eq!(
        children(&image, "/configurations"),
        ["conf-clock", "conf-alpha-rtc-eeprom", "conf-beta"]
    );
    assert_eq!(
        of_each(&image, "fdt"),
        ["fdt-alpha|fdt-rtc", "fdt-alpha|fdt-rtc|fdt-eeprom", "fdt-beta"]
    );
    assert_eq!(of_each(&image, "description")[1], "Example Alpha with rtc, eeprom");
    assert_eq!(children(&image, "/images").len(), 5);
    assert_eq!(text(&image, "/configurations", "default"), "conf-beta");
    pack(&scratch, FAMILY).exits(2).says("--dtb-load");
}

#[test]
fn merged_boards_are_what_the_overlays_would_make() {
    let scratch = Scratch::with_payloads();
    pack(
        &scratch,
        "--board clock=alpha.dtb+rtc.dtbo --dtb beta.dts --overlay eeprom.dtbo --merge-overlays",
    )
    .clean();
    assert_eq!(of_each(&scratch.read("out.itb"), "fdt"), ["fdt-beta", "fdt-alpha-rtc"]);
    scratch.shell("mkfit overlay alpha.dtb rtc.dtbo eeprom.dtbo -o both.dtb; mkfit extract out.itb -o parts").ok();
    scratch.mkfit("diff both.dtb parts/fdt-alpha-rtc").ok();
}

#[test]
fn an_overlay_may_rename_its_board() {
    let scratch = Scratch::with_payloads();
    let source =
        r#"/dts-v1/; /plugin/; &{/} { model = "Alpha Plus"; compatible = "example,plus"; };"#;
    scratch.write("6.6+git/plus.dtso", source);
    scratch.mkfit("compile 6.6+git/plus.dtso").ok();
    for overlay in ["6.6+git/plus.dtso", "6.6+git/plus.dtbo"] {
        pack(&scratch, &format!("--dtb alpha.dtb --board alpha.dtb+{overlay} --dtb-load auto"))
            .ok();
        let image = scratch.read("out.itb");
        assert_eq!(of_each(&image, "description"), ["Example Alpha", "Alpha Plus"]);
        assert_eq!(of_each(&image, "compatible"), ["example,alpha|example,soc64", "example,plus"]);
    }
}

#[test]
fn configurations_take_the_names_that_an_environment_boots() {
    let scratch = Scratch::with_payloads();
    let boards = "--dtb alpha.dtb beta.dtb rtc.dtbo --dtb-load 0x48000000";
    pack(&scratch, &format!("{boards} --config-name conf-ti_{{name}}.dtb --default beta")).clean();
    let image = scratch.read("out.itb");
    assert_eq!(
        children(&image, "/configurations"),
        ["conf-ti_alpha.dtb", "conf-ti_beta.dtb", "conf-ti_rtc.dtbo"]
    );
    assert_eq!(text(&image, "/configurations", "default"), "conf-ti_beta.dtb");
    for (flags, cause) in [
        ("--dtb alpha.dtb beta.dtb --config-name conf-1", "two configurations"),
        ("--dtb alpha.dtb --board alpha=beta.dtb", "two configurations"),
        ("--dtb alpha.dtb --config-name conf@{name}", "only letters"),
        ("--dtb alpha.dtb --config-name conf-{board}", "{name}"),
        ("--board a#b=alpha.dtb", "only letters"),
        ("--board alpha.dtb+", "missing"),
    ] {
        pack(&scratch, flags).exits(2).says(cause);
    }
    pack(&scratch, "--dtb beta.dtb --board rtc.dtbo+alpha.dtb").refuses("overlay-fails");
}

#[test]
fn the_emitted_source_follows_the_users_folders_and_sources() {
    let scratch = Scratch::with_payloads();
    scratch.write("root/etc/hostname", "one");
    scratch.write("include/name.h", "#define M 1\n");
    scratch.write("gamma.dts", "#include <name.h>\n#include \"beta.dts\"\n/ { n = <M N>; };");
    let flags = "--board alpha.dts+rtc.dtso --dtb gamma.dts -I include -D N=1 --dtb-load 0x48000000
        --compress gzip --initramfs initramfs.cpio.gz root --compress-initramfs zstd";
    scratch.shell("mkdir its").ok();
    pack(&scratch, &format!("{flags} --emit-its its/image.its")).clean();
    assert!(!scratch.path("its/image.files").exists());
    scratch.write("root/etc/hostname", "two");
    scratch.write("include/name.h", "#define M 2\n");
    pack(&scratch, flags).clean();
    scratch.mkfit("build its/image.its -o again.itb --depfile again.d").clean();
    assert!(scratch.read("again.itb") == scratch.read("out.itb"));
    assert!(scratch.text("again.d").contains("root/etc/hostname"));
    scratch
        .mkfit("build its/image.its -o root/again.itb")
        .exits(2)
        .says("lies in the initramfs folder");
}
