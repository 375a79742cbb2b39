//! Files as registries, trials and spreadsheets export them. Each holds the patients of
//! `reference.csv`, and gives its fit or a refusal whose remedy works.

use serde_json::Value;

use crate::harness::{Scratch, repository};

const USUAL: [[&str; 2]; 6] = [
    ["--time", "time"],
    ["--event", "event"],
    ["--treatment", "arm"],
    ["--covariates", "age"],
    ["--propensity", "0.5"],
    ["--resamples", "0"],
];
const ADAM: &str = "--time|AVAL|--treatment|TRTPN";
pub const IN_DAYS: &str = "--time|round(30 * time)";

pub fn files() -> Scratch {
    let scratch = Scratch::new();
    for entry in std::fs::read_dir(repository("testdata/files")).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().to_str().unwrap();
        scratch.write(name, std::fs::read(&path).unwrap());
    }
    scratch
}

/// `fit itr` with these arguments, which `|` separates, and the usual ones that they leave out.
pub fn itr(arguments: &str) -> Vec<&str> {
    let given = arguments.split('|');
    let usual = USUAL
        .iter()
        .filter(|it| given.clone().all(|word| word != it[0]));
    let start = ["fit", "itr"].into_iter().chain(given.clone());
    start.chain(usual.flatten().copied()).collect()
}

pub fn figures(fit: &Value) -> Vec<[&Value; 2]> {
    let estimates = fit["estimates"].as_array().unwrap().iter();
    let figures = Vec::from_iter(estimates.map(|it| [&it["estimate"], &it["se"]]));
    assert!(figures.iter().any(|it| it[0].is_number()));
    figures
}

#[track_caller]
pub fn assert_same(scratch: &Scratch, arguments: &str, clean: &str) {
    let [fit, clean] = [arguments, clean].map(|it| scratch.json(&itr(it)));
    assert_eq!(figures(&fit), figures(&clean));
}

