//! The calls that build systems make, replayed beside Debian's tools.

use std::collections::BTreeMap;

use crate::support::its::{self, flatten};
use crate::support::{keys, project, Scratch};
use crate::{edit, installed, ours, SIGNATURE};

/// Two folders with the same files: one for the stand-ins, one for the originals.
struct Pair([Scratch; 2]);

impl Pair {
    fn new(extra: &str) -> Self {
        let pair = Self([installed(extra), installed(extra)]);
        pair.0[1].shell("rm -r bin; mkimage -V").ok().omits("mkfit");
        // With no DTB to align, the payloads lie where Debian's mkimage puts them.
        pair.prepare("truncate -s %8 alpha.dtb beta.dtb");
        pair.prepare(
            "openssl req -batch -new -x509 -subj /CN=dev -key keys/dev.key -out keys/dev.crt",
        );
        pair
    }

    fn prepare(&self, script: &str) {
        self.0.iter().for_each(|scratch| drop(scratch.shell(script).ok()));
    }

    /// Requires the same exit code and, on success, the same output but for the lines that `differ` start.
    #[track_caller]
    fn replay_but(&self, script: &str, differ: &[&str]) -> bool {
        let [own, theirs] = self.0.each_ref().map(|scratch| ours(scratch, script));
        assert_eq!(own.code, theirs.code, "{script}\n{}\n{}", own.stderr, theirs.stderr);
        let kept = |text: &str| {
            let (mut kept, mut is_kept) = (String::new(), true);
            for line in text.split_inclusive('\n') {
                if !line.starts_with("     ") {
                    is_kept = !differ.iter().any(|start| line.trim_start().starts_with(start));
                }
                kept += if is_kept { line } else { "" };
            }
            kept
        };
        let succeeded = own.code == Some(0);
        let (own, theirs) = (kept(&own.stdout), kept(&theirs.stdout));
        let first = own.lines().zip(theirs.lines()).find(|(own, theirs)| own != theirs);
        assert!(!succeeded || own == theirs, "{script}: {first:?}");
        succeeded
    }

    #[track_caller]
    fn replay(&self, script: &str) {
        assert!(self.replay_but(script, &["Compatible:"]), "{script}");
    }

    #[track_caller]
    fn same_bytes(&self, file: &str, call: &str) {
        assert!(self.0[0].read(file) == self.0[1].read(file), "{call}");
    }

    /// Compares all but the values that depend on the tool's version, or on its order of names.
    #[track_caller]
    fn same_trees(&self, file: &str, call: &str) {
        let [own, theirs] = self.0.each_ref().map(|scratch| tree(scratch, file));
        let keys = own.keys().chain(theirs.keys());
        let differing: Vec<_> = keys.filter(|key| own.get(*key) != theirs.get(*key)).collect();
        assert!(differing.is_empty(), "{call}: {differing:?}");
    }
}

fn tree(scratch: &Scratch, file: &str) -> BTreeMap<String, Vec<u8>> {
    let mut tree = flatten(&scratch.read(file));
    // When 2023.01 pulls data back inside, it leaves the old location behind. Later releases do not.
    let inside: Vec<String> = tree.keys().filter(|path| path.ends_with(":data")).cloned().collect();
    tree.retain(|path, _| {
        !inside.iter().any(|data| path.starts_with(&format!("{data}-")))
            || path.ends_with("unciphered")
    });
    for (path, value) in &mut tree {
        let own = [":signer-version", ":creator", ":hashed-strings", ":hashed-nodes"];
        if own.iter().any(|end| path.ends_with(end))
            || path.starts_with("/configurations") && path.ends_with(":value")
        {
            value.clear();
        }
    }
    tree
}

