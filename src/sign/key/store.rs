//! Finds the key for a name, wherever the user keeps keys, and reads each once.

use std::collections::{BTreeSet, HashMap};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::exposed::refuse_exposed;
use super::file::{open_private_key, open_public_key, unusable};
use super::private::{PrivateKey, ToSign};
use super::public::PublicKey;
use super::token::{Token, TokenKey};
use super::uri::Uri;
use crate::diagnostic::{listed, Advice, Error, Finding, IoContext, Result, Rule};
use crate::fit::format::KEY_NAME_HINT;
use crate::sign::{DetachedSigning, KeySource, Options};

/// The endings of a key's files, in the order that they are tried.
const PRIVATE_RSA: &[&str] = &["key", "pem"];
const PRIVATE_ECDSA: &[&str] = &["pem", "key"];
const PUBLIC: &[&str] = &["crt", "pub", "pem", "key"];

impl KeySource {
    /// Must come before any message can name it.
    pub fn validate(&self) -> Result<()> {
        match self {
            Self::Folder(path) | Self::File(path) => refuse_exposed(path),
            Self::Token(uri) => Uri::parse(uri).map(drop),
        }
    }
}

pub struct Key {
    pub public: PublicKey,
    /// How to name it in a message.
    pub source: String,
    secret: Secret,
}

enum Secret {
    InFile(PrivateKey),
    InToken(TokenKey),
    /// On another machine.
    Detached,
}

impl Key {
    pub fn sign(&self, subject: &ToSign) -> Result<Vec<u8>> {
        let signature = match &self.secret {
            Secret::InFile(key) => key.sign(subject),
            // A token's public half is another object, which may belong to another key.
            Secret::InToken(key) => Some(key.sign(subject)?)
                .filter(|value| self.public.verifies(subject.scheme, &subject.digest, value)),
            Secret::Detached => None,
        };
        signature.ok_or_else(|| {
            Finding::new(
                Rule::UnusableKey,
                format!("{} cannot make a valid {} signature", self.source, subject.scheme),
            )
            .into()
        })
    }
}

/// Why there is no key for a name, and what to do about it.
pub struct MissingKey {
    /// The end of a sentence.
    pub reason: String,
    help: Option<String>,
    advice: &'static [Advice],
}

impl MissingKey {
    pub fn add_help(self, finding: Finding) -> Finding {
        self.advice.iter().copied().fold(finding.maybe_help(self.help), Finding::advise)
    }
}

pub struct Keys<'a> {
    options: &'a Options,
    /// By name, and by whether an RSA key is wanted. Failures are kept too, so that nobody is asked twice.
    found: HashMap<(String, bool), Result<Option<Arc<Key>>>>,
    token: Option<Result<Arc<Token>>>,
    /// The keys, certificates and PIN file that were read.
    pub files: Vec<PathBuf>,
}

