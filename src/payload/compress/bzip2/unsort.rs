//! Inverts the Burrows-Wheeler transform.
//!
//! The plain bytes are a linked list, and each step along it waits for memory. So the list is cut
//! into stretches, several of which are walked at once. They are then joined in order.

/// A stretch starts at the origin, and at each place that is a multiple of this away from it.
const SPACING: usize = 4096;
const AT_ONCE: usize = 8;

#[derive(Clone, Default)]
struct Stretch {
    bytes: Vec<u8>,
    /// Where the walk has got to; at its end, where the next stretch starts.
    place: usize,
}

/// `origin` must be a place in `sorted`.
pub fn unsort(sorted: &[u8], origin: usize) -> Vec<u8> {
    let stretches = walk(&link(sorted), origin % SPACING);
    let (mut plain, mut place) = (Vec::with_capacity(sorted.len()), origin);
    while plain.len() < sorted.len() {
        let stretch = &stretches[place / SPACING];
        plain.extend_from_slice(&stretch.bytes);
        place = stretch.place;
    }
    plain.truncate(sorted.len());
    plain
}

/// One counting sort. Each link has a byte, and above that the place of the next link.
fn link(sorted: &[u8]) -> Vec<u32> {
    let (mut starts, mut total) = ([0; 256], 0);
    sorted.iter().for_each(|&byte| starts[usize::from(byte)] += 1);
    for start in &mut starts {
        total += std::mem::replace(start, total);
    }
    let mut links = vec![0; sorted.len()];
    for (place, &byte) in (0u32..).zip(sorted) {
        let start = &mut starts[usize::from(byte)];
        links[*start] = place << 8 | u32::from(byte);
        *start += 1;
    }
    links
}

/// The links are a permutation, so each walk ends: at worst, back at its own start.
fn walk(links: &[u32], first: usize) -> Vec<Stretch> {
    let starts = (first..links.len()).step_by(SPACING);
    let mut stretches: Vec<_> = starts.map(|place| Stretch { bytes: Vec::new(), place }).collect();
    let mut waiting = stretches.iter_mut();
    let mut walking: Vec<_> = waiting.by_ref().take(AT_ONCE).collect();
    while !walking.is_empty() {
        walking.retain_mut(|stretch| {
            let link = links[stretch.place];
            stretch.bytes.push(link as u8);
            stretch.place = link as usize >> 8;
            stretch.place % SPACING != first || waiting.next().map(|next| *stretch = next).is_some()
        });
    }
    stretches
}
