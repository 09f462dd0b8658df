use std::path::Path;

use super::*;
use crate::payload::Payload;

/// Text, zeros and noise in turn, so that blocks of every kind appear.
fn sample(length: usize) -> Vec<u8> {
    let mut state = 1u32;
    let byte = |index: usize| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        match index / 300_000 % 3 {
            0 => b"compatible status okay "[(index + (state >> 31) as usize) % 23],
            1 => (state >> 24) as u8,
            _ => 0,
        }
    };
    (0..length).map(byte).collect()
}

fn packed(plain: &[u8], compression: Compression) -> Vec<u8> {
    compress(&plain.into(), compression, Path::new("sample")).unwrap().to_vec().unwrap()
}

fn unpacked(bytes: &[u8], limit: u64) -> (Vec<u8>, Option<Flaw>) {
    let mut plain = Vec::new();
    let outcome = unpack(&bytes.into(), Container::sniff(bytes).unwrap(), limit, &mut |bytes| {
        plain.extend_from_slice(bytes);
        Ok(())
    });
    let read::Unpacked { size, flaw, .. } = outcome.unwrap();
    assert_eq!(size, plain.len() as u64);
    (plain, flaw)
}

#[test]
fn every_format_comes_back_as_one_member() {
    for length in [0, 1, 3, 4096, 512 << 10, 1_500_000] {
        let plain = sample(length);
        for &compression in &Compression::ALL[1..] {
            let bytes = packed(&plain, compression);
            assert_eq!(Container::sniff(&bytes).unwrap().compression(), Some(compression));
            let (back, flaw) = unpacked(&bytes, length as u64);
            assert!(back == plain && flaw.is_none(), "{compression:?} of {length}: {flaw:?}");
        }
    }
}

#[test]
fn flaws_are_told_apart_from_harmless_trailing_bytes() {
    let plain = sample(5000);
    for &compression in &Compression::ALL[1..] {
        let bytes = packed(&plain, compression);
        let flaw = |bytes: &[u8]| unpacked(bytes, u64::MAX).1;
        assert_eq!(flaw(&[&bytes[..], &5000u32.to_le_bytes()].concat()), None, "{compression:?}");
        assert_eq!(flaw(&[&bytes[..], &[0; 100]].concat()), None, "{compression:?}");
        assert_eq!(flaw(&bytes.repeat(2)), Some(Flaw::SecondMember), "{compression:?}");
        assert_eq!(unpacked(&bytes, 100), (plain[..100].to_vec(), Some(Flaw::TooLarge)));
        for cut in [20, bytes.len() / 2, bytes.len() - 4, bytes.len() - 1] {
            let flaw = flaw(&bytes[..cut]);
            assert!(matches!(flaw, Some(Flaw::Damaged(_))), "{compression:?} at {cut}: {flaw:?}");
        }
        let container = Container::sniff(&bytes).unwrap();
        let both = unpack_whole(&bytes.repeat(2).into(), container, 10_000, Path::new("two"));
        assert_eq!(both.unwrap().to_vec().unwrap(), plain.repeat(2));
    }
}

#[test]
fn no_changed_byte_makes_a_decoder_panic_or_pass_the_limit() {
    for &compression in &Compression::ALL[1..] {
        let bytes = packed(&sample(600), compression);
        let container = Container::sniff(&bytes).unwrap();
        for place in 0..bytes.len() {
            let mut changed = bytes.clone();
            changed[place] ^= 0x91;
            let outcome = unpack(&Payload::from(changed), container, 2000, &mut |_| Ok(()));
            assert!(outcome.unwrap().size <= 2000);
        }
    }
}

#[test]
fn other_tools_files_are_read() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/cases/payloads");
    let read = |name: &str| std::fs::read(folder.join(name)).unwrap();
    for name in ["Image.gz", "Image.lz4", "Image-legacy.lz4", "Image.lzma", "Image.xz", "Image.zst"]
    {
        assert_eq!(unpacked(&read(name), u64::MAX), (read("Image"), None), "{name}");
    }
    for name in ["Image", "zImage", "vmlinux", "uImage", "alpha.dtb", "bl31.bin"] {
        assert_eq!(Container::sniff(&read(name)), None, "{name}");
    }
}
