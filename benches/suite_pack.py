"""Packing Debian's arm64 kernel with the DTB of every arm64 board in Linux 6.12, and alone."""

import shlex

from measure import Bench
from sources import LOAD, debian

PACK = f"mkfit pack --kernel Image --dtb dtbs --compress gzip --load {LOAD} -o ours.itb"
GZIP = "gzip -nkf Image; find dtbs -name '*.dtb' -exec gzip -nkf {} +"
# With this many DTBs, `-f auto` is mkimage's quickest way: an .its takes three times as long.
MKIMAGE = (
    f"mkimage -f auto -A arm64 -O linux -T kernel -C gzip -a {LOAD} -e {LOAD} -d Image.gz"
    " $(find dtbs -name '*.dtb.gz' -printf '-b %p ') theirs.itb"
)


def prepare(bench: Bench) -> int:
    """Copies the kernel, compiles the boards into dtbs/, and counts them."""
    linux = bench.corpus("linux", "6.12")
    kernel, _ = debian(bench)
    sources = shlex.quote(str(linux / "arch/arm64/boot/dts"))
    includes = shlex.quote(str(linux / "scripts/dtc/include-prefixes"))
    bench.shell(f"cp {shlex.quote(str(kernel))} Image; rm -rf dtbs")
    bench.shell(f"mkfit compile $(find {sources} -name '*.dts') -I {includes} -b 0 --out-dir dtbs")
    return len(list((bench.folder / "dtbs").rglob("*.dtb")))


def run(bench: Bench) -> None:
    job = f"pack the arm64 kernel and {prepare(bench):,} DTBs, gzip"
    ours = bench.time(PACK)
    bench.faster(job, ours, "gzip, then mkimage -f auto", bench.time(f"{GZIP}; {MKIMAGE}", runs=3), 3)
    bench.size(job, "ours.itb", "gzip, mkimage", "theirs.itb", 0.02)
    bench.memory(f"{job}: memory", ours, 128)

    # Each at the level that gives mkfit's size. lzop's default is far quicker, and a quarter larger.
    for compression, tool in [("lzo", "lzop -7"), ("bzip2", "pbzip2 -9")]:
        job = f"pack the kernel alone, {compression}"
        pack = f"mkfit pack --kernel Image --load {LOAD} --compress {compression} -o ours.itb"
        ours, peer = bench.in_turn([pack, f"{tool} -c Image >theirs"], 7)
        bench.faster(job, ours, tool, peer, 1)
        bench.size(job, "ours.itb", tool, "theirs", 0.005)
