"""Times commands, and collects the rows of the benchmark's table."""

import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
TIMED_OUT = 124


@dataclass(frozen=True)
class Timing:
    seconds: float
    resident_mib: float
    cut_short: bool = False  # the time limit ended it, so `seconds` is a lower bound

    def __str__(self) -> str:
        digits = 2 if self.seconds < 0.01 else 0
        text = f"{self.seconds:.2f} s" if self.seconds >= 1 else f"{self.seconds * 1000:.{digits}f} ms"
        return f"over {text}" if self.cut_short else text


@dataclass
class Bench:
    """What a suite works with. Commands are bash lines that run in `folder`, with `mkfit`,
    the newest `mkimage` and the newest `dtc` on PATH."""

    mkfit: Path
    folder: Path
    cores: int = len(os.sched_getaffinity(0))
    missed: list[str] = field(default_factory=list)

    def corpus(self, kind: str, which: str) -> Path:
        script = PROJECT / "scripts/corpus"
        return Path(subprocess.check_output([script, kind, which], text=True).strip())

    def peer(self, package: str, program: str) -> Path:
        """A program that scripts/install-peers put in the cache, such as ("dtc", "dtc")."""
        cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
        return cache / "mkfit-peers" / package / "bin" / program

    @cached_property
    def path(self) -> str:
        tools = subprocess.check_output([PROJECT / "scripts/loaders", "tools", "newest"], text=True).strip()
        return f"{self.mkfit.parent}:{tools}/run:{self.peer('dtc', 'dtc').parent}:{os.environ['PATH']}"

    def shell(self, command: str, limit: float = 3600) -> Timing:
        """Runs a command once; a failure ends the benchmark."""
        environment = {**os.environ, "PATH": self.path, "SOURCE_DATE_EPOCH": "1700000000"}
        with tempfile.NamedTemporaryFile("r") as report, tempfile.TemporaryFile() as log:
            # Our own child would count Python's memory too, so GNU time takes the reading.
            wrapper = ["time", "-f", "%M", "-o", report.name, "timeout", str(limit)]
            line = [*wrapper, "bash", "-eo", "pipefail", "-c", command]
            start = time.perf_counter()
            code = subprocess.call(line, cwd=self.folder, env=environment, stdout=log, stderr=log)
            seconds = time.perf_counter() - start
            if code not in (0, TIMED_OUT):
                log.seek(0)
                raise RuntimeError(f"{command[:200]}\n{log.read()[-2000:].decode(errors='replace')}")
            return Timing(seconds, int(report.read().split()[-1]) / 1024, code == TIMED_OUT)

    def time(self, command: str, runs: int = 5, limit: float = 3600, before: str = "") -> Timing:
        """The median time and the peak memory of `runs` runs, each after an untimed `before`."""
        return self.in_turn([command], runs, limit, before)[0]

    def in_turn(self, commands: list[str], runs: int = 5, limit: float = 3600, before: str = "") -> list[Timing]:
        """As `time`, for commands that take turns, so that a slow spell of the machine falls on all."""
        timings: list[list[Timing]] = [[] for _ in commands]
        for _ in range(runs):
            for command, own in zip(commands, timings, strict=True):
                if before:
                    self.shell(before)
                own.append(self.shell(command, limit))
        overhead = min(self.shell("true").seconds for _ in range(3))
        return [
            Timing(
                max(statistics.median(timing.seconds for timing in own) - overhead, 1e-4),
                max(timing.resident_mib for timing in own),
                any(timing.cut_short for timing in own),
            )
            for own in timings
        ]

    def row(self, job: str, ours: str, other: str, result: str, target: str, met: bool) -> None:
        if not met:
            self.missed.append(job)
        print(f"| {job} | {ours} | {other} | {result} | {target}{'' if met else ', MISSED'} |", flush=True)

    def faster(self, job: str, ours: Timing, peer_name: str, peer: Timing, at_least: float) -> None:
        ratio = peer.seconds / ours.seconds
        result = f"{'over ' if peer.cut_short else ''}{ratio:.{0 if ratio >= 20 else 1}f}× faster"
        self.row(job, str(ours), f"{peer_name}: {peer}", result, f"{at_least:g}×", ratio >= at_least)

    def within(self, job: str, ours: Timing, floor_name: str, floor: Timing, at_most: float) -> None:
        ratio = ours.seconds / floor.seconds
        result, target = f"{ratio:.2f}× its time", f"at most {at_most:g}×"
        self.row(job, str(ours), f"{floor_name}: {floor}", result, target, ratio <= at_most)

    def size(self, job: str, ours: str, peer_name: str, theirs: str, at_most: float) -> None:
        our_size, their_size = ((self.folder / name).stat().st_size for name in (ours, theirs))
        excess = our_size / their_size - 1
        sizes = f"{our_size / 2**20:.2f} MiB", f"{peer_name}: {their_size / 2**20:.2f} MiB"
        self.row(f"{job}: size", *sizes, f"{excess:+.1%}", f"at most {at_most:+.1%}", excess <= at_most)

    def memory(self, job: str, ours: Timing, at_most_mib: float) -> None:
        result, target = f"{ours.resident_mib:.0f} MiB resident", f"at most {at_most_mib:g} MiB"
        self.row(job, str(ours), "", result, target, ours.resident_mib <= at_most_mib)
