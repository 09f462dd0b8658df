//! Encodes one block of LZO1X, about as small as `lzop -7` makes it.
//!
//! Going forward, it notes the cheapest way to reach each place: by a literal, or by a match from
//! an earlier place. The way to the end is then read backwards, and written out.

use std::mem::replace;

/// How far back a match of two bytes can reach; then one with two bytes of code; then the two
/// kinds with three.
const PAIR: usize = 0x400;
const NEAR: usize = 0x800;
const MIDDLE: usize = 0x4000;
const FAR: usize = 0xbfff;
const LONGEST_NEAR: usize = 8;
/// More would shrink a kernel by under 1%.
const MOST_TRIES: usize = 24;
/// A match this long is taken without a look at the places inside it.
const LONG_ENOUGH: usize = 32;
const END: [u8; 3] = [0x11, 0, 0];

#[derive(Clone, Copy)]
struct Match {
    distance: usize,
    length: usize,
}

/// The cheapest known way to a place.
#[derive(Clone, Copy)]
struct Way {
    cost: u32,
    /// How far back the match that ends here reaches; 0 after a literal.
    distance: u32,
    /// The length of that match, or of the run of literals.
    length: u32,
}

pub fn encode(plain: &[u8]) -> Vec<u8> {
    let ways = find_ways(plain);
    let (mut steps, mut place) = (Vec::new(), plain.len());
    while place > 0 {
        steps.push(ways[place]);
        place -= ways[place].length as usize;
    }
    let mut packed = Vec::with_capacity(plain.len() / 2);
    for step in steps.into_iter().rev() {
        let (distance, length) = (step.distance as usize, step.length as usize);
        if distance == 0 {
            push_literals(&mut packed, &plain[place..place + length]);
        } else {
            push_match(&mut packed, Match { distance, length });
        }
        place += length;
    }
    packed.extend(END);
    packed
}

fn find_ways(plain: &[u8]) -> Vec<Way> {
    let mut ways = vec![Way { cost: u32::MAX, distance: 0, length: 0 }; plain.len() + 1];
    ways[0].cost = 0;
    let (mut finder, mut place) = (Finder::new(plain), 0);
    while place < plain.len() {
        let Way { cost, distance, length } = ways[place];
        let literals = if distance == 0 { length } else { 0 };
        let mut offer = |step: usize, way: Way| {
            if way.cost < ways[place + step].cost {
                ways[place + step] = way;
            }
        };
        // A run of literals takes a byte of code from 4 on, and another from 19.
        let code = u32::from(literals == 3 || literals == 18);
        offer(1, Way { cost: cost + 1 + code, distance: 0, length: literals + 1 });
        // Only just after a short run can two bytes be a match.
        let mut shortest = if (1..=3).contains(&literals) { 2 } else { 3 };
        finder.each_longer_match(place, |Match { distance, length }| {
            let first = if distance <= PAIR { shortest } else { shortest.max(3) };
            for length in first..=length {
                let cost = cost + code_length(Match { distance, length });
                offer(length, Way { cost, distance: distance as u32, length: length as u32 });
            }
            shortest = shortest.max(length + 1);
        });
        place += if shortest > LONG_ENOUGH { shortest - 1 } else { 1 };
    }
    ways
}

fn code_length(Match { distance, length }: Match) -> u32 {
    match (distance, length) {
        (..=NEAR, ..=LONGEST_NEAR) => 2,
        (..=MIDDLE, ..=33) | (_, ..=9) => 3,
        _ => 4,
    }
}

/// Places count from 1 in its tables, so that 0 is none.
struct Finder<'a> {
    plain: &'a [u8],
    /// The last place of each pair of bytes, and of each hash of three.
    pairs: Vec<u32>,
    triples: Vec<u32>,
    /// For each place so far, the one before it with the same hash.
    before: Vec<u32>,
}

