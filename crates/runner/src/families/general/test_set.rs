//! Fresh subjects, on whom the predictions of a regression or of a user's function are scored.

use survlab_core::options::{Key, Kind};
use survlab_core::sample::{Outcomes, TrialSample};
use survlab_core::summary::Measure;
use survlab_core::{Covariates, Failure, Frame, StreamKey, key, vector};
use survlab_estimate::frame::{Model, Role};
use survlab_estimate::survival::{
    CIndexOptions, PairWeighting, brier_score, c_index, calibration_slope, log_cumulative_hazards,
};
use survlab_generate::ENTRY;

use super::recurrent;
use super::seen::STATUSES;
use crate::config::{ConfigError, Settings};
use crate::family::{Estimand, Score};

const TIME: &str = "time";

pub(super) const KEY: Key = key! {
    /// The number of new subjects drawn in each replication, on whom the methods' predictions are scored.
    /// It cannot be used with recurrent events or delayed entry.
    Key::new("test_size", Kind::Count(0, 1_000_000)).default("0").sharing_streams()
};

/// Whether `model` takes from `table` the outcome that predictions are scored against, perhaps with
/// less follow-up.
pub(super) fn scores_the_outcome_of(model: &Model, table: &Frame) -> bool {
    let own = [Role::Time, Role::Event].map(|role| model.formula(role)?.evaluate(table).ok());
    let status = STATUSES.into_iter().find_map(|name| table.numbers(name));
    let ([Some(own_time), Some(own_event)], Some(time), Some(status)) =
        (own, table.numbers(TIME), status)
    else {
        return true;
    };
    let agrees = |row: usize| match own_event[row] == 1.0 {
        true => status[row] == 1.0 && own_time[row] == time[row],
        false => {
            own_time[row] < time[row]
                || status[row] != 1.0
                || (own_time[row] + own_event[row]).is_nan()
        }
    };
    (0..table.rows()).all(agrees)
}

/// How a design's predictions are scored.
pub(super) struct TestSet {
    size: usize,
    horizon: Option<f64>,
}

impl TestSet {
    /// The test set of `design`, whose methods see these `columns`, if it has one.
    pub fn read(
        design: &Settings,
        columns: Option<&[String]>,
    ) -> Result<Option<Self>, ConfigError> {
        let size = design.value(KEY.name);
        let has = |name: &str| columns.is_none_or(|all| all.iter().any(|own| own == name));
        let problem = if size == 0 {
            return Ok(None);
        } else if recurrent::is_in(design) {
            "cannot go with recurrent events"
        } else if design.has("keep") && has(ENTRY) {
            "cannot go with delayed entry"
        } else if !has(TIME) || !STATUSES.into_iter().any(has) {
            "needs the columns `time`, and `event` or `cause`, to score against"
        } else {
            let horizon = design.optional("horizon");
            return Ok(Some(Self { size, horizon }));
        };
        Err(design.error(KEY.name, format!("`{}` {problem}", KEY.name)))
    }

    /// The estimands under which the predictions' scores are stored.
    pub fn estimands(&self) -> impl Iterator<Item = Estimand> {
        let brier = self.horizon.map(|_| Measure::Brier);
        let measures = [Measure::Concordance].into_iter().chain(brier);
        (measures.chain([Measure::CalibrationSlope]))
            .map(|measure| Estimand::scored("test_set", measure))
    }

    /// The covariates and the outcomes of fresh subjects, who come from further `samples` of the design.
    /// Those with no outcome are left out.
    pub fn draw(
        &self,
        key: StreamKey,
        samples: impl Fn(StreamKey) -> Result<Frame, Failure>,
    ) -> Result<(Covariates, TrialSample), Failure> {
        let (mut columns, mut rows) = (Vec::<(String, Vec<f64>)>::new(), 0);
        for number in 0.. {
            let sample = samples(key.index(number))?;
            if number == 0 {
                let numeric = sample.names().filter(|name| sample.numbers(name).is_some());
                columns.extend(numeric.map(|name| (name.to_owned(), Vec::new())));
            }
            rows += sample.rows();
            for (name, values) in &mut columns {
                values.extend(sample.numbers(name).unwrap_or_default());
                values.resize(rows, f64::NAN);
            }
            if rows >= self.size || sample.rows() == 0 {
                break;
            }
        }
        let column = |name: &str| {
            columns
                .iter()
                .find(|(own, _)| own == name)
                .map(|(_, values)| values)
        };
        let outcome = column(TIME).zip(STATUSES.into_iter().find_map(column));
        let (time, status) = outcome.ok_or(Failure::new(
            "a test set needs `time`, and `event` or `cause`",
        ))?;
        let has_outcome = |&row: &usize| !(time[row].is_nan() || status[row].is_nan());
        let kept = Vec::from_iter((0..rows.min(self.size)).filter(has_outcome));
        // Where only looks would end follow-up, some may never have the event.
        let status = vector::map(&kept, |row| {
            if time[row].is_finite() {
                status[row]
            } else {
                0.0
            }
        });
        let time = vector::map(&kept, |row| time[row].min(f64::MAX));
        let outcomes = Outcomes::new(time, vector::map(&status, |cause| cause != 0.0))?;
        let mut sample = TrialSample::new(
            outcomes.tying_close_times(),
            None,
            Covariates::new(kept.len()),
        )?;
        if !vector::all(&status, |cause| cause == 0.0 || cause == 1.0) {
            sample = sample.competing(&vector::map(&status, |cause| cause == 1.0))?;
        }
        let mut covariates = Covariates::new(kept.len());
        for (name, values) in columns
            .iter()
            .filter(|(name, _)| name != TIME && !STATUSES.contains(&name.as_str()))
        {
            covariates.push(name, vector::map(&kept, |row| values[row]));
        }
        Ok((covariates, sample))
    }

    /// The scores of `predictions` for the `fresh` subjects. They are risks by the horizon if there is
    /// one and all lie from 0 to 1, and otherwise linear predictors, which have no Brier score.
    /// Subjects whose prediction is missing are left out.
    pub fn score(&self, fresh: &TrialSample, predictions: &[f64]) -> Vec<Score> {
        let known = vector::positions(predictions, |prediction| !prediction.is_nan());
        if known.len() < predictions.len() {
            return self.score(
                &fresh.select(&known),
                &vector::map(&known, |row| predictions[row]),
            );
        }
        let options = CIndexOptions {
            weighting: self
                .horizon
                .map_or(PairWeighting::Harrell, |_| PairWeighting::Uno),
            horizon: self.horizon,
        };
        let concordance = c_index(fresh, predictions, options).map(|found| found.value);
        let of_risks = self.horizon.zip(log_cumulative_hazards(predictions).ok());
        let brier = of_risks
            .as_ref()
            .map(|(horizon, _)| brier_score(fresh, predictions, *horizon));
        let predictor = of_risks.as_ref().map_or(predictions, |(_, own)| own);
        let slope = calibration_slope(fresh, predictor, self.horizon).map(|found| found.estimate);
        let brier = brier.map(|found| (Measure::Brier, found.map(|found| found.value)));
        let scores = [
            (Measure::Concordance, concordance),
            (Measure::CalibrationSlope, slope),
        ];
        let measured = |(measure, value): (_, Result<f64, _>)| {
            Score::Measured(measure, value.unwrap_or(f64::NAN))
        };
        scores.into_iter().chain(brier).map(measured).collect()
    }
}
