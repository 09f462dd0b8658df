//! Each image's own addresses and size.

use super::context::Context;
use super::memory_map::kernel_alignment;
use crate::boot::kernel::Format;
use crate::boot::{Arch, ImageType, Os};
use crate::diagnostic::{size, Result, Rule};
use crate::fit::format::DATA;
use crate::fit::{Image, Role};
use crate::tree::Value;

fn is_noload(image: Image) -> bool {
    image.kind() == Some(ImageType::KernelNoload)
}

pub static ADDRESS_CELLS: Rule = Rule::warning(
    "address-cells",
    "`load` or `entry` has another width than the root's `#address-cells` says. U-Boot goes by the property's own length, but a loader that follows the specification misreads it.",
);

pub fn address_cells(context: &mut Context) -> Result<()> {
    let declared = context.tree.root().cell("#address-cells");
    let wanted = u64::from(declared.unwrap_or(1));
    for image in context.images().filter(|_| matches!(wanted, 1 | 2)) {
        let cells = |property: &str| image.node.value(property).map_or(0, Value::len) / 4;
        let addresses = [("load", image.load()), ("entry", image.entry())];
        if let Some((property, Some(address))) = addresses
            .into_iter()
            .find(|(property, address)| address.is_some() && cells(property) != wanted)
        {
            let said = declared.map_or("the root has no `#address-cells`".into(), |count| {
                format!("`#address-cells` is {count}")
            });
            let help = match wanted {
                1 if address > u32::MAX.into() => {
                    "set `#address-cells = <2>;` in the root, and write every address as two cells"
                        .into()
                }
                1 => format!("write `{property} = <{address:#x}>;`"),
                _ => format!("write `{property} = <0x0 {address:#x}>;`"),
            };
            let width = if wanted == 1 { "two cells" } else { "one cell" };
            context.add(
                context
                    .about(
                        &ADDRESS_CELLS,
                        image,
                        property,
                        format!("has {width} in `{property}`, but {said}"),
                    )
                    .help(help),
            );
        }
    }
    Ok(())
}

pub static ADDRESS_TOO_WIDE: Rule = Rule::error(
    "address-too-wide",
    "A kernel for a 32-bit processor is placed past 4 GiB, which its U-Boot cannot address.",
)
.console("Unsupported load address size");

pub fn address_too_wide(context: &mut Context) -> Result<()> {
    for image in context.images().filter(|&image| image.is_kernel() && !is_noload(image)) {
        let content = context.content(image);
        let arch = content.kernel().and_then(|kernel| kernel.arch).or(image.arch());
        let end = image.load().map(|load| load.saturating_add(content.size.unwrap_or(0)));
        if let Some(end) = end.filter(|&end| {
            end > 1 << 32
                && matches!(
                    arch,
                    Some(Arch::Arm | Arch::M68k | Arch::Nios2 | Arch::Sh | Arch::Xtensa)
                )
        }) {
            context.add(context.about(
                &ADDRESS_TOO_WIDE,
                image,
                "load",
                format!("is a 32-bit kernel, but its `load` makes it end at {end:#x}"),
            ));
        }
    }
    Ok(())
}

pub static ENTRY_OUTSIDE: Rule = Rule::error(
    "entry-outside",
    "`entry` lies outside the image, so the processor jumps to memory that holds no code. For anything but Linux it may be a virtual address, and is a warning; so is an entry inside an Image or a zImage, past its first byte. The `entry` of a kernel_noload counts from the image's start.",
)
.console("\"Synchronous Abort\" handler, esr 0x02000000");

pub fn entry_outside(context: &mut Context) -> Result<()> {
    for image in context.images() {
        let is_started = context.is_started(image);
        let (Some(load), Some(entry), Some(length @ 1..)) =
            (image.load(), image.entry(), context.content(image).size)
        else {
            continue;
        };
        let start = if is_noload(image) { 0 } else { load };
        // MIPS names one byte by several addresses, and x86 starts in its setup code.
        let mask = if matches!(image.arch(), Some(Arch::Mips | Arch::Mips64)) {
            0x1fff_ffff
        } else {
            u64::MAX
        };
        let is_x86 = matches!(image.arch(), Some(Arch::X86 | Arch::X86_64));
        let is_run = is_started || (context.has_role(image, Role::Firmware) && entry != 0);
        let (offset, format) = (
            entry.wrapping_sub(start) & mask,
            context.content(image).kernel().map(|kernel| kernel.format),
        );
        if is_started
            && (1..length).contains(&offset)
            && matches!(format, Some(Format::ZImage | Format::Arm64Image | Format::RiscvImage))
        {
            let finding = context.about(
                &ENTRY_OUTSIDE,
                image,
                "entry",
                format!(
                    "has its entry {offset:#x} bytes past its start, where such a kernel has none"
                ),
            );
            context.add_graded(false, finding.help(format!("set `entry` to {start:#x}")));
        } else if is_run && !is_x86 && offset >= length {
            let problem = format!(
                "has its entry at {entry:#x}, outside its own bytes at {start:#x}..{:#x}",
                start.saturating_add(length)
            );
            let finding = context
                .about(&ENTRY_OUTSIDE, image, "entry", problem)
                .help(format!("a raw kernel starts at its first byte: set `entry` to {start:#x}"));
            context.add_graded(
                is_started && !is_noload(image) && image.os() == Some(Os::Linux),
                finding,
            );
        }
    }
    Ok(())
}

