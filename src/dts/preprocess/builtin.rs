//! The macros that are defined before the source begins.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::token::{Kind, Token};
use super::Preprocessor;
use crate::diagnostic::Result;
use crate::dts::source::File;

const CONSTANT: [&str; 4] = ["__DTS__", "__ASSEMBLER__", "__STDC__", "__STDC_HOSTED__"];
const DYNAMIC: [&str; 7] = [
    "__LINE__",
    "__FILE__",
    "__FILE_NAME__",
    "__BASE_FILE__",
    "__INCLUDE_LEVEL__",
    "__COUNTER__",
    "__has_include",
];

pub fn is_predefined(name: &str) -> bool {
    CONSTANT.contains(&name) || DYNAMIC.contains(&name)
}

/// A made-up file that defines them, and those of `-D`.
pub fn prelude(defines: &[String]) -> File {
    let mut text = String::new();
    for define in CONSTANT.into_iter().chain(DYNAMIC).chain(defines.iter().map(String::as_str)) {
        let (name, value) = define.split_once('=').unwrap_or((define, "1"));
        text += &format!("#define {name} {value}").replace(['\n', '\r'], " ");
        // The blank line takes the join if a value ends in a backslash.
        text += "\n\n";
    }
    File::new(Path::new("<command line>"), text.into_bytes())
}

impl<'a> Preprocessor<'a, '_> {
    /// The value of a macro that depends on where it stands.
    pub(super) fn dynamic_value(&mut self, name: &Token<'a>) -> Result<Option<Token<'a>>> {
        let map = &self.session.map;
        let presumed = || {
            let spot = map.in_user_text(name.spot, name.expansion);
            let (file, line) = map.presumed(spot);
            (file.unwrap_or(&map.file(spot.inclusion).path), line)
        };
        let number = |number: u32| (Kind::Number, number.to_string().into_bytes());
        let string = |path: &Path| {
            (Kind::Quoted, format!("\"{}\"", path.as_os_str().as_bytes().escape_ascii()).into())
        };
        let (kind, text) = match name.text {
            b"__LINE__" => number(presumed().1),
            b"__FILE__" => string(presumed().0),
            b"__FILE_NAME__" => string(presumed().0.file_name().unwrap_or_default().as_ref()),
            b"__BASE_FILE__" => string(&map.file(0).path),
            b"__INCLUDE_LEVEL__" => number(self.waiting.len() as u32),
            b"__COUNTER__" => {
                self.counter += 1;
                number(self.counter - 1)
            }
            _ => return Ok(None),
        };
        Ok(Some(Token { text: self.keep(text, name)?, kind, ..*name }))
    }
}
