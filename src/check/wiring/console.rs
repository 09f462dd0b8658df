//! Where `/chosen` sends the console.

use super::devices::{Devices, Site};
use super::reporter::{Description, Reporter};
use crate::content::chosen;
use crate::diagnostic::{did_you_mean, Rule};
use crate::tree::NodeId;

pub fn dead_console<'t>(devices: &Devices<'t>, reporter: &mut Reporter<'t>) {
    let Some(chosen) = chosen(devices.tree) else { return };
    let mut names = ["stdout-path", "linux,stdout-path"].into_iter();
    let Some(site) = names.find_map(|name| devices.site(chosen, name)) else { return };
    // The port's settings follow a colon.
    let path = site.property.value.as_str().and_then(|text| text.split(':').next());
    let Some(path) = path.filter(|path| !path.is_empty()) else { return };
    if let Some(description) = fault(devices, site, path) {
        reporter.flag(Rule::DeadConsole, site, || description);
    }
}

fn fault<'t>(devices: &Devices<'t>, site: Site, path: &str) -> Option<Description<'t>> {
    let leads = |to: String| Description::new(format!("`{}` {to}", site.property.name));
    let (first, rest) = path.split_at(path.find('/').unwrap_or(path.len()));
    let aliases = devices.index().child(NodeId::ROOT, "aliases");
    let alias = aliases.and_then(|aliases| devices.site(aliases, first));
    let full = match alias {
        _ if first.is_empty() => path.into(),
        Some(alias) => format!("{}{rest}", alias.property.value.to_text()),
        None => {
            let known = aliases.iter().flat_map(|&it| &devices.tree[it].properties);
            let help = did_you_mean(first, known.map(|alias| alias.name.as_str()));
            return Some(leads(format!("names `{first}`, which is not in /aliases")).help(help));
        }
    };
    let Some(console) = devices.index().find(&full) else {
        let description = leads(format!("leads to {full}, and there is no such node"));
        return Some(match alias {
            Some(alias) => description.with(alias, "by this alias"),
            None => description,
        });
    };
    // The loader turns a framebuffer on, once it has set one up.
    if devices.is_compatible(console, &["simple-framebuffer"]) {
        return None;
    }
    let status = devices.disabled_at(console)?;
    Some(leads(format!("leads to {full}, which is disabled")).with(status, "it is turned off here"))
}
