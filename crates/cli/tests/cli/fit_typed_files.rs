//! Workbooks, Parquet and dates, whose cells mean more than their stored values. Each file in
//! `testdata/typed` holds the patients of `base.csv`.

use serde_json::Value;

use crate::fit_files::{assert_says, edited, figures};
use crate::harness::{Scratch, repository};

fn files() -> Scratch {
    let scratch = Scratch::new();
    for entry in std::fs::read_dir(repository("testdata/typed"))
        .unwrap()
        .flatten()
    {
        std::fs::copy(
            entry.path(),
            scratch.path(entry.file_name().to_str().unwrap()),
        )
        .unwrap();
    }
    scratch
}

/// A Cox model with these arguments, which `|` separates, and the usual ones that they leave out.
fn cox(arguments: &str) -> Vec<&str> {
    let usual = [
        ["--time", "days"],
        ["--event", "dead"],
        ["--covariates", "age,site"],
    ];
    let mut words = Vec::from_iter(["fit", "cox"].into_iter().chain(arguments.split('|')));
    words.extend(
        usual
            .iter()
            .filter(|[flag, _]| !arguments.contains(flag))
            .flatten(),
    );
    words
}

#[track_caller]
fn assert_is_base(scratch: &Scratch, arguments: &str) -> Value {
    let [fit, base] = [arguments, "base.csv"].map(|arguments| scratch.json(&cox(arguments)));
    let [found, expected] = [&fit, &base].map(|fit| figures(fit).concat());
    assert_eq!(found.len(), expected.len(), "{arguments}");
    // A file's rows may be in another order, which changes the rounding.
    for (found, expected) in found.iter().zip(expected) {
        let gap = found.as_f64().unwrap() - expected.as_f64().unwrap();
        assert!(gap.abs() < 1e-12, "{arguments}: {found} for {expected}");
    }
    fit
}

#[test]
fn formulas_that_were_never_calculated_are_refused_where_they_are_used() {
    let scratch = files();
    assert_says(
        &scratch.refusal(&cox("formulas_of_zero.xlsx")),
        &["line 152, column `days`", "never calculated", "49 more"],
    );
    assert_says(
        &scratch.refusal(&cox("formulas_without_values.xlsx|--event|!is.na(death)")),
        &["line 2, column `death`", "never calculated"],
    );
    assert_is_base(&scratch, "formulas_of_zero.xlsx|--time|end - start");
    assert_is_base(&scratch, "formulas_without_values.xlsx");
    assert_is_base(&scratch, "formulas_with_values.xlsx");
}

#[test]
fn an_error_in_a_cell_is_refused_unless_it_is_named_as_missing_or_its_row_is_left_out() {
    let scratch = files();
    let with_error = |column| {
        edited(&scratch, "base.csv", |row, cells| {
            if row == 0 {
                cells[column] = "#DIV/0!".into();
            }
        })
    };
    scratch.write("site.csv", with_error(3));
    scratch.write("start.csv", with_error(6));
    for (arguments, words) in [
        ("error_site.xlsx", "`site`: the cell has the error `#REF!`"),
        (
            "error_site.xlsx|--covariates|age|--where|site != 'left'",
            "the error `#REF!`",
        ),
        ("error_status.xlsx|--event|dead=dead", "the error `#VALUE!`"),
        ("site.csv", "the error `#DIV/0!`"),
        ("start.csv|--time|end - start", "the error `#DIV/0!`"),
    ] {
        assert_says(&scratch.refusal(&cox(arguments)), &["line 2,", words]);
    }
    for arguments in ["site.csv|--missing|#DIV/0!", "site.csv|--where|id > 1"] {
        assert_eq!(scratch.json(&cox(arguments))["rows"]["used"], 199);
    }
}

#[test]
fn merged_cells_fill_their_rows_and_hidden_rows_get_a_note() {
    let scratch = files();
    let merged = assert_is_base(&scratch, "merged.xlsx");
    assert_eq!(merged["rows"]["used"], 200);
    assert!(!merged["warnings"].to_string().contains("hides"));
    let filtered = assert_is_base(&scratch, "filtered.xlsx");
    assert_says(
        &filtered["warnings"].to_string(),
        &["hides", "lines 3, 6, 7"],
    );
}

