//! What the test files share: a scratch folder, running commands in it, and real inputs.

// Each test file uses its own part of this.
#![allow(dead_code)]

pub mod blob;
pub mod its;
pub mod keys;

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub const MKFIT: &str = env!("CARGO_BIN_EXE_mkfit");
pub const EPOCH: &str = "1700000000";

/// A path in the checkout.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// One of the made-up kernels, DTBs and ramdisks.
pub fn payload(name: &str) -> PathBuf {
    project("fixtures/cases/payloads").join(name)
}

/// Real inputs from Debian's packages, such as `corpus("netboot", "arm64")`.
pub fn corpus(kind: &str, which: &str) -> PathBuf {
    let _alone = lock("corpus");
    Run::of(Command::new(project("scripts/corpus")).args([kind, which])).ok().stdout.trim().into()
}

/// A real loader from Debian's packages, such as `loader("u-boot", "newest")`.
pub fn loader(kind: &str, which: &str) -> PathBuf {
    let _alone = lock("corpus");
    Run::of(Command::new(project("scripts/loaders")).args([kind, which])).ok().stdout.trim().into()
}

/// A program from a package that `scripts/install-peers` puts in the cache, such as `peer("dtc", "fdtoverlay")`.
pub fn peer(package: &str, program: &str) -> PathBuf {
    let home = || Path::new(&std::env::var_os("HOME").unwrap()).join(".cache");
    let cache = std::env::var_os("XDG_CACHE_HOME").map_or_else(home, PathBuf::from);
    let path = cache.join("mkfit-peers").join(package).join("bin").join(program);
    assert!(path.exists(), "{} is missing: run scripts/install-peers", path.display());
    path
}

/// Excludes other holders of this name, in any process, until it is dropped.
pub fn lock(name: &str) -> File {
    let file = File::create(std::env::temp_dir().join(format!("mkfit-{name}.lock"))).unwrap();
    assert_eq!(unsafe { libc::flock(file.as_raw_fd(), libc::LOCK_EX) }, 0);
    file
}

/// A scratch folder in which commands run.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A scratch folder that holds copies of all the made-up payloads.
    pub fn with_payloads() -> Self {
        let scratch = Self::new();
        for entry in fs::read_dir(payload("")).unwrap().map(Result::unwrap) {
            scratch.write(entry.file_name(), fs::read(entry.path()).unwrap());
        }
        scratch
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, name: impl AsRef<Path>) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: impl AsRef<Path>) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn link(&self, name: &str, target: impl AsRef<Path>) {
        std::os::unix::fs::symlink(target, self.path(name)).unwrap();
    }

    /// A command that runs here with a fixed time; `words` are split as a shell would.
    pub fn command(&self, program: impl AsRef<OsStr>, words: &str) -> Command {
        let mut command = Command::new(program);
        command.args(shlex::split(words).unwrap()).current_dir(self.0.path()).stdin(Stdio::null());
        command
            .env("SOURCE_DATE_EPOCH", EPOCH)
            .env("TZ", "UTC")
            .env("MKFIT_CACHE", self.path(".cache"))
            .env("MKFIT_DTSCHEMA", "none");
        command
    }

    pub fn run(&self, program: impl AsRef<OsStr>, words: &str) -> Run {
        Run::of(&mut self.command(program, words))
    }

    pub fn mkfit(&self, words: &str) -> Run {
        self.run(MKFIT, words)
    }

    /// Runs a bash script, with the mkfit under test first on `PATH`.
    pub fn shell(&self, script: &str) -> Run {
        let path = format!(
            "{}:{}",
            Path::new(MKFIT).parent().unwrap().display(),
            std::env::var("PATH").unwrap()
        );
        Run::of(self.command("bash", "-e -o pipefail -c").arg(script).env("PATH", path))
    }

    /// Runs `scripts/boot-check`, one QEMU at a time.
    pub fn boot(&self, words: &str) -> Run {
        let _alone = lock("qemu");
        self.run(project("scripts/boot-check"), words)
    }
}

/// A finished command.
#[derive(Debug)]
pub struct Run {
    pub command: String,
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output =
            command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            command: format!("{command:?}"),
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    fn require(self, holds: bool, what: &str) -> Self {
        assert!(
            holds,
            "expected {what}\n{}\nexit {:?}\n{}\n{}",
            self.command, self.code, self.stdout, self.stderr
        );
        self
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        let holds = self.code == Some(code);
        self.require(holds, &format!("exit {code}"))
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    /// Exit 0, with nothing on stderr.
    #[track_caller]
    pub fn clean(self) -> Self {
        let holds = self.stderr.is_empty();
        self.ok().require(holds, "nothing on stderr")
    }

    /// Exit 1, with an error under this rule.
    #[track_caller]
    pub fn refuses(self, rule: &str) -> Self {
        self.exits(1).says(&format!("error[{rule}]:"))
    }

    /// Exit 0, with a warning under this rule.
    #[track_caller]
    pub fn warns(self, rule: &str) -> Self {
        self.ok().says(&format!("warning[{rule}]:"))
    }

    /// The text is on stdout or stderr.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let holds = self.stdout.contains(text) || self.stderr.contains(text);
        self.require(holds, &format!("{text:?}"))
    }

    #[track_caller]
    pub fn omits(self, text: &str) -> Self {
        let holds = !self.stdout.contains(text) && !self.stderr.contains(text);
        self.require(holds, &format!("no {text:?}"))
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}
