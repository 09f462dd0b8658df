//! The options that name bindings.

use std::path::PathBuf;

#[derive(clap::Args, Default)]
pub struct BindingArgs {
    /// Validate device trees against the YAML bindings below DIR; may be repeated
    #[arg(long = "bindings", value_name = "DIR")]
    pub dirs: Vec<PathBuf>,
}
