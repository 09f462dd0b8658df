//! The options that name bindings.
