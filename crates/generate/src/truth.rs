//! True values that a study states: formulas, population means, and means of each sample.

use survlab_core::{Frame, stats};

use crate::population::Worlds;
use crate::source::{BLOCK_ROWS, LATTICES, MOST_UNDEFINED, TOLERANCE};
use crate::tally::{Summary, Tally};
use crate::{DesignError, Drawn, Intervention, Mean, Population, Source, Term};

/// The lattices double until each mean meets the tolerance, or they hold this many rows.
const MOST_ROWS: usize = 1 << 21;
/// Hazard ratios keep their subjects in memory, at 16 bytes each. The lattices stop short of this
/// many in all.
const MOST_KEPT_SUBJECTS: usize = 1 << 24;
/// The tolerance as a share of the formula's mean absolute value, which is the stricter one for a
/// formula that is rarely above 0.
const RELATIVE_TOLERANCE: f64 = 0.0025;
/// An error above this share of the formula's mean absolute value is large.
const LARGE_ERROR: f64 = 0.01;

/// How the true value of an estimand is found.
#[derive(Clone, Debug, PartialEq)]
pub enum Truth {
    /// By a formula, which may use the truths before it.
    Formula(Term),
    /// As a mean over the population.
    Population(Mean),
    /// As a mean over each sample's own subjects.
    PerSample(Mean),
}

/// A truth that is the same for every sample.
#[derive(Clone, Debug, PartialEq)]
pub struct TrueValue {
    /// The name of the estimand.
    pub name: String,
    /// The true value; NaN if it differs between samples, or is stated to be `NA`.
    pub value: f64,
    /// The numerical error of a value that is not exact, as a standard error.
    pub error: Option<f64>,
    /// Whether the numerical error is large, as it is for a rare outcome or a heavy-tailed formula.
    pub is_imprecise: bool,
}

/// Named truths, in order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Truths(pub Vec<(String, Truth)>);

impl Truths {
    /// Every truth that is the same for all samples. Means are taken over several randomly
    /// shifted lattices, whose spread gives their errors.
    ///
    /// # Errors
    /// If a formula has no mean, or no subject has any weight.
    pub fn computed(&self, design: &dyn Population) -> Result<Vec<TrueValue>, DesignError> {
        let means = Vec::from_iter(self.0.iter().filter_map(|it| match &it.1 {
            Truth::Population(mean) => Some(mean),
            _ => None,
        }));
        self.try_on_a_few(design)?;
        let summaries = summaries(&means, design)?;
        // Each truth is worked out from the means as they are, then with each lattice left out, and
        // then with each mean moved by its resolution. So a formula inherits their errors.
        let rows = 1 + LATTICES + means.len();
        let (mut next, mut sizes) = (0, vec![f64::INFINITY; self.0.len()]);
        let values = self.values(rows, |at, truth| {
            let mut values = vec![f64::NAN; rows];
            if let Truth::Population(mean) = truth {
                let summary = &summaries[next];
                mean.check(summary.value)?;
                values.fill(summary.value);
                values[1..=LATTICES].copy_from_slice(&summary.without_each);
                values[1 + LATTICES + next] += summary.resolution;
                (next, sizes[at]) = (next + 1, summary.size);
            }
            Ok(values)
        })?;
        let named = |(at, values): (usize, &Vec<f64>)| {
            let (without_each, moved) = values[1..].split_at(LATTICES);
            let error = error(without_each, moved.iter().map(|moved| moved - values[0]));
            let error = Some(error).filter(|&error| error > 1e-12 * values[0].abs());
            TrueValue {
                name: self.0[at].0.clone(),
                value: values[0],
                error,
                is_imprecise: error.is_some_and(|error| error > LARGE_ERROR * sizes[at]),
            }
        };
        Ok(values.iter().enumerate().map(named).collect())
    }

    /// Finds the mistakes in the means of samples, if the design can show some subjects.
    fn try_on_a_few(&self, design: &dyn Population) -> Result<(), DesignError> {
        let draw = |set: &Intervention| design.population(&mut Source::lattice(), 64, set);
        let mut worlds = Worlds::new(draw);
        for (_, truth) in &self.0 {
            if let Truth::PerSample(mean) = truth
                && mean.event.is_none()
                && draw(&Intervention::default()).is_ok()
            {
                worlds.contribution(mean, true)?;
            }
        }
        Ok(())
    }

    /// Whether any truth differs between samples.
    pub fn vary(&self) -> bool {
        self.0.iter().any(|it| matches!(it.1, Truth::PerSample(_)))
    }

