//! Turns a DTB back into source.

use std::path::Path;

use super::inputs::files_of_checks;
use crate::diagnostic::{Report, Result};
use crate::dtb::{self, Header, WriteOptions};
use crate::dts::{self, PrintOptions};
use crate::payload::{read_file, Outputs};

/// Gives the source, and writes it to `output` if there is one.
pub fn run(input: &Path, output: Option<&Path>, report: &mut Report) -> Result<Vec<u8>> {
    let blob = read_file(input, dtb::MAX_IN_MEMORY)?;
    let tree = report.timed("read", |_| dtb::read(&blob, input))?;
    let mut text = report.timed("print", |_| dts::print(&tree, &PrintOptions::default()))?;
    let tight = Header::parse(&dtb::write(&tree, &WriteOptions::default())?);
    if let Some(flags) = Header::parse(&blob).zip(tight).and_then(layout_flags) {
        text.extend(format!("\n/* Compile with{flags} for the blob's free space. */\n").bytes());
    }
    report.gate()?;
    if let Some(output) = output {
        let inputs = files_of_checks(None, report).chain([input]);
        Outputs::made_from(inputs).write_and_commit(output, text.as_slice())?;
    }
    Ok(text)
}

/// Source cannot say that a blob has room to grow, but `compile`'s flags can.
fn layout_flags((given, tight): (Header, Header)) -> Option<String> {
    let spare = given.structure_offset.saturating_sub(tight.structure_offset) / 16;
    let padding = given.total_size.saturating_sub(tight.total_size + 16 * spare);
    let flags = [("-R", spare), ("-p", padding)].into_iter().filter(|flag| flag.1 > 0);
    flags.map(|(flag, value)| format!(" {flag} {value}")).reduce(|all, flag| all + &flag)
}
