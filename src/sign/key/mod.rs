//! Finding, reading and using keys. No message here may quote a key, a passphrase or a PIN.
//!
//! `Keys`, in `store`, is the way in. It finds the key for a name in a folder, a file or a PKCS#11
//! token, loads each once, and notes the files that it read. `file` opens a key file: `pem` cuts it
//! into DER blocks, which `private` and `public` parse. Those two also hold the arithmetic of
//! signing and verifying. A token's key never leaves it, so `token` has the token sign; `uri`
//! parses its address, and `module` finds it. Passphrases and PINs come from `secret`, and
//! `exposed` knows one that was typed in the wrong place.

pub mod exposed;
mod file;
mod module;
mod pem;
mod private;
mod pss;
mod public;
mod secret;
mod store;
mod token;
mod uri;

pub use file::{open_public_key, read_public_key};
pub use private::ToSign;
pub use public::{widen, PublicKey};
pub use secret::read_secret_file;
pub use store::{key_file, public_key_in_folder, Key, Keys};
#[cfg(any(test, fuzzing))]
pub use uri::Uri;