pub static MISALIGNED_LOAD: Rule = Rule::warning(
    "misaligned-load",
    "An arm64 or RISC-V kernel must lie at a multiple of 2 MiB plus its text offset, and a DTB at a multiple of 8. A new U-Boot moves them, an older one does not. A kernel that is not even on an instruction boundary is an error.",
)
.console("Kernel image misaligned at boot");

pub fn misaligned_load(context: &mut Context) -> Result<()> {
    for image in context.images() {
        let Some(load) = image.load() else { continue };
        let (unit, offset) = match image.kind() {
            Some(ImageType::Kernel) => kernel_alignment(image, context.content(image)),
            Some(ImageType::FlatDt) => (8, 0),
            _ => continue,
        };
        let excess = load.wrapping_sub(offset) % unit;
        if excess != 0 {
            let plus = if offset == 0 {
                String::new()
            } else {
                format!(" plus its text offset of {offset:#x}")
            };
            let unit_name = if unit < 1024 { format!("{unit} bytes") } else { size(unit) };
            let finding = context.about(
                &MISALIGNED_LOAD,
                image,
                "load",
                format!("has `load` {load:#x}, which is not a multiple of {unit_name}{plus}"),
            );
            let better = load.checked_add(unit - excess).map(|next| format!("use {next:#x}"));
            context.add_graded(
                image.is_kernel() && load % 4 != 0 && image.arch() != Some(Arch::Riscv),
                finding.maybe_help(better),
            );
        }
    }
    Ok(())
}

pub static KERNEL_TOO_LARGE: Rule = Rule::warning(
    "kernel-too-large",
    "The unpacked kernel passes U-Boot's CONFIG_SYS_BOOTM_LEN. Its default is 128 MiB for arm64, PowerPC and RISC-V, 16 MiB for x86 and 8 MiB elsewhere, and boards change it. With --bootm-len or --uboot-config the limit is known, and passing it is an error.",
)
.console("Image too large: increase CONFIG_SYS_BOOTM_LEN");

pub fn kernel_too_large(context: &mut Context) -> Result<()> {
    let known = context.target.bootm_len();
    for image in context.images() {
        let usual = match image.arch() {
            Some(Arch::Arm64 | Arch::Powerpc | Arch::Riscv) => 128 << 20,
            Some(Arch::X86 | Arch::X86_64) => 16 << 20,
            _ => 8 << 20,
        };
        let (limit, is_copied) =
            (known.unwrap_or(usual), !is_noload(image) || image.packing().is_some());
        if let Some(length) = context
            .content(image)
            .size
            .filter(|&length| length > limit && is_copied && context.is_started(image))
        {
            let whose = if known.is_some() { "this board's" } else { "U-Boot's usual" };
            let problem = format!(
                "takes {} once loaded, more than {whose} limit of {}",
                size(length),
                size(limit)
            );
            let help = "raise CONFIG_SYS_BOOTM_LEN; tell mkfit the board's value with --bootm-len or --uboot-config";
            context.add_graded(
                known.is_some(),
                context.about(&KERNEL_TOO_LARGE, image, DATA, problem).help(help),
            );
        }
    }
    Ok(())
}

pub static COMPRESSED_NOLOAD: Rule = Rule::warning(
    "compressed-noload",
    "Only a recent U-Boot finds room to unpack a kernel_noload: 2025.01 boots one, and 2023.01 does not. Give the kernel type `kernel` and an address, or store it uncompressed.",
)
.console("Bad Linux ARM64 Image magic!");

pub fn compressed_noload(context: &mut Context) -> Result<()> {
    for image in context.images().filter(|&image| is_noload(image) && image.packing().is_some()) {
        let finding = context.about(&COMPRESSED_NOLOAD, image, "compression", "is a compressed kernel_noload, which needs a recent U-Boot (2025.01 boots it, 2023.01 does not)");
        context.add(finding.help(
            "for an older U-Boot, give it type `kernel` and a load address (--load, with `pack`)",
        ));
    }
    Ok(())
}
