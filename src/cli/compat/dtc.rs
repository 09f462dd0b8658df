//! Stands in for `dtc`.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::getopt::{self, Parsed, Spec};
use crate::check;
use crate::cli::{advice, terminal};
use crate::diagnostic::{
    did_you_mean, Error, Finding, Level, Policy, Report, Result, Rule, Severity, Standing, Topic,
};
use crate::dtb::{self, WriteOptions};
use crate::dts::{self, Compiled, Compiler, PhandleStyle};
use crate::ops::source::heed_allowances;
use crate::payload::Outputs;
use crate::tree::{folder, NodeId, Tree};

/// Builds take the last word as the version.
pub const VERSION: &str = "Version: DTC 1.7.2\n";

const USAGE: &str = "Usage: dtc [options] <input file>

mkfit's stand-in for dtc 1.7.2.

  -I, --in-format dts|dtb|fs       -O, --out-format dts|dtb|null
  -o, --out FILE                   -d, --out-dependency FILE
  -i, --include DIR                -b, --boot-cpu N
  -@, --symbols                    -A, --auto-alias
  -p, --pad N                      -S, --space N
  -a, --align N                    -R, --reserve N
  -W, --warning [no-]CHECK         -E, --error [no-]CHECK
  -H, --phandle epapr|legacy|both  -V, --out-version 17
  -s, --sort                       -T, --annotate
  -f, --force                      -q, --quiet
  -h, --help                       -v, --version
";

const SPECS: [Spec; 23] = [
    ('q', "quiet", false),
    ('I', "in-format", true),
    ('o', "out", true),
    ('O', "out-format", true),
    ('V', "out-version", true),
    ('d', "out-dependency", true),
    ('R', "reserve", true),
    ('S', "space", true),
    ('p', "pad", true),
    ('a', "align", true),
    ('b', "boot-cpu", true),
    ('f', "force", false),
    ('i', "include", true),
    ('s', "sort", false),
    ('H', "phandle", true),
    ('W', "warning", true),
    ('E', "error", true),
    ('@', "symbols", false),
    ('L', "local-fixups", false),
    ('A', "auto-alias", false),
    ('T', "annotate", false),
    ('h', "help", false),
    ('v', "version", false),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Source,
    Blob,
    Folder,
    Nothing,
}

/// Exits 2 if the tree has errors, and 1 for any other failure.
pub fn run(arguments: &[OsString]) -> ExitCode {
    let (mut report, mut quiet) = (Report::default(), 0);
    let outcome = getopt::parse(arguments, &SPECS).and_then(|flags| {
        quiet = flags.all('q').count();
        match flags.options.iter().find(|option| "hv".contains(option.0)) {
            Some((letter, _)) => {
                terminal::print(if *letter == 'h' { USAGE } else { VERSION }.as_bytes())
            }
            None => convert(&flags, &mut report),
        }
    });
    let failed = report.absorb(outcome).is_none();
    report.word_advice(advice::for_stand_ins);
    let is_shown = |finding: &&Finding| {
        finding.rule.is_fatal() || quiet < if finding.severity == Severity::Error { 2 } else { 1 }
    };
    terminal::print_findings(
        &report.findings().iter().filter(is_shown).cloned().collect::<Vec<_>>(),
    );
    let fatal = report.findings().iter().any(|finding| finding.rule.is_fatal());
    ExitCode::from(if failed { 2 - u8::from(fatal) } else { 0 })
}

fn convert(flags: &Parsed, report: &mut Report) -> Result<()> {
    let (input, output) = match &flags.operands[..] {
        [_, _, ..] => return Err(Error::usage("dtc takes one input file")),
        operands => (named(operands.first().map(OsString::as_os_str)), named(flags.last('o'))),
    };
    let (from, to) = forms(flags, input, output)?;
    let layout = layout(flags)?;
    let Compiled { mut tree, dependencies, spelling, .. } =
        read_checked(flags, report, |report| read(flags, from, to, input, report))?;
    if from != Form::Source {
        drop_names(&mut tree);
    }
    if flags.has('s') {
        tree.sort();
    }
    let bytes = match to {
        Form::Source => dts::print_like_dtc(&tree, &spelling, flags.has('T'))?,
        Form::Blob => dtb::write(&tree, &layout)?,
        Form::Folder | Form::Nothing => Vec::new(),
    };
    // Sorting or padding a blob in its place is common, and loses nothing.
    let may_replace_input = from == Form::Blob && to == Form::Blob;
    let mut outputs = Outputs::made_from(if may_replace_input { &[] } else { &dependencies[..] });
    if let Some(depfile) = flags.last('d') {
        outputs.write(depfile.as_ref(), dependency_line(input, output, &dependencies))?;
    }
    match output {
        Some(output) => outputs.write(output, bytes)?,
        None => terminal::print(&bytes)?,
    }
    outputs.commit()
}

