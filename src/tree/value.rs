//! A property's value.

use std::borrow::Cow;
use std::ops::Range;

use smallvec::SmallVec;

use crate::diagnostic::Result;
use crate::payload::Payload;

/// Bytes in memory or, for `/incbin/` and an image's data, a payload on disk.
#[derive(Clone, Debug, Default)]
pub struct Value {
    bytes: SmallVec<[u8; 16]>,
    extra: Option<Box<Extra>>,
}

#[derive(Clone, Debug)]
enum Extra {
    OnDisk(Payload),
    References(SmallVec<[u32; 4]>),
}

impl Value {
    pub fn string(text: &str) -> Self {
        Self::strings([text])
    }

    pub fn strings<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        Self {
            bytes: texts.into_iter().flat_map(|text| text.bytes().chain([0])).collect(),
            extra: None,
        }
    }

    pub fn cell(cell: u32) -> Self {
        Self::cells([cell])
    }

    pub fn cells(cells: impl IntoIterator<Item = u32>) -> Self {
        Self { bytes: cells.into_iter().flat_map(u32::to_be_bytes).collect(), extra: None }
    }

    /// The low `count` cells of `number`.
    pub fn number(number: u64, count: u32) -> Self {
        Self::cells((0..count).rev().map(|cell| number.checked_shr(32 * cell).unwrap_or(0) as u32))
    }

    /// Marks the cells at these byte offsets as written `<&label>`.
    pub fn with_references(self, offsets: &[u32]) -> Self {
        if offsets.is_empty() || self.is_on_disk() {
            return self;
        }
        Self { extra: Some(Box::new(Extra::References(offsets.into()))), ..self }
    }

    /// The byte offsets of the cells that the source wrote as references.
    pub fn references(&self) -> &[u32] {
        match self.extra.as_deref() {
            Some(Extra::References(offsets)) => offsets,
            _ => &[],
        }
    }

    pub fn on_disk(&self) -> Option<&Payload> {
        match self.extra.as_deref() {
            Some(Extra::OnDisk(payload)) => Some(payload),
            _ => None,
        }
    }

    pub fn is_on_disk(&self) -> bool {
        self.on_disk().is_some()
    }

    pub fn len(&self) -> u64 {
        self.on_disk().map_or(self.bytes.len() as u64, Payload::len)
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The bytes in memory: none for a value on disk, which only an image's tree has.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.bytes
    }

    /// The bytes, wherever they are.
    pub fn load(&self) -> Result<Cow<'_, [u8]>> {
        self.on_disk().map_or(Ok(self.bytes().into()), |payload| payload.to_vec().map(Cow::from))
    }

    pub fn to_payload(&self) -> Payload {
        self.on_disk().cloned().unwrap_or_else(|| self.bytes().into())
    }

    /// Exactly one cell.
    pub fn as_cell(&self) -> Option<u32> {
        self.bytes().try_into().ok().map(u32::from_be_bytes)
    }

    pub fn cell_at(&self, index: usize) -> Option<u32> {
        self.bytes.get(index.checked_mul(4)?..)?.first_chunk().copied().map(u32::from_be_bytes)
    }

    /// One cell or two.
    pub fn as_number(&self) -> Option<u64> {
        self.as_cell()
            .map(u64::from)
            .or_else(|| self.bytes().try_into().ok().map(u64::from_be_bytes))
    }

    /// The whole cells; up to three bytes at the end are left out.
    pub fn as_cells(&self) -> impl ExactSizeIterator<Item = u32> + Clone + '_ {
        self.bytes
            .chunks_exact(4)
            .map(|cell| u32::from_be_bytes([cell[0], cell[1], cell[2], cell[3]]))
    }

    /// The entries of a `reg` that are not empty; none unless each count is one cell or two.
    pub fn as_ranges(&self, (address_cells, size_cells): (u32, u32)) -> Vec<Range<u64>> {
        let (1..=2, 1..=2) = (address_cells, size_cells) else { return Vec::new() };
        self.bytes
            .chunks_exact(4 * (address_cells + size_cells) as usize)
            .map(|entry| entry.split_at(4 * address_cells as usize))
            .map(|(address, size)| (big_endian(address), big_endian(size)))
            .map(|(address, size)| address..address.saturating_add(size))
            .filter(|range| !range.is_empty())
            .collect()
    }

    /// Exactly one UTF-8 string.
    pub fn as_str(&self) -> Option<&str> {
        std::str::from_utf8(self.bytes.strip_suffix(&[0])?).ok().filter(|text| !text.contains('\0'))
    }

    /// The strings of a list; none if the value is not a list of UTF-8 strings.
    pub fn as_strings(&self) -> impl Iterator<Item = &str> + Clone {
        let text = self.bytes.strip_suffix(&[0]).and_then(|text| std::str::from_utf8(text).ok());
        text.into_iter().flat_map(|text| text.split('\0'))
    }

    /// The text up to the first NUL, for showing to people.
    pub fn to_text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(self.bytes.split(|&byte| byte == 0).next().unwrap_or_default())
    }
}

/// The number in some cells, of which only the last two count.
pub fn big_endian(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

impl From<&[u8]> for Value {
    fn from(bytes: &[u8]) -> Self {
        Self { bytes: SmallVec::from_slice(bytes), extra: None }
    }
}

impl From<Vec<u8>> for Value {
    fn from(bytes: Vec<u8>) -> Self {
        Self { bytes: bytes.into(), extra: None }
    }
}

impl From<Payload> for Value {
    fn from(payload: Payload) -> Self {
        Self { bytes: SmallVec::new(), extra: Some(Box::new(Extra::OnDisk(payload))) }
    }
}
