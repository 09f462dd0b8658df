//! Reading a legacy image. Its data stays on disk.

use std::path::{Path, PathBuf};

use super::format::has_table;
use super::write::crc32;
use super::{Header, HEADER_SIZE};
use crate::diagnostic::{rule, Error, Finding, Report, Result, Rule};
use crate::payload::Payload;

const MAX_PARTS: usize = 4096;

pub static BAD_CRC: Rule = Rule::error(
    "uimage-crc",
    "The CRC of a legacy image's header or data is not the one that its header holds, so the file changed after it was made. Copy it again, in binary mode, or rebuild it.",
)
.console("Bad Data CRC");

#[derive(Clone, Debug)]
pub struct Image {
    pub path: PathBuf,
    pub header: Header,
    /// All that the header's size covers.
    pub data: Payload,
    /// The files of a multi-file image or a script; for other types, the data alone.
    pub parts: Vec<Payload>,
}

impl Image {
    /// `None` if the file has no legacy header. Bytes past the data are ignored, as by a loader.
    pub fn read(file: &Payload, path: &Path) -> Result<Option<Self>> {
        let malformed = |cause: String| {
            Error::new(&rule::MALFORMED, path, format!("the uImage {} {cause}", path.display()))
        };
        let head = file.read(0, HEADER_SIZE)?;
        let header = match Header::parse(&head) {
            Some(header) if header.is_plausible() => header,
            None if super::has_magic(&head) => {
                return Err(malformed("is truncated inside its header".into()))
            }
            _ => return Ok(None),
        };
        let data = file.slice(HEADER_SIZE as u64, header.size.into());
        if data.len() < header.size.into() {
            let (stated, found) = (header.size, data.len());
            return Err(malformed(format!(
                "is truncated: its header gives {stated} bytes of data, and {found} follow"
            )));
        }
        let parts = if has_table(header.kind) {
            split(&data, &data.read(0, 4 * (MAX_PARTS + 1))?).ok_or_else(|| {
                malformed("has a table of sizes that does not fit its data".into())
            })?
        } else {
            vec![data.clone()]
        };
        Ok(Some(Self { path: path.into(), header, data, parts }))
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
            report.add(Finding::new(&BAD_CRC, message).in_file(&self.path));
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
