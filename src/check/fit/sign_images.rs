//! A configuration's signature that leaves some of its images out.

use std::collections::HashSet;

use super::context::Context;
use super::vocabulary::intended;
use crate::boot::Role;
use crate::diagnostic::{listed, Advice, Finding, Rule};
use crate::fit::format::{HASHED_NODES, SIGN_IMAGES};
use crate::fit::{Configuration, Fit, Image, SignatureNode};
use crate::tree::NodeId;

/// Entries past these are not searched for slips.
const MOST_ENTRIES: usize = 100;

pub fn sign_images_incomplete(context: &mut Context) {
    // With a key, verifying gives the verdict.
    if context.subject.verifies_signatures {
        return;
    }
    let (tree, built) = (context.tree, context.subject.built);
    let property = if built { HASHED_NODES } else { SIGN_IMAGES };
    for configuration in context.configurations() {
        for signature in configuration.signatures().filter(|it| it.node.has(property)) {
            let left_out = left_out(context.fit, configuration, signature, built);
            if left_out.is_empty() {
                continue;
            }
            let roles: Vec<Role> = left_out.iter().map(|(role, _)| *role).collect();
            let slips = slips(configuration, signature, &left_out);
            let meant: Vec<Role> = slips.iter().map(|slip| slip.meant).collect();
            context.add_shared((roles, meant), configuration, || {
                let names = left_out
                    .iter()
                    .map(|(role, image)| format!("the {} `{}`", role.property(), image.name));
                let message = format!(
                    "`{property}` of configuration `{}` leaves out {}",
                    configuration.name,
                    listed(names, 4)
                );
                let finding =
                    tree.finding_at(Rule::SignImagesIncomplete, signature.id, property, message);
                with_remedy(finding, &slips, built)
            });
        }
    }
}

/// An entry of `sign-images` that selects nothing, and the role that it was meant to be.
struct Slip<'a> {
    written: &'a str,
    meant: Role,
    names_image: bool,
}

fn slips<'a>(
    configuration: Configuration,
    signature: SignatureNode<'a>,
    left_out: &[(Role, Image)],
) -> Vec<Slip<'a>> {
    let slip = |written: &'a str| {
        let named = left_out.iter().find(|(_, image)| image.name == written).map(|(role, _)| *role);
        let meant = named.or_else(|| {
            let property = intended(written, Role::ALL.into_iter().map(Role::property))?;
            left_out.iter().map(|(role, _)| *role).find(|role| role.property() == property)
        })?;
        Some(Slip { written, meant, names_image: named.is_some() })
    };
    let entries = signature.sign_images().take(MOST_ENTRIES);
    entries.filter(|entry| !configuration.node.has(entry)).filter_map(slip).collect()
}

fn with_remedy(mut finding: Finding, slips: &[Slip], built: bool) -> Finding {
    if slips.iter().any(|slip| slip.names_image) {
        finding.message += &format!(": `{SIGN_IMAGES}` has an image's name where a role belongs");
    }
    if !slips.is_empty() {
        let fixes =
            slips.iter().map(|it| format!("`{}` for `{}`", it.meant.property(), it.written));
        let fixes = listed(fixes, 4);
        finding = finding
            .help(format!("`{SIGN_IMAGES}` takes the configuration's properties: write {fixes}"));
    }
    if built {
        return finding.advise(Advice::SignAgain);
    }
    finding.help("mkfit signs every image all the same; complete the list so that mkimage does too")
}

/// The images that a built signature does not claim, or that one in a source does not ask for.
fn left_out<'a>(
    fit: &Fit<'a>,
    configuration: Configuration<'a>,
    signature: SignatureNode,
    built: bool,
) -> Vec<(Role, Image<'a>)> {
    let names: Vec<&str> = if built {
        signature.hashed_nodes().filter_map(|path| path.strip_prefix("/images/")).collect()
    } else {
        signature.sign_images().flat_map(|property| configuration.node.strings(property)).collect()
    };
    let named: HashSet<NodeId> =
        names.into_iter().filter_map(|name| fit.image(name)).map(|image| image.id).collect();
    fit.roles(configuration).filter(|(_, image)| !named.contains(&image.id)).collect()
}
