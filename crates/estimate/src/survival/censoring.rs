//! A Cox model of censoring in each arm, for inverse probability of censoring weights.
//!
//! Where an event and a censoring tie, the event comes first. Those censored at the sample's last
//! time are not counted, since the end of a study censors everyone whatever their covariates.

use survlab_core::Covariates;
use survlab_core::sample::{Cause, Outcomes, Purpose, TrialSample};

use super::cox::{Baseline, Cox};
use super::error::RegressionError;
use super::risk_sets::Ties;
use crate::vector::{dot, extremes};

/// The rows of each subject who has several (entry, time] rows, in order of time.
pub(crate) fn histories(sample: &TrialSample) -> Vec<Vec<usize>> {
    let time = sample.outcomes().time();
    let subjects = sample.subjects().filter(|_| sample.entry().is_some());
    let in_order = |rows: &[usize]| {
        let mut rows = rows.to_vec();
        rows.sort_by(|&a, &b| time[a].total_cmp(&time[b]));
        rows
    };
    let subjects = subjects.into_iter().flat_map(|subjects| subjects.iter());
    subjects
        .filter(|rows| rows.len() > 1)
        .map(in_order)
        .collect()
}

/// How a row ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Exit {
    /// The subject has a later row.
    Continues,
    /// The subject's follow-up ends in an event of any cause.
    Event,
    /// The subject is censored.
    Censored,
}

/// How each row of `sample` ends, given its subjects' [`histories`].
pub(super) fn exits(sample: &TrialSample, histories: &[Vec<usize>]) -> Vec<Exit> {
    let exit = |(row, &event): (usize, &bool)| match event
        || sample
            .causes()
            .is_some_and(|all| all[row] != Cause::Censored)
    {
        true => Exit::Event,
        false => Exit::Censored,
    };
    let mut exits = Vec::from_iter(sample.outcomes().event().iter().enumerate().map(exit));
    for rows in histories {
        (rows[..rows.len() - 1].iter()).for_each(|&row| exits[row] = Exit::Continues);
    }
    exits
}

/// The chance that the subject of a row is uncensored just before a time t within it is
/// exp(−earlier − (Λ(t−) − at_entry)·risk), where Λ is the baseline of the row's arm.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct CensoringModel {
    /// Each row's arm.
    pub arm: Vec<usize>,
    /// Each row's hazard of censoring, relative to its arm's baseline.
    pub risk: Vec<f64>,
    /// Λ when each row starts.
    pub at_entry: Vec<f64>,
    /// The cumulative hazard of censoring over the earlier rows of each row's subject.
    pub earlier: Vec<f64>,
    arms: Vec<Arm>,
    /// The start and the end of each row, just after any censoring at those times.
    spans: Vec<(f64, f64)>,
    histories: Vec<Vec<usize>>,
}

#[derive(Clone, Debug, PartialEq)]
struct Arm {
    rows: Vec<usize>,
    covariates: Covariates,
    /// The Cox model of censoring; `None` if no one is censored.
    cox: Option<Cox>,
    baseline: Baseline,
}

/// The derivatives of an estimate in the parts of a [`CensoringModel`].
pub(super) struct CensoringGradient {
    /// For each arm, times t with the derivative in Λ(t−).
    pub hazards: Vec<Vec<(f64, f64)>>,
    /// For each row, the derivative in the logarithm of its risk, other than through its entry.
    pub log_risks: Vec<f64>,
    /// For each row, the derivative in the logarithm of its weights at all times.
    pub totals: Vec<f64>,
}

