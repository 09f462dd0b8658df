//! What a device or the console needs must be there, and on.

use crate::{device, quiet, warns};

const OFF: &str = r#"status = "disabled";"#;

#[test]
fn a_needed_provider_must_be_enabled() {
    for (cells, property, kind) in [
        ("", "vdd-supply = <&p>;", "supply"),
        ("#pwm-cells = <1>;", "pwms = <&p 0>;", "PWM"),
        ("#gpio-cells = <2>;", "reset-gpios = <&p 0 0>;", "GPIO controller"),
        ("#reset-cells = <1>;", "resets = <&p 0>, <&p 1>;", "reset controller"),
        ("#phy-cells = <0>;", "phys = <&p>;", "PHY"),
        ("", "phy-handle = <&p>;", "PHY"),
    ] {
        let provider = |status| format!("p: {}", device("p", &format!("{cells} {status}")));
        let user = device("user", property);
        warns(&(provider(OFF) + &user), "disabled-provider", &format!("needs the {kind} `p`"));
        warns(
            &(device("bus", &(OFF.to_owned() + &provider(""))) + &user),
            "disabled-provider",
            kind,
        );
        quiet(&(provider("") + &user));
        quiet(&(provider(OFF) + &device("user", &format!("{property} {OFF}"))));
    }
}

#[test]
fn linux_does_without_some_providers() {
    let port = format!("reg = <0 4>; p: port {{ #phy-cells = <0>; {OFF} }};");
    let slot = format!("mdio-parent-bus = <0>; slot {{ {OFF} p: phy {{}}; }};");
    for (provider, property) in [
        (format!("p: p {{ #clock-cells = <0>; #dma-cells = <0>; {OFF} }};"), "clocks = <&p>; dmas"),
        (device("phy@0", &port), "phys"),
        (format!(r#"p: p {{ compatible = "usb-nop-xceiv"; #phy-cells = <0>; {OFF} }};"#), "phys"),
        (device("mux", &slot), "phy-handle"),
    ] {
        quiet(&(provider + &device("user", &format!("{property} = <&p>;"))));
    }
}

#[test]
fn the_console_must_be_there_and_enabled() {
    let board = |path: &str| {
        format!(
            r#"chosen {{ stdout-path = "{path}"; }}; on {{ port {{}}; }}; off {{ {OFF} }};
            aliases {{ serial0 = "/on"; serial1 = "/off"; serial2 = "/gone"; }};"#
        )
    };
    for path in ["serial0", "serial0:115200n8", "serial0/port", "/on:9600"] {
        quiet(&board(path));
    }
    warns(&board("serial3:115200n8"), "dead-console", "`serial3`, which is not in /aliases");
    warns(&board("serial1"), "dead-console", "/off, which is disabled");
    warns(&board("serial2"), "dead-console", "/gone, and there is no such node");
}
