//! Keys that stay in a PKCS#11 token.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use cryptoki::error::{Error as TokenError, RvError};
use cryptoki::mechanism::rsa::{PkcsMgfType, PkcsPssParams};
use cryptoki::mechanism::{Mechanism, MechanismType};
use cryptoki::object::{Attribute, AttributeType, ObjectClass, ObjectHandle};
use cryptoki::session::{Session, UserType};
use cryptoki::slot::TokenInfo;
use cryptoki::types::AuthPin;
use zeroize::Zeroizing;

use super::file::read_public_key;
use super::module::{self, failure};
use super::private::ToSign;
use super::public::{pkcs1_padding, PublicKey};
use super::secret::{ask_secret, read_secret_file};
use super::uri::Uri;
use crate::diagnostic::Result;
use crate::payload::digest::Algorithm;
use crate::sign::options::Prompt;

const PIN_VARIABLES: [&str; 2] = ["MKFIT_PIN", "MKIMAGE_SIGN_PIN"];

pub struct Token {
    session: Mutex<Session>,
    label: String,
}

pub struct TokenKey {
    token: Arc<Token>,
    handle: ObjectHandle,
}

impl Token {
    /// A PIN file that is read joins `files`.
    pub fn open(uri: &Uri, prompt: Option<Prompt>, files: &mut Vec<PathBuf>) -> Result<Arc<Self>> {
        let module = module::load(uri)?;
        let slot = module::find_slot(&module, uri)?;
        let info = module.get_token_info(slot).map_err(failure)?;
        let session = module.open_ro_session(slot).map_err(failure)?;
        if info.login_required() {
            files.extend(uri.pin_file().map(PathBuf::from));
            log_in(&session, &info, uri, prompt)?;
        }
        Ok(Arc::new(Self { session: Mutex::new(session), label: info.label().into() }))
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

/// Tries once: a second try with a wrong PIN could lock the token.
fn log_in(session: &Session, info: &TokenInfo, uri: &Uri, prompt: Option<Prompt>) -> Result<()> {
    let (label, has_pin_pad) = (info.label(), info.protected_authentication_path());
    let pin = pin(uri, if has_pin_pad { None } else { prompt }, label)?;
    if pin.is_none() && !has_pin_pad {
        let help = "set MKFIT_PIN, or run mkfit at a terminal";
        return Err(failure(format!("token `{label}` needs a PIN: {help}")));
    }
    match session.login(UserType::User, pin.map(|pin| AuthPin::from(pin.as_str())).as_ref()) {
        Ok(()) | Err(TokenError::Pkcs11(RvError::UserAlreadyLoggedIn, _)) => Ok(()),
        Err(TokenError::Pkcs11(RvError::PinIncorrect, _)) => {
            Err(failure(format!("token `{label}` refuses this PIN")))
        }
        Err(error) => Err(failure(error)),
    }
}

fn pin(uri: &Uri, prompt: Option<Prompt>, label: &str) -> Result<Option<Zeroizing<String>>> {
    if let Some(path) = uri.pin_file() {
        // Its name is not shown, in case that is the PIN itself.
        let file = read_secret_file(path)
            .map_err(|_| failure("cannot read the file that `pin-source` names"))?;
        let file = Zeroizing::new(crate::diagnostic::decode(&file));
        return Ok(Some(Zeroizing::new(
            String::from_utf8_lossy(&file).trim_end_matches(['\r', '\n']).into(),
        )));
    }
    let given = uri.text("pin-value").map(|pin| Zeroizing::new(pin.into()));
    Ok(given.or_else(|| ask_secret(&PIN_VARIABLES, prompt, &format!("PIN for token {label}: "))))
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
            [Attribute::Value(der)] => read_public_key(der, Path::new("")).ok(),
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
