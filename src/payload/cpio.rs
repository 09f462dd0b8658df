//! Reproducible newc archives.
