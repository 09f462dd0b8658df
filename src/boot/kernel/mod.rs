//! Kernel headers.
