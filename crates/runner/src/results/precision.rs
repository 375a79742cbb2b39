//! How many replications a scenario needs.

use rayon::prelude::*;
use survlab_core::summary::{Figure, Measure};

use super::cell::{Cell, KEPT_BYTES, estimand_groups};
use super::rare::with_rare_outcomes;
use crate::performance::{Records, Series};
use crate::store::{Chunks, Holdings};
use crate::{Error, Plan, Ranges, Target};

/// A run goes at once to the first number's share of the replications that a Monte Carlo SE
/// predicts, but multiplies its replications by at most the second. Fits past the stop would be
/// wasted.
const LEAP: (f64, f64) = (0.7, 4.0);

/// How many replications a scenario is known to need, and is likely to need.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Need {
    /// The fixed count, or else the first stop that reaches the precision or is not yet stored.
    pub known: u32,
    /// A count that the scenario is unlikely to stop before, which spares a run the rounds up to
    /// it.
    pub likely: u32,
}

/// The replications that a scenario needs. The stops before `least` are known to fall short.
pub(crate) fn need(
    plan: &Plan,
    chunks: &Chunks,
    scenario: usize,
    least: u32,
    go_on: &dyn Fn() -> Result<(), Error>,
) -> Result<Need, Error> {
    let (target, most) = (&plan.target, plan.target.replications);
    let exactly = |known| Need {
        known,
        likely: known,
    };
    if target.precision.is_empty() || least == most {
        return Ok(exactly(most));
    }
    let (holdings, held) = survey(plan, chunks, scenario, most)?;
    let from_start = held.ranges().next().filter(|run| run.start == 0);
    let stored = from_start.map_or(0, |run| run.end);
    let mut stops = Vec::from_iter(target.stops().filter(|it| (least..=stored).contains(it)));
    let reps = Vec::from_iter(0..stops.last().copied().unwrap_or(0));
    // How many times `reps` the figures that fall short at the last stop foretell.
    let mut shortfall = 0.0;
    for method in 0..holdings.len() {
        if stops.is_empty() {
            break;
        }
        let compared = [method].into_iter().chain(plan.reference_of(method));
        let cells = compared
            .map(|it| Cell::open(plan, (scenario, it), &holdings[it], &reps, KEPT_BYTES / 8));
        let cells: Vec<_> = cells.collect::<Result<_, _>>()?;
        for names in estimand_groups(&cells[..1], reps.len()) {
            go_on()?;
            let series = cells.iter().map(|cell| cell.series(&names, &reps));
            let series: Vec<_> = series.collect::<Result<_, _>>()?;
            for own in &series[0] {
                let reference = series.get(1).and_then(|all| own.rival_in(all));
                stops.retain(|&count| {
                    let first = |it: &Series| it.records.head(count as usize);
                    let (records, theirs) = (first(own), reference.map(first));
                    let figures =
                        |records: &Records,
                         theirs: Option<&Records>,
                         is_wanted: &dyn Fn(Measure) -> bool| {
                            let measured = |records| own.measured(records, plan.outline.alpha);
                            measured(records).figures(theirs.map(measured).as_ref(), is_wanted)
                        };
                    let is_met_despite_rare_outcomes = |measure| {
                        let extended = with_rare_outcomes(measure, &records, theirs.as_ref());
                        extended.is_none_or(|(records, theirs)| {
                            let cautious =
                                figures(&records, theirs.as_ref(), &|other| other == measure);
                            cautious.iter().all(|figure| target.is_met_by(figure))
                        })
                    };
                    let is_bounded = |measure| target.precision.iter().any(|it| it.0 == measure);
                    let mut short = figures(&records, theirs.as_ref(), &is_bounded);
                    short.retain(|figure| {
                        !(target.is_met_by(figure) && is_met_despite_rare_outcomes(figure.measure))
                    });
                    if count as usize == reps.len() {
                        shortfall = short
                            .iter()
                            .map(|it| foretold(target, it))
                            .fold(shortfall, f64::max);
                    }
                    short.is_empty()
                });
            }
        }
    }
    if let Some(&stop) = stops.first() {
        return Ok(exactly(stop));
    }
    let known = target.stops().find(|&it| it > stored).unwrap_or(most);
    let leap = reps.len() as f64 * (LEAP.0 * shortfall).min(LEAP.1);
    let likely = target
        .stops()
        .take_while(|&it| f64::from(it) <= leap)
        .last();
    Ok(Need {
        known,
        likely: known.max(likely.unwrap_or(0)),
    })
}

/// What each method holds of a scenario's first `count` replications, and those that all hold.
pub(super) fn survey<'a>(
    plan: &Plan,
    chunks: &'a Chunks,
    scenario: usize,
    count: u32,
) -> Result<(Vec<Holdings<'a>>, Ranges), Error> {
    let wanted = Ranges::from(0..count);
    let holdings = plan.cells[scenario]
        .par_iter()
        .map(|&it| chunks.survey(it, &wanted));
    let holdings: Vec<_> = holdings.collect::<Result<_, _>>()?;
    let held = holdings.iter().fold(wanted, |all, it| all.within(&it.held));
    Ok((holdings, held))
}

/// The factor by which the replications must grow for `figure` to reach its precision.
fn foretold(target: &Target, figure: &Figure) -> f64 {
    let bound = target.precision.iter().find(|it| it.0 == figure.measure);
    let ratio = bound
        .zip(figure.mcse)
        .map_or(0.0, |(bound, mcse)| mcse / bound.1);
    ratio * ratio
}
