"""Ten times the input must cost about ten times the time and memory, not a hundred."""

from collections.abc import Callable

from measure import PROJECT, Bench
from suite_build import write_source

# Larger inputs fall out of the CPU's caches, so linear work may take somewhat more than 10×.
LINEAR = 15


def nodes(count: int) -> str:
    group = "".join(f"n{index} {{ a = <{index}>; }};\n" for index in range(100))
    return "".join(f"g{index} {{ {group} }};\n" for index in range(count // 100))


def siblings(count: int) -> str:
    return "".join(f"n{index} {{ p{index} = <{index}>; }};\n" for index in range(count))


def labels(count: int) -> str:
    return "".join(f"l{index}: n{index} {{ next = <&l{(index + 1) % count}>; }};\n" for index in range(count))


def compare(bench: Bench, job: str, count: int, prepare: Callable[[int], object], command: str) -> None:
    timings = []
    for size in (count, 10 * count):
        prepare(size)
        timings.append(bench.time(command, runs=7, before="rm -f out"))
    small, large = timings
    time, memory = large.seconds / small.seconds, large.resident_mib / small.resident_mib
    result = f"{time:.1f}× its time, {memory:.1f}× its memory"
    met = max(time, memory) <= LINEAR
    bench.row(job.format(10 * count), str(large), f"a tenth: {small}", result, f"at most {LINEAR}×", met)


def run(bench: Bench) -> None:
    for shape in (nodes, siblings, labels):

        def write_tree(count: int, shape: Callable[[int], str] = shape) -> None:
            (bench.folder / "tree.dts").write_text(f"/dts-v1/; / {{ {shape(count)} }};\n")

        compare(bench, f"compile, {{:,}} {shape.__name__}", 10_000, write_tree, "mkfit compile -@ tree.dts -o out")

    payloads, its = PROJECT / "fixtures/cases/payloads", bench.folder / "image.its"

    def write_image(boards: int, mebibytes: int) -> None:
        bench.shell(f"head -c {mebibytes}M /dev/urandom >ramdisk; sync")
        write_source(its, payloads / "Image", bench.folder / "ramdisk", [payloads / "alpha.dtb"] * boards)

    build = "mkfit build image.its -o out"
    compare(bench, "build, {:,} MiB", 73, lambda size: write_image(1, size), build)
    compare(bench, "build and verify, {:,} configurations", 1000, lambda n: write_image(n, 1), f"{build}; mkfit verify out")
