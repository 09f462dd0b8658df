//! Keeps a built image's layout while it changes, as when it is signed or edited.

use super::arrangement::{algorithms, largest_boundary, Arrangement, TOKEN};
use super::location::attach_location;
use super::splice::{splice, Spliced};
use super::{Built, Fit, Layout};
use crate::diagnostic::Result;
use crate::dtb::WriteOptions;
use crate::payload::transfer::Transfer;
use crate::tree::{NodeId, Tree};

/// No flash has larger blocks, so a larger alignment is chance.
const LARGEST_ALIGNMENT: u64 = 1 << 24;

impl Built {
    /// The options that would lay the image out as it is.
    pub fn layout(&self) -> Layout {
        let Some(first) = self.external.iter().min_by_key(|external| external.start) else {
            return Layout::default();
        };
        let base = if first.fixed { first.start } else { self.tree_end() };
        let marks = self
            .external
            .iter()
            .map(|external| external.start.saturating_sub(base))
            .chain([self.tree_end()]);
        let common = marks.fold(LARGEST_ALIGNMENT, |bits, mark| bits | mark);
        let data_end = self
            .external
            .iter()
            .map(|external| external.start + external.size)
            .max()
            .unwrap_or(base);
        // Without a last padding to show for it, an alignment is only chance.
        let mut alignment = 1 << common.trailing_zeros();
        while alignment > 4
            && base + data_end.saturating_sub(base).next_multiple_of(alignment) > self.file.len()
        {
            alignment /= 2;
        }
        Layout {
            external: true,
            alignment: Some(alignment).filter(|&unit| unit > 4),
            position: first.fixed.then_some(base),
        }
    }

    /// Lays out a changed copy of this image's tree. All that follows the tree stays as it is, but
    /// for the payloads that have changed.
    pub fn rearrange(&self, tree: &mut Tree) -> Result<Arrangement> {
        let layout = self.layout();
        if self.external.iter().any(|old| old.fixed != layout.position.is_some()) {
            return layout.arrange(tree);
        }
        let tree_end =
            if layout.external { self.tree_end() } else { self.header.total_size.into() };
        let Spliced { tail, placed } =
            splice(self, tree, layout.position.unwrap_or(tree_end), layout.alignment);
        let mut algorithms = algorithms(tree);
        for (image, offset, _) in &placed {
            attach_location(
                tree,
                *image,
                layout.position.is_some(),
                layout.position.unwrap_or(0) + offset,
            );
        }
        // Free space in the old tree is used first, so that the payloads stay where they were.
        let freed = self.embedded_size().saturating_sub(data_size(tree));
        let minimum_size = u64::from(self.header.total_size).saturating_sub(freed) as u32;
        let mut options = WriteOptions { minimum_size, ..WriteOptions::default() };
        if layout.external {
            options.alignment = layout.alignment.unwrap_or(TOKEN) as u32;
        }
        let mut arrangement =
            Arrangement::of_tree(tree, options, &mut algorithms, &self.offsets())?;
        // What follows the tree moves only in steps that keep it aligned.
        if layout.external && layout.position.is_none() {
            let growth = arrangement.length.saturating_sub(tree_end);
            arrangement.length = tree_end + growth.next_multiple_of(largest_boundary(tree));
            arrangement.tree_size = arrangement.length;
            arrangement.options.minimum_size = arrangement.length as u32;
        }
        let base = arrangement.extend(tree, layout.position, tail.len())?;
        let copy_only = Transfer { payload: tail, offset: Some(base), algorithms: Vec::new() };
        arrangement.transfers.push((NodeId::ROOT, copy_only));
        for (image, offset, payload) in placed {
            arrangement.offsets.insert(image, base + offset);
            let algorithms = algorithms.remove(&image).unwrap_or_default();
            arrangement.transfers.push((image, Transfer { payload, offset: None, algorithms }));
        }
        Ok(arrangement)
    }

    fn embedded_size(&self) -> u64 {
        let external = self.external.iter().map(|it| it.size.next_multiple_of(TOKEN));
        data_size(&self.tree) - external.sum::<u64>()
    }
}

/// As it would lie in the tree.
fn data_size(tree: &Tree) -> u64 {
    Fit::new(tree).images.iter().map(|image| image.size().next_multiple_of(TOKEN)).sum()
}
