//! Making a legacy image, byte for byte as mkimage does.

use std::path::Path;

use super::format::{has_table, MAX_PARTS};
use super::{Header, Label, HEADER_SIZE, NAME_SIZE};
use crate::content::ImageType;
use crate::diagnostic::{Error, Result, Rule};
use crate::payload::Payload;

/// The room that `firmware_ivt` counts in its size for a signature that is added later.
const SIGNATURE_ROOM: u64 = 0x2060;
const IVT_SIZE: u32 = 0x20;
const IVT_ALIGNMENT: u64 = 0x1000;
const IVT_TAG: u32 = 0x4020_00d1;

/// The whole file. Types with a table list `parts` in it; others join them.
/// Nothing is compressed here. `subject` is the file to name in an error.
pub fn write(label: &Label, parts: &[Payload], subject: &Path) -> Result<Payload> {
    let mut data = Payload::default();
    let listed = has_table(label.kind as u8);
    if listed && parts.len() > MAX_PARTS {
        let message = format!("{} would have more than {MAX_PARTS} parts", subject.display());
        return Err(Error::new(Rule::Limit, subject, message));
    } else if listed {
        let sizes = parts.iter().map(|part| part.len() as u32).chain([0]);
        data.append(sizes.flat_map(u32::to_be_bytes).collect::<Vec<_>>());
    }
    for part in parts {
        data.pad_to_multiple(if listed { 4 } else { 1 });
        data.append(part.clone());
    }
    let mut size = data.len();
    if label.kind == ImageType::FirmwareIvt {
        append_vector_table(&mut data, label);
        size = data.len() + SIGNATURE_ROOM - u64::from(IVT_SIZE);
    }
    let size = u32::try_from(size).map_err(|_| {
        let message = format!("{} would hold more than a uImage's 4 GiB", subject.display());
        Error::new(Rule::Limit, subject, message)
    })?;
    let kind = if label.kind == ImageType::FdtLegacy { ImageType::FlatDt } else { label.kind };
    let mut header = Header {
        magic: label.magic,
        header_crc: 0,
        time: label.time,
        size,
        load: label.load,
        entry: label.entry,
        data_crc: crc32(&data)?,
        os: label.os as u8,
        arch: label.arch as u8,
        kind: kind as u8,
        compression: label.compression as u8,
        name: std::array::from_fn::<_, NAME_SIZE, _>(|at| label.name.get(at).copied().unwrap_or(0)),
    };
    header.header_crc = header.true_crc();
    let mut file = Payload::from(header.to_bytes());
    file.append(data);
    Ok(file)
}

/// The table by which an i.MX boot ROM finds the entry and the signature.
fn append_vector_table(data: &mut Payload, label: &Label) {
    let end = data.len() + HEADER_SIZE as u64;
    let filler = (end..end.next_multiple_of(IVT_ALIGNMENT)).map(|offset| offset as u8);
    data.append(filler.collect::<Vec<_>>());
    let address = label.load.wrapping_add(data.len() as u32);
    let words = [IVT_TAG, label.load, 0, 0, 0, address, address.wrapping_add(IVT_SIZE), 0];
    data.append(words.map(u32::to_le_bytes).as_flattened());
}

pub(super) fn crc32(data: &Payload) -> Result<u32> {
    let mut crc = crc32fast::Hasher::new();
    data.for_each_chunk(|chunk| {
        crc.update(chunk);
        Ok(())
    })?;
    Ok(crc.finalize())
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;
    use crate::content::{Arch, Os};
    use crate::payload::compress::Compression;
    use crate::uimage::{uses_header, MAGIC};

    #[test]
    #[ignore = "needs mkimage"]
    fn every_type_comes_out_as_from_mkimage() {
        let folder = tempfile::tempdir().unwrap();
        let (part, name) = (vec![7; 5001], "a name that is longer than the header's field");
        std::fs::write(folder.path().join("part"), &part).unwrap();
        // Only releases after 2023.01 know `fdt_legacy`.
        let kinds = ImageType::ALL
            .iter()
            .filter(|&&kind| uses_header(kind) && kind != ImageType::FdtLegacy);
        for &kind in kinds {
            let count = if has_table(kind as u8) { 3 } else { 1 };
            let mut mkimage = Command::new("mkimage");
            mkimage.args(["-A", "arm", "-a", "1000", "-e", "1010", "-T", kind.name(), "-n", name]);
            mkimage.args(["-d", &vec!["part"; count].join(":"), "out"]).current_dir(&folder);
            assert!(mkimage.env("SOURCE_DATE_EPOCH", "5").output().unwrap().status.success());
            let label = Label {
                magic: MAGIC,
                time: 5,
                load: 0x1000,
                entry: 0x1010,
                os: Os::Linux,
                arch: Arch::Arm,
                kind,
                compression: Compression::Gzip,
                name: name.into(),
            };
            let ours = write(&label, &vec![part.clone().into(); count], Path::new("out")).unwrap();
            assert!(
                ours.to_vec().unwrap() == std::fs::read(folder.path().join("out")).unwrap(),
                "{kind:?}"
            );
        }
    }
}
