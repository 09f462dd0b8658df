//! Labels that U-Boot passes over, but another loader takes at their word.

use super::context::Context;
use crate::content::ImageType;
use crate::diagnostic::Rule;
use crate::tree::Value;

pub fn address_cells(context: &mut Context) {
    let declared = context.tree.root().cell("#address-cells");
    let wanted @ (1 | 2) = u64::from(declared.unwrap_or(1)) else { return };
    let said = declared.map_or("the root has no `#address-cells`".into(), |count| {
        format!("`#address-cells` is {count}")
    });
    let width = if wanted == 1 { "two cells" } else { "one cell" };
    for image in context.images() {
        let cells = |property: &str| image.node.value(property).map_or(0, Value::len) / 4;
        let mut addresses = [("load", image.load()), ("entry", image.entry())].into_iter();
        let Some((property, Some(address))) =
            addresses.find(|(property, address)| address.is_some() && cells(property) != wanted)
        else {
            continue;
        };
        let help = match wanted {
            1 if address > u32::MAX.into() => {
                "set `#address-cells = <2>;` in the root, and write every address as two cells"
                    .into()
            }
            1 => format!("write `{property} = <{address:#x}>;`"),
            _ => format!("write `{property} = <0x0 {address:#x}>;`"),
        };
        let problem = format!("has {width} in `{property}`, but {said}");
        context.add(context.about(Rule::AddressCells, image, property, problem).help(help));
    }
}

pub fn compressed_ramdisk(context: &mut Context) {
    for image in context.images().filter(|image| image.kind() == Some(ImageType::Ramdisk)) {
        let Some(compression) = image.packing() else { continue };
        let problem = format!(
            "is a ramdisk with compression `{}`, which U-Boot never undoes",
            compression.name()
        );
        let help = "write `compression = \"none\";`, and leave the file as it is: Linux unpacks it";
        context
            .add(context.about(Rule::CompressedRamdisk, image, "compression", problem).help(help));
    }
}
