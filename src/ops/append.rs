//! Builds the fallback.
