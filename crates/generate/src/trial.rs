//! A two-arm trial or a regression, as shorthand for a [`Design`], and its true coefficients.

use survlab_core::{Frame, stats};

use crate::{
    Arrivals, Blocks, Censoring, CensoringModel, CovariateModel, Design, DesignError, Domain,
    ENTRY, EffectScale, Effects, Intervention, POPULATION_ROWS, Population, Recipe, Source, Term,
    Variable,
};

/// How subjects are allocated to the treated arm.
#[derive(Clone, Debug, PartialEq)]
pub enum Allocation {
    /// No one: there are no arms.
    None,
    /// This share of the subjects.
    Share(f64),
    /// By permuted blocks of 0 and 1.
    Blocks(Blocks),
}

/// The distribution of drop-out times.
#[derive(Clone, Debug, PartialEq)]
pub enum DropOut {
    /// Drop-out times of this shape, calibrated so that they and the study's end together censor this
    /// share. At 0 no one drops out.
    ToShare(CensoringModel, f64),
    /// Drop-out times with a stated distribution.
    Own(Variable),
}

/// A trial's parts.
#[derive(Clone, Debug)]
pub struct TrialModel {
    /// The size of a sample.
    pub rows: usize,
    /// The joint distribution of the covariates.
    pub covariates: CovariateModel,
    /// When subjects enter, if not all at 0.
    pub accrual: Option<Arrivals>,
    /// The arms.
    pub allocation: Allocation,
    /// The event time, given `treatment` and the covariates.
    pub effects: Effects,
    /// The censoring time.
    pub drop_out: DropOut,
    /// When follow-up ends, counted from the start of accrual; infinite if it does not.
    pub study_end: f64,
    /// Whether analyses cut the follow-up, so that it need not end.
    pub has_looks: bool,
}

/// A trial written out, with its drop-out calibrated.
#[derive(Clone, Debug)]
pub struct TrialDesign {
    /// The trial's variables: the covariates, the date of entry, `treatment`, the event time, the censoring
    /// time, `time` and `event`.
    pub design: Design,
    /// The name of any date of entry: `entry`, unless a covariate has that.
    pub entry: Option<String>,
    /// The name of the event time: `event_time`, unless a covariate has that.
    pub event_time: String,
    /// The calibrated drop-out, if there is any.
    pub calibrated: Option<Censoring>,
    /// The share that would be censored with no drop-out.
    pub outlasting: f64,
    /// `treatment`, if there are arms, and the covariates: each with its true log hazard ratio and
    /// log time ratio, where it has them.
    pub coefficients: Vec<(String, [Option<f64>; 2])>,
}

impl TrialModel {
    /// Writes the trial out.
    ///
    /// # Errors
    /// On a mistake in a formula, or a censored share that cannot be reached.
    pub fn design(self) -> Result<TrialDesign, DesignError> {
        let free = |name: &str| {
            let mut names =
                std::iter::successors(Some(name.to_owned()), |it| Some(format!("{it}_")));
            names
                .find(|name| self.covariates.names().all(|it| it != name))
                .unwrap_or_default()
        };
        let [entry, event_time, censoring_time] = [ENTRY, "event_time", "censoring_time"].map(free);
        let named = |name: &str, variable| Variable {
            name: name.to_owned(),
            ..variable
        };
        let mut variables = self.covariates.variables().to_vec();
        let mut limits = Vec::new();
        if let Some(accrual) = &self.accrual {
            variables.push(named(
                &entry,
                Variable::new(
                    ENTRY,
                    Recipe::Arrivals(accrual.clone().into()),
                    Domain::Time,
                ),
            ));
        }
        if self.study_end.is_finite() {
            let since = if self.accrual.is_some() { &entry } else { "0" };
            limits.push(format!("{} - {since}", self.study_end));
        }
        let arms = match self.allocation.clone() {
            Allocation::None => None,
            Allocation::Share(share) => Some(Recipe::Share(share)),
            Allocation::Blocks(blocks) => Some(Recipe::Blocks(Blocks {
                order: entry.clone(),
                ..blocks
            })),
        };
        variables.extend(arms.map(|recipe| Variable::new("treatment", recipe, Domain::Finite)));
        variables.push(named(
            &event_time,
            Variable::new(
                "event",
                Recipe::Effects(self.effects.clone().into()),
                Domain::Time,
            ),
        ));

        let uncensored = Design::new(self.rows, None, variables.clone(), None)?;
        let population = uncensored
            .population(
                &mut Source::lattice(),
                POPULATION_ROWS,
                &Intervention::default(),
            )?
            .frame;
        // An event after the study's end is censored whatever the drop-out.
        let end = limits.first().map_or("Inf", String::as_str);
        let times = Term::parse(
            "study_end",
            &format!("ifelse({event_time} > {end}, Inf, {event_time})"),
        )?
        .evaluate_any(&population)?;
        // The mean of each subject's probability is far more precise than the share that is counted.
        let outlasting = match times.contains(&f64::INFINITY) {
            true => {
                let ends = Term::parse("study_end", &format!("pmin({end}, 1e300)"))?;
                stats::mean(
                    &self
                        .effects
                        .survival(&population, &ends.evaluate(&population)?)?,
                )
            }
            false => 0.0,
        };
        let (calibrated, drop_out) = match &self.drop_out {
            DropOut::Own(variable) => (None, Some(variable.clone())),
            &DropOut::ToShare(shape, share) => {
                let calibrated = self.calibrate(shape, share, outlasting, &times)?;
                (calibrated, calibrated.map(Variable::from))
            }
        };
        limits.extend(drop_out.as_ref().map(|_| censoring_time.clone()));
        variables.extend(drop_out.map(|variable| named(&censoring_time, variable)));
        let time = match limits.is_empty() {
            true => event_time.clone(),
            false => format!("pmin({event_time}, {})", limits.join(", ")),
        };
        for (name, formula) in [("time", time), ("event", format!("time == {event_time}"))] {
            variables.push(Variable::new(
                name,
                Recipe::Formula(Term::parse(name, &formula)?),
                Domain::Any,
            ));
        }
        Ok(TrialDesign {
            design: Design::new(self.rows, None, variables, None)?,
            coefficients: self.coefficients(&population),
            entry: self.accrual.map(|_| entry),
            event_time,
            calibrated,
            outlasting,
        })
    }

