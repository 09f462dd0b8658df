//! The habits of signing in which one front end differs from another.

/// The default is what mkfit's own commands and the library do.
#[derive(Clone, Copy)]
pub struct SigningPolicy {
    /// Goes into each signature's `signer-name`.
    pub signer_name: &'static str,
    /// A key that no signature node asks for gets one in each configuration, and a node that names
    /// no key gets the key's name.
    pub adds_signature_nodes: bool,
    /// A lone key signs every node, and not only those whose hint it goes by.
    pub single_key_signs_all: bool,
    /// A signature that holds is not made again, even with its key at hand.
    pub keeps_signatures: bool,
    /// It is an error if the keys that were given sign and encrypt nothing.
    pub refuses_unused_keys: bool,
    /// A signature or cipher node need be complete only when it is used.
    pub tolerates_incomplete_nodes: bool,
    /// The keys that go into the control DTB are marked as `required`.
    pub marks_keys_required: bool,
    /// Warns if the control DTB, with its new keys, would refuse this image.
    pub checks_control_dtb: bool,
}

impl Default for SigningPolicy {
    fn default() -> Self {
        Self {
            signer_name: "mkfit",
            adds_signature_nodes: true,
            single_key_signs_all: false,
            keeps_signatures: false,
            refuses_unused_keys: true,
            tolerates_incomplete_nodes: false,
            marks_keys_required: true,
            checks_control_dtb: true,
        }
    }
}

/// What the rules make of a signature or cipher node without a usable algorithm or key name.
#[derive(Default)]
pub enum IncompleteNodes {
    #[default]
    Refused,
    /// This run has no key and uses none of them, so a later run may yet complete them.
    LeftForLater,
}
