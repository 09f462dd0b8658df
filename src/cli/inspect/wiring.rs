//! `--pins` and `--gpios`: a table for each controller.

use serde_json::json;

use crate::cli::reply::{self, Reply};
use crate::cli::table::Table;
use crate::diagnostic::{printable, Report, Result};
use crate::ops::inspect::wiring::{self, ClaimInfo, GpioInfo, PinInfo, Request};

#[derive(clap::Args)]
#[group(id = "lists", conflicts_with_all = ["compatible", "UnpackArgs", "BoardArgs"])]
pub struct Args {
    /// List the pins that each enabled device claims; of an image, in --config or the default
    #[arg(long)]
    pins: bool,
    /// List the GPIOs that each enabled device claims, likewise
    #[arg(long)]
    gpios: bool,
}

impl Args {
    pub fn is_wanted(&self) -> bool {
        self.pins || self.gpios
    }
}

pub fn run(args: &Args, request: &Request, report: &mut Report) -> Result<Reply> {
    let tree = wiring::board(request, report)?;
    let (mut tables, mut fields) = (Vec::new(), json!({ "file": request.file.to_string_lossy() }));
    if args.pins {
        let pins = wiring::pins(&tree, report);
        let by_controller =
            pins.chunk_by(|one, next| one.claim.controller == next.claim.controller);
        tables.extend(by_controller.map(pin_table));
        if pins.is_empty() && report.unchecked().is_empty() {
            tables.push("No device claims a pin.\n".into());
        }
        fields["pins"] = json!(pins);
    }
    if args.gpios {
        let gpios = wiring::gpios(&tree);
        let by_controller =
            gpios.chunk_by(|one, next| one.claim.controller == next.claim.controller);
        tables.extend(by_controller.map(gpio_table));
        if gpios.is_empty() {
            tables.push("No device claims a GPIO.\n".into());
        }
        fields["gpios"] = json!(gpios);
    }
    Ok(Reply::new(tables.join("\n") + &reply::unchecked(report), fields))
}

fn pin_table(pins: &[PinInfo]) -> String {
    let mut table = Table::new(["Pin", "Device", "Group", "At", ""]);
    for PinInfo { pin, group, claim } in pins {
        let group = group.rsplit('/').next().unwrap_or_default();
        table.row([pin.clone(), claim.node.clone(), group.into(), place(claim), mark(claim)]);
    }
    format!("Pins of {}\n{}", printable(&pins[0].claim.controller), table.render())
}

fn gpio_table(gpios: &[GpioInfo]) -> String {
    let mut table = Table::new(["GPIO", "Name", "Device", "Property", "At", ""]);
    for GpioInfo { gpio, name, hog, claim } in gpios {
        table.row([
            gpio.iter().map(u32::to_string).collect::<Vec<_>>().join(":"),
            name.clone().unwrap_or_default(),
            claim.node.clone(),
            if *hog { "gpio-hog".into() } else { claim.property.clone() },
            place(claim),
            mark(claim),
        ]);
    }
    format!("GPIOs of {}\n{}", printable(&gpios[0].claim.controller), table.render())
}

/// Without its folder, which would fill the screen. A DTB has no lines.
fn place(claim: &ClaimInfo) -> String {
    let file = claim.file.rsplit('/').next().unwrap_or_default();
    claim.line.map(|line| format!("{file}:{line}")).unwrap_or_default()
}

fn mark(claim: &ClaimInfo) -> String {
    if claim.conflict { "<- conflict" } else { "" }.into()
}
