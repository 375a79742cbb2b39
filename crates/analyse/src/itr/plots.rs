//! Kaplan–Meier curves by arm, and the overlap of the arms.

use survlab_core::normal;
use survlab_core::sample::ItrSample;
use survlab_estimate::logistic::Logistic;
use survlab_estimate::survival::KaplanMeier;
use survlab_report::{Panel, Plot};

use super::patients::ItrPatients;

const SURVIVAL: &str = "Share without an event";

fn unadjusted(patients: &ItrPatients<'_>) -> String {
    format!(
        "All {}, with pointwise 95% bands. The curves are not adjusted: unless \
         treatment was randomised, their gap is not its effect.",
        patients.labelled("patients")
    )
}

/// The labelled rows' survival in each arm.
pub fn survival(patients: &ItrPatients<'_>, horizon: f64) -> Plot {
    let panel = curves(Panel::default(), patients, &|_| true).vertical("horizon", horizon);
    axes("Kaplan–Meier curves by arm", patients)
        .panel(panel)
        .caption(unadjusted(patients))
}

/// Each arm's Kaplan–Meier curve within each recommendation. `advised` has that of each row.
pub fn survival_by_advice(patients: &ItrPatients<'_>, advised: &[u8]) -> Plot {
    let mut plot = axes("Kaplan–Meier curves by recommendation", patients);
    if patients.arms.len() > 3 {
        // A second row of panels would put its numbers at risk beside the axis's title.
        plot = plot.across(4);
    }
    for arm in patients.arms_in_order() {
        let is_advised = |row: usize| advised[row] == arm;
        let count = (0..patients.sample.labelled())
            .filter(|&row| is_advised(row))
            .count();
        if count > 0 {
            let title = format!("Recommended {} (n = {count})", patients.arm(arm));
            plot = plot.panel(curves(Panel::new(title), patients, &is_advised));
        }
    }
    plot.caption(format!(
        "{} The rule was fitted to these patients, so the gaps flatter it.",
        unadjusted(patients)
    ))
}

/// Each arm's propensities. If those `taken` are all one stated number they are estimated here,
/// so that the plot can show the statement to be wrong.
pub fn overlap(patients: &ItrPatients<'_>, taken: &[f64]) -> Plot {
    let (sample, mut propensity) = (&patients.sample, taken.to_vec());
    if taken.iter().all(|&e| e == taken[0]) {
        let covariates = sample.covariates_and_confounders().head(taken.len());
        let model = Logistic::fit(&covariates, &sample.treatment()[..taken.len()], None);
        propensity = model.map_or(Vec::new(), |it| it.probabilities(&covariates));
    }
    let panel = by_arm_received(Panel::default(), patients, [0, 1], &propensity);
    let axis = format!("Estimated probability of {}", patients.arm(true));
    Plot::new(
        "Overlap of the arms",
        axis,
        format!("Number of {}", patients.labelled("patients")),
    )
    .x_range(0.0, 1.0)
    .panel(panel)
    .caption("Where one arm has few patients, the data say little about what is best.")
}

/// The overlap of each pair among several arms, from the `propensities` within each.
pub fn overlap_of_pairs(patients: &ItrPatients<'_>, propensities: &[Vec<f64>]) -> Plot {
    let number = format!("Number of {}", patients.labelled("patients"));
    let axis = "Estimated probability of the arm named first, given one of the two";
    let mut plot = Plot::new("Overlap of the arms", axis, number)
        .series((0..patients.arms.len()).map(|arm| patients.arm(arm)))
        .x_range(0.0, 1.0);
    for (pair, propensity) in ItrSample::pairs(patients.sample.arm_count()).zip(propensities) {
        let panel = Panel::new(patients.pair(pair));
        plot = plot.panel(by_arm_received(panel, patients, pair, propensity));
    }
    plot.caption("Where one arm has few patients, the data say little about what is best.")
}

/// Adds a histogram for each arm of a `pair`. `propensity` is that of the rows which had either.
fn by_arm_received(
    mut panel: Panel,
    patients: &ItrPatients<'_>,
    pair: [u8; 2],
    propensity: &[f64],
) -> Panel {
    let received = (patients.sample.arms().iter()).filter(|arm| pair.contains(arm));
    let rows = propensity.iter().zip(received);
    for arm in pair {
        let own = Vec::from_iter(rows.clone().filter(|row| *row.1 == arm).map(|row| *row.0));
        panel = panel.histogram(&patients.arm(arm), &own, (0.0, 1.0), 40);
    }
    panel
}

fn axes(title: &str, patients: &ItrPatients<'_>) -> Plot {
    Plot::new(title, patients.time.name(), SURVIVAL)
        .series((0..patients.arms.len()).map(|arm| patients.arm(arm)))
        .y_range(0.0, 1.0)
        .y_percent()
}

fn curves(mut panel: Panel, patients: &ItrPatients<'_>, shown: &dyn Fn(usize) -> bool) -> Panel {
    let sample = &patients.sample;
    for arm in 0..sample.arm_count() {
        let in_arm = |&row: &usize| sample.arms()[row] == arm && shown(row);
        let rows: Vec<usize> = (0..sample.labelled()).filter(in_arm).collect();
        let outcomes = sample.outcomes().select(&rows);
        let Some(end) = outcomes.time().iter().copied().reduce(f64::max) else {
            continue;
        };
        let curve = KaplanMeier::survival(&outcomes);
        let drops = curve.steps().iter();
        let mut corners = vec![(0.0, 1.0, 0.0)];
        corners.extend(drops.map(|step| (step.time, step.survival, step.variance)));
        corners.push((end, curve.at(end), curve.variance(end)));
        let band = corners.iter().map(|&(time, survival, variance)| {
            let margin = normal::Z_95 * f64::sqrt(variance);
            (
                time,
                (survival - margin).max(0.0),
                (survival + margin).min(1.0),
            )
        });
        let series = patients.arm(arm);
        panel = panel
            .at_risk(&series, outcomes.time().iter().map(|&exit| (0.0, exit)))
            .step_band(&series, band)
            .steps(&series, corners.iter().map(|corner| (corner.0, corner.1)));
    }
    panel
}
