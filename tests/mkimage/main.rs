//! The stand-ins for mkimage, dumpimage, fit_check_sign and fdt_add_pubkey.

#[path = "../support/mod.rs"]
mod support;

mod calls;
mod peers;
mod signing;

use support::{its, keys, Run, Scratch};

const SIGNATURE: &str = "signature-1 { algo = \"sha256,rsa2048\"; key-name-hint = \"dev\"; };";

/// The made-up payloads, keys, the stand-ins in `bin`, and an `image.its` with `extra` in its configurations.
fn installed(extra: &str) -> Scratch {
    let scratch = its::made_up(extra);
    keys::add_rsa(&scratch);
    scratch.mkfit("compat --install bin").clean();
    scratch
}

/// Runs a script with the stand-ins first on `PATH`.
fn ours(scratch: &Scratch, script: &str) -> Run {
    scratch.shell(&format!("unset MKFIT_STRICT MKFIT_FALLBACK; PATH=$PWD/bin:$PATH; {script}"))
}

fn edit(scratch: &Scratch, old: &str, new: &str) {
    let source = scratch.text("image.its");
    assert!(source.contains(old), "{old}");
    scratch.write("image.its", source.replacen(old, new, 1));
}