impl<'a> Finder<'a> {
    fn new(plain: &'a [u8]) -> Self {
        let before = Vec::with_capacity(plain.len());
        Self { plain, pairs: vec![0; 1 << 16], triples: vec![0; 1 << 16], before }
    }

    /// The nearest match, then each farther one that is longer. `place` must rise from call to call.
    fn each_longer_match(&mut self, place: usize, mut visit: impl FnMut(Match)) {
        let (rest, mut longest) = (&self.plain[place..], 2);
        if rest.len() < 3 {
            return;
        }
        let pair = self.enter_up_to(place);
        if pair > 0 {
            visit(Match { distance: place + 1 - pair, length: 2 });
        }
        let mut link = self.before[place] as usize;
        for _ in 0..MOST_TRIES {
            let Some(earlier) = link.checked_sub(1).filter(|it| place - it <= FAR) else { return };
            link = self.before[earlier] as usize;
            if self.plain[earlier + longest] != rest[longest] {
                continue;
            }
            let length = common_length(&self.plain[earlier..], rest);
            if length > longest {
                visit(Match { distance: place - earlier, length });
                longest = length;
                if longest >= LONG_ENOUGH.min(rest.len()) {
                    return;
                }
            }
        }
    }

    /// Gives the place where the pair at `last` stood before.
    fn enter_up_to(&mut self, last: usize) -> usize {
        let mut pair = 0;
        for bytes in self.plain[self.before.len()..last + 3].windows(3) {
            let key = u32::from_le_bytes([bytes[0], bytes[1], bytes[2], 0]);
            let (hash, link) = (key.wrapping_mul(0x9e37_79b1) >> 16, self.before.len() as u32 + 1);
            self.before.push(replace(&mut self.triples[hash as usize], link));
            pair = replace(&mut self.pairs[key as usize & 0xffff], link);
        }
        pair as usize
    }
}

/// `earlier` is the longer one.
fn common_length(earlier: &[u8], later: &[u8]) -> usize {
    let mut length = 0;
    while let (Some(&one), Some(&other)) =
        (earlier[length..].first_chunk(), later[length..].first_chunk())
    {
        match u64::from_le_bytes(one) ^ u64::from_le_bytes(other) {
            0 => length += 8,
            difference => return length + difference.trailing_zeros() as usize / 8,
        }
    }
    length + earlier[length..].iter().zip(&later[length..]).take_while(|(a, b)| a == b).count()
}

fn push_literals(packed: &mut Vec<u8>, literals: &[u8]) {
    match (literals.len(), packed.len()) {
        (0, _) => {}
        (count @ ..=238, 0) => packed.push(17 + count as u8),
        // Each match has two spare bits for these.
        (count @ ..=3, end) => packed[end - 2] |= count as u8,
        (count, _) => push_length(packed, 0, 15, count - 3),
    }
    packed.extend_from_slice(literals);
}

fn push_match(packed: &mut Vec<u8>, Match { distance, length }: Match) {
    let back = distance - 1;
    if length == 2 {
        return packed.extend([((back & 3) << 2) as u8, (back >> 2) as u8]);
    } else if distance <= NEAR && length <= LONGEST_NEAR {
        return packed.extend([((length - 1) << 5 | (back & 7) << 2) as u8, (back >> 3) as u8]);
    }
    let back = if distance <= MIDDLE {
        push_length(packed, 32, 31, length - 2);
        back
    } else {
        push_length(packed, 16 | ((distance - MIDDLE) >> 11 & 8) as u8, 7, length - 2);
        distance % MIDDLE
    };
    packed.extend(((back << 2) as u16).to_le_bytes());
}

/// In the code's low bits if it fits, or else in the bytes after it.
fn push_length(packed: &mut Vec<u8>, code: u8, mask: usize, length: usize) {
    if length <= mask {
        return packed.push(code | length as u8);
    }
    let over = length - mask - 1;
    packed.push(code);
    packed.resize(packed.len() + over / 255, 0);
    packed.push((over % 255 + 1) as u8);
}