#[test]
#[ignore = "needs mkimage and openssl"]
fn legacy_images_are_the_same_bytes() {
    let pair = Pair::new("");
    pair.prepare("{ head -c 64 /dev/zero | tr '\\0' '\\377'; cat Image; } > xip");
    for call in [
        "-C none -A arm -T script -d boot.cmd",
        "-A arm64 -O linux -T kernel -C gzip -a 0x40400000 -e 0x40400000 -n Poky/6.12.1+git/a-machine-with-a-long-name -d Image.gz",
        "-A arm -O linux -T ramdisk -C none -n core-image -d initramfs.cpio.gz",
        "-A arm -T ramdisk -C none -d initramfs.cpio.gz",
        "-A arm64 -O arm-trusted-firmware -C none -a 1000 -e 1000 -d bl31.bin",
        "-A MIPS -O linux -T kernel -C lzma -a 0xffffffff80060000 -e 0XFFFFFFFF80060000 -n 'MIPS OpenWrt Linux-6.6' -d Image.lzma",
        "-A ppc -O linux -C gzip -T kernel -a 0 -e '' -n Linux -d Image.gz",
        "-A arm -T firmware -C none -O u-boot -a 0x80800000 -e 0 -n 'U-Boot for a board' -d u-boot-nodtb.bin",
        "-A arm -T standalone -C none -a c100000 -d bl31.bin",
        "-A arm64 -T multi -C none -d Image:boot.cmd:alpha.dtb",
        "-A riscv -T kernel_noload -C zstd -q -d Image.zst",
        "--architecture=x86_64 --type filesystem --compression lz4 --image Image.lz4 --config name",
        "-d Image",
        "-x -a 100 -d xip",
        "-s -d Image",
    ] {
        pair.replay(&format!("export TZ=EST5EDT; mkimage {call} out; mkimage -l out; dumpimage -l out"));
        pair.same_bytes("out", call);
    }
    for (make, take) in [
        ("-T multi -d Image:boot.cmd:alpha.dtb", "-T multi -p 1"),
        ("-T script -d boot.cmd", "-T script -p 0"),
        ("-d Image", "-T kernel"),
        ("-E -f image.its", "-T flat_dt -p 1"),
    ] {
        pair.replay(&format!("mkimage {make} out; dumpimage {take} -o part out"));
        pair.same_bytes("part", take);
    }
    pair.replay("mkimage -T firmware_ivt -a 17800000 -d bl31.bin out");
    for wrong in [
        "mkimage -A i386 -d Image out",
        "mkimage -T flat_dt -d alpha.dtb out",
        "mkimage -d /dev/null out",
        "mkimage -l missing",
        "mkimage -h",
        "mkimage -f image.its out; dumpimage -T flat_dt -p 9 -o part out",
    ] {
        assert!(!pair.replay_but(wrong, &[]), "{wrong}");
    }
}

#[test]
#[ignore = "needs mkimage and openssl"]
fn every_source_that_mkimage_takes_gives_its_tree_and_listing() {
    let pair = Pair::new("");
    let entries = |folder| std::fs::read_dir(project(folder)).unwrap().map(|it| it.unwrap().path());
    let cases = entries("fixtures/cases").map(|case| case.join("image.its"));
    let mut built = 0;
    for source in cases.filter(|path| path.exists()).chain(entries("fixtures/shapes")) {
        let text = std::fs::read_to_string(&source).unwrap().replace("../payloads/", "");
        pair.0.iter().for_each(|scratch| scratch.write("case.its", &text));
        // Debian's release still builds these, and 2026.10 does not.
        if source.parent().unwrap().ends_with("default-names-no-configuration") {
            ours(&pair.0[0], "mkimage -f case.its out").refuses("dangling-default");
        } else if pair.replay_but("mkimage -f case.its out; mkimage -l out", &["Compatible:"]) {
            pair.same_trees("out", &source.to_string_lossy());
            built += 1;
        }
    }
    assert!(built >= 39, "{built}");
}

