//! The processors that a DTB describes.

use super::{Arch, Processor};
use crate::tree::{Node, Tree};

/// All other Cortex-A cores have 64 bits.
const CORTEX_A_OF_32_BITS: [&str; 8] = ["5", "7", "8", "9", "12", "15", "17", "32"];
/// How the names of each architecture's cores begin.
const CORES: [(Arch, &[&str]); 4] = [
    (
        Arch::Arm,
        &[
            "arm,arm7",
            "arm,arm9",
            "arm,arm1",
            "arm,cortex-m",
            "brcm,brahma-b15",
            "faraday,fa",
            "marvell,feroceon",
            "marvell,pj4",
            "marvell,sheeva",
            "marvell,xscale",
            "qcom,krait",
            "qcom,scorpion",
        ],
    ),
    (
        Arch::Arm64,
        &[
            "arm,armv8",
            "arm,cortex-a",
            "arm,cortex-x",
            "arm,neoverse",
            "apm,",
            "apple,",
            "brcm,brahma-b53",
            "cavium,thunder",
            "nvidia,tegra1",
            "qcom,kryo",
            "qcom,oryon",
        ],
    ),
    (Arch::Mips, &["mips,", "mti,", "img,mips", "brcm,bmips", "ingenic,xburst", "cavium,octeon"]),
    (Arch::Powerpc, &["PowerPC,"]),
];

/// Each kind of core. Empty if one of them is unknown, since that one might run anything.
pub(super) fn processors(tree: &Tree) -> Vec<Processor> {
    let mut kinds = Vec::new();
    for core in cores(tree) {
        let Some(kind) = identify(core) else { return Vec::new() };
        if !kinds.contains(&kind) {
            kinds.push(kind);
        }
    }
    kinds
}

/// The architecture of the DTB's processor, for the two whose flat kernels have no header.
pub fn processor(tree: &Tree) -> Option<Arch> {
    let mut arches = cores(tree).filter_map(identify).map(|core| core.arch);
    arches.find(|arch| matches!(arch, Arch::Mips | Arch::Powerpc))
}

/// `/cpus` also holds caches, idle states and a map.
fn cores(tree: &Tree) -> impl Iterator<Item = &Node> {
    let children = tree.find("/cpus").map_or(&[][..], |cpus| tree[cpus].children());
    children.iter().map(|&child| &tree[child]).filter(|node| {
        node.base_name() == "cpu"
            || node.string("device_type") == Some("cpu")
            || identify(node).is_some()
    })
}

fn identify(core: &Node) -> Option<Processor> {
    let isa = core.string("riscv,isa-base").or_else(|| core.string("riscv,isa"));
    if let Some(isa) = isa {
        let bits = isa.get(2..4).and_then(|digits| digits.parse().ok());
        return Some(Processor { arch: Arch::Riscv, bits });
    }
    core.strings("compatible").chain([core.name.as_str()]).find_map(arch_of).map(Processor::new)
}

fn arch_of(name: &str) -> Option<Arch> {
    if name == "riscv" {
        return Some(Arch::Riscv);
    }
    if name.strip_prefix("arm,cortex-a").is_some_and(|model| CORTEX_A_OF_32_BITS.contains(&model)) {
        return Some(Arch::Arm);
    }
    let is_listed = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    CORES.iter().find(|(_, starts)| is_listed(starts)).map(|&(arch, _)| arch)
}
