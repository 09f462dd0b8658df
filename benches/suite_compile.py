"""Compiles Linux's device trees, beside `cpp | dtc`."""

from measure import Bench

INCLUDES = "scripts/dtc/include-prefixes"
ONE_BOARD = "arch/arm64/boot/dts/rockchip/rk3399-rockpro64.dts"
# What a Linux build turns off, and so what mkfit has off by default.
QUIET = (
    "-Wno-unique_unit_address -Wno-unit_address_vs_reg -Wno-avoid_unnecessary_addr_size "
    "-Wno-alias_paths -Wno-graph_child_address -Wno-simple_bus_reg"
)


def run(bench: Bench) -> None:
    linux = bench.corpus("linux", "6.12")
    for name in ("arch", "scripts"):
        (bench.folder / name).symlink_to(linux / name)
    sources = sorted(str(path.relative_to(linux)) for path in linux.glob("arch/*/boot/**/*.dts*"))
    everything = [path for path in sources if path.endswith((".dts", ".dtso"))]
    arm64 = [path for path in everything if path.startswith("arch/arm64/") and path.endswith(".dts")]
    (bench.folder / "everything").write_text("\n".join(everything))
    (bench.folder / "arm64").write_text("\n".join(arm64))

    def pipe(board: str, folder: str, output: str) -> str:
        cpp = f"gcc -E -nostdinc -I {INCLUDES} -undef -D__DTS__ -x assembler-with-cpp {board}"
        return f"{cpp} | {bench.peer('dtc', 'dtc')} {QUIET} -b 0 -i {folder} -i {INCLUDES} -O dtb -o {output}"

    fresh = "rm -rf out; mkdir out"
    ours = bench.time("mkfit compile -b 0 $(<arm64) --out-dir out", before=fresh)
    each = pipe("$0", "${0%/*}", "out/${0##*/}.dtb")
    theirs = bench.time(f"xargs -a arm64 -n 1 -P {bench.cores} sh -c '{each}'", runs=1, before=fresh)
    bench.faster(f"compile {len(arm64):,} arm64 boards", ours, "cpp and dtc", theirs, at_least=30)

    def repeated(command: str) -> str:
        return f"for _ in {{1..20}}; do {command}; done"

    ours = bench.time(repeated(f"mkfit compile -b 0 {ONE_BOARD} -o one.dtb"))
    theirs = bench.time(repeated(pipe(ONE_BOARD, ".", "one.dtb")))
    bench.faster("compile one board, 20 times", ours, "cpp and dtc", theirs, at_least=4)

    ours = bench.time("mkfit compile -b 0 -@ $(<everything) --out-dir out", runs=1, before=fresh)
    bench.memory(f"compile all {len(everything):,} sources of Linux 6.12", ours, at_most_mib=256)
