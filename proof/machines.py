"""Asks a real loader in QEMU whether an image boots. Each answer is `BOOTS`, or why not."""

import os
import re
import select
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import PIPE, STDOUT, CalledProcessError, Popen

import probe
from images import output
from probe import MIB

BOOTS = "boots"
RAM = range(0x4000_0000, 0x6000_0000)
VIRT = ["qemu-system-aarch64", "-M", "virt", "-cpu", "cortex-a57", "-m", f"{len(RAM) // MIB}M"]
SIFIVE = ["qemu-system-riscv64", "-M", "sifive_u,msel=6", "-smp", "2", "-m", "8G"]
SIFIVE_RAM = range(0x8000_0000, 0x2_8000_0000)
SIFIVE_FLASH, SIFIVE_FIT_OFFSET = 32 * MIB, 0x10_5000
QUIET = ["-nodefaults", "-nic", "none", "-display", "none", "-no-reboot", "-serial", "stdio"]
PROMPT = "\n=> "
HUNG = "hangs"
# Counted in QEMU's own CPU time, so that a busy machine changes no answer.
PATIENCE = 2.0
# A guest that waits for an interrupt uses no time at all.
IDLE_SECONDS = 3.0


@dataclass
class Bootm:
    """What is done at U-Boot's prompt, and what the kernel must then find."""

    address: int
    kernel: bytes
    configuration: str | None = None
    environment: dict[str, str] = field(default_factory=dict)
    control_dtb: Path | None = None
    separate_dtb: bytes | None = None
    marks: list[str] = field(default_factory=list)  # strings in the DTB
    ramdisk: bytes | None = None
    loadables: dict[int, bytes] = field(default_factory=dict)

    def command(self) -> str:
        line = "".join(f"setenv {name} {value}; " for name, value in self.environment.items())
        line += f"bootm {self.address:x}" + (f"#{self.configuration}" if self.configuration else "")
        return line + (f" - {SEPARATE_DTB:x}" if self.separate_dtb else "")


SEPARATE_DTB = RAM.start + 400 * MIB