    fn calibrate(
        &self,
        shape: CensoringModel,
        share: f64,
        outlasting: f64,
        times: &[f64],
    ) -> Result<Option<Censoring>, DesignError> {
        if share > 0.0 && share <= outlasting {
            let message = format!(
                "a share of {outlasting:.3} has no event during the study even with no drop-out; \
                 set `censoring` higher than that, or set `study_end` and leave `censoring` out"
            );
            return Err(DesignError::new("censoring", message));
        }
        if share == 0.0 && outlasting > 0.0 && self.study_end.is_infinite() && !self.has_looks {
            let message = "some subjects never have the event; set `study_end` or `censoring`";
            return Err(DesignError::new("baseline", message));
        }
        (share > 0.0)
            .then(|| Censoring::calibrate(shape, share, times))
            .transpose()
    }

    fn coefficients(&self, population: &Frame) -> Vec<(String, [Option<f64>; 2])> {
        let has_arms = self.allocation != Allocation::None;
        let mut regressors = Frame::new(population.rows());
        for name in has_arms
            .then_some("treatment")
            .into_iter()
            .chain(self.covariates.names())
        {
            population
                .column(name)
                .into_iter()
                .for_each(|it| regressors.set(name, it.clone()));
        }
        let (effects, derived) = (&self.effects, self.covariates.derived(population));
        let is_same = |a: f64, b: f64| (a - b).abs() <= 1e-9 * (a.abs() + b.abs());
        let values = |term: &Term| term.evaluate(&regressors).unwrap_or_default();
        // A change at time 0, or to the same effect, is none.
        let (first, late) = match &effects.late {
            Some(late) if values(&late.from).first() == Some(&0.0) => (&late.effect, None),
            Some(late)
                if !values(&late.effect)
                    .iter()
                    .zip(values(&effects.effect))
                    .all(|(a, b)| is_same(*a, b)) =>
            {
                (&effects.effect, Some(&late.effect))
            }
            _ => (&effects.effect, None),
        };
        let later = late.map(|term| term.slopes(&regressors, &derived));
        let shape = effects.baseline.weibull_shape().filter(|_| late.is_none());
        let slopes = regressors
            .names()
            .zip(first.slopes(&regressors, &derived))
            .enumerate();
        let both = |(at, (name, slope)): (usize, (&str, Option<f64>))| {
            let lasts = |slope: &f64| {
                later
                    .as_ref()
                    .is_none_or(|later| later[at].is_some_and(|it| is_same(it, *slope)))
            };
            let in_baseline = effects
                .baseline
                .arguments()
                .iter()
                .any(|it| it.formula.names().next().is_some());
            let slope = slope.filter(|slope| lasts(slope) && !in_baseline);
            // Adding zero turns −0 into 0.
            let ratios = match (slope, effects.scale) {
                (Some(0.0), _) => [Some(0.0); 2],
                (_, EffectScale::Hazard) => [
                    slope,
                    slope.zip(shape).map(|(b, shape)| -1.0 / shape * b + 0.0),
                ],
                (_, EffectScale::Time) => [
                    slope.zip(shape).map(|(b, shape)| -shape * b + 0.0),
                    slope.filter(|_| late.is_none()),
                ],
            };
            (name.to_owned(), ratios)
        };
        let mut coefficients = Vec::from_iter(slopes.map(both));
        // A column with no effect of its own stands in for a copy that has one, if a model lacks that.
        let is_null = |truths: &[Option<f64>; 2]| *truths == [Some(0.0); 2];
        for family in self.covariates.families(&derived) {
            let members =
                || (0..coefficients.len()).filter(|&at| family.contains(&&*coefficients[at].0));
            let (null, others): (Vec<usize>, Vec<usize>) =
                members().partition(|&at| is_null(&coefficients[at].1));
            if !others.is_empty() {
                null.into_iter()
                    .for_each(|at| coefficients[at].1 = [None; 2]);
            }
        }
        coefficients
    }
}
