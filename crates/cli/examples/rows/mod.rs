//! A table's rows as text.

use std::collections::HashMap;
use std::error::Error;
use std::path::Path;

pub type Fallible<T> = Result<T, Box<dyn Error>>;
pub type Row = HashMap<String, String>;

pub fn read(path: &str) -> Fallible<Vec<Row>> {
    let table = survlab_io::DataTable::read(Path::new(path))?;
    let mut rows = vec![Row::new(); table.rows()];
    for name in table.names() {
        let column = table.column(name)?;
        for (index, row) in rows.iter_mut().enumerate() {
            row.insert(
                name.to_owned(),
                column.text(index).unwrap_or_default().into_owned(),
            );
        }
    }
    Ok(rows)
}
