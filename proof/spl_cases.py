"""Draws FITs for SPL on QEMU's sifive_u, from Debian's own OpenSBI, U-Boot and DTB."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

import probe
from bootm_cases import KIB, near
from images import Fit, Image, Properties, filler, output
from machines import SIFIVE_RAM
from probe import MIB

OPENSBI, U_BOOT = 0x8000_0000, 0x8020_0000
RISCV = 243


@dataclass
class Parts:
    opensbi: bytes
    u_boot: bytes
    dtb: bytes
    description: str  # the one that SPL looks for

    @staticmethod
    def of(itb: Path, scratch: Path) -> "Parts":
        def get(*words: str) -> str:
            return output(["fdtget", str(itb), *words]).decode().strip()

        def data(name: str) -> bytes:
            index = get("-l", "/images").split().index(name)
            output(["dumpimage", "-T", "flat_dt", "-p", str(index), "-o", str(scratch / name), str(itb)])
            return (scratch / name).read_bytes()

        configuration = "/configurations/" + get("/configurations", "default")
        images = [data(get(configuration, role)) for role in ("firmware", "loadables", "fdt")]
        return Parts(images[0], images[1], images[2], get(configuration, "description"))


@dataclass
class Case:
    random: Random
    fit: Fit
    twists: list[str] = field(default_factory=list)
    is_mislabelled: bool = False

    def any_image(self) -> Image:
        return self.random.choice(self.fit.images)

    def loadables(self) -> dict[int, bytes]:
        """What must be whole in RAM, beside the programs that have run."""
        blob, listed = self.fit.image("blob"), self.fit.configurations["main"].get("loadables")
        return {address: blob.plain} if blob and listed and (address := blob.load()) else {}


def image(name: str, plain: bytes, kind: str, **more: str | int) -> Image:
    return Image(name, plain, {"description": name, "type": kind, "arch": "riscv", "compression": "none", **more})


def missing_property(case: Case) -> None:
    owner = case.random.choice([case.any_image().properties] * 6 + [case.fit.root, case.fit.configurations["main"]])
    if owner:
        name = case.random.choice(list(owner))
        case.is_mislabelled |= name == "compression" and owner[name] != "none"
        del owner[name]


def wrong_label(case: Case) -> None:
    labels = {
        "arch": ["arm", "arm64"],
        "os": ["linux", "u-boot", "opensbi", "tee", "arm-trusted-firmware"],
        "type": ["kernel", "firmware", "standalone"],
        "compression": ["gzip", "lzma"],
    }
    name = case.random.choice(list(labels))
    case.any_image().properties[name] = case.random.choice(labels[name])
    case.is_mislabelled = True


def compressed(case: Case) -> None:
    case.any_image().compress(case.random.choice(["gzip", "gzip", "lzma", "lz4", "zstd"]))


def as_elf(case: Case) -> None:
    it = case.random.choice([it for it in case.fit.images if it.name in ("opensbi", "uboot")])
    it.plain = probe.elf(RISCV, it.load() or 0, it.plain)


def further_loadable(case: Case) -> None:
    random, main = case.random, case.fit.configurations["main"]
    if case.fit.image("blob") or not isinstance(listed := main.get("loadables"), list):
        return
    blob = image("blob", filler(random, random.randint(1, 64 * KIB)), "firmware", load=OPENSBI + 64 * MIB)
    case.fit.images.append(blob)
    listed.insert(random.randint(0, 1), "blob")
    if random.random() < 0.6:
        other = random.choice([it for it in case.fit.images if it.load() is not None])
        blob.move(near(random, other.load() or 0, len(other.plain), len(blob.plain)))


def moved(case: Case) -> None:
    it, other = case.any_image(), case.any_image()
    beside = near(case.random, other.load() or U_BOOT, len(other.plain), len(it.plain))
    it.move(case.random.choice([beside, beside, OPENSBI + 96 * MIB, OPENSBI + 96 * MIB, SIFIVE_RAM.start - 256 * MIB]))


def other_entry(case: Case) -> None:
    it = case.any_image()
    it.properties["entry"] = case.random.choice([it.load() or 0, (it.load() or 0) + 8 * MIB])


def external_data(case: Case) -> None:
    case.fit.layout = case.random.choice([["-E"], ["-E", "-B", "200"], ["-E", "-p", "0x10000"]])


def second_board(case: Case) -> None:
    spare = {**case.fit.configurations["main"], "description": "another-board"}
    if case.random.random() < 0.4:
        del spare["description"]
    both = [("spare", spare), ("main", case.fit.configurations["main"])]
    case.fit.configurations = dict(case.random.sample(both, 2))


def shuffled(case: Case) -> None:
    case.random.shuffle(case.fit.images)


def other_hash(case: Case) -> None:
    case.any_image().hash = case.random.choice([None, "crc32", "md5", "sha512"])


TWISTS: dict[Callable[[Case], None], int] = {
    missing_property: 10, wrong_label: 3, compressed: 3, as_elf: 1, further_loadable: 5, moved: 5, other_entry: 2,
    external_data: 6, second_board: 3, shuffled: 2, other_hash: 2,
}  # fmt: skip


def twisted(random: Random, parts: Parts) -> Case:
    images = [
        image("uboot", parts.u_boot, "standalone", os="u-boot", load=U_BOOT),
        image("opensbi", parts.opensbi, "firmware", os="opensbi", load=OPENSBI, entry=OPENSBI),
        image("fdt", parts.dtb, "flat_dt"),
    ]
    main: Properties = {"description": parts.description, "firmware": "opensbi", "loadables": ["uboot"], "fdt": "fdt"}
    case = Case(random, Fit(images, {"main": main}))
    for twist in random.choices(list(TWISTS), list(TWISTS.values()), k=random.choice([1, 1, 2, 2, 3])):
        twist(case)
        case.twists.append(twist.__name__)
    return case
