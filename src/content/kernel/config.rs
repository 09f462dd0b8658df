//! The `.config` that a kernel built with `CONFIG_IKCONFIG` carries.

use std::sync::Arc;

use super::search::Search;
use crate::diagnostic::{decode, Result};
use crate::payload::compress::{unpack_head, Container};
use crate::payload::Payload;

/// Its last two bytes begin a gzip member.
const MARK: &[u8] = b"IKCFG_ST\x1f\x8b";
const MAX_PACKED: usize = 1 << 20;
const MAX_TEXT: usize = 8 << 20;

#[derive(Clone, Debug)]
pub struct Config(Arc<str>);

impl Config {
    /// Whether an option, such as `CONFIG_OF`, is built in.
    pub fn has(&self, option: &str) -> bool {
        self.0.lines().any(|line| line.strip_prefix(option) == Some("=y"))
    }
}

pub fn embedded_config(kernel: &Payload) -> Result<Option<Config>> {
    let Some(found) = Search::new(MARK, MAX_PACKED, |_| true).run(kernel)? else { return Ok(None) };
    let text = unpack_head(&found[MARK.len() - 2..].into(), Container::Gzip, MAX_TEXT)?;
    let text = String::from_utf8_lossy(&decode(&text)).into_owned();
    Ok(text.contains("CONFIG_").then(|| Config(text.into())))
}
