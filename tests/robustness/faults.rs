use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use crate::support::its::made_up;
use crate::support::{Scratch, MKFIT};

/// Each command that writes one file, less its `-o`.
const WRITERS: [&str; 7] = [
    "build image.its",
    "pack --kernel Image --dtb alpha.dtb",
    "append --kernel Image --dtb alpha.dtb --load 0x40200000",
    "compile -@ alpha.dts",
    "decompile alpha.dtb",
    "overlay alpha.dtb rtc.dtbo",
    "sign built.itb --key dev.pem",
];

fn prepared() -> Scratch {
    let scratch = made_up("");
    scratch.write("dev.pem", crate::support::keys::p256());
    scratch.mkfit("build image.its -o built.itb").clean();
    scratch
}

fn temporary_files(scratch: &Scratch) -> usize {
    std::fs::read_dir(scratch.path(""))
        .unwrap()
        .filter(|entry| {
            entry.as_ref().unwrap().file_name().to_string_lossy().starts_with(".mkfit-")
        })
        .count()
}

#[track_caller]
fn assert_untouched(scratch: &Scratch) {
    assert_eq!((scratch.text("out").as_str(), temporary_files(scratch)), ("older", 0));
}

#[test]
fn a_file_size_limit_or_a_full_device_is_named() {
    let scratch = prepared();
    for command in WRITERS {
        scratch.write("out", "older");
        scratch
            .shell(&format!("ulimit -f 1; mkfit {command} -o out"))
            .refuses("io")
            .says("File too large");
        assert_untouched(&scratch);
        scratch
            .mkfit(&format!("{command} -o /dev/full"))
            .refuses("io")
            .says("cannot write /dev/full: No space left");
        scratch.mkfit(&format!("{command} -o nowhere/out")).refuses("io").says("nowhere/out");
    }
}

#[test]
#[ignore = "needs a mount namespace"]
fn a_full_disk_leaves_the_old_output() {
    let scratch = prepared();
    for command in WRITERS {
        let script = format!("mount -t tmpfs -o size=4k none small; echo older >small/out; mkfit {command} -o small/out; echo exit $?; ls -A small; cat small/out");
        scratch.write("script", script);
        let run = scratch
            .shell("mkdir -p small; unshare --map-root-user --mount bash script")
            .says("cannot write small/out: No space left");
        assert_eq!(run.stdout, "exit 1\nout\nolder\n");
    }
}

#[test]
fn links_devices_and_pipes_are_written_through() {
    let scratch = prepared();
    scratch.shell("mkfifo pipe; mkdir real; ln -s real/file link; ln -s loop loop").ok();
    for command in WRITERS {
        scratch.shell(&format!(
            "mkfit {command} -o plain; rm -f real/file
             mkfit {command} -o link; test -L link; cmp plain real/file
             mkfit {command} -o /dev/null; test -c /dev/null
             mkfit {command} -o pipe & cmp plain pipe; wait $!; test -p pipe
             mkfit {command} -o /dev/stdout | cmp - plain; mkfit {command} -o - | cmp - plain
             (echo a; mkfit {command} -o /dev/stdout; echo z) >log; (echo a; cat plain; echo z) | cmp - log
             echo first >log; mkfit {command} -o /dev/stdout >>log; (echo first; cat plain) | cmp - log"
        ))
        .ok();
        scratch.mkfit(&format!("{command} -o loop")).refuses("io").says("loop");
    }
}

#[test]
fn an_output_that_is_an_input_is_refused() {
    let scratch = prepared();
    scratch.link("alias", "Image");
    for (command, input) in [
        (0, "image.its"),
        (0, "alias"),
        (1, "Image"),
        (2, "alpha.dtb"),
        (3, "alpha.dts"),
        (4, "alpha.dtb"),
        (6, "dev.pem"),
    ] {
        let before = scratch.read(input);
        scratch
            .mkfit(&format!("{} -o {input}", WRITERS[command]))
            .refuses("io")
            .says(input)
            .says("also the input");
        assert_eq!(scratch.read(input), before);
    }
}

#[test]
fn pipes_are_read_and_endless_devices_refused() {
    let scratch = prepared();
    scratch.write("piped.its", scratch.text("image.its").replace("\"Image\"", "\"/dev/stdin\""));
    scratch.shell("cat Image | mkfit build piped.its; cmp piped.itb built.itb; cat built.itb | mkfit verify /dev/stdin; cat alpha.dts | mkfit check /dev/stdin").clean();
    scratch.write("zero.its", scratch.text("image.its").replace("\"Image\"", "\"/dev/zero\""));
    scratch.mkfit("build zero.its").exits(1).says("/dev/zero").says("character device");
    scratch.mkfit("verify /dev/zero").refuses("io");
}

