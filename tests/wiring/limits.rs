//! Trees that would make a careless rule panic, loop or take quadratic time.

use crate::support::{Run, Scratch};
use crate::{device, source, BUS, CELLS, GPIO};

const STATE: &str = r#"pinctrl-names = "default"; pinctrl-0 = <&a>;"#;

fn run(body: &str, command: &str) -> Run {
    let scratch = Scratch::new();
    scratch.write("board.dts", source(body));
    scratch.shell(&format!("timeout 120 mkfit {command} board.dts --format json"))
}

fn many(count: u32, one: impl Fn(u32) -> String) -> String {
    (0..count).map(one).collect()
}

#[test]
fn findings_end_at_a_thousand() {
    let same = |n| device(&format!("d{n}"), "reg = <0 0x1000>; gpios = <&gpio 1 0>;");
    let report = run(&(GPIO.to_owned() + &many(20_000, same)), "check").ok();
    assert_eq!(report.json()["findings"].as_array().unwrap().len(), 1000);
    report.says("further wiring");
}

#[test]
fn many_users_of_a_large_group_are_left_unchecked() {
    let pins = many(5000, |n| format!("{n} 0 "));
    let controller = device("mux", &format!("a: a {{ pinctrl-single,pins = <{pins}>; }};"));
    let body = controller + &many(5000, |n| device(&format!("d{n}"), STATE));
    for command in ["check", "inspect --pins"] {
        run(&body, command).ok().says("claim more than 200000");
    }
}

#[test]
fn circles_and_wild_counts_do_no_harm() {
    let huge = "0xffffffff";
    let body = [
        format!(
            "m: mux {{ i2c-parent = <&c>; c: i2c {{ {BUS} {} }}; }};",
            device("d@1", "reg = <1>;")
        ),
        device(
            "mux2",
            &format!("#pinctrl-cells = <{huge}>; a: a {{ pinctrl-single,pins = <1>; }};"),
        ),
        GPIO.replace("<2>", &format!("<{huge}>")).replace("};", "h { gpio-hog; gpios = <1>; }; };"),
        device("user", &format!("{STATE} gpios = <&gpio 1>; vdd-supply = <77>;")),
        device(
            "bus",
            &format!("#address-cells = <{huge}>; ranges = <1>; {}", device("d", "reg = <1>;")),
        ),
        format!("reserved-memory {{ {CELLS} r {{ reg = <{huge} {huge}>; }}; }};"),
    ];
    for command in ["check", "inspect --pins --gpios"] {
        run(&body.concat(), command).ok().omits("-conflict");
    }
}
