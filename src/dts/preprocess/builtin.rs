//! The macros that are defined before the source begins.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::Preprocessor;
use crate::diagnostic::Result;
use crate::dts::lex::token::{Kind, Token};
use crate::dts::source::File;
use crate::payload::clock::{self, Zone, CTIME};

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
/// These give way to a `-D` of the same name.
const TIMES: [&str; 3] = ["__DATE__", "__TIME__", "__TIMESTAMP__"];

pub fn is_predefined(name: &str) -> bool {
    CONSTANT.contains(&name) || DYNAMIC.contains(&name) || TIMES.contains(&name)
}

fn is_among(name: &[u8], defines: &[String]) -> bool {
    defines.iter().any(|define| define.split(['=', '(']).next().map(str::as_bytes) == Some(name))
}

/// A made-up file that defines them, and those of `-D`.
pub fn prelude(defines: &[String]) -> File {
    let mut text = String::new();
    let times = TIMES.into_iter().filter(|name| !is_among(name.as_bytes(), defines));
    for define in
        CONSTANT.into_iter().chain(DYNAMIC).chain(times).chain(defines.iter().map(String::as_str))
    {
        let (name, value) = define.split_once('=').unwrap_or((define, "1"));
        text += &format!("#define {name} {value}").replace(['\n', '\r'], " ");
        // The blank line takes the join if a value ends in a backslash.
        text += "\n\n";
    }
    File::new(Path::new("<command line>"), text.as_bytes())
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
            b"__DATE__" | b"__TIME__" | b"__TIMESTAMP__"
                if !is_among(name.text, &self.session.options.defines) =>
            {
                (Kind::Quoted, format!("\"{}\"", self.time(name.text)?).into())
            }
            _ => return Ok(None),
        };
        Ok(Some(Token { text: self.keep(text, name)?, kind, ..*name }))
    }

    /// Unless the time is fixed, `__TIMESTAMP__` is that of the file being read, as in gcc.
    fn time(&self, name: &[u8]) -> Result<String> {
        let changed = || self.reading.file.path.metadata().and_then(|file| file.modified());
        let (form, usual) = match name {
            b"__DATE__" => (c"%b %e %Y", self.began),
            b"__TIME__" => (c"%T", self.began),
            _ => (CTIME, changed().unwrap_or(self.began)),
        };
        Ok(match clock::fixed(self.session.options.time)? {
            Some(fixed) => clock::text(fixed, Zone::Utc, form),
            None => clock::text(clock::seconds(usual), Zone::Local, form),
        })
    }
}
