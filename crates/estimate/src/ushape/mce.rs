//! The maximum C-index estimator.

use std::ops::Deref;

use survlab_core::options::Options;
use survlab_core::sample::UShapeSample;
use survlab_core::stats::range;
use survlab_core::{Failure, StreamKey};

use super::columns::{IndexColumns, STEEPEST};
use super::evolution::{Member, Objective};
use super::two_line::TwoLine;
use super::{
    Adjustment, Answers, Index, Questions, UShapeOptions, bootstrap, bulk_rows, identifiable,
};
use crate::survival::Concordance;

/// The flag of the parameters of a fit in which some group's slope is [at a bound](Mce::at_bound).
pub const AT_BOUND: &str = "b1 is at a bound of the search: one arm is flat or absent";

const MEMBERS_PER_PARAMETER: usize = 10;
/// The number of steps in each random walk among the indices that share the largest C.
const WALK: usize = 500;

/// The index with the largest concordance that the search found, and what follows from it.
#[derive(Clone, Debug, PartialEq)]
pub struct Mce {
    /// The fitted index.
    pub index: Index,
    /// The index's concordance in the sample.
    pub c_index: f64,
    /// The estimates. Their fields can be read as the fit's own.
    pub answers: Answers,
    /// The two-line Cox fit, from which the search began.
    pub two_line: Index,
    /// For each group, the range of the critical point over the searches.
    pub search_spread: Vec<(f64, f64)>,
    /// For each group, a range of critical points whose C is no lower than the fit's, if asked
    /// for. It is wide when the biomarker and all covariates are discrete.
    pub flat_top: Vec<(f64, f64)>,
}

impl Deref for Mce {
    type Target = Answers;

    fn deref(&self) -> &Answers {
        &self.answers
    }
}

impl Mce {
    /// Fits the index and answers `questions`. The result depends on `key`, not on threads.
    ///
    /// C counts every subject. The start, the screens and the risk curve use the [`bulk_rows`].
    ///
    /// # Errors
    /// If the biomarker has fewer than three values, no pair of subjects is comparable, a
    /// subgroup has no subjects or no events, or a covariate is constant or collinear, or entry is
    /// delayed. A time
    /// beyond follow-up is no error: its estimates are unavailable, with the reason.
    pub fn fit(
        sample: &UShapeSample,
        questions: &Questions,
        options: &UShapeOptions,
        key: StreamKey,
    ) -> Result<Self, Failure> {
        Self::search(sample, questions, options, false, key)
    }

    /// Fits as [`fit`](Self::fit) does, and also finds the [`flat_top`](Self::flat_top).
    ///
    /// # Errors
    /// As [`fit`](Self::fit).
    pub fn fit_with_flat_top(
        sample: &UShapeSample,
        questions: &Questions,
        options: &UShapeOptions,
        key: StreamKey,
    ) -> Result<Self, Failure> {
        Self::search(sample, questions, options, true, key)
    }

    fn search(
        sample: &UShapeSample,
        questions: &Questions,
        options: &UShapeOptions,
        walks: bool,
        key: StreamKey,
    ) -> Result<Self, Failure> {
        options.check()?;
        if sample.entry().is_some() || questions.risk_from.is_some() {
            return Err(Failure::new(
                "`mce` cannot allow for delayed entry; use `averaged`",
            ));
        }
        let concordance = Concordance::new(sample.outcomes())?;
        identifiable::check(sample)?;
        let bulk_rows = bulk_rows(sample);
        let bulk = sample.select(&bulk_rows);
        let start = TwoLine::fit(&bulk)?;
        let mut objective = Objective::new(sample.subjects(), concordance, bulk.subjects());
        let search = |number: usize| {
            let mut stream = key.child("search").index(number as u64).stream();
            let centre = start.point();
            let size = MEMBERS_PER_PARAMETER * centre.len();
            let population = start.population(&centre, size, &mut stream);
            objective.maximise(
                population,
                options.search,
                options.search.generations(),
                &mut stream,
            )
        };
        let mut found: Vec<Member> = (0..options.searches).map(search).collect();
        found.sort_by(|a, b| b.c_index.total_cmp(&a.c_index));
        let best = &found[0];

        let critical = |terms: &IndexColumns, point: &[f64], group: usize| {
            terms.index(point).critical_points(&questions.at)[group]
        };
        let (mut search_spread, mut flat_top) = (Vec::new(), Vec::new());
        for group in 0..sample.subjects().groups() {
            let points = found
                .iter()
                .map(|found| critical(&objective.terms, &found.point, group));
            search_spread.push(range(&points.collect::<Vec<_>>()));
            if walks {
                let mut stream = key.child("flat top").index(group as u64).stream();
                let around = start.population(&best.point, WALK, &mut stream);
                let ends = [-1.0, 1.0].map(|sign| {
                    let height =
                        |terms: &IndexColumns, point: &[f64]| sign * critical(terms, point, group);
                    sign * objective.farthest(best, &around, height, &mut stream)
                });
                flat_top.push(ends.into());
            }
        }

        let index = objective.terms.index(&best.point);
        let mut answers = Answers::new(
            &index,
            &bulk,
            &Adjustment::choose(&bulk),
            questions,
            options.bandwidth,
        );
        let refit = bootstrap::Refit {
            sample,
            bulk_rows: &bulk_rows,
            typical: bulk.subjects(),
            questions,
            options,
            start: &start,
            estimate: &best.point,
        };
        refit.add_intervals(&index, &mut answers, key);
        let mut fit = Self {
            index,
            c_index: best.c_index,
            answers,
            two_line: start.index(),
            search_spread,
            flat_top,
        };
        fit.flag_parameters_at_bound();
        Ok(fit)
    }

    /// Flags the parameters if a slope is at its bound. That distorts every parameter, since all
    /// share the index's scale, but the critical points and the risks remain valid.
    fn flag_parameters_at_bound(&mut self) {
        if (0..self.index.groups.len()).any(|group| self.at_bound(group)) {
            let Answers {
                estimates,
                parameters,
                ..
            } = &mut self.answers;
            for parameter in &mut estimates[parameters.clone()] {
                parameter.flag = Some(AT_BOUND.into());
            }
        }
    }

    /// Whether a group's b₁ is at 1/100 or 100, the bounds of the search: one arm is then flat
    /// or absent, and the data only bound the critical point.
    pub fn at_bound(&self, group: usize) -> bool {
        let slope = self.index.groups[group].right_slope;
        slope.max(1.0 / slope) > 0.99 * STEEPEST
    }
}
