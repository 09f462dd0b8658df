//! A FIT's form. The same rules run on a source and on an image that any tool built.
//!
//! These are about nodes, names and values: whether U-Boot can read what the source means. `run`
//! first lowers the FIT, so that a rule can ask how an image is used, and afterwards hands that to
//! the rules about booting.

mod barebox;
mod context;
mod integrity;
mod labels;
mod properties;
mod references;
mod selection;
mod sign_images;
mod signatures;
mod spelling;
mod uboot;
mod verity;
pub mod vocabulary;

pub use context::Subject;

use super::boot;
use super::findings::Findings;
use crate::content::Examiner;
use crate::diagnostic::{Report, Result, Rule};
use crate::{appended, fit};
use context::Context;

type Check = fn(&mut Context);

/// Each rule with its function, in the order that findings appear.
static CHECKS: &[(Rule, Check)] = &[
    (Rule::UnsupportedNode, properties::unsupported_node),
    (Rule::MisspeltName, spelling::misspelt_name),
    (Rule::MissingProperty, properties::missing_property),
    (Rule::MissingDescription, properties::missing_description),
    (Rule::WrongValueType, properties::wrong_value_type),
    (Rule::MisplacedNode, spelling::misplaced_node),
    (Rule::UnknownValue, spelling::unknown_value),
    (Rule::UnitAddress, spelling::unit_address),
    (Rule::MissingNode, references::missing_node),
    (Rule::MissingDefault, references::missing_default),
    (Rule::DanglingDefault, references::dangling_default),
    (Rule::MissingImage, references::missing_image),
    (Rule::WrongImageType, references::wrong_image_type),
    (Rule::WrongOs, references::wrong_os),
    (Rule::NothingToBoot, references::nothing_to_boot),
    (Rule::UnusedImage, references::unused_image),
    (Rule::CompressedRamdisk, labels::compressed_ramdisk),
    (Rule::AddressCells, labels::address_cells),
    (Rule::SameCompatible, selection::same_compatible),
    (Rule::MissingCompatible, selection::missing_compatible),
    (Rule::MisalignedDtb, selection::misaligned_dtb),
    (Rule::BareboxLacks, barebox::barebox_lacks),
    (Rule::UbootLacks, uboot::uboot_lacks),
    (Rule::UnknownAlgorithm, integrity::unknown_algorithm),
    (Rule::MissingHash, integrity::missing_hash),
    (Rule::WeakHash, integrity::weak_hash),
    (Rule::BadVerity, verity::bad_verity),
    (Rule::SignImagesIncomplete, sign_images::sign_images_incomplete),
    (Rule::PartlySigned, signatures::partly_signed),
    (Rule::SignatureLimits, signatures::signature_limits),
];

pub fn run(subject: &Subject, report: &mut Report) -> Result<()> {
    let Subject { fit, target, bindings, recompile, .. } = *subject;
    let examiner = Examiner::new(&fit.tree.file(), subject.unpack)
        .post_processing(boot::post_processes(target));
    let mut file = fit::plan::lower(fit, subject.placement, target, &examiner)?;
    appended::plan::add_carried(&mut file, &examiner)?;
    let (file, tree) = (&file, fit.tree);
    let parts = &fit.images.iter().map(|image| image.id).zip(file.parts()).collect();
    for &(rule, check) in CHECKS {
        if report.wants(rule) {
            let found = Findings::bound_for(report);
            let mut context = Context { subject, fit, tree, target, file, parts, report, found };
            check(&mut context);
            context.found.hand_to(context.report);
        }
    }
    boot::run(&boot::Subject { file, target, bindings, recompile }, report)
}
