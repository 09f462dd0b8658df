//! Verdicts that follow `bootm`, release by release. `proof/` compares such verdicts with real boots.

use crate::support::its::{change, flatten, image, made_up, uboot_config};
use crate::support::{keys, Run, Scratch};

const KERNEL: &str = "/images/kernel";
const DTB: &str = "/images/fdt-a";
const NOLOAD: &str = r#"type = "kernel_noload"; load = <0>; entry = <0>;"#;
const STAYS: &str = "fdt_high=0xffffffffffffffff\n";

fn changed(changes: &[(&str, &str)]) -> Scratch {
    let scratch = made_up("");
    changes.iter().for_each(|(path, members)| change(&scratch, path, members));
    scratch
}

fn build(scratch: &Scratch, flags: &str) -> Run {
    scratch.mkfit(&format!("build image.its {flags}"))
}

fn at(address: u64) -> String {
    format!("load = <{address:#x}>; entry = <{address:#x}>;")
}

/// Makes the kernel this long, and as long in memory.
fn grow_kernel(scratch: &Scratch, size: usize) {
    let mut kernel = scratch.read("Image");
    kernel.resize(size, b'x');
    kernel[16..24].copy_from_slice(&(size as u64).to_le_bytes());
    scratch.write("Image", kernel);
}

