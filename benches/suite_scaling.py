"""Ten times the input must cost about ten times the time and memory, not a hundred."""

from collections.abc import Callable

from measure import PROJECT, Bench
from sources import write_source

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
    bench.row(job.format(10 * count), str(large), f"a tenth of that input: {small}", result, f"at most {LINEAR}×", met)


def run(bench: Bench) -> None:
    payloads, its = PROJECT / "fixtures/cases/payloads", bench.folder / "image.its"
    build = "mkfit build image.its -o out"

    for shape in (nodes, siblings, labels):

        def write_tree(count: int, shape: Callable[[int], str] = shape) -> None:
            (bench.folder / "tree.dts").write_text(f"/dts-v1/; / {{ {shape(count)} }};\n")

        compare(bench, f"compile, {{:,}} {shape.__name__}", 10_000, write_tree, "mkfit compile -@ tree.dts -o out")

    def write_overlays(count: int) -> None:
        (bench.folder / "base.dts").write_text(f"/dts-v1/; / {{ {labels(20 * count)} }};\n")
        (bench.folder / "one.dtso").write_text("/dts-v1/; /plugin/; &l7 { added: child { p = <&l9>; }; };\n")
        (bench.folder / "overlays").write_text("one.dtbo\n" * count)
        bench.shell("mkfit compile -@ base.dts one.dtso")

    overlay = "mkfit overlay base.dtb $(cat overlays) -o out"
    compare(bench, "apply {:,} overlays to a base with 20 nodes for each", 300, write_overlays, overlay)

    def write_boards(count: int) -> None:
        write_overlays(count)
        rest = 'type = "flat_dt"; compression = "none"; hash { algo = "sha256"; };'
        images = "".join(f'o{index} {{ data = /incbin/("one.dtbo"); {rest} }};\n' for index in range(count))
        boards = "".join(f'c{index} {{ kernel = "kernel"; fdt = "base", "o{index}"; }};\n' for index in range(count))
        kernel = f'data = /incbin/("{payloads}/Image"); type = "kernel"; arch = "arm64"; os = "linux";'
        its.write_text(f"""/dts-v1/; / {{ description = "Boards"; images {{
            kernel {{ {kernel} compression = "none"; load = <0>; entry = <0>; hash {{ algo = "sha256"; }}; }};
            base {{ data = /incbin/("base.dtb"); load = <0x8000000>; {rest} }};
            {images} }}; configurations {{ default = "c0"; {boards} }}; }};""")

    compare(bench, "build, {:,} boards that each add an overlay to that base", 100, write_boards, build)

    def write_bindings(count: int) -> None:
        known = ", ".join(f'"acme,device-{index:06}"' for index in range(count))
        binding = f"$id: http://devicetree.org/schemas/a.yaml#\nproperties:\n  compatible:\n    enum: [{known}]\n"
        (bench.folder / "many.yaml").write_text(binding)
        unknown = "".join(f'n{index} {{ compatible = "acme,devise-{index:06}"; }};\n' for index in range(count))
        (bench.folder / "tree.dts").write_text(f"/dts-v1/; / {{ {unknown} }};\n")

    check = "mkfit check tree.dts --bindings many.yaml --format json >out"
    compare(bench, "check {:,} misspelt compatibles against as many known ones", 400, write_bindings, check)

    def write_image(boards: int, mebibytes: int) -> None:
        bench.shell(f"head -c {mebibytes}M /dev/urandom >ramdisk; sync")
        write_source(its, payloads / "Image", bench.folder / "ramdisk", [payloads / "alpha.dtb"] * boards)

    compare(bench, "build, {:,} MiB", 73, lambda size: write_image(1, size), build)
    compare(bench, "build and verify, {:,} configurations", 1000, lambda n: write_image(n, 1), f"{build}; mkfit verify out")
