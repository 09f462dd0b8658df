//! Verifying: which of the user's keys signed what, and whether that is enough to boot.
//!
//! `keys` loads certificates, public keys and control DTBs into one `Trust`. `prove` tries every
//! key on every signature, whatever its hint says, and records each that holds as a `Proof`. It
//! works out what must be covered from the configuration, never from the image's own
//! `hashed-nodes`. `judge` then asks of each configuration whether its proofs meet the demands: a
//! control DTB's `required` marks, or else any one of the loose keys. Only a proof makes a
//! configuration pass, so whatever cannot be read fails.

mod judge;
mod keys;
mod prove;

pub use keys::Trust;
pub use prove::{Proof, Proofs};
