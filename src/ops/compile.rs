//! Compiles sources to DTBs.
