//! Bus addresses, registers, reserved regions and partitions.

use crate::{device, quiet, warns, BUS, CELLS};

fn at(name: &str, address: u32) -> String {
    device(&format!("{name}@{address:x}"), &format!("reg = <{address}>;"))
}

fn block(name: &str, address: u32, size: u32, members: &str) -> String {
    device(&format!("{name}@{address:x}"), &format!("reg = <{address} {size}>; {members}"))
}

#[test]
fn a_bus_has_one_device_at_each_address() {
    let bus = |name, devices: [String; 2]| device(name, &(BUS.to_owned() + &devices.concat()));
    warns(&bus("i2c", [at("a", 0x50), at("b", 0x50)]), "bus-address-conflict", "address 0x50");
    warns(&bus("spi", [at("a", 1), at("b", 1)]), "bus-address-conflict", "chip select 1");
    quiet(&bus("i2c", [at("a", 0x50), at("b", 0x51)]));
    quiet(&bus("i2c", [at("a", 0x50), at("b", 0x50).replace("};", r#"status = "disabled"; };"#)]));
}

#[test]
fn a_device_ahead_of_a_mux_is_on_each_channel() {
    let channel = |n| format!("i2c@{n} {{ reg = <{n}>; {BUS} {} }};", at("b", 0x50));
    let channels = channel(0) + &channel(1);
    let mux =
        format!(r#"mux@70 {{ compatible = "nxp,pca9548"; reg = <0x70>; {BUS} {channels} }};"#);
    quiet(&device("i2c", &format!("{BUS} {mux}")));
    let found = crate::findings(&device("i2c", &format!("{BUS} {} {mux}", at("a", 0x50))));
    assert_eq!(
        found,
        ["bus-address-conflict: `b@50` and `a@50` both have address 0x50 on `i2c`"; 2]
    );
}

#[test]
fn registers_are_compared_as_the_cpu_sees_them() {
    let first = block("a", 0x1000, 0x2000, "");
    let behind = |ranges| device("bus", &format!("{CELLS} {ranges} {}", block("b", 0, 0x100, "")));
    for second in [
        block("b", 0x1000, 0x100, ""),
        block("b", 0x2000, 0x100, ""),
        block("b", 0x2800, 0x1000, ""),
        behind("ranges = <0 0x2000 0x1000>;"),
    ] {
        warns(&(first.clone() + &second), "register-overlap", "with `a@1000`");
    }
    for second in [block("b", 0x3000, 0x100, ""), behind("ranges = <0 0x8000 0x1000>;"), behind("")]
    {
        quiet(&(first.clone() + &second));
    }
}

#[test]
fn parts_of_one_block_may_overlap() {
    let first = block("a", 0x1000, 0x2000, "");
    for second in [
        block("b", 0x1004, 4, ""),
        block("mdio", 0x2000, 0x100, ""),
        block("b", 0x2000, 0x100, "#clock-cells = <0>;"),
        r#"b@2000 { compatible = "syscon"; reg = <0x2000 0x100>; };"#.into(),
        device("b@8000", "reg = <0x8000 0x100>, <0x2000 4>;"),
    ] {
        quiet(&(first.clone() + &second));
    }
}

/// RAM is from 0x40000000 to 0x60000000.
fn reserved(regions: &str) -> String {
    format!(
        r#"memory@40000000 {{ device_type = "memory"; reg = <0x40000000 0x20000000>; }};
        reserved-memory {{ {CELLS} ranges; {regions} }};"#
    )
}

#[test]
fn reserved_regions_lie_apart() {
    let board =
        |second| reserved(&format!("a {{ reg = <0x40000000 0x2000>; }}; b {{ {second} }};"));
    warns(&board("reg = <0x40001000 0x2000>;"), "reserved-overlap", "0x40001000..0x40002000");
    quiet(&board("reg = <0x40002000 0x2000>;"));
    quiet(&board(r#"reg = <0x40001000 0x2000>; status = "disabled";"#));
}

#[test]
fn a_reserved_region_lies_in_ram_unless_it_is_another_memory() {
    let board = |members| reserved(&format!("a {{ {members} }};"));
    for members in [
        "reg = <0x5ffff000 0x2000>;",
        "reg = <0x3ffff000 0x2000>;",
        "reg = <0x70000000 0x1000>; no-map;",
        "reg = <0x10000000 0x1000>; reusable;",
        "reg = <0x10000000 0x2000000>; no-map;",
    ] {
        warns(&board(members), "reserved-outside-ram", "RAM at 0x40000000..0x60000000");
    }
    quiet(&board("reg = <0x5ffff000 0x1000>; no-map;"));
    quiet(&board("reg = <0x10000000 0x40000>; no-map;"));
    quiet(&board("reg = <0x70000000 0x1000>;"));
}

fn flash(compatible: &str, ranges: &[(u32, u32)]) -> String {
    let partition =
        |(n, (start, size)): (usize, &(u32, u32))| format!("p{n} {{ reg = <{start} {size}>; }};");
    let partitions: String = ranges.iter().enumerate().map(partition).collect();
    let table =
        format!(r#"partitions {{ compatible = "fixed-partitions"; {CELLS} {partitions} }};"#);
    format!(r#"flash {{ compatible = "{compatible}"; {table} }};"#)
}

#[test]
fn partitions_lie_apart_unless_one_is_a_view_of_others() {
    for ranges in [[(0, 8), (4, 8)], [(0, 8), (0, 8)], [(0, 16), (4, 4)]] {
        warns(&flash("x,flash", &ranges), "partition-overlap", "`p1`");
    }
    quiet(&flash("x,flash", &[(0, 8), (8, 8)]));
    quiet(&flash("x,flash", &[(0, 16), (8, 8)]));
    quiet(&flash("x,flash", &[(0, 16), (2, 4), (6, 4)]));
}

#[test]
fn a_partition_ends_within_its_flash() {
    for (compatible, size) in [("winbond,w25q128", 16 << 20), ("mxicy,mx25l6405d", 8 << 20)] {
        warns(
            &flash(compatible, &[(1, size)]),
            "partition-outside-flash",
            &format!("at {size:#x}"),
        );
        quiet(&flash(compatible, &[(0, size)]));
    }
    // Its digits are no size.
    quiet(&flash("spansion,s25fl164k", &[(0, 8 << 20)]));
    let mapped = |size| flash("cfi-flash", &[(0, size)]).replacen(';', "; reg = <0 0x1000>;", 1);
    warns(&mapped(0x1001), "partition-outside-flash", "at 0x1000");
    quiet(&mapped(0x1000));
}
