//! GPIOs that are claimed twice, or are not there.

use crate::{device, quiet, warns, BUS, GPIO};

const RESET: &str = "reset-gpios = <&gpio 5 0>;";

fn regulator(name: &str) -> String {
    format!(r#"{name} {{ compatible = "regulator-fixed"; gpio = <&gpio 5 0>; }};"#)
}

fn with_hog() -> String {
    GPIO.replace("};", "hog { gpio-hog; gpios = <4 0>, <5 0>; }; };")
}

#[test]
fn a_line_is_held_once() {
    let one = device("one", RESET);
    for (body, words) in [
        (GPIO.to_owned() + &one + &device("two", "gpios = <0>, <&gpio 5 1>;"), "`two` and `one`"),
        (GPIO.to_owned() + &one + &regulator("vcc"), "`vcc` and `one`"),
        (GPIO.to_owned() + &device("one", &format!("{RESET} wake-gpios = <&gpio 5 0>;")), "twice"),
        (with_hog() + &one, "`one` and `hog`"),
    ] {
        warns(&body, "gpio-conflict", words);
    }
    quiet(&(GPIO.to_owned() + &one + &device("two", "gpios = <&gpio 6 0>;")));
    quiet(&(GPIO.to_owned() + &one + &device("two", &format!(r#"{RESET} status = "disabled";"#))));
}

#[test]
fn a_bank_is_part_of_a_lines_name() {
    let board = |bank| {
        let two = device("two", &format!("gpios = <&gpio {bank} 5 0>;"));
        GPIO.replace("<2>", "<3>") + &device("one", "gpios = <&gpio 1 5 0>;") + &two
    };
    warns(&board(1), "gpio-conflict", "GPIO 1:5");
    quiet(&board(2));
}

#[test]
fn a_connector_is_followed_to_its_controller() {
    let header = "header: header { #gpio-cells = <2>; gpio-map-mask = <0xff 0>;
        gpio-map = <0 0 &gpio 9 0>, <1 0 &gpio 5 0>, <2 0 &header 2 0>; };";
    let board = |line| {
        let two = device("two", &format!("gpios = <&header {line} 1>;"));
        [GPIO, header, &device("one", RESET), &two].concat()
    };
    warns(&board(1), "gpio-conflict", "GPIO 5 of `gpio`");
    quiet(&board(0));
    quiet(&board(2));
}

#[test]
fn what_linux_shares_is_no_conflict() {
    let pair = |bus: &str, members: &str| {
        let part = |n| {
            format!(r#"p{n}: part@{n} {{ compatible = "x,p"; reg = <{n}>; {RESET} {members} }};"#)
        };
        GPIO.to_owned() + &device(bus, &format!("{BUS} {} {}", part(1), part(2)))
    };
    quiet(&(GPIO.to_owned() + &regulator("a") + &regulator("b")));
    quiet(&(with_hog() + &regulator("a")));
    quiet(&(GPIO.to_owned() + &device("one", &format!("{RESET} reset-gpio = <&gpio 5 0>;"))));
    quiet(&pair("i2c", "#sound-dai-cells = <0>;"));
    quiet(&pair("usb", "peer-hub = <&p2>;"));
    quiet(&pair("i2c", "").replacen("x,p", "x,q", 1));
    quiet(&pair("mdio", "").replace("reset-", "coma-mode-"));
    warns(&pair("i2c", ""), "gpio-conflict", "`part@2` and `part@1`");
}

#[test]
fn a_line_is_within_its_controllers_count() {
    for (compatible, count) in [(r#""x,gpio"; ngpios = <20>"#, 20), (r#""nxp,pca9555""#, 16)] {
        let board = |line: u32| {
            let user = device("one", &format!("gpios = <&gpio {line} 0>;"));
            GPIO.replace(r#""x,gpio""#, compatible) + &user
        };
        warns(&board(count), "gpio-out-of-range", &format!("whose last is {}", count - 1));
        quiet(&board(count - 1));
    }
    quiet(&(GPIO.to_owned() + &device("one", "gpios = <&gpio 500 0>;")));
}

#[test]
fn an_stm32_bank_has_sixteen_lines_whatever_its_package() {
    let bank = GPIO.replace("};", r#"st,bank-name = "GPIOA"; ngpios = <8>; };"#);
    let board = |line: u32| {
        let user = device("one", &format!("gpios = <&gpio {line} 0>;"));
        format!(r#"pinctrl {{ compatible = "st,stm32mp135-pinctrl"; {bank} }}; {user}"#)
    };
    quiet(&board(15));
    warns(&board(16), "gpio-out-of-range", "whose last is 15");
}
