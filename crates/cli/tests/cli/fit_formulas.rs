//! Times and covariates that are formulas in the columns of a file, dates among them.

use serde_json::Value;

use crate::fit_files::{IN_DAYS, assert_same, assert_says, edited, figures, files, itr, with_x};

#[test]
fn a_difference_of_dates_is_in_days() {
    let scratch = files();
    let clean = format!("reference.csv|{IN_DAYS}");
    let respelt = |spell: fn([&str; 3]) -> String| {
        edited(&scratch, "dates.csv", |_, cells| {
            for cell in &mut cells[4..] {
                *cell = spell([&cell[..4], &cell[5..7], &cell[8..]]);
            }
        })
    };
    scratch.write("us.csv", respelt(|[y, m, d]| format!("{m}/{d}/{y}")));
    scratch.write(
        "german.csv",
        respelt(|[y, m, d]| format!("{d}.{m}.{y} 08:30")),
    );
    scratch.write("either.csv", respelt(|[y, m, _]| format!("01/{m}/{y}")));
    scratch.write(
        "short.csv",
        respelt(|[y, m, d]| format!("{m}/{d}/{}", &y[2..])),
    );
    for file in [
        "dates.csv",
        "dates_yyyymmdd.csv",
        "us.csv",
        "german.csv",
        "sheets.xlsx|--sheet|patients",
    ] {
        assert_same(&scratch, &format!("{file}|--time|end - start"), &clean);
        assert_says(
            &scratch.refusal(&itr(&format!("{file}|--time|end"))),
            &["these are dates"],
        );
        let latest = format!("{file}|--time|pmax(start, end)");
        assert_says(&scratch.refusal(&itr(&latest)), &["holds dates"]);
    }
    for (file, words) in [
        ("either.csv", "day or its month first"),
        ("short.csv", "YYYY-MM-DD"),
        (
            "sheets.xlsx",
            "`Notes`, `Patients`; choose one with --sheet",
        ),
    ] {
        assert_says(
            &scratch.refusal(&itr(&format!("{file}|--time|end - start"))),
            &[words],
        );
    }
    assert_same(
        &scratch,
        "dates.csv|--time|end - start|--where|start >= '2019-07-01'",
        "dates_yyyymmdd.csv|--time|end - start|--where|start >= 20190701",
    );
    let unquoted = "dates.csv|--time|end - start|--where|start >= 2019-10-11";
    assert_says(&scratch.refusal(&itr(unquoted)), &["holds dates"]);

    assert_same(&scratch, "duration.parquet", &clean);
    for time in ["end - start", "seconds"] {
        let typed = format!("typed.parquet|--time|{time}|--treatment|arm=drug|--covariates|grade");
        assert_same(
            &scratch,
            &typed,
            // The file's levels of `grade` are in the order 1, 3, 2.
            &format!("{clean}|--covariates|factor((3 - age %% 3) %% 3)"),
        );
    }
}

#[test]
fn a_saved_rule_applies_its_formulas_and_its_codes() {
    let scratch = files();
    let terms = "log(age),coalesce(size, 20),stage == 'II'";
    let fit = format!("missing_tokens.csv|--covariates|{terms}|--missing|999|--out|rule");
    scratch.run(&itr(&fit));
    scratch.run(&[
        "predict",
        "rule",
        "missing_tokens.csv",
        "--out",
        "again.csv",
    ]);
    let indices = |file| {
        let rows = scratch
            .rows(file)
            .into_iter()
            .map(|row| row["index"].clone());
        Vec::from_iter(rows.filter(|index| !index.is_empty()))
    };
    assert_eq!(indices("again.csv"), indices("rule/recommendations.csv"));

    scratch.write("new.csv", "stage,size,age\nI,20,50\nI,999,50\nI,20,999\n");
    scratch.run(&["predict", "rule", "new.csv", "--out", "new_out.csv"]);
    let rule: Value = serde_json::from_str(&scratch.read("rule/rule.json")).unwrap();
    let slope = |at: usize| rule["coefficients"][at]["value"].as_f64().unwrap();
    let by_hand =
        rule["intercept"].as_f64().unwrap() + slope(0) * libm::log(50.0) + slope(1) * 20.0;
    let found = indices("new_out.csv");
    assert_eq!(found.len(), 2);
    assert!(
        found
            .iter()
            .all(|it| (it.parse::<f64>().unwrap() - by_hand).abs() < 1e-9)
    );
}

