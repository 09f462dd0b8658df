//! `overlay`.

use crate::support::{peer, Scratch};
use crate::{blob, compile, root};

const BASE: &str = "user = <&bus>; aliases { i2c0 = &bus; }; bus: bus@1 { old; status = \"disabled\"; dev: dev@2 { }; };";

const OVERLAYS: [&str; 3] = [
    "&bus { status = \"okay\"; one; two = <&dev &new>; new: new { }; newer { }; };",
    "&new { back = <&same>; }; &{/bus} { same: dev { more; }; };",
    "/ { fragment@0 { target-path = \"i2c0\"; top: __overlay__ { three; }; }; ignored { }; };",
];

fn prepared() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("base.dtb", blob(root(BASE), "-@"));
    for (number, overlay) in OVERLAYS.iter().enumerate() {
        scratch
            .write(format!("{number}.dtbo"), blob(format!("/dts-v1/; /plugin/; {overlay}"), "-@"));
    }
    scratch
}

#[test]
fn additions_go_first_and_the_bases_phandles_stay() {
    let scratch = prepared();
    scratch.mkfit("overlay base.dtb 0.dtbo 1.dtbo 2.dtbo -o out.dtb").clean();
    let expected = r#"user = <1>; aliases { i2c0 = "/bus@1"; };
        bus@1 { three; two = <2 3>; one; old; status = "okay"; phandle = <1>;
            newer { }; new { back = <2>; phandle = <3>; }; dev@2 { more; phandle = <2>; }; };
        __symbols__ { top = "i2c0/"; same = "/bus/dev"; new = "/bus@1/new"; bus = "/bus@1"; dev = "/bus@1/dev@2"; };"#;
    assert!(
        scratch.read("out.dtb") == blob(root(expected), ""),
        "{}",
        scratch.mkfit("decompile out.dtb").stdout
    );
}

#[test]
#[ignore = "needs dtc 1.7.2"]
fn fdtoverlay_gives_the_same_tree() {
    let scratch = prepared();
    scratch.run(peer("dtc", "fdtoverlay"), "-i base.dtb -o theirs.dtb 0.dtbo 1.dtbo 2.dtbo").ok();
    scratch.mkfit("compat fdtoverlay -i base.dtb -o ours.dtb 0.dtbo 1.dtbo 2.dtbo").clean();
    let text = |name| scratch.run(peer("dtc", "dtc"), name).ok().stdout;
    assert_eq!(text("ours.dtb"), text("theirs.dtb"));
}

#[test]
fn a_failure_names_what_is_missing() {
    let scratch = prepared();
    let apply = |base: &str, overlay: &str| {
        scratch.write("x.dtbo", blob(format!("/dts-v1/; /plugin/; {overlay}"), ""));
        scratch.mkfit(&format!("overlay {base} x.dtbo -o out.dtb"))
    };
    apply("base.dtb", "&buss { a = <&far>; };")
        .refuses("overlay-target")
        .says("did you mean `bus`")
        .says("`far`");
    apply("base.dtb", "&{/bus@1/dev@3} { };")
        .refuses("overlay-target")
        .says("/bus@1/dev@3")
        .says("did you mean `dev@2`");
    apply("base.dtb", "/ { f { __overlay__ { }; }; };").refuses("overlay-malformed");
    apply("base.dtb", "/ { a = <1>; __local_fixups__ { a = <4>; }; };")
        .refuses("overlay-malformed");
    scratch.write("plain.dtb", blob(root(BASE), ""));
    apply("plain.dtb", "&bus { };")
        .refuses("base-without-symbols")
        .says("without -@")
        .says("`bus`");
    assert!(!scratch.path("out.dtb").exists());
    scratch
        .mkfit("overlay 0.dtbo plain.dtb -o out.dtb")
        .warns("not-an-overlay")
        .says("base comes first");
}

#[test]
fn fragments_without_plugin_get_a_hint() {
    for fragment in ["target = <&i2c0>; __overlay__ { };", "__overlay__ { n { a = <&gpio>; }; };"] {
        let source = root(&format!("fragment@0 {{ {fragment} }};"));
        compile(source, "").refuses("phandle_references").says("/plugin/;");
    }
    compile(root("n { a = <&gpio>; };"), "").exits(1).omits("/plugin/");
}
