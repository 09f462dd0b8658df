//! How the images of one configuration share RAM.

use std::collections::HashMap;
use std::ops::Range;

use super::content::Board;
use super::context::Context;
use super::memory_map::{overlap, physical, MemoryMap, Region};
use crate::diagnostic::{listed, Finding, Result, Rule, Severity};
use crate::fit::Role;

/// A region is compared with this many later ones, so that a hostile image cannot take quadratic time.
const MOST_NEIGHBOURS: usize = 64;
/// Finding a free address takes time too.
const MOST_SUGGESTIONS: usize = 64;

fn span(range: &Range<u64>) -> String {
    format!("{:#x}..{:#x}", range.start, range.end)
}

fn fit_range(context: &Context, map: &MemoryMap) -> Option<Range<u64>> {
    // U-Boot's own load address says nothing about where SPL reads its image.
    let start = match context.fit.first(map.configuration, Role::Kernel) {
        Some(kernel) => physical(kernel.arch(), context.target.fit_address()?),
        None => context.target.fit_address?,
    };
    Some(start..start.saturating_add(context.subject.size?))
}

/// A finding at a region's `load`, with an address that would fit.
fn misplaced(
    context: &Context,
    rule: &'static Rule,
    map: &MemoryMap,
    region: &Region,
    problem: String,
    earlier: usize,
) -> Finding {
    let free = (earlier < MOST_SUGGESTIONS)
        .then(|| map.free_address(region, &context.contents, fit_range(context, map)))
        .flatten();
    let moves = if region.image.entry().is_some() { "`load` and `entry`" } else { "`load`" };
    let help = free.map(|address| {
        format!("{address:#x} is free: move {moves} of `{}` there", region.image.name)
    });
    context.about(rule, region.image, "load", problem).maybe_help(help)
}

/// A zImage takes the 128 MiB boundary below itself for the start of RAM, and unpacks from there.
fn unpacked_range(kernel: &Region) -> Option<Range<u64>> {
    let footprint = kernel.zimage?;
    let ram = u64::from(u32::try_from(kernel.bytes.start).ok()? & 0xf800_0000);
    Some(ram + footprint.text_offset..ram + footprint.end())
}

pub static LOAD_OVERLAP: Rule = Rule::error(
    "load-overlap",
    "Two images of one configuration are loaded to the same RAM, counting their unpacked sizes and the size in the kernel's header. It is a warning for a DTB or a ramdisk in the kernel's BSS, which U-Boot usually moves; where a zImage unpacks itself or overlays grow a DTB; for an overlay, whose `load` only older releases use; and without a kernel, since some SPL images overlap on purpose.",
)
.console("ERROR: image is not a fdt - must RESET the board to recover.");

pub fn load_overlap(context: &mut Context) -> Result<()> {
    let mut seen = HashMap::new();
    for map in context.maps.clone().iter() {
        for (kernel, unpacked) in map
            .regions
            .iter()
            .filter(|region| region.role == Role::Kernel)
            .take(1)
            .filter_map(|region| Some((region, unpacked_range(region)?)))
        {
            let is_hit = |other: &&Region| {
                other.role != Role::Kernel
                    && overlap(&other.bytes, &unpacked)
                    && !overlap(&other.bytes, &kernel.bytes)
            };
            for other in map.regions.iter().filter(is_hit).take(MOST_NEIGHBOURS) {
                context.add_shared(
                    &mut seen,
                    (kernel.role, unpacked.end, other.role, other.bytes.start, false),
                    map.configuration,
                    |context| {
                        let problem = format!(
                            "is loaded to {}, where the zImage `{}` unpacks itself: {}",
                            span(&other.bytes),
                            kernel.image.name,
                            span(&unpacked)
                        );
                        let help = format!(
                            "load it at {:#x} or above",
                            (unpacked.end + kernel.image.size()).next_multiple_of(16 << 20)
                        );
                        context
                            .about(&LOAD_OVERLAP, other.image, "load", problem)
                            .with_severity(Severity::Warning)
                            .help(help)
                    },
                );
            }
        }
        for (index, low) in map.regions.iter().enumerate() {
            for high in map.regions[index + 1..]
                .iter()
                .take(MOST_NEIGHBOURS)
                .take_while(|high| high.bytes.start < low.end)
            {
                // Overlays are loaded and applied one at a time.
                if high.bytes.is_empty() || (low.is_overlay && high.is_overlay) {
                    continue;
                }
                let in_bss = !overlap(&low.bytes, &high.bytes);
                // A base grows by less than its overlays' size, so that too may go well.
                let is_moved = in_bss
                    && (matches!(high.role, Role::Fdt | Role::Ramdisk) || low.role == Role::Fdt);
                let has_overlay = low.is_overlay || high.is_overlay;
                let stops = map.configuration.has_kernel() && !is_moved && !has_overlay;
                let (stays, moves) =
                    if high.role == Role::Kernel { (high, low) } else { (low, high) };
                let (key, earlier) = (
                    (stays.role, stays.bytes.start, moves.role, moves.bytes.start, stops),
                    seen.len(),
                );
                context.add_shared(&mut seen, key, map.configuration, |context| {
                    let place = match in_bss && stays.role == Role::Kernel {
                        true => format!(
                            "in the BSS of `{}`, which by its header takes {}",
                            stays.image.name,
                            span(&(stays.bytes.start..stays.end))
                        ),
                        false if in_bss && stays.role == Role::Fdt => format!(
                            "where `{}` grows as its overlays are applied, up to {:#x}",
                            stays.image.name, stays.end
                        ),
                        false => format!("over `{}` at {}", stays.image.name, span(&stays.bytes)),
                    };
                    let unpacked = if stays.image.packing().is_some() && !in_bss {
                        " once unpacked"
                    } else {
                        ""
                    };
                    misplaced(
                        context,
                        &LOAD_OVERLAP,
                        map,
                        moves,
                        format!("is loaded to {}, {place}{unpacked}", span(&moves.bytes)),
                        earlier,
                    )
                    .with_severity(if stops {
                        Severity::Error
                    } else {
                        Severity::Warning
                    })
                });
            }
        }
    }
    Ok(())
}