#[test]
#[ignore = "needs mkimage and openssl"]
fn every_type_and_oddity_is_listed_alike() {
    let pair = Pair::new("");
    let kinds = "kernel kernel_noload standalone ramdisk firmware flat_dt script fpga tee novel";
    let images = kinds.split(' ').map(|kind| {
        format!(
            "{kind} {{ data = [00]; type = \"{kind}\"; compression = \"odd\"; load = <1 2 3>; }};
             {kind}-full {{ description = \"caf\\xe9\\t\"; data = []; type = \"{kind}\"; arch = \"arm\"; os = \"qnx\";
                 load = <1 2>; entry = <3>; hash {{ algo = \"md5\"; }};
                 signature {{ algo = \"sha1,rsa2048\"; key-name-hint = \"dev\"; required = \"image\"; padding = \"pss\"; }};
                 signature-2 {{ }}; }};"
        )
    });
    let configurations = "first { kernel = \"kernel\", \"tee\"; firmware = \"firmware\"; fdt = \"flat_dt\", \"novel\";
        fpga = \"fpga\"; script = \"script\"; loadables = \"tee\", \"novel\"; hash-1 { algo = \"sha1\"; }; hash-2 { }; };
        second { loadables = \"\"; fdt; };";
    let source = its::source(&images.collect::<String>(), configurations);
    pair.0.iter().for_each(|scratch| scratch.write("odd.its", &source));
    pair.replay("mkimage -f odd.its out; mkimage -l alpha.dtb; mkimage -q -l out");
}

#[test]
#[ignore = "needs mkimage and openssl"]
fn layouts_and_reworking_are_alike() {
    let pair = Pair::new("");
    pair.prepare("mkdir sub; cp image.its sub; dtc -q -o binman.dtb -I dts -O dtb image.its");
    for call in [
        "-D '-I dts -O dtb -p 2000' -f image.its out",
        "-D '-I dts -O dtb -p 500 --include . --warning no-unit_address_vs_reg' -f sub/image.its out",
        "-f - out < image.its",
        "-E -f image.its out",
        "-F out",
        "-E -B 0x1000 -f image.its out",
        "-E -B 0x1000 -p 0x1000 -f image.its out",
        "-E -f image.its out; mkimage -F -E -B 200 out",
        "-E -p 3000 -f image.its out",
        "-E -B 0x8 -f image.its -p 0x0 out",
        "-B 1000 -p 1000 -f image.its out",
        "-F out; SOURCE_DATE_EPOCH=5 mkimage -F out",
        "-F out; SOURCE_DATE_EPOCH=5 mkimage -F -t out",
        "-V > /dev/null; cp binman.dtb out; mkimage -E -p 2000 -B 10 -t -F out",
        "--external --alignment=40 --fit image.its out",
        "-f image.its real; cp real kept; ln -sf real out; mkimage -F -E out; test ! -L out; cmp real kept",
    ] {
        pair.replay(&format!("mkimage {call}"));
        pair.same_trees("out", call);
        pair.0[0].mkfit("verify out").ok();
        if call.contains("-E") {
            // Each reader finds the payloads in the other's file.
            pair.0[1].write("other", pair.0[0].read("out"));
            pair.0[1].shell("dumpimage -T flat_dt -p 3 -o part other; cmp part beta.dtb").ok();
        }
    }
    assert!(!pair.replay_but("mkimage -f sub/image.its out", &[]));
}

#[test]
#[ignore = "needs mkimage and openssl"]
fn auto_gives_the_same_listing() {
    let pair = Pair::new("");
    for call in [
        "-A arm -T firmware -C none -O u-boot -a 0x800000 -e 0x800000 -p 0x0 -n 'U-Boot' -E -b alpha.dtb -b beta.dtb -b alpha.dtb -d u-boot-nodtb.bin",
        "-A arm -T firmware -C none -O u-boot -a 0 -e 0 -p 0x0 -n DTBs -E -B 0x8 -b alpha.dtb -d /dev/null",
        "-A arm64 -C none -a 40400000 -d Image -i initramfs.cpio.gz -b alpha.dtb -k keys -g dev -o sha256,rsa2048",
    ] {
        pair.replay(&format!("MKFIT_STRICT=1 mkimage -f auto {call} out"));
        // Releases after 2023.01 dropped the number from these names.
        let theirs = tree(&pair.0[1], "out").into_iter().map(|(path, value)| {
            (path.replace("/hash-1", "/hash").replace("/signature-1", "/signature"), value)
        });
        assert!(tree(&pair.0[0], "out") == theirs.collect(), "{call}");
    }
}

#[test]
#[ignore = "needs mkimage and openssl"]
fn signing_and_encrypting_are_alike() {
    let pair =
        Pair::new(&SIGNATURE.replace("};", "sign-images = \"kernel\", \"fdt\", \"ramdisk\"; };"));
    let cipher = "cipher { algo = \"aes256\"; key-name-hint = \"aes\"; iv-name-hint = \"iv\"; };";
    for scratch in &pair.0 {
        edit(scratch, "hash-1", &format!("{cipher} {SIGNATURE} hash-1"));
        scratch.write("keys/aes.bin", [1; 32]);
        scratch.write("keys/iv.bin", [2; 16]);
    }
    for call in [
        "-f image.its -k keys -K link.dtb -r out",
        "-f image.its out; mkimage -F -k keys -r out -D '-I dts -O dtb -p 2000' -c 'a comment' -K link.dtb",
        "-f image.its out; mkimage -F -E -k keys -o sha512,rsa2048 -K link.dtb out",
    ] {
        pair.prepare("cp beta.dtb key.dtb; ln -sf key.dtb link.dtb");
        let script = format!("mkimage {call}; test -L link.dtb");
        // The original reports each try that fails before it grows the DTB.
        assert!(pair.replay_but(&script, &["Sign value:", "Failed to add"]), "{call}");
        pair.same_trees("out", call);
        pair.same_trees("key.dtb", call);
        pair.0[0].write("theirs", pair.0[1].read("out"));
        ours(&pair.0[0], "fit_check_sign -f out -k key.dtb; fit_check_sign -f theirs -k key.dtb").ok();
    }
}

#[test]
#[ignore = "needs SoftHSM"]
fn the_pkcs11_engine_signs_as_the_file_does() {
    let scratch = installed(SIGNATURE);
    let tokens = scratch.path("tokens");
    scratch.write("softhsm.conf", format!("directories.tokendir = {}\n", tokens.display()));
    ours(
        &scratch,
        "export SOFTHSM2_CONF=$PWD/softhsm.conf PKCS11_MODULE_PATH=/usr/lib/softhsm/libsofthsm2.so MKIMAGE_SIGN_PIN=271828
         mkdir tokens; softhsm2-util --init-token --free --label release --pin 271828 --so-pin 999999
         softhsm2-util --import keys/dev.key --token release --label dev --id 01 --pin 271828
         mkimage -f image.its -k keys file.itb
         for key in '-k token=release' '-k pkcs11:token=release;object=dev' '-G pkcs11:id=%01'; do
             mkimage -f image.its out; mkimage -F out -N pkcs11 $key; mkfit diff out file.itb
         done",
    )
    .clean();
}

#[test]
#[ignore = "needs QEMU"]
fn uboot_boots_what_yoctos_calls_make() {
    let scratch = its::real(SIGNATURE);
    keys::add_rsa(&scratch);
    scratch.mkfit("compat --install bin").clean();
    ours(
        &scratch,
        "export MKFIT_STRICT=1
         uboot-mkimage -f auto-conf -k keys -o sha256,rsa2048 -g dev -K control.dtb -d /dev/null -r unused.itb
         uboot-mkimage -E -B 0x1000 -f image.its fitImage; uboot-mkimage -F -k keys -r fitImage",
    )
    .ok();
    let expect = "--expect 'sha256,rsa2048:dev+ OK'";
    scratch.boot(&format!("arm64 fitImage --timeout 120 --control-dtb control.dtb {expect}")).ok();
}
