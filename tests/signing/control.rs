//! Reading and editing U-Boot's control DTB.

use std::os::unix::fs::{chown, MetadataExt};

use crate::support::its::flatten;
use crate::support::{Run, Scratch};
use crate::{edit_control, usual, with_keys};

fn signed() -> Scratch {
    let scratch = with_keys(&usual());
    scratch.mkfit("build image.its -k keys -K control.dtb").clean();
    scratch
}

fn verify_after(change: &str) -> Run {
    let scratch = signed();
    edit_control(&scratch, change);
    scratch.mkfit("verify image.itb --key control.dtb")
}

#[test]
fn a_required_key_needs_all_that_u_boot_reads() {
    for name in ["algo", "rsa,num-bits", "rsa,n0-inverse", "rsa,r-squared", "rsa,modulus"] {
        let change = format!("&{{/signature/key-dev}} {{ /delete-property/ {name}; }};");
        verify_after(&change).refuses("unusable-key").says(&format!("no `{name}`"));
    }
    let scratch = with_keys("");
    scratch.write("curve.pem", crate::support::keys::p256());
    scratch.mkfit("build image.its --key curve.pem -K control.dtb").clean();
    edit_control(&scratch, "&{/signature/curve} { /delete-property/ ecdsa,curve; };");
    scratch.mkfit("verify image.itb --key control.dtb").refuses("unusable-key").says("ecdsa,curve");
}

#[test]
fn what_u_boot_passes_over_does_no_harm() {
    verify_after("&{/signature} { key-other { algo = \"sha256,other\"; }; };").clean();
    for exponent in ["rsa,exponent = <0x10001>;", "/delete-property/ rsa,exponent;"] {
        verify_after(&format!("&{{/signature/key-dev}} {{ {exponent} }};")).clean();
    }
    let required =
        "&{/signature} { key-other { algo = \"sha256,other\"; required = \"conf\"; }; };";
    verify_after(&required.replace("\"conf\"", "\"conf\", \"more\"")).refuses("unusable-key");
    verify_after(required).refuses("unusable-key").says("key-other");
    verify_after(&format!("{required} &{{/signature}} {{ required-mode = \"any\"; }};")).clean();

    let scratch = signed();
    edit_control(&scratch, required);
    scratch
        .mkfit("build image.its -k keys -K control.dtb")
        .warns("board-would-refuse")
        .says("key-other");
}

#[test]
fn another_key_of_the_same_name_is_not_replaced_in_silence() {
    let scratch = signed();
    let before = scratch.read("control.dtb");
    scratch.mkfit("build image.its -k keys -K control.dtb").clean();
    scratch.write("keys/dev.key", scratch.read("others/other.key"));
    scratch.mkfit("build image.its -k keys -K control.dtb --strict").exits(1).says("key-conflict");
    assert_eq!(scratch.read("control.dtb"), before);
    for command in [
        "build image.its -k keys -K control.dtb",
        "compat mkimage -f image.its -k keys -K control.dtb image.itb",
        "compat fdt_add_pubkey -a sha256,rsa2048 -k keys -n dev control.dtb",
    ] {
        scratch.write("control.dtb", &before);
        scratch.mkfit(command).warns("key-conflict").says("`key-dev`");
    }
}

#[test]
fn an_edited_file_keeps_its_owner_and_mode() {
    let scratch = signed();
    let attributes = |name: &str| {
        let file = scratch.path(name).metadata().unwrap();
        (file.uid(), file.gid(), file.mode())
    };
    let files = ["control.dtb", "image.itb"];
    scratch.shell("chmod 640 control.dtb image.itb").ok();
    // Only root can make the owner another; for anyone else it is the mode that is at stake.
    files.iter().for_each(|name| _ = chown(scratch.path(name), Some(4242), Some(4243)));
    let before = files.map(attributes);
    scratch.mkfit("sign image.itb -k keys -K control.dtb").clean();
    assert_eq!(files.map(attributes), before);
}

#[test]
fn runs_that_edit_one_file_take_turns() {
    let scratch = with_keys("");
    scratch.mkfit("build image.its -o unsigned.itb").clean();
    let script = "for round in 1 2 3 4 5 6; do
        cp unsigned.itb image.itb
        mkfit sign image.itb -k keys --config first & mkfit sign image.itb -k keys --config second; wait $!
        mkfit verify image.itb --key dev.pub
    done
    for key in a b c d; do
        cp keys/dev.key keys/$key.key; cp keys/dev.key keys/added-$key.key
        mkfit build image.its --key keys/$key.key -o $key.itb -K control.dtb --allow board-would-refuse &
        mkfit compat fdt_add_pubkey -k keys -n added-$key control.dtb &
    done; wait";
    scratch.shell(script).ok();
    let control = flatten(&scratch.read("control.dtb"));
    assert_eq!(control.keys().filter(|name| name.ends_with(":rsa,modulus")).count(), 8);
}

#[test]
fn a_run_never_waits_for_itself_or_for_its_recipes_lock() {
    let scratch = signed();
    scratch.shell("timeout 60 mkfit sign image.itb -k keys -K image.itb").refuses("unusable-key");
    scratch.shell("chmod 444 control.dtb").ok();
    let recipe = std::fs::File::open(scratch.path("control.dtb")).unwrap();
    assert_eq!(unsafe { libc::flock(std::os::fd::AsRawFd::as_raw_fd(&recipe), libc::LOCK_EX) }, 0);
    scratch.shell("timeout 60 mkfit sign image.itb -k keys -K control.dtb").clean();
}

#[test]
fn a_key_whose_name_no_node_can_have_is_refused() {
    let scratch = with_keys(&usual());
    let control = scratch.read("control.dtb");
    let build = "build image.its --key keys/dev.key --key-name a/b -K control.dtb";
    scratch.mkfit(build).exits(2).says("--key-name");
    assert_eq!(scratch.read("control.dtb"), control);
}
