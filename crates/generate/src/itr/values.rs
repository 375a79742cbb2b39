//! The true value E[min(T, τ)] of any rule, by quadrature.
//!
//! One large population gives the value with no one treated, and what treatment adds where it
//! helps and takes where it harms. A rule's decisions on a few judged subjects give only the
//! share of each that it brings about, so the truths of all rules agree with one another.

use survlab_core::{Covariates, stats};

use super::ItrModel;
use crate::source::{BLOCK_ROWS, LATTICES, MOST_UNDEFINED, TOLERANCE};
use crate::{DesignError, Source};

/// The number of subjects on whom a rule's decisions are judged.
const JUDGED_ROWS: usize = 4096;

/// The number of errors over which each judged subject's gain is averaged. With a contrast a few
/// suffice, since each gives the gain its sign.
const ERRORS: usize = 16;
const ERRORS_WITHOUT_CONTRAST: usize = 512;

/// The lattices double until they meet the tolerance, or hold the most rows or covariate values.
const MOST_ROWS: usize = 1 << 21;
const MOST_CELLS: usize = 1 << 25;

/// The values of the two trivial rules, and the means to find any other's.
#[derive(Clone, Debug)]
pub struct TrueValues {
    /// Subjects who stand for the population.
    pub judged: Covariates,
    /// What treatment adds to each one's restricted mean.
    pub gains: Vec<f64>,
    /// The larger standard error of the values with everyone and with no one treated.
    pub error: f64,
    /// The further numerical error from judging a rule on few subjects: the root mean squared error
    /// of the values of the rules that treat above the mean of one covariate.
    pub rule_error: f64,
    treat_none: f64,
    benefit: Effect,
    harm: Effect,
}

/// The benefit, or the harm, that treatment does to the restricted mean.
#[derive(Clone, Debug)]
struct Effect {
    /// The effect's mean in the population.
    mean: f64,
    /// The effect's size in each judged subject.
    sizes: Vec<f64>,
}

impl Effect {
    /// The part of the effect that these decisions bring about, which is exactly all of it if they
    /// treat everyone.
    fn under(&self, treats: &[bool]) -> f64 {
        let (mut part, mut whole) = (0.0, 0.0);
        for (size, &treats) in self.sizes.iter().zip(treats) {
            part += f64::from(treats) * size;
            whole += size;
        }
        if whole == 0.0 {
            // The effect is too rare for any judged subject to have it.
            part = treats.iter().filter(|&&it| it).count() as f64;
            whole = treats.len() as f64;
        }
        self.mean * (part / whole)
    }
}

impl TrueValues {
    /// The values at the horizon τ, where to treat is to give `arm` in place of arm 0. Unless `is_precise`,
    /// the population keeps its least size, which is enough for regret.
    ///
    /// # Errors
    /// If a formula is undefined for some subject.
    pub fn new(
        model: &ItrModel,
        arm: u8,
        horizon: f64,
        is_precise: bool,
    ) -> Result<Self, DesignError> {
        let mut lattice = Source::kronecker(None, 0);
        let judged = Covariates::from(&model.covariates.draw(&mut lattice, JUDGED_ROWS)?);
        let gains = gains(model, &lattice, &judged, arm, horizon)?;

        let cuts: Vec<f64> = judged.columns().iter().map(|it| stats::mean(it)).collect();
        let population = Population::new(model, arm, horizon, &cuts, is_precise)?;
        let effect = |sign: f64, mean: f64| Effect {
            mean,
            sizes: gains.iter().map(|gain| (sign * gain).max(0.0)).collect(),
        };
        let mut means = [
            population.mean(|it| it.benefit),
            population.mean(|it| it.harm),
        ];
        if model.contrasts().is_empty() {
            // One subject may gain with some errors and lose with others, so the population gives
            // only the difference of the two. The judged subjects say how it comes about.
            let judged = [1.0, -1.0].map(|sign| stats::mean(&effect(sign, 0.0).sizes));
            let miss = (means[0] - means[1]) - (judged[0] - judged[1]);
            let stretch = miss / (judged[0] + judged[1]).max(f64::MIN_POSITIVE);
            means = [judged[0] * (1.0 + stretch), judged[1] * (1.0 - stretch)];
        }
        let mut values = Self {
            error: population.error(),
            rule_error: 0.0,
            treat_none: population.mean(|it| it.control),
            benefit: effect(1.0, means[0]),
            harm: effect(-1.0, means[1]),
            gains,
            judged,
        };
        let squared_error = |(at, column): (usize, &Vec<f64>)| {
            let treats = Vec::from_iter(column.iter().map(|&x| x > cuts[at]));
            let error = values.value(&treats) - population.mean(|it| it.control + it.above[at]);
            error * error / cuts.len() as f64
        };
        let columns = values.judged.columns().iter().enumerate();
        values.rule_error = columns.map(squared_error).sum::<f64>().sqrt();
        Ok(values)
    }

    /// The value with everyone treated.
    pub fn treat_all(&self) -> f64 {
        self.treat_none + self.gain_of_all()
    }

    /// The value of treating everyone minus that of treating no one.
    pub(super) fn gain_of_all(&self) -> f64 {
        self.benefit.mean - self.harm.mean
    }

    /// The value with no one treated.
    pub fn treat_none(&self) -> f64 {
        self.treat_none
    }

