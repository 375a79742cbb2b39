use survlab_report::{Cell, Format, Table, terminal};

use crate::study;

fn table() -> Table {
    let mut table = Table::new("Bias", ["method", "n"]);
    table.labels = 2;
    table
        .columns
        .extend(["a", "b"].map(|name| vec!["rate = 0.1".into(), name.into()]));
    let figure = |value| Cell::figure(value, Some(0.0125), Format::Percent(1));
    table.push(["cox".into(), "50".into(), figure(-0.25), figure(f64::NAN)]);
    table.push(["cox".into(), "100".into(), figure(0.5)]);
    table
}

#[test]
fn one_table_is_written_in_every_format() {
    let text = "\
Bias
             ─ rate = 0.1 ──
method  n               a  b
────────────────────────────
cox     50   -25.0% (1.2)  –
        100   50.0% (1.2)
────────────────────────────
";
    assert_eq!(table().text(), text);
    let markdown = "\
### Bias

|            |       |   rate = 0.1 |       |
| ---------- | ----- | -----------: | ----: |
| **method** | **n** |        **a** | **b** |
| cox        | 50    | -25.0% (1.2) |     – |
|            | 100   |  50.0% (1.2) |       |
";
    assert_eq!(table().markdown(), markdown);
    let csv = "\
method,n,\"rate = 0.1, a\",\"rate = 0.1, a MCSE\",\"rate = 0.1, b\"
cox,50,-0.25,0.0125,
cox,100,0.5,0.0125,
";
    assert_eq!(table().csv(), csv);
    assert!(
        table()
            .html()
            .contains("<th colspan=\"2\" class=\"span\">rate = 0.1</th>")
    );
    assert!(
        table()
            .latex()
            .contains(r"\multicolumn{2}{c}{rate = 0.1} \\\cmidrule(lr){3-4}")
    );
    assert!(
        table()
            .latex()
            .contains(r"cox & 50 & $-$25.0\% {\scriptsize (1.2)} & – \\")
    );
}

#[test]
fn a_wide_table_is_continued_between_its_outer_headings() {
    let mut table = Table::new("", ["method"]);
    table
        .columns
        .extend((0..18).map(|at| vec![format!("group {}", at / 6), format!("c{at}")]));
    table.push(["cox".into()].into_iter().chain((0..18).map(Cell::count)));
    let markdown = table.markdown();
    let parts: Vec<&str> = markdown.split("\n\n").collect();
    assert_eq!(parts.len(), 2);
    assert!(parts[0].contains("c11") && parts[1].contains("c12") && parts[1].contains("cox"));
}

#[test]
fn the_parts_of_a_wide_table_are_even() {
    let mut table = Table::new("", ["method"]);
    table
        .columns
        .extend((0..16).map(|at| vec![format!("group {}", at / 4), format!("c{at}")]));
    table.push(["cox".into()].into_iter().chain((0..16).map(Cell::count)));
    let markdown = table.markdown();
    let groups = markdown
        .split("\n\n")
        .map(|part| part.matches("group").count());
    assert_eq!(groups.collect::<Vec<_>>(), [2, 2]);
}

#[test]
fn users_text_stays_text_in_every_file() {
    let hostile = |word: &str| format!("={word}<script>|_%\u{1b}[2J$a$ ../\\x");
    let mut study = crate::plotting(study(2, 2), "all");
    (study.title, study.methods[0].label) = (hostile("title"), hostile("method"));
    study.factors[1] = hostile("factor");
    for result in study
        .scenarios
        .iter_mut()
        .flat_map(|it| &mut it.performance)
    {
        result.estimand = hostile(&result.estimand);
        (result.n_failed, result.reasons) = (1, vec![(hostile("reason"), 1)]);
    }
    assert!(!terminal(&study).contains('\u{1b}'));
    let files = crate::text_files(&study);
    for (path, content) in &files {
        assert!(
            !path.contains("..") && path.matches('/').count() <= 1,
            "{path}"
        );
        assert_eq!(
            files.iter().filter(|other| other.0 == *path).count(),
            1,
            "{path}"
        );
        let forbidden: &[&str] = match path.rsplit('.').next().unwrap() {
            "csv" => &["\n=", ",=", "\"="],
            "md" => &["<script", ">|", "$a$", "\u{1b}"],
            "tex" => &["<script", "|", "_%", "$a$", "\\x", "\u{1b}"],
            _ => &["<script", "\u{1b}"],
        };
        for text in forbidden {
            assert!(!content.contains(text), "{text} in {path}");
        }
    }
    let plot = files
        .iter()
        .find(|(path, _)| path.ends_with("bias.svg"))
        .unwrap();
    assert!(plot.1.contains("=method&lt;script&gt;|_% [2J$a$"));
}

#[test]
fn a_latex_page_holds_fewer_rows_when_their_text_wraps() {
    let floats = |text: &str| {
        let mut table = Table::new("Reasons", ["reason"]);
        (0..30).for_each(|_| table.push([text.into()]));
        table.latex().matches(r"\begin{table}").count()
    };
    assert_eq!((floats("short"), floats(&"long ".repeat(25))), (1, 3));
}
