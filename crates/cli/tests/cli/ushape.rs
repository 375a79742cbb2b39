//! U-shape studies, and `survlab fit ushape`.

use serde_json::Value;

use crate::harness::{Row, Scratch, external, repository, rows, select};

const COLUMNS: &str = "--time time --event event";

fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

/// A folder with the shipped example as `data.csv`.
fn example() -> Scratch {
    let data = std::fs::read(repository("examples/ushape.csv")).unwrap();
    Scratch::with("data.csv", data)
}

fn fit_json(scratch: &Scratch, arguments: &str) -> Value {
    let line = format!("fit ushape data.csv {COLUMNS} {arguments}");
    scratch.json(&words(&line))
}

fn estimate<'a>(fit: &'a Value, name: &str) -> &'a Value {
    let mut estimates = fit["estimates"].as_array().unwrap().iter();
    estimates.find(|it| it["name"] == name).expect(name)
}

/// The first number on the printed table row that starts with `name`.
fn printed(text: &str, name: &str) -> f64 {
    let mut lines = text.lines().map(words);
    let number = |line: Vec<&str>| line.get(1).filter(|_| line[0] == name)?.parse().ok();
    lines.find_map(number).expect(name)
}

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

/// A study with `design` added to that of scenario S05.
fn study(design: &str) -> String {
    format!(
        "replications = 2\n[methods.mce]\n[design]\nfamily = 'ushape'\ntest_size = 0\n\
         covariates = {{ x = 'uniform(-5, 10)', z1 = 'normal(0, 1)', z2 = 'bernoulli(0.5)' }}\n\
         link = '10/(1 + exp(-s/5))'\nerror = 'normal(0, 3)'\ncensoring = 0.3\n{design}"
    )
}

/// A folder whose `data.csv` is the first sample of that study.
fn replayed(design: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("study.toml", study(design));
    scratch.run(&words("replay study.toml --rep 1 --data data.csv"));
    scratch
}

#[test]
fn the_example_is_a_sample_of_its_design() {
    let scratch = Scratch::new();
    scratch.write(
        "study.toml",
        std::fs::read(repository("examples/ushape.toml")).unwrap(),
    );
    scratch.run(&words("replay study.toml --rep 1 --data data.csv"));
    assert!(scratch.rows("data.csv") == rows(&repository("examples/ushape.csv")));
}

#[test]
fn a_fit_of_the_example_covers_the_truth_and_draws_its_curve() {
    let scratch = example();
    let options = "--biomarker bmi --covariates age,male --resamples 40 --out out";
    let fit = fit_json(
        &scratch,
        &format!("{options} --horizon 10 --risk-limit 0.3 --at bmi=30,age=60,male=0"),
    );
    assert_eq!(fit["u_shape_supported"], true);
    // The hazard's closed form: S(t) = exp(−(t/40)^(5/3) · exp(H/3)).
    let hazard = libm::pow(0.25, 5.0 / 3.0);
    let level = 3.0 * libm::log(-libm::log(0.7) / hazard);
    let truths = [
        ("critical_point", 24.0),
        ("survival", libm::exp(-hazard * libm::exp(1.0))),
        ("region_lower", 24.0 - level),
        ("region_upper", 24.0 + 2.0 * level),
    ];
    for (name, truth) in truths {
        let [value, se] = ["estimate", "se"].map(|key| estimate(&fit, name)[key].as_f64().unwrap());
        assert!(
            (value - truth).abs() < 3.0 * se && se < 0.15 * truth,
            "{name}: {value} ({se})"
        );
    }
    let plot = scratch.read("out/risk_curve.svg");
    assert!(
        ["Fitted curve", "pointwise", "Cox spline", "Critical point"]
            .iter()
            .all(|part| plot.contains(part))
    );
}

