//! `fit itr` and `metabric` on published trials and cohorts, as their owners distribute them.

use crate::fit_itr::{advice, with_column};
use crate::harness::{Scratch, external};

fn data(name: &str) -> String {
    external("SURVLAB_DATA", name)
}

#[test]
#[ignore = "needs SURVLAB_DATA"]
fn two_trials_fit_unedited_and_alike_in_days_or_years() {
    let gbsg = "--time rfstime --event status --treatment hormon \
                --covariates age,meno,size,factor(grade),nodes,pgr,er";
    let actg = "--time days --event cens=1 --treatment arms=1 --where arms==1|arms==3 \
                --covariates age,wtkg,karnof,cd40,cd80,homo";
    for (file, flags, time, covariate, used) in [
        ("gbsg.csv", gbsg, "rfstime", "size", 686),
        ("actg175.csv", actg, "days", "wtkg", 522 + 561),
    ] {
        let (scratch, path) = (Scratch::new(), data(file));
        let over =
            |divisor: f64| move |cell: &str| (cell.parse::<f64>().unwrap() / divisor).to_string();
        let years = with_column(&std::fs::read_to_string(&path).unwrap(), time, over(365.25));
        scratch.write("years.csv", with_column(&years, covariate, over(1000.0)));
        for (table, out) in [(path.as_str(), "days"), ("years.csv", "years")] {
            let start = ["fit", "itr", table, "--resamples", "0", "--out", out].into_iter();
            let fit = scratch.json(&Vec::from_iter(start.chain(flags.split(' '))));
            assert_eq!(fit["rows"]["used"], used);
        }
        let days = advice(&scratch, "days/recommendations.csv");
        assert!(days.contains(&"0".into()) && days.contains(&"1".into()));
        assert_eq!(days, advice(&scratch, "years/recommendations.csv"));
    }
}

#[test]
#[ignore = "needs SURVLAB_DATA"]
fn metabric_gives_the_papers_rule_and_shows_that_it_ignores_the_outcomes() {
    let (scratch, path) = (Scratch::new(), data("metabric.tsv"));
    let fit = scratch.json(&["metabric", &path, "--resamples", "0", "--out", "out"]);
    assert_eq!(
        [&fit["rows"]["used"], &fit["rows"]["labelled"]],
        [1859, 487]
    );
    assert!(fit["sup"]["coefficients"][6]["estimate"].as_f64().unwrap() < -0.99);
    assert!(fit["sup"]["recommended"].as_u64().unwrap().abs_diff(752) <= 5);
    assert!(fit["p_no_heterogeneity"].as_f64().unwrap() > 0.05);
    let shuffles = &fit["shuffles"];
    assert_eq!([&shuffles["count"], &shuffles["failed"]], [200, 0]);
    assert!(shuffles["rejected_no_effect"].as_u64().unwrap() <= 20);
    assert!(shuffles["median_agreement"].as_f64().unwrap() > 0.95);
    // Only the paper's own coding makes its printed coefficients give its printed counts.
    let page = scratch.read("out/fit.md").replace(' ', "");
    assert!(page.contains("|752|752|") && page.contains("|762|761|"));
    assert!(
        scratch
            .read("out/figure1.svg")
            .contains("Radio Therapy = YES")
    );
}

#[test]
fn metabric_says_where_its_table_comes_from() {
    let scratch = Scratch::new();
    scratch.write("other.csv", "a,b\n1,2\n");
    assert!(
        scratch
            .refusal(&["metabric", "other.csv"])
            .contains("cbioportal.org")
    );
}
