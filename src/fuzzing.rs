//! What each fuzz target does with its bytes. The seeded tests below do the same, quickly.

use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use crate::appended::Fallback;
use crate::bindings::Bindings;
use crate::boot::{Environment, Loader, Target, UbootConfig};
use crate::content::{initramfs, kernel, Examiner, ImageType, Unpack};
use crate::diagnostic::{render, Level, Policy, Report, Result, Rule};
use crate::dtb::{self, WriteOptions};
use crate::dts::{self, Compiler, PrintOptions};
use crate::fit::{hashes, is_fit, Built, Fit};
use crate::payload::compress::{
    compress, decode_lzo_block, stated_size, unpack, unpack_head, Compression, Container, Flaw,
};
use crate::payload::Payload;
use crate::sign::Uri;
use crate::tree::overlay::Overlaid;
use crate::tree::{compare::compare, Tree};
use crate::{check, ops};

const SEEDS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/seeds");

fn name() -> &'static Path {
    Path::new("input")
}

/// Runs `work` with every rule on, and renders all that it finds.
fn reporting<T>(work: impl FnOnce(&mut Report) -> Result<T>) -> Option<T> {
    static EVERY_RULE: LazyLock<Report> = LazyLock::new(|| {
        let levels = Rule::ALL.iter().map(|&rule| (rule, Level::On)).collect();
        Report::new(Policy { levels, ..Policy::default() })
    });
    let mut report = EVERY_RULE.fork();
    let result = work(&mut report);
    let value = report.absorb(result);
    assert!(!render::text::render(report.findings(), false)
        .contains(|c: char| c.is_control() && c != '\n'));
    value
}

/// A source can name any file, and these folders hold some that never end.
fn compile(bytes: &[u8], preprocess: bool) -> Option<Tree> {
    if [b"dev/", b"roc/", b"sys/"]
        .iter()
        .any(|folder| memchr::memmem::find(bytes, *folder).is_some())
    {
        return None;
    }
    let options =
        dts::Options { preprocess, symbols: bytes.len() % 2 == 0, ..dts::Options::default() };
    reporting(|report| Compiler::new(options).compile_text(name(), bytes, report))
        .map(|compiled| compiled.tree)
}

/// Everything that is done with a board's tree; writing and reading it must change nothing.
fn exercise(tree: &Tree) {
    static BASE: LazyLock<Bindings> =
        LazyLock::new(|| Bindings::load(&[], &mut Report::default()).unwrap());
    reporting(|report| {
        check::tree::run(tree, report);
        BASE.validate(tree, report);
        let blob = dtb::write(tree, &WriteOptions::default())?;
        assert!(crate::content::Board::read(&blob).is_ok());
        let again = dtb::read(&blob, name())?;
        compare(tree, &again);
        if tree.reservations.iter().all(|reservation| reservation.size > 0) {
            assert_eq!(dtb::write(&again, &WriteOptions::default())?, blob);
        }
        dts::print(&again, &PrintOptions::default())
    });
}

/// The preprocessor, and the compiler behind it.
pub fn preprocessor(bytes: &[u8]) {
    compile(bytes, true);
}

/// The compiler alone, and what takes its tree.
pub fn source(bytes: &[u8]) {
    if let Some(tree) = compile(bytes, false) {
        exercise(&tree);
    }
}

/// The blob reader, and what takes its tree.
pub fn dtb(bytes: &[u8]) {
    if let Some(tree) = reporting(|_| dtb::read(bytes, name())) {
        exercise(&tree);
    }
}

/// A built image: its rules, hashes and signatures, its description, and laying it out again.
pub fn fit(bytes: &[u8]) {
    reporting(|report| ops::scan::run(&bytes.into(), name(), report));
    let Some(built) =
        reporting(|_| Built::read(bytes.into(), name())).filter(|built| is_fit(&built.tree))
    else {
        return;
    };
    let mut request = ops::verify::Request {
        keys: vec![Path::new(SEEDS).join("control.dtb")],
        ..Default::default()
    };
    request.target.fit_address = Some(0x4020_0000);
    reporting(|report| ops::verify::of_fit(&built, &request, None, report));
    let configuration = Fit::new(&built.tree).default_name().map(String::from);
    let request = ops::inspect::fit::Request {
        configuration,
        compatible: vec!["example,soc64".into()],
        target: Target { fit_address: Some(0), ..Target::default() },
        unpack: Unpack::Heads,
        finds_versions: true,
    };
    reporting(|_| ops::inspect::fit::describe(&built, &request));
    reporting(|report| {
        let (mut tree, existing) =
            (built.tree.clone(), crate::sign::ExistingSignatures::of(&built.tree));
        hashes::reserve(&mut tree);
        existing.drop_broken(&mut tree, report);
        built.rearrange(&mut tree)
    });
}

