//! True values that a study states: formulas, population means, and means of each sample.

use survlab_core::{Frame, stats};

use crate::population::{Moments, Worlds};
use crate::source::{BLOCK_ROWS, LATTICES, MOST_UNDEFINED, TOLERANCE};
use crate::{DesignError, Drawn, Intervention, Mean, Population, Source, Term};

/// The lattices double until each mean meets the tolerance, or they hold this many rows.
const MOST_ROWS: usize = 1 << 21;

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
    /// The estimand.
    pub name: String,
    /// Its value; NaN if it differs between samples, or is stated to be `NA`.
    pub value: f64,
    /// The standard error of a value that was computed from the population.
    pub error: Option<f64>,
}

/// Named truths, in order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Truths(pub Vec<(String, Truth)>);

impl Truths {
    /// Tries every formula on a few subjects, and gives the truths that need no population.
    ///
    /// # Errors
    /// On a mistake in a formula.
    pub fn exact(&self, design: &dyn Population) -> Result<Vec<TrueValue>, DesignError> {
        let mut worlds =
            Worlds::new(|set: &Intervention| design.population(&mut Source::lattice(), 64, set));
        let exact = self.values(1, |_, truth| {
            if let Truth::Population(mean) = truth {
                worlds.moments(mean, false)?;
            }
            Ok(vec![f64::NAN])
        })?;
        Ok(self.named(exact, false))
    }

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
        let sums = lattice_sums(&means, design)?;
        let mut next = sums.iter().zip(&means);
        let values = self.values(1 + LATTICES, |_, truth| {
            let Some((sums, mean)) = matches!(truth, Truth::Population(_))
                .then(|| next.next())
                .flatten()
            else {
                return Ok(vec![f64::NAN; 1 + LATTICES]);
            };
            let values = Vec::from_iter([pooled(sums)].iter().chain(sums).map(|it| it.mean()));
            mean.of.require(
                &values,
                f64::is_finite,
                "too few subjects have a `weight` above 0",
            )?;
            Ok(values)
        })?;
        Ok(self.named(values, true))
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
            Truth::PerSample(mean) => Ok(vec![worlds.moments(mean, false)?.mean()]),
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

    /// From each truth's value, followed by those on each lattice if there are any.
    fn named(&self, values: Vec<Vec<f64>>, has_lattices: bool) -> Vec<TrueValue> {
        let named = |((name, truth), values): (&(String, Truth), Vec<f64>)| {
            let is_stated =
                matches!(truth, Truth::Formula(it) if it.formula.names().next().is_none());
            TrueValue {
                name: name.clone(),
                value: values[0],
                error: (has_lattices && !is_stated)
                    .then(|| error(&values[1..]))
                    .filter(|it| !it.is_nan()),
            }
        };
        self.0.iter().zip(values).map(named).collect()
    }
}

/// For each of `means`, its sums on each lattice.
fn lattice_sums(
    means: &[&Mean],
    design: &dyn Population,
) -> Result<Vec<[Moments; LATTICES]>, DesignError> {
    let mut sums = vec![[Moments::default(); LATTICES]; means.len()];
    let is_precise = |sums: &[Moments; LATTICES]| {
        let all = pooled(sums);
        error(&sums.map(Moments::mean)) <= TOLERANCE * all.sd() + 1e-12 * all.mean().abs()
    };
    let (mut blocks, mut undefined) = (0..1, 0);
    while !means.is_empty() {
        for (lattice, block) in
            (0..LATTICES).flat_map(|it| blocks.clone().map(move |block| (it, block)))
        {
            let source = Source::shifted_lattice(lattice, block * BLOCK_ROWS);
            let mut worlds = Worlds::new(|set: &Intervention| {
                design.population(&mut source.clone(), BLOCK_ROWS, set)
            });
            match means
                .iter()
                .map(|mean| worlds.moments(mean, false))
                .collect::<Result<Vec<_>, _>>()
            {
                Ok(own) => sums
                    .iter_mut()
                    .zip(own)
                    .for_each(|(sums, own)| sums[lattice] += own),
                Err(_) if block > 0 && undefined < MOST_UNDEFINED => undefined += 1,
                Err(error) => return Err(error),
            }
        }
        blocks = blocks.end..2 * blocks.end;
        if blocks.end * BLOCK_ROWS * LATTICES > MOST_ROWS || sums.iter().all(is_precise) {
            break;
        }
    }
    Ok(sums)
}

fn pooled(sums: &[Moments]) -> Moments {
    let mut all = Moments::default();
    sums.iter().for_each(|&own| all += own);
    all
}

/// The standard error of the mean of independent `values`.
fn error(values: &[f64]) -> f64 {
    stats::sd(values) / (values.len() as f64).sqrt()
}
