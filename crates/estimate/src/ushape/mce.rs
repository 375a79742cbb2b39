//! The maximum C-index estimator.

use survlab_core::sample::UShapeSample;
use survlab_core::{Estimate, Failure, StreamKey};

use super::bootstrap::{self, Interval, Resampling};
use super::evolution::{Member, Objective, Search};
use super::scan::range;
use super::terms::{STEEPEST, Terms};
use super::two_line::TwoLine;
use super::{Bandwidth, Index, Questions, RiskCurve, Screen, bulk_rows, identifiable, supports};
use crate::survival::Concordance;

const MEMBERS_PER_PARAMETER: usize = 10;
/// The length of each walk along the flat top of C.
const WALK: usize = 500;

/// Options of [`Mce::fit`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MceOptions {
    /// The kind of search.
    pub search: Search,
    /// How many independent searches to run. The best is kept.
    pub searches: usize,
    /// Whether to find [`Mce::flat_top`].
    pub flat_top: bool,
    /// The bandwidth of the risk curve.
    pub bandwidth: Bandwidth,
    /// The number of bootstrap resamples; 0 for no intervals.
    pub resamples: usize,
    /// The kind of interval for critical points and their differences.
    pub interval: Interval,
}

impl Default for MceOptions {
    fn default() -> Self {
        Self {
            search: Search::default(),
            searches: 1,
            flat_top: false,
            bandwidth: Bandwidth::default(),
            resamples: 0,
            interval: Interval::default(),
        }
    }
}

/// The index with the largest concordance that the search found, and what follows from it.
#[derive(Clone, Debug, PartialEq)]
pub struct Mce {
    /// The fitted index.
    pub index: Index,
    /// Its concordance in the sample.
    pub c_index: f64,
    /// The critical points and their differences, the parameters, then survival and the
    /// region's ends if they were asked for. They stand whatever the screens say.
    pub estimates: Vec<Estimate>,
    /// For each group, whether the data support a U shape.
    pub screens: Vec<Screen>,
    /// The two-line Cox fit, from which the search began.
    pub two_line: Index,
    /// For each group, the range of the critical point over the searches.
    pub search_spread: Vec<(f64, f64)>,
    /// For each group, a range of critical points whose C is no lower than the fit's, if asked
    /// for. It is wide when the biomarker and all covariates are discrete.
    pub flat_top: Vec<(f64, f64)>,
    /// How the bootstrap went.
    pub resampling: Resampling,
}

impl Mce {
    /// Fits the index and answers `questions`. The result depends on `key`, not on threads.
    ///
    /// C counts every subject. The start, the screens and the risk curve use the [`bulk_rows`].
    ///
    /// # Errors
    /// If the biomarker has fewer than three values, no pair of subjects is comparable, a
    /// subgroup has no subjects or no events, or a covariate is constant or collinear. A time
    /// beyond follow-up is no error: its estimates are unavailable, with the reason.
    pub fn fit(
        sample: &UShapeSample,
        questions: &Questions,
        options: &MceOptions,
        key: StreamKey,
    ) -> Result<Self, Failure> {
        let concordance = Concordance::new(&sample.outcomes)?;
        identifiable::check(sample)?;
        let bulk_rows = bulk_rows(sample);
        let bulk = sample.select(&bulk_rows);
        let start = TwoLine::fit(&bulk)?;
        let mut objective = Objective::new(&sample.subjects, concordance, &bulk.subjects);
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
        let mut found: Vec<Member> = (0..options.searches.max(1)).map(search).collect();
        found.sort_by(|a, b| b.c_index.total_cmp(&a.c_index));
        let best = &found[0];

        let critical = |terms: &Terms, point: &[f64], group: usize| {
            terms.index(point).critical_points(&questions.at)[group]
        };
        let (mut search_spread, mut flat_top) = (Vec::new(), Vec::new());
        for group in 0..sample.subjects.groups() {
            let points = found
                .iter()
                .map(|found| critical(&objective.terms, &found.point, group));
            search_spread.push(range(&points.collect::<Vec<_>>()));
            if options.flat_top {
                let mut stream = key.child("flat top").index(group as u64).stream();
                let around = start.population(&best.point, WALK, &mut stream);
                let ends = [-1.0, 1.0].map(|sign| {
                    let height =
                        |terms: &Terms, point: &[f64]| sign * critical(terms, point, group);
                    sign * objective.farthest(best, &around, height, &mut stream)
                });
                flat_top.push(ends.into());
            }
        }

        let index = objective.terms.index(&best.point);
        let mut fit = Self {
            estimates: answer(&index, &bulk, questions, options),
            screens: Screen::of(&bulk, &index),
            index,
            c_index: best.c_index,
            two_line: start.index(),
            search_spread,
            flat_top,
            resampling: Resampling::default(),
        };
        let refit = bootstrap::Refit {
            sample,
            bulk_rows: &bulk_rows,
            typical: &bulk.subjects,
            questions,
            options,
            start: &start,
            estimate: &best.point,
        };
        fit.resampling = refit.add_intervals(&fit.index, &mut fit.estimates, key.child("resample"));
        Ok(fit)
    }

    /// The estimate called `name`.
    pub fn estimate(&self, name: &str) -> Option<&Estimate> {
        self.estimates.iter().find(|estimate| estimate.name == name)
    }

    /// Whether a group's b₁ is at 1/100 or 100, the bounds of the search: one arm is then flat
    /// or absent, and the data only bound the critical point.
    pub fn at_bound(&self, group: usize) -> bool {
        let slope = self.index.groups[group].right_slope;
        slope.max(1.0 / slope) > 0.99 * STEEPEST
    }
}

/// Every estimate that follows from `index` on these data, always in the same order.
pub(super) fn answer(
    index: &Index,
    UShapeSample { outcomes, subjects }: &UShapeSample,
    questions: &Questions,
    options: &MceOptions,
) -> Vec<Estimate> {
    let mut estimates = questions.critical_points(&index.critical_points(&questions.at));
    estimates.extend(index.parameters(subjects));
    let curve = |time| RiskCurve::new(outcomes, &index.values(subjects), options.bandwidth, time);
    if let Some(curve) = questions.survival_time.map(curve) {
        for (group, level) in index.values(&questions.at).into_iter().enumerate() {
            let survival = curve.as_ref().map(|curve| 1.0 - curve.risk(level));
            estimates.push(questions.survival(group, survival.map_err(Failure::clone)));
        }
    }
    if let Some(limit) = questions.region {
        let level = curve(limit.time).map(|curve| curve.highest_level(limit.risk));
        for (group, (vee, support)) in index
            .vees(&questions.at)
            .zip(supports(subjects))
            .enumerate()
        {
            let ends = level.clone().map(|level| vee.below(level?));
            estimates.extend(questions.region(group, ends, support));
        }
    }
    estimates
}
