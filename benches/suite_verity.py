"""Packing a 1 GiB root file system with its dm-verity hash tree."""

import shlex

from measure import PROJECT, Bench

QUICKSTART = shlex.quote(str(PROJECT / "examples/quickstart"))
PACK = "mkfit pack --kernel Image --dtb alpha.dts --rootfs root.img --verity -o ours.itb"
FORMAT = "PATH=$PATH:/usr/sbin veritysetup format root.img tree.img"


def run(bench: Bench) -> None:
    bench.shell(f"cp {QUICKSTART}/{{Image,alpha.dts}} .; head -c 1G /dev/urandom >root.img")
    bench.shell(f"{PACK} --emit-its root.its; rm ours.itb; sync")
    peer = bench.time(FORMAT)
    # `check` computes the tree and writes no image, so it has veritysetup's job.
    tree = bench.time("mkfit check root.its")
    bench.faster("the dm-verity tree of a 1 GiB root", tree, "veritysetup format", peer, 1)

    # `pack` also copies the root, and hashes it a second time for the image's own hash.
    job, ours = "pack that root with its tree", bench.time(PACK, before="rm -f ours.itb")
    bench.within(job, ours, "veritysetup format", peer, 1.5)
    bench.memory(job, ours, 64)
