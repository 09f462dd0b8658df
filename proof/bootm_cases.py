"""Draws files for `bootm`: a sound one, with up to three twists that may or may not break it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

import probe
from images import Fit, Image, Properties, filler, output, written
from machines import RAM, Bootm
from probe import MIB

KIB = 1 << 10
ALL_ONES = "ffffffffffffffff"
PACKINGS = ["gzip"] * 4 + ["lzma", "lzma", "lz4", "lz4", "bzip2", "zstd"]


@dataclass
class Keys:
    own: Path
    foreign: Path
    control_dtb: Path  # requires the own key


@dataclass
class Case:
    random: Random
    fit: Fit
    bootm: Bootm
    keys: Keys
    twists: list[str] = field(default_factory=list)
    is_mislabelled: bool = False  # or damaged: mkfit refuses that even where a board gets by
    damaged: Image | None = None

    @property
    def kernel(self) -> Image:
        return next(image for image in self.fit.images if image.name == "kernel")

    def any_image(self) -> Image:
        return self.random.choice([image for image in self.fit.images if image.name != "spare"])


def dtb(random: Random, mark: str, compatible: str = "linux,dummy-virt") -> bytes:
    source = f"""/dts-v1/; / {{
        model = "{mark}"; compatible = "{compatible}"; #address-cells = <2>; #size-cells = <2>;
        chosen {{ stdout-path = "/uart"; }};
        memory@{RAM.start:x} {{ device_type = "memory"; reg = <0 {RAM.start} 0 {len(RAM)}>; }};
        uart: uart {{ notes = "{filler(random, random.randint(1, 30 * KIB)).hex()}"; }};
        end {{ mark = "end of {mark}"; }};
    }};"""
    return output(["dtc", "-q", "-@"], source.encode())


def overlay(random: Random, mark: str) -> bytes:
    notes = random.randbytes(random.randint(1, 4 * KIB)).hex()
    source = f'/dts-v1/; /plugin/; &uart {{ {mark}-notes = "{notes}"; {mark} = "end of {mark}"; }};'
    return output(["dtc", "-q", "-@"], source.encode())


def kernel(random: Random) -> bytes:
    data = filler(random, 8 * random.randint(4 * KIB, 80 * KIB), random.choice([2, 3, 3, 3, 6, 12]))
    bss = 8 * random.choice([0, random.randint(0, 16 * KIB), random.randint(0, 400 * KIB)])
    text_offset, flags = random.choice([(0, probe.RUNS_ANYWHERE)] * 6 + [(0x8_0000, probe.RUNS_ANYWHERE), (0x8_0000, 0)])
    return probe.kernel(data, bss, text_offset, flags)


def ramdisk(random: Random) -> bytes:
    archive = probe.initramfs(filler(random, random.randint(1, 600 * KIB)))
    return output(["gzip", "-n"], archive) if random.random() < 0.5 else archive


def image(name: str, plain: bytes, kind: str, **more: str | int) -> Image:
    return Image(name, plain, {"description": name, "type": kind, "arch": "arm64", "compression": "none", **more})


def sound(random: Random, keys: Keys) -> Case:
    plain = kernel(random)
    load = RAM.start + 32 * MIB + probe.text_offset(plain)
    images = [image("kernel", plain, "kernel", os="linux", load=load, entry=load), image("fdt", dtb(random, "main"), "flat_dt")]
    main: Properties = {"description": "main", "kernel": "kernel", "fdt": ["fdt"]}
    if random.random() < 0.7:
        images.insert(random.choice([1, 2]), image("ramdisk", ramdisk(random), "ramdisk", os="linux"))
        main["ramdisk"] = "ramdisk"
    if random.random() < 0.25:
        firmware = filler(random, random.randint(1, 200 * KIB))
        images.append(image("firmware", firmware, "firmware", load=RAM.start + 80 * MIB))
        main["loadables"] = "firmware"
    address = RAM.start + random.choice([2, 128, 128, 256]) * MIB
    # Unless the command names a configuration, these builds choose one by its `compatible`.
    bootm = Bootm(address, plain, configuration=random.choice(["main", "main", None]), marks=["end of main"])
    return Case(random, Fit(images, {"main": main}), bootm, keys)


def near(random: Random, start: int, length: int, own_length: int) -> int:
    """An address for `own_length` bytes that puts them in, or just beside, some others."""
    edges = [start - own_length, start, start + length, random.randint(start - own_length, start + length)]
    unit = random.choice([4, 8, 8, 4 * KIB, 4 * KIB, 64 * KIB, MIB])
    return (random.choice(edges) // unit + random.choice([-1, 0, 0, 1, 1, 2])) * unit


def length_in_ram(it: Image) -> int:
    return probe.memory_size(it.plain) if it.name == "kernel" else len(it.plain)


def move(case: Case, it: Image, start: int, length: int) -> None:
    address = near(case.random, start, length, length_in_ram(it))
    if it.name == "kernel" and case.random.random() < 0.8:
        address = (address + MIB) // (2 * MIB) * 2 * MIB + probe.text_offset(it.plain)
    it.move(address)


def near_another(case: Case) -> None:
    other = case.random.choice([it for it in case.fit.images if it.load() is not None] or [case.kernel])
    it = case.random.choice([it for it in case.fit.images if it is not other])
    move(case, it, other.load() or RAM.start, length_in_ram(other))


def near_the_file(case: Case) -> None:
    move(case, case.any_image(), case.bootm.address, sum(len(it.stored()) for it in case.fit.images))


def near_u_boot(case: Case) -> None:
    move(case, case.any_image(), RAM.stop - 80 * MIB, 80 * MIB)


def near_the_start_of_ram(case: Case) -> None:
    move(case, case.any_image(), RAM.start, 4 * MIB)


def far_from_all(case: Case) -> None:
    move(case, case.any_image(), RAM.start + case.random.randint(40, 120) * MIB, 0)


def outside_ram(case: Case) -> None:
    case.any_image().move(case.random.choice([0, 0x8000, 0x2000_0000, RAM.stop, 0x8020_0000]))


def other_entry(case: Case) -> None:
    load = case.kernel.load() or 0
    case.kernel.properties["entry"] = case.random.choice([0, load + 64, load + 16 * MIB, max(load - 2 * MIB, 0)])


def noload(case: Case) -> None:
    case.kernel.properties["type"] = "kernel_noload"
    case.kernel.move(case.random.choice([0, 0, case.kernel.load() or 0]))
    if case.random.random() < 0.4:
        case.fit.images.sort(key=lambda it: it.name == "kernel")


def compressed_kernel(case: Case) -> None:
    case.kernel.compress(case.random.choice(PACKINGS))


def compressed_image(case: Case) -> None:
    it = case.any_image()
    if it.name != "ramdisk":
        it.compress(case.random.choice(PACKINGS))


def missing_property(case: Case) -> None:
    owner = case.random.choice([case.any_image().properties] * 12 + [case.fit.root, case.fit.configurations["main"]])
    names = [name for name in owner if name not in ("ramdisk", "loadables")]
    if names and (name := case.random.choice(names)) == "compression":
        case.is_mislabelled |= owner[name] != "none"
    if names:
        del owner[name]


def wrong_label(case: Case) -> None:
    labels = {
        "arch": ["arm", "arm", "riscv", "x86_64"],
        "os": ["u-boot", "tee", "netbsd", "arm-trusted-firmware", "linux"],
        "type": ["kernel", "ramdisk", "firmware", "flat_dt", "standalone", "filesystem"],
        "compression": ["none", "gzip", "lzma"],
    }
    name = case.random.choice(list(labels))
    case.any_image().properties[name] = case.random.choice(labels[name])
    case.is_mislabelled = True


def overlays(case: Case) -> None:
    random, base, main = case.random, case.fit.image("fdt"), case.fit.configurations["main"]
    if not base or case.fit.image("overlay0") or not isinstance(listed := main.get("fdt"), list):
        return
    if random.random() < 0.6:
        base.move(RAM.start + 64 * MIB)
    for index in range(random.randint(1, 2)):
        it = image(f"overlay{index}", overlay(random, f"overlay{index}"), "flat_dt")
        if random.random() < 0.5:
            it.move(RAM.start + 66 * MIB)
        if random.random() < 0.15:
            it.compress("gzip")
        case.fit.images.append(it)
        case.bootm.marks.append(f"end of {it.name}")
        if random.random() < 0.7 and "#" not in (case.bootm.configuration or ""):
            listed.append(it.name)
        else:
            case.fit.configurations[it.name] = {"description": it.name, "fdt": it.name}
            case.bootm.configuration = f"{case.bootm.configuration or 'main'}#{it.name}"


def second_board(case: Case) -> None:
    if not case.fit.image("spare"):
        case.fit.images.insert(1, image("spare", dtb(case.random, "spare", "example,spare"), "flat_dt"))
        spare: Properties = {"description": "spare", "kernel": "kernel", "fdt": "spare"}
        case.fit.configurations = {"spare": spare, **case.fit.configurations}


def external_data(case: Case) -> None:
    case.fit.layout = case.random.choice([["-E"], ["-E"], ["-E", "-B", "200"], ["-E", "-p", "0x10000"]])


def shuffled(case: Case) -> None:
    case.random.shuffle(case.fit.images)


def other_hash(case: Case) -> None:
    case.any_image().hash = case.random.choice([None, "crc32", "md5", "sha1", "sha384", "sha512"])


def damaged(case: Case) -> None:
    it = case.any_image()
    if it.hash:
        case.damaged, case.is_mislabelled = it, True


def signed(case: Case) -> None:
    case.fit.keys = case.random.choice([case.keys.own] * 4 + [case.keys.foreign, None])
    case.bootm.control_dtb = case.random.choice([case.keys.control_dtb] * 4 + [None])


def used_in_place(case: Case) -> None:
    names = case.random.choice([["fdt_high"], ["initrd_high"], ["fdt_high", "initrd_high"]])
    case.bootm.environment = dict.fromkeys(names, ALL_ONES)


def file_off_its_boundary(case: Case) -> None:
    case.bootm.address += case.random.choice([4, 8, 4 * KIB, MIB, 2 * MIB - 64, 2 * MIB - 4 * KIB])


Twist = Callable[[Case], None]
ADDRESS_TWISTS: dict[Twist, int] = {
    near_another: 10, near_the_file: 10, near_u_boot: 3, near_the_start_of_ram: 2, far_from_all: 4, outside_ram: 2,
    other_entry: 2, noload: 7, compressed_kernel: 7, used_in_place: 6, file_off_its_boundary: 3,
}  # fmt: skip
TWISTS: dict[Twist, int] = {
    **ADDRESS_TWISTS, compressed_image: 5, missing_property: 8, wrong_label: 5, overlays: 6, second_board: 2,
    external_data: 9, shuffled: 4, other_hash: 2, damaged: 1, signed: 4,
}  # fmt: skip


def twisted(random: Random, keys: Keys, twists: dict[Twist, int]) -> Case:
    case = sound(random, keys)
    for twist in random.choices(list(twists), list(twists.values()), k=random.choice([1, 2, 2, 3, 3])):
        twist(case)
        case.twists.append(twist.__name__)
    return case


def write_fit(case: Case, mkimage: list[str], folder: Path) -> Path:
    path = case.fit.write(mkimage, folder)
    if case.damaged and case.damaged.hash:
        data, stored = bytearray(path.read_bytes()), case.damaged.stored()
        data[data.index(stored) + len(stored) // 2] ^= 1
        path.write_bytes(data)
    if it := case.fit.image("ramdisk"):
        case.bootm.ramdisk = it.plain
    if (it := case.fit.image("firmware")) and (address := it.load()):
        case.bootm.loadables = {address: it.plain}
    return path


def write_uimage(case: Case, mkimage: list[str], folder: Path) -> Path:
    """A lone kernel, whose DTB the command names, or a multi-file image."""
    labels, tree, initramfs = case.kernel.properties, case.fit.image("fdt"), case.fit.image("ramdisk")
    assert tree
    case.bootm.configuration = None
    members, kind = [case.kernel], str(labels["type"])
    if initramfs and kind == "kernel":
        members, kind = [case.kernel, initramfs, tree], "multi"
        case.bootm.ramdisk = initramfs.plain
    else:
        case.bootm.separate_dtb = tree.plain
    for member in members:
        (folder / member.name).write_bytes(member.stored())
    options = ["-A", "arm64", "-O", "linux", "-T", kind, "-C", case.kernel.packing]
    options += ["-a", f"{labels['load']:#x}", "-e", f"{labels['entry']:#x}"]
    return written([*mkimage, *options, "-d", ":".join(member.name for member in members)], folder)


def pack_options(case: Case, folder: Path) -> list[str]:
    """What asks `mkfit pack` for the like of a case. Where it gives no address, mkfit chooses."""
    options = []
    for it in case.fit.images:
        name = it.name + {"fdt": ".dtb", "overlay0": ".dtbo", "overlay1": ".dtbo"}.get(it.name, "")
        flags = {"kernel": "--kernel", "fdt": "--dtb", "ramdisk": "--initramfs"}
        if flag := flags.get(it.name, "--overlay" if name.endswith(".dtbo") else None):
            (folder / name).write_bytes(it.plain)
            options += [flag, name]
        flags = {"kernel": "--load", "fdt": "--dtb-load", "ramdisk": "--initramfs-load"}
        if it.name in flags and it.load() is not None and it.properties["type"] != "kernel_noload":
            options += [flags[it.name], f"{it.load():#x}"]
        if it.name == "ramdisk":
            case.bootm.ramdisk = it.plain
    case.bootm.configuration = None
    options += ["--compress", case.kernel.packing] if case.kernel.packing != "none" else []
    return options + (["--external"] if case.fit.layout else [])


PACK_TWISTS: dict[Twist, int] = {**ADDRESS_TWISTS, other_entry: 0, noload: 25, overlays: 10, external_data: 9}