class Console:
    def __init__(self, qemu: Popen[bytes]) -> None:
        self.qemu, self.text = qemu, ""

    def cpu_time(self) -> float:
        fields = Path(f"/proc/{self.qemu.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def type(self, line: str) -> None:
        assert self.qemu.stdin
        os.write(self.qemu.stdin.fileno(), line.encode() + b"\n")
        self.text = ""

    def wait_for(self, pattern: str, patience: float) -> bool:
        assert self.qemu.stdout
        start = used = self.cpu_time()
        last_active = time.monotonic()
        while not re.search(pattern, self.text):
            if select.select([self.qemu.stdout], [], [], 0.1)[0]:
                chunk = os.read(self.qemu.stdout.fileno(), 65536)
                if not chunk:
                    return False
                self.text += chunk.decode(errors="replace").replace("\r", "")
            if self.cpu_time() > used + 0.05:
                used, last_active = self.cpu_time(), time.monotonic()
            if used > start + patience or time.monotonic() > last_active + IDLE_SECONDS:
                self.text += f"\n{HUNG}"
                return False
        return True

    def last_words(self) -> str:
        text = self.text.partition("handler, esr")[0].removesuffix(PROMPT)
        return " | ".join([line.strip() for line in text.splitlines() if line.strip()][-4:])


@contextmanager
def running(command: list[str]) -> Iterator[Console]:
    with Popen(command + QUIET, stdin=PIPE, stdout=PIPE, stderr=STDOUT) as qemu:
        try:
            yield Console(qemu)
        finally:
            qemu.kill()


@dataclass
class Memory:
    descriptor: int
    addresses: range

    def read(self, address: int, length: int) -> bytes:
        return os.pread(self.descriptor, length, address - self.addresses.start) if address in self.addresses else b""

    def write(self, address: int, data: bytes) -> None:
        os.pwrite(self.descriptor, data, address - self.addresses.start)


@contextmanager
def shared(addresses: range) -> Iterator[tuple[Memory, list[str]]]:
    """A guest's RAM as a file, with the options that tell QEMU so."""
    with tempfile.NamedTemporaryFile() as file:
        file.truncate(len(addresses))
        backend = f"memory-backend-file,id=ram,size={len(addresses)},mem-path={file.name},share=on"
        yield Memory(file.fileno(), addresses), ["-M", "memory-backend=ram", "-object", backend]


def ask_u_boot(firmware: Path, image: bytes, bootm: Bootm) -> str:
    with shared(RAM) as (ram, ram_options):
        ram.write(bootm.address, image)
        ram.write(SEPARATE_DTB, bootm.separate_dtb or b"")
        command = [*VIRT, *ram_options, "-bios", str(firmware)]
        with running(command + (["-dtb", str(bootm.control_dtb)] if bootm.control_dtb else [])) as console:
            for awaited, line in [("stop autoboot", ""), (PROMPT, bootm.command())]:
                if not console.wait_for(awaited, 10 * PATIENCE):
                    raise RuntimeError(f"{firmware} did not reach its prompt: {console.last_words()}")
                console.type(line)
            console.wait_for(f"{probe.REPORT.pattern}|{PROMPT}|handler, esr|\nU-Boot 20", PATIENCE)
        report = probe.REPORT.search(console.text)
        if not report:
            return console.last_words()
        return judge_memory(ram, probe.number(report[1]), probe.number(report[2]), bootm)


def judge_memory(ram: Memory, kernel: int, dtb: int, bootm: Bootm) -> str:
    """Reaching the kernel is not enough: Linux would go on only if all of this holds."""
    read = ram.read
    if read(kernel, len(bootm.kernel)) != bootm.kernel:
        return f"the kernel at {kernel:#x} is damaged"
    if (kernel - probe.text_offset(bootm.kernel)) % (2 * MIB):
        return f"the kernel at {kernel:#x} is misaligned"
    if dtb % 8:
        return f"the DTB at {dtb:#x} is misaligned"
    try:
        size = min(int.from_bytes(read(dtb + 4, 4)), 2 * MIB)
        source = output(["dtc", "-q", "-I", "dtb", "-O", "dts"], read(dtb, size)).decode(errors="replace")
    except CalledProcessError:
        return f"the DTB at {dtb:#x} is damaged"
    if not all(mark in source for mark in bootm.marks):
        return f"the DTB at {dtb:#x} is not the one that was chosen, whole and with its overlays"
    start = re.search(r"linux,initrd-start = <(?:0x00 )?(0x\w+)>", source)
    if bootm.ramdisk and not (start and read(int(start[1], 16), len(bootm.ramdisk)) == bootm.ramdisk):
        return "the ramdisk is lost or damaged"
    return judge_loadables(ram, bootm.loadables)


def judge_loadables(ram: Memory, loadables: dict[int, bytes]) -> str:
    for address, data in loadables.items():
        if ram.read(address, len(data)) != data:
            return f"the loadable at {address:#x} is damaged"
    return BOOTS


def ask_spl(firmware: Path, image: bytes, loadables: dict[int, bytes]) -> str:
    with tempfile.NamedTemporaryFile() as flash, shared(SIFIVE_RAM) as (ram, ram_options):
        flash.truncate(SIFIVE_FLASH)
        os.pwrite(flash.fileno(), image, SIFIVE_FIT_OFFSET)
        drive = f"file={flash.name},if=mtd,format=raw"
        with running([*SIFIVE, *ram_options, "-bios", str(firmware), "-drive", drive]) as console:
            if not console.wait_for("Trying to boot", 10 * PATIENCE):
                raise RuntimeError(f"{firmware} did not start: {console.last_words()}")
            # U-Boot proper prints this only once it has moved itself, and read its DTB.
            console.wait_for("\nCore: |### ERROR|Unhandled exception", 2 * PATIENCE)
        return judge_loadables(ram, loadables) if "\nCore: " in console.text else console.last_words()
