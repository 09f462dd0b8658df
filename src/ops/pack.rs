//! Builds a FIT with no source file.
