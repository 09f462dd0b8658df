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

#[test]
fn lzo_reaches_every_distance_with_every_length() {
    let noise = &sample(400_000)[300_000..];
    for distance in [1, 2, 3, 0x400, 0x401, 0x800, 0x801, 0x4000, 0x4001, 0x8000, 0xbfff, 0xc000] {
        let mut plain = noise[..distance].to_vec();
        for (literals, length) in
            [2, 3, 8, 9, 10, 33, 34, 264, 265, 289, 2000].into_iter().enumerate()
        {
            (0..length).for_each(|_| plain.push(plain[plain.len() - distance]));
            plain.extend(&noise[60_000 + plain.len() % 1000..][..literals * literals % 23]);
        }
        let bytes = packed(&plain, Compression::Lzo);
        assert_eq!(unpacked(&bytes, u64::MAX), (plain, None), "{distance}");
        assert!(bytes.len() < distance + 800 || distance == 0xc000, "{distance}: {}", bytes.len());
    }
}

#[test]
fn a_payload_that_was_just_compressed_is_unpacked_again_once_it_changes() {
    let plain = sample(1 << 20);
    let mut payload = compress(&plain[..].into(), Compression::Gzip, Path::new("sample")).unwrap();
    let outcome =
        |payload: &Payload| unpack(payload, Container::Gzip, u64::MAX, &mut |_| Ok(())).unwrap();
    assert_eq!(outcome(&payload), outcome(&payload.to_vec().unwrap().into()));
    assert!(matches!(outcome(&payload.slice(0, 5000)).flaw, Some(Flaw::Damaged(_))));
    payload.append(payload.clone());
    assert_eq!(outcome(&payload).flaw, Some(Flaw::SecondMember));
}

/// Their sorted bytes link up in many short circles, not in one list.
#[test]
fn bzip2_blocks_that_repeat_one_pattern_come_back() {
    for (pattern, count) in [(&b"ab"[..], 10_000), (b"abc", 4096), (&sample(5000), 3)] {
        let plain = pattern.repeat(count);
        assert_eq!(unpacked(&packed(&plain, Compression::Bzip2), u64::MAX), (plain, None));
    }
}
