//! What is found inside the payloads.

use crate::support::its::{image, kernel, made_up, source, MADE_UP};
use crate::support::{Run, Scratch};

const ARM: u16 = 40;
const X86_64: u16 = 62;
const ARM64: u16 = 183;

/// The head of a little-endian ELF program, which names a dynamic linker unless that is empty.
fn elf(machine: u16, linker: &str) -> Vec<u8> {
    let (class, word, header, segment) =
        if machine == ARM { (1, 4, 52, 32) } else { (2, 8, 64, 56) };
    let mut file = vec![0; header + segment];
    let mut put =
        |at: usize, value: usize| file[at..][..2].copy_from_slice(&(value as u16).to_le_bytes());
    put(18, machine.into());
    put(24 + word, header);
    put(header - 10, segment);
    put(header - 8, usize::from(!linker.is_empty()));
    put(header, 3);
    put(header + word, header + segment);
    put(header + 4 * word, linker.len() + 1);
    file[..7].copy_from_slice(&[0x7f, b'E', b'L', b'F', class, 1, 1]);
    [&file, linker.as_bytes(), &[0; 2000]].concat()
}

/// Packs one archive for each script, which fills its folder. `..` holds programs to copy.
fn pack_roots(scripts: &[&str], options: &str) -> Run {
    let scratch = Scratch::with_payloads();
    scratch.write("static", elf(ARM64, ""));
    scratch.write("dynamic", elf(ARM64, "/lib/ld.so"));
    scratch.write("arm", elf(ARM, "/lib/ld.so"));
    scratch.write("x86", elf(X86_64, ""));
    scratch.write("script", "#! /bin/sh -e\n");
    scratch.shell("chmod +x static dynamic arm x86 script").ok();
    let mut folders = String::new();
    for (index, script) in scripts.iter().enumerate() {
        scratch.shell(&format!("mkdir {index}; cd {index}; {script}")).ok();
        folders += &format!(" {index}");
    }
    scratch.mkfit(&format!(
        "pack --kernel Image --dtb alpha.dtb {options} --initramfs{folders} -o out"
    ))
}

const MERGED_USR: &str = "mkdir -p usr/bin usr/lib; ln -s usr/bin bin; ln -s /usr/lib lib
    cp ../script init; cp ../dynamic usr/bin/box; ln -s ../../bin/./box usr/bin/sh";
const LINKER: &str = "mkdir -p usr/lib; cp ../static usr/lib/ld.so";

#[test]
fn an_init_that_can_run_is_quiet() {
    for scripts in [
        &["cp ../static init"][..],
        &[MERGED_USR, LINKER],
        &[LINKER, MERGED_USR],
        &["mkdir bin; cp ../script init; cp ../static bin/z; ln bin/z bin/sh"],
        &["cp ../script init", "rm -f init; cp ../static real; ln -s real init"],
        &["mkdir lib; cp ../arm init; cp ../static lib/ld.so"],
    ] {
        pack_roots(scripts, "").clean();
    }
    pack_roots(&["cp ../script init"], "--cmdline rdinit=/other").clean();
}

#[test]
fn an_init_that_cannot_run_is_told_why() {
    for (scripts, cause) in [
        (&["cp ../script init"][..], "interpreter /bin/sh is missing"),
        (&["cp ../dynamic init"], "interpreter /lib/ld.so is missing"),
        (&["cp ../arm init"], "interpreter /lib/ld.so is missing"),
        (&["cp ../dynamic z; ln z init"], "interpreter /lib/ld.so is missing"),
        (&[MERGED_USR], "/lib/ld.so, which /bin/sh needs, leads to /usr/lib/ld.so"),
        (&[MERGED_USR, LINKER, "mkdir bin"], "interpreter /bin/sh is missing"),
        (&[MERGED_USR, LINKER, "mkdir -p usr/lib; : >usr/lib/ld.so"], "not an executable"),
        (&["ln -s sbin/init init"], "/init leads to /sbin/init"),
        (&["ln -s other init; ln -s /init other"], "in a circle"),
        (&["echo '#!/init' >init; chmod +x init"], "too many"),
        (&["sed 's/$/\\r/' ../script >init; chmod +x init"], "carriage return"),
        (&["cp ../x86 init"], "/init is for x86_64, and the kernel for arm64"),
        (&["mkdir bin; cp ../script init; cp ../x86 bin/sh"], "/bin/sh is for x86_64"),
    ] {
        pack_roots(scripts, "").warns("init-cannot-run").says(cause);
    }
}

