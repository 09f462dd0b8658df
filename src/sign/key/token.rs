//! Keys that stay in a PKCS#11 token.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use cryptoki::context::{CInitializeArgs, CInitializeFlags, Pkcs11};
use cryptoki::error::{Error as TokenError, RvError};
use cryptoki::mechanism::rsa::{PkcsMgfType, PkcsPssParams};
use cryptoki::mechanism::{Mechanism, MechanismType};
use cryptoki::object::{Attribute, AttributeType, ObjectClass, ObjectHandle};
use cryptoki::session::{Session, UserType};
use cryptoki::slot::Slot;
use cryptoki::types::AuthPin;
use zeroize::Zeroizing;

use super::public::pkcs1_padding;
use super::uri::Uri;
use super::{read_secret_file, secret, Prompt, PublicKey, ToSign};
use crate::diagnostic::{Error, Finding, Result};
use crate::payload::digest::Algorithm;
use crate::sign::UNUSABLE_KEY;

const PIN_VARIABLES: [&str; 2] = ["MKFIT_PIN", "MKIMAGE_SIGN_PIN"];
const MODULE_VARIABLES: [&str; 2] = ["MKFIT_PKCS11_MODULE", "PKCS11_MODULE_PATH"];
/// It stands in front of every module that the system has registered.
const DEFAULT_MODULE: &str = "p11-kit-proxy.so";

pub struct Token {
    session: Mutex<Session>,
    label: String,
}

pub struct TokenKey {
    token: Arc<Token>,
    handle: ObjectHandle,
}

fn failure(problem: impl std::fmt::Display) -> Error {
    Finding::new(&UNUSABLE_KEY, format!("PKCS#11: {problem}")).into()
}

impl Token {
    /// Logs in once: a second try with a wrong PIN could lock the token.
    pub fn open(uri: &Uri, prompt: Option<Prompt>) -> Result<Arc<Self>> {
        if cfg!(target_feature = "crt-static") {
            return Err(failure("this mkfit is a static build, which cannot load a module; use a dynamic build, or `sign --export-digests`"));
        }
        let from_environment = MODULE_VARIABLES.iter().find_map(|name| std::env::var(name).ok());
        let path =
            uri.text("module-path").or(from_environment.as_deref()).unwrap_or(DEFAULT_MODULE);
        let module = Pkcs11::new(path)
            .map_err(|_| failure(format!("cannot load the module {path}; name it with `module-path=` in the URI, or with MKFIT_PKCS11_MODULE")))?;
        match module.initialize(CInitializeArgs::new(CInitializeFlags::OS_LOCKING_OK)) {
            Ok(()) | Err(TokenError::Pkcs11(RvError::CryptokiAlreadyInitialized, _)) => {}
            Err(error) => return Err(failure(error)),
        }
        let slot = find_slot(&module, uri)?;
        let info = module.get_token_info(slot).map_err(failure)?;
        let (session, label) =
            (module.open_ro_session(slot).map_err(failure)?, info.label().to_string());
        if info.login_required() {
            let pin = pin(uri, prompt.filter(|_| !info.protected_authentication_path()), &label)?;
            if pin.is_none() && !info.protected_authentication_path() {
                return Err(failure(format!(
                    "token `{label}` needs a PIN: set MKFIT_PIN, or run mkfit at a terminal"
                )));
            }
            match session.login(UserType::User, pin.map(|pin| AuthPin::from(pin.as_str())).as_ref())
            {
                Ok(()) | Err(TokenError::Pkcs11(RvError::UserAlreadyLoggedIn, _)) => {}
                Err(TokenError::Pkcs11(RvError::PinIncorrect, _)) => {
                    return Err(failure(format!("token `{label}` refuses this PIN")))
                }
                Err(error) => return Err(failure(error)),
            }
        }
        Ok(Arc::new(Self { session: Mutex::new(session), label }))
    }

    /// The key that the URI names or, if it names none, the one labelled `name`.
    pub fn key(self: &Arc<Self>, uri: &Uri, name: &str) -> Result<Option<(TokenKey, PublicKey)>> {
        let session = self.session.lock().unwrap_or_else(PoisonError::into_inner);
        let label = uri.bytes("object").or((!uri.names_a_key()).then_some(name.as_bytes()));
        let filter = [
            label.map(|label| Attribute::Label(label.into())),
            uri.bytes("id").map(|id| Attribute::Id(id.into())),
        ];
        let find = |class| {
            let template: Vec<Attribute> =
                filter.iter().flatten().cloned().chain([Attribute::Class(class)]).collect();
            session.find_objects(&template).map_err(failure)
        };
        let handle = match find(ObjectClass::PRIVATE_KEY)?[..] {
            [] => return Ok(None),
            [handle] => handle,
            _ => {
                return Err(failure(format!(
                    "several keys in token `{}` fit `{name}`; add `id=` to the URI",
                    self.label
                )))
            }
        };
        let holders =
            [vec![handle], find(ObjectClass::PUBLIC_KEY)?, find(ObjectClass::CERTIFICATE)?]
                .concat();
        let public = holders.into_iter().find_map(|holder| public_key(&session, holder));
        let public = public.ok_or_else(|| {
            failure(format!("token `{}` has no usable public half for `{name}`", self.label))
        })?;
        Ok(Some((TokenKey { token: self.clone(), handle }, public)))
    }
}

