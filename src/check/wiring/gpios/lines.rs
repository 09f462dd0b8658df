//! How many lines a GPIO controller has.

use crate::check::wiring::devices::{Devices, Site};
use crate::tree::NodeId;

/// The common property, and those of vendors.
const COUNTS: [&str; 4] = ["ngpios", "ti,ngpio", "snps,nr-gpios", "nr-gpios"];

/// Controllers whose nodes need not say, with their `compatible` strings.
static FIXED: &[(u32, &[&str])] = &[
    (4, &["nxp,pca9536", "nxp,pca9537"]),
    (8, &["arm,pl061", "nxp,pca9534", "nxp,pca9538", "nxp,pca9554", "nxp,pca9557"]),
    (8, &["nxp,pcal6408", "nxp,pcf8574", "nxp,pcf8574a", "ti,tca6408", "ti,tca9554"]),
    (8, &["microchip,mcp23008"]),
    (16, &["nxp,pca9535", "nxp,pca9539", "nxp,pca9555", "nxp,pcal6416", "nxp,pcf8575"]),
    (16, &["ti,tca6416", "ti,tca9539", "microchip,mcp23017"]),
    (24, &["nxp,pcal6524", "ti,tca6424"]),
    (32, &["fsl,imx35-gpio", "fsl,imx7ulp-gpio", "fsl,imx8ulp-gpio", "fsl,vf610-gpio"]),
    (32, &["rockchip,gpio-bank", "ti,omap2-gpio", "ti,omap3-gpio", "ti,omap4-gpio"]),
];

/// The count, which is not 0, and the line that gives it.
pub fn count<'t>(devices: &Devices<'t>, controller: NodeId) -> Option<(u32, Site<'t>)> {
    // A bank has 16 lines. Its `ngpios` counts those that the package has, which may have gaps.
    if let Some(bank) = devices.site(controller, "st,bank-name") {
        let parent = devices.tree[controller].parent()?;
        return devices.is_of_family(parent, &["st,stm32"]).then_some((16, bank));
    }
    // Their `ngpios` counts pairs of an input and an output.
    if devices.compatible(controller).any(|name| name.contains("sgpio")) {
        return None;
    }
    if let Some(stated) = COUNTS.iter().find_map(|name| devices.site(controller, name)) {
        return Some((stated.property.value.as_cell().filter(|&count| count > 0)?, stated));
    }
    let known = |name| FIXED.iter().find(|row| row.1.contains(&name));
    let &(count, _) = devices.compatible(controller).find_map(known)?;
    Some((count, devices.site(controller, "compatible")?))
}
