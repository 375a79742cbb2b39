//! What a package shows of a result: text, a page, tables for a document, and plots.

use std::path::Path;

use rayon::prelude::*;
use serde_json::{Map, Value, json};
use survlab_core::{Column, Frame};
use survlab_io::packed::Packed;
use survlab_report::{Cell, Page, Pdf, Table};

use super::language::Language;
use super::{Exchange, read};
use crate::error::Error;
use crate::summarise::{OTHER_PLOTS, OtherPlot};
use crate::{events, output};

/// The start of the last line that a study prints.
const POINTER: &str = "summary.md has ";

impl Exchange {
    /// The reply for a result that was written to `folder`. `pages` name its HTML and its Markdown,
    /// and `files` all that was written.
    pub fn report<'a>(
        &self,
        folder: &Path,
        pages: [&str; 2],
        files: impl Iterator<Item = &'a str>,
    ) -> Result<Value, Error> {
        let (mut plots, mut pdfs) = (Map::new(), Map::new());
        for stem in files.filter_map(|file| file.strip_suffix(".svg")) {
            let name = stem.rsplit('/').next().unwrap_or(stem);
            let svg = read(&folder.join(format!("{stem}.svg")))?;
            plots.insert(name.into(), json!(self.language.page(&svg)));
            // R draws on its own devices.
            if self.language == Language::Python {
                let pdf = folder.join(format!("{stem}.pdf"));
                pdfs.insert(name.into(), json!(self.keep(&pdf, &format!("{name}.pdf"))?));
            }
        }
        let page = |name| read(&folder.join(name)).map(|text| self.language.page(&text));
        Ok(json!({
            "text": events::take_printed(),
            "html": page(pages[0])?,
            "markdown": embedded(&page(pages[1])?),
            "plots": plots,
            "pdfs": pdfs,
        }))
    }

    /// The reply for a study: what [`Self::report`] gives, with the summary and the other plots.
    /// The folder is named if it `lasts` beyond the call.
    pub fn study_report<'a>(
        &mut self,
        folder: &Path,
        files: impl Iterator<Item = &'a str>,
        lasts: bool,
    ) -> Result<Value, Error> {
        let summary = Packed::of_parquet(&folder.join("summary.parquet"))?;
        self.give("summary", &summary)?;
        let mut reply = self.report(folder, ["report.html", "summary.md"], files)?;
        self.add_other_plots(folder, &mut reply)?;
        let printed = reply["text"].as_str().unwrap_or_default();
        let mut text = printed[..printed.rfind(POINTER).unwrap_or(printed.len())].to_owned();
        text += match self.language {
            Language::R => "summary() gives",
            Language::Python => "The attribute summary has",
        };
        text += " every figure with its Monte Carlo standard error.\n";
        if lasts {
            let folder = std::path::absolute(folder).unwrap_or(folder.to_owned());
            let folder = folder.display().to_string();
            text += &format!("report.html and a file for each table and plot are in {folder}\n");
            reply["out"] = json!(folder);
        }
        reply["text"] = json!(text);
        Ok(reply)
    }

    /// Adds the plots that a study in `folder` has besides those of its report to `reply`.
    fn add_other_plots(&self, folder: &Path, reply: &mut Value) -> Result<(), Error> {
        let path = folder.join(OTHER_PLOTS);
        let damaged = || Error::Input(format!("{} is damaged; delete it", path.display()));
        let plots: Vec<OtherPlot> = serde_json::from_str(&read(&path)?).map_err(|_| damaged())?;
        for plot in &plots {
            reply["plots"][&plot.name] = json!(self.language.page(&plot.svg));
        }
        if self.language == Language::Python {
            let pdfs: Vec<_> = (plots.par_iter().map(|own| Pdf::of(&own.paper_svg))).collect();
            for (plot, pdf) in plots.iter().zip(pdfs) {
                let file = self.folder.join(format!("{}.pdf", plot.name));
                output::write_file(&file, pdf.ok_or_else(damaged)?.bytes)?;
                reply["pdfs"][&plot.name] = json!(file);
            }
        }
        Ok(())
    }

    /// The reply for a command that only prints. Its tables are given under their titles.
    pub fn printed_report(&mut self) -> Result<Value, Error> {
        let (text, tables) = (events::take_printed(), events::take_tables());
        let (mut page, mut rest) = (Page::new(""), text.as_str());
        for table in tables {
            self.give(&table.title, &Packed::of_frame(&frame(&table), &["#"]))?;
            let (before, after) = rest.split_once(&table.text()).unwrap_or(("", rest));
            add_paragraphs(&mut page, before);
            page.table(table);
            rest = after;
        }
        add_paragraphs(&mut page, rest);
        Ok(json!({
            "text": text,
            "html": page.html(),
            "markdown": embedded(&page.markdown()),
            "plots": {},
            "pdfs": {},
        }))
    }
}

/// Text between empty lines is one wrapped paragraph if it is a sentence, and else one for each line.
fn add_paragraphs(page: &mut Page, text: &str) {
    for block in text.split("\n\n").map(str::trim) {
        match block.ends_with('.') {
            true => page.paragraph(block.replace('\n', " ")),
            false => block.lines().for_each(|line| page.paragraph(line)),
        }
    }
}

/// A page's results as part of someone's document: with no headings, which would enter its
/// outline, no links to plots, and no account of the design.
fn embedded(markdown: &str) -> String {
    let sections = markdown.split("\n## ");
    let results = Vec::from_iter(sections.filter(|own| !own.starts_with("Design\n"))).join("\n## ");
    let lines = results.lines().filter_map(|line| {
        let title = line.trim_start_matches('#').trim();
        match line {
            _ if line.starts_with("![") || line.starts_with("## ") => None,
            _ if line.starts_with('#') => (!title.is_empty()).then(|| format!("**{title}**\n")),
            _ => Some(format!("{line}\n")),
        }
    });
    lines.collect()
}

/// A column is of numbers if each of its cells is a number, spells one, or is empty.
fn frame(table: &Table) -> Frame {
    let mut frame = Frame::new(table.rows.len());
    for (at, headings) in table.columns.iter().enumerate() {
        let texts = Vec::from_iter(table.rows.iter().map(|row| match row.get(at)? {
            Cell::Number { value, .. } => Some(value.to_string()),
            Cell::Text(text) if !text.is_empty() => Some(text.clone()),
            _ => None,
        }));
        let number = |text: &Option<String>| text.as_ref().map_or(Ok(f64::NAN), |t| t.parse());
        let column = match texts.iter().map(number).collect() {
            // A scenario's id may happen to have only digits.
            Ok(numbers) if headings[..] != ["scenario"] => Column::Numbers(numbers),
            _ => Column::Text(texts),
        };
        frame.set(&headings.join(" "), column);
    }
    frame
}
