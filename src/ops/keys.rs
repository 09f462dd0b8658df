//! Lists and changes the keys in U-Boot's control DTB.

use std::path::{Path, PathBuf};

use crate::diagnostic::{did_you_mean, listed, Advice, Error, Finding, Report, Result, Rule};
use crate::payload::{Payload, Turn};
use crate::sign::{exposed, open_public_key, ControlDtb, KeyNode, Required, Scheme};

pub struct NewKey {
    /// A certificate, or a public or private key.
    pub file: PathBuf,
    /// By default, the file's.
    pub name: Option<String>,
    pub scheme: Option<Scheme>,
    pub required: Option<Required>,
}

#[derive(Default)]
pub struct Changes {
    pub add: Option<NewKey>,
    pub remove: Vec<String>,
    /// Whether one of the required keys is enough.
    pub any_suffices: Option<bool>,
}

pub fn list(path: &Path) -> Result<Vec<ControlDtb>> {
    ControlDtb::all_in(&Payload::open(path)?, path)
}

/// Changes the file in place, and gives what it then holds.
pub fn change(path: &Path, changes: &Changes, report: &mut Report) -> Result<ControlDtb> {
    let _turn = Turn::take(path)?;
    let mut control = ControlDtb::open(path)?;
    let demanded = required_keys(&control, None);
    for name in &changes.remove {
        remove(&mut control, name, path)?;
    }
    if let Some(new) = &changes.add {
        let key = read_key(new)?;
        control.stop_requiring(&key);
        control.add_key(&key, report);
    }
    if let Some(suffices) = changes.any_suffices {
        control.set_any_key_suffices(suffices);
    }
    let on_configurations = required_keys(&control, Some(Required::Configurations));
    if !demanded.is_empty() && required_keys(&control, None).is_empty() {
        let message =
            format!("{} now requires no key, so that board would boot anything", path.display());
        report.add(Finding::new(Rule::KeyNotRequired, message).in_file(path));
    } else if on_configurations.len() > 1
        && !control.any_key_suffices()
        && changes.any_suffices.is_none()
    {
        let text = format!(
            "a configuration now needs a signature by each of {}",
            listed(&on_configurations, 5)
        );
        report.note(text, &[Advice::RequireAnyKey]);
    }
    report.gate()?;
    control.prepare()?.commit()?;
    Ok(control)
}

/// The names of those that are required in this way, or in any.
fn required_keys(control: &ControlDtb, kind: Option<Required>) -> Vec<String> {
    let entries = control.entries().into_iter();
    let required =
        entries.filter(|it| it.required.is_some() && (kind.is_none() || it.required == kind));
    required.map(|entry| entry.name).collect()
}

fn remove(control: &mut ControlDtb, name: &str, path: &Path) -> Result<()> {
    let entries = control.entries();
    let names = || entries.iter().map(|entry| entry.name.as_str());
    if !names().any(|own| own == name) {
        let known = if entries.is_empty() {
            "it has none".into()
        } else {
            format!("it has {}", listed(names(), 8))
        };
        let finding =
            Finding::new(Rule::MissingKey, format!("{} has no key `{name}`", path.display()));
        return Err(finding
            .in_file(path)
            .help(did_you_mean(name, names()).unwrap_or(known))
            .into());
    }
    entries.iter().filter(|entry| entry.name == name).for_each(|entry| control.remove_key(entry));
    Ok(())
}

fn read_key(new: &NewKey) -> Result<KeyNode> {
    exposed::refuse_exposed(&new.file)?;
    let public = open_public_key(&new.file)?;
    let own = Scheme::for_key(public.kind());
    let scheme = new.scheme.unwrap_or(own);
    let refuse = |problem| Err(Error::of_file(Rule::UnusableKey, &new.file, problem));
    if scheme.key != public.kind() {
        return refuse(format!("is an {} key, and {} was asked for", public.kind(), scheme.key));
    } else if let Err(problem) = Scheme::parse(&own.algo()) {
        return refuse(problem);
    }
    let name = new
        .name
        .clone()
        .unwrap_or_else(|| new.file.file_stem().unwrap_or_default().to_string_lossy().into());
    Ok(KeyNode { name, public, algo: Some(scheme.algo()), required: new.required })
}