#[test]
fn each_subgroups_curve_rises_from_a_hazard_ratio_of_one_at_its_critical_point() {
    let scratch = example();
    let fit = fit_json(
        &scratch,
        "--biomarker bmi --subgroups male --covariates age --resamples 20 --out out",
    );
    for level in ["0", "1"] {
        let curve = select(&scratch.rows("out/risk_curve.csv"), &[("subgroup", level)]);
        let point = estimate(&fit, &format!("critical_point:{level}"))["estimate"]
            .as_f64()
            .unwrap();
        let is_lowest = |row: &&Row| (number(row, "biomarker") - point).abs() < 1e-9;
        let lowest = curve.iter().find(is_lowest).unwrap();
        for column in ["hazard_ratio", "hazard_ratio_lower", "hazard_ratio_upper"] {
            assert_eq!(number(lowest, column), 1.0);
        }
        assert!(number(lowest, "risk_lower") < number(lowest, "risk_upper"));
        let risks = Vec::from_iter(curve[70..].iter().map(|row| number(row, "risk")));
        assert!(risks.is_sorted_by(|a, b| a < b), "{risks:?}");
    }
}

#[test]
fn entry_drops_those_never_at_risk_and_starts_the_risk_at_its_median() {
    let scratch = example();
    scratch.write("data.csv", scratch.read("data.csv") + "0,0,25,60,1\n");
    let line = "fit ushape data.csv --time age+time --entry age --event event --biomarker bmi --resamples 0";
    let fit = scratch.json(&words(&format!("{line} --covariates age")));
    assert!(
        fit["rows"]["used"] == 1000 && fit["c_index"].is_null(),
        "{fit}"
    );
    assert_eq!(fit["risk_from"], fit["at"]["age"]);
    for (options, cause) in [
        ("--method mce", "cannot allow for delayed entry"),
        ("--risk-from 0", "before anyone is at risk"),
        ("--risk-from 60 --horizon 55", "give a later --horizon"),
    ] {
        let message = scratch.refusal(&words(&format!("{line} {options}")));
        assert!(words(&message).join(" ").contains(cause), "{message}");
    }
}

/// The figures are from R's `coxph(Surv(age, exit, event) ~ ns(bmi, knots) + male)`. Its survival
/// from 60 to 70 is 0.8900 with 4 knots and 0.8856 with 5, which share most of the weight.
#[test]
#[ignore = "needs the NAFLD data"]
fn age_as_the_time_scale_of_nafld_gives_the_curves_that_r_finds() {
    let data = external("SURVLAB_DATA", "nafld_bmi.csv");
    let options = "--time age+time/365.25 --entry age --event event --biomarker bmi --covariates male \
                   --resamples 0 --risk-from 60 --horizon 70 --at bmi=40,male=0";
    let fit = Scratch::new().json(&[&["fit", "ushape", &data], &words(options)[..]].concat());
    let curves = &fit["curves"].as_array().unwrap()[3..];
    let weight = |curve: &Value| libm::log(curve["weight"].as_f64().unwrap());
    let expected = [
        (-17.900, 30.355),
        (0.0, 27.330),
        (-0.015, 28.232),
        (-1.993, 27.844),
    ];
    for (curve, (log_weight, point)) in curves.iter().zip(expected) {
        assert!(
            (weight(curve) - weight(&curves[1]) - log_weight).abs() < 0.002,
            "{curve}"
        );
        assert!(
            (curve["turning_points"][0].as_f64().unwrap() - point).abs() < 0.002,
            "{curve}"
        );
    }
    let survival = estimate(&fit, "survival")["estimate"].as_f64().unwrap();
    assert!((0.8856..0.8900).contains(&survival), "{survival}");
}

