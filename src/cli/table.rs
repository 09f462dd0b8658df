//! Aligned columns of text.

use crate::diagnostic::printable;

/// One long name must not push every other row off the screen.
const WIDEST_COLUMN: usize = 48;

pub struct Table<const N: usize> {
    rows: Vec<[String; N]>,
}

impl<const N: usize> Table<N> {
    pub fn new(headings: [&str; N]) -> Self {
        Self { rows: vec![headings.map(String::from)] }
    }

    pub fn row(&mut self, cells: [String; N]) {
        self.rows.push(cells.map(|cell| printable(&cell).into_owned()));
    }

    /// A column that is empty in every row is left out.
    pub fn render(&self) -> String {
        let columns =
            (0..N).filter(|&column| self.rows[1..].iter().any(|row| !row[column].is_empty()));
        let width = |column: usize| {
            self.rows
                .iter()
                .map(|row| row[column].chars().count())
                .max()
                .unwrap_or(0)
                .min(WIDEST_COLUMN)
        };
        let columns: Vec<(usize, usize)> = columns.map(|column| (column, width(column))).collect();
        if columns.is_empty() {
            return String::new();
        }
        let line = |row: &[String; N]| {
            let cells: Vec<String> =
                columns.iter().map(|&(column, width)| format!("{:width$}", row[column])).collect();
            format!("{}\n", cells.join("  ").trim_end())
        };
        self.rows.iter().map(line).collect()
    }
}
