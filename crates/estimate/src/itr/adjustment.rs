//! What the working models adjust for beyond the covariates of the rule: the sample's
//! confounders, and indicators of the thresholds at which the arm or the outcome jumps.

use std::sync::OnceLock;

use survlab_core::Covariates;
use survlab_core::sample::{ItrSample, Outcomes};

use super::thresholds::{Region, StepSearch};
use crate::additive::Basis;
use crate::standardised::Standardised;

/// The rule's covariates, followed by the further columns.
pub(super) struct Adjustment {
    /// The columns on the labelled rows.
    pub covariates: Covariates,
    pub design: Standardised,
    pub basis: OnceLock<Basis>,
    /// The positions among the covariates and confounders of those in use. A resample may leave
    /// a confounder constant.
    kept: Vec<usize>,
    regions: Vec<Region>,
}

impl Adjustment {
    /// The further columns of a `sample`; `None` if there are none. The rule's covariates must have
    /// full rank.
    pub fn new(sample: &ItrSample, with_steps: bool) -> Option<Self> {
        if sample.confounders().names().is_empty() && !with_steps {
            return None;
        }
        let measured = sample.covariates_and_confounders().head(sample.labelled());
        let mut design = Standardised::new(&measured);
        let independent = design.independent(&design.columns()[0]);
        let kept = Vec::from_iter(independent[1..].iter().map(|column| column - 1));
        let measured = measured.keep(kept.iter().copied());
        if independent.len() < design.width() {
            design = Standardised::new(&measured);
        }
        let regions = match with_steps {
            true => steps(sample, &measured, &design),
            false => Vec::new(),
        };
        let covariates = with_indicators(measured, &regions);
        (covariates.names().len() > sample.covariates().names().len()).then(|| Self {
            design: Standardised::new(&covariates),
            basis: OnceLock::new(),
            covariates,
            kept,
            regions,
        })
    }

    /// The adjustment on these labelled `rows`; `None` if its columns are collinear there.
    pub fn select(&self, rows: &[usize]) -> Option<Self> {
        let covariates = self.covariates.select(rows);
        let design = Standardised::new(&covariates);
        design.check().ok()?;
        Some(Self {
            basis: self
                .basis
                .get()
                .map_or_else(OnceLock::new, |basis| basis.select(rows).into()),
            covariates,
            design,
            kept: self.kept.clone(),
            regions: self.regions.clone(),
        })
    }

    /// The adjustment's columns on all rows of the `sample`.
    pub fn on_all_rows(&self, sample: &ItrSample) -> Covariates {
        let measured = sample.covariates_and_confounders();
        with_indicators(measured.keep(self.kept.iter().copied()), &self.regions)
    }
}

/// The steps of the arm, and then those of the outcome. A step that is too faint to be seen in
/// one of them still confounds if it is plain in the other.
fn steps(sample: &ItrSample, covariates: &Covariates, design: &Standardised) -> Vec<Region> {
    let arms = &sample.treatment()[..sample.labelled()];
    let halves = Vec::from_iter(arms.iter().map(|&treated| f64::from(treated) - 0.5));
    let mut search = StepSearch::new(covariates, design.columns());
    search.add_steps_of(halves.clone());
    search.adjust_for(halves);
    search.add_steps_of(log_rank_scores(sample.outcomes()));
    search.regions
}

/// Each row's event indicator less the Nelson–Aalen cumulative hazard at its time.
fn log_rank_scores(outcomes: &Outcomes) -> Vec<f64> {
    let (time, event) = (outcomes.time(), outcomes.event());
    let (mut scores, mut hazard, mut at_risk) = (vec![0.0; time.len()], 0.0, time.len());
    for tied in outcomes
        .latest_first()
        .chunk_by(|&a, &b| time[a] == time[b])
        .rev()
    {
        hazard += tied.iter().filter(|&&row| event[row]).count() as f64 / at_risk as f64;
        at_risk -= tied.len();
        for &row in tied {
            scores[row] = f64::from(event[row]) - hazard;
        }
    }
    scores
}

fn with_indicators(mut covariates: Covariates, regions: &[Region]) -> Covariates {
    for (number, region) in (1..).zip(regions) {
        let indicator = region.indicator(&covariates);
        covariates.push(&format!("threshold {number}"), indicator);
    }
    covariates
}