#[test]
fn a_closed_stdout_is_no_crash() {
    let scratch = prepared();
    for command in [
        "inspect built.itb",
        "verify built.itb --format json",
        "decompile alpha.dtb",
        "explain",
        "compat dtc -O dts alpha.dtb",
        "compat mkimage -l built.itb",
    ] {
        scratch
            .shell(&format!("mkfit {command} >&-; exec 3> >(true); wait $!; mkfit {command} >&3"))
            .clean();
        scratch.shell(&format!("mkfit {command} >/dev/full")).refuses("io").says("stdout");
    }
    scratch.shell("mkfit verify missing.itb 2>/dev/full").exits(1);
}

#[test]
fn outputs_have_the_umasks_mode_and_an_edited_file_keeps_its_own() {
    let script = "umask 027; chmod 600 alpha-nosymbols.dtb; mkfit build image.its --key dev.pem -K alpha-nosymbols.dtb; stat -c %a image.itb alpha-nosymbols.dtb";
    assert_eq!(prepared().shell(script).clean().stdout, "640\n600\n");
}

/// Starts a build that takes seconds, and returns once it is writing.
fn slow_build(scratch: &Scratch) -> Child {
    scratch.shell("echo -n older >out; truncate -s 1G initramfs.cpio.gz").ok();
    scratch.write(
        "slow.its",
        scratch.text("image.its").replace("sha256", "md5\"; }; hash-2 { algo = \"sha512"),
    );
    let mut command = scratch.command(MKFIT, "build slow.its -o out");
    // A shell makes its background jobs ignore Ctrl-C, and that would be inherited.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(&mut command, || {
            Ok([libc::SIGINT, libc::SIGHUP]
                .into_iter()
                .for_each(|signal| _ = libc::signal(signal, libc::SIG_DFL)))
        })
    };
    let (child, start) = (command.stderr(Stdio::piped()).spawn().unwrap(), Instant::now());
    while temporary_files(scratch) == 0 {
        assert!(start.elapsed() < Duration::from_secs(60));
        std::thread::sleep(Duration::from_millis(2));
    }
    child
}

#[test]
fn only_a_hard_kill_leaves_a_temporary_file() {
    let scratch = prepared();
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGKILL] {
        let mut child = slow_build(&scratch);
        unsafe { libc::kill(child.id() as i32, signal) };
        assert_eq!(
            std::os::unix::process::ExitStatusExt::signal(&child.wait().unwrap()),
            Some(signal)
        );
        assert_eq!(
            (scratch.text("out").as_str(), temporary_files(&scratch)),
            ("older", usize::from(signal == libc::SIGKILL))
        );
    }
}

#[test]
fn an_input_that_changes_while_it_is_read_is_named() {
    let scratch = prepared();
    for change in
        ["truncate -s 1M initramfs.cpio.gz", "echo x | dd of=initramfs.cpio.gz conv=notrunc"]
    {
        let child = slow_build(&scratch);
        scratch.shell(change).ok();
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&output.stderr)
            .contains("initramfs.cpio.gz changed while it was being read"));
        assert_untouched(&scratch);
    }
}

#[test]
fn of_two_builds_at_once_one_is_left_whole() {
    let scratch = prepared();
    scratch.shell(
        "truncate -s 8M initramfs.cpio.gz; mkfit build image.its -o a; mkfit build image.its -E -o b
         for _ in 1 2 3 4 5; do mkfit build image.its -o out & mkfit build image.its -E -o out; wait $!; cmp -s out a || cmp out b; done",
    )
    .clean();
    assert_eq!(temporary_files(&scratch), 0);
}

#[test]
fn a_second_output_never_costs_the_first_or_an_input() {
    let scratch = prepared();
    scratch.write("out", "older");
    let appended = "build image.its --appended --load 0x40200000";
    for command in ["build image.its", "compile alpha.dts", appended] {
        for rest in [
            "--depfile nowhere/deps",
            "--depfile out",
            "--baseline nowhere/known",
            "--baseline out --update-baseline",
        ] {
            scratch.mkfit(&format!("{command} -o out {rest}")).refuses("io");
            assert_untouched(&scratch);
        }
        scratch
            .mkfit(&format!("{command} -o new --depfile ./new"))
            .refuses("io")
            .says("is also the output");
    }
}

#[test]
fn an_initramfs_that_linux_cannot_unpack_is_refused() {
    let scratch = prepared();
    scratch.write("cut", &scratch.read("initramfs.cpio.gz")[..1500]);
    scratch.write("odc", "070707000000");
    scratch.write("tar", [&[b'a'; 257][..], b"ustar"].concat());
    for (file, cause) in [("cut", "damaged"), ("odc", "newc"), ("tar", "tar file")] {
        scratch
            .mkfit(&format!("{} --initramfs {file} -o out", WRITERS[1]))
            .refuses("unreadable-initramfs")
            .says(cause);
    }
}
