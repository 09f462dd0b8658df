//! Pins, in each vendor's form.

use crate::{device, quiet, warns, BUS};

const STATE: &str = r#"pinctrl-names = "default"; pinctrl-0"#;

/// A controller with the groups `a` and `b`.
fn controller(compatible: &str, members: &str, [a, b]: [&str; 2]) -> String {
    format!(
        r#"pinctrl {{ compatible = "{compatible}"; {members} a: a {{ {a} }}; b: b {{ {b} }}; }};"#
    )
}

fn user(name: &str, group: &str) -> String {
    device(name, &format!("{STATE} = <&{group}>;"))
}

/// The controller, its properties, a group, one that shares a pin, one that does not, and the pin.
#[rustfmt::skip]
const FORMS: &[[&str; 6]] = &[
    ["pinctrl-single", "", "pinctrl-single,pins = <4 1>, <8 1>;", "pinctrl-single,pins = <8 2>;", "pinctrl-single,pins = <12 8>;", "0x8"],
    ["pinctrl-single", "#pinctrl-cells = <2>;", "pinctrl-single,pins = <4 1 2>;", "pinctrl-single,pins = <4 0 0>;", "pinctrl-single,pins = <2 4 4>;", "0x4"],
    ["pinctrl-single", "pinctrl-single,function-mask = <0xf>;", "pinctrl-single,bits = <4 0x20 0xff>;", "pinctrl-single,bits = <4 0x10 0xf0>;", "pinctrl-single,bits = <4 0 0xf00>;", "0x4:4"],
    ["rockchip,rk3568-pinctrl", "c: c {};", "rockchip,pins = <1 10 2 &c>;", "rockchip,pins = <1 10 0 &c>;", "rockchip,pins = <2 10 2 &c>;", "GPIO1_B2"],
    ["fsl,imx8mm-iomuxc", "", "fsl,pins = <0x28 0x290 0 0 0 1>;", "fsl,pins = <0x28 0x290 0 5 0 1>;", "fsl,pins = <0x2c 0x294 0 0 0 1>;", "0x28"],
    ["fsl,imx8mm-iomuxc", "", "fsl,pins = <0 0x290 0 0 0 1>;", "fsl,pins = <0 0x290 0 0 0 2>;", "fsl,pins = <0 0x294 0 0 0 1>;", "0x290"],
    ["fsl,imx8qxp-iomuxc", "", "fsl,pins = <7 0 1>, <9 0 1>;", "fsl,pins = <9 4 1>;", "fsl,pins = <8 0 1>;", "9"],
    ["fsl,vf610-iomuxc", "", "fsl,pins = <0x10 0 1 0 1>;", "fsl,pins = <0x10 0 2 0 1>;", "fsl,pins = <0x14 0 1 0 1>;", "0x10"],
    ["st,stm32mp157-pinctrl", "", "pins { pinmux = <0x1508>; };", "pins { pinmux = <0x1503>; };", "pins { pinmux = <0x0508>; };", "PB5"],
    ["mediatek,mt8183-pinctrl", "", "pins { pinmux = <0x701>; };", "pins { pinmux = <0x700>; };", "pins { pinmux = <0x801>; };", "7"],
    ["brcm,bcm2711-gpio", "", "brcm,pins = <14 15>; brcm,function = <4>;", "brcm,pins = <15>; brcm,function = <1>;", "brcm,pins = <16>; brcm,function = <4>;", "15"],
    ["x,pinctrl", "", r#"marvell,pins = "mpp1"; marvell,function = "f";"#, r#"marvell,pins = "mpp1"; marvell,function = "g";"#, r#"marvell,pins = "mpp2"; marvell,function = "f";"#, "mpp1"],
    ["x,pinctrl", "", r#"samsung,pins = "gpa0-1"; samsung,pin-function = <2>;"#, r#"samsung,pins = "gpa0-1"; samsung,pin-function = <3>;"#, r#"samsung,pins = "gpa0-1";"#, "gpa0-1"],
    ["x,pinctrl", "", r#"pins = "PA0", "PA1"; function = "f";"#, r#"pins = "PA1"; function = "g";"#, r#"pins = "PA1"; bias-pull-up;"#, "PA1"],
    ["x,pinctrl", "", r#"mux { groups = "u"; function = "f"; };"#, r#"groups = "u"; function = "g";"#, r#"groups = "v"; function = "f";"#, "u"],
];

#[test]
fn each_form_is_decoded() {
    let users = user("one", "a") + &user("two", "b");
    for &[compatible, members, group, clashing, apart, pin] in FORMS {
        let board = |other| controller(compatible, members, [group, other]) + &users;
        warns(
            &board(clashing),
            "pin-conflict",
            &format!("`two` and `one` both claim pin {pin} of"),
        );
        quiet(&board(apart));
    }
}

fn first_user() -> String {
    controller("x,pinctrl", "", [r#"pins = "P1"; function = "f";"#, ""]) + &user("one", "a")
}

#[test]
fn only_the_default_state_of_a_device_that_probes_counts() {
    let claim = format!("{STATE} = <&a>;");
    for second in [
        device("two", &format!(r#"{claim} status = "disabled";"#)),
        device("bus", &format!(r#"status = "disabled"; {}"#, user("two", "a"))),
        device("two", r#"pinctrl-names = "default", "sleep"; pinctrl-0 = <&b>; pinctrl-1 = <&a>;"#),
        device("two", "pinctrl-0 = <&a>;"),
        device("keys", &format!("key {{ {claim} }};")),
        format!(r#"clock {{ compatible = "fixed-clock"; {claim} }};"#),
    ] {
        quiet(&(first_user() + &second));
    }
    for second in [
        user("two", "a"),
        device("two", r#"pinctrl-names = "idle", "default"; pinctrl-0 = <&b>; pinctrl-1 = <&a>;"#),
        format!(r#"leds {{ compatible = "gpio-leds"; led {{ {claim} }}; }};"#),
    ] {
        warns(&(first_user() + &second), "pin-conflict", "pin P1");
    }
}

#[test]
fn two_makes_of_one_part_may_share_their_pins() {
    let board = |second: &str| {
        let part = |name: &str| device(name, &format!("reg = <0x{}>; {STATE} = <&a>;", &name[4..]));
        let bus = device("i2c", &format!("{BUS} {} {}", part("pad@15"), part(second)));
        controller("x,pinctrl", "", [r#"pins = "P1"; function = "f";"#, ""]) + &bus
    };
    quiet(&board("pad@2c"));
    warns(&board("rtc@2c"), "pin-conflict", "`rtc@2c` and `pad@15`");
}

#[test]
fn each_name_needs_its_state() {
    let board = |members| first_user() + &device("two", members);
    let rule = "missing-pin-state";
    warns(&board(r#"pinctrl-names = "default", "sleep"; pinctrl-0 = <&b>;"#), rule, "\"sleep\"");
    warns(&board(r#"pinctrl-names = "default"; pinctrl-1 = <&b>;"#), rule, "no `pinctrl-0`");
    quiet(&board(r#"pinctrl-names = "default", "sleep"; pinctrl-0 = <&b>; pinctrl-1;"#));
    quiet(&board(r#"pinctrl-names = "default";"#));
}
