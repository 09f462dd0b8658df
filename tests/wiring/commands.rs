//! Which commands and inputs the rules run on, what a finding shows, and `inspect`'s lists.

use serde_json::json;

use crate::support::its::{image, kernel, source};
use crate::support::{project, Scratch};
use crate::{device, CELLS};

fn clash() -> Scratch {
    let scratch = Scratch::with_payloads();
    scratch.write("clash.dts", std::fs::read(project("fixtures/wiring/clash.dts")).unwrap());
    scratch
}

/// An image whose base is sound, and whose overlay `cape` takes a GPIO of the base's.
fn with_cape() -> Scratch {
    let scratch = Scratch::with_payloads();
    let led = device("led", "gpios = <&gpio 5 0>;");
    scratch.write("base.dts", format!("#include \"alpha.dts\"\n/ {{ {}\n{led} }};", crate::GPIO));
    let relay = device("relay", "gpios = <&gpio 5 0>;");
    scratch.write("cape.dtso", format!("/dts-v1/;\n/plugin/;\n&{{/}} {{ {relay} }};"));
    let dtb = |name, file, load: u32| {
        let node = image(name, file, "flat_dt", &format!("load = <{load:#x}>;"));
        node.replace(&format!("data = /incbin/(\"{file}\")"), &format!("mkfit,source = \"{file}\""))
    };
    let images = kernel("Image", 0x4040_0000)
        + &dtb("base", "base.dts", 0x4800_0000)
        + &dtb("cape", "cape.dtso", 0x4900_0000);
    let configurations = r#"first { kernel = "kernel"; fdt = "base"; };
        both { kernel = "kernel"; fdt = "base", "cape"; }; cape { fdt = "cape"; };"#;
    scratch.write("image.its", source(&images, configurations));
    scratch
}

#[test]
fn a_finding_shows_both_lines_in_each_format() {
    let scratch = clash();
    let run = scratch.mkfit("check clash.dts").warns("pin-conflict");
    run.says("clash.dts:29:3").says("clash.dts:22:3").says("pinctrl-0 = <&uart_pins>;");
    let finding = &scratch.mkfit("check clash.dts --format json").json()["findings"][0];
    assert_eq!([&finding["line"], &finding["related"]["line"]], [29, 22]);
    assert_eq!([&finding["node"], &finding["related"]["node"]], ["/radio", "/modem"]);
    let sarif = scratch.mkfit("check clash.dts --format sarif").json();
    let other = &sarif["runs"][0]["results"][0]["relatedLocations"][0];
    assert_eq!(other["physicalLocation"]["region"]["startLine"], 22);
}

#[test]
fn only_check_warns_and_each_rule_can_be_allowed() {
    let scratch = clash();
    scratch.mkfit("compile clash.dts --strict").clean();
    scratch.mkfit("verify clash.dtb").omits("-conflict");
    scratch.mkfit("check clash.dtb --strict").exits(1);
    scratch.mkfit("check clash.dtb --allow pin-conflict --allow gpio-conflict").clean();
    scratch
        .mkfit("append --kernel Image --dtb clash.dtb --ram 1G@0x40000000 -o both")
        .ok()
        .omits("-conflict");
    scratch.mkfit("check both").warns("pin-conflict");
    scratch.mkfit("inspect both --pins").clean().says("<- conflict");
}

#[test]
fn each_configuration_is_checked_with_its_overlays() {
    let scratch = with_cape();
    scratch.mkfit("check base.dts").clean();
    scratch.mkfit("check cape.dtso").clean().says("Not checked: the wiring in cape.dtso");
    scratch.mkfit("check image.its").warns("gpio-conflict").says("cape.dtso:3").says("base.dts:3");
    scratch.mkfit("build image.its").ok().omits("gpio-conflict");
    let report = scratch.mkfit("check image.itb --format json").ok().json();
    let mut findings = report["findings"].as_array().unwrap().iter();
    assert_eq!(
        findings.find(|it| it["rule"] == "gpio-conflict").unwrap()["seen_in"],
        json!(["both"])
    );
}

