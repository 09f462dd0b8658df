//! The options of the preprocessor and the compiler.

use std::path::PathBuf;

use crate::dts;

#[derive(clap::Args)]
pub struct SourceArgs {
    /// Look in DIR for #include, /include/ and /incbin/
    #[arg(short = 'I', long = "include", value_name = "DIR")]
    include_dirs: Vec<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', long = "define", value_name = "NAME[=VALUE]", value_parser = definition)]
    defines: Vec<String>,
    /// Keep labels in __symbols__, so that overlays can be applied
    #[arg(short = '@', long)]
    symbols: bool,
}

impl SourceArgs {
    pub fn options(&self) -> dts::Options {
        dts::Options {
            include_dirs: self.include_dirs.clone(),
            defines: self.defines.clone(),
            symbols: self.symbols,
            ..dts::Options::default()
        }
    }

    /// For a command that has `--timestamp`.
    pub fn options_at(&self, time: Option<u32>) -> dts::Options {
        dts::Options { time, ..self.options() }
    }
}

fn definition(text: &str) -> Result<String, String> {
    let name = text.split(['=', '(']).next().unwrap_or_default();
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if !is_word || !name.starts_with(|first: char| !first.is_ascii_digit()) {
        return Err("a macro's name has only letters, digits and `_`, and no digit first".into());
    }
    Ok(text.into())
}