impl<'a> Keys<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self { options, found: HashMap::new(), token: None, files: Vec::new() }
    }

    fn wants_public(&self) -> bool {
        self.options.detached.is_some()
    }

    pub fn find(&mut self, name: &str, rsa: bool) -> Result<Option<Arc<Key>>> {
        let entry = if self.single_name().is_some() {
            (String::new(), true)
        } else {
            (name.to_string(), rsa)
        };
        if !self.found.contains_key(&entry) {
            let key = self.load(name, rsa).map(|key| key.map(Arc::new));
            self.found.insert(entry.clone(), key);
        }
        self.found[&entry].clone()
    }

    fn endings(&self, rsa: bool) -> &'static [&'static str] {
        match (self.wants_public(), rsa) {
            (true, _) => PUBLIC,
            (false, true) => PRIVATE_RSA,
            (false, false) => PRIVATE_ECDSA,
        }
    }

    fn load(&mut self, name: &str, rsa: bool) -> Result<Option<Key>> {
        match &self.options.keys {
            None => Ok(None),
            Some(KeySource::File(path)) => self.load_file(path).map(Some),
            Some(KeySource::Folder(folder)) => {
                let Some(path) = key_file(folder, name, self.endings(rsa)) else { return Ok(None) };
                let key = self.load_file(&path)?;
                if let Some(certificate) = key_file(folder, name, &["crt"]) {
                    self.check_certificate(&certificate, &key)?;
                }
                Ok(Some(key))
            }
            Some(KeySource::Token(uri)) => {
                let uri = Uri::parse(uri)?;
                let token = self
                    .token
                    .get_or_insert_with(|| Token::open(&uri, self.options.prompt, &mut self.files))
                    .clone()?;
                let source = format!("the token's key for `{name}`");
                Ok(token.key(&uri, name)?.map(|(key, public)| Key {
                    public,
                    source,
                    secret: Secret::InToken(key),
                }))
            }
        }
    }

    /// A certificate of the other family belongs to another key of the same name.
    fn check_certificate(&mut self, path: &Path, key: &Key) -> Result<()> {
        self.files.push(path.into());
        let certified = open_public_key(path)?;
        if certified.kind().is_rsa() == key.public.kind().is_rsa() && certified != key.public {
            return Err(unusable(path, &format!("is not the certificate of {}", key.source)));
        }
        Ok(())
    }

    fn load_file(&mut self, path: &Path) -> Result<Key> {
        self.files.push(path.into());
        let source = path.display().to_string();
        if self.wants_public() {
            return Ok(Key { public: open_public_key(path)?, source, secret: Secret::Detached });
        }
        let key = open_private_key(path, self.options.prompt)?;
        Ok(Key { public: key.public(), source, secret: Secret::InFile(key) })
    }

    /// If the user gave exactly one key, the name that it goes by.
    pub fn single_name(&self) -> Option<String> {
        match self.options.keys.as_ref()? {
            KeySource::Folder(_) => None,
            KeySource::File(path) => {
                Some(path.file_stem().unwrap_or_default().to_string_lossy().into())
            }
            KeySource::Token(uri) => Uri::parse(uri)
                .ok()
                .filter(Uri::names_a_key)
                .map(|uri| uri.text("object").unwrap_or("key").into()),
        }
    }

    /// The names of the keys on offer, as far as they can be listed.
    pub fn names(&self) -> Result<BTreeSet<String>> {
        let Some(KeySource::Folder(folder)) = &self.options.keys else {
            return Ok(self.single_name().into_iter().collect());
        };
        let paths = std::fs::read_dir(folder).reading(folder)?.flatten().map(|entry| entry.path());
        let keys = paths.filter(|path| {
            self.endings(true).iter().any(|ending| path.extension() == Some(ending.as_ref()))
        });
        Ok(keys.filter_map(|path| Some(path.file_stem()?.to_str()?.into())).collect())
    }

    /// Why there is no key for a node that names none.
    pub fn explain_nameless(&self) -> MissingKey {
        if !matches!(self.options.keys, Some(KeySource::Folder(_) | KeySource::Token(_))) {
            return self.explain_missing("", true);
        }
        let names = self.names().unwrap_or_default();
        let reason = if names.is_empty() {
            "none was found".into()
        } else {
            format!("the folder has {}", listed(&names, 5))
        };
        let help = Some(format!("add `{KEY_NAME_HINT} = \"NAME\";` to it"));
        MissingKey { reason, help, advice: &[Advice::NameKey] }
    }

    /// Why `find` gave nothing.
    pub fn explain_missing(&self, name: &str, rsa: bool) -> MissingKey {
        match (&self.options.keys, &self.options.detached) {
            (Some(KeySource::Folder(folder)), _) => {
                let path = folder.join(format!("{name}.{}", self.endings(rsa)[0]));
                let names = self.names().unwrap_or_default();
                let offer = if names.is_empty() { "no keys".into() } else { listed(&names, 5) };
                MissingKey {
                    reason: format!("there is no {}", path.display()),
                    help: Some(format!("the folder has {offer}; add this key")),
                    advice: &[Advice::SignLater],
                }
            }
            (Some(KeySource::Token(_)), _) => MissingKey {
                reason: "the token has no such key".into(),
                help: Some("name it with `object=` or `id=` in the URI".into()),
                advice: &[Advice::SignLater],
            },
            (Some(KeySource::File(path)), _) => MissingKey {
                reason: format!("{} is another signature's key", path.display()),
                help: None,
                advice: &[Advice::GatherKeysInFolder, Advice::SignLater],
            },
            (None, Some(DetachedSigning::ImportSignatures(_))) => MissingKey {
                reason: "no public key was given to check it with".into(),
                help: None,
                advice: &[Advice::GiveCertificate],
            },
            (None, _) => MissingKey {
                reason: "no key was given".into(),
                help: None,
                advice: &[Advice::GiveKey, Advice::SignLater],
            },
        }
    }
}

/// The first file `NAME.ENDING` that exists. A name from an image cannot lead out of the folder.
pub fn key_file(folder: &Path, name: &str, endings: &[&str]) -> Option<PathBuf> {
    let stays_inside =
        Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
    endings
        .iter()
        .map(|ending| folder.join(format!("{name}.{ending}")))
        .find(|path| stays_inside && path.exists())
}

pub fn public_key_in_folder(folder: &Path, name: &str, rsa: bool) -> Result<PublicKey> {
    refuse_exposed(folder)?;
    let endings = if rsa { PUBLIC } else { &["pem", "crt", "pub", "key"] };
    let missing = || {
        Error::new(
            Rule::MissingKey,
            folder,
            format!("there is no {name}.{} in {}", endings[0], folder.display()),
        )
    };
    open_public_key(&key_file(folder, name, endings).ok_or_else(missing)?)
}
