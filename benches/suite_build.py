"""Building, signing and verifying FITs, beside the newest mkimage and beside plain copying."""

import shlex
from pathlib import Path

from measure import Bench
from sources import boards, debian, write_source

PEER_LIMIT = 60
SIGNATURE = 'signature { algo = "sha256,rsa2048"; key-name-hint = "dev"; sign-images = "kernel", "ramdisk", "fdt"; };'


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
    kernel, ramdisk = debian(bench)
    its, clean = bench.folder / "image.its", "rm -f out"
    build = "mkfit build image.its -o out"

    for count, target in [(8, 10), (100, 10), (1000, 10)]:
        write_source(its, kernel, ramdisk, boards(bench, count))
        job = f"build, plain kernel, {count:,} DTBs"
        ours = bench.time(build, runs=15, before=clean)
        copying = bench.time(floor(bench, [kernel, ramdisk, *boards(bench, count)]), runs=15, before=clean)
        peer = bench.time("mkimage -f image.its out", runs=3 if count < 1000 else 1, limit=PEER_LIMIT, before=clean)
        bench.faster(job, ours, "mkimage", peer, target)
        bench.within(job, ours, "cat and sha256", copying, 1.5)
    bench.memory(job, ours, 32)

    bench.shell(f"for _ in $(seq 41); do cat {shlex.quote(str(ramdisk))}; done >large; truncate -s 1536M large; sync")
    write_source(its, kernel, bench.folder / "large", boards(bench, 8))
    job, ours = "build, 1.5 GiB payload", bench.time(build, runs=3, before=clean)
    copying = bench.time(floor(bench, [kernel, bench.folder / "large"]), runs=3, before=clean)
    bench.within(job, ours, "cat and sha256", copying, 1.5)
    bench.memory(job, ours, 32)

    bench.shell("rm large; mkdir keys; openssl req -x509 -nodes -subj /CN=dev -keyout keys/dev.key -out keys/dev.crt")
    signing = {}
    for count in (100, 1000):
        write_source(its, kernel, ramdisk, boards(bench, count), SIGNATURE)
        job = f"sign, {count:,} configurations"
        ours = signing[count] = bench.time(f"{build} -k keys", runs=9, before=clean)
        if count == 100:
            time_verify(bench)
            peer = bench.time("mkimage -f image.its -k keys out", runs=3, before=clean)
            bench.faster(job, ours, "mkimage", peer, 8)
    bench.within(job, signing[1000], "100 configurations", signing[100], 10)
    bench.memory(job, signing[1000], 32)
    time_pss(bench)


def time_pss(bench: Bench) -> None:
    bench.shell("openssl req -x509 -newkey rsa:4096 -nodes -subj /CN=dev -keyout keys/dev.key -out keys/dev.crt")
    signature = SIGNATURE.replace('rsa2048";', 'rsa4096"; padding = "pss";')
    write_source(bench.folder / "pss.its", *debian(bench), boards(bench, 100), signature)
    ours = bench.time("mkfit build pss.its -k keys -o out", before="rm -f out")
    peer = bench.time("mkimage -f pss.its -k keys out", runs=3, before="rm -f out")
    bench.faster("sign, 100 configurations, PSS with RSA-4096", ours, "mkimage", peer, 2)
