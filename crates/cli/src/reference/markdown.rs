//! Renders a page of the reference as Markdown, for `docs/reference/`.

use survlab_core::{distinct, joined};

use super::Entry;
use super::document::{Block, Section, Text, anchor, code};

const NOTICE: &str = "*This page is generated from the declarations in the source. To change it, \
                      edit those and run `just docs`.*";

pub fn page(page: &Section) -> String {
    let outline = page.outline();
    let anchors = distinct(outline.iter().map(|(_, section)| anchor(&section.title)));
    assert_eq!(anchors.len(), outline.len(), "two headings have one anchor");

    let mut parts = Vec::new();
    for (depth, section) in outline {
        parts.push(format!("{} {}", "#".repeat(depth + 1), section.title));
        parts.extend((depth == 0).then(|| NOTICE.to_owned()));
        parts.extend(section.blocks.iter().map(block));
    }
    parts.join("\n\n") + "\n"
}

fn block(block: &Block) -> String {
    match block {
        Block::Paragraph(words) => text(words),
        Block::Index(items) => joined(items.iter().map(|item| format!("- {}", text(item))), "\n"),
        Block::Example(language, code) => format!("```{language}\n{code}\n```"),
        Block::Table(headings, rows) => table(headings, rows),
        Block::Entries(noun, entries) => {
            let row = |entry: &Entry| {
                let default = match &entry.default {
                    Some(default) if !default.contains(' ') || default.starts_with(['"', '[']) => {
                        code(default)
                    }
                    Some(in_words) => in_words.clone(),
                    None if entry.is_required => "required".to_owned(),
                    None => String::new(),
                };
                let Entry { help, takes, .. } = entry.clone();
                vec![code(&entry.name), help, takes, default]
            };
            let rows = Vec::from_iter(entries.iter().map(row));
            table(&[noun, "Meaning", "Takes", "Default"], &rows)
        }
    }
}

/// A table without its empty columns.
fn table(headings: &[&str], rows: &[Vec<String>]) -> String {
    let is_used = |&column: &usize| rows.iter().any(|row| !row[column].is_empty());
    let columns = Vec::from_iter((0..headings.len()).filter(is_used));
    let line = |cell: &dyn Fn(usize) -> String| {
        format!("| {} |", joined(columns.iter().map(|&at| cell(at)), " | "))
    };
    let mut lines = vec![line(&|at| headings[at].into()), line(&|_| "---".into())];
    for row in rows {
        lines.push(line(&|at| inline(&row[at]).replace('|', "\\|")));
    }
    lines.join("\n")
}

fn text(text: &Text) -> String {
    let spans = text.0.iter().map(|span| match &span.link {
        Some(target) => format!("[{}]({target})", inline(&span.words)),
        None => inline(&span.words),
    });
    spans.collect()
}

/// `words` with Markdown's marks escaped outside code. An inline table of TOML becomes code.
fn inline(words: &str) -> String {
    let (mut marked, mut is_code, mut depth) = (String::new(), false, 0);
    for character in words.chars() {
        match character {
            '`' => is_code = !is_code,
            '{' if !is_code => {
                marked.extend((depth == 0).then_some('`'));
                depth += 1;
            }
            '*' | '<' | '$' | '\\' if !is_code && depth == 0 => marked.push('\\'),
            _ => {}
        }
        marked.push(character);
        if character == '}' && !is_code && depth > 0 {
            depth -= 1;
            marked.extend((depth == 0).then_some('`'));
        }
    }
    marked
}

#[test]
fn help_stays_text_in_a_table() {
    let help = r#"2*x*y <b> `a*b | c`, as in { x = { y = "2*t" } }."#;
    assert_eq!(
        table(&["Meaning", "Default"], &[vec![help.into(), String::new()]]),
        "| Meaning |\n| --- |\n\
         | 2\\*x\\*y \\<b> `a*b \\| c`, as in `{ x = { y = \"2*t\" } }`. |"
    );
}
