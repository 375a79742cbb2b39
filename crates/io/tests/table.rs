//! Tables as people save them.

use std::path::Path;

use proptest::prelude::*;
use survlab_core::{Column, Frame};
use survlab_io::{DataTable, MOST_COLUMNS, TableError, to_csv};

fn read(bytes: impl AsRef<[u8]>) -> Result<DataTable, TableError> {
    DataTable::from_bytes(Path::new("data.csv"), bytes.as_ref().to_vec())
}

fn numbers(text: &str, name: &str) -> Result<Vec<f64>, TableError> {
    read(text)?.column(name)?.numbers()
}

fn texts(table: &DataTable, name: &str) -> Vec<String> {
    let column = table.column(name).unwrap();
    let cells = (0..table.rows()).map(|row| column.text(row).unwrap_or("?".into()));
    cells.map(String::from).collect()
}

#[track_caller]
fn assert_says<T: std::fmt::Debug>(result: Result<T, TableError>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn every_way_of_saving_a_table_gives_the_same_table() {
    let clean = "id,Tumor Size,site\n007,1.5,Côte d'Or\n008,NA,\"a, b\"\n010,1234.25,x\n";
    let utf16 =
        "\u{feff}id\tTumor Size\tsite\r\n007\t1.5\tCôte d'Or\r\n008\t\ta, b\r\n010\t1234.25\tx";
    let forms: Vec<Vec<u8>> = vec![
        clean.into(),
        format!("\u{feff}{clean}").into(),
        clean.replace('\n', "\r").into(),
        clean.replace('\n', ",\r\n  \r\n,,,\r\n").into(),
        encoding_rs::WINDOWS_1252.encode(clean).0.into(),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        format!("Trial export\n\n{clean}").into(),
        format!("Trial export,,\nRows,3,\n,,\n{clean}").into(),
        format!("#a,b,c\n# exported today\n{clean}# the end\n").into(),
        format!("# {clean}").into(),
        format!("```csv\n{clean}```\n").into(),
        "sep=;\nid;Tumor Size;site\n007;1,5;Côte d'Or\n008;.;a, b\n010;1.234,25;x\n".into(),
        "ID, tumor  size , SITE\n007, 1.5, Côte d'Or\n008, n/a, \"a, b\"\n010, \"1,234.25\", x".into(),
        "id|Tumor Size|site\n007|1.5|Côte d'Or\n008|#N/A|a, b\n010|1234.25|x\n".into(),
        " id \"Tumor Size\"  site\n007      1.5  \"Côte d'Or\" \n008  .  \"a, b\"\n010  1234.25  x\n".into(),
        // R's write.table and write.csv.
        "\"id\" \"Tumor Size\" \"site\"\n\"1\" \"007\" 1.5 \"Côte d'Or\"\n\"2\" \"008\" NA \"a, b\"\n\"3\" \"010\" 1234.25 \"x\"\n".into(),
        "\"\",\"id\",\"Tumor Size\",\"site\"\n\"1\",\"007\",1.5,\"Côte d'Or\"\n\"2\",\"008\",NA,\"a, b\"\n\"3\",\"010\",1234.25,\"x\"\n".into(),
    ];
    let mut wrong = Vec::new();
    for form in forms {
        let frame = read(&form).and_then(|table| table.frame(["id", "Tumor Size", "site"]));
        let written = frame.map(|frame| to_csv(&frame));
        if written != Ok(clean.replace("NA", "")) {
            wrong.push((String::from_utf8_lossy(&form).into_owned(), written));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_row_knows_its_line_past_blank_lines_and_cells_of_several_lines() {
    let table = read("Title\r\n\r\na,b,c\r\n1,2,\"x\r\ny\"\r\n\r\n\r\n3,4,z\r\n5,6,z").unwrap();
    assert_eq!([0, 1, 2].map(|row| table.line(row)), [4, 8, 9].map(Some));
    assert!(table.notes()[0].contains("line 3"));
}

#[test]
fn a_faulty_file_is_refused_with_its_line() {
    let rows = "1,2,3\n".repeat(5);
    let with = |row: &str| read(format!("a,b,c\n{rows}{row}\n{rows}"));
    assert_says(with("1,2"), "line 7: the row has 2 cells for 3 columns");
    assert_says(with("1,2,3,4"), "line 7: the row has 4 cells");
    assert_says(with("1,2,\"3"), "line 7: a quote");
    assert_says(with("1,2,\"3\n1,2,\"x\""), "line 7: a quote");
    assert_says(with("1,2,\"\n1,2,\""), "line 7: a quote");
    assert_says(read(&rows), "line 1: the data start with no header");
    assert_says(read("a,b,c\n"), "no rows");
    assert_says(read(""), "empty");
    assert_says(read(b"PK\x03\x04rest"), "Excel");
    assert_says(read("a,".repeat(MOST_COLUMNS + 2)), "50000 columns");
}

#[test]
fn a_word_among_numbers_is_named_only_if_its_row_is_wanted() {
    let table = read("a,b\n1,2\n3,about 4\n5,6\n").unwrap();
    let column = table.column("b").unwrap();
    assert_says(column.numbers(), "line 3, column `b`: `about 4` is not");
    assert_eq!(column.numbers_at(&[2, 0]), Ok(vec![6.0, 2.0]));
    assert_says(numbers("t,x\ndays,mm\n1,2\n3,4\n", "t"), "units");
}

#[test]
fn an_ambiguous_mark_is_settled_by_other_cells_or_refused() {
    assert_eq!(numbers("a;b\n1,234;1\n2,5;2\n", "a"), Ok(vec![1.234, 2.5]));
    assert_eq!(numbers("a;b\n1.234;0,5\n7;2\n", "a"), Ok(vec![1234.0, 7.0]));
    assert_eq!(
        numbers("a,b\n1.234,1\n400,2\n", "a"),
        Ok(vec![1.234, 400.0])
    );
    assert_says(numbers("a;b\n1.234;1\n7;2\n", "a"), "1.234 or 1234");
    assert_says(numbers("a\tb\n1.234\t1\n403\t2\n", "a"), "1.234 or 1234");
    assert_says(numbers("a,b\n\"1,234\",1\n7,2\n", "a"), "1234 or 1.234");
}

#[test]
fn a_name_is_found_in_any_case_unless_that_is_ambiguous() {
    let table = read("age,Sex,SEX,x,x\n1,2,3,4,5\n").unwrap();
    assert_eq!(table.column("AGE").unwrap().name(), "age");
    assert_eq!(table.column("SEX").unwrap().numbers(), Ok(vec![3.0]));
    assert_says(table.column("sex"), "column 2 or column 3");
    assert_says(table.column("x"), "column 4 or column 5");
    assert_says(table.column("aeg"), "did you mean `age`?");
}

#[test]
fn a_first_row_of_missing_values_is_not_the_header() {
    let text = "\"\",id,age,sex\n1,P1,NA,f\n2,P2,50,m\n3,P3,60,f\n";
    assert_eq!(texts(&read(text).unwrap(), "id"), ["P1", "P2", "P3"]);
}

#[test]
fn ids_that_start_with_a_hash_are_data() {
    let table = read("id,age\n#1,50\n#2,60\n#3,70\n").unwrap();
    assert_eq!(texts(&table, "id"), ["#1", "#2", "#3"]);
}

#[test]
fn a_table_may_have_one_column_or_no_numbers() {
    assert_eq!(numbers("age\n50.5\n61\n", "age"), Ok(vec![50.5, 61.0]));
    assert_eq!(numbers("age\n50,5\n61\n", "age"), Ok(vec![50.5, 61.0]));
    assert_eq!(
        numbers("Tumor Size\n5\n6\n7\n", "tumor size").unwrap()[2],
        7.0
    );
    let table = read("Title\nsex,site\nf,left\nm,right\nf,left\n").unwrap();
    assert_eq!(texts(&table, "sex"), ["f", "m", "f"]);
}

/// The file was written by pyarrow, in two row groups.
#[test]
fn parquet_columns_of_every_common_type_are_read() {
    let bytes = include_bytes!("../../../testdata/column_types.parquet");
    let table = read(bytes).unwrap();
    for (name, cells) in [
        ("id", ["007", "?", "?"]),
        ("small", ["1", "?", "-3"]),
        ("single", ["0.5", "1.5", "?"]),
        ("flag", ["1", "0", "?"]),
        ("arm", ["b", "a", "b"]),
        ("long", ["9007199254740993", "1", "?"]),
        ("dose", ["1.1", "?", "-0.25"]),
        ("day", ["2020-01-01"; 3]),
        ("nothing", ["?", "?", "?"]),
    ] {
        assert_eq!(texts(&table, name), cells);
    }
    assert_says(table.column("list"), "type LargeList");
    assert_says(table.column("arm").unwrap().numbers(), "row 1");
    assert_says(read(&bytes[..bytes.len() / 2]), "damaged");
}

#[test]
fn text_that_a_spreadsheet_would_calculate_is_written_as_text() {
    let mut frame = Frame::new(2);
    frame.set("=id", Column::Text(vec![Some("@a,b".into()), None]));
    frame.set("x", vec![-1.5, 1e-300]);
    assert_eq!(to_csv(&frame), "'=id,x\n\"'@a,b\",-1.5\n,1e-300\n");
}

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(2026),
        failure_persistence: None,
        ..ProptestConfig::with_cases(cases)
    }
}

proptest! {
    #![proptest_config(config(500))]

    #[test]
    fn numbers_survive_every_separator_mark_and_title(
        rows in (2..7usize).prop_flat_map(|width| {
            prop::collection::vec(prop::collection::vec(-9999..9999i32, width), 2..30)
        }),
        (separator, mark) in prop::sample::select(vec![
            (",", "."), (", ", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ","),
            (" ", "."), ("   ", "."), ("|", "."),
        ]),
        title in prop::sample::select(vec!["", "# a comment, too\n", "Export\n\n"]),
    ) {
        let names: Vec<String> = (0..rows[0].len()).map(|j| format!("x{j}")).collect();
        let mut text = format!("{title}{}\n", names.join(separator));
        let value = |cell: i32| f64::from(cell) / 100.0;
        for row in &rows {
            let cells = row.iter().map(|&cell| value(cell).to_string().replace('.', mark));
            text += &(cells.collect::<Vec<_>>().join(separator) + "\n");
        }
        let expected = rows.iter().map(|row| value(row[1])).collect();
        prop_assert_eq!(numbers(&text, "x1"), Ok(expected), "{}", text);
    }

    #[test]
    fn no_text_makes_the_reader_panic(text in "[a1.,; \t\n\r\"#\\\\é]{0,60}") {
        if let Ok(table) = read(&text) {
            prop_assert!(table.rows() > 0);
            if let Ok(frame) = table.frame(table.names()) {
                prop_assert_eq!(frame.rows(), table.rows());
            }
        }
    }
}

#[test]
fn an_unquoted_decimal_comma_is_not_taken_for_row_names() {
    assert_says(read("id,age,time\n1,50,12,5\n2,61,3,25\n"), "line 2");
    let from_r = "\"age\",\"time\"\n\"1\",50,12\n\"2\",61,3\n";
    assert_eq!(numbers(from_r, "time").unwrap(), [12.0, 3.0]);
}
