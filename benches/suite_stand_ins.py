"""Each stand-in beside its original, on calls so small that starting the program is most of them, and on large ones.

The target is for the static binary of a release, which recipes use. One from cargo must also load libraries.
"""

import platform
import shlex
import subprocess
from pathlib import Path

from measure import PROJECT, Bench, Timing
from sources import LOAD, boards, debian, write_source

LEGACY = f"-A arm64 -O linux -T kernel -a {LOAD} -e {LOAD}"
BASE = '/dts-v1/; / { model = "Small"; bus: bus { }; };'
OVERLAY = '/dts-v1/; /plugin/; &bus { status = "okay"; };'
# A name, how often it is called, and the call.
CALLS = [
    ("dtc, a tiny source", 200, "dtc -@ -o out base.dts"),
    ("dtc, a board", 50, "dtc -q -o out board.dts"),
    ("dtc, a board back to source", 50, "dtc -q -I dtb -O dts -o out board.dtb"),
    ("fdtget", 200, "fdtget base.dtb / model"),
    ("fdtput", 200, "fdtput -ts edited.dtb / model Other"),
    ("fdtoverlay", 200, "fdtoverlay -i base.dtb -o out overlay.dtbo"),
    ("mkimage, a boot script", 200, "mkimage -A arm64 -T script -C none -d boot.cmd out"),
    ("mkimage, a uImage of an lzma kernel", 3, f"mkimage {LEGACY} -C lzma -d Image.lzma out"),
    ("mkimage, a FIT of that kernel", 1, "mkimage -f image.its out"),
    ("mkimage -l, that FIT", 50, "mkimage -l image.itb"),
    ("dumpimage, its ramdisk", 3, "dumpimage -T flat_dt -p 1 -o out image.itb"),
]


def install_static(bench: Bench) -> None:
    target = f"{platform.machine()}-unknown-linux-gnu"
    archive = subprocess.check_output([PROJECT / "scripts/release", "--target", target, "-o", bench.folder], text=True)
    bench.shell(f"mkdir release; tar -xf {archive.strip()} -C release --strip-components 1")
    bench.shell("release/bin/mkfit compat --install static; mkfit compat --install cargo")


def prepare(bench: Bench) -> None:
    kernel, ramdisk = debian(bench)
    for name, text in [("base.dts", BASE), ("overlay.dts", OVERLAY), ("boot.cmd", "bootm ${loadaddr}")]:
        (bench.folder / name).write_text(f"{text}\n")
    (bench.folder / "board.dtb").write_bytes(boards(bench, 1)[0].read_bytes())
    write_source(bench.folder / "image.its", Path("Image.lzma"), ramdisk, boards(bench, 8), compression="lzma")
    bench.shell(f"xz --format=lzma -1 <{shlex.quote(str(kernel))} >Image.lzma; mkimage -f image.its image.itb")
    bench.shell("dtc -@ -o base.dtb base.dts; dtc -o overlay.dtbo overlay.dts; dtc -q -o board.dts board.dtb")
    bench.shell("cp base.dtb edited.dtb; sync")


def run(bench: Bench) -> None:
    install_static(bench)
    prepare(bench)
    for job, count, call in CALLS:
        # Debian's own counts where it is quicker than the newest, whose mkimage starts through a script.
        loops = [f"for _ in {{1..{count}}}; do {top}{call}; done" for top in ("static/", "cargo/", "", "/usr/bin/")]
        ours, from_cargo, *peers = (Timing(it.seconds / count, 0) for it in bench.in_turn(loops, 7, before="rm -f out"))
        peer = min(peers, key=lambda it: it.seconds)
        ratio = peer.seconds / ours.seconds
        result = f"{ratio:.2f}× its speed; {peer.seconds / from_cargo.seconds:.2f}× from cargo"
        bench.row(f"stand-in: {job}", str(ours), f"the original: {peer}", result, "1×", ratio >= 1)