#[test]
fn a_32_bit_kernel_runs_no_64_bit_init() {
    let pack = "pack --kernel zImage --dtb arm32.dtb --initramfs initramfs.cpio.gz -o out";
    made_up("").mkfit(pack).warns("init-cannot-run").says("is for arm64, and the kernel for arm");
}

/// A FIT with the script `boot.cmd`, and the configurations `first`, `other` and `old@1`.
fn with_script(text: &str, properties: &str) -> Scratch {
    let scratch = Scratch::with_payloads();
    scratch.write("boot.cmd", text);
    let images = kernel("Image", 0x4040_0000)
        + &image("fdt", "alpha.dtb", "flat_dt", "")
        + &image("script", "boot.cmd", "script", properties);
    let configurations = ["first", "other", "old@1"]
        .map(|name| format!(r#"{name} {{ kernel = "kernel"; fdt = "fdt"; script = "script"; }};"#));
    scratch.write("image.its", source(&images, &configurations.concat()));
    scratch
}

const BUILD_SCRIPT: &str = "build image.its --allow same-compatible --allow unit-address";

#[test]
fn a_script_is_plain_text_with_lf_line_ends() {
    let build = |text, properties| with_script(text, properties).mkfit(BUILD_SCRIPT);
    build("# note\r\nboot\n", "").clean();
    build("# note\r\nboot\r\n", "").warns("bad-script").says("line 2");
    build("boot\n", "compression = \"gzip\";").clean();
    build("boot\n", "compression = \"gzip\"; mkfit,compress;").refuses("wrong-compression");
    let scratch = with_script("", "");
    scratch.write("boot.cmd", scratch.read("Image.gz"));
    scratch.mkfit(BUILD_SCRIPT).refuses("wrong-compression").says("plain text").omits("write `");
}

#[test]
fn a_script_boots_only_configurations_that_exist() {
    for sound in [
        "bootm ${loadaddr}#first#other",
        "bootm ${loadaddr}#old",
        "bootm ${loadaddr}#conf-${board} # or bootm $a#none",
        "echo try bootm $a#none",
        "bootm $a; setenv x y#none",
    ] {
        with_script(sound, "").mkfit(BUILD_SCRIPT).clean();
    }
    for wrong in [
        "bootm ${loadaddr}#frist",
        "if true; then bootm 0x60000000#other#frist; fi",
        "setenv bootcmd 'load mmc 0 $a fit && bootm $a#frist'",
    ] {
        with_script(wrong, "")
            .mkfit(BUILD_SCRIPT)
            .warns("bad-script")
            .says("#frist")
            .says("`first`");
    }
    let scratch = with_script("bootm $a#other", "");
    scratch.mkfit(BUILD_SCRIPT).clean();
    scratch.mkfit("verify image.itb --config first").omits("bad-script");
}

#[test]
fn a_legacy_script_is_judged_by_its_data_and_not_its_label() {
    let scratch = with_script("bootm $a#elsewhere\n", "");
    scratch.write("dos.cmd", "boot\r\n");
    let verify = |file: &str| {
        scratch.mkfit(&format!("compat mkimage -A arm -T script -d {file} boot.scr")).ok();
        scratch.mkfit("verify boot.scr")
    };
    verify("boot.cmd").clean();
    verify("dos.cmd").warns("bad-script");
    verify("Image.gz").refuses("wrong-compression");
}

#[test]
fn a_dtb_has_a_core_that_can_run_its_kernel() {
    let scratch = Scratch::with_payloads();
    let pack = |kernel: &str, cpus: &str| {
        let root = format!(r#"compatible = "test,board"; cpus {{ {cpus} cpu-map {{ }}; }};"#);
        scratch.write("board.dts", format!("/dts-v1/; / {{ {root} }};"));
        scratch.mkfit(&format!("pack --kernel {kernel} --dtb board.dts --load 0x40400000 -o out"))
    };
    let core = |name: &str| format!(r#"cpu {{ compatible = "{name}"; }};"#);
    let second = |name: &str| format!(r#"cpu@1 {{ compatible = "{name}"; }};"#);
    for (kernel, cpus) in [
        ("zImage", core("arm,cortex-a53")),
        ("Image", core("arm,cortex-a710")),
        ("Image", core("acme,unheard-of")),
        ("Image", core("arm,cortex-a7") + &second("arm,cortex-a72")),
        ("Image", core("arm,cortex-m4") + &second("acme,unheard-of")),
        ("Image", String::new()),
    ] {
        pack(kernel, &cpus).clean();
    }
    for (kernel, cpus, arch) in [
        ("Image", core("arm,cortex-a7"), "arm"),
        ("Image", core("arm,arm926ej-s"), "arm"),
        ("Image", core("mips,mips24Kc"), "mips"),
        ("Image", r#"cpu { riscv,isa = "rv64imac"; };"#.into(), "riscv64"),
        ("zImage", "PowerPC,8544 { };".into(), "powerpc"),
    ] {
        pack(kernel, &cpus).warns("wrong-architecture").says(&format!("is for {arch} by"));
    }
}

/// The outline of one: what is signed, the algorithm, and the signature.
fn certificate() -> Vec<u8> {
    [
        &b"\x30\x82\x01\x8b\x30\x82\x01\x00"[..],
        &[1; 256],
        b"\x30\x02\x05\x00\x03\x81\x80",
        &[2; 128],
    ]
    .concat()
}

/// The made-up FIT with each payload changed, and a `.config` with post-processing `on` and `off`.
fn post_processed(change: impl Fn(Vec<u8>) -> Vec<u8>) -> Scratch {
    let scratch = made_up("");
    for file in MADE_UP {
        scratch.write(file, change(scratch.read(file)));
    }
    let config = "CONFIG_ARM64=y\nCONFIG_FIT=y\nCONFIG_SHA256=y\nCONFIG_GZIP=y\n";
    scratch.write("off", config);
    scratch.write("on", format!("{config}CONFIG_FIT_IMAGE_POST_PROCESS=y\n"));
    scratch
}

fn label_kernel_gzip(scratch: &Scratch) {
    scratch.write("image.its", scratch.text("image.its").replacen("\"none\"", "\"gzip\"", 1));
}

#[test]
fn a_certificate_needs_a_board_that_strips_it() {
    let scratch = post_processed(|payload| [certificate(), payload].concat());
    scratch.mkfit("build image.its --uboot-config off").refuses("needs-post-processing");
    let unknown =
        scratch.mkfit("build image.its").warns("needs-post-processing").says("found 4 times");
    assert_eq!(unknown.stderr.matches("warning[").count(), 1);
    scratch.mkfit("verify image.itb --uboot-config on").clean().omits("Not checked");
    let images = &scratch.mkfit("inspect image.itb --format json").json()["images"];
    assert_eq!(images[0]["unpacked_size"], 8192);
    assert_eq!(images[2]["model"], "Example Alpha");
}

#[test]
fn what_follows_a_certificate_is_checked() {
    let scratch = post_processed(|payload| [certificate(), payload].concat());
    let build = || scratch.mkfit("build image.its --uboot-config on");
    scratch.write("Image", [certificate(), scratch.read("Image.gz")].concat());
    build().refuses("wrong-compression");
    label_kernel_gzip(&scratch);
    build().clean();
    scratch.write("beta.dtb", &scratch.read("beta.dtb")[..900]);
    build().refuses("bad-dtb").says("truncated");
}

#[test]
fn what_the_board_may_decrypt_is_left_unchecked() {
    let scramble = |payload: Vec<u8>| payload.iter().map(|byte| byte ^ 0x95).collect::<Vec<_>>();
    let scratch = post_processed(scramble);
    label_kernel_gzip(&scratch);
    scratch.mkfit("build image.its").refuses("bad-dtb");
    scratch.mkfit("build image.its --uboot-config off").refuses("bad-dtb");
    let report = scratch.mkfit("build image.its --uboot-config on --format json").clean().json();
    // Four payloads, and the RAM that their DTBs would have told.
    assert_eq!(report["unchecked"].as_array().unwrap().len(), 5);

    let scratch = post_processed(|payload| [certificate(), scramble(payload)].concat());
    scratch.mkfit("build image.its").warns("needs-post-processing").omits("wrong-format");
    let scratch = post_processed(|payload| [payload, vec![7; 280]].concat());
    scratch.mkfit("build image.its --uboot-config on").clean();
}
