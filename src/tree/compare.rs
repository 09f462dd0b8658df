//! Compares two trees by meaning.
