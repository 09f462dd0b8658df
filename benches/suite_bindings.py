"""Validation against Linux's bindings: speed and agreement, beside dt-validate on as many cores."""

import json
import shlex
from itertools import zip_longest
from pathlib import Path
from typing import Any

from measure import Bench

SAMPLE_SIZE = 100
CALL_STEP = 10
AGREEMENT = 0.98


def sample(boards: Path) -> list[Path]:
    """Boards from every vendor in turn."""
    vendors = [sorted(vendor.rglob("*.dts")) for vendor in sorted(boards.iterdir()) if vendor.is_dir()]
    return [board for turn in zip_longest(*vendors) for board in turn if board][:SAMPLE_SIZE]


def verdicts(findings: list[dict[str, Any]], binding: str) -> set[tuple[str, str, str]]:
    """Which nodes fail which binding; an undocumented compatible has none."""
    return {(it["file"], it["node"], it.get(binding, "")) for it in findings if "node" in it}


def compare(bench: Bench) -> None:
    findings = json.loads((bench.folder / "ours.json").read_text())["findings"]
    about_bindings = [it for it in findings if "binding" in it or it["rule"] == "undocumented-compatible"]
    ours = verdicts(about_bindings, "binding")
    parts = [json.loads(part.read_text()) for part in bench.folder.glob("peer-*.json")]
    theirs = verdicts([finding for part in parts for finding in part], "schema")
    for owner, other, whole in [("dt-validate", "mkfit", theirs), ("mkfit", "dt-validate", ours)]:
        job = f"{owner}'s findings that {other} reports too"
        share = len(ours & theirs) / len(whole)
        counts = f"{len(ours)} findings", f"dt-validate: {len(theirs)}"
        bench.row(job, *counts, f"{share:.1%}", f"{AGREEMENT:.0%}", share >= AGREEMENT)


def run(bench: Bench) -> None:
    linux = bench.corpus("linux", "6.12")
    bindings = shlex.quote(str(linux / "Documentation/devicetree/bindings"))
    includes = shlex.quote(str(linux / "scripts/dtc/include-prefixes"))
    sources = shlex.join(map(str, sample(linux / "arch/arm64/boot/dts")))
    bench.shell(f"mkfit compile {sources} -I {includes} --out-dir boards")
    by_size = sorted((bench.folder / "boards").rglob("*.dtb"), key=lambda board: board.stat().st_size)
    boards = [str(board.relative_to(bench.folder)) for board in by_size]
    median = shlex.quote(boards[len(boards) // 2])

    peers = shlex.quote(str(bench.peer("python", "dt-validate").parent))
    check = f"PATH=$PATH:{peers} MKFIT_CACHE=cache mkfit check --bindings {bindings}"
    validate = f"{peers}/dt-validate -m -s prepared.json"

    cold = bench.time(f"{check} {median}", runs=3, before="rm -rf cache")
    preparation = bench.time(f"{peers}/dt-mk-schema -j -o prepared.json {bindings}", runs=1)
    bench.faster("validate one board, with no cache", cold, "dt-mk-schema", preparation, 20)
    bench.memory("compile Linux's bindings", cold, 512)

    one = bench.time(f"{check} {median}")
    bench.faster("validate one board", one, "dt-validate", bench.time(f"{validate} {median}", runs=3), 10)

    # As the kernel's makefiles call it: a process for each board.
    bench.shell(f"PATH=$PATH:{peers} MKFIT_CACHE=cache mkfit compat dt-mk-schema -j {bindings} > ours.schema")
    some = boards[CALL_STEP // 2 :: CALL_STEP]
    each = f"for board in {shlex.join(some)}; do"
    ours = bench.time(f"{each} mkfit compat dt-validate -m -p ours.schema $board; done")
    peer = bench.time(f"{each} {validate} $board; done", runs=1)
    bench.faster(f"the dt-validate stand-in, a call for each of {len(some)} boards", ours, "dt-validate", peer, 100)

    # One peer process a core, with even shares of the work.
    shares = [shlex.join(boards[core :: bench.cores]) for core in range(bench.cores)]
    starts = [f"{validate} --json-output peer-{n}.json {share} & p{n}=$!" for n, share in enumerate(shares)]
    peer = bench.time("; ".join(starts + [f"wait $p{n}" for n in range(bench.cores)]), runs=1)
    ours = bench.time(f"{check} --format json {shlex.join(boards)} > ours.json")
    job = f"validate {len(boards)} arm64 boards"
    bench.faster(job, ours, "dt-validate", peer, 50)
    bench.memory(job, ours, 512)
    compare(bench)
