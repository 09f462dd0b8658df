//! Runs the rules on any file.
