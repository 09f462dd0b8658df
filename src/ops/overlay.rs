//! Applies overlays.