#[test]
fn stated_ram_replaces_the_trees() {
    let scratch = Scratch::with_payloads();
    scratch.mkfit("check alpha.dts").clean();
    scratch.mkfit("check alpha.dts --ram 512M@0x40000000").warns("reserved-outside-ram");
}

#[test]
fn pins_in_an_unknown_form_are_said_to_be_unchecked() {
    let scratch = Scratch::new();
    let controller = device("mux", &format!("{CELLS} a: a {{ x,pins = <1>; }};"));
    let user = device("user", r#"pinctrl-names = "default"; pinctrl-0 = <&a>;"#);
    scratch.write("board.dts", crate::source(&(controller + &user)));
    for command in ["check board.dts", "inspect board.dts --pins"] {
        scratch.mkfit(command).clean().says("Not checked: the pins on `mux`").omits("No device");
    }
}

#[test]
fn inspect_lists_who_holds_what() {
    let scratch = clash();
    let expected = "\
Pins of /pinctrl
Pin    Device  Group      At
0xfc   /modem  uart-pins  clash.dts:22
0x100  /modem  uart-pins  clash.dts:22  <- conflict
0x100  /radio  spi-pins   clash.dts:29  <- conflict

GPIOs of /gpio
GPIO  Name   Device          Property      At
1     WAKE   /gpio/wake-hog  gpio-hog      clash.dts:16
2     RESET  /modem          reset-gpios   clash.dts:23  <- conflict
2     RESET  /radio          enable-gpios  clash.dts:30  <- conflict
10           /radio          enable-gpios  clash.dts:30
";
    assert_eq!(scratch.mkfit("inspect clash.dts --pins --gpios").clean().stdout, expected);
    scratch.shell("cat clash.dts | mkfit inspect /dev/stdin --pins").clean().says("uart-pins");
    scratch.mkfit("compile clash.dts").clean();
    let listed = scratch.mkfit("inspect clash.dtb --gpios --format json").clean().json();
    let hog = json!({
        "gpio": [1], "name": "WAKE", "hog": true, "controller": "/gpio", "node": "/gpio/wake-hog",
        "property": "gpios", "file": "clash.dtb", "line": null, "conflict": false,
    });
    assert_eq!((&listed["gpios"][0], listed.get("pins")), (&hog, None));
    scratch.mkfit("inspect alpha.dtb --pins --gpios").clean().says("No device claims a pin");
}

#[test]
fn inspect_takes_a_configuration_of_an_image() {
    let scratch = with_cape();
    scratch.mkfit("build image.its").ok();
    for file in ["image.its", "image.itb"] {
        let list = |flags| scratch.mkfit(&format!("inspect {file} --gpios {flags}"));
        list("").clean().says("/led").omits("/relay");
        list("--config both").clean().says("/relay").says("<- conflict");
        list("--config first#cape").clean().says("/relay");
        list("--config cape").refuses("wrong-format").says("is an overlay");
        list("--config bath").refuses("malformed").says("did you mean `both`");
    }
}

#[test]
fn inspect_takes_the_settings_that_apply() {
    let scratch = clash();
    scratch.write("mkfit.toml", "ram = \"1G@0x40000000\"\n[build]\ndefine = \"modem=gnss\"\n");
    scratch.mkfit("inspect clash.dts --pins").clean().says("/gnss");
    scratch.mkfit("inspect alpha.dtb").clean();
}

#[test]
fn inspect_refuses_what_cannot_apply() {
    let scratch = clash();
    for flags in
        ["--pins --compatible x", "--gpios --ram 1G@0", "--pins --unpack all", "--pins --scan"]
    {
        scratch.mkfit(&format!("inspect alpha.dtb {flags}")).exits(2);
    }
    scratch.mkfit("inspect clash.dts --pins --config x").exits(1).says("has no configurations");
    scratch.mkfit("inspect Image --pins").refuses("malformed");
}
