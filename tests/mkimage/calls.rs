//! Installing, flags, listings, strictness and the fallback, with no peer.

use crate::support::its::{damage, flatten};
use crate::support::MKFIT;
use crate::{edit, installed, ours};

#[test]
fn install_makes_every_link_and_overwrites_nothing_else() {
    let scratch = installed("");
    let tools = ["mkimage", "dumpimage", "fit_check_sign", "fdt_add_pubkey"];
    let names = tools.into_iter().flat_map(|tool| [tool.into(), format!("uboot-{tool}")]);
    for name in names.chain(
        ["dtc", "fdtoverlay", "fdtget", "fdtput", "dt-validate", "dt-mk-schema"].map(String::from),
    ) {
        let target = scratch.path("bin").join(name).canonicalize().unwrap();
        assert_eq!(target, std::fs::canonicalize(MKFIT).unwrap());
    }
    scratch.mkfit("compat --install bin").clean();
    scratch.write("taken/dtc", "mine");
    scratch.mkfit("compat --install taken").refuses("io");
    assert_eq!(scratch.text("taken/dtc"), "mine");
    assert!(!scratch.path("taken/mkimage").exists());
    scratch.mkfit("compat mkimag").exits(2).says("mkimage");
}

#[test]
fn every_name_gives_the_version_line() {
    let scratch = installed("");
    scratch.link("arm-linux-mkimage", MKFIT);
    for call in ["mkimage", "uboot-mkimage", "./arm-linux-mkimage", "mkfit compat mkimage"] {
        let run = ours(&scratch, &format!("{call} -V")).clean();
        assert_eq!(run.stdout, "mkimage version 2026.10-mkfit\n");
    }
    ours(&scratch, "dumpimage -V").clean().says("dumpimage version 2026.10");
}

#[test]
fn a_legacy_listing_is_in_the_local_zone() {
    let scratch = installed("");
    let call = "mkimage boot.scr -C none -A ARM -T script -n Boot -a 100000010 -d boot.cmd";
    let expected = "Image Name:   Boot
Created:      Wed Nov 15 07:13:20 2023
Image Type:   ARM Linux Script (uncompressed)
Data Size:    127 Bytes = 0.12 KiB = 0.00 MiB
Load Address: 00000010
Entry Point:  00000010
Contents:
   Image 0: 119 Bytes = 0.12 KiB = 0.00 MiB
";
    for call in [call, "mkimage -l boot.scr", "dumpimage -l boot.scr"] {
        assert_eq!(ours(&scratch, &format!("TZ=JST-9 {call}")).clean().stdout, expected);
    }
    assert_eq!(scratch.read("boot.scr")[72..], scratch.read("boot.cmd"));
    damage(&scratch, "boot.scr", "boot.cmd");
    ours(&scratch, "mkimage -l boot.scr").refuses("uimage-crc");
}

#[test]
fn a_vendors_magic_changes_only_the_header() {
    let scratch = installed("");
    let make = "mkimage -A arm64 -C none -d Image";
    ours(&scratch, &format!("{make} plain; {make} -M 0x4f4b4c49 vendor")).clean();
    let (plain, vendor) = (scratch.read("plain"), scratch.read("vendor"));
    assert_eq!((&vendor[..4], &vendor[8..]), (&b"OKLI"[..], &plain[8..]));
    ours(&scratch, "mkimage -l vendor").clean().says("AArch64 Linux Kernel Image");
}

#[test]
fn a_listing_has_the_newer_fields_and_no_escapes() {
    let scratch = installed("compatible = \"a,b\", \"c\"; description = \"\\x1b[2J\";");
    ours(&scratch, "mkimage -f image.its image.itb")
        .ok()
        .says("  FDT:          fdt-a\n  Compatible:   a,b\n                c\n")
        .omits("\x1b");
}

#[test]
fn auto_makes_the_newer_tree() {
    let scratch = installed("");
    let call = "mkimage -f auto -A arm64 -C none -a 40400000 -d Image -b alpha.dtb -b alpha.dtb";
    ours(&scratch, &format!("{call} -i initramfs.cpio.gz -y bl31.bin -Y 50000000 out")).ok();
    let tree = flatten(&scratch.read("out"));
    assert_eq!(tree["/images/kernel-1/hash:algo"], b"crc32\0");
    assert_eq!(tree["/images/fdt-2:data"], scratch.read("alpha.dtb"));
    assert_eq!(tree["/images/tfa-bl31-1:entry"], [0x50, 0, 0, 0]);
    assert_eq!(tree["/configurations/conf-2:description"], b"alpha\0");
    assert_eq!(tree["/configurations/conf-2:loadables"], b"kernel-1\0tfa-bl31-1\0");
}

#[test]
fn boot_rules_warn_unless_strict() {
    let scratch = installed("");
    edit(&scratch, "\"Image\"", "\"Image.gz\"");
    for (call, rule) in
        [("-f image.its", "wrong-compression"), ("-A arm64 -d Image", "wrong-compression")]
    {
        ours(&scratch, &format!("MKFIT_STRICT=1 mkimage {call} out")).refuses(rule);
        assert!(!scratch.path("out").exists());
        ours(&scratch, &format!("MKFIT_STRICT=0 mkimage {call} out; rm out")).warns(rule);
    }
}