#[test]
fn the_other_fits_take_dates_and_formulas() {
    let scratch = files();
    let fit = |arguments: &str| {
        let all = format!("fit|{arguments}|--resamples|0");
        scratch.json(&Vec::from_iter(all.split('|')))
    };
    let ushape = "--event|event|--biomarker|age / 10|--covariates|1 - arm";
    let dates = fit(&format!("ushape|dates.csv|--time|end - start|{ushape}"));
    let days = fit(&format!("ushape|reference.csv|{IN_DAYS}|{ushape}"));
    assert_eq!(dates["estimates"], days["estimates"]);

    let cure = "--no-cure|--covariates|log(age),arm";
    let seen = edited(&scratch, "dates.csv", |_, cells| {
        cells.push(if cells[3] == "1" {
            cells[5].clone()
        } else {
            String::new()
        });
    });
    scratch.write("seen.csv", seen.replacen("end", "end,seen", 1));
    let dates = fit(&format!(
        "cure|seen.csv|--origin|start|--event|end,seen|{cure}"
    ));
    let ends = "round(30 * time),ifelse(event, round(30 * time), NA)";
    let days = fit(&format!(
        "cure|reference.csv|--origin|0 * time|--event|{ends}|{cure}"
    ));
    for (dates, days) in figures(&dates).into_iter().zip(figures(&days)) {
        assert!((dates[0].as_f64().unwrap() - days[0].as_f64().unwrap()).abs() < 1e-6);
    }
}

#[test]
fn a_model_formula_is_not_taken_for_arithmetic() {
    let scratch = files();
    with_x(&scratch, |row, _| row % 7);
    for sum in ["age + x", "(age > 50) + (x > 2)"] {
        let message = scratch.refusal(&itr(&format!("x.csv|--covariates|{sum}")));
        assert_says(&message, &["commas", &format!("\"({sum})\"")]);
        scratch.run(&itr(&format!("x.csv|--covariates|({sum})")));
    }
    for term in ["age*arm", "log(time)"] {
        let message = scratch.refusal(&itr(&format!("x.csv|--covariates|age,{term}")));
        assert_says(&message, &[term, "one role"]);
    }
    scratch.run(&itr("x.csv|--event|event & time < 24|--covariates|age + 1"));
}

#[test]
fn a_formula_with_no_value_drops_no_row_unasked() {
    let scratch = files();
    let fit = "reference.csv|--covariates|sqrt(age - 50)";
    assert_says(&scratch.refusal(&itr(fit)), &["line 2", "`age` is `45`"]);
    assert_same(
        &scratch,
        &format!("{fit}|--where|age >= 50"),
        "reference.csv|--covariates|ifelse(age < 50, NA, sqrt(age - 50))",
    );
}

#[test]
fn the_remedy_for_a_computed_time_can_be_pasted() {
    let scratch = files();
    let message = scratch.refusal(&itr("two_time_columns.csv|--time|days_to_death * 1"));
    let time = "coalesce(days_to_death * 1, FOLLOW_UP)";
    assert_says(&message, &[time]);
    let time = time.replace("FOLLOW_UP", "days_to_last_follow_up");
    assert_same(
        &scratch,
        &format!("two_time_columns.csv|--time|{time}"),
        &format!("reference.csv|{IN_DAYS}"),
    );
}

#[test]
fn predict_warns_if_new_patients_spell_a_formulas_text_otherwise() {
    let scratch = files();
    scratch.run(&itr(
        "missing_tokens.csv|--covariates|age * (stage == 'II')|--out|rule",
    ));
    scratch.write("new.csv", "age,stage\n50,Stage II\n");
    let ended = scratch.run(&["predict", "rule", "new.csv"]);
    assert_says(&ended.stderr.replace('\n', " "), &["no row has the text"]);
}
