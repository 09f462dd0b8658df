"""Times commands, and collects the rows of the benchmark's table."""

import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
TIMED_OUT = 124


@dataclass(frozen=True)
class Timing:
    seconds: float
    resident_mib: float
    cut_short: bool = False  # the time limit ended it, so `seconds` is a lower bound

    def __str__(self) -> str:
        text = f"{self.seconds:.2f} s" if self.seconds >= 1 else f"{self.seconds * 1000:.0f} ms"
        return f"over {text}" if self.cut_short else text


@dataclass
class Bench:
    """What a suite works with. Commands are bash lines that run in `folder`, with `mkfit` on PATH."""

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

    def shell(self, command: str, limit: float = 3600) -> Timing:
        """Runs a command once; a failure ends the benchmark."""
        path = f"{self.mkfit.parent}:{os.environ['PATH']}"
        environment = {**os.environ, "PATH": path, "SOURCE_DATE_EPOCH": "1700000000"}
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
        timings = []
        for _ in range(runs):
            if before:
                self.shell(before)
            timings.append(self.shell(command, limit))
        overhead = min(self.shell("true").seconds for _ in range(3))
        seconds = max(statistics.median(timing.seconds for timing in timings) - overhead, 1e-4)
        resident = max(timing.resident_mib for timing in timings)
        return Timing(seconds, resident, any(timing.cut_short for timing in timings))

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

    def memory(self, job: str, ours: Timing, at_most_mib: float) -> None:
        result, target = f"{ours.resident_mib:.0f} MiB resident", f"at most {at_most_mib:g} MiB"
        self.row(job, str(ours), "", result, target, ours.resident_mib <= at_most_mib)
