//! A kernel's version, from the banner that it prints as it starts.

use super::search::Search;
use crate::diagnostic::Result;
use crate::payload::Payload;

const MARK: &[u8] = b"Linux version ";
/// Linux allows 64 characters.
const LONGEST: usize = 64;

/// What `uname -r` would print.
pub fn version(kernel: &Payload) -> Result<Option<String>> {
    let search = Search::new(MARK, MARK.len() + LONGEST + 2, |text| in_banner(text).is_some());
    Ok(search.run(kernel)?.as_deref().and_then(in_banner))
}

/// Drivers use the same words, but only the banner has a version and then its builder in brackets.
fn in_banner(text: &[u8]) -> Option<String> {
    let rest = text.strip_prefix(MARK)?;
    let length = rest.iter().take(LONGEST).take_while(|byte| byte.is_ascii_graphic()).count();
    let is_banner = rest.first()?.is_ascii_digit() && rest[length..].starts_with(b" (");
    is_banner.then(|| String::from_utf8_lossy(&rest[..length]).into())
}