#[test]
fn printed_parameters_give_the_printed_critical_points_of_each_model() {
    let scratch =
        replayed("index = 'max(-x + 3*z1, 2*x - 3*z2)'\nleft = ['z1']\nright = ['z2']\nn = 500");
    let run = |options| {
        let line = format!(
            "fit ushape data.csv {COLUMNS} --biomarker x --resamples 0 --method mce {options}"
        );
        scratch.run(&words(&line)).stdout
    };
    let text = run("--left z1 --right z2 --at z1=0.5,z2=1");
    let p = |name| printed(&text, name);
    assert!(text.contains("The common-slope model") && text.contains("U shape supported"));
    let recomputed = (0.5 * p("left:z1") - p("right:z2") - p("b0")) / (1.0 + p("b1"));
    assert!((recomputed - p("critical_point")).abs() < 2e-3, "{text}");

    let text = run("--left z1 --subgroups z2 --at z1=0");
    let p = |name| printed(&text, name);
    assert!(text.contains("The subgroup model"));
    let points = [
        -p("b0:0") / (1.0 + p("b1:0")),
        (p("a:1") - p("b0:1")) / (1.0 + p("b1:1")),
    ];
    assert!((points[1] - p("critical_point:1")).abs() < 2e-3, "{text}");
    assert!(
        (points[1] - points[0] - p("difference:1-0")).abs() < 2e-3,
        "{text}"
    );
}

#[test]
fn the_default_critical_point_follows_from_the_curves_and_stands_beside_the_papers() {
    let scratch = example();
    let options = "--biomarker bmi --covariates age --resamples 20 --searches 2 --interval delta";
    let fit = fit_json(&scratch, options);
    let (mut sum, mut total) = (0.0, 0.0);
    for curve in fit["curves"].as_array().unwrap() {
        if let Some(point) = curve["turning_points"][0].as_f64() {
            let weight = curve["weight"].as_f64().unwrap();
            (sum, total) = (sum + weight * point, total + weight);
        }
    }
    let field = |fit: &Value, key| estimate(fit, "critical_point")[key].as_f64().unwrap();
    assert!((field(&fit, "estimate") - sum / total).abs() < 1e-9);
    let reach = field(&fit, "upper") - field(&fit, "estimate");
    assert!((reach / field(&fit, "se") - 1.96).abs() < 1e-3);

    let line = format!("fit ushape data.csv {COLUMNS} {options}");
    let text = words(&scratch.run(&words(&line)).stdout).join(" ");
    let papers = fit_json(&scratch, &format!("{options} --method mce"));
    let row = format!("(--method mce) {:.2}", field(&papers, "estimate"));
    assert!(text.contains(&row), "{text}");
}

#[test]
fn a_minimum_outside_the_data_stands_at_their_edge_and_counts_for_every_method() {
    for (index, methods) in [
        (
            "max(-x + 3*z1, x)",
            ["mce", "averaged", "cox-two-line"].as_slice(),
        ),
        ("-2*x", &["cox-quadratic", "cox-spline"]),
    ] {
        let mut design = format!("index = '{index}'\nleft = ['z1']\nat = {{ z1 = 10 }}\nn = 1000");
        for method in methods.iter().filter(|&&method| method != "mce") {
            design += &format!("\n[methods.{method}]");
        }
        let scratch = Scratch::with("study.toml", study(&design));
        scratch.run(&words("run study.toml --out out"));
        let replications = scratch.rows("out/replications.parquet");
        for method in methods {
            let wanted = [("estimand", "critical_point"), ("method", method)];
            let row = &select(&replications, &wanted)[0];
            assert!((9.9..10.0).contains(&number(row, "estimate")), "{row:?}");
            assert!(row["status"] == "ok" && row["message"].contains("at the edge of the data"));
        }
    }
}

#[test]
#[ignore = "needs the NAFLD data"]
fn the_critical_bmi_in_nafld_follows_from_the_printed_parameters() {
    let data = external("SURVLAB_DATA", "nafld_bmi.csv");
    let options =
        format!("{COLUMNS} --biomarker bmi --covariates age,male --resamples 0 --method mce");
    let text = Scratch::new()
        .run(&[&["fit", "ushape", &data], &words(&options)[..]].concat())
        .stdout;
    let point = printed(&text, "critical_point");
    assert!((24.5..=26.0).contains(&point), "{text}");
    assert!((-printed(&text, "b0") / (1.0 + printed(&text, "b1")) - point).abs() < 0.02);
}

