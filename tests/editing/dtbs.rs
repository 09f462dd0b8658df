//! `edit` on a DTB.

use crate::support::Scratch;

/// The edit must give the tree that the source gives with these lines behind it.
fn gives(flags: &str, additions: &str) {
    let scratch = Scratch::with_payloads();
    scratch.write("wanted.dts", format!("#include \"alpha.dts\"\n{additions}"));
    scratch.mkfit("compile -@ wanted.dts").ok();
    scratch.mkfit(&format!("edit alpha.dtb {flags}")).ok();
    scratch.mkfit("diff alpha.dtb wanted.dtb").ok();
}

#[test]
fn an_edit_is_what_the_same_lines_of_source_would_be() {
    gives(
        r#"--set '&i2c0/status="okay"' --set /soc/i2c/wakeup-source"#,
        r#"&i2c0 { status = "okay"; wakeup-source; };"#,
    );
    let value = r#""a=b", <(1 << 4) 'c'>, /bits/ 16 <3>, [ff], &uart0"#;
    gives(
        &format!("--set {}", shlex::try_quote(&format!("/mixed={value};")).unwrap()),
        &format!("/ {{ mixed = {value}; }};"),
    );
    gives(
        "--set '/a/b/clocks=<&{/cpus/cpu@0}>, <&uart0>' --set /new/",
        "/ { a { b { clocks = <&{/cpus/cpu@0}>, <&uart0>; }; }; new { }; };",
    );
    gives(
        "--delete &i2c0 --delete /chosen/stdout-path",
        "/delete-node/ &i2c0; &{/chosen} { /delete-property/ stdout-path; };",
    );
    let rtc =
        r#"&i2c0 { status = "okay"; rtc@68 { compatible = "example,rtc"; reg = <0x68>; x; }; };"#;
    gives("--set &i2c0/rtc/x --overlay rtc.dtso", rtc);
}

#[test]
fn free_space_and_what_lies_around_the_tree_stay() {
    let scratch = Scratch::with_payloads();
    scratch.shell("mkfit compile alpha.dts -S 4096; cat u-boot-nodtb.bin alpha.dtb >u-boot.bin; chmod 640 u-boot.bin").ok();
    let before = scratch.read("u-boot.bin");
    scratch.mkfit(r#"edit u-boot.bin --set '/model="Edited"'"#).clean();
    let after = scratch.read("u-boot.bin");
    assert!(after.len() == before.len() && after.starts_with(&scratch.read("u-boot-nodtb.bin")));
    scratch.shell("mkfit get u-boot.bin /model; stat -c %a u-boot.bin").says("\"Edited\"\n640");
}

#[test]
fn keys_that_a_dtb_cannot_use_get_a_note() {
    let scratch = Scratch::with_payloads();
    scratch.mkfit("edit alpha.dtb --set /n -k keys").ok().says("no key is used");
    scratch.mkfit("edit alpha.dtb --set /n").clean();
}

#[test]
fn a_slip_changes_nothing_and_is_named() {
    let scratch = Scratch::with_payloads();
    let before = scratch.read("alpha.dtb");
    for (flags, cause) in [
        ("--set /model=Edited", "single quotes"),
        ("--set '/n=<1'", "is no value"),
        ("--set '/n=<1>; m = <2>'", "goes on past one"),
        ("--set '/n=<0x123456789>'", "is no value"),
        ("--set '/n=<&uart1>'", "did you mean `uart0`?"),
        ("--set '/chosn/bootargs=\"quiet\"'", "did you mean `chosen`?"),
        ("--set '/chosen=<1>'", "that is a node"),
        ("--set '/a b=<1>'", "cannot hold"),
        ("--set /ok --delete /modle", "did you mean `model`?"),
        ("--delete /", "root"),
        ("--overlay beta.dtb", "not an overlay"),
        ("--set '&uart0/reg=<1>' --strict", "reg_format"),
    ] {
        scratch.mkfit(&format!("edit alpha.dtb {flags}")).exits(1).says(cause);
    }
    for words in ["alpha.dtb", "alpha.dtb --replace kernel=Image", "alpha.dtb --set fdt:/n"] {
        scratch.mkfit(&format!("edit {words}")).exits(2);
    }
    scratch.mkfit("edit alpha.dts --set /n").refuses("unsupported");
    scratch.mkfit("edit uImage --set /n").refuses("unsupported");
    scratch.mkfit("edit alpha.dtb --overlay rtc.dtbo -o rtc.dtbo").refuses("io");
    assert!(scratch.read("alpha.dtb") == before);
    scratch.mkfit("edit alpha.dtb --set /chosen/stdout-pth").ok().says("beside `stdout-path`");
}
