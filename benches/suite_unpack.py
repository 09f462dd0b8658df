"""Building with a compressed kernel, which mkfit unpacks to check it and mkimage does not."""

import shlex
from pathlib import Path

from measure import Bench, Timing
from sources import boards, debian, write_source

CLEAN = "rm -f out"
BUILD = "mkfit build image.its -o out"
# Each as Linux's build makes it, with the tools that only unpack it.
KERNELS = {
    "gzip": ("gzip -9n", ["igzip -t", "libdeflate-gzip -t"]),
    "lzma": ("xz --format=lzma", ["xz -t", "7zz t"]),
    "bzip2": ("bzip2 -9", ["lbzip2 -t", "pbzip2 -t", "7zz t"]),
}


def beside_fastest(bench: Bench, job: str, command: str, tools: list[str], file: Path, before: str = "") -> Timing:
    ours, *theirs = bench.in_turn([command, *(f"{tool} {shlex.quote(str(file))}" for tool in tools)], 9, before=before)
    tool, floor = min(zip(tools, theirs, strict=True), key=lambda entry: entry[1].seconds)
    bench.within(job, ours, tool, floor, 1.2)
    return ours


def run(bench: Bench) -> None:
    kernel, ramdisk = debian(bench)
    for compression, (compress, unpackers) in KERNELS.items():
        job, packed = f"build, {compression} kernel", Path(f"Image.{compression}")
        bench.shell(f"{compress} <{shlex.quote(str(kernel))} >{packed}; sync")
        write_source(bench.folder / "image.its", packed, ramdisk, boards(bench, 8), compression=compression)
        peer, quick, ours = bench.in_turn(["mkimage -f image.its out", f"{BUILD} --unpack none", BUILD], 11, before=CLEAN)
        if compression == "gzip":
            bench.faster(job, ours, "mkimage", peer, 8)
            beside_fastest(bench, "verify that image, ramdisk and all", "mkfit verify out", unpackers, ramdisk)
        else:
            bench.row(job, str(ours), f"mkimage: {peer}", f"{peer.seconds / ours.seconds:.1f}× faster", "none", True)
            bench.memory(job, beside_fastest(bench, job, BUILD, unpackers, packed, CLEAN), 96)
        bench.faster(f"{job}, --unpack none", quick, "mkimage", peer, 11)
