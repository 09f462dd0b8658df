//! The release archive, around the binary under test, and what `cargo package` would hold.

use crate::support::{project, Run, Scratch, MKFIT};
use crate::{with_examples, VERSION};

/// Makes an archive in `folder`, and returns its path.
pub fn pack(scratch: &Scratch, folder: &str) -> String {
    let mut command = scratch.command(project("scripts/release"), &format!("-o {folder} --binary"));
    Run::of(command.arg(MKFIT)).ok().stdout.trim().to_string()
}

#[test]
#[ignore = "needs python3"]
fn the_archive_is_reproducible_and_complete() {
    let scratch = with_examples(&["quickstart"]);
    let archive = pack(&scratch, "first");
    assert!(archive.starts_with(&format!("first/mkfit-{VERSION}-")));
    let release = project("scripts/release");
    scratch.shell(&format!("umask 077; '{}' -o second --binary '{MKFIT}'", release.display())).ok();
    scratch.shell("cmp first/*.tar.gz second/*.tar.gz; cd first; sha256sum --check *.sha256").ok();

    scratch.shell(&format!("mkdir usr; tar -xf {archive} -C usr --strip-components 1")).ok();
    for file in [
        "man/man1/mkfit.1",
        "man/man1/mkfit-build.1",
        "bash-completion/completions/mkfit",
        "zsh/site-functions/_mkfit",
        "fish/vendor_completions.d/mkfit.fish",
        "doc/mkfit/LICENSE-APACHE",
        "doc/mkfit/LICENSE-MIT",
    ] {
        assert!(!scratch.read(format!("usr/share/{file}")).is_empty(), "{file}");
    }
    let index = scratch.text("usr/share/doc/mkfit/third-party/INDEX");
    assert!(index.contains("\nring-") && !index.contains("\nproptest-"), "{index}");
    scratch.shell("ls usr/share/doc/mkfit/third-party/zstd-sys-*/zstd/LICENSE").ok();
    scratch.run(scratch.path("usr/bin/mkfit"), "build quickstart/image.its").clean();
}

#[test]
fn the_package_holds_all_that_the_compiler_reads() {
    let mut command =
        Scratch::new().command(env!("CARGO"), "package --list --allow-dirty --offline");
    let listed = Run::of(command.current_dir(project(""))).ok().stdout;
    crate::assert_enough_to_build(&listed.lines().collect::<Vec<_>>());
}
