//! Device tree source, to and from a tree.

mod chars;
mod compiler;
mod draft;
pub mod limits;
pub mod names;
mod operator;
mod parse;
mod preprocess;
mod print;
mod resolve;
pub mod rules;
mod session;
mod shelf;
mod source;
mod spelling;

pub use compiler::{Compiled, Compiler, Options, PhandleStyle};
pub use print::{print, print_like_dtc, PrintOptions};
pub use rules::RULES;
pub use spelling::Spelling;
