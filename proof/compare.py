#!/usr/bin/env python3
"""Compares mkfit's verdicts with what real loaders do, on seeded cases. See docs/loaders.md.

Prints a table, and exits 1 if mkfit misses one of its targets.
"""

import argparse
import gzip
import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random

import bootm_cases
import machines
import spl_cases
from images import ENVIRONMENT, PROJECT, NotWritten, loader, output
from machines import BOOTS, RAM, Bootm
from tally import Outcome, meets_targets, table

RELEASES = ["2023.01", "2025.01", "newest"]
# These say nothing about whether it boots, so they do not count as having seen a failure coming.
BESIDE_THE_POINT = {"weak-hash", "missing-hash", "unused-image"}


@dataclass
class Board:
    name: str
    firmware: Path
    config: Path

    def facts(self, bootm: Bootm, folder: Path) -> list[str]:
        variables = {"loadaddr": f"{bootm.address:x}", **bootm.environment}
        (folder / "env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
        return ["--uboot-config", str(self.config), "--uboot-env", "env", "--ram", f"{len(RAM)}@{RAM.start:#x}"]


class Proof:
    def __init__(self, mkfit: Path, work: Path, builds: list[Path]) -> None:
        self.mkfit, self.work = str(mkfit), work
        self.writers = [[str(loader("tools", "newest") / "run/mkimage")], [self.mkfit, "compat", "mkimage"]]
        self.boards = [self.board(f"U-Boot {it}", loader("u-boot", it), "qemu_arm64", "u-boot.bin") for it in RELEASES]
        self.boards += [Board(str(build), build / "u-boot.bin", build / ".config") for build in builds]
        self.spl = self.board("SPL", loader("spl", "sifive"), "sifive_unleashed", "u-boot-spl.bin")
        self.spl_parts = spl_cases.Parts.of(self.spl.firmware.with_name("u-boot.itb"), work)
        self.keys = self.make_keys()
        (work / "answers").mkdir(exist_ok=True)

    def board(self, name: str, package: Path, machine: str, firmware: str) -> Board:
        packed = next(package.glob(f"share/doc/*/configs/config.{machine}.gz"))
        config = self.work / f"{name.replace(' ', '-')}.config"
        config.write_bytes(gzip.decompress(packed.read_bytes()))
        return Board(name, package / "lib/u-boot" / machine / firmware, config)

    def make_keys(self) -> bootm_cases.Keys:
        keys = bootm_cases.Keys(self.work / "own", self.work / "foreign", self.work / "control.dtb")
        if not keys.control_dtb.exists():
            for folder in (keys.own, keys.foreign):
                folder.mkdir(exist_ok=True)
                files = ["-keyout", str(folder / "dev.key"), "-out", str(folder / "dev.crt")]
                output(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=dev", *files])
            firmware = ["-bios", str(self.boards[0].firmware), "-nic", "none", "-display", "none"]
            output([*machines.VIRT, *firmware, "-M", f"dumpdtb={keys.control_dtb}"])
            keys.control_dtb.write_bytes(output(["dtc", "-q", "-I", "dtb", "-O", "dtb", str(keys.control_dtb)]))
            key = ["-a", "sha256,rsa2048", "-k", str(keys.own), "-n", "dev", "-r", "conf"]
            output([self.mkfit, "compat", "fdt_add_pubkey", *key, str(keys.control_dtb)])
        return keys

    def remembered(self, board: Board, image: Path, how: str, ask: Callable[[], str]) -> str:
        """A boot takes far longer than a verdict, and its answer does not change with mkfit."""
        question = board.config.read_bytes() + board.firmware.read_bytes() + image.read_bytes() + how.encode()
        path = self.work / "answers" / hashlib.sha256(question).hexdigest()
        if not path.exists():
            path.write_text(ask())
        return path.read_text()

    def bootm(self, board: Board, image: Path, bootm: Bootm) -> str:
        how = f"{bootm.command()} {bootm.control_dtb is not None}"
        ask = partial(machines.ask_u_boot, board.firmware, image.read_bytes(), bootm)
        return self.remembered(board, image, how, ask)

    def findings(self, words: list[str], folder: Path) -> list[tuple[str, str]]:
        command = [self.mkfit, *words, "--format", "json"]
        result = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, check=False)
        found = [(it["severity"], it["rule"]) for it in json.loads(result.stdout)["findings"]]
        return [(severity, rule) for severity, rule in found if severity == "error" or rule not in BESIDE_THE_POINT]

    def fit(self, random: Random, folder: Path) -> Iterator[Outcome]:
        case = bootm_cases.twisted(random, self.keys, bootm_cases.TWISTS)
        yield from self.verify(case, bootm_cases.write_fit(case, random.choice(self.writers), folder))

    def uimage(self, random: Random, folder: Path) -> Iterator[Outcome]:
        case = bootm_cases.twisted(random, self.keys, bootm_cases.ADDRESS_TWISTS)
        yield from self.verify(case, bootm_cases.write_uimage(case, random.choice(self.writers), folder))

    def verify(self, case: bootm_cases.Case, image: Path) -> Iterator[Outcome]:
        words = ["verify", image.name] + (["--config", case.bootm.configuration] if case.bootm.configuration else [])
        words += ["--key", str(case.bootm.control_dtb)] if case.bootm.control_dtb else []
        for board in self.boards:
            findings = self.findings(words + board.facts(case.bootm, image.parent), image.parent)
            yield Outcome(board.name, self.bootm(board, image, case.bootm), findings, case.twists, case.is_mislabelled)

    def pack(self, random: Random, folder: Path) -> Iterator[Outcome]:
        case = bootm_cases.twisted(random, self.keys, bootm_cases.PACK_TWISTS)
        words = ["pack", *bootm_cases.pack_options(case, folder), "-o", "image"]
        (folder / "command").write_text(" ".join(words))
        for board in self.boards:
            if not self.findings(words + board.facts(case.bootm, folder), folder):
                answer = self.bootm(board, folder / "image", case.bootm)
                yield Outcome("pack", answer if answer == BOOTS else f"{board.name}: {answer}", [], case.twists)

    def spl_fit(self, random: Random, folder: Path) -> Iterator[Outcome]:
        case = spl_cases.twisted(random, self.spl_parts)
        image, ram = case.fit.write(random.choice(self.writers), folder), machines.SIFIVE_RAM
        facts = ["--loader", "spl", "--uboot-config", str(self.spl.config), "--ram", f"{len(ram)}@{ram.start:#x}"]
        ask = partial(machines.ask_spl, self.spl.firmware, image.read_bytes(), case.loadables())
        answer = self.remembered(self.spl, image, "spl", ask)
        findings = self.findings(["verify", image.name, *facts], folder)
        yield Outcome(self.spl.name, answer, findings, case.twists, case.is_mislabelled)

    def case(self, seed: int) -> list[Outcome]:
        """Its files stay if mkfit and a loader disagree."""
        kinds = [self.fit, self.spl_fit, self.fit, self.pack, self.fit, self.uimage, self.fit, self.spl_fit]
        folder = self.work / f"case-{seed}"
        folder.mkdir(exist_ok=True)
        try:
            outcomes = list(kinds[seed % len(kinds)](Random(seed), folder))
        except NotWritten:
            outcomes = []
        surprises = [outcome for outcome in outcomes if outcome.surprise()]
        for outcome in surprises:
            print(f"case {seed}: {outcome}", flush=True)
        if not surprises:
            shutil.rmtree(folder)
        return outcomes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=2000, help="each is booted on SPL, or on every U-Boot")
    parser.add_argument("--first", type=int, default=0, help="the first case's seed")
    parser.add_argument("--mkfit", type=Path, default=PROJECT / "target/debug/mkfit")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="for the loaders' answers, and the surprising cases")
    parser.add_argument("--build", type=Path, action="append", default=[], help="a qemu_arm64 build folder to ask too")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = (args.keep or Path(scratch)).resolve()
        work.mkdir(parents=True, exist_ok=True)
        proof = Proof(args.mkfit.resolve(), work, [build.resolve() for build in args.build])
        outcomes = [it for seed in range(args.first, args.first + args.cases) for it in proof.case(seed)]
    print(table(outcomes))
    return 0 if meets_targets(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
