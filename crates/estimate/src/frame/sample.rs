//! From the numbers of each role to a checked sample.

use std::borrow::Cow;
use std::sync::OnceLock;

use survlab_core::sample::{Outcomes, Purpose, ROUNDING, TrialSample};
use survlab_core::{Choice, Covariates, Failure, Groups, vector};

use super::coding::{Coded, Coding};
use super::recomputed::{Recomputed, Source};
use super::role::{Response, Role};

/// The outcomes of a table's usual columns, kept so that all methods share one sorting of them.
pub type SharedOutcomes = OnceLock<Result<Outcomes, Failure>>;

/// A model's numbers on the rows that it uses.
#[derive(Clone, Debug, Default)]
pub struct Columns<'a> {
    /// Each role's values; there may be several of [`Role::Strata`]. Only the ends of an interval
    /// and [`Role::Dropout`] may be missing.
    pub roles: Vec<(Role, Cow<'a, [f64]>)>,
    /// How the terms were coded.
    pub coding: Coding,
    /// The columns of the terms.
    pub regressors: Covariates,
    /// The positions in the table of the rows in use; `None` if all are used.
    pub rows: Option<Vec<usize>>,
    /// Further columns, such as the covariates of a model of the treatment.
    pub auxiliary: Vec<(Purpose, Covariates)>,
    /// The terms that depend on time. Their regressors hold their values at the end of each row.
    pub time_dependent: Option<Recomputed>,
}

impl<'a> Columns<'a> {
    /// The values of `role`.
    pub fn of(&self, role: Role) -> impl Iterator<Item = &[f64]> {
        let own = self.roles.iter().filter(move |(own, _)| *own == role);
        own.map(|(_, values)| &**values)
    }

    /// Readies the terms that use time, whose other variables are in `source`.
    ///
    /// # Errors
    /// As for [`Recomputed::in_time`].
    pub fn follow_time(&mut self, source: &impl Source) -> Result<(), Failure> {
        let (terms, inputs) = Recomputed::in_time(&self.coding, source)?;
        self.time_dependent = Some(terms);
        self.auxiliary.push((Purpose::TimeDependent, inputs));
        Ok(())
    }

    /// Adds the regressors as they would be in each arm, if there are arms. The columns `names` of
    /// `source` are those that say who is treated.
    ///
    /// # Errors
    /// As for [`Recomputed::in_each_arm`].
    pub fn set_each_arm(&mut self, source: &impl Source, names: &[&str]) -> Result<(), Failure> {
        let Some(treated) = self.of(Role::Treatment).next() else {
            return Ok(());
        };
        let arms =
            Recomputed::in_each_arm((&self.coding, &self.regressors), source, (names, treated))?;
        self.auxiliary
            .extend([Purpose::Untreated, Purpose::Treated].into_iter().zip(arms));
        Ok(())
    }

    fn take(&mut self, role: Role) -> Option<Cow<'a, [f64]>> {
        let position = self.roles.iter().position(|(own, _)| *own == role)?;
        Some(self.roles.remove(position).1)
    }

    fn take_flags(&mut self, role: Role) -> Result<Option<Vec<bool>>, Failure> {
        let flags = |values: Cow<'_, [f64]>| {
            let key = role.name();
            match vector::all(&values, |it| (it == 0.0) | (it == 1.0)) {
                true => Ok(vector::map(&values, |it| it == 1.0)),
                false => Err(Failure(format!(
                    "`{key}` has values other than 0 and 1; give the method a comparison, as in {key} = \"… == 1\""
                ))),
            }
        };
        self.take(role).map(flags).transpose()
    }
}

/// A sample, with the way in which its terms were coded.
#[derive(Clone, Debug)]
pub struct ModelFrame {
    /// What a method is fitted to.
    pub sample: TrialSample,
    /// The coding that turned the terms into the sample's regressors.
    pub coding: Coding,
    /// The columns whose values define the strata.
    pub strata: Vec<Vec<f64>>,
    /// The terms that depend on time.
    pub time_dependent: Option<Recomputed>,
}

/// A sample whose regressors are plain columns.
impl From<TrialSample> for ModelFrame {
    fn from(sample: TrialSample) -> Self {
        let column = |(name, values): (&str, &[f64])| {
            let (min, max) = crate::vector::extremes(values);
            let column = name.to_owned();
            Coded::Number { column, min, max }
        };
        Self {
            coding: Coding(sample.regressors().iter().map(column).collect()),
            strata: Vec::from_iter(sample.strata().map(Groups::labels)),
            time_dependent: None,
            sample,
        }
    }
}

