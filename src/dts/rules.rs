//! The rules of the preprocessor and the compiler. Those with underscores have dtc's names.

use crate::diagnostic::Rule;

pub static SYNTAX: Rule = Rule::fatal(
    "syntax",
    "The text is not device tree source. The message says what was expected at that place.",
);

pub static PREPROCESSOR: Rule = Rule::fatal(
    "preprocessor",
    "A directive or a macro call is malformed, or the source reached an #error.",
);

pub static MISSING_FILE: Rule = Rule::fatal(
    "missing-file",
    "A file that #include, /include/ or /incbin/ names is in none of the folders searched. Mend the name, or add its folder with -I.",
);

pub static UNKNOWN_NODE: Rule = Rule::fatal(
    "unknown-node",
    "A top-level `&label { }`, /delete-node/ or /omit-if-no-ref/ names a node that the source has not defined by then. Include its file first or, for an overlay, write /plugin/; after /dts-v1/;.",
);

pub static UNPRINTABLE: Rule = Rule::fatal(
    "unprintable",
    "A blob holds a name that source cannot spell, such as one with a space or a brace. No compiler made it.",
);

pub static WARNING_DIRECTIVE: Rule =
    Rule::warning("warning-directive", "The source reached a #warning.");

pub static MACRO_REDEFINED: Rule = Rule::warning(
    "macro-redefined",
    "A macro is defined again with another meaning, and the last one wins. If that is meant, #undef it first.",
);

pub static VALUE_TRUNCATED: Rule = Rule::warning(
    "value-truncated",
    "A number is too wide for its cell and loses its high bits. A 64-bit address takes two cells, or /bits/ 64.",
);

pub static DECIMAL_ADDRESS: Rule = Rule::warning(
    "decimal-address",
    "An address in `load`, `entry` or `reg` has no 0x and so is decimal, but only makes sense as hex. Write the 0x.",
);

pub static INCBIN_RANGE: Rule = Rule::warning(
    "incbin-range",
    "An /incbin/ asks for bytes past the end of its file, so the value is shorter than the source says.",
);

pub static DUPLICATE_NODE_NAMES: Rule = Rule::error(
    "duplicate_node_names",
    "Two children of a node have the same name. Loaders find only the first.",
);

pub static DUPLICATE_PROPERTY_NAMES: Rule = Rule::error(
    "duplicate_property_names",
    "A node has two properties of the same name. Loaders find only the first.",
);

pub static DUPLICATE_LABEL: Rule = Rule::error(
    "duplicate_label",
    "One label stands in two places, so a reference to it is ambiguous.",
);

pub static EXPLICIT_PHANDLES: Rule = Rule::error(
    "explicit_phandles",
    "A `phandle` is not one cell, is 0 or 0xffffffff, belongs to another node too, or differs from the node's `linux,phandle`.",
);

pub static PHANDLE_REFERENCES: Rule = Rule::error(
    "phandle_references",
    "A reference in `< >` names a label or a path that no node has.",
);

pub static PATH_REFERENCES: Rule = Rule::error(
    "path_references",
    "A reference outside `< >` names a label or a path that no node has. Even an overlay cannot leave it open.",
);

pub static NAME_PROPERTIES: Rule = Rule::error(
    "name_properties",
    "A `name` property differs from its node's name. Remove it: kernels take the name from the node.",
);

pub static NAME_IS_STRING: Rule =
    Rule::error("name_is_string", "A `name` property is not one string.");

pub static NODE_NAME_CHARS: Rule = Rule::error(
    "node_name_chars",
    "A node's name holds something other than letters, digits and `,._+-@`.",
);

pub static NODE_NAME_FORMAT: Rule =
    Rule::error("node_name_format", "A node's name holds more than one `@`.");

pub static PROPERTY_NAME_CHARS: Rule = Rule::error(
    "property_name_chars",
    "A property's name holds something other than letters, digits and `,._+*#?-`.",
);

pub static RULES: &[&Rule] = &[
    &SYNTAX,
    &PREPROCESSOR,
    &MISSING_FILE,
    &UNKNOWN_NODE,
    &UNPRINTABLE,
    &WARNING_DIRECTIVE,
    &MACRO_REDEFINED,
    &VALUE_TRUNCATED,
    &DECIMAL_ADDRESS,
    &INCBIN_RANGE,
    &DUPLICATE_NODE_NAMES,
    &DUPLICATE_PROPERTY_NAMES,
    &DUPLICATE_LABEL,
    &EXPLICIT_PHANDLES,
    &PHANDLE_REFERENCES,
    &PATH_REFERENCES,
    &NAME_PROPERTIES,
    &NAME_IS_STRING,
    &NODE_NAME_CHARS,
    &NODE_NAME_FORMAT,
    &PROPERTY_NAME_CHARS,
];
