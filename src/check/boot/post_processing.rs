//! Payloads that are of use only after the board's own code has changed them.

use super::Subject;
use crate::boot::{BootFile, FileFormat, Part, Role, Target, UbootConfig};
use crate::check::findings::Findings;
use crate::diagnostic::Rule;

const OPTION: &str = "FIT_IMAGE_POST_PROCESS";
const SPL_OPTION: &str = "SPL_FIT_IMAGE_POST_PROCESS";

/// Whether U-Boot or its SPL is known to.
pub fn post_processes(target: &Target) -> bool {
    [OPTION, SPL_OPTION].iter().any(|option| target.has(option) == Some(true))
}

pub fn needs_post_processing(subject: &Subject, found: &mut Findings) {
    let parts: Vec<&Part> =
        subject.file.parts().filter(|it| it.content.certificate.is_some()).collect();
    let Some(lack) = parts.first().and_then(|_| lack(subject)) else { return };
    for part in parts {
        let is_certain = lack.is_known && is_used_at_once(part);
        // One option mends them all, so they share a finding.
        found.add_shared(is_certain, Some(&part.name), || {
            let problem = format!("begins with a certificate, and {}", lack.words);
            let finding = part.finding(Rule::NeedsPostProcessing, "data", problem);
            finding.maybe_help(lack.help.clone()).certain(is_certain)
        });
    }
}

/// Why a certificate would not be stripped.
struct Lack {
    words: String,
    help: Option<String>,
    is_known: bool,
}

fn lack(Subject { file, target, .. }: &Subject) -> Option<Lack> {
    Some(match &target.uboot {
        _ if file.format != FileFormat::Fit => {
            Lack { words: "U-Boot strips that only in a FIT".into(), help: None, is_known: true }
        }
        Some(config) => Lack {
            words: format!("this U-Boot is built without CONFIG_{}", lacking_option(config, file)?),
            help: Some(format!(
                "turn it on in {}, or give the bare payloads",
                config.path.display()
            )),
            is_known: true,
        },
        None => {
            let option = if is_for_spl(file) { SPL_OPTION } else { OPTION };
            Lack {
                words: format!("only a board with CONFIG_{option} strips that"),
                help: None,
                is_known: false,
            }
        }
    })
}

/// Any other payload may be for a coprocessor or a boot ROM that wants the certificate.
fn is_used_at_once(part: &Part) -> bool {
    part.is_essential() || part.has_role(Role::Firmware) || part.has_role(Role::Fdt)
}

fn is_for_spl(file: &BootFile) -> bool {
    let is_loaded = |part: &Part| part.has_role(Role::Firmware) || part.has_role(Role::Loadable);
    !file.parts().any(Part::is_kernel) && file.parts().any(is_loaded)
}

fn lacking_option(config: &UbootConfig, file: &BootFile) -> Option<&'static str> {
    if !is_for_spl(file) {
        return (!config.has(OPTION)).then_some(OPTION);
    }
    // With no SPL, it is U-Boot that loads the firmware.
    let is_on = config.has(SPL_OPTION) || config.has(OPTION) && !config.turns_off(SPL_OPTION);
    (!is_on).then_some(SPL_OPTION)
}