#[track_caller]
pub fn assert_says(message: &str, words: &[&str]) {
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

/// A file with `edit` applied to the cells of each row below the header.
pub fn edited(scratch: &Scratch, file: &str, edit: impl Fn(usize, &mut Vec<String>)) -> String {
    let text = scratch.read(file);
    let (header, rows) = text.split_once('\n').unwrap();
    let rows = rows.lines().enumerate().map(|(row, line)| {
        let mut cells = line.split(',').map(String::from).collect();
        edit(row, &mut cells);
        cells.join(",") + "\n"
    });
    format!("{header}\n{}", String::from_iter(rows))
}

#[test]
fn other_formats_give_the_reference_fit() {
    let scratch = files();
    let fit = scratch.json(&itr("reference.csv"));
    assert_eq!([&fit["rows"]["used"], &fit["recommended"]], [100, 100]);
    let unquoted = scratch.read("semicolon_in_cells.csv").replace('"', "");
    scratch.write("unquoted.csv", &unquoted);
    scratch.write("bars.csv", unquoted.replace(';', "|"));
    for file in [
        "reference.xlsx",
        "reference.csv.gz",
        "labelled.parquet",
        "semicolon_in_cells.csv",
        "unquoted.csv",
        "bars.csv",
    ] {
        assert_same(&scratch, file, "reference.csv");
    }
    assert_says(
        &scratch.refusal(&itr("trial.xpt")),
        &["SAS", "haven::read_xpt", "pyreadstat.read_xport"],
    );
    for file in ["reference.xlsx", "reference.csv.gz"] {
        let bytes = std::fs::read(scratch.path(file)).unwrap();
        scratch.write("cut", &bytes[..bytes.len() - 200]);
        assert_says(&scratch.refusal(&itr("cut")), &["cut: "]);
    }
}

#[test]
fn a_column_named_for_censoring_needs_its_value() {
    let scratch = files();
    for file in ["cnsr.csv", "cnsr_reasons.csv"] {
        let message = scratch.refusal(&itr(&format!("{file}|{ADAM}|--event|CNSR")));
        assert_says(
            &message,
            &["`0` (50)", "0 is the event", "--event CNSR=VALUE"],
        );
        for event in ["CNSR=0", "CNSR == 0", "!(CNSR > 0)"] {
            assert_same(
                &scratch,
                &format!("{file}|{ADAM}|--event|{event}"),
                "reference.csv",
            );
        }
    }
    for name in ["Censored", "os_cens", "alive"] {
        scratch.write(
            "named.csv",
            scratch.read("reference.csv").replace("event", name),
        );
        let message = scratch.refusal(&itr(&format!("named.csv|--event|{name}")));
        assert_says(&message, &["may mean censored"]);
    }
}

#[test]
fn values_are_listed_and_none_is_suggested() {
    let scratch = files();
    let message = scratch.refusal(&itr("hint_words.csv"));
    assert_says(&message, &["`DECEASED` (50), `LIVING` (50)", "event=VALUE"]);
    let message = scratch.refusal(&itr("hint_words.csv|--event|event=deceased"));
    assert_says(&message, &["`Drug` (", "`Placebo` (", "arm=VALUE"]);
    let named = "hint_words.csv|--event|event=deceased|--treatment|arm=drug";
    assert_same(&scratch, named, "reference.csv");
}

#[test]
fn times_that_are_missing_by_the_event_stop_the_fit() {
    let scratch = files();
    for file in ["two_time_columns.csv", "two_time_columns_strict.csv"] {
        for column in ["days_to_last_follow_up", "days_to_death"] {
            let message = scratch.refusal(&itr(&format!("{file}|--time|{column}")));
            assert_says(&message, &["select on the event", "coalesce("]);
            let ushape = format!("fit ushape {file} --time {column} --event event --biomarker age");
            let message = scratch.refusal(&Vec::from_iter(ushape.split(' ')));
            assert_says(&message, &["select on the event"]);
        }
        let both = format!("{file}|--time|coalesce(days_to_death, days_to_last_follow_up)");
        assert_same(&scratch, &both, &format!("reference.csv|{IN_DAYS}"));
    }
    let at_random = edited(&scratch, "reference.csv", |row, cells| {
        if row % 5 == 0 {
            cells[3].clear();
        }
    });
    scratch.write("random.csv", at_random);
    assert_eq!(scratch.json(&itr("random.csv"))["rows"]["used"], 80);
}

#[test]
fn registries_words_for_missing_are_missing_and_more_can_be_named() {
    let scratch = files();
    assert_same(&scratch, "missing_tokens.csv", "reference.csv");
    let text = scratch.read("missing_tokens.csv");
    scratch.write(
        "blank.csv",
        text.replace("[Not Available]", "").replace("'--", ""),
    );
    scratch.write(
        "own.csv",
        text.replace("[Not Available]", "Unknown")
            .replace("'--", ".a"),
    );
    for covariate in ["nodes", "stage", "size", "radio"] {
        let with = |file| format!("{file}|--covariates|age,{covariate}");
        assert_same(&scratch, &with("missing_tokens.csv"), &with("blank.csv"));
        assert_same(
            &scratch,
            &with("own.csv|--missing|unknown,.a"),
            &with("blank.csv"),
        );
    }
    let message = scratch.refusal(&itr("own.csv|--covariates|nodes"));
    assert_says(&message, &["`Unknown`", "--missing"]);
    let fit = scratch.json(&itr("reference.csv|--missing|tme=9999"));
    assert_says(
        &fit["warnings"].to_string(),
        &["`tme=9999`, which no cell has"],
    );
}

#[test]
fn a_summary_below_the_patients_stops_the_fit_but_a_level_or_a_patient_of_that_name_does_not() {
    let scratch = files();
    let footer = "\nMAX:,78,1,43.9,1\nMedian,55,0,12,1\n";
    scratch.write("footer.csv", scratch.read("reference.csv") + footer);
    let message = scratch.refusal(&itr("footer.csv"));
    assert_says(&message, &["line 103", "`MAX:` looks like a summary"]);
    assert_eq!(
        scratch.json(&itr("footer.csv|--as-is"))["rows"]["used"],
        102
    );

    let doses = edited(&scratch, "reference.csv", |row, cells| {
        cells[0] = ["min", "max"][row % 2].into()
    });
    let (_, rest) = doses.split_once(',').unwrap();
    scratch.write("doses.csv", format!("dose,{rest}"));
    assert_same(&scratch, "doses.csv", "reference.csv");

    let named = scratch.read("reference.csv").replace("S099", "Max");
    scratch.write("named.csv", named.replace("S100", "Min"));
    assert_same(&scratch, "named.csv", "reference.csv");
}

#[test]
fn repeated_patients_stop_the_fit() {
    let scratch = files();
    let twice = scratch.read("twice.csv");
    let no_ids = twice
        .lines()
        .map(|line| format!("{}\n", line.split_once(',').unwrap().1));
    scratch.write("no_ids.csv", String::from_iter(no_ids));
    scratch.write(
        "one.csv",
        scratch.read("reference.csv") + "S002,45,1,24.9,0\n",
    );
    for file in ["twice.csv", "no_ids.csv", "one.csv"] {
        assert_says(
            &scratch.refusal(&itr(file)),
            &["the rows repeat", "--distinct"],
        );
        assert_same(&scratch, &format!("{file}|--distinct"), "reference.csv");
    }
    let fit = scratch.json(&itr("twice.csv|--as-is"));
    assert_eq!(fit["rows"]["used"], 200);
    assert_says(&fit["warnings"].to_string(), &["the rows repeat"]);

    // A row for each endpoint, as in ADaM: neither is a copy.
    let endpoints = edited(&scratch, "twice.csv", |row, cells| {
        if row % 2 == 1 {
            cells[3] = "1.5".into();
        }
    });
    scratch.write("endpoints.csv", endpoints);
    let message = scratch.refusal(&itr("endpoints.csv|--distinct"));
    assert_says(&message, &["--where", "`time`, `therapy_row`"]);
    assert_same(
        &scratch,
        "endpoints.csv|--where|therapy_row == 'drug'",
        "reference.csv",
    );

    // Ids that start again in each centre, and those of the centres, name no patient twice.
    for size in [10, 50] {
        let ids = edited(&scratch, "reference.csv", |row, it| {
            it[0] = (row % size).to_string()
        });
        scratch.write("centres.csv", ids);
        assert_same(&scratch, "centres.csv", "reference.csv");
    }
}

#[test]
fn a_code_for_unknown_is_pointed_at() {
    let scratch = files();
    for time in ["time", "time / 12"] {
        let message = scratch.refusal(&itr(&format!("time_9999.csv|--time|{time}")));
        assert_says(&message, &["line 2", "9999: 5", "--missing time=9999"]);
    }
    assert_same(
        &scratch,
        "time_9999.csv|--missing|time=9999",
        "time_9999.csv|--where|time < 9999",
    );
    for code in ["999", "-99", "-9", "888"] {
        let text = scratch
            .read("reference.csv")
            .replace("S003,71", &format!("S003,{code}"));
        scratch.write("coded.csv", text);
        assert_says(
            &scratch.refusal(&itr("coded.csv")),
            &["line 4", &format!("age={code}")],
        );
        let fit = scratch.json(&itr(&format!("coded.csv|--missing|{code}")));
        assert_eq!(fit["rows"]["used"], 99);
    }
    scratch.write(
        "old.csv",
        scratch.read("reference.csv").replace("S003,71", "S003,99"),
    );
    scratch.run(&itr("old.csv"));

    scratch.write("cure.csv", "o,l,r\n0,1,2\n0,3,3\n0,4,\n0,9999,9999\n");
    let message = scratch.refusal(&["fit", "cure", "cure.csv", "--origin", "o", "--event", "l,r"]);
    assert_says(&message, &["line 5", "--missing l=9999"]);
}

#[test]
fn numbers_with_a_unit_are_not_categories() {
    let message = files().refusal(&itr("age_with_unit.csv"));
    assert_says(&message, &["line 2", "a number with a unit", "`years`"]);
}

#[test]
fn summarise_takes_labels_and_captions() {
    let scratch = files();
    let command = "summarise reference.csv --estimate time --rep id --out out \
                   --label time=Months --caption time-mean=Average";
    assert!(
        scratch
            .run(&Vec::from_iter(command.split(' ')))
            .stdout
            .contains("Months")
    );
    assert!(
        scratch
            .read("out/plots/time-mean.svg")
            .contains(">Average<")
    );
}

#[test]
fn summarise_reads_the_same_files() {
    let scratch = files();
    let bias = |file: &str, more: &[&str]| {
        let out = format!("{file}.out");
        let roles = [
            "--estimate",
            "time",
            "--rep",
            "id",
            "--truth",
            "0",
            "--out",
            &out,
        ];
        scratch.run(&[&["summarise", file], &roles[..], more].concat());
        scratch.read(&format!("{out}/tables/performance-time.csv"))
    };
    assert_eq!(bias("reference.xlsx", &[]), bias("reference.csv.gz", &[]));
    scratch.write(
        "blank.csv",
        scratch.read("time_9999.csv").replace("9999.0", ""),
    );
    assert_eq!(
        bias("time_9999.csv", &["--missing", "9999"]),
        bias("blank.csv", &[])
    );
}

/// `reference.csv` with a last column `x`, and with `edit` applied to each row's cells.
pub fn with_x(scratch: &Scratch, edit: impl Fn(usize, &mut Vec<String>) -> usize) {
    let text = edited(scratch, "reference.csv", |row, cells| {
        let x = edit(row, cells);
        cells.push(x.to_string());
    });
    scratch.write("x.csv", text.replacen("event", "event,x", 1));
}

#[test]
fn long_times_and_high_scores_are_no_codes() {
    let scratch = files();
    // The two longest times of the Veterans' lung cancer trial, and a plateau up to day 999.
    for last in [&["991,1", "999,1"][..], &["999,0"; 40]] {
        with_x(&scratch, |row, cells| {
            let outcome = (last.get(row).map(|it| it.to_string()))
                .unwrap_or_else(|| format!("{},{}", 6 * row - 7, cells[4]));
            cells.splice(3.., [outcome]);
            0
        });
        assert_eq!(scratch.json(&itr("x.csv"))["rows"]["used"], 100);
    }
    for lowest in [95, 93] {
        with_x(&scratch, |row, _| lowest + row % (100 - lowest));
        scratch.run(&itr("x.csv|--covariates|x"));
    }
}

#[test]
fn a_heap_of_codes_is_named_whole_though_a_true_value_is_near() {
    let scratch = files();
    for (codes, greatest) in [([95, 97, 99], 90), ([990, 994, 995], 900)] {
        with_x(&scratch, |row, _| match row {
            0 => greatest,
            1..10 => codes[row % 3],
            _ => row % 30,
        });
        let remedy = format!("x={},{},{}", codes[0], codes[1], codes[2]);
        assert_says(&scratch.refusal(&itr("x.csv|--covariates|x")), &[&remedy]);
        let fit = scratch.json(&itr(&format!("x.csv|--covariates|x|--missing|{remedy}")));
        assert_eq!(fit["rows"]["used"], 91);
    }
}

#[test]
fn a_date_that_stands_for_unknown_is_pointed_at() {
    let scratch = files();
    for (column, remedy) in [(4, "start=1900-01-01"), (5, "end=2099-12-31")] {
        let text = edited(&scratch, "dates.csv", |row, cells| {
            if row == 3 {
                cells[column] = remedy.split_once('=').unwrap().1.into();
            }
        });
        scratch.write("coded.csv", text);
        let fit = "coded.csv|--time|end - start";
        assert_says(&scratch.refusal(&itr(fit)), &["line 5", remedy]);
        let fit = scratch.json(&itr(&format!("{fit}|--missing|{remedy}")));
        assert_eq!(fit["rows"]["used"], 99);
    }
}

#[test]
fn ids_repeat_only_if_their_rows_are_more_alike_than_others() {
    let scratch = files();
    let rare_events = edited(&scratch, "reference.csv", |row, cells| {
        cells[0] = (row % 20).to_string();
        if row < 92 {
            cells.splice(3.., [String::from("28,0")]);
        } else if row % 2 == 0 {
            cells[4] = "1".into();
        }
    });
    scratch.write("sites.csv", rare_events.replacen("id", "site_id", 1));
    assert_eq!(scratch.json(&itr("sites.csv"))["rows"]["used"], 100);

    let endpoint = |number: usize| {
        let text = edited(&scratch, "reference.csv", |row, cells| {
            cells[3] = (row + number + 1).to_string()
        });
        text.split_once('\n').unwrap().1.to_owned()
    };
    let rows = String::from_iter((0..30).map(endpoint));
    scratch.write("adam.csv", format!("USUBJID,age,arm,time,event\n{rows}"));
    assert_says(&scratch.refusal(&itr("adam.csv")), &["the rows repeat"]);
}

#[test]
fn a_workbook_that_unpacks_past_the_limit_is_refused() {
    let scratch = files();
    let mut bytes = std::fs::read(scratch.path("reference.xlsx")).unwrap();
    // The zip's directory gives a part's size 24 bytes into its entry.
    let entry = bytes
        .windows(4)
        .rposition(|it| it == b"PK\x01\x02")
        .unwrap();
    bytes[entry + 24..][..4].copy_from_slice(&(1u32 << 30).to_le_bytes());
    scratch.write("large.xlsx", bytes);
    assert_says(&scratch.refusal(&itr("large.xlsx")), &["over 1 GiB"]);
}
