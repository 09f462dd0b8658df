//! Which settings a finding may rest on.

use std::path::Path;

use super::file::Setting;
use super::keys::LEVELS;
use crate::cli::global::switch;
use crate::diagnostic::{listed, Finding, Rule, Severity, Topic};

pub fn help(finding: &Finding, file: &Path, settings: &[Setting]) -> Option<String> {
    let mention = |setting: &Setting| {
        format!("`{}` in line {}", setting.key, setting.location.line().unwrap_or(0))
    };
    let mentions: Vec<String> =
        settings.iter().filter(|it| rests_on(finding, it)).map(mention).collect();
    (!mentions.is_empty()).then(|| format!("{} sets {}", file.display(), listed(mentions, 6)))
}

fn rests_on(finding: &Finding, setting: &Setting) -> bool {
    let mut values = setting.values.iter().map(|value| value.to_string_lossy());
    match setting.key.as_str() {
        "strict" => finding.severity == Severity::Warning,
        key if LEVELS.contains(&key) => {
            values.any(|word| switch(&word).is_ok_and(|it| it.0 == finding.rule))
        }
        key => {
            let is_about_its_file = setting.names_files()
                && [Rule::Io, Rule::Malformed].contains(&finding.rule)
                && values.any(|path| finding.file() == Path::new(&*path));
            is_about_its_file || decides(key, finding.rule)
        }
    }
}

fn decides(key: &str, rule: Rule) -> bool {
    use Rule::*;
    let is_about_places = matches!(
        rule,
        LoadOverlap
            | OverwritesFit
            | OverwritesLoader
            | OutsideMemory
            | InReservedMemory
            | MisalignedLoad
            | NoAddress
    );
    let is_about_the_loader = matches!(
        rule,
        UbootLacks
            | BareboxLacks
            | CompressedNoload
            | UnalignedNoload
            | CompressedOverlay
            | OverlayWithoutLoad
            | MisalignedDtb
            | MissingDtb
            | MissingCompatible
            | WrongOs
            | BadVerity
    );
    match key {
        "max-size" => rule == ImageTooLarge,
        "bootm-len" => rule == KernelTooLarge,
        "ram" => matches!(rule, OutsideMemory | OverwritesLoader | NoAddress | ReservedOutsideRam),
        "reserve" => matches!(rule, InReservedMemory | NoAddress),
        "fit-address" | "uboot-env" | "load" | "dtb-load" | "initramfs-load" => is_about_places,
        "entry" => rule == EntryOutside,
        "loader" => {
            is_about_the_loader || matches!(rule, LoadOverlap | OverwritesFit | OverwritesLoader)
        }
        "uboot-config" => {
            is_about_the_loader
                || matches!(
                    rule,
                    OverwritesFit
                        | OverwritesLoader
                        | KernelTooLarge
                        | HeapTooSmall
                        | ImageTooLarge
                        | WrongLinkAddress
                        | NeedsPostProcessing
                        | UnreadableOption
                )
        }
        "key" | "key-dir" | "key-name" | "control-dtb" | "algo" | "pss" => {
            rule.topic() == Topic::Signatures
        }
        "compress" | "compress-initramfs" => {
            matches!(rule, UbootLacks | BareboxLacks | CompressedNoload | UnreadableInitramfs)
        }
        "external" | "align" | "position" => matches!(rule, BareboxLacks | BadVerity),
        "hash" => matches!(rule, WeakHash | UbootLacks),
        "bindings" => rule.topic() == Topic::Bindings,
        "include" => rule == MissingFile,
        "define" => rule == MacroRedefined,
        _ => false,
    }
}