impl ModelFrame {
    /// Checks `columns`. If all the table's rows are used, its outcomes are kept in `shared` or
    /// taken from there; pass that only to models with the same time and event.
    ///
    /// # Errors
    /// If a value is impossible for its role.
    pub fn new(
        response: Response,
        mut columns: Columns<'_>,
        shared: Option<&SharedOutcomes>,
    ) -> Result<Self, Failure> {
        let treatment = columns.take_flags(Role::Treatment)?;
        let regressors = std::mem::take(&mut columns.regressors);
        let rows = regressors.rows();
        let sample = |outcomes| TrialSample::new(outcomes, treatment, regressors);
        let mut sample = match response {
            Response::Intervals => {
                let (outcomes, left) = intervals(&mut columns)?;
                sample(outcomes)?.interval_censored(left)?
            }
            Response::Hierarchy => sample(Outcomes::new(vec![0.0; rows], vec![false; rows])?)?,
            Response::Causes => {
                let [event, competing] =
                    [Role::Event, Role::Competing].map(|it| columns.take_flags(it));
                let (event, competing) =
                    (event?.unwrap_or_default(), competing?.unwrap_or_default());
                let any = event.iter().zip(competing).map(|(own, other)| own | other);
                let outcomes = outcomes(&mut columns, any.collect())?.tying_close_times();
                sample(outcomes)?.competing(&event)?
            }
            Response::Times | Response::RiskSets => {
                let shared = shared.filter(|_| columns.rows.is_none());
                let mut read = || {
                    let event = columns.take_flags(Role::Event)?.unwrap_or_default();
                    outcomes(&mut columns, event)
                };
                let outcomes = match shared {
                    Some(shared) => shared.get_or_init(read).clone()?,
                    None => read()?,
                };
                match response {
                    Response::RiskSets => sample(outcomes.tying_close_times())?,
                    _ => sample(outcomes)?,
                }
            }
        };
        if let Some(entry) = columns.take(Role::Entry) {
            let ends = entry.iter().zip(sample.outcomes().time());
            let entry = ends.map(|(&entry, time)| latest_tied(entry).min(time.next_down()));
            let entry = entry.collect();
            sample = sample.entering(entry)?;
        }
        if let Some(weights) = columns.take(Role::Weights) {
            sample = sample.weighted(weights.into())?;
        }
        if let Some(cluster) = columns.take(Role::Cluster) {
            sample = sample.clustered(cluster.into())?;
        }
        if let Some(id) = columns.take(Role::Id) {
            sample = sample.identified(id.into())?;
        }
        let strata = Vec::from_iter(columns.of(Role::Strata).map(<[f64]>::to_vec));
        if !strata.is_empty() {
            sample = sample.stratified(&strata)?;
        }
        for (role, purpose) in [
            (Role::Dropout, Purpose::Dropout),
            (Role::Score, Purpose::Compared),
        ] {
            let column =
                |values: Cow<'_, [f64]>| Covariates::new(rows).with(role.name(), values.into());
            let column = columns.take(role).map(column);
            columns
                .auxiliary
                .extend(column.map(|column| (purpose, column)));
        }
        for (purpose, auxiliary) in columns.auxiliary {
            sample = sample.with_auxiliary(purpose, auxiliary)?;
        }
        Ok(Self {
            sample,
            strata,
            time_dependent: columns.time_dependent,
            coding: columns.coding,
        })
    }
}

/// Whether follow-up ends after `entry`, by more than rounding error.
pub fn is_ever_at_risk(entry: f64, time: f64) -> bool {
    latest_tied(entry) < time
}

/// The latest time that is tied with `entry`. A subject is not at risk for an event by then.
pub fn latest_tied(entry: f64) -> f64 {
    entry * (1.0 + ROUNDING.copysign(entry))
}

fn outcomes(columns: &mut Columns<'_>, event: Vec<bool>) -> Result<Outcomes, Failure> {
    let time = columns.take(Role::Time).unwrap_or_default();
    Outcomes::new(time.into(), event).map_err(|_| Failure::new("a time is negative or infinite"))
}

/// The outcomes, whose time is an event's right end or else the last visit, and the left ends. A
/// missing left end is 0, and a missing right end is infinite.
fn intervals(columns: &mut Columns<'_>) -> Result<(Outcomes, Vec<f64>), Failure> {
    let [left, right] =
        [Role::Left, Role::Right].map(|role| columns.take(role).unwrap_or_default());
    let left = vector::map(&left, |end| if end.is_nan() { 0.0 } else { end });
    let event = vector::map(&right, |end| end < f64::INFINITY);
    let time = (0..left.len()).map(|row| if event[row] { right[row] } else { left[row] });
    columns.roles.push((Role::Time, time.collect()));
    Ok((outcomes(columns, event)?, left))
}
