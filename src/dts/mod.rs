//! Device tree source, to and from a tree.
//!
//! `compiler` runs three phases, which share a `session`. `preprocess` does the work of `cpp` and
//! gives one text. `parse` merges that text's blocks into a `draft`, which still has labels and
//! deleted entries. `resolve` checks the draft, numbers its phandles and copies it into a `Tree`.
//! The order of nodes, properties and phandles is the one that dtc gives, so the DTBs are equal
//! byte for byte. `print` goes the other way.
//!
//! The phases carry only byte offsets. `source` turns one into a file, a line and a trail of macros
//! and includes when a finding needs it. `limits` bounds what a source may cost.

mod chars;
mod compiler;
mod draft;
mod history;
mod lex;
pub mod limits;
mod literal;
pub mod names;
mod operator;
mod options;
mod parse;
mod preprocess;
mod print;
mod resolve;
mod session;
mod source;
mod spelling;
mod spot;

pub use compiler::Compiler;
pub use history::{Change, Event, History};
pub use literal::parse_value;
pub use options::{Generated, Options, PhandleStyle};
pub use print::{print, print_like_dtc, Excerpts, PrintOptions};
pub use resolve::Compiled;
pub use source::project;
pub use spelling::Spelling;