#[test]
fn single_precision_keeps_thresholds_and_a_factor_its_order() {
    let scratch = files();
    let fit = scratch.json(&cox("single_precision.parquet|--where|dose <= 0.2"));
    assert_eq!(fit["rows"]["used"], 139);
    for file in ["single_precision.parquet", "list_view.parquet"] {
        let estimates = scratch.json(&cox(file))["estimates"].to_string();
        assert!(estimates.contains("site=left") && !estimates.contains("site=right"));
    }
}

#[test]
fn times_are_as_their_clocks_show_them() {
    let scratch = files();
    let with_offsets = edited(&scratch, "base.csv", |_, cells| {
        cells[6] += " 00:00:00+01:00";
        cells[7] += "T00:00:00-05:00";
    });
    scratch.write("offsets.csv", with_offsets);
    for file in [
        "base.csv",
        "offsets.csv",
        "time_zone.parquet",
        "list_view.parquet",
    ] {
        let fit = scratch.json(&cox(&format!("{file}|--where|start >= '2015-01-10'")));
        assert_eq!(fit["rows"]["used"], 152, "{file}");
        let exact = scratch.json(&cox(&format!("{file}|--where|end - start == days")));
        assert_eq!(exact["rows"]["used"], 200, "{file}");
    }
}

#[test]
fn dates_are_read_as_programs_write_them_but_not_with_years_of_two_digits() {
    #[rustfmt::skip]
    const MONTHS: [&str; 12] = [
        "January", "February", "March", "April", "May", "June",
        "July", "August", "September", "October", "November", "December",
    ];
    let scratch = files();
    let write = |layout: &str| {
        let dates = edited(&scratch, "base.csv", |_, cells| {
            for cell in &mut cells[6..8] {
                let name = MONTHS[cell[5..7].parse::<usize>().unwrap() - 1];
                let parts = [
                    ("%Y", &cell[..4]),
                    ("%y", &cell[2..4]),
                    ("%m", &cell[5..7]),
                    ("%d", &cell[8..]),
                    ("%B", name),
                    ("%b", &name[..3]),
                ];
                let fill = |text: String, (code, part): (&str, &str)| text.replace(code, part);
                *cell = parts.into_iter().fold(layout.to_owned(), fill);
            }
        });
        scratch.write("dates.csv", dates);
    };
    let arguments = "dates.csv|--time|end - start";
    for layout in [
        "%m/%d/%Y 12:00:00 AM",
        "%d %B %Y",
        "\"%b %d, %Y\"",
        "%d%b%Y:00:00:00",
        "%Y-%m-%d 00:00:00 UTC",
        "%Y-%m-%dT08:30:00.000Z",
    ] {
        write(layout);
        assert_is_base(&scratch, arguments);
    }
    for layout in ["%d-%b-%y", "%m/%d/%y", "%d%b%y"] {
        write(layout);
        assert_says(&scratch.refusal(&cox(arguments)), &["year of two digits"]);
    }
    write("%d %B %Y");
    assert_says(
        &scratch.refusal(&cox("dates.csv|--time|end")),
        &["these are dates"],
    );
}

#[test]
fn a_column_that_cannot_be_decoded_matters_only_if_it_is_used() {
    let scratch = files();
    for file in ["rare_encoding.parquet", "list_view.parquet"] {
        let arguments = format!("{file}|--covariates|extra");
        assert_says(&scratch.refusal(&cox(&arguments)), &["column `extra`"]);
    }
    assert_is_base(&scratch, "rare_encoding.parquet");
    let spans = scratch.json(&cox("list_view.parquet|--where|span == days"));
    assert_eq!(spans["rows"]["used"], 200);
}

#[test]
fn spellings_of_one_word_are_one_level() {
    let scratch = files();
    let respelt = edited(&scratch, "base.csv", |row, cells| {
        if cells[3] == "right" {
            cells[3] = ["ｒé.", "re\u{301}", "ré"][row.min(2 + row % 2) % 3].into();
        }
    });
    scratch.write("spellings.csv", respelt);
    let fit = assert_is_base(&scratch, "spellings.csv");
    assert_eq!(fit["estimates"][1]["name"], "log_hr:site=ré");
}

#[test]
fn zeros_may_pad_a_gzip_file() {
    let scratch = crate::fit_files::files();
    let bytes = std::fs::read(scratch.path("reference.csv.gz")).unwrap();
    scratch.write("padded.gz", [bytes, vec![0; 512]].concat());
    crate::fit_files::assert_same(&scratch, "padded.gz", "reference.csv");
}
