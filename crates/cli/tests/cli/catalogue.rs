//! Every method of the catalogue, in `survlab fit` and in studies.

use serde_json::Value;
use survlab_estimate::catalogue::{self, Form, METHODS};

use crate::harness::{Scratch, external, repository, rows, select};

const DESIGN: &str = "replications = 2
alternative = 'benefit'
[design]
family = 'custom'
n = 240
cluster_size = 3
horizon = 3
per_cluster.u = 'gamma(3, 3)'
[design.variables]
treatment = 'bernoulli(0.5)'
site = 'categorical(1, 1, 2)'
z = 'normal(0, 1)'
x = 'ifelse(bernoulli(0.1), NA, z)'
w = 'uniform(0.2, 3)'
entry = 'bernoulli(0.5)*choice(0.1, 0.3, 0.7)'
onset = 'weibull(1.3, 5/u)*exp(0.3*treatment - 0.3*z)'
time = 'ceiling(10*pmin(onset, uniform(1, 12)))*0.1'
cause = 'categorical(2, 5, 2) - 1'
event = 'cause == 1'
seen = { visits = 'onset', gap = 'uniform(0.5, 1.5)', until = 8 }
";

/// A method, its options in a study, and the same as flags.
const PAIRS: &[(&str, &str, &str)] = &[
    (
        "flexible",
        "terms = ['treatment', 'x']\ndf = 2\nentry = 'entry'\ncluster = 'cluster'\nfrailty = 'gamma'",
        "--covariates=treatment,x --df=2 --entry=entry --cluster=cluster --frailty=gamma",
    ),
    (
        "cox",
        "terms = ['treatment', 'factor(site)', 'ns(x, 3)', 'x*factor(site)']\nentry = 'entry'\nweights = 'w'",
        "--covariates=treatment,factor(site),ns(x,3),x*factor(site) --entry=entry --weights=w",
    ),
    (
        "cox",
        "terms = { treatment = 'treatment', high = 'x > 0' }\nstrata = 'cluster'\ncluster = 'cluster'\nresamples = 20",
        "--treatment=treatment --covariates=high=x>0 --strata=cluster --cluster=cluster --resamples=20",
    ),
    (
        "aft",
        "terms = ['treatment', 'poly(x, 2)']\nnull = 'log(0.9)'\nwhere = 'site > 1'",
        "--terms=treatment,poly(x,2) --null=log(0.9) --where=site>1",
    ),
    (
        "aft",
        "terms = ['treatment']\ndistribution = 'lognormal'\ncluster = 'cluster'\nresamples = 20",
        "--covariates=treatment --distribution=lognormal --cluster=cluster --resamples=20",
    ),
    (
        "kaplan-meier",
        "entry = 'entry'\ncluster = 'cluster'",
        "--horizon=3 --entry=entry --cluster=cluster",
    ),
    (
        "kaplan-meier",
        "horizon = 99\nshorten_horizon = true\ntreatment = 0",
        "--treatment=0",
    ),
    (
        "cumulative-incidence",
        "weights = 'w'",
        "--horizon=3 --weights=w",
    ),
    (
        "cumulative-incidence",
        "event = 'cause == 2'\nresamples = 20",
        "--horizon=3 --event=cause=2 --resamples=20",
    ),
    ("turnbull", "resamples = 20", "--horizon=3 --resamples=20"),
    (
        "interval-cox",
        "terms = ['treatment', 'x']\nknots = 2\nweights = 'w'\ncluster = 'cluster'",
        "--covariates=treatment,x --knots=2 --weights=w --cluster=cluster",
    ),
    (
        "log-rank",
        "rho = 1\nstrata = 'site'",
        "--rho=1 --strata=site",
    ),
    (
        "modest-log-rank",
        "t_star = 2\nentry = 'entry'",
        "--t-star=2 --entry=entry",
    ),
    (
        "maxcombo",
        "cluster = 'cluster'\nresamples = 20",
        "--cluster=cluster --resamples=20",
    ),
    (
        "fine-gray",
        "terms = ['treatment', 'x', 'treatment*x']\nstandardise = true\nweights = { censoring = ['z'] }",
        "--treatment=treatment --covariates=x,treatment*x --standardise --horizon=3 --censoring=z",
    ),
    (
        "cox",
        "terms = { treatment = 'treatment', late = 'x*(t > w)', slow = 'z*log(t)' }",
        "--covariates=treatment,late=x*(t>w),slow=z*log(t)",
    ),
    (
        "cox",
        "terms = ['treatment', 'ns(z, 2)', 'factor(site)*(t>2)']\nstatistic = 'likelihood-ratio'",
        "--covariates=treatment,ns(z,2),factor(site)*(t>2) --statistic=likelihood-ratio",
    ),
    (
        "aft",
        "terms = ['treatment', 'x', 'factor(site)']\nstandardise = true\nimpute = { columns = ['x'], draws = 5 }",
        "--treatment=treatment --covariates=x,factor(site) --standardise --horizon=3 --impute=x --draws=5",
    ),
    (
        "kaplan-meier",
        "weights = { propensity = ['x', 'factor(site)'], target = 'overlap', censoring = ['z'], dropout = 'cause == 0' }",
        "--horizon=3 --propensity=x,factor(site) --target=overlap --censoring=z --dropout=cause==0",
    ),
    (
        "concordance",
        "score = 'x + z'\nweighting = 'uno'\ncluster = 'cluster'",
        "--score=x+z --weighting=uno --horizon=3 --cluster=cluster",
    ),
    (
        "win-ratio",
        "outcomes = ['later(time, event)', 'lower(x, 0.2)']\nweights = { propensity = ['z'] }",
        "--outcomes=later(time,event),lower(x,0.2) --propensity=z",
    ),
];

