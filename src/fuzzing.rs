//! What each fuzz target does with its bytes. The seeded tests below do the same, quickly.

use std::path::Path;
use std::sync::LazyLock;

use crate::boot::kernel;
use crate::check::bindings::Bindings;
use crate::diagnostic::{render, Policy, Report, Result};
use crate::dtb::{self, WriteOptions};
use crate::dts::{self, Compiler, PrintOptions};
use crate::fit::{hashes, is_fit, Built, Fit};
use crate::payload::compress::{unpack, Container};
use crate::payload::Payload;
use crate::tree::{compare::compare, Tree};
use crate::{check, ops};

const SEEDS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/seeds");

fn name() -> &'static Path {
    Path::new("input")
}

/// Runs `work` with every rule on, and renders all that it finds.
fn reporting<T>(work: impl FnOnce(&mut Report) -> Result<T>) -> Option<T> {
    static EVERY_RULE: LazyLock<Report> = LazyLock::new(|| {
        let switches =
            check::rules().filter(|rule| !rule.on_by_default).map(|rule| (rule.name.into(), true));
        Report::new(Policy { switches: switches.collect(), ..Policy::default() })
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
        check::fit::content::Board::read(&blob, name())?;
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
    compile(bytes, false).inspect(exercise);
}

/// The blob reader, and what takes its tree.
pub fn dtb(bytes: &[u8]) {
    reporting(|_| dtb::read(bytes, name())).inspect(exercise);
}

/// A built image: its rules, hashes and signatures, its description, and laying it out again.
pub fn fit(bytes: &[u8]) {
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
    let request = ops::inspect::Request {
        configuration,
        compatible: vec!["example,soc64".into()],
        fit_address: Some(0),
    };
    reporting(|_| ops::inspect::describe(&built, &request));
    reporting(|report| {
        let (mut tree, kept) = (built.tree.clone(), crate::sign::Kept::of(&built.tree));
        hashes::reserve(&mut tree);
        kept.drop_broken(&mut tree, report);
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
    if let Some(Some(fallback)) = reporting(|_| ops::fallback::open(&bytes.into(), name())) {
        reporting(|report| fallback.check(report));
        reporting(|_| fallback.describe());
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
        for _ in 0..2 {
            crate::tree::overlay::apply(&mut base, &addition)?;
        }
        dtb::write(&base, &WriteOptions::default())
    });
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

    survives!(preprocessor source dtb fit uimage kernel overlay);
}