#[test]
fn monotone_data_get_no_critical_point_in_any_output() {
    let scratch = replayed("index = '2*x - 3*z2'\nshared = ['z2']\nn = 500");
    let options = "--biomarker x --covariates z2 --resamples 10 --risk-limit 0.2 --out out";
    let fit = fit_json(&scratch, options);
    assert_eq!(fit["u_shape_supported"], false);
    for name in ["critical_point", "region_upper"] {
        assert!(
            ["estimate", "lower", "se"]
                .iter()
                .all(|key| estimate(&fit, name)[key].is_null())
        );
    }
    let (page, plot) = (
        scratch.read("out/fit.md"),
        scratch.read("out/risk_curve.svg"),
    );
    assert!(page.contains("do not support a U shape") && !page.contains("lowest"));
    assert!(
        plot.contains("Cox spline")
            && plot.contains("no evidence of a U")
            && !plot.contains("Critical")
    );
    assert!(scratch.read("out/hazard_ratio.svg").contains("median"));
    fit_json(
        &scratch,
        "--biomarker x --resamples 0 --method mce --out mce",
    );
    assert!(!scratch.read("mce/risk_curve.svg").contains("Fitted curve"));
    assert_eq!(scratch.read("mce/risk_curve.csv").lines().count(), 1);
}

#[test]
fn a_subgroup_without_a_u_has_no_critical_point_and_no_difference() {
    let scratch =
        replayed("index = 'ifelse(z2 == 1, x, max(-x, 2*x))'\nsubgroups = 'z2'\nn = 1000");
    let fit = fit_json(&scratch, "--biomarker x --subgroups z2 --resamples 0");
    assert_eq!(fit["u_shape_supported"], false);
    assert!(
        estimate(&fit, "critical_point:0")["estimate"]
            .as_f64()
            .unwrap()
            .abs()
            < 1.0
    );
    assert!(estimate(&fit, "critical_point:1")["estimate"].is_null());
    assert!(estimate(&fit, "difference:1-0")["estimate"].is_null());
}

#[test]
fn a_coarse_biomarker_is_reported_with_its_step_and_may_be_jittered() {
    let scratch = replayed("index = 'max(-x, 2*x)'\nstep = 2\nn = 1500");
    let fit = fit_json(&scratch, "--biomarker x --resamples 20 --method mce");
    assert_eq!(
        fit["biomarker"],
        serde_json::json!({ "distinct": 8, "steps": [2.0] })
    );
    assert!(fit["warnings"].to_string().contains("refit with --jitter"));
    let width = |fit: &Value| {
        let ends = &fit["groups"][0]["flat_top"];
        ends[1].as_f64().unwrap() - ends[0].as_f64().unwrap()
    };
    let jittered = fit_json(&scratch, "--biomarker x --resamples 0 --jitter");
    assert!(width(&fit) > 5.0 * width(&jittered));
}

#[test]
fn a_wild_biomarker_value_is_named_and_does_not_hide_the_u() {
    let scratch = example();
    scratch.write("data.csv", scratch.read("data.csv") + "12,0,9999,60,1\n");
    let fit = fit_json(&scratch, "--biomarker bmi --covariates age --resamples 0");
    assert_eq!(fit["u_shape_supported"], true);
    assert!(fit["warnings"].to_string().contains("(9999)"), "{fit}");
}

/// The example, with a `bmi` and a `site` made from each row's number and BMI.
fn rewritten(change: impl Fn(usize, f64) -> String) -> Scratch {
    let scratch = example();
    let mut text = String::from("time,event,bmi,site\n");
    for (position, row) in scratch.rows("data.csv").iter().enumerate() {
        let rest = change(position, number(row, "bmi"));
        text += &format!("{},{},{rest}\n", row["time"], row["event"]);
    }
    scratch.write("data.csv", text);
    scratch
}