#[test]
fn what_stops_mkimage_stops_us() {
    for (old, new, rule) in [
        ("description = \"Test\";", "", "malformed"),
        ("data = /incbin/(\"Image\");", "", "malformed"),
        ("fdt-b {", "fdt-a {", "duplicate_node_names"),
        ("\"sha256\"", "\"sha257\"", "unknown-algorithm"),
        ("/dts-v1/;", "/dts-v1/;\n#define A 1", "syntax"),
    ] {
        let scratch = installed("");
        edit(&scratch, old, new);
        ours(&scratch, "mkimage -f image.its out").refuses(rule);
        assert!(!scratch.path("out").exists());
    }
}

#[test]
fn wrong_usage_exits_1_and_names_the_cause() {
    let scratch = installed("");
    for (call, cause) in [
        ("", "no image"),
        ("out", "-d FILE"),
        ("-j -d Image out", "-j"),
        ("-R x -d Image out", "-R"),
        ("-T rksd -d Image out", "rksd"),
        ("-A aarch64 -d Image out", "aarch64"),
        ("-a zz -d Image out", "zz"),
        ("-d /dev/null out", "empty"),
        ("-d Image Image", "also the input"),
        ("-x -d Image out", "0xff"),
        ("-T flat_dt -d alpha.dtb out", "fdt_legacy"),
        ("-N tpm2 -k keys -f image.its out", "tpm2"),
        ("-D '-O asm' -f image.its out", "asm"),
        ("-D \"'\" -f image.its out", "quotation"),
        ("-E -p 10 -f image.its out", "inside the tree"),
        ("-f auto-conf -d Image out", "-g"),
        ("-F Image", "not a FIT"),
    ] {
        ours(&scratch, &format!("mkimage {call}")).exits(1).says(cause);
        assert!(!scratch.path("out").exists(), "{call}");
    }
    ours(&scratch, "mkimage -l Image").exits(255);
}

#[test]
fn the_fallback_gets_only_what_we_lack() {
    let scratch = installed("");
    for tool in ["mkimage", "dumpimage"] {
        scratch
            .write(format!("real/{tool}"), format!("#!/bin/sh\necho {tool} \"$#:$*\"; exit 7\n"));
    }
    let run = |call: &str| {
        ours(&scratch, &format!("chmod +x real/*; MKFIT_FALLBACK=real/mkimage {call}"))
    };
    let handed = run("mkimage -n 'a b' -T rksd -d Image out").exits(7);
    assert_eq!((&*handed.stdout, &*handed.stderr), ("mkimage 7:-n a b -T rksd -d Image out\n", ""));
    run("mkimage --novel out").exits(7);
    run("dumpimage -T imximage -l Image").exits(7).says("dumpimage 4:");
    run("mkimage -f image.its out").ok();
    run("mkimage -f missing.its out").refuses("io");
    edit(&scratch, "hash-1", "data-offset = <0>; hash-1");
    run("mkimage -f image.its out").exits(7);
    run("mkimage -f - out < image.its").refuses("unsupported-node");
}

#[test]
fn a_fallback_that_leads_back_does_not_loop() {
    let scratch = installed("");
    scratch.write("wrapper", "#!/bin/sh\nexec mkimage \"$@\"\n");
    for fallback in ["bin/uboot-mkimage", "mkimage", "mkfit", "./wrapper"] {
        let call =
            format!("chmod +x wrapper; MKFIT_FALLBACK={fallback} mkimage -T rksd -d Image o");
        ours(&scratch, &call).refuses("unsupported").says("rksd");
    }
    ours(&scratch, "MKFIT_FALLBACK=/none mkimage -T rksd -d Image o").exits(1).says("/none");
}

#[test]
fn dumpimage_extracts_by_position() {
    let scratch = installed("");
    ours(&scratch, "mkimage -E -f image.its fit; mkimage -T multi -d boot.cmd:Image multi").ok();
    ours(&scratch, "dumpimage -T flat_dt -p 2 -o part fit; cmp part alpha.dtb")
        .clean()
        .says("Extracted:\n Image 2 (fdt-a)\n");
    ours(&scratch, "dumpimage -T multi -p 1 -o part multi; cmp part Image").clean();
    ours(&scratch, "dumpimage -T flat_dt -p 4 -o part fit").exits(253);
    ours(&scratch, "dumpimage -T flat_dt -o fit fit").refuses("io");
}

#[test]
fn a_name_that_leads_nowhere_stops_the_run_as_with_mkimage() {
    for (path, members, rule) in [
        ("/configurations/second", r#"fdt = "gone";"#, "missing-image"),
        ("/configurations", r#"default = "gone";"#, "dangling-default"),
    ] {
        let scratch = crate::support::its::made_up("");
        crate::support::its::change(&scratch, path, members);
        scratch.mkfit("compat mkimage -f image.its image.itb").refuses(rule);
        assert!(!scratch.path("image.itb").exists());
    }
}
