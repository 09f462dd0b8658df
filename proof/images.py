"""Describes a FIT, and has mkimage or mkfit's stand-in write it, whatever is wrong with it."""

import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

PROJECT = Path(__file__).resolve().parent.parent
ENVIRONMENT = {**os.environ, "SOURCE_DATE_EPOCH": "1700000000", "MKFIT_DTSCHEMA": "none"}
COMPRESSORS = {
    "gzip": ["gzip", "-n"],
    "lzma": ["xz", "--format=lzma", "-1"],
    "lz4": ["lz4"],
    "bzip2": ["bzip2"],
    "zstd": ["zstd"],
}

Properties = dict[str, str | int | list[str]]


class NotWritten(Exception):
    """The writer refused, so there is nothing to boot."""


@dataclass
class Image:
    name: str
    plain: bytes
    properties: Properties
    packing: str = "none"  # what is done to the data, whatever the label says
    hash: str | None = "sha256"

    def stored(self) -> bytes:
        return self.plain if self.packing == "none" else output(COMPRESSORS[self.packing], self.plain)

    def compress(self, packing: str) -> None:
        self.packing = self.properties["compression"] = packing

    def load(self) -> int | None:
        address = self.properties.get("load")
        return address if isinstance(address, int) else None

    def move(self, address: int) -> None:
        self.properties["load"] = address
        if "entry" in self.properties:
            self.properties["entry"] = address


@dataclass
class Fit:
    images: list[Image]
    configurations: dict[str, Properties]
    default: str | None = "main"
    root: Properties = field(default_factory=lambda: {"description": "A case"})
    keys: Path | None = None  # signs the configurations
    layout: list[str] = field(default_factory=list)  # mkimage's options

    def image(self, name: str) -> Image | None:
        return next((image for image in self.images if image.name == name), None)

    def source(self) -> str:
        text = "/dts-v1/;\n/ {\n#address-cells = <1>;\n" + spelled(self.root) + "\nimages {\n"
        for image in self.images:
            hashes = f'hash-1 {{ algo = "{image.hash}"; }};' if image.hash else ""
            text += f'{image.name} {{ data = /incbin/("{image.name}"); {spelled(image.properties)} {hashes} }};\n'
        text += "};\nconfigurations {\n" + (f'default = "{self.default}";\n' if self.default else "")
        for name, properties in self.configurations.items():
            roles: list[str] = [role for role in ("kernel", "fdt", "ramdisk", "loadables") if role in properties]
            signature = spelled({"algo": "sha256,rsa2048", "key-name-hint": "dev", "sign-images": roles})
            signature = f"signature-1 {{ {signature} }};" if self.keys else ""
            text += f"{name} {{ {spelled(properties)} {signature} }};\n"
        return text + "};\n};\n"

    def write(self, mkimage: list[str], folder: Path) -> Path:
        for image in self.images:
            (folder / image.name).write_bytes(image.stored())
        (folder / "image.its").write_text(self.source())
        signing = ["-k", str(self.keys)] if self.keys else []
        return written([*mkimage, *self.layout, *signing, "-f", "image.its"], folder)


def spelled(properties: Properties) -> str:
    def value(it: str | int | list[str]) -> str:
        if isinstance(it, int):
            return f"<{it:#x}>"
        return ", ".join(f'"{string}"' for string in ([it] if isinstance(it, str) else it))

    return " ".join(f"{name} = {value(it)};" for name, it in properties.items())


def written(command: list[str], folder: Path) -> Path:
    if subprocess.run([*command, "image"], cwd=folder, env=ENVIRONMENT, capture_output=True, check=False).returncode:
        raise NotWritten
    return folder / "image"


def output(command: list[str], data: bytes = b"") -> bytes:
    return subprocess.run(command, input=data, env=ENVIRONMENT, capture_output=True, check=True).stdout


def loader(kind: str, which: str) -> Path:
    return Path(output([str(PROJECT / "scripts/loaders"), kind, which]).decode().strip())


def filler(random: Random, size: int, ratio: int = 3) -> bytes:
    """Bytes that compress to about one part in `ratio`."""
    noise = 256 // ratio
    return b"".join(random.randbytes(noise).ljust(256, b"\1") for _ in range(size // 256 + 1))[:size]
