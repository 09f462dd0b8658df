"""The inputs that several suites build from."""

import itertools
from pathlib import Path

from measure import Bench

LOAD = "0x40400000"


def debian(bench: Bench) -> tuple[Path, Path]:
    """Debian's arm64 kernel, and its initramfs."""
    folder = bench.corpus("netboot", "arm64") / "text/debian-installer/arm64"
    return folder / "linux", folder / "initrd.gz"


def boards(bench: Bench, count: int) -> list[Path]:
    dtbs = sorted((bench.corpus("netboot", "armhf") / "text/debian-installer/armhf/dtbs").glob("*.dtb"))
    return list(itertools.islice(itertools.cycle(dtbs), count))


def image(name: str, file: Path, kind: str, rest: str = "", compression: str = "none") -> str:
    return (
        f'{name} {{ data = /incbin/("{file}"); type = "{kind}"; arch = "arm64"; compression = "{compression}"; {rest}'
        ' hash { algo = "sha256"; }; };\n'
    )


def write_source(
    path: Path, kernel: Path, ramdisk: Path, dtbs: list[Path], extra: str = "", compression: str = "none"
) -> None:
    images = image("kernel", kernel, "kernel", f'os = "linux"; load = <{LOAD}>; entry = <{LOAD}>;', compression)
    images += image("ramdisk", ramdisk, "ramdisk", 'os = "linux";')
    configurations = 'default = "conf-0";\n'
    for index, board in enumerate(dtbs):
        images += image(f"fdt-{index}", board, "flat_dt")
        configurations += f'conf-{index} {{ kernel = "kernel"; ramdisk = "ramdisk"; fdt = "fdt-{index}"; {extra} }};\n'
    body = f'description = "Benchmark"; #address-cells = <1>; images {{ {images} }};'
    path.write_text(f"/dts-v1/; / {{ {body} configurations {{ {configurations} }}; }};\n")
