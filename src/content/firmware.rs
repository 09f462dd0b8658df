//! Firmware that says where it belongs: an ELF file, or OP-TEE's `tee.bin`.

use std::path::Path;

use nom::bytes::complete::tag;
use nom::number::complete::{le_u16, le_u32, le_u8};

use super::kernel::{identify, Elf, Format, HEAD};
use super::Arch;
use crate::diagnostic::{Error, Result, Rule};
use crate::payload::fields::parse;
use crate::payload::Payload;

const TEE_MAGIC: &str = "OPTE";
const TEE_HEADER: u64 = 28;

pub struct Firmware {
    /// Lowest first; at least one, and none is empty.
    pub segments: Vec<Segment>,
    /// A physical address.
    pub entry: u64,
    pub arch: Option<Arch>,
    pub runs_anywhere: bool,
}

pub struct Segment {
    pub address: u64,
    pub bytes: Payload,
}

impl Segment {
    pub fn holds(&self, address: u64) -> bool {
        address.checked_sub(self.address).is_some_and(|offset| offset < self.bytes.len())
    }
}

impl Firmware {
    /// `None` for a raw file.
    pub fn read(file: &Payload, path: &Path) -> Result<Option<Self>> {
        let head = file.read(0, HEAD)?;
        match identify(&head) {
            Some(header) if header.format == Format::Elf => {
                Self::of_elf(&Elf::read_scattered(file, path)?, header.arch, path).map(Some)
            }
            _ if head.starts_with(TEE_MAGIC.as_bytes()) => {
                Self::of_tee(file, &head, path).map(Some)
            }
            _ => Ok(None),
        }
    }

    fn of_elf(elf: &Elf, arch: Option<Arch>, path: &Path) -> Result<Self> {
        let Some(offset) = elf.entry_offset() else {
            let message = format!("the entry of {} lies in none of its segments", path.display());
            return Err(Error::new(Rule::Malformed, path, message));
        };
        Ok(Self {
            segments: elf.contents().map(|(address, bytes)| Segment { address, bytes }).collect(),
            entry: elf.address() + offset,
            arch,
            runs_anywhere: elf.is_position_independent(),
        })
    }

    fn of_tee(file: &Payload, head: &[u8], path: &Path) -> Result<Self> {
        let refuse = |rule, problem: &str| Err(Error::of_file(rule, path, problem));
        let fields = (tag(TEE_MAGIC), le_u8, le_u8, le_u16, le_u32, le_u32, le_u32, le_u32, le_u32);
        let Some((_, version, is_64_bit, _flags, size, high, low, _memory, paged)) =
            parse(head, fields)
        else {
            return refuse(Rule::Malformed, "has only the start of OP-TEE's header");
        };
        let (address, size) = (u64::from(high) << 32 | u64::from(low), u64::from(size));
        if version != 1 {
            return refuse(
                Rule::Unsupported,
                "is OP-TEE's header alone; give its tee.bin or tee.elf",
            );
        } else if paged != 0 {
            return refuse(Rule::Unsupported, "is an OP-TEE with a pager, which SPL cannot load");
        } else if size == 0 || TEE_HEADER + size > file.len() {
            return refuse(Rule::Malformed, "is truncated: it is shorter than its header says");
        }
        Ok(Self {
            segments: vec![Segment { address, bytes: file.slice(TEE_HEADER, size) }],
            entry: address,
            arch: Some(if is_64_bit == 1 { Arch::Arm64 } else { Arch::Arm }),
            runs_anywhere: false,
        })
    }

    pub fn address(&self) -> u64 {
        self.segments[0].address
    }

    /// Says whether it can run there.
    pub fn move_to(&mut self, address: u64) -> bool {
        let distance = address.wrapping_sub(self.address());
        for segment in &mut self.segments {
            segment.address = segment.address.wrapping_add(distance);
        }
        self.entry = self.entry.wrapping_add(distance);
        distance == 0 || self.runs_anywhere
    }
}
