//! Signing, encrypting and verifying.

#[path = "../support/mod.rs"]
mod support;

mod control;
mod inputs;
mod keys;
mod peers;
mod rotation;
mod secrets;
mod sign;
mod verify;

use support::{its, Scratch};

fn signature(node: &str, algo: &str, key: &str) -> String {
    format!("{node} {{ algo = \"{algo}\"; key-name-hint = \"{key}\"; sign-images = \"kernel\", \"fdt\", \"ramdisk\"; }};")
}

fn usual() -> String {
    signature("signature-1", "sha256,rsa2048", "dev")
}

/// The made-up payloads, two RSA keys, an empty `control.dtb`, and a source with `extra` in its configurations.
fn with_keys(extra: &str) -> Scratch {
    let scratch = its::made_up(extra);
    support::keys::add_rsa(&scratch);
    scratch.write("control.dtb", scratch.read("alpha-nosymbols.dtb"));
    scratch
}

fn edit(scratch: &Scratch, old: &str, new: &str) {
    let text = scratch.text("image.its");
    assert!(text.contains(old), "{old}");
    scratch.write("image.its", text.replace(old, new));
}

fn edit_control(scratch: &Scratch, addition: &str) {
    scratch.mkfit("decompile control.dtb -o control.dts").clean();
    scratch.write("control.dts", scratch.text("control.dts") + addition);
    scratch.mkfit("compile control.dts -o control.dtb").ok();
}