#[test]
fn an_arm_that_lies_in_a_long_tail_is_found() {
    let scratch = Scratch::new();
    let design = study("index = 'max(-3*x, x/2 - 14)'\nn = 1000");
    scratch.write(
        "study.toml",
        design.replace(
            "uniform(-5, 10)",
            "uniform(0, 4) + 16*bernoulli(0.12)*uniform(1, 2)",
        ),
    );
    scratch.run(&words("replay study.toml --rep 1 --data data.csv"));
    let fit = fit_json(&scratch, "--biomarker x --resamples 0");
    assert_eq!(fit["u_shape_supported"], true, "{fit}");
    assert!(fit["warnings"].to_string().contains("has a long tail"));
}

#[test]
fn a_biomarker_with_a_narrow_range_is_printed_with_the_digits_that_vary() {
    let scratch = rewritten(|_, bmi| format!("{},a", 1.0 + bmi / 1e4));
    let line = format!("fit ushape data.csv {COLUMNS} --biomarker bmi --resamples 0 --method mce");
    let text = scratch.run(&words(&line)).stdout;
    let fit = fit_json(&scratch, "--biomarker bmi --resamples 0 --method mce");
    let exact = estimate(&fit, "critical_point")["estimate"]
        .as_f64()
        .unwrap();
    let recomputed = -printed(&text, "b0") / (1.0 + printed(&text, "b1"));
    assert!(
        (printed(&text, "critical_point") - exact).abs() < 1e-5,
        "{text}"
    );
    assert!((recomputed - exact).abs() < 2e-5, "{text}");
}

#[test]
fn the_default_patient_is_in_the_commonest_category() {
    let site = |row: usize| ["a", "b", "b", "b", "c", "c", "c", "c", "d", "d"][row % 10];
    let scratch = rewritten(|row, bmi| format!("{bmi},{}", site(row)));
    let indicators = |at: &str| {
        let fit = fit_json(
            &scratch,
            &format!("--biomarker bmi --covariates site --resamples 0 {at}"),
        );
        ["site=b", "site=c", "site=d"].map(|name| fit["at"][name].as_f64().unwrap())
    };
    assert_eq!(indicators(""), [0.0, 1.0, 0.0]);
    assert_eq!(indicators("--at site=a"), [0.0; 3]);
}

#[test]
fn survival_is_withheld_for_a_patient_unlike_all_behind_the_curve() {
    let scratch = example();
    scratch.write("data.csv", scratch.read("data.csv") + "12,0,150,60,1\n");
    let fit = fit_json(&scratch, "--biomarker bmi --resamples 0 --at bmi=100");
    let survival = estimate(&fit, "survival");
    assert!(survival["estimate"].is_null());
    assert!(
        survival["flag"].to_string().contains("has an index near"),
        "{fit}"
    );
}

#[test]
fn data_that_cannot_answer_get_a_message_with_the_cause() {
    let scratch = example();
    scratch.write("late.csv", "time,event,bmi\n1,0,20\n2,0,25\n3,1,30\n");
    scratch.write("blank.csv", "time,event,bmi\n1,1,20\n,0,25\n3,1,30\n");
    for (options, cause) in [
        (
            "blank.csv --biomarker bmi",
            "every complete row is an event",
        ),
        (
            "data.csv --biomarker bmi --where bmi==25",
            "the biomarker `bmi` is constant",
        ),
        ("data.csv --biomarker male --jitter", "only two values"),
        (
            "late.csv --biomarker bmi",
            "no pair of subjects is comparable",
        ),
        (
            "data.csv --biomarker bmi --subgroups male --where male==1",
            "other subgroup is empty",
        ),
        (
            "data.csv --biomarker bmi --subgroups male --where male|!event",
            "subgroup `0` of `male` has no events",
        ),
        (
            "data.csv --biomarker bmi --subgroups age",
            "more than 20 subgroups",
        ),
        (
            "data.csv --biomarker bmi --horizon 365",
            "--horizon 365 is beyond follow-up",
        ),
        (
            "data.csv --biomarker bmi --risk-from 1",
            "--risk-from needs --entry",
        ),
        (
            "data.csv --biomarker bmi --risk-limit 10",
            "--risk-limit must be a number above 0 and below 1",
        ),
        (
            "data.csv --biomarker bmi --covariates age,bmi",
            "both --biomarker and --covariates",
        ),
        (
            "data.csv --biomarker bmi --at age=50",
            "neither the biomarker nor a covariate",
        ),
        (
            "data.csv --biomarker bmi --left age --at age=500",
            "a number within the data",
        ),
    ] {
        let message = scratch.refusal(&words(&format!("fit ushape {COLUMNS} {options}")));
        assert!(
            words(&message).join(" ").contains(cause),
            "{options}: {message}"
        );
    }
}

