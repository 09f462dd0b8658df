"""Building, signing and verifying FITs, beside Debian's mkimage and beside plain copying."""

import itertools
import shlex
from pathlib import Path

from measure import Bench

PEER_LIMIT = 60
SIGNATURE = 'signature { algo = "sha256,rsa2048"; key-name-hint = "dev"; sign-images = "kernel", "ramdisk", "fdt"; };'


def image(name: str, file: Path, kind: str, rest: str = "") -> str:
    return (
        f'{name} {{ data = /incbin/("{file}"); type = "{kind}"; arch = "arm64"; compression = "none"; {rest}'
        ' hash { algo = "sha256"; }; };\n'
    )


def write_source(path: Path, kernel: Path, ramdisk: Path, boards: list[Path], extra: str = "") -> None:
    images = image("kernel", kernel, "kernel", 'os = "linux"; load = <0x40400000>; entry = <0x40400000>;')
    images += image("ramdisk", ramdisk, "ramdisk", 'os = "linux";')
    configurations = 'default = "conf-0";\n'
    for index, board in enumerate(boards):
        images += image(f"fdt-{index}", board, "flat_dt")
        configurations += f'conf-{index} {{ kernel = "kernel"; ramdisk = "ramdisk"; fdt = "fdt-{index}"; {extra} }};\n'
    body = f'description = "Benchmark"; #address-cells = <1>; images {{ {images} }};'
    path.write_text(f"/dts-v1/; / {{ {body} configurations {{ {configurations} }}; }};\n")


def floor(bench: Bench, files: list[Path]) -> str:
    """Copying the files while another process hashes them."""
    (bench.folder / "inputs").write_text("\0".join(map(str, files)))
    return "xargs -0 -a inputs cat >out & xargs -0 -a inputs openssl dgst -sha256; wait"


def time_verify(bench: Bench) -> None:
    """By default `verify` also unpacks the whole ramdisk, which hashing is no measure for."""
    job, verify = "verify --unpack auto, 100 signed", "mkfit verify out --key keys/dev.crt"
    hashing = bench.time("openssl dgst -sha256 out", runs=15)
    bench.within(job, bench.time(f"{verify} --unpack auto", runs=15), "sha256", hashing, 1.5)
    bench.memory("verify, 100 signed", bench.time(verify, runs=5), 32)


def run(bench: Bench) -> None:
    debian = bench.corpus("netboot", "arm64") / "text/debian-installer/arm64"
    kernel, ramdisk = debian / "linux", debian / "initrd.gz"
    dtbs = sorted((bench.corpus("netboot", "armhf") / "text/debian-installer/armhf/dtbs").glob("*.dtb"))
    its, clean = bench.folder / "image.its", "rm -f out"
    build = "mkfit build image.its -o out"

    def boards(count: int) -> list[Path]:
        return list(itertools.islice(itertools.cycle(dtbs), count))

    for count, target in [(8, 15), (100, 50), (1000, 50)]:
        write_source(its, kernel, ramdisk, boards(count))
        job = f"build, {count:,} DTBs"
        ours = bench.time(build, runs=15, before=clean)
        copying = bench.time(floor(bench, [kernel, ramdisk, *boards(count)]), runs=15, before=clean)
        peer = bench.time("mkimage -f image.its out", runs=3 if count < 1000 else 1, limit=PEER_LIMIT, before=clean)
        bench.faster(job, ours, "mkimage", peer, target)
        bench.within(job, ours, "cat and sha256", copying, 1.5)
    bench.memory(job, ours, 32)

    bench.shell(f"for _ in $(seq 41); do cat {shlex.quote(str(ramdisk))}; done >large; truncate -s 1536M large; sync")
    write_source(its, kernel, bench.folder / "large", boards(8))
    job, ours = "build, 1.5 GiB payload", bench.time(build, runs=3, before=clean)
    copying = bench.time(floor(bench, [kernel, bench.folder / "large"]), runs=3, before=clean)
    bench.within(job, ours, "cat and sha256", copying, 1.5)
    bench.memory(job, ours, 32)

    bench.shell("rm large; mkdir keys; openssl req -x509 -nodes -subj /CN=dev -keyout keys/dev.key -out keys/dev.crt")
    signing = {}
    for count in (100, 1000):
        write_source(its, kernel, ramdisk, boards(count), SIGNATURE)
        job = f"sign, {count:,} configurations"
        ours = signing[count] = bench.time(f"{build} -k keys", runs=9, before=clean)
        if count == 100:
            time_verify(bench)
            peer = bench.time("mkimage -f image.its -k keys out", runs=1, limit=2 * PEER_LIMIT, before=clean)
            bench.faster(job, ours, "mkimage", peer, 150)
    bench.within(job, signing[1000], "100", signing[100], 10)
    bench.memory(job, signing[1000], 32)