fn find_slot(module: &Pkcs11, uri: &Uri) -> Result<Slot> {
    let fits = |slot: &Slot| {
        module.get_token_info(*slot).is_ok_and(|info| {
            let id = slot.id().to_string();
            let facts = [
                ("token", info.label()),
                ("serial", info.serial_number()),
                ("manufacturer", info.manufacturer_id()),
                ("model", info.model()),
                ("slot-id", &id),
            ];
            info.token_initialized()
                && facts
                    .iter()
                    .all(|(name, fact)| uri.text(name).is_none_or(|wanted| wanted == *fact))
        })
    };
    match module
        .get_slots_with_token()
        .map_err(failure)?
        .into_iter()
        .filter(fits)
        .collect::<Vec<_>>()[..]
    {
        [slot] => Ok(slot),
        [] => Err(failure("no token fits the URI")),
        _ => Err(failure("several tokens fit the URI; add `token=` or `serial=`")),
    }
}

fn pin(uri: &Uri, prompt: Option<Prompt>, label: &str) -> Result<Option<Zeroizing<String>>> {
    if let Some(source) = uri.text("pin-source") {
        let file = read_secret_file(Path::new(source.trim_start_matches("file:")))?;
        return Ok(Some(Zeroizing::new(
            String::from_utf8_lossy(&file).trim_end_matches(['\r', '\n']).into(),
        )));
    }
    let given = uri.text("pin-value").map(|pin| Zeroizing::new(pin.into()));
    Ok(given.or_else(|| secret(&PIN_VARIABLES, prompt, &format!("PIN for token {label}: "))))
}

fn public_key(session: &Session, holder: ObjectHandle) -> Option<PublicKey> {
    let get = |kinds: &[AttributeType]| session.get_attributes(holder, kinds).unwrap_or_default();
    if let [Attribute::Modulus(modulus), Attribute::PublicExponent(exponent)] =
        &get(&[AttributeType::Modulus, AttributeType::PublicExponent])[..]
    {
        return PublicKey::from_rsa_parts(modulus, exponent);
    }
    if let [Attribute::EcPoint(point)] = &get(&[AttributeType::EcPoint])[..] {
        // Most tokens wrap the point in a DER octet string.
        return PublicKey::from_point(point).or_else(|| PublicKey::from_point(point.get(2..)?));
    }
    match &get(&[AttributeType::Class])[..] {
        [Attribute::Class(ObjectClass::CERTIFICATE)] => match &get(&[AttributeType::Value])[..] {
            [Attribute::Value(der)] => PublicKey::read(der, Path::new("")).ok(),
            _ => None,
        },
        _ => None,
    }
}

impl TokenKey {
    pub fn sign(&self, subject: &ToSign) -> Result<Vec<u8>> {
        let scheme = subject.scheme;
        let (hash_alg, mgf) = match scheme.hash {
            Algorithm::Sha1 => (MechanismType::SHA1, PkcsMgfType::MGF1_SHA1),
            Algorithm::Sha384 => (MechanismType::SHA384, PkcsMgfType::MGF1_SHA384),
            Algorithm::Sha512 => (MechanismType::SHA512, PkcsMgfType::MGF1_SHA512),
            _ => (MechanismType::SHA256, PkcsMgfType::MGF1_SHA256),
        };
        let s_len = scheme.hash.length().try_into().map_err(failure)?;
        let (mechanism, input) = match (scheme.key.is_rsa(), scheme.pss) {
            (true, false) => (
                Mechanism::RsaPkcs,
                [&pkcs1_padding(scheme.hash).prefix, subject.digest.as_slice()].concat(),
            ),
            (true, true) => (
                Mechanism::RsaPkcsPss(PkcsPssParams { hash_alg, mgf, s_len }),
                subject.digest.clone(),
            ),
            (false, _) => (Mechanism::Ecdsa, subject.digest.clone()),
        };
        self.token
            .session
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .sign(&mechanism, self.handle, &input)
            .map_err(failure)
    }
}
