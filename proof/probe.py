"""A made-up arm64 kernel that behaves as Linux does in memory, and says where it woke up."""

import re
import struct

MIB = 1 << 20
RUNS_ANYWHERE = 8  # in the header's flags
SIZE_FIELD = 256  # where the code finds the length of its file

# After `@`, its own address and x0, each as sixteen letters from a to p.
REPORT = re.compile(r"@([a-p]{16})([a-p]{16})\n")

CODE = [
    0x10FFFE01,  # adr x1, header
    0xF9408022,  # ldr x2, [x1, SIZE_FIELD]
    0xF9400823,  # ldr x3, [x1, image_size]
    0x8B020022,  # add x2, x1, x2
    0x8B030023,  # add x3, x1, x3
    0xEB03005F,  # wipe: cmp x2, x3
    0x54000062,  # b.hs report
    0xF800845F,  # str xzr, [x2], 8
    0x17FFFFFD,  # b wipe
    0xD2A12004,  # report: mov x4, the UART
    0x52800805,  # mov w5, '@'
    0x39000085,  # strb w5, [x4]
    0xAA0103E6,  # mov x6, x1
    0x94000007,  # bl print
    0xAA0003E6,  # mov x6, x0
    0x94000005,  # bl print
    0x52800145,  # mov w5, '\n'
    0x39000085,  # strb w5, [x4]
    0xD503207F,  # stop: wfi
    0x17FFFFFF,  # b stop
    0xD2800207,  # print: mov x7, 16
    0xD37CFCC5,  # digit: lsr x5, x6, 60
    0x110184A5,  # add w5, w5, 'a'
    0x39000085,  # strb w5, [x4]
    0xD37CECC6,  # lsl x6, x6, 4
    0xF10004E7,  # subs x7, x7, 1
    0x54FFFF61,  # b.ne digit
    0xD65F03C0,  # ret
]


def kernel(filler: bytes, bss: int, text_offset: int, flags: int) -> bytes:
    """An Image whose length is a multiple of 8 if the filler's is."""
    size = SIZE_FIELD + 8 + len(filler)
    jump_to_code = 0x14000010
    header = struct.pack("<2I3Q24x4s4x", jump_to_code, 0, text_offset, size + bss, flags, b"ARM\x64")
    code = struct.pack(f"<{len(CODE)}I", *CODE)
    return (header + code).ljust(SIZE_FIELD, b"\0") + struct.pack("<Q", size) + filler


def text_offset(image: bytes) -> int:
    return int.from_bytes(image[8:16], "little")


def memory_size(image: bytes) -> int:
    return int.from_bytes(image[16:24], "little")


def number(letters: str) -> int:
    return int(letters.translate(str.maketrans("abcdefghijklmnop", "0123456789abcdef")), 16)


def elf(machine: int, address: int, code: bytes) -> bytes:
    """A static 64-bit program of one segment."""
    headers = 64 + 56
    size = headers + len(code)
    start = b"\x7fELF\2\1\1".ljust(16, b"\0")
    start += struct.pack("<2HI3QI6H", 2, machine, 1, address + headers, 64, 0, 0, 64, 56, 1, 0, 0, 0)
    return start + struct.pack("<2I6Q", 1, 5, 0, address, address, size, size, 0x1000) + code


def initramfs(filler: bytes) -> bytes:
    """An archive with an /init that would run."""
    archive = b""
    init = elf(183, 0x10_0000, struct.pack("<I", 0x14000000))
    for name, mode, data in [(b"init", 0o100755, init), (b"filler", 0o100644, filler), (b"TRAILER!!!", 0, b"")]:
        fields = [0, mode, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(name) + 1, 0]
        archive += b"070701" + b"".join(b"%08x" % field for field in fields) + name + b"\0"
        archive += bytes(-len(archive) % 4) + data + bytes(-len(data) % 4)
    return archive