fn estimate<'a>(fit: &'a Value, name: &str) -> &'a Value {
    let mut estimates = fit["estimates"].as_array().unwrap().iter();
    estimates
        .find(|it| it["name"] == name)
        .unwrap_or_else(|| panic!("no {name} in {fit}"))
}

fn number(fit: &Value, name: &str, field: &str) -> f64 {
    estimate(fit, name)[field].as_f64().unwrap()
}

#[test]
fn fit_on_a_replayed_sample_gives_the_studys_numbers_for_every_method() {
    assert!(
        METHODS
            .iter()
            .all(|method| PAIRS.iter().any(|pair| pair.0 == method.name))
    );
    for (method, options, flags) in PAIRS.iter().copied() {
        let scratch = Scratch::with("s.toml", format!("{DESIGN}[methods.{method}]\n{options}"));
        scratch.run(&["run", "s.toml"]);
        let said = scratch
            .run(&["replay", "s.toml", "--rep=2", "--data=sample.csv"])
            .stderr;
        let seed = said.split_whitespace().last().unwrap();
        let fixed = [
            "fit",
            method,
            "sample.csv",
            "--alternative=benefit",
            "--seed",
            seed,
        ];
        let fit = scratch.json(&[&fixed[..], &Vec::from_iter(flags.split(' '))].concat());
        let stored = select(
            &scratch.rows("results/s/replications.parquet"),
            &[("rep", "2")],
        );
        assert_eq!(
            stored.len(),
            fit["estimates"].as_array().unwrap().len(),
            "{flags}"
        );
        for row in stored {
            assert_eq!(row["status"], "ok", "{flags}: {row:?}");
            let own = estimate(&fit, &row["estimand"]);
            let fields = [
                ("estimate", "estimate"),
                ("se", "se"),
                ("ci_lower", "lower"),
                ("p_value", "p_value"),
            ];
            for (column, field) in fields {
                assert_eq!(
                    row[column].parse().ok(),
                    own[field].as_f64(),
                    "{flags}: {own} in {column}"
                );
            }
        }
    }
}

/// `scripts/method_reference.R` wrote R's answers.
fn assert_fits_are_rs(table: &str, path: &str, roles: &[&str], terms: &str, horizon: &str) {
    let answers = select(
        &rows(&repository("testdata/method_fits.csv")),
        &[("table", table)],
    );
    for (method, more) in [("cox", terms), ("aft", terms), ("kaplan-meier", horizon)] {
        let fit = Scratch::new().json(&[&["fit", method, path, more], roles].concat());
        let answers = select(&answers, &[("method", method)]);
        assert!(answers.len() >= 6);
        for (row, field) in answers
            .iter()
            .flat_map(|row| [(row, "estimate"), (row, "se")])
        {
            let (own, theirs) = (
                number(&fit, &row["name"], field),
                row[field].parse::<f64>().unwrap(),
            );
            assert!((own - theirs).abs() < 1e-6, "{row:?}: {field} is {own}");
        }
    }
}

#[test]
fn fits_with_a_factor_a_spline_and_a_polynomial_are_rs_on_the_example() {
    assert_fits_are_rs(
        "patients",
        repository("examples/patients.csv").to_str().unwrap(),
        &[
            "--time=months",
            "--event=status=relapsed",
            "--treatment=arm=drug",
            "--where=marker>0",
        ],
        "--covariates=stage,ns(age, 3),poly(marker, degree = 2),treatment*stage",
        "--horizon=24",
    );
}

#[test]
#[ignore = "needs SURVLAB_DATA"]
fn and_on_gbsg() {
    assert_fits_are_rs(
        "gbsg",
        &external("SURVLAB_DATA", "gbsg.csv"),
        &["--time=rfstime", "--event=status", "--treatment=hormon"],
        "--covariates=factor(grade),ns(age,3),poly(nodes,2),treatment*factor(grade)",
        "--horizon=1825",
    );
}

