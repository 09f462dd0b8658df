//! `mkfit,split-elf`, which makes an image of each segment of an ELF file or a `tee.bin`.

use std::path::PathBuf;

use crate::boot::Role;
use crate::content::{Firmware, Os, Segment};
use crate::diagnostic::{Error, Report, Result, Rule};
use crate::fit::format::{DATA, IMAGES, LOAD_AUTO, SPLIT_ELF};
use crate::fit::{set_address, Fit, Image};
use crate::tree::{NodeId, Tree, Value};

struct Split {
    image: NodeId,
    firmware: Firmware,
    names: Vec<String>,
    /// The index of the segment that has the entry.
    started: usize,
}

pub fn split_all(tree: &mut Tree, report: &mut Report) -> Result<()> {
    let (fit, mut splits) = (Fit::new(tree), Vec::new());
    let asking: Vec<&Image> = fit.images.iter().filter(|image| image.node.has(SPLIT_ELF)).collect();
    for &&image in &asking {
        splits.extend(report.absorb(Split::read(&fit, image)));
    }
    // The rules would only find fault with what is left unsplit.
    if splits.len() < asking.len() {
        return Err(Error::reported());
    }
    for split in splits {
        split.replace_in_configurations(tree);
        split.replace_image(tree);
    }
    Ok(())
}

impl Split {
    fn read(fit: &Fit, image: Image) -> Result<Self> {
        let refuse = |rule, property: &str, problem: String| -> Error {
            let message = format!("image `{}` {problem}", image.name);
            fit.tree.finding_at(rule, image.id, property, message).into()
        };
        let data = image.data().unwrap_or_default();
        let path = data.files().next().map_or_else(|| fit.tree.file(), PathBuf::from);
        let read = Firmware::read(&data, &path);
        let Some(mut firmware) =
            read.map_err(|it| it.named_at(&fit.tree.locate(image.node.origin)))?
        else {
            let problem = format!("has `{SPLIT_ELF}`, but its data is no ELF file and no tee.bin");
            return Err(refuse(Rule::WrongFormat, SPLIT_ELF, problem));
        };
        let linked = firmware.address();
        if image.node.has(LOAD_AUTO) || image.load().is_some_and(|load| !firmware.move_to(load)) {
            let problem = format!("is linked for {linked:#x}, and cannot be loaded elsewhere");
            return Err(refuse(Rule::WrongLinkAddress, "load", problem));
        }
        firmware.entry = image.entry().unwrap_or(firmware.entry);
        let Some(started) = firmware.segments.iter().position(|it| it.holds(firmware.entry)) else {
            let problem =
                format!("has its entry at {:#x}, in none of its segments", firmware.entry);
            return Err(refuse(Rule::EntryOutside, "entry", problem));
        };
        let names = (1..=firmware.segments.len()).map(|number| format!("{}-{number}", image.name));
        let names: Vec<String> = names.collect();
        if let Some(taken) = names.iter().find(|name| fit.image(name).is_some()) {
            let problem = format!("is to be split, but there is an image `{taken}` already");
            return Err(refuse(Rule::AmbiguousImage, SPLIT_ELF, problem));
        }
        Ok(Self { image: image.id, firmware, names, started })
    }

    /// The segment that has the entry takes the image's role. The others become loadables.
    fn replace_in_configurations(&self, tree: &mut Tree) {
        let old = tree[self.image].name.clone();
        let configurations: Vec<NodeId> =
            Fit::new(tree).configurations.iter().map(|configuration| configuration.id).collect();
        for configuration in configurations {
            let node = &mut tree[configuration];
            let mut is_used = false;
            for property in Role::ALL.map(Role::property) {
                if node.strings(property).any(|name| name == old) {
                    let started = self.names[self.started].as_str();
                    let new = |name| if old == name { started } else { name };
                    node.set(property, Value::strings(node.strings(property).map(new)));
                    is_used = true;
                }
            }
            if is_used && self.names.len() > 1 {
                let loadables = Role::Loadable.property();
                let others = self.names.iter().filter(|name| **name != self.names[self.started]);
                let earlier = node.strings(loadables).filter(|name| !name.is_empty());
                node.set(loadables, Value::strings(earlier.chain(others.map(String::as_str))));
            }
        }
    }

    fn replace_image(&self, tree: &mut Tree) {
        let list = tree.child_or_add(NodeId::ROOT, IMAGES);
        // SPL finds the next stage by these, and must not take another segment for it.
        let marks_start = matches!(Image::new(tree, self.image).os(), Some(Os::Tee | Os::UBoot));
        for property in [SPLIT_ELF, "load", "entry"] {
            tree[self.image].remove(property);
        }
        for (index, Segment { address, bytes }) in self.firmware.segments.iter().enumerate() {
            let image = tree.add_copy(list, self.names[index].as_str(), self.image);
            tree[image].set(DATA, bytes.clone());
            set_address(tree, image, "load", *address);
            if index == self.started {
                set_address(tree, image, "entry", self.firmware.entry);
            } else if marks_start {
                tree[image].remove("os");
            }
        }
        let images = tree.children_mut(list);
        let place = images.iter().position(|&image| image == self.image).unwrap_or(0);
        images[place..].rotate_right(self.names.len());
        tree.detach(self.image);
    }
}
