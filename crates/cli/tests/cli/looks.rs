//! Trials as they are run: accrual, blocks, looks and bounds.

use survlab_core::stats;

use crate::custom::{figure, sample, summary};
use crate::harness::{Scratch, select};

const TRIAL: &str = "[design]\nfamily = 'trial'\nbaseline = 'exponential(0.1)'\n";

#[test]
fn arrivals_follow_their_rate_and_blocks_balance_each_stratum_at_every_date() {
    let column = sample(
        "[design]\nfamily = 'custom'\nn = 9000\n[design.variables]
        site = 'categorical(1, 2, 3)'
        entry = { arrival_rate = 'ifelse(t < 10, 100, 400)' }
        by_then = { arrival_rate = 't', until = 2 }
        arm = { block = [0, 1, 1, 2], strata = 'site' }",
    );
    let (entry, site, arm) = (column("entry"), column("site"), column("arm"));
    // Four standard errors each.
    assert!(entry.iter().filter(|&&it| it < 10.0).count().abs_diff(1000) < 127);
    assert!((stats::range(&entry).1 - 30.0).abs() < 0.95);
    assert!((stats::mean(&column("by_then")) - 4.0 / 3.0).abs() < 0.02);
    for stratum in [1.0, 2.0, 3.0] {
        let mut rows = Vec::from_iter((0..9000).filter(|&row| site[row] == stratum));
        rows.sort_by(|&a, &b| entry[a].total_cmp(&entry[b]));
        let blocks = Vec::from_iter(
            rows.as_chunks::<4>()
                .0
                .iter()
                .map(|it| it.map(|row| arm[row] as u8)),
        );
        assert!(blocks.iter().all(|it| it.iter().sum::<u8>() == 4
            && it.contains(&2)
            && it.contains(&0)
            && it.contains(&1)));
        assert_eq!(survlab_core::distinct(blocks).len(), 12);
    }
}

#[test]
fn with_no_effect_a_trial_stops_as_the_bivariate_normal_says() {
    // At half the information the two statistics have a correlation of √½. Both are above 0 with
    // probability 3/8, and an efficacy bound next to 0 makes that the chance of rejecting.
    let summary = summary(&format!(
        "replications = 4000\nalternative = 'less'\n{TRIAL}n = 400\naccrual_rate = 20\nblock_size = 4
        looks = {{ events = [100, 200], futility = 0, efficacy = ['NA', 1e-9] }}
        [methods]\nlog-rank = {{}}\ncox = {{}}"
    ));
    for method in ["log-rank", "cox"] {
        let of = |estimand, measure| {
            figure(
                &summary,
                &[
                    ("method", method),
                    ("estimand", estimand),
                    ("measure", measure),
                ],
            )
        };
        for (estimand, expected) in [
            ("futility@1", 0.5),
            ("efficacy@1", 0.0),
            ("efficacy@2", 0.375),
            ("events", 150.0),
        ] {
            let [mean, error] = of(estimand, "mean");
            assert!(
                (mean - expected).abs() <= 4.0 * error,
                "{method} {estimand} {mean}"
            );
        }
        assert_eq!(of("no_effect", "power")[0], of("efficacy@2", "mean")[0]);
        assert!((of("no_effect@1", "power")[0] - 0.05).abs() < 0.014);
    }
    let bias = |estimand| figure(&summary, &[("estimand", estimand), ("measure", "bias")]);
    assert!(bias("log_hr:treatment@2")[0].abs() < 4.0 * bias("log_hr:treatment@2")[1]);
    assert!(bias("log_hr:treatment@stop")[0] > 4.0 * bias("log_hr:treatment@stop")[1]);
}

#[test]
fn a_one_sided_test_rejects_on_its_own_side_only() {
    let power = |heading: &str| {
        let summary = summary(&format!(
            "replications = 200\n{heading}\n{TRIAL}n = 200\neffect = '-0.4*treatment'\nlooks.events = 150
            horizon = 5\n[methods]\nlog-rank = {{}}\ncox = {{}}\nmaxcombo = {{}}"
        ));
        let rows = select(&summary, &[("measure", "power")]);
        Vec::from_iter(rows.iter().map(|row| row["value"].parse::<f64>().unwrap()))
    };
    let (both, less) = (
        power("alpha = 0.05"),
        power("alpha = 0.025\nalternative = 'less'"),
    );
    assert!(less.len() == 4 && less.iter().all(|&power| power > 0.55));
    assert_eq!(both, less);
    assert_eq!(power("alpha = 0.025\nalternative = 'greater'"), [0.0; 4]);
}

#[test]
fn at_its_margin_a_non_inferiority_test_has_its_level() {
    let summary = summary(&format!(
        "replications = 2000\nalternative = 'less'\n{TRIAL}n = 200\neffect = 'log(1.3)*treatment'
        [methods.cox]\nnull = 'log(1.3)'"
    ));
    // Four standard errors.
    assert!(
        (figure(&summary, &[("estimand", "no_effect"), ("measure", "power")])[0] - 0.05).abs()
            < 0.02
    );
}

#[test]
fn bounds_are_refused_for_a_method_with_no_test() {
    let config = format!(
        "{TRIAL}n = 50\nallocation = 0\ncovariates.arm = 'bernoulli(0.5)'\nlooks = {{ events = 9, efficacy = 2 }}\n[methods.aft]"
    );
    assert!(
        Scratch::with("study.toml", &config)
            .refusal(&["check", "study.toml"])
            .contains("as `test`")
    );
    Scratch::with("study.toml", config + "\ntest = 'arm'").run(&["check", "study.toml"]);
}

#[test]
fn a_sample_with_too_few_events_for_a_look_is_a_counted_failure() {
    for looks in ["events = 50", "events = [20, 50], efficacy = [9, 2]"] {
        let config = format!(
            "replications = 100\n{TRIAL}n = 100\ncensoring_time = 'exponential(0.1)'\nlooks = {{ {looks} }}\n[methods.log-rank]"
        );
        let scratch = Scratch::with("study.toml", config);
        scratch.run(&["run", "study.toml"]);
        let rows = scratch.rows("results/study/replications.parquet");
        let failed = select(&rows, &[("estimand", "no_effect"), ("status", "failed")]);
        assert_eq!(
            select(&rows, &[("estimand", "efficacy@1"), ("status", "failed")]),
            []
        );
        assert!((26..66).contains(&failed.len()), "{}", failed.len());
        assert!(
            failed
                .iter()
                .all(|row| row["message"].contains("fewer events than a look"))
        );
    }
}