/// Legacy images, and kernels that carry a DTB.
pub fn uimage(bytes: &[u8]) {
    // A header with a wrong CRC would keep the fuzzer out of everything behind it.
    let mut bytes = bytes.to_vec();
    if crate::uimage::has_magic(&bytes) && bytes.len() >= 64 && bytes.len() % 8 != 7 {
        let data_crc = crc32fast::hash(&bytes[64..]);
        bytes[24..28].copy_from_slice(&data_crc.to_be_bytes());
        bytes[4..8].fill(0);
        let header_crc = crc32fast::hash(&bytes[..64]);
        bytes[4..8].copy_from_slice(&header_crc.to_be_bytes());
    }
    reporting(|report| ops::scan::run(&bytes[..].into(), name(), report));
    if let Some(Some(fallback)) = reporting(|_| Fallback::open(&bytes.into(), name())) {
        reporting(|report| {
            ops::verify::of_fallback(&fallback, &Target::default(), Unpack::All, report)
        });
        reporting(|_| ops::inspect::fallback::describe(&fallback, true));
    }
}

/// Kernel headers, and the containers that kernels come in.
pub fn kernel(bytes: &[u8]) {
    let (payload, head) = (Payload::from(bytes), &bytes[..bytes.len().min(kernel::HEAD)]);
    kernel::identify(head);
    kernel::bzimage_layout(head);
    kernel::zboot_contents(head);
    reporting(|_| kernel::zimage_footprint(&payload)).flatten().map(|footprint| footprint.end());
    if let Some(elf) = reporting(|_| kernel::Elf::read(&payload, name())) {
        assert!(elf.flatten().len() <= elf.memory_size());
        elf.entry_offset();
        reporting(|_| elf.section(".appended_dtb"));
    }
    if let Some(container) = Container::sniff(head) {
        reporting(|_| unpack(&payload, container, 1 << 20, &mut |_| Ok(())));
    }
}

/// A base, and right behind it an overlay.
pub fn overlay(bytes: &[u8]) {
    let second =
        dtb::Header::parse(bytes).and_then(|header| bytes.get(header.total_size as usize..));
    reporting(|_| {
        let (mut base, addition) =
            (dtb::read(bytes, name())?, dtb::read(second.unwrap_or_default(), name())?);
        compare(&base, &addition);
        let mut overlaid = Overlaid::new(&mut base);
        for _ in 0..2 {
            overlaid.targets_of(&addition);
            overlaid.apply(&addition)?;
        }
        drop(overlaid);
        dtb::write(&base, &WriteOptions::default())
    });
}

/// One LZO block, after two bytes that give its unpacked size.
pub fn lzo(bytes: &[u8]) {
    let Some((size, block)) = bytes.split_first_chunk() else { return };
    let size = u16::from_le_bytes(*size).into();
    assert!(decode_lzo_block(block, size).is_none_or(|plain| plain.len() == size));
}

/// The lzop container; and whatever is packed must unpack as it was.
pub fn lzop(bytes: &[u8]) {
    let payload = Payload::from(bytes);
    reporting(|_| unpack(&payload, Container::Lzop, 1 << 20, &mut |_| Ok(())));
    stated_size(&payload, Container::Lzop).ok();
    if bytes.len() % 4 == 0 {
        let packed = compress(&payload, Compression::Lzo, name()).unwrap();
        assert_eq!(unpack_head(&packed, Container::Lzop, bytes.len() + 1).unwrap(), bytes);
    }
}

/// A bzip2 stream. Our decoder must take just what the reference decoder takes, to the same bytes.
pub fn bzip2(bytes: &[u8]) {
    const LIMIT: u64 = 1 << 20;
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    let mut keep = |chunk: &[u8]| {
        ours.extend_from_slice(chunk);
        Ok(())
    };
    let unpacked = unpack(&bytes.into(), Container::Bzip2, LIMIT, &mut keep).unwrap();
    let mut reference = ::bzip2::bufread::BzDecoder::new(bytes).take(LIMIT + 1);
    let is_sound = reference.read_to_end(&mut theirs).is_ok() && !bytes.is_empty();
    match unpacked.flaw {
        Some(Flaw::TooLarge) => {}
        Some(Flaw::Damaged(cause)) => assert!(!is_sound || cause.contains("randomised"), "{cause}"),
        _ => {
            assert!(is_sound && ours == theirs);
            assert_eq!(unpacked.stored, reference.into_inner().total_in());
        }
    }
}