fn with_overlay(members: &str) -> Scratch {
    let overlay = image("rtc", "rtc.dtbo", "flat_dt", members);
    changed(&[("/images", &overlay), ("/configurations/first", r#"fdt = "fdt-a", "rtc";"#)])
}

#[test]
fn failing_on_some_releases_is_a_warning_that_names_them() {
    let scratch = changed(&[(KERNEL, NOLOAD)]);
    grow_kernel(&scratch, 3 << 20);
    build(&scratch, "").warns("overwrites-fit").says("from 2024.04 on").says("store it last");
    build(&scratch, "--loader u-boot@2023.01").clean();
    build(&scratch, "--loader u-boot@2025.01").refuses("overwrites-fit").omits("from 2024.04");
    build(&scratch, "--loader u-boot@2039.04").refuses("overwrites-fit");
    uboot_config(&scratch, "2025.01-rc3", "");
    build(&scratch, "--uboot-config .config").refuses("overwrites-fit");
    build(&scratch, "--uboot-config .config --loader u-boot@2023.01").exits(2).says("2025.01");
}

#[test]
fn the_boards_options_are_refused_where_they_say_nothing() {
    let scratch = made_up("");
    for flags in [
        "--loader grub",
        "--loader u-boot@25.1",
        "--loader barebox@2026.06",
        "--loader barebox --bootm-len 8M",
        "--ram 0x40000000",
        "--ram 0@0x40000000",
        "--reserve 2M@0xffffffffffffffff",
    ] {
        build(&scratch, flags).exits(2);
    }
}

#[test]
fn stated_ram_turns_a_guess_into_an_error_or_silence() {
    let scratch = changed(&[(KERNEL, &at(0x8020_0000))]);
    build(&scratch, "").warns("outside-memory");
    build(&scratch, "--ram 1G@0x40000000").refuses("outside-memory");
    build(&scratch, "--ram 1G@0x40000000 --ram 1G@0x80000000").clean();
    let reserved = build(&scratch, "--ram 2G@0x40000000 --reserve 2M@0x80200000");
    reserved.refuses("in-reserved-memory").says("0x80400000 is free");
}

#[test]
fn verify_says_when_ram_went_unchecked() {
    let scratch = made_up("");
    scratch.write("board.dts", r#"/dts-v1/; / { compatible = "example,bare"; };"#);
    scratch.mkfit("pack --kernel Image --dtb board.dts --load 0x40400000 -o image.itb").ok();
    scratch.mkfit("verify image.itb").clean().says("Not checked: RAM");
    scratch.mkfit("verify image.itb --ram 1G@0x40000000").clean().omits("Not checked");
}

#[test]
fn memory_that_an_overlay_adds_or_reserves_counts() {
    let scratch = with_overlay("");
    let overlay = |nodes: &str| {
        let cells = "#address-cells = <2>; #size-cells = <2>;";
        scratch.write("rtc.dtso", format!("/dts-v1/; /plugin/; &{{/}} {{ {cells} {nodes} }};"));
        scratch.mkfit("compile rtc.dtso -o rtc.dtbo").ok();
        build(&scratch, "--loader u-boot@2026.10")
    };
    overlay("reserved-memory { dsp@40400000 { reg = <0 0x40400000 0 0x100000>; }; };")
        .warns("in-reserved-memory");
    change(&scratch, KERNEL, &at(0x9000_0000));
    change(&scratch, "/configurations", "/delete-node/ second;");
    change(&scratch, "/images", "/delete-node/ fdt-b;");
    overlay("model = \"No more RAM\";").warns("outside-memory");
    overlay("memory@90000000 { device_type = \"memory\"; reg = <0 0x90000000 0 0x10000000>; };")
        .clean();
}

#[test]
fn u_boot_lives_at_the_top_of_ram() {
    let scratch = changed(&[(KERNEL, &at(0x5f00_0000))]);
    let on = |release| {
        uboot_config(&scratch, release, "SYS_MALLOC_LEN=0x1000000 STACK_SIZE=0x1000000");
        build(&scratch, "--uboot-config .config --ram 512M@0x40000000")
    };
    on("2025.01").warns("overwrites-loader");
    on("2025.10").refuses("overwrites-loader");
    build(&scratch, "").clean();
}

#[test]
fn beyond_the_tree_only_data_that_is_still_needed_matters() {
    let scratch = changed(&[(KERNEL, &at(0x6020_0000))]);
    scratch.write("env", "loadaddr=0x60000000\n");
    let known = "--uboot-env env --loader u-boot@2026.10";
    build(&scratch, &format!("--position 0x200000 {known}")).clean();
    build(&scratch, &format!("--position 0x1ff000 {known}")).refuses("overwrites-fit");
    build(&scratch, "--position 0x1000 --fit-address 0x60000000").clean();
    build(&scratch, "--fit-address 0x60200000").refuses("overwrites-fit").says("the FIT itself");
}

#[test]
fn the_environment_says_whether_the_dtb_is_used_in_place() {
    // In the kernel's BSS, which is cleared only once the kernel runs.
    let scratch = changed(&[(DTB, "load = <0x40410000>;")]);
    let under = |environment: &[u8]| {
        scratch.write("env", environment);
        build(&scratch, "--uboot-env env")
    };
    build(&scratch, "").warns("load-overlap").says("`fdt_high`");
    under(b"bootdelay=2\r\nfdt_high=0xffffffff\r\n").clean();
    under(STAYS.as_bytes()).refuses("load-overlap");
    under(b"\xef\xbb\xbffdt_high=FFFFFFFFFFFFFFFF").refuses("load-overlap");
    under(b"\x12\x34\x56\x78\x01fdt_high=ffffffffffffffff\0a=b\0\0\xff\xff")
        .refuses("load-overlap");
    under(b"loadaddr=40400000\0a=b\0\0").refuses("overwrites-fit");
    under(b"loadaddr=40400000\n").refuses("overwrites-fit");
    under(b"fdt_high=${high}\n").refuses("malformed").says("fdt_high");
    under(b"CONFIG_FIT=y\n").refuses("malformed").says(".config");
}

#[test]
fn a_dtb_cannot_stay_in_u_boots_own_memory() {
    let scratch = with_overlay("");
    scratch.write("env", STAYS);
    build(&scratch, "--loader u-boot@2026.10").clean();
    build(&scratch, "--loader u-boot@2025.10 --uboot-env env").clean();
    build(&scratch, "--loader u-boot@2026.10 --uboot-env env").refuses("overwrites-loader");
}

#[test]
fn a_dtb_that_stays_grows_where_it_lies() {
    let scratch =
        changed(&[(DTB, "load = <0x48000000>;"), ("/images/ramdisk", "load = <0x48000440>;")]);
    scratch.write("env", format!("{STAYS}initrd_high=ffffffffffffffff"));
    build(&scratch, "").clean();
    build(&scratch, "--uboot-env env").warns("load-overlap").says("grows");
}

#[test]
fn the_newest_release_copies_a_misaligned_dtb_unless_it_has_unpacked_it() {
    let scratch = changed(&[(DTB, "load = <0x48000004>;")]);
    build(&scratch, "--loader u-boot@2025.01").warns("misaligned-load").says("`fdt_high`");
    build(&scratch, "--loader u-boot@2026.10").clean();
    change(&scratch, DTB, r#"compression = "gzip"; mkfit,compress;"#);
    build(&scratch, "--loader u-boot@2026.10").refuses("misaligned-load");
}

#[test]
fn overlays_follow_the_release() {
    let scratch = with_overlay("");
    build(&scratch, "").warns("overlay-without-load").says("before 2025.04");
    build(&scratch, "--loader u-boot@2025.01").refuses("overlay-without-load");
    build(&scratch, "--loader u-boot@2025.04").clean();

    let scratch = with_overlay(r#"compression = "gzip"; mkfit,compress; load = <0x49000000>;"#);
    change(&scratch, DTB, "load = <0x48000000>;");
    build(&scratch, "--loader u-boot@2025.01").clean();
    build(&scratch, "--loader u-boot@2025.04").refuses("compressed-overlay");
}

#[test]
fn the_last_image_that_is_loaded_sets_the_architecture() {
    build(&changed(&[(DTB, r#"arch = "arm";"#)]), "").refuses("wrong-architecture").says("32-bit");
    let scratch = changed(&[(KERNEL, &at(0x4040_1000)), (DTB, "/delete-property/ arch;")]);
    let run = build(&scratch, "--loader u-boot@2026.10").refuses("misaligned-load");
    run.omits("second");
}

#[test]
fn a_compressed_noload_gets_the_room_of_its_release() {
    let scratch =
        changed(&[(KERNEL, NOLOAD), (KERNEL, r#"compression = "gzip"; mkfit,compress;"#)]);
    build(&scratch, "--loader u-boot@2023.01").refuses("compressed-noload");
    build(&scratch, "--loader u-boot@2025.01").clean();
    let mut kernel = scratch.read("Image");
    kernel[16..24].copy_from_slice(&(3u64 << 20).to_le_bytes());
    scratch.write("Image", kernel);
    build(&scratch, "--loader u-boot@2025.01").warns("compressed-noload").says("BSS");
    grow_kernel(&scratch, 3 << 20);
    build(&scratch, "--loader u-boot@2026.10").refuses("compressed-noload");
}

#[test]
fn several_configurations_boot_as_one() {
    let scratch = changed(&[
        ("/images", &image("rtc", "rtc.dtbo", "flat_dt", "")),
        ("/configurations", r#"clock { fdt = "rtc"; };"#),
    ]);
    build(&scratch, "").ok();
    let verify = |flags: &str| scratch.mkfit(&format!("verify image.itb {flags}"));
    verify("--config first --loader u-boot@2025.01").clean();
    verify("--config first#clock --loader u-boot@2025.01").refuses("overlay-without-load");
    verify("--config first#clock --loader u-boot@2026.10").clean();
    verify("--config clock#first").refuses("nothing-to-boot");
    verify("--config first#clokc").exits(1).says("did you mean `clock`?");
    let steps = scratch.mkfit("inspect image.itb --config first#clock").clean();
    steps
        .says("Steps of U-Boot")
        .says("`rtc` is applied")
        .says("`kernel` is started at 0x40400000");
}

#[test]
fn a_named_configuration_needs_its_kernel_too() {
    let scratch = changed(&[("/configurations/first", "/delete-property/ kernel;")]);
    build(&scratch, "").warns("nothing-to-boot");
    scratch.mkfit("verify image.itb --config first").warns("nothing-to-boot");
}

#[test]
fn a_kernel_that_lands_on_its_own_uimage_is_not_moved() {
    let scratch = Scratch::with_payloads();
    scratch.mkfit("compat mkimage -A arm64 -C none -a 48001000 -d Image image").ok();
    let verify = |address: &str| {
        scratch.mkfit(&format!("verify image --loader u-boot@2025.01 --fit-address {address}"))
    };
    verify("0x50000000").clean();
    verify("0x48000000").refuses("misaligned-load");
}

/// U-Boot 2026.10-rc2 booted each of these, when built with the options.
#[test]
fn features_that_debians_builds_lack_need_only_their_options() {
    let cipher = r#"cipher { algo = "aes256"; key-name-hint = "secret"; };"#;
    for (members, flags, options) in [
        (r#"compression = "zstd"; mkfit,compress;"#, "", "ZSTD"),
        (r#"compression = "lzo"; mkfit,compress;"#, "", "LZO"),
        (r#"compression = "bzip2"; mkfit,compress;"#, "", "BZIP2"),
        ("", "--key keys/dev.key --pss", "RSASSA_PSS"),
        (cipher, "-k secrets", "FIT_CIPHER AES"),
    ] {
        let scratch = changed(&[(KERNEL, members)]);
        keys::add_rsa(&scratch);
        scratch.write("secrets/secret.bin", [7; 32]);
        let with = |options: &str| {
            uboot_config(&scratch, "2026.10", &format!("FIT_SIGNATURE RSA {options}"));
            build(&scratch, &format!("--uboot-config .config {flags}"))
        };
        with("").refuses("uboot-lacks");
        with(options).ok().omits("warning");
    }
}

#[test]
fn pack_makes_what_the_named_release_takes() {
    let scratch = Scratch::with_payloads();
    let pack =
        |flags: &str| scratch.mkfit(&format!("pack --dtb alpha.dtb -o image.itb --kernel {flags}"));
    pack("Image --overlay rtc.dtbo").exits(2).says("--dtb-load");
    pack("Image --overlay rtc.dtbo --loader u-boot@2025.04").clean();

    uboot_config(&scratch, "2025.01", "");
    pack("Image.zst --overlay rtc.dtbo --load 0x40400000 --uboot-config .config")
        .ok()
        .omits("warning");
    let tree = flatten(&scratch.read("image.itb"));
    assert_eq!(tree["/images/kernel:compression"], b"gzip\0");
    assert_eq!(tree["/configurations/conf-alpha:fdt"], b"fdt-alpha\0");
}

#[test]
fn a_multi_file_images_dtb_lies_on_8_bytes() {
    let scratch = Scratch::with_payloads();
    let kernel = scratch.read("Image");
    let mut misaligned = 0;
    for extra in [0, 4] {
        scratch.write("Image", [kernel.clone(), vec![0; extra]].concat());
        for initramfs in ["", "--initramfs initramfs.cpio.gz"] {
            let parts = format!("--kernel Image --dtb alpha.dtb {initramfs} --load 0x40400000");
            scratch.mkfit(&format!("append {parts} --multi --separate-dtb -o ours")).clean();
            scratch.mkfit("verify ours").clean();
        }
        let header = "-A arm64 -T multi -C none -a 40400000 -d Image:initramfs.cpio.gz:alpha.dtb";
        scratch.mkfit(&format!("compat mkimage {header} theirs")).ok();
        let run = scratch.mkfit("verify theirs --loader u-boot@2026.10");
        misaligned += usize::from(run.stderr.contains("error[misaligned-dtb]"));
    }
    assert_eq!(misaligned, 1);
}

#[test]
fn the_file_itself_must_fit_in_ram_unless_it_lies_in_flash() {
    let scratch = made_up("");
    let at = |flags: &str| build(&scratch, &format!("--ram 512M@0x40000000 --fit-address {flags}"));
    at("0x4000000").clean();
    at("0x5ffff000").refuses("outside-memory");
    at("0x5ffc0000").warns("overwrites-loader");
    at("0x50000000 --reserve 1M@0x50000000").refuses("in-reserved-memory");
}

#[test]
fn a_placeholder_address_is_allowed_in_its_own_node_alone() {
    let scratch = changed(&[(KERNEL, &at(0xffff_ff01)), (DTB, "load = <0xffffff00>;")]);
    build(&scratch, "").warns("placeholder-address").says("Rockchip").says("found 2 times");
    change(&scratch, KERNEL, r#"mkfit,allow = "placeholder-address";"#);
    build(&scratch, "").warns("placeholder-address").says("`fdt-a`").omits("found 2 times");
}
