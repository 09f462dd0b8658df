//! Finds the PKCS#11 module and the token that a URI asks for.

use std::path::{Path, PathBuf};

use cryptoki::context::{CInitializeArgs, CInitializeFlags, Pkcs11};
use cryptoki::error::{Error as TokenError, RvError};
use cryptoki::slot::Slot;

use super::uri::Uri;
use crate::diagnostic::{Advice, Error, Finding, Result, Rule};

const MODULE_VARIABLES: [&str; 2] = ["MKFIT_PKCS11_MODULE", "PKCS11_MODULE_PATH"];
/// It stands in front of every module that the system has registered.
const DEFAULT_MODULE: &str = "p11-kit-proxy.so";
/// Where p11-kit keeps a file for each of those.
const REGISTRIES: [&str; 2] = ["/etc/pkcs11/modules", "/usr/share/p11-kit/modules"];

pub fn failure(problem: impl std::fmt::Display) -> Error {
    Finding::new(Rule::UnusableKey, format!("PKCS#11: {problem}")).into()
}

pub fn load(uri: &Uri) -> Result<Pkcs11> {
    if cfg!(target_feature = "crt-static") {
        let message = "PKCS#11: this mkfit is a static build, which cannot load a module";
        let finding = Finding::new(Rule::UnusableKey, message).help("use a dynamic build");
        return Err(finding.advise(Advice::ExportDigests).into());
    }
    let paths = candidates(uri);
    let module = paths.iter().find_map(|path| Pkcs11::new(path).ok()).ok_or_else(|| {
        let help = "name it with `module-path=` in the URI, or with MKFIT_PKCS11_MODULE";
        failure(format!("cannot load the module {}; {help}", paths[0].display()))
    })?;
    match module.initialize(CInitializeArgs::new(CInitializeFlags::OS_LOCKING_OK)) {
        Ok(()) | Err(TokenError::Pkcs11(RvError::CryptokiAlreadyInitialized, _)) => Ok(module),
        Err(error) => Err(failure(error)),
    }
}

/// At least one, in the order that they are tried.
fn candidates(uri: &Uri) -> Vec<PathBuf> {
    let from_environment = MODULE_VARIABLES.iter().find_map(std::env::var_os).map(PathBuf::from);
    let given = uri.text("module-path").map(PathBuf::from);
    let Some(name) = uri.text("module-name") else {
        return vec![given.or(from_environment).unwrap_or(DEFAULT_MODULE.into())];
    };
    let files = [format!("lib{name}.so"), format!("{name}.so")];
    match given {
        Some(folder) if folder.is_dir() => files.map(|file| folder.join(file)).into(),
        Some(path) => vec![path],
        None => {
            let has_name = |path: &PathBuf| {
                path.file_name()
                    .is_some_and(|own| files.iter().any(|file| own.eq_ignore_ascii_case(file)))
            };
            let known = from_environment.filter(has_name).into_iter().chain(registered(name));
            known.chain(files.iter().map(PathBuf::from)).collect()
        }
    }
}

fn registered(name: &str) -> Option<PathBuf> {
    let read =
        |folder| std::fs::read_to_string(Path::new(folder).join(format!("{name}.module"))).ok();
    let entry = REGISTRIES.into_iter().find_map(read)?;
    entry.lines().find_map(|line| Some(line.strip_prefix("module:")?.trim().into()))
}

/// The one token that has all that the URI says of it, of its slot and of its library.
pub fn find_slot(module: &Pkcs11, uri: &Uri) -> Result<Slot> {
    if !library_fits(module, uri)? {
        return Err(failure("the module does not fit the URI's `library-` attributes"));
    }
    let mut slots = module.get_slots_with_token().map_err(failure)?;
    slots.retain(|&slot| slot_fits(module, slot, uri));
    match slots[..] {
        [slot] => Ok(slot),
        [] => Err(failure("no token fits the URI")),
        _ => Err(failure("several tokens fit the URI; add `token=` or `serial=`")),
    }
}

fn library_fits(module: &Pkcs11, uri: &Uri) -> Result<bool> {
    let library = module.get_library_info().map_err(failure)?;
    let (major, minor) = (library.library_version().major(), library.library_version().minor());
    let has_version = uri.allows("library-version", &format!("{major}.{minor}"))
        || minor == 0 && uri.allows("library-version", &major.to_string());
    Ok(has_version
        && uri.allows("library-manufacturer", library.manufacturer_id())
        && uri.allows("library-description", library.library_description()))
}

fn slot_fits(module: &Pkcs11, slot: Slot, uri: &Uri) -> bool {
    let (Ok(token), Ok(reader)) = (module.get_token_info(slot), module.get_slot_info(slot)) else {
        return false;
    };
    let facts = [
        ("token", token.label()),
        ("serial", token.serial_number()),
        ("manufacturer", token.manufacturer_id()),
        ("model", token.model()),
        ("slot-id", &slot.id().to_string()),
        ("slot-description", reader.slot_description()),
        ("slot-manufacturer", reader.manufacturer_id()),
    ];
    token.token_initialized() && facts.iter().all(|(name, fact)| uri.allows(name, fact))
}
