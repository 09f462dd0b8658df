//! Runs the rules on any file.

use std::path::PathBuf;

use rayon::prelude::*;

use crate::check::bindings::Bindings;
use crate::diagnostic::progress::Task;
use crate::diagnostic::{Report, Result};
use crate::dtb;

pub fn check(files: &[PathBuf], binding_dirs: &[PathBuf], report: &mut Report) -> Result<()> {
    let bindings = Bindings::load(binding_dirs, report)?;
    let task = Task::start("checking", files.len() as u64);
    report.timed("check", |report| {
        let check_one = |file: &PathBuf| {
            let mut own = report.fork();
            if let Some(tree) = own.absorb(dtb::open(file)) {
                bindings.validate(&tree, &mut own);
            }
            task.advance(1);
            own
        };
        let reports: Vec<Report> = files.par_iter().map(check_one).collect();
        for (file, own) in files.iter().zip(reports) {
            report.merge(own, Some(&file.to_string_lossy()));
        }
    });
    Ok(())
}
