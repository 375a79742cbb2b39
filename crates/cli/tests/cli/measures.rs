//! Measures that are shown on request, and log ratios as ratios.

use crate::custom::figure;
use crate::harness::{Scratch, select};

#[test]
fn summarise_gives_errors_widths_and_for_a_log_ratio_alone_its_ratios() {
    let rows = ["log_hr:x", "log_hr_like"]
        .map(|name| format!("{name},1,0,1\n{name},2,1,2\n{name},3,5,3\n"));
    let scratch = Scratch::with("fits.csv", format!("name,rep,b,se\n{}", rows.concat()));
    let flags =
        "summarise fits.csv --estimate b --se se --truth 2 --estimand name --rep rep --out out";
    scratch.run(&Vec::from_iter(flags.split(' ')));
    let summary = scratch.rows("out/summary.parquet");
    let z = survlab_core::normal::Z_95;
    for (measure, expected) in [
        ("median", 1.0),
        ("median_bias", -1.0),
        ("rmse", (14.0_f64 / 3.0).sqrt()),
        ("mae", 2.0),
        ("interval_width", 4.0 * z),
        ("ratio", libm::exp(2.0)),
        ("median_ratio", libm::exp(1.0)),
        ("ratio_lower", libm::exp(2.0 - 2.0 * z)),
    ] {
        let [value, error] = figure(&summary, &[("estimand", "log_hr:x"), ("measure", measure)]);
        assert!(
            (value - expected).abs() < 1e-9 && error > 0.0,
            "{measure}: {value}"
        );
    }
    assert!(
        select(
            &summary,
            &[("estimand", "log_hr_like"), ("measure", "ratio")]
        )
        .is_empty()
    );

    let ratios = scratch.rows("out/tables/as-ratios-log-hr-x.csv");
    assert_eq!(ratios[0]["Truth"], libm::exp(2.0).to_string());
    assert!(!scratch.read("out/tables/performance.csv").contains("RMSE"));
}
