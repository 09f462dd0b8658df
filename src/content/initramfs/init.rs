//! Follows `/init` through its interpreters, as Linux does when it starts it.

use super::files::{Files, Lost, Node};
use crate::content::Processor;

const INIT: &[u8] = b"/init";
/// As many scripts as Linux goes through, then a program and its dynamic linker.
const LONGEST_CHAIN: usize = 7;

pub enum Init {
    Missing,
    NotExecutable,
    Present(Chain),
    /// There is no archive, or not all of it was read.
    Unknown,
}

/// `/init`, its interpreter, that one's, and so on. Only the last can have an obstacle.
pub type Chain = Vec<Step>;

pub struct Step {
    pub path: String,
    pub processor: Option<Processor>,
    pub obstacle: Option<Obstacle>,
}

pub enum Obstacle {
    Missing,
    /// Links lead to this path, which is missing.
    Dangling(String),
    LinkLoop,
    NotExecutable,
    /// Its `#!` line ends in a carriage return.
    CarriageReturn,
    TooManyInterpreters,
}

impl Init {
    pub(super) fn of(files: &Files) -> Self {
        if files.count == 0 || files.is_full() {
            return Self::Unknown;
        }
        let chain = follow(files);
        match chain[..] {
            [Step { obstacle: Some(Obstacle::Missing), .. }] => Self::Missing,
            [Step { obstacle: Some(Obstacle::NotExecutable), .. }] => Self::NotExecutable,
            _ => Self::Present(chain),
        }
    }
}

fn follow(files: &Files) -> Chain {
    let (mut chain, mut next) = (Vec::new(), Some(INIT));
    while let Some(path) = next.take() {
        let mut processor = None;
        let obstacle = match files.find(path) {
            Err(Lost::Missing(end)) if end == path => Some(Obstacle::Missing),
            Err(Lost::Missing(end)) => Some(Obstacle::Dangling(text(&end))),
            Err(Lost::Loop) => Some(Obstacle::LinkLoop),
            Ok(_) if chain.len() == LONGEST_CHAIN => Some(Obstacle::TooManyInterpreters),
            Ok(Node::Executable(program)) if program.has_cr => Some(Obstacle::CarriageReturn),
            Ok(Node::Executable(program)) => {
                (processor, next) = (program.processor, program.interpreter.as_deref());
                None
            }
            Ok(_) => Some(Obstacle::NotExecutable),
        };
        chain.push(Step { path: text(path), processor, obstacle });
    }
    chain
}

fn text(path: &[u8]) -> String {
    String::from_utf8_lossy(path).into()
}