/// As dtc writes it, with nothing quoted.
fn dependency_line(input: Option<&Path>, output: Option<&Path>, files: &[PathBuf]) -> Vec<u8> {
    let mut line = [output.map_or(&b"-"[..], |path| path.as_os_str().as_bytes()), b":"].concat();
    let stdin = input.is_none().then_some(Path::new("<stdin>"));
    for path in stdin.into_iter().chain(files.iter().map(PathBuf::as_path)) {
        line.extend([b" ", path.as_os_str().as_bytes()].concat());
    }
    line.push(b'\n');
    line
}

/// Reads a tree and runs the checks that the flags choose, which become `report`'s policy.
fn read_checked(
    flags: &Parsed,
    report: &mut Report,
    read: impl FnOnce(&mut Report) -> Result<Compiled>,
) -> Result<Compiled> {
    *report = Report::new(policy(flags, report.policy().clone())?);
    let compiled = read(report);
    if let Ok(compiled) = &compiled {
        check::tree::run(&compiled.tree, report);
    }
    let compiled = compiled?;
    if !flags.has('f') {
        report.gate()?;
    }
    Ok(compiled)
}

/// Compiles an image's source as mkimage's `-D` says. Like mkimage, it drops the padding asked for.
pub fn compile_image(
    arguments: &[OsString],
    input: Option<&Path>,
    report: &mut Report,
) -> Result<(Compiled, dts::Options)> {
    let flags = getopt::parse(arguments, &SPECS)?;
    let other = flags.options.iter().find(|option| "odhv".contains(option.0));
    if let Some((letter, _)) = other {
        return Err(lacking(&format!("-{letter} within mkimage's -D")));
    } else if forms(&flags, None, None)? != (Form::Source, Form::Blob) {
        return Err(lacking("forms other than -I dts -O dtb within mkimage's -D"));
    } else if !flags.operands.is_empty() {
        return Err(Error::usage("-D takes options only"));
    }
    layout(&flags)?;
    let options = source_options(&flags)?;
    let compiler = Compiler::new(dts::Options { payloads_on_disk: true, ..options.clone() });
    let mut compiled = read_checked(&flags, report, |report| {
        compile(&compiler, input, report).inspect(|it| heed_allowances(&it.tree, report))
    })?;
    if flags.has('s') {
        compiled.tree.sort();
    }
    Ok((compiled, options))
}

/// None for the standard input or output.
pub fn named(word: Option<&OsStr>) -> Option<&Path> {
    word.filter(|&word| word != "-").map(Path::new)
}

fn lacking(what: &str) -> Error {
    Finding::new(Rule::Unsupported, format!("mkfit's dtc does not have {what}")).into()
}

/// The forms of the input and the output: as given, or else as content and names suggest.
fn forms(flags: &Parsed, input: Option<&Path>, output: Option<&Path>) -> Result<(Form, Form)> {
    let extension = |path: Option<&Path>| Some(path?.extension()?.to_str()?.to_ascii_lowercase());
    let by_name = |path| match extension(path)?.as_str() {
        "dts" => Some("dts"),
        "dtb" | "dtbo" => Some("dtb"),
        "yaml" => Some("yaml"),
        _ => None,
    };
    let by_content = |path: &Path| {
        let mut start = [0; 4];
        // Only a plain file can be looked into without using it up.
        let file = path.is_file().then(|| std::fs::File::open(path).ok()).flatten();
        let is_blob = file
            .is_some_and(|mut file| std::io::Read::read_exact(&mut file, &mut start).is_ok())
            && dtb::has_magic(&start);
        is_blob.then_some("dtb").or(path.is_dir().then_some("fs"))
    };
    let given = |letter| flags.last(letter).map(OsStr::to_string_lossy);
    let from = match given('I')
        .as_deref()
        .or_else(|| by_content(input?).or(by_name(input)))
        .unwrap_or("dts")
    {
        "dts" => Form::Source,
        "dtb" => Form::Blob,
        "fs" => Form::Folder,
        other => return Err(lacking(&format!("the input format `{other}` (-I)"))),
    };
    let usual = if from == Form::Source { "dtb" } else { "dts" };
    let to = match given('O').as_deref().or(by_name(output)).unwrap_or(usual) {
        "dts" => Form::Source,
        "dtb" => Form::Blob,
        "null" => Form::Nothing,
        other => return Err(lacking(&format!("the output format `{other}` (-O)"))),
    };
    if flags.has('T') && (from, to) != (Form::Source, Form::Source) {
        return Err(Error::usage("--annotate requires -I dts -O dts"));
    } else if flags.all('T').count() > 1 {
        return Err(lacking("annotations with columns (-T -T)"));
    } else if flags.has('L') {
        return Err(lacking("-L (--local-fixups)"));
    } else if to == Form::Blob && number(flags, 'V')?.is_some_and(|version| version != 17) {
        return Err(lacking("blob versions other than 17 (-V)"));
    }
    Ok((from, to))
}

