//! Cells that hold a spreadsheet's error, or a formula that was never calculated, in place of a value.

use survlab_core::joined;

use super::{TableColumn, TableError, missing};

/// The marker for a workbook's formula that has not been calculated.
pub(super) const UNCALCULATED: &str = "#UNCALCULATED!";
/// The most line numbers that a message lists.
const MOST_LISTED: usize = 5;

/// Whether a cell is an error such as `#REF!`, `#DIV/0!` or `#NAME?`, which also survives in a CSV file.
pub(super) fn is_error(cell: &str) -> bool {
    let word = cell
        .strip_prefix('#')
        .and_then(|rest| rest.strip_suffix(['!', '?']));
    let is_code = |word: &str| {
        word.starts_with(char::is_uppercase)
            && !word.contains(|c: char| c.is_lowercase() || c == ' ')
    };
    word.is_some_and(is_code) && !missing::is_missing(cell)
}

/// The first few of `lines`, for a message.
pub(super) fn some_of(lines: &[u32]) -> String {
    let more = if lines.len() > MOST_LISTED {
        ", …"
    } else {
        ""
    };
    format!("{}{more}", joined(lines.iter().take(MOST_LISTED), ", "))
}

impl TableColumn<'_> {
    /// Refuses a cell that holds a spreadsheet's error in place of a value.
    ///
    /// # Errors
    /// If the cell is an error or an uncalculated formula, and is not named as a missing value.
    pub fn refuse_error(&self, row: usize) -> Result<(), TableError> {
        let Some(cell) = self.text(row).filter(|cell| is_error(cell)) else {
            return Ok(());
        };
        let is_alike = |&other: &usize| other != row && self.written(other) == cell;
        let others = (0..self.table().rows()).filter(is_alike);
        let lines = Vec::from_iter(others.filter_map(|other| self.table().line(other)));
        let others = match lines.len() {
            0 => String::new(),
            1 => format!(", as has the one in line {}", lines[0]),
            count => format!(", as have {count} more in lines {}", some_of(&lines)),
        };
        let message = match &*cell {
            UNCALCULATED => format!(
                "the cell has a formula that was never calculated{others}; open the workbook in \
                 a spreadsheet program, calculate it all, and save it"
            ),
            _ => format!(
                "the cell has the error `{cell}`{others}; correct its formula or, if the value is \
                 unknown, name the error with --missing"
            ),
        };
        Err(self.error(row, message))
    }
}