impl CensoringModel {
    /// The model of the sample's covariates for [`Purpose::Censoring`], if it has them. It takes no
    /// account of the rows' weights.
    pub fn of(sample: &TrialSample) -> Result<Option<Self>, RegressionError> {
        let Some(covariates) = sample.auxiliary(Purpose::Censoring) else {
            return Ok(None);
        };
        if sample.entry().is_some() && sample.clusters().is_some() && sample.subjects().is_none() {
            let reason = "with `entry` and `cluster`, censoring weights need each subject's `id`";
            return Err(RegressionError::Censoring(reason));
        }
        let (time, histories) = (sample.outcomes().time(), histories(sample));
        let (exits, (_, end)) = (exits(sample, &histories), extremes(time));
        let dropouts = sample.auxiliary(Purpose::Dropout);
        let is_counted = |row: usize| {
            exits[row] == Exit::Censored
                && time[row] < end
                && dropouts.is_none_or(|flags| flags.columns()[0][row].abs() > 0.0)
        };
        let span = |row: usize| {
            let entry = sample.entry().map_or(f64::NEG_INFINITY, |all| all[row]);
            match exits[row] {
                Exit::Event => (entry.next_up().min(time[row].next_down()), time[row]),
                _ => (entry.next_up(), time[row].next_up()),
            }
        };
        let count = time.len();
        let arm_of = |row: usize| usize::from(sample.treatment().is_some_and(|arms| arms[row]));
        let mut model = Self {
            arm: (0..count).map(arm_of).collect(),
            risk: vec![1.0; count],
            at_entry: vec![0.0; count],
            earlier: vec![0.0; count],
            arms: Vec::new(),
            spans: (0..count).map(span).collect(),
            histories,
        };
        for arm in 0..1 + usize::from(sample.treatment().is_some()) {
            let rows = Vec::from_iter((0..count).filter(|&row| model.arm[row] == arm));
            let (entries, ends): (Vec<_>, Vec<_>) =
                rows.iter().map(|&row| model.spans[row]).unzip();
            let is_lost = rows.iter().map(|&row| is_counted(row)).collect();
            let entries = sample.entry().map(|_| entries);
            let arm = Arm::fit(Outcomes::new(ends, is_lost), entries, covariates, rows)?;
            if let Some(cox) = &arm.cox {
                let mut risks = cox.linear_predictor(&arm.covariates);
                survlab_core::vector::exps(&mut risks);
                (arm.rows.iter().zip(risks)).for_each(|(&row, risk)| model.risk[row] = risk);
            }
            model.arms.push(arm);
        }
        if sample.entry().is_some() {
            let at_entry = |row: usize| model.hazard(model.arm[row], model.spans[row].0);
            model.at_entry = (0..count).map(at_entry).collect();
        }
        for pair in model.histories.iter().flat_map(|rows| rows.windows(2)) {
            model.earlier[pair[1]] = model.earlier[pair[0]] + model.hazard_within(pair[0]);
        }
        Ok(Some(model))
    }

    /// The number of arms.
    pub fn arms(&self) -> usize {
        self.arms.len()
    }

    /// Λ of `arm` just before `time`.
    pub fn hazard(&self, arm: usize, time: f64) -> f64 {
        let Baseline { times, hazards } = &self.arms[arm].baseline;
        let passed = times.partition_point(|&censoring| censoring <= time);
        hazards[..passed].last().copied().unwrap_or(0.0)
    }

    /// The cumulative hazard of censoring over the whole of `row`.
    fn hazard_within(&self, row: usize) -> f64 {
        (self.hazard(self.arm[row], self.spans[row].1) - self.at_entry[row]) * self.risk[row]
    }

    /// Each row's influence, through this model, on an estimate with this `gradient`.
    pub fn influence(&self, mut gradient: CensoringGradient) -> Vec<f64> {
        let CensoringGradient {
            hazards,
            log_risks,
            totals,
        } = &mut gradient;
        for row in (0..totals.len()).filter(|&row| self.at_entry[row] > 0.0) {
            let slope = totals[row] * self.risk[row];
            hazards[self.arm[row]].push((self.spans[row].0, -slope));
            log_risks[row] -= slope * self.at_entry[row];
        }
        for rows in &self.histories {
            let mut later = 0.0;
            for pair in rows.windows(2).rev() {
                let (row, (entry, exit)) = (pair[0], self.spans[pair[0]]);
                later += totals[pair[1]];
                let slope = later * self.risk[row];
                hazards[self.arm[row]].extend([(exit, slope), (entry, -slope)]);
                log_risks[row] += later * self.hazard_within(row);
            }
        }
        let mut influence = vec![0.0; totals.len()];
        for (arm, hazards) in self.arms.iter().zip(hazards) {
            let Some(cox) = &arm.cox else { continue };
            let log_risks = Vec::from_iter(arm.rows.iter().map(|&row| log_risks[row]));
            let total = crate::vector::sum(&log_risks);
            let columns = arm.covariates.columns().iter().zip(&cox.means);
            let slopes = columns.map(|(column, mean)| dot(&log_risks, column) - total * mean);
            let hazards = hazards.iter().map(|&(time, slope)| (0, time, slope));
            let own = cox.influence_through(slopes.collect(), hazards).rows;
            (arm.rows.iter().zip(own)).for_each(|(&row, own)| influence[row] = own);
        }
        influence
    }
}

impl Arm {
    fn fit<E>(
        outcomes: Result<Outcomes, E>,
        entries: Option<Vec<f64>>,
        covariates: &Covariates,
        rows: Vec<usize>,
    ) -> Result<Self, RegressionError> {
        let failed = RegressionError::Censoring("the Cox model of censoring has no fit");
        let covariates = covariates.select(&rows);
        let sample = outcomes.ok().and_then(|outcomes| {
            let sample = TrialSample::new(outcomes, None, covariates.clone()).ok()?;
            match entries {
                Some(entries) => sample.entering(entries).ok(),
                None => Some(sample),
            }
        });
        // A covariate that separates the censored still predicts who is, so none need be estimable.
        let cox = match sample.map(|sample| Cox::predicting(&sample, Ties::Efron)) {
            Some(Ok(cox)) => Some(cox),
            Some(Err(RegressionError::NoEvents)) => None,
            _ => return Err(failed),
        };
        Ok(Self {
            baseline: cox.as_ref().map(|cox| cox.baseline(0)).unwrap_or_default(),
            rows,
            covariates,
            cox,
        })
    }
}
