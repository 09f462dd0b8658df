//! Dependency files, in the syntax that make and ninja share.

use std::collections::HashSet;
use std::path::Path;

use crate::diagnostic::{Error, Result, Rule};

/// One rule, `target: inputs`, each input once.
pub fn render<'a>(target: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<Vec<u8>> {
    let mut text = escape(target)?;
    text.push(b':');
    let mut seen = HashSet::new();
    for input in inputs.into_iter().filter(|input| seen.insert(*input)) {
        text.push(b' ');
        text.extend(escape(input)?);
    }
    text.push(b'\n');
    Ok(text)
}

fn escape(path: &Path) -> Result<Vec<u8>> {
    let name = path.as_os_str().as_encoded_bytes();
    if name.iter().any(|byte| byte.is_ascii_control() || b";|".contains(byte))
        || name.ends_with(b"\\")
    {
        let message = format!(
            "a depfile cannot name {}: make and ninja share no way to quote it",
            path.display()
        );
        return Err(Error::new(Rule::Io, path, message));
    }
    let mut text = Vec::new();
    for (index, &byte) in name.iter().enumerate() {
        match byte {
            b'$' => text.push(b'$'),
            b' ' | b'#' | b':' => {
                // Backslashes count double only in front of a quoted character.
                let run = name[..index].iter().rev().take_while(|&&byte| byte == b'\\').count();
                text.resize(text.len() + run + 1, b'\\');
            }
            _ => {}
        }
        text.push(byte);
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_what_make_would_split() {
        let text = render(Path::new("my out"), ["a$b", "c#d:e", "a$b"].map(Path::new)).unwrap();
        assert_eq!(text, b"my\\ out: a$$b c\\#d\\:e\n");
        assert!(render(Path::new("out"), [Path::new("two\nlines")]).is_err());
    }
}
