//! barebox's `bootm`, which finds room for whatever has no address, and refuses a clash.

use super::kernel::clear_bss;
use super::record::Action;
use super::Walk;
use crate::boot::Loader;
use crate::boot::{FileFormat, Part, Role};
use crate::diagnostic::{Advice, Rule};
use crate::payload::compress::Container;

pub fn bootm(walk: &mut Walk) {
    let Some(kernel) = walk.boot.plan.first(Role::Kernel) else { return };
    // It reads the whole file into its own memory first.
    walk.needs_header = false;
    check_form(walk, kernel);
    let action = Action::loading(kernel);
    match walk.address_of(kernel) {
        Some(address) => walk.put(action, Role::Kernel, kernel, address, kernel.loaded_size()),
        None => walk.take_away(action, Role::Kernel, kernel),
    }
    // It joins all ramdisks.
    for (role, part) in walk
        .parts(Role::Ramdisk)
        .map(|it| (Role::Ramdisk, it))
        .chain(walk.parts(Role::Fdt).take(1).map(|it| (Role::Fdt, it)))
    {
        check_form(walk, part);
        walk.take_away(Action::Copy, role, part);
    }
    for overlay in walk.parts(Role::Fdt).skip(1) {
        let fault = walk.fault(
            Rule::BareboxLacks,
            overlay,
            "",
            "is an overlay, and barebox takes only a configuration's first `fdt`",
        );
        fault.help("apply it when the image is built").advise(Advice::MergeOverlays);
    }
    for loadable in walk.parts(Role::Loadable) {
        walk.fault(Rule::BareboxLacks, loadable, "", "is a loadable, which barebox does not load")
            .certain(false);
    }
    let place = walk.place_of(Role::Kernel, kernel);
    walk.step(
        Action::Start,
        Role::Kernel,
        kernel,
        place.as_ref().map(|place| place.start..place.start),
    );
    if let Some(place) = place {
        clear_bss(walk, kernel, &place);
    }
}

fn check_form<'a>(walk: &mut Walk<'a>, part: &'a Part<'a>) {
    let file = walk.boot.file;
    if file.format == FileFormat::Fit
        && part.offset.is_some_and(|offset| offset >= file.header_size)
    {
        walk.fault(
            Rule::BareboxLacks,
            part,
            "data",
            "has external data, which barebox does not find",
        )
        .help("embed the data");
    }
    let container = part.packing().and(part.content.container);
    let problem = match container.filter(|&container| !Loader::Barebox.reads(container)) {
        _ if part.has_cipher => "is encrypted, and barebox does not decrypt".into(),
        Some(Container::Lz4) => {
            "is an lz4 frame, and barebox unpacks only lz4's legacy format".into()
        }
        Some(container) => format!("is {}, which barebox does not unpack", container.name()),
        None => return,
    };
    walk.fault(Rule::BareboxLacks, part, "compression", problem);
}
