//! The options of the preprocessor and the compiler.
