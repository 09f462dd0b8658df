//! How a flat MIPS kernel begins. It has no header, and may have either byte order.

/// The zeros that a kernel keeps for its exception vectors.
const FILL: usize = 0x400;
/// How many bytes `MipsOpening::of` looks at.
pub const MIPS_HEAD: usize = FILL + 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MipsOpening {
    /// The jump of `CONFIG_BOOT_RAW`, or the unpacker of a `vmlinuz`.
    Entry,
    /// The zeros of a `vmlinux.bin`, and no jump after them.
    FillAlone,
    /// A `vmlinux.bin` that has no zeros either, or some other program.
    OtherCode,
}

impl MipsOpening {
    /// `None` if there are only zeros, and fewer than a kernel has.
    pub fn of(head: &[u8]) -> Option<Self> {
        let word = |at: usize| head.get(at..)?.first_chunk::<4>().copied();
        // A zero is an instruction that does nothing.
        let first = (0..FILL).step_by(4).filter_map(word).find(|&word| word != [0; 4]);
        let has = |word: Option<[u8; 4]>, test: fn(u32) -> bool| {
            word.is_some_and(|it| test(u32::from_be_bytes(it)) || test(u32::from_le_bytes(it)))
        };
        if has(first, is_jump) || has(first, saves_first_argument) || has(word(FILL), is_jump) {
            Some(Self::Entry)
        } else if first.is_some() {
            Some(Self::OtherCode)
        } else {
            word(FILL).map(|_| Self::FillAlone)
        }
    }
}

/// `j` or `b`.
fn is_jump(instruction: u32) -> bool {
    instruction >> 26 == 2 || instruction >> 16 == 0x1000
}

/// `move s0, a0`, as `addu`, `or` or `daddu`.
fn saves_first_argument(instruction: u32) -> bool {
    matches!(instruction, 0x0080_8021 | 0x0080_8025 | 0x0080_802d)
}