/// Patients as one row each, and with their follow-up split at time 2.
fn whole_and_split() -> Scratch {
    let header = "id,start,time,event,treatment\n";
    let (mut whole, mut split) = (header.to_owned(), header.to_owned());
    for id in 0..120 {
        let (time, event, arm) = (
            0.25 + f64::from(id * 37 % 101) / 20.0,
            u8::from(id % 4 > 0),
            id % 2,
        );
        whole += &format!("p{id},0,{time},{event},{arm}\n");
        split += &match time > 2.0 {
            true => format!("p{id},0,2,0,{arm}\np{id},2,{time},{event},{arm}\n"),
            false => format!("p{id},0,{time},{event},{arm}\n"),
        };
    }
    let scratch = Scratch::with("whole.csv", whole);
    scratch.write("split.csv", split);
    scratch
}

#[test]
fn splitting_follow_up_into_rows_changes_nothing_once_subjects_are_named() {
    let scratch = whole_and_split();
    for (method, more) in [
        ("cox", "--covariates=treatment"),
        ("kaplan-meier", "--horizon=4"),
        ("log-rank", "--resamples=30"),
    ] {
        let whole = scratch.json(&["fit", method, "whole.csv", more, "--id=id"]);
        let split = scratch.json(&["fit", method, "split.csv", more, "--entry=start", "--id=id"]);
        let [own, other] = [&whole, &split].map(|fit| number(fit, "no_effect", "estimate"));
        assert!(
            (own - other).abs() < 1e-10,
            "{method}: {own} against {other}"
        );
        let refusal = scratch.refusal(&["fit", method, "split.csv", more, "--id=id"]);
        assert!(refusal.contains("the rows repeat"), "{refusal}");
    }
    let overlapping = ["fit", "log-rank", "split.csv", "--entry=start/2", "--id=id"];
    assert!(
        scratch
            .refusal(&overlapping)
            .contains("overlap in time, at line 3 and line 4")
    );
}

/// The intervals (0, 2], (1, 3] and (4, 6] put 2/3 on (1, 2] and 1/3 on (4, 6]. So survival at 5 is
/// 1/6, and the restricted mean is 2/3·1.5 + 1/6·4.5 + 1/6·5.
#[test]
fn turnbulls_survival_and_mean_are_those_of_hand_algebra() {
    let scratch = Scratch::with("t.csv", "left,right\n,2\n1,3\n4,6\n");
    let fit = scratch.json(&["fit", "turnbull", "t.csv", "--horizon=5", "--resamples=0"]);
    assert!((number(&fit, "survival", "estimate") - 1.0 / 6.0).abs() < 1e-7);
    assert!((number(&fit, "rmst", "estimate") - 31.0 / 12.0).abs() < 1e-7);
    let ended = scratch.json(&["fit", "turnbull", "t.csv", "--horizon=9"]);
    assert_eq!(
        ["estimate", "se"].map(|field| number(&ended, "survival", field)),
        [0.0; 2]
    );
    scratch.write("t.csv", "left,right\n0,2\n1,3\n4,\n");
    assert!(
        scratch
            .refusal(&["fit", "turnbull", "t.csv", "--horizon=5"])
            .contains("ends before the horizon")
    );
    scratch.write("t.csv", "left,right\n0,2\n3,1\n");
    assert!(
        scratch
            .refusal(&["fit", "turnbull", "t.csv"])
            .contains("line 3")
    );
}

/// Four copies of each subject in a cluster hold no more information than one. A standard error from
/// 400 resamples is within 3.5% or so of its limit.
#[test]
fn the_bootstrap_resamples_whole_clusters() {
    let scratch = whole_and_split();
    let whole = scratch.read("whole.csv");
    let (header, body) = whole.split_once('\n').unwrap();
    scratch.write("copies.csv", format!("{header}\n{}", body.repeat(4)));
    for (method, more, name, field) in [
        (
            "aft",
            "--covariates=treatment",
            "log_time_ratio:treatment",
            "se",
        ),
        ("kaplan-meier", "--horizon=4", "rmst_difference", "se"),
        ("log-rank", "--rho=0", "no_effect", "estimate"),
    ] {
        let once = scratch.json(&["fit", method, "whole.csv", more]);
        let copies = scratch.json(&[
            "fit",
            method,
            "copies.csv",
            more,
            "--cluster=id",
            "--resamples=400",
            "--as-is",
        ]);
        let ratio = number(&copies, name, field) / number(&once, name, field);
        assert!((0.85..1.18).contains(&ratio), "{method}: {ratio}");
    }
}

