//! The keys that the user trusts, and what they demand.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::diagnostic::{Finding, Report, Result, Rule};
use crate::payload::Payload;
use crate::sign::key::read_public_key;
use crate::sign::{ControlDtb, KeyNode, KeySource, Required};

const LARGEST_KEY_FILE: usize = 1 << 20;

/// A place in `Trust::keys`.
pub(super) type KeyIndex = usize;

#[derive(Default)]
pub struct Trust {
    pub(super) keys: Vec<KeyNode>,
    /// One for each control DTB that requires a key; every one of these boards must accept.
    pub(super) boards: Vec<BoardKeys>,
    /// Keys with no `required` mark to go by; any one of them will do.
    pub(super) loose: Vec<LooseKey>,
}

pub(super) struct BoardKeys {
    pub keys: Range<KeyIndex>,
    /// One of the keys that are required on configurations is enough.
    pub any_suffices: bool,
}

pub(super) struct LooseKey {
    pub key: KeyIndex,
    pub file: PathBuf,
}

impl Trust {
    /// Each file is a certificate, a public key, or holds control DTBs.
    pub fn open(files: &[PathBuf], report: &mut Report) -> Result<Self> {
        let mut trust = Self::default();
        files.iter().try_for_each(|file| trust.add(file, report))?;
        Ok(trust)
    }

    fn add(&mut self, file: &Path, report: &mut Report) -> Result<()> {
        let source = KeySource::file_or_token(file.into());
        source.validate()?;
        if matches!(source, KeySource::Token(_)) {
            let message =
                "verifying needs no token: give the key's certificate or public half as a file";
            return Err(Finding::new(Rule::UnusableKey, message).into());
        }
        let content = Payload::open(file)?;
        if ControlDtb::is_in(&content)? {
            let all = ControlDtb::all_in(&content, file)?;
            return all.iter().try_for_each(|control| self.add_control_dtb(control, file, report));
        }
        let bytes = content.read(0, LARGEST_KEY_FILE)?;
        let name = file.file_stem().unwrap_or_default().to_string_lossy().into();
        let public = read_public_key(&bytes, file)?;
        self.add_loose(KeyNode { name, public, algo: None, required: None }, file);
        Ok(())
    }

    fn add_control_dtb(
        &mut self,
        control: &ControlDtb,
        file: &Path,
        report: &mut Report,
    ) -> Result<()> {
        let keys = control.keys()?;
        let open_to_all =
            |lack| format!("{} {lack}, so that board would boot anything", control.title());
        if keys.is_empty() {
            let finding =
                Finding::new(Rule::UnusableKey, open_to_all("has no key under /signature"));
            return Err(finding.in_file(file).maybe_help(control.first_flaw()).into());
        }
        if keys.iter().any(|key| key.required.is_some()) {
            let start = self.keys.len();
            self.keys.extend(keys);
            let any_suffices = control.any_key_suffices();
            self.boards.push(BoardKeys { keys: start..self.keys.len(), any_suffices });
        } else {
            let message = open_to_all("requires none of its keys");
            report.add(Finding::new(Rule::KeyNotRequired, message).in_file(file));
            keys.into_iter().for_each(|key| self.add_loose(key, file));
        }
        Ok(())
    }

    fn add_loose(&mut self, key: KeyNode, file: &Path) {
        self.loose.push(LooseKey { key: self.keys.len(), file: file.into() });
        self.keys.push(key);
    }

    /// Each key's name and fingerprint.
    pub fn fingerprints(&self) -> BTreeSet<(String, String)> {
        self.keys.iter().map(|key| (key.name.clone(), key.public.fingerprint())).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    pub(super) fn required_by(&self, board: &BoardKeys, kind: Required) -> Vec<KeyIndex> {
        board.keys.clone().filter(|&key| self.keys[key].required == Some(kind)).collect()
    }
}