    /// The value of each truth for the sample that `draw` gives, from those that are `fixed`.
    ///
    /// # Errors
    /// If a formula has no mean in that sample.
    pub fn of_sample(
        &self,
        fixed: &[TrueValue],
        draw: impl Fn(&Intervention) -> Result<Frame, DesignError>,
    ) -> Result<Vec<f64>, DesignError> {
        let mut worlds = Worlds::new(|set: &Intervention| draw(set).map(Drawn::from));
        let values = self.values(1, |at, truth| match truth {
            Truth::PerSample(mean) => {
                let mut tally = Tally::default();
                tally.add(0, worlds.contribution(mean, false)?);
                let value = tally.summary().value;
                if mean.event.is_some() {
                    mean.check(value)?;
                }
                Ok(vec![value])
            }
            _ => Ok(vec![fixed[at].value]),
        })?;
        Ok(values.concat())
    }

    /// A column of `rows` values for each truth: `mean` gives those of the means.
    fn values<'a>(
        &'a self,
        rows: usize,
        mut mean: impl FnMut(usize, &'a Truth) -> Result<Vec<f64>, DesignError>,
    ) -> Result<Vec<Vec<f64>>, DesignError> {
        let (mut known, mut all) = (Frame::new(rows), Vec::new());
        for (at, (name, truth)) in self.0.iter().enumerate() {
            let values = match truth {
                Truth::Formula(term)
                    if term.formula.names().next().is_none() && !term.formula.says_missing() =>
                {
                    term.evaluate(&known)?
                }
                Truth::Formula(term) => term.evaluate_any(&known)?,
                _ => mean(at, truth)?,
            };
            known.set(name, values.clone());
            all.push(values);
        }
        Ok(all)
    }
}

/// Each of `means` over lattices that double until all of them are precise.
fn summaries(means: &[&Mean], design: &dyn Population) -> Result<Vec<Summary>, DesignError> {
    if means.is_empty() {
        return Ok(Vec::new());
    }
    let mut tallies = vec![Tally::default(); means.len()];
    let (mut blocks, mut undefined) = (0..1, 0);
    loop {
        for (lattice, block) in
            (0..LATTICES).flat_map(|lattice| blocks.clone().map(move |block| (lattice, block)))
        {
            let source = Source::shifted_lattice(lattice, block * BLOCK_ROWS);
            let mut worlds = Worlds::new(|set: &Intervention| {
                design.population(&mut source.clone(), BLOCK_ROWS, set)
            });
            let contributions = means.iter().map(|mean| worlds.contribution(mean, false));
            match contributions.collect::<Result<Vec<_>, _>>() {
                Ok(own) => (tallies.iter_mut().zip(own)).for_each(|(tally, own)| {
                    tally.add(lattice, own);
                }),
                Err(_) if block > 0 && undefined < MOST_UNDEFINED => undefined += 1,
                Err(error) => return Err(error),
            }
        }
        let mut summaries = Vec::from_iter(tallies.iter_mut().map(Tally::summary));
        for (summary, mean) in summaries.iter_mut().zip(means) {
            if mean.of.formula.names().next().is_none() {
                summary.resolution = 0.0;
            }
        }
        blocks = blocks.end..2 * blocks.end;
        let is_full = blocks.end * BLOCK_ROWS * LATTICES > MOST_ROWS
            || 2 * tallies.iter().map(Tally::kept_subjects).sum::<usize>() > MOST_KEPT_SUBJECTS;
        if is_full || summaries.iter().all(is_precise) {
            return Ok(summaries);
        }
    }
}

fn is_precise(summary: &Summary) -> bool {
    let tolerance = (TOLERANCE * summary.sd).min(RELATIVE_TOLERANCE * summary.size);
    let error = error(&summary.without_each, [summary.resolution]);
    error <= tolerance + 1e-12 * summary.value.abs()
}

/// The jackknife standard error from the values `without_each` lattice, together with some
/// `further` errors. What is undefined is left out: where one lattice holds all of a rare outcome,
/// the further errors are the large ones.
fn error(without_each: &[f64], further: impl IntoIterator<Item = f64>) -> f64 {
    let known = Vec::from_iter(
        without_each
            .iter()
            .copied()
            .filter(|value| value.is_finite()),
    );
    let count = known.len() as f64;
    let jackknife = stats::sd(&known) * (count - 1.0) / count.sqrt();
    let errors = further.into_iter().chain([jackknife]);
    let squares = errors
        .map(|error| error * error)
        .filter(|square| square.is_finite());
    squares.sum::<f64>().sqrt()
}
