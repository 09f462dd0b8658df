//! `mkfit key`.

use std::path::PathBuf;

use clap::ValueEnum;
use serde_json::{json, Value};

use super::global::Global;
use super::reply::Reply;
use super::table::Table;
use super::values;
use crate::diagnostic::{printable, Report, Result};
use crate::ops::keys::{self, Changes, NewKey};
use crate::sign::{ControlDtb, KeyEntry, Required, Scheme};

/// List, add and remove the keys that U-Boot verifies with
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mkfit key list u-boot.itb
  mkfit key add u-boot.dtb keys/prod.crt --required-mode any
  mkfit key remove u-boot.dtb dev")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show each key with its fingerprint, the SHA-256 of its SubjectPublicKeyInfo
    List {
        /// U-Boot's control DTB, u-boot.bin or u-boot.itb
        file: PathBuf,
    },
    /// Add a key, or change what a key is required for
    Add {
        #[command(flatten)]
        control: ControlArgs,
        /// A certificate or a public key
        key: PathBuf,
        /// The name that signatures give as their hint [default: the file's]
        #[arg(long, value_parser = values::node_name)]
        key_name: Option<String>,
        /// Such as sha256,rsa2048 [default: what suits the key]
        #[arg(long, value_name = "HASH,KEY", value_parser = values::scheme)]
        algo: Option<Scheme>,
        /// What must be signed with it
        #[arg(long, value_enum, default_value = "conf")]
        require: Demand,
    },
    /// Remove keys
    Remove {
        #[command(flatten)]
        control: ControlArgs,
        /// Their names
        #[arg(required = true, value_name = "NAME")]
        names: Vec<String>,
    },
}

#[derive(clap::Args)]
struct ControlArgs {
    /// U-Boot's control DTB, or u-boot.bin; it is changed in place
    file: PathBuf,
    /// Whether all of the keys that are required on configurations must sign, or any one
    #[arg(long, value_enum, value_name = "MODE")]
    required_mode: Option<Mode>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Demand {
    Conf,
    Image,
    None,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Mode {
    All,
    Any,
}

pub fn run(args: &Args, _global: &Global, report: &mut Report) -> Result<Reply> {
    let (control, mut changes) = match &args.action {
        Action::List { file } => {
            let all = keys::list(file)?;
            return Ok(Reply::new(all.iter().map(listing).collect::<String>(), fields(&all)));
        }
        Action::Add { control, key, key_name, algo, require } => {
            let required = match require {
                Demand::Conf => Some(Required::Configurations),
                Demand::Image => Some(Required::Images),
                Demand::None => None,
            };
            let key = NewKey { file: key.clone(), name: key_name.clone(), scheme: *algo, required };
            (control, Changes { add: Some(key), ..Changes::default() })
        }
        Action::Remove { control, names } => {
            (control, Changes { remove: names.clone(), ..Changes::default() })
        }
    };
    changes.any_suffices = control.required_mode.map(|mode| mode == Mode::Any);
    Ok(Reply::quiet(fields(&[keys::change(&control.file, &changes, report)?])))
}

fn required(entry: &KeyEntry) -> &'static str {
    entry.required.map_or("none", Required::word)
}

fn mode(control: &ControlDtb) -> &'static str {
    if control.any_key_suffices() {
        "any"
    } else {
        "all"
    }
}

fn listing(control: &ControlDtb) -> String {
    let (title, entries) = (printable(&control.title()).into_owned(), control.entries());
    if entries.is_empty() {
        return format!("{title} has no keys\n");
    }
    let mut table = Table::new(["Key", "Algorithm", "Required", "SHA-256 fingerprint"]);
    for entry in &entries {
        let (algo, last) = match &entry.key {
            Ok(key) => (key.algo.clone().unwrap_or_default(), key.public.fingerprint()),
            Err(problem) => (String::new(), format!("U-Boot cannot use it: {problem}")),
        };
        table.row([entry.name.clone(), algo, required(entry).into(), last]);
    }
    format!("{title}, required mode: {}\n{}", mode(control), table.render())
}

fn fields(all: &[ControlDtb]) -> Value {
    let key = |entry: &KeyEntry| {
        let usable = entry.key.as_ref().ok();
        json!({
            "name": entry.name,
            "algo": usable.and_then(|key| key.algo.as_ref()),
            "required": required(entry),
            "fingerprint": usable.map(|key| key.public.fingerprint()),
            "problem": entry.key.as_ref().err(),
        })
    };
    let control = |control: &ControlDtb| {
        let keys: Value = control.entries().iter().map(key).collect();
        json!({ "image": control.image, "required_mode": mode(control), "keys": keys })
    };
    json!({ "control_dtbs": all.iter().map(control).collect::<Value>() })
}
