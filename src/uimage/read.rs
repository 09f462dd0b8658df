//! Reading a legacy image. Its data stays on disk.

use std::path::{Path, PathBuf};

use super::format::{has_table, MAX_PARTS};
use super::write::crc32;
use super::{Header, HEADER_SIZE};
use crate::content::ImageType;
use crate::diagnostic::{Error, Finding, Report, Result, Rule};
use crate::payload::Payload;

#[derive(Clone, Debug)]
pub struct Image {
    pub path: PathBuf,
    pub header: Header,
    /// All that the header's size covers.
    pub data: Payload,
    /// The files of a multi-file image or a script; for other types, the data alone.
    pub parts: Vec<Payload>,
}

/// Why a file with a legacy header cannot be read.
enum ReadError {
    CutHeader,
    CutData { stated: u32, found: u64 },
    BadTable,
}

impl ReadError {
    fn about(self, path: &Path) -> Error {
        let problem = match self {
            Self::CutHeader => "is truncated inside its header".into(),
            Self::CutData { stated, found } => {
                format!("is truncated: its header gives {stated} bytes of data, and {found} follow")
            }
            Self::BadTable => "has a table of sizes that does not fit its data".into(),
        };
        Error::new(Rule::Malformed, path, format!("the uImage {} {problem}", path.display()))
    }
}

impl Image {
    /// `None` if the file has no legacy header. Bytes past the data are ignored, as by a loader.
    pub fn read(file: &Payload, path: &Path) -> Result<Option<Self>> {
        let head = file.read(0, HEADER_SIZE + 4 * (MAX_PARTS + 1))?;
        Self::parse(file, &head, path).map_err(|error| error.about(path))
    }

    fn parse(file: &Payload, head: &[u8], path: &Path) -> Result<Option<Self>, ReadError> {
        let header = match Header::parse(head) {
            Some(header) if header.is_plausible() => header,
            None if super::has_magic(head) => return Err(ReadError::CutHeader),
            _ => return Ok(None),
        };
        let data = file.slice(HEADER_SIZE as u64, header.size.into());
        if data.len() < header.size.into() {
            return Err(ReadError::CutData { stated: header.size, found: data.len() });
        }
        let parts = if has_table(header.kind) {
            let table = &head[HEADER_SIZE..head.len().min(HEADER_SIZE + header.size as usize)];
            split(&data, table).ok_or(ReadError::BadTable)?
        } else {
            vec![data.clone()]
        };
        Ok(Some(Self { path: path.into(), header, data, parts }))
    }

    /// The part that `bootm` unpacks and starts, if it starts this type of image.
    pub fn kernel(&self) -> Option<Payload> {
        use ImageType::{Kernel, KernelNoload, Multi};
        let is_started = matches!(self.header.kind(), Some(Kernel | KernelNoload | Multi));
        is_started.then(|| self.parts.first().cloned().unwrap_or_default())
    }

    /// The load address and the entry's offset from it, unless it runs wherever it lies.
    pub fn addresses(&self) -> Option<(u64, u64)> {
        let Header { load, entry, .. } = self.header;
        let has_address = self.header.kind() != Some(ImageType::KernelNoload);
        has_address.then_some((load.into(), entry.saturating_sub(load).into()))
    }

    /// Reports each CRC that is wrong, and says whether both are right.
    pub fn verify(&self, report: &mut Report) -> Result<bool> {
        let sums = [
            ("header", self.header.header_crc, self.header.true_crc()),
            ("data", self.header.data_crc, crc32(&self.data)?),
        ];
        for (what, stored, found) in sums.iter().filter(|(_, stored, found)| stored != found) {
            let message =
                format!("the {what} CRC is {found:08x}, but the header says {stored:08x}");
            report.add(Finding::new(Rule::UimageCrc, message).in_file(&self.path).about(*what));
        }
        Ok(sums.iter().all(|(_, stored, found)| stored == found))
    }
}

fn split(data: &Payload, table: &[u8]) -> Option<Vec<Payload>> {
    let sizes =
        table.chunks_exact(4).map(|cell| u32::from_be_bytes([0, 1, 2, 3].map(|at| cell[at])));
    let count = sizes.clone().position(|size| size == 0)?;
    let mut offset = 4 * (count as u64 + 1);
    let part = |size: u32| {
        let part = data.slice(offset, size.into());
        offset += u64::from(size).next_multiple_of(4);
        (part.len() == u64::from(size)).then_some(part)
    };
    sizes.take(count).map(part).collect()
}