    /// The value of a rule, given whether it treats each judged subject.
    pub fn value(&self, treats: &[bool]) -> f64 {
        self.treat_none + self.gain(treats)
    }

    /// A rule's value minus that of treating no one, given whether it treats each judged subject.
    pub(super) fn gain(&self, treats: &[bool]) -> f64 {
        self.benefit.under(treats) - self.harm.under(treats)
    }

    /// A rule's regret: its loss of value against the optimal rule.
    pub fn regret(&self, treats: &[bool]) -> f64 {
        self.benefit.mean - self.benefit.under(treats) + self.harm.under(treats)
    }
}

/// The mean gain of each of `judged`, over errors from the `lattice`.
fn gains(
    model: &ItrModel,
    lattice: &Source,
    judged: &Covariates,
    arm: u8,
    horizon: f64,
) -> Result<Vec<f64>, DesignError> {
    let errors = match model.contrasts() {
        [] => ERRORS_WITHOUT_CONTRAST,
        _ => ERRORS,
    };
    let mut gains = Vec::new();
    for rows in Vec::from_iter(0..judged.rows()).chunks(JUDGED_ROWS * ERRORS / errors) {
        let repeated = Vec::from_iter(
            rows.iter()
                .flat_map(|&row| std::iter::repeat_n(row, errors)),
        );
        let repeated = judged.select(&repeated).to_frame();
        let [without, with] =
            model.restricted_times(&mut lattice.clone(), &repeated, arm, horizon)?;
        let pairs = with.chunks(errors).zip(without.chunks(errors));
        gains.extend(pairs.map(|(with, without)| stats::mean(with) - stats::mean(without)));
    }
    Ok(gains)
}

/// Sums over the subjects of one lattice.
#[derive(Clone, Default)]
struct Sums {
    blocks: usize,
    undefined: usize,
    control: f64,
    /// The sum of squares of min(T, τ) in both arms.
    squares: f64,
    benefit: f64,
    harm: f64,
    /// For each covariate, the gains of those above its cut.
    above: Vec<f64>,
}

impl Sums {
    fn add_block(
        &mut self,
        model: &ItrModel,
        arm: u8,
        horizon: f64,
        cuts: &[f64],
        lattice: usize,
    ) -> Result<(), DesignError> {
        let skipped = (self.blocks + self.undefined) * BLOCK_ROWS;
        let mut source = Source::kronecker(Some(lattice), skipped);
        let subjects = model.covariates.draw(&mut source, BLOCK_ROWS)?;
        let [control, treated] = model.restricted_times(&mut source, &subjects, arm, horizon)?;
        let gains = Vec::from_iter(treated.iter().zip(&control).map(|(a, b)| a - b));
        self.blocks += 1;
        self.control += control.iter().sum::<f64>();
        self.squares += control.iter().chain(&treated).map(|t| t * t).sum::<f64>();
        self.benefit += gains.iter().map(|gain| gain.max(0.0)).sum::<f64>();
        self.harm += gains.iter().map(|gain| (-gain).max(0.0)).sum::<f64>();
        self.above.resize(cuts.len(), 0.0);
        for (at, column) in Covariates::from(&subjects).columns().iter().enumerate() {
            let if_above = |(&x, gain): (&f64, &f64)| f64::from(x > cuts[at]) * gain;
            self.above[at] += column.iter().zip(&gains).map(if_above).sum::<f64>();
        }
        Ok(())
    }

    fn treated(&self) -> f64 {
        self.control + self.benefit - self.harm
    }
}

struct Population(Vec<Sums>);

impl Population {
    fn new(
        model: &ItrModel,
        arm: u8,
        horizon: f64,
        cuts: &[f64],
        is_precise: bool,
    ) -> Result<Self, DesignError> {
        let mut population = Self(vec![Sums::default(); LATTICES]);
        let most_rows = MOST_ROWS.min(MOST_CELLS / cuts.len().max(1));
        let mut blocks = 1;
        loop {
            for (index, sums) in population.0.iter_mut().enumerate() {
                while sums.blocks < blocks {
                    match sums.add_block(model, arm, horizon, cuts, index) {
                        Ok(()) => {}
                        Err(_) if sums.undefined < MOST_UNDEFINED => sums.undefined += 1,
                        Err(error) => return Err(error),
                    }
                }
            }
            blocks *= 2;
            let is_full = blocks * BLOCK_ROWS * LATTICES > most_rows;
            if !is_precise || is_full || population.error() <= TOLERANCE * population.sd() {
                return Ok(population);
            }
        }
    }

    fn means(&self, sum: impl Fn(&Sums) -> f64) -> Vec<f64> {
        let mean = |sums: &Sums| sum(sums) / (sums.blocks * BLOCK_ROWS) as f64;
        self.0.iter().map(mean).collect()
    }

    fn mean(&self, sum: impl Fn(&Sums) -> f64) -> f64 {
        stats::mean(&self.means(sum))
    }

    /// The SD of min(T, τ) in an even trial.
    fn sd(&self) -> f64 {
        let mean = self.mean(|it| it.control + it.treated()) / 2.0;
        let variance = self.mean(|it| it.squares) / 2.0 - mean * mean;
        variance.max(0.0).sqrt()
    }

    fn error(&self) -> f64 {
        let spreads = [self.means(|it| it.control), self.means(Sums::treated)];
        let [control, treated] = spreads.map(|means| stats::sd(&means));
        control.max(treated) / (LATTICES as f64).sqrt()
    }
}