/// An initramfs: its archives, their compression, and the way to its /init.
pub fn cpio(bytes: &[u8]) {
    let examiner = Examiner::new(name(), Unpack::All);
    reporting(|_| examiner.examine(&bytes.into(), Some(ImageType::Ramdisk), None));
    reporting(|_| initramfs::list(&bytes.into()));
}

/// One binding, and a board that is validated against it.
pub fn bindings(bytes: &[u8]) {
    static BOARD: LazyLock<Tree> = LazyLock::new(|| {
        compile(&std::fs::read(format!("{SEEDS}/../bindings/board.dts")).unwrap(), false).unwrap()
    });
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    reporting(|report| {
        Bindings::of_file(file.path(), report).validate(&BOARD, report);
        Ok(())
    });
}

/// U-Boot's `.config` and its environment, with an image that is judged by them.
pub fn config(bytes: &[u8]) {
    static IMAGE: LazyLock<Vec<u8>> =
        LazyLock::new(|| std::fs::read(format!("{SEEDS}/fit/signed.itb")).unwrap());
    let target = Target {
        uboot: reporting(|_| UbootConfig::parse(bytes, name())),
        environment: reporting(|_| Environment::parse(bytes, name())),
        loader: (bytes.len() % 4 == 0).then_some(Loader::Spl),
        ram: std::iter::once(0x4000_0000..0x8000_0000).collect(),
        ..Target::default()
    };
    let request = ops::verify::Request { target, unpack: Unpack::Heads, ..Default::default() };
    reporting(|report| {
        ops::verify::of_fit(&Built::read(IMAGE[..].into(), name())?, &request, None, report)
    });
}

/// A PKCS#11 URI. Whatever stands before a PIN, no message and no other value may hold that.
pub fn uri(bytes: &[u8]) {
    const PIN: &str = "\u{1f511}4711";
    let text = String::from_utf8_lossy(bytes).replace('\u{1f511}', "");
    let shown = match Uri::parse(&format!("pkcs11:{text}pin-value={PIN}")) {
        Ok(uri) => format!(
            "{:?} {:?}",
            uri.pin_file(),
            ["object", "module-path", "module-name"].map(|it| uri.text(it))
        ),
        Err(error) => error.to_string(),
    };
    assert!(!shown.contains(PIN) || text.contains('%'), "{shown}");
}

#[cfg(test)]
mod tests {
    use rand_chacha::rand_core::{RngCore, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    const MUTATIONS: usize = 600;

    /// Each seed as it is, which covers every past finding, and then changed at random.
    fn mutate(folder: &str, target: fn(&[u8])) {
        let entries = std::fs::read_dir(format!("{}/{folder}", super::SEEDS)).unwrap();
        let mut seeds: Vec<Vec<u8>> =
            entries.map(|entry| std::fs::read(entry.unwrap().path()).unwrap()).collect();
        seeds.sort();
        seeds.iter().for_each(|seed| target(seed));
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let mut below = |limit: usize| random.next_u32() as usize % limit;
        for _ in 0..MUTATIONS {
            let mut bytes = seeds[below(seeds.len())].clone();
            for _ in 0..=below(3) {
                let (place, other) = (below(bytes.len()), below(bytes.len()));
                match below(8) {
                    0 => bytes.truncate(place + 1),
                    1 => bytes[place..].iter_mut().take(4).for_each(|byte| *byte = 0xff),
                    2 => drop(bytes.splice(
                        place..place,
                        bytes[other..].iter().take(24).copied().collect::<Vec<_>>(),
                    )),
                    3 | 4 => bytes[place] = bytes[other],
                    _ => bytes[place] ^= 1 << below(8),
                }
            }
            target(&bytes);
        }
    }

    macro_rules! survives {
        ($($target:ident)*) => {$(
            #[test]
            fn $target() {
                mutate(stringify!($target), super::$target);
            }
        )*};
    }

    survives!(preprocessor source dtb fit uimage kernel overlay bzip2 lzo lzop cpio bindings config uri);
}
