//! Scripts, which `source` hands to the shell just as they are stored.

use super::Subject;
use crate::boot::{BootFile, Origin, Part, Role};
use crate::check::findings::Findings;
use crate::content::ImageType;
use crate::diagnostic::{did_you_mean, listed, Rule};

/// `bootm` unpacks a loadable of any type. For any other script, `compression` means nothing.
pub fn is_run_as_stored(part: &Part) -> bool {
    part.is(ImageType::Script) && !part.has_role(Role::Loadable)
}

pub fn compressed_script(subject: &Subject, found: &mut Findings) {
    for part in subject.file.parts().filter(|part| is_run_as_stored(part)) {
        if let Some(container) = part.content.container {
            let problem = format!("is {} data, and `source` unpacks no script", container.name());
            let finding = part.finding(Rule::WrongCompression, "compression", problem);
            found.add(finding.help("store the plain text"));
        }
    }
}

pub fn script_with_crlf(subject: &Subject, found: &mut Findings) {
    for part in subject.file.parts() {
        if let Some(line) = part.content.script.as_ref().and_then(|script| script.crlf_line) {
            let problem = format!(
                "has CRLF line ends, first in line {line}, and U-Boot takes the CR as part of the command"
            );
            found.add(
                part.finding(Rule::BadScript, "data", problem).help("save it with LF line ends"),
            );
        }
    }
}

pub fn script_boots_nothing(subject: &Subject, found: &mut Findings) {
    let file = subject.file;
    let names = configuration_names(file);
    // A script that comes with no kernel is meant for another file.
    if names.is_empty() || !file.plans.iter().any(|plan| plan.has_kernel) {
        return;
    }
    for part in file.parts() {
        let Some(script) = &part.content.script else { continue };
        for (wanted, line) in &script.configurations {
            if names.iter().any(|name| answers_to(name, wanted)) {
                continue;
            }
            let problem =
                format!("boots `#{wanted}` in line {line}, and this FIT has no such configuration");
            let help = did_you_mean(wanted, names.iter().copied())
                .unwrap_or_else(|| format!("it has {}", listed(&names, 8)));
            found.add(part.finding(Rule::BadScript, "data", problem).about(wanted).help(help));
        }
    }
}

/// Goes by the tree, since only one configuration has a plan if only one was asked for.
fn configuration_names<'a>(file: &BootFile<'a>) -> Vec<&'a str> {
    let Some(&Origin::Node(tree, node)) = file.plans.first().map(|plan| &plan.origin) else {
        return Vec::new();
    };
    let siblings = tree[node].parent().map_or(&[][..], |parent| tree[parent].children());
    siblings.iter().map(|&sibling| tree[sibling].name.as_str()).collect()
}

/// U-Boot also finds a node without its unit address.
fn answers_to(name: &str, wanted: &str) -> bool {
    name.strip_prefix(wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with('@'))
}