/// Decimal, hex after `0x`, or octal after `0`.
fn number(flags: &Parsed, letter: char) -> Result<Option<u32>> {
    let Some(text) = flags.last(letter).map(|text| text.to_string_lossy().to_lowercase()) else {
        return Ok(None);
    };
    let parsed = match text.trim().strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16),
        None => u32::from_str_radix(text.trim(), if text.starts_with('0') { 8 } else { 10 }),
    };
    parsed.map(Some).map_err(|_| Error::usage(format!("-{letter} needs a number, not `{text}`")))
}

fn layout(flags: &Parsed) -> Result<WriteOptions> {
    let size = |letter| number(flags, letter).map(Option::unwrap_or_default);
    let layout = WriteOptions {
        spare_reservations: size('R')?,
        padding: size('p')?,
        minimum_size: size('S')?,
        alignment: size('a')?,
    };
    if layout.padding > 0 && layout.minimum_size > 0 {
        return Err(Error::usage("-p and -S cannot both be set"));
    } else if flags.has('a') && !layout.alignment.is_power_of_two() {
        return Err(Error::usage("-a needs a power of two"));
    }
    Ok(layout)
}

/// Adds the flags' levels to `policy`. Each check warns, fails, both or neither.
fn policy(flags: &Parsed, mut policy: Policy) -> Result<Policy> {
    policy.levels.extend(check::tree::NOISY.map(|rule| (rule, Level::On)));
    let mut switches: HashMap<Rule, (bool, bool)> = HashMap::new();
    for (letter, word) in flags.options.iter().filter(|option| "WE".contains(option.0)) {
        let word = word.to_string_lossy();
        let off = word.strip_prefix("no-").or(word.strip_prefix("no_"));
        let rule = check_named(off.unwrap_or(&word))?;
        let is_error = rule.standing() == Standing::Error;
        let (warns, fails) =
            switches.entry(rule).or_insert((!is_error && policy.wants(rule), is_error));
        if *letter == 'E' {
            *fails = off.is_none();
        } else {
            *warns = off.is_none();
        }
        let level = match (warns, fails) {
            (_, true) => Level::Error,
            (true, false) => Level::Warning,
            (false, false) => Level::Off,
        };
        policy.levels.push((rule, level));
    }
    Ok(policy)
}

fn check_named(name: &str) -> Result<Rule> {
    let is_check = |rule: &Rule| {
        matches!(rule.topic(), Topic::Sources | Topic::DeviceTrees) && !rule.is_fatal()
    };
    let checks = || Rule::ALL.iter().copied().filter(is_check);
    checks().find(|rule| rule.name() == name).ok_or_else(|| {
        let finding = Finding::new(Rule::Usage, format!("Unrecognized check name \"{name}\""));
        finding.maybe_help(did_you_mean(name, checks().map(Rule::name))).into()
    })
}

fn read(
    flags: &Parsed,
    from: Form,
    to: Form,
    input: Option<&Path>,
    report: &mut Report,
) -> Result<Compiled> {
    let (options, path) = (source_options(flags)?, input.unwrap_or(Path::new("/dev/stdin")));
    if from != Form::Source {
        let mut tree = if from == Form::Blob { dtb::open(path)? } else { folder::read(path)? };
        tree.boot_cpu = options.boot_cpu.unwrap_or(if from == Form::Blob {
            tree.boot_cpu
        } else {
            tree.first_cpu()
        });
        let dependencies = match input {
            Some(file) if from == Form::Blob => vec![file.into()],
            _ => Vec::new(),
        };
        return Ok(Compiled {
            tree,
            dependencies,
            spelling: Default::default(),
            history: Default::default(),
        });
    }
    let options = dts::Options { keep_spelling: to == Form::Source, ..options };
    compile(&Compiler::new(options), input, report)
}

fn source_options(flags: &Parsed) -> Result<dts::Options> {
    let phandles = match flags.last('H').map(OsStr::to_string_lossy).as_deref() {
        None | Some("epapr") => PhandleStyle::Standard,
        Some("legacy") => PhandleStyle::Legacy,
        Some("both") => PhandleStyle::Both,
        Some(other) => {
            return Err(Error::usage(format!("-H takes epapr, legacy or both, not `{other}`")))
        }
    };
    Ok(dts::Options {
        include_dirs: flags.all('i').map(PathBuf::from).collect(),
        symbols: flags.has('@'),
        aliases: flags.has('A'),
        boot_cpu: number(flags, 'b')?,
        phandles,
        preprocess: false,
        force: true,
        ..dts::Options::default()
    })
}

fn compile(compiler: &Compiler, input: Option<&Path>, report: &mut Report) -> Result<Compiled> {
    match input {
        Some(path) => compiler.compile(path, report),
        None => compiler.compile_stdin(report),
    }
}

/// A `name` that only repeats its node's own goes, as it does from a source.
fn drop_names(tree: &mut Tree) {
    for node in tree.walk_authored().collect::<Vec<NodeId>>() {
        if tree[node].string("name") == Some(tree[node].base_name()) {
            tree[node].remove("name");
        }
    }
}