pub static OVERWRITES_FIT: Rule = Rule::error(
    "overwrites-fit",
    "An image is loaded onto the FIT's own place in RAM, while U-Boot still reads from it. mkfit knows that place from --fit-address, or from CONFIG_SYS_LOAD_ADDR with --uboot-config.",
)
.console("ERROR: new format image overwritten - must RESET the board to recover");

pub fn overwrites_fit(context: &mut Context) -> Result<()> {
    let mut seen = HashMap::new();
    for map in context.maps.clone().iter() {
        let Some(fit) = fit_range(context, map) else { continue };
        for region in map.regions.iter().filter(|region| overlap(&region.bytes, &fit)) {
            let earlier = seen.len();
            context.add_shared(
                &mut seen,
                (region.role, region.bytes.start),
                map.configuration,
                |context| {
                    let problem = format!(
                        "is loaded to {}, over the FIT itself at {}",
                        span(&region.bytes),
                        span(&fit)
                    );
                    misplaced(context, &OVERWRITES_FIT, map, region, problem, earlier)
                        .help("or load the FIT elsewhere, and say where with --fit-address")
                        .with_severity(if region.is_overlay {
                            Severity::Warning
                        } else {
                            Severity::Error
                        })
                },
            );
        }
    }
    Ok(())
}

/// Calls `judge` on each placed image of each configuration that has a kernel and a DTB.
fn against_board(
    context: &mut Context,
    rule: &'static Rule,
    judge: impl Fn(&Region, &Board, &str) -> Option<String>,
) {
    let (mut seen, contents) = (HashMap::new(), context.contents.clone());
    for map in context.maps.clone().iter().filter(|map| map.configuration.has_kernel()) {
        let Some((base, board)) =
            map.base.and_then(|base| Some((base, contents[&base.id].board()?)))
        else {
            continue;
        };
        for region in map.regions.iter().take(MOST_NEIGHBOURS) {
            if let Some(problem) = judge(region, board, base.name) {
                let earlier = seen.len();
                context.add_shared(
                    &mut seen,
                    (region.role, region.bytes.start),
                    map.configuration,
                    |context| misplaced(context, rule, map, region, problem, earlier),
                );
            }
        }
    }
}

pub static OUTSIDE_MEMORY: Rule = Rule::warning(
    "outside-memory",
    "An image is loaded outside the RAM that its configuration's DTB declares. The copy faults, unless that memory node is a placeholder which U-Boot corrects, or the address is SRAM.",
)
.console("\"Synchronous Abort\" handler, esr 0x96000050");

pub fn outside_memory(context: &mut Context) -> Result<()> {
    against_board(context, &OUTSIDE_MEMORY, |region, board, dtb| {
        let holds =
            |range: &Range<u64>| range.start <= region.bytes.start && region.end <= range.end;
        let is_set_aside =
            region.role == Role::Loadable && board.reserved.iter().any(|(_, range)| holds(range));
        (!board.memory.is_empty() && !board.memory.iter().any(holds) && !is_set_aside).then(|| {
            let (own, banks) =
                (span(&(region.bytes.start..region.end)), listed(board.memory.iter().map(span), 4));
            format!("has a `load` that puts it at {own}, outside the memory of `{dtb}`: {banks}")
        })
    });
    Ok(())
}

pub static IN_RESERVED_MEMORY: Rule = Rule::warning(
    "in-reserved-memory",
    "A kernel, a DTB or a ramdisk is loaded into memory that the DTB reserves, where secure firmware or a coprocessor may live. Loadables are exempt: that memory is often reserved for them.",
);

pub fn in_reserved_memory(context: &mut Context) -> Result<()> {
    against_board(context, &IN_RESERVED_MEMORY, |region, board, dtb| {
        let own = region.bytes.start..region.end;
        let (name, range) = board.reserved.iter().find(|(_, range)| overlap(range, &own))?;
        matches!(region.role, Role::Kernel | Role::Fdt | Role::Ramdisk).then(|| {
            format!(
                "has a `load` that puts it at {}, in the reserved memory `{name}` of `{dtb}`: {}",
                span(&own),
                span(range)
            )
        })
    });
    Ok(())
}
