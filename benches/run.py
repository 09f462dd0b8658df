#!/usr/bin/env python3
"""Measures mkfit beside its peers and prints a Markdown table. Exits 1 if a target is missed."""

import argparse
import importlib
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import PROJECT, Bench

SUITES = sorted(path.stem.removeprefix("suite_") for path in Path(__file__).parent.glob("suite_*.py"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)} (default: all)")
    parser.add_argument("--mkfit", type=Path, help="the binary to measure (default: build it for release)")
    args = parser.parse_args()
    if unknown := set(args.suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(unknown)}")
    if not args.mkfit:
        subprocess.run(["cargo", "build", "--release", "--locked"], cwd=PROJECT, check=True)
    mkfit = (args.mkfit or PROJECT / "target/release/mkfit").resolve()

    print("| Job | mkfit | Compared with | Result | Target |\n|---|---|---|---|---|")
    missed: list[str] = []
    for suite in args.suites or SUITES:
        with tempfile.TemporaryDirectory() as folder:
            importlib.import_module(f"suite_{suite}").run(Bench(mkfit, Path(folder), missed=missed))
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
