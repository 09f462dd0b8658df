//! Where the compiler gives up. Each limit lies far above real use.

/// One file; also all the text of one compilation, with each inclusion counted.
pub const MAX_TEXT: usize = 128 << 20;
pub const MAX_INCLUDE_DEPTH: usize = 200;
pub const MAX_INCLUSIONS: usize = 100_000;
/// Brackets and operators in an expression, and macro calls in each other's arguments.
pub const MAX_NESTING: usize = 200;
pub const MAX_MACRO_PARAMETERS: usize = 256;
/// Tokens that one use of a macro may go through, and all uses together.
pub const MAX_TOKENS_PER_USE: usize = 1_000_000;
pub const MAX_TOKENS: usize = 8_000_000;
/// Nodes that one label may have been on, deleted ones included.
pub const MAX_LABEL_USES: usize = 256;
/// Entries that deletions and searches past hidden entries may visit.
pub const MAX_VISITS: usize = 100_000_000;
/// Errors after which the rest would be noise.
pub const MAX_ERRORS: usize = 100;
pub const MAX_WARNINGS: usize = 1000;
/// The names and values of one tree, payloads on disk aside.
pub const MAX_VALUES: u64 = 256 << 20;
/// The text of a decompiled tree.
pub const MAX_PRINTED: usize = 512 << 20;
