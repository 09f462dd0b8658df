//! Encrypting, signing and verifying a FIT.
//!
//! A front end says what it wants in `Options`, and how it differs from other front ends in a
//! `SigningPolicy`. `request` adds the signature nodes that the options ask for. `Plan::make` then
//! encrypts, lets `select` pair each node with its key, and gives every value its final length, so
//! that the image can be laid out before any payload is read. Once the hashes are known,
//! `Plan::sign` fills the values in, from a key or through `detached`, and `Plan::publish` puts the
//! keys into U-Boot's control DTB. `ExistingSignatures` notices if all this would break a signature
//! that the image already had. `trust` goes the other way, from keys to a verdict. Both directions
//! take the bytes that a configuration's signature covers from `region`.

mod control;
mod demands;
pub mod detached;
mod encrypt;
mod existing;
mod key;
mod key_node;
mod options;
mod plan;
mod planned;
mod policy;
pub mod region;
mod request;
mod scheme;
mod select;
pub mod trust;

pub use control::{ControlDtb, KeyEntry};
pub use existing::{remove_signatures, ExistingSignatures};
#[cfg(any(test, fuzzing))]
pub use key::Uri;
pub use key::{exposed, open_public_key, public_key_in_folder, Keys, ToSign};
pub use key_node::{KeyNode, Required};
pub use options::{DetachedSigning, KeySource, Options};
pub use plan::Plan;
pub use planned::WRITTEN_BY_SIGNER;
pub use policy::{IncompleteNodes, SigningPolicy};
pub use request::{add_signature_nodes, wake_idle_nodes};
pub use scheme::{KeyKind, Scheme};
