"""Packing Debian's arm64 kernel with the DTB of every arm64 board in Linux 6.12, all compressed."""

import shlex

from measure import Bench

LOAD = "0x40400000"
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
    kernel = bench.corpus("netboot", "arm64") / "text/debian-installer/arm64/linux"
    sources = shlex.quote(str(linux / "arch/arm64/boot/dts"))
    includes = shlex.quote(str(linux / "scripts/dtc/include-prefixes"))
    bench.shell(f"cp {shlex.quote(str(kernel))} Image; rm -rf dtbs")
    bench.shell(f"mkfit compile $(find {sources} -name '*.dts') -I {includes} -b 0 --out-dir dtbs")
    return len(list((bench.folder / "dtbs").rglob("*.dtb")))


def run(bench: Bench) -> None:
    job = f"pack the arm64 kernel and {prepare(bench):,} DTBs, gzip"
    ours = bench.time(PACK)
    bench.faster(job, ours, "gzip, then mkimage -f auto", bench.time(f"{GZIP}; {MKIMAGE}", runs=3), 3)
    our_size, their_size = ((bench.folder / name).stat().st_size for name in ("ours.itb", "theirs.itb"))
    excess = our_size / their_size - 1
    sizes = f"{our_size / 2**20:.2f} MiB", f"gzip, mkimage: {their_size / 2**20:.2f} MiB"
    bench.row(f"{job}: size", *sizes, f"{excess:+.1%}", "at most +2%", excess <= 0.02)
    bench.memory(f"{job}: memory", ours, 128)
