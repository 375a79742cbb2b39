//! What every fit shares: choosing rows and columns, and refusing bad ones.

use serde_json::{Value, json};

use crate::fit_itr::{example, with_column, with_patients};

/// Twelve patients, on lines 2 to 13.
const SMALL: &str = "t,d,a,x,twice,one,site\n\
    1,1,0,3,6,1,p\n2,0,1,1,2,1,q\n3,1,0,4,8,1,p\n4,1,1,1,2,1,q\n5,1,0,5,10,1,q\n6,0,1,9,18,1,p\n\
    7,1,0,2,4,1,p\n8,1,1,6,12,1,q\n9,0,0,5,10,1,q\n10,1,1,3,6,1,p\n11,1,0,5,10,1,p\n12,1,1,8,16,1,q\n";

#[track_caller]
fn assert_refused(csv: &str, more: &[&str], words: &[&str]) {
    let scratch = crate::harness::Scratch::new();
    scratch.write("data.csv", csv);
    let start = "fit itr data.csv --time t --treatment a --covariates x".split(' ');
    let event = ["--event", "d"]
        .into_iter()
        .filter(|_| !more.contains(&"--event"));
    let arguments: Vec<&str> = start.chain(event).chain(more.iter().copied()).collect();
    let message = scratch.refusal(&arguments);
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

#[test]
fn a_bad_cell_is_refused_with_its_column_its_line_and_a_remedy() {
    let with = |row: &str| SMALL.replace("4,1,1,1,2,1,q", row);
    assert_refused(
        &with("-4,1,1,1,2,1,q"),
        &[],
        &["line 5", "`t`", "negative", "--where \"t >= 0\""],
    );
    assert_refused(
        &with("4,1,2,1,2,1,q"),
        &[],
        &["line 5", "`a`", "two arms", "a %in% c(CONTROL, TREATED)"],
    );
    assert_refused(
        &with("4,1,1,n.d.,2,1,q"),
        &[],
        &["line 5", "`x`", "write NA"],
    );
    assert_refused(
        &with("4,1,1,Inf,2,1,q"),
        &[],
        &["line 5", "`x`", "too large"],
    );
    assert_refused(&with("4,1,1,1,2"), &[], &["line 5", "`one`", "write NA"]);
    assert_refused(
        &with("4,1,1,1,?,1,q"),
        &["--where", "twice > 0"],
        &["line 5", "`twice`"],
    );
    assert_refused(
        SMALL,
        &["--horizon", "13"],
        &["line 13", "`t`", "earlier --horizon"],
    );
}

#[test]
fn a_status_that_is_not_0_and_1_is_never_guessed() {
    let recoded = |event: &'static str, censored: &'static str| {
        with_column(SMALL, "d", move |d| {
            if d == "1" { event } else { censored }.into()
        })
    };
    assert_refused(
        &recoded("2", "1"),
        &[],
        &["line 2", "`d`", "`1` (3), `2` (9)"],
    );
    assert_refused(&recoded("YES", "NO"), &[], &["--event d=VALUE"]);
    assert_refused(&recoded("0", "0"), &[], &["no events", "`d`"]);
    let csv = recoded("relapsed", "well");
    assert_refused(
        &csv,
        &["--event", "d=relapse"],
        &["holds `relapsed` (9), `well` (3)"],
    );
    for slip in ["relapsed?", "relasped", "<b>relapsed</b>"] {
        let csv = csv.replace("4,relapsed", &format!("4,{slip}"));
        assert_refused(
            &csv,
            &["--event", "d=relapsed"],
            &["line 5", "would count as censored"],
        );
    }
}

#[test]
fn a_covariate_that_adds_nothing_is_named() {
    let adding = |covariates| ["--covariates", covariates];
    assert_refused(
        SMALL,
        &adding("one"),
        &["`one` is constant", "leave it out"],
    );
    assert_refused(
        SMALL,
        &adding("site,twice"),
        &["`twice` is collinear with `x`;"],
    );
    assert_refused(SMALL, &adding("X"), &["`x` is listed twice"]);
    assert_refused(SMALL, &adding("t"), &["both --time and --covariates"]);
    assert_refused(SMALL, &adding("sit"), &["did you mean `site`?"]);
    let labelled = ["--covariates", "site", "--labelled", "site == 'p'"];
    assert_refused(SMALL, &labelled, &["`site=q` is constant", "labelled rows"]);
}

#[test]
fn a_formula_that_cannot_mean_what_was_intended_is_refused() {
    assert_refused(
        SMALL,
        &["--where", "site != 'r'"],
        &["no row has the text \"r\""],
    );
    assert_refused(SMALL, &["--where", "x"], &["true or false"]);
    assert_refused(SMALL, &["--where", "x > 99"], &["no row is left"]);
    assert_refused(SMALL, &["--where", "a == 1"], &["one arm"]);
    assert_refused(
        SMALL,
        &["--labelled", "a == 1"],
        &["outcomes from both arms"],
    );
}

/// The example's analysis of its own patients after `edit`, with flags replaced by `renamed`.
fn fit(edit: impl Fn(String) -> String, renamed: &[(&str, &str)], more: &[&str]) -> Value {
    let scratch = with_patients();
    scratch.write("patients.csv", edit(scratch.read("patients.csv")));
    let mut arguments = example("patients.csv", &[&["--resamples", "0"], more].concat());
    for (old, new) in renamed {
        *arguments
            .iter_mut()
            .find(|argument| argument == &old)
            .unwrap() = new;
    }
    scratch.json(&arguments)
}

fn estimates(fit: &Value) -> Vec<&Value> {
    let rows = fit["estimates"].as_array().unwrap().iter();
    rows.map(|row| &row["estimate"]).collect()
}

#[test]
fn other_ways_to_save_and_name_the_same_data_give_the_same_fit() {
    let covariates = "age,marker,stage";
    let clean = fit(|csv| csv, &[], &[]);
    let continental = |csv: String| {
        let csv = csv
            .replace(',', ";")
            .replace('.', ",")
            .replace('\n', "\r\n");
        format!(
            "\u{feff}Export of 3 May\r\n\r\n{}",
            csv.replacen("marker", "Marker, a=b", 1)
        )
    };
    let numbered = |csv: String| with_column(&csv, "stage", |stage| format!("{}.0", stage.len()));
    let competing = |csv: String| csv.replacen("censored", "died", 9);
    for other in [
        fit(
            continental,
            &[(covariates, "AGE, marker, a=b,`Stage`")],
            &[],
        ),
        fit(
            |csv| {
                csv.replacen("drug", "DRUG", 99)
                    .replacen(",II,", ",ii,", 99)
            },
            &[],
            &[],
        ),
        fit(numbered, &[(covariates, "age,marker,factor(stage)")], &[]),
        fit(numbered, &[(covariates, "age,marker,stage=2,stage=3")], &[]),
        fit(
            |csv| csv.replacen("relapsed", "died", 9),
            &[("status=relapsed", "status=relapsed,died")],
            &[],
        ),
        fit(competing, &[], &[]),
        fit(
            |csv| csv,
            &[],
            &["--where", "Arm == 'Drug' | arm != 'DRUG'"],
        ),
    ] {
        assert_eq!(estimates(&other), estimates(&clean));
    }
    assert!(
        fit(competing, &[], &[])["warnings"]
            .to_string()
            .contains("`died` (9)")
    );
}

#[test]
fn every_row_is_used_or_counted_under_one_reason() {
    let extra = "2001,50,3,I,drug,0,relapsed\n2002,50,3,I,drug,5,\n2003,50,,I,,5,censored\n\
                 2004,,3,I,drug,5,censored\n2005,99,3,I,drug,5,censored\n2001,50,3,I,drug,,\n";
    let fit = fit(|csv| csv + extra, &[], &["--where", "age < 90", "--as-is"]);
    let dropped = [
        ("outside --where", 1),
        ("--where uses a missing value", 1),
        ("`arm` is missing", 1),
        ("`marker` is missing", 6),
        ("`status` is missing but `months` is not", 1),
    ];
    let dropped = dropped.map(|(reason, rows)| json!({ "reason": reason, "rows": rows }));
    assert_eq!(fit["rows"]["dropped"], json!(dropped));
    assert_eq!([&fit["rows"]["read"], &fit["rows"]["used"]], [1006, 996]);
    assert!(
        fit["warnings"]
            .to_string()
            .contains("at line 1002 and again at line 1007")
    );
}

#[test]
fn outcomes_outside_labelled_are_as_good_as_absent() {
    let blanked = |csv: String| {
        let blank = |row: &str| match row.starts_with("00") {
            true => row.rsplitn(3, ',').last().unwrap().to_owned() + ",,\n",
            false => format!("{row}\n"),
        };
        csv.lines().map(blank).collect()
    };
    let early: Vec<String> = (1..100).map(|id| format!("'{id:04}'")).collect();
    let formula = format!("!(id %in% c({}))", early.join(", "));
    let hidden = fit(|csv| csv, &[], &["--labelled", &formula]);
    assert_eq!(estimates(&hidden), estimates(&fit(blanked, &[], &[])));
}
