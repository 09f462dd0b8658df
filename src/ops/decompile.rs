//! Turns a DTB into source.
