//! What a fit hands back: text or JSON on standard output, warnings, and files.

use serde::Serialize;
use serde_json::{Map, Value, json};
use survlab_core::{Column, Estimate, Frame};
use survlab_io::to_csv;
use survlab_report::{Cell, Page, Plot, Table};

use super::common::CommonArgs;
use super::folder::{Folder, RECORD};
use super::selection::{Dropped, Selection};
use super::text;
use crate::error::Error;
use crate::output::{message, print};

/// The version of the JSON's layout.
const FORMAT: u32 = 1;

/// A fit's results, gathered in the order in which people will read them.
#[derive(Debug)]
pub struct Output {
    /// For the JSON and `estimates.csv`. Printing them is up to the fit.
    pub estimates: Vec<Estimate>,
    /// Lowercase sentences, for standard error and the JSON.
    pub warnings: Vec<String>,
    as_json: bool,
    text: Vec<String>,
    page: Page,
    json: Map<String, Value>,
    folder: Option<Folder>,
    files: Vec<(String, String)>,
}

impl Output {
    /// Call this before any work, so that an `--out` that holds another analysis is refused at
    /// once. `args` are all of the subcommand's arguments.
    pub fn start(
        fit: &str,
        title: &str,
        common: &CommonArgs,
        args: &impl Serialize,
    ) -> Result<Self, Error> {
        let file = common.data.file_name().unwrap_or_default().display();
        let title = format!("{title}: {file}");
        let mut json = Map::new();
        json.insert("format".into(), json!(FORMAT));
        json.insert("survlab".into(), json!(env!("CARGO_PKG_VERSION")));
        json.insert("fit".into(), json!(fit));
        json.insert("options".into(), json!(args));
        let open = |path| Folder::open(path, &common.data, common.replace, &json);
        Ok(Self {
            folder: common.out.as_deref().map(open).transpose()?,
            estimates: Vec::new(),
            warnings: Vec::new(),
            as_json: common.json,
            text: vec![text::wrapped(&title)],
            page: Page::new(title),
            json,
            files: Vec::new(),
        })
    }

    /// Adds a paragraph.
    pub fn say(&mut self, paragraph: impl AsRef<str>) {
        self.text.push(text::wrapped(paragraph.as_ref()));
        self.page.paragraph(paragraph.as_ref());
    }

    /// Adds a table.
    pub fn table(&mut self, table: Table) {
        self.text.push(table.text().trim_end().to_owned());
        self.page.table(table);
    }

    /// Adds a plot to the pages, and as the file `name`; it is drawn only if there is an `--out`.
    pub fn plot(&mut self, name: &str, plot: impl FnOnce() -> Plot) {
        if self.folder.is_some() {
            let plot = plot();
            self.files.push((name.into(), plot.svg()));
            self.page.plot(name, plot);
        }
    }

    /// Sets a field of the JSON. A number that is not finite becomes `null`.
    pub fn set(&mut self, key: &str, value: impl Serialize) {
        self.json.insert(key.into(), json!(value));
    }

    /// Adds a file to the `--out` folder; `content` is called only if there is one.
    pub fn file(&mut self, name: &str, content: impl FnOnce() -> String) {
        if self.folder.is_some() {
            self.files.push((name.into(), content()));
        }
    }

    /// Accounts for the table's rows, in the text and the JSON. `counts` are further figures
    /// for both, such as `("events", 299)`.
    pub fn rows(&mut self, selection: &Selection<'_>, counts: &[(&str, usize)]) {
        let (table, used) = (selection.table(), selection.kept().len());
        let mut rows = json!({ "read": table.rows(), "used": used });
        let mut sentence = format!("{} rows were read and {used} used", table.rows());
        for (index, (name, count)) in counts.iter().enumerate() {
            rows[name] = json!(count);
            sentence += &format!("{} {count} {name}", if index == 0 { ":" } else { "," });
        }
        rows["dropped"] = json!(selection.dropped());
        self.set("rows", rows);
        self.say(sentence + ".");
        if used < table.rows() {
            let mut dropped = Table::new("", ["Dropped because", "Rows", "First at"]);
            for Dropped { reason, rows } in selection.dropped() {
                let count = Cell::count(rows.len() as u64);
                dropped.push([Cell::text(reason), count, table.place(rows[0]).into()]);
            }
            self.table(dropped);
            self.file("dropped.csv", || to_csv(&selection.dropped_frame()));
        }
        self.warnings.extend_from_slice(table.notes());
    }

    /// Prints the results, then writes the files.
    pub fn finish(mut self) -> Result<(), Error> {
        self.set("estimates", self.estimates.clone());
        self.set("warnings", self.warnings.clone());
        let text = self.text.join("\n\n") + "\n";
        let printed = match self.as_json {
            true => print(&format!("{:#}\n", json!(self.json))),
            false => print(&text),
        };
        warn(&self.warnings);
        if let Some(folder) = self.folder {
            for warning in &self.warnings {
                self.page.paragraph(format!("Warning: {warning}."));
            }
            let estimates = to_csv(&estimates_frame(&self.estimates));
            self.files.push(("fit.html".into(), self.page.html()));
            self.files.push(("fit.md".into(), self.page.markdown()));
            self.files.push(("estimates.csv".into(), estimates));
            let names: Vec<&String> = self.files.iter().map(|(name, _)| name).collect();
            self.json.insert("files".into(), json!(names));
            let record = format!("{:#}\n", json!(self.json));
            self.files.push((RECORD.into(), record));
            folder.write(&self.files)?;
        }
        printed
    }
}

/// Writes each warning to standard error.
pub fn warn(warnings: &[String]) {
    for warning in warnings {
        message(&text::wrapped(&format!("warning: {warning}")));
    }
}

fn estimates_frame(estimates: &[Estimate]) -> Frame {
    let texts =
        |cell: fn(&Estimate) -> Option<String>| Column::Text(estimates.iter().map(cell).collect());
    let numbers = |cell: fn(&Estimate) -> Option<f64>| -> Vec<f64> {
        let cells = estimates.iter().map(cell);
        cells.map(|value| value.unwrap_or(f64::NAN)).collect()
    };
    let mut frame = Frame::new(estimates.len());
    frame.set("name", texts(|row| Some(row.name.clone())));
    frame.set("estimate", numbers(|row| Some(row.estimate)));
    frame.set("se", numbers(|row| row.se));
    frame.set("lower", numbers(|row| row.lower));
    frame.set("upper", numbers(|row| row.upper));
    frame.set("p_value", numbers(|row| row.p_value));
    frame.set("flag", texts(|row| row.flag.clone()));
    frame
}