#[test]
fn every_fit_writes_its_table_and_any_plot() {
    let scratch = Scratch::with("s.toml", format!("{DESIGN}[methods.log-rank]"));
    scratch.run(&["replay", "s.toml", "--rep=1", "--data=sample.csv"]);
    for (at, (method, _, flags)) in PAIRS.iter().enumerate() {
        let out = format!("out{at}");
        let fixed = ["fit", method, "sample.csv", "--out", &out];
        scratch.run(&[&fixed[..], &Vec::from_iter(flags.split(' '))].concat());
        let page = scratch.read(&format!("{out}/fit.html"));
        let has_plot = catalogue::method(method).unwrap().form != Form::Summary;
        assert!(
            page.contains("<svg") == has_plot && page.contains("<table") && !page.contains("NaN"),
            "{flags}"
        );
        assert!(!scratch.rows(&format!("{out}/estimates.csv")).is_empty());
    }
}

#[test]
fn a_saved_rule_remembers_the_knots_and_levels_of_its_terms() {
    let (scratch, path) = (Scratch::new(), repository("examples/patients.csv"));
    let roles =
        "--time=months --event=status=relapsed --treatment=arm=drug --resamples=0 --out=fit";
    let fixed = [
        "fit",
        "itr",
        path.to_str().unwrap(),
        "--covariates=ns(age,2),stage,marker*stage",
    ];
    scratch.run(&[&fixed[..], &Vec::from_iter(roles.split(' '))].concat());
    assert!(scratch.read("fit/rule.json").contains("\"format\": 3"));
    let table = std::fs::read_to_string(&path).unwrap();
    scratch.write("few.csv", Vec::from_iter(table.lines().take(3)).join("\n"));
    scratch.run(&["predict", "fit", "few.csv", "--out=advice.csv"]);
    let fitted = scratch.rows("fit/recommendations.csv");
    for row in scratch.rows("advice.csv") {
        let [own, other] = [&row, &select(&fitted, &[("row", &row["row"])])[0]];
        let [own, other] = [own, other].map(|row| row["index"].parse::<f64>().unwrap());
        assert!((own - other).abs() < 1e-12, "{own} against {other}");
    }
}

#[test]
fn a_sum_is_refused_as_a_term_and_clusters_are_never_ignored() {
    for (options, expected) in [
        (
            "cox]\nterms = 'treatment + x'",
            r#"as in ["treatment", "x"]"#,
        ),
        (
            "cox]\nterms = { both = 'treatment + ns(x, 3)' }",
            "would be one covariate",
        ),
        (
            "cox]\nterms = 'log(factor(site))'",
            "can only be multiplied",
        ),
        ("cox]\nterms = 'ns(agee, 3)'", "`agee` is not a column"),
        ("turnbull]\ncluster = 'cluster'", "give it `resamples`"),
    ] {
        let scratch = Scratch::with("s.toml", format!("{DESIGN}[methods.{options}"));
        let refusal = scratch.refusal(&["check", "s.toml"]);
        assert!(refusal.contains(expected), "{refusal}");
    }
}

/// Two of the 120 rows have the reference level, so one resample in eight has none of them.
#[test]
fn a_resample_that_lacks_the_reference_level_gives_no_contrast_with_it() {
    let scratch = whole_and_split();
    let level = "--covariates=treatment,level=factor(ifelse(rare, 0, 1 + flip))";
    let rows = scratch.read("whole.csv");
    let marked = rows.lines().zip(0..).map(|(line, row)| match row {
        0 => format!("{line},rare,flip\n"),
        _ => format!(
            "{line},{},{}\n",
            u8::from(row == 2 || row == 3),
            row / 4 % 2
        ),
    });
    scratch.write("levels.csv", String::from_iter(marked));
    let fit = scratch.json(&["fit", "cox", "levels.csv", level, "--resamples=1000"]);
    let flags = ["level=1", "level=2", "treatment"]
        .map(|term| estimate(&fit, &format!("log_hr:{term}"))["flag"].is_string());
    assert_eq!(flags, [true, true, false]);
}

#[test]
fn a_median_at_exactly_half_is_the_middle_of_that_stretch() {
    let scratch = Scratch::with("t.csv", "time,event\n1,1\n2,1\n5,1\n9,1\n");
    assert!(
        scratch
            .run(&["fit", "kaplan-meier", "t.csv"])
            .stdout
            .contains("3.500")
    );
}

#[test]
fn a_product_never_takes_another_coding_of_the_treatment_for_the_term() {
    let scratch = whole_and_split();
    let flags = [
        "fit",
        "cox",
        "whole.csv",
        "--treatment=treatment=0",
        "--covariates=treatment*start",
    ];
    assert!(scratch.refusal(&flags).contains("is not coded 1 and 0"));
}
