//! All that one run writes. None of it appears until all of it is whole.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::output::{Finished, Output};
use super::{depfile, Payload};
use crate::diagnostic::{Finding, Result, Rule};

#[derive(Default)]
pub struct Outputs {
    /// Every file that the run has read. No output may replace one.
    inputs: Vec<PathBuf>,
    waiting: Vec<Finished>,
}

/// What two names for one file have in common.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    File {
        device: u64,
        inode: u64,
    },
    /// A file that is not there yet, by its folder.
    New {
        device: u64,
        inode: u64,
        name: OsString,
    },
}

impl Identity {
    /// Devices and pipes have none, since writing to them loses nothing.
    fn of(path: &Path) -> Option<Self> {
        if let Ok(file) = fs::metadata(path) {
            return file.is_file().then(|| Self::File { device: file.dev(), inode: file.ino() });
        }
        let folder = fs::metadata(path.with_file_name(".")).ok()?;
        Some(Self::New {
            device: folder.dev(),
            inode: folder.ino(),
            name: path.file_name()?.into(),
        })
    }
}

pub fn is_same_file(one: &Path, other: &Path) -> bool {
    Identity::of(one).is_some_and(|own| Identity::of(other) == Some(own))
}

impl Outputs {
    pub fn made_from(inputs: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        let mut outputs = Self::default();
        outputs.add_inputs(inputs);
        outputs
    }

    pub fn add_inputs(&mut self, inputs: impl IntoIterator<Item = impl Into<PathBuf>>) {
        self.inputs.extend(inputs.into_iter().map(Into::into));
    }

    pub fn add(&mut self, output: Output) {
        self.waiting.push(output.finish());
    }

    pub fn write(&mut self, path: &Path, bytes: impl Into<Payload>) -> Result<()> {
        Output::prepare(path, &bytes.into()).map(|output| self.add(output))
    }

    /// Writes and commits one more file, for a run that has no other.
    pub fn write_and_commit(mut self, path: &Path, bytes: impl Into<Payload>) -> Result<()> {
        self.write(path, bytes)?;
        self.commit()
    }

    /// The rule for make or ninja that makes `target` depend on every input.
    pub fn make_rule(&self, target: &Path) -> Result<Vec<u8>> {
        depfile::render(target, self.inputs.iter().map(PathBuf::as_path))
    }

    /// Adds a depfile with a rule for each target. All inputs must be known by now.
    pub fn write_depfile(&mut self, path: &Path, targets: &[&Path]) -> Result<()> {
        let rules: Vec<_> =
            targets.iter().map(|target| self.make_rule(target)).collect::<Result<_>>()?;
        self.write(path, rules.concat())
    }

    /// Takes in outputs that another thread has written.
    pub fn merge(&mut self, other: Self) {
        self.inputs.extend(other.inputs);
        self.waiting.extend(other.waiting);
    }

    pub fn commit(self) -> Result<()> {
        self.refuse_overwriting()?;
        self.waiting.into_iter().try_for_each(Finished::commit)
    }

    /// Refuses an output that would replace an input, or another output.
    pub fn refuse_overwriting(&self) -> Result<()> {
        let mut outputs: HashMap<Identity, &Path> = HashMap::new();
        for Finished { path, .. } in &self.waiting {
            if let Some(other) =
                Identity::of(path).and_then(|identity| outputs.insert(identity, path))
            {
                return Err(clash(path, "output", other).into());
            }
        }
        // Inputs exist, so a run that replaces nothing need not look at them.
        if outputs.keys().all(|identity| matches!(identity, Identity::New { .. })) {
            return Ok(());
        }
        for input in &self.inputs {
            if let Some(output) = Identity::of(input).and_then(|identity| outputs.get(&identity)) {
                return Err(clash(output, "input", input).into());
            }
        }
        Ok(())
    }
}

fn clash(output: &Path, kind: &str, other: &Path) -> Finding {
    let message = format!(
        "the output {} is also the {kind} {}, which would be lost",
        output.display(),
        other.display()
    );
    Finding::new(Rule::Io, message).in_file(output).help("name another output")
}
