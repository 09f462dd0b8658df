//! What can go wrong with keys and signatures.

use crate::diagnostic::Rule;

const REFUSED: &str = "Failed to verify required signature 'key-dev'";

pub static MISSING_KEY: Rule = Rule::fatal(
    "missing-key",
    "A signature or cipher node asks for a key that was not given or is not there. Pass -k or --key, or --sign-later if `mkfit sign` will finish the image.",
)
.console(REFUSED);

pub static UNUSABLE_KEY: Rule = Rule::fatal(
    "unusable-key",
    "A key cannot be read or unlocked, is not of the kind and size that its node names, or does not belong to the certificate beside it.",
)
.console(REFUSED);

pub static KEY_CONFLICT: Rule = Rule::error(
    "key-conflict",
    "One RSA key signs under two `algo` values, but its node in the control DTB can hold only one, and U-Boot refuses the other. Use one hash for each key name.",
)
.console(REFUSED);

pub static SIGNATURE_BROKEN: Rule = Rule::error(
    "signature-broken",
    "The change would break a signature whose key is not at hand: a signature covers the names of its configuration's children, so none can be added. Give that key too, or name both signatures in the source. If allowed, the old signature is dropped.",
)
.console(REFUSED);

pub static BAD_SIGNATURE: Rule = Rule::fatal(
    "bad-signature",
    "A configuration or an image is unsigned, was signed with another key, or was changed after signing.",
)
.console(REFUSED);

pub static IMAGE_NOT_COVERED: Rule = Rule::fatal(
    "image-not-covered",
    "A signature is sound, but leaves out one of its configuration's images, as mkimage's default does with the ramdisk. An old U-Boot boots that image unchecked, and a new one refuses the configuration. Sign again with mkfit.",
)
.console(REFUSED);

pub static CONFIGURATION_NOT_SIGNED: Rule = Rule::warning(
    "configuration-not-signed",
    "A configuration has no signature although others, or its images, have. A U-Boot that requires a configuration key refuses it; image signatures alone protect neither addresses nor which images go together.",
)
.console(REFUSED);

pub static KEY_NOT_REQUIRED: Rule = Rule::warning(
    "key-not-required",
    "The control DTB marks no key as required, so the board boots anything, bad signatures too. mkfit still checks against its keys.",
);

pub static BOARD_WOULD_REFUSE: Rule = Rule::warning(
    "board-would-refuse",
    "After -K, the control DTB requires a signature that this image lacks: every required configuration key must sign each configuration, unless /signature has `required-mode = \"any\"`, and a required image key demands a signature on every image.",
)
.console(REFUSED);

pub static UNUSED_KEY: Rule = Rule::warning(
    "unused-key",
    "One of several keys given to `verify` signed nothing in the image.",
);

pub static RULES: &[&Rule] = &[
    &MISSING_KEY,
    &UNUSABLE_KEY,
    &KEY_CONFLICT,
    &SIGNATURE_BROKEN,
    &BAD_SIGNATURE,
    &IMAGE_NOT_COVERED,
    &CONFIGURATION_NOT_SIGNED,
    &KEY_NOT_REQUIRED,
    &BOARD_WOULD_REFUSE,
    &UNUSED_KEY,
];