/// The figures are by numerical integration over the normal and extreme-value errors.
#[test]
fn the_shipped_scenarios_have_the_known_truths() {
    let (scratch, config) = (Scratch::new(), repository("configs/ushape.toml"));
    let options = words("--reps 1 --methods cox-two-line,cox-known-point --out out");
    scratch.run(&[&["run", config.to_str().unwrap()], &options[..]].concat());
    let replications = scratch.rows("out/replications.parquet");
    for (scenario, truths) in [
        ("S05", [1.5, 2.0, 0.4338, -2.907, 3.703]),
        ("S09", [1.5, 2.0, 0.4989, -3.273, 3.887]),
        ("S15", [1.5, 2.0, 0.5662, -2.995, 3.748]),
        ("S19", [1.5, 2.0, 0.6355, -3.362, 3.931]),
        ("S22", [2.25, 1.0, 0.4989, -3.273, 7.773]),
    ] {
        let names = [
            "critical_point",
            "b1",
            "survival",
            "region_lower",
            "region_upper",
        ];
        for (name, truth) in names.into_iter().zip(truths) {
            let row = &select(&replications, &[("scenario", scenario), ("estimand", name)])[0];
            assert!((number(row, "truth") - truth).abs() < 1e-3, "{row:?}");
        }
    }
    let late = &select(
        &replications,
        &[("scenario", "S03"), ("estimand", "survival")],
    )[0];
    assert_eq!(late["message"], "time 5 is beyond the longest follow-up");
    let summary = scratch.read("out/summary.md");
    assert!(summary.contains("cox-known-point (oracle)") && !summary.contains("two-line (oracle)"));
}

#[test]
fn parameters_have_true_values_only_where_the_fitted_model_holds() {
    let truths = |index: &str| {
        let scratch = Scratch::new();
        scratch.write(
            "study.toml",
            study(&format!("index = '{index}'\nshared = ['z1']\nn = 100")),
        );
        scratch.run(&words("run study.toml --out out"));
        let replications = scratch.rows("out/replications.parquet");
        ["critical_point", "b0", "b1", "shared:z1"].map(|name| {
            let truth = select(&replications, &[("estimand", name)])[0]["truth"].parse();
            truth.ok().map(|truth: f64| (truth * 1e6).round() / 1e6)
        })
    };
    assert_eq!(
        truths("max(6 - 2*x, x) + z1"),
        [2.0, -3.0, 0.5, 0.5].map(Some)
    );
    assert_eq!(truths("(x - 2)^2/4 + z1"), [Some(2.0), None, None, None]);
    assert_eq!(truths("x + z1"), [None; 4]);
}

#[test]
fn mistakes_in_a_design_are_refused_before_any_work() {
    let scratch = Scratch::new();
    for (design, cause) in [
        ("left = ['z3']", "there is no covariate `z3`"),
        (
            "left = ['z1']\nshared = ['z1']",
            "`z1` is in `left` already",
        ),
        ("subgroups = 'z1'", "from 2 to 20 values"),
        ("region_time = 2", "set both"),
        ("censoring_time = 'uniform(1, 2)'", "not both"),
        (
            "[methods.cox-known-point]",
            "needs an index that is the larger",
        ),
    ] {
        scratch.write(
            "study.toml",
            study(&format!("index = 'x^2'\nn = 100\n{design}")),
        );
        let message = scratch.refusal(&["check", "study.toml"]);
        assert!(message.contains(cause), "{message}");
    }
}
