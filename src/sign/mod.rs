//! Keys, signed regions, signing and verifying.

mod control;
pub mod elsewhere;
mod encrypt;
mod kept;
mod key;
mod options;
mod plan;
pub mod region;
mod request;
mod rules;
mod scheme;
mod signature;
pub mod trust;

pub use control::{BoardKey, ControlDtb, Required};
pub use kept::Kept;
pub use key::{public_key_in_folder, Keys, Prompt, PublicKey, ToSign};
pub use options::{Elsewhere, KeySource, Options};
pub use plan::Plan;
pub use request::{add_signature_nodes, WRITTEN_BY_SIGNER};
pub use rules::*;
pub use scheme::{KeyKind, Scheme};
pub use signature::Signature;
