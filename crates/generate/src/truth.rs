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
    /// The standard error of a value that is not exact.
    pub error: Option<f64>,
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
        let named = |((name, _), values): (&(String, Truth), Vec<f64>)| TrueValue {
            name: name.clone(),
            value: values[0],
            error: Some(error(&values[1..])).filter(|&it| it > 1e-12 * values[0].abs()),
        };
        Ok(self.0.iter().zip(values).map(named).collect())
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
                worlds.moments(mean, true)?;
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
