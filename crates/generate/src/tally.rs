//! Gathers blocks of subjects into one mean or hazard ratio, with its numerical error.

use crate::marginal::Cohort;

/// The SD that stands for that of a log hazard ratio, whose SE from d events is about 2/√d.
const SD_OF_LOG_HAZARD_RATIO: f64 = 2.0;

/// One block of subjects' contribution to a [`Mean`](crate::Mean).
pub(crate) enum Contribution {
    Moments(Moments),
    Cohort(Cohort),
}

/// Weighted sums of a formula.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Moments {
    rows: f64,
    weight: f64,
    /// The sum of the formula, less any that is subtracted from it.
    differences: f64,
    /// The sums of the formula, its square and its absolute value. They are means of the two
    /// worlds if one is subtracted.
    values: f64,
    squares: f64,
    sizes: f64,
    /// The least and the greatest value in either world.
    range: Option<[f64; 2]>,
}

/// The contributions so far. Only one of its two kinds is in use.
#[derive(Clone, Default)]
pub(crate) struct Tally {
    by_lattice: Vec<Moments>,
    cohort: Cohort,
}

/// A mean or a log hazard ratio.
pub(crate) struct Summary {
    /// The mean or log hazard ratio; NaN if no one has any weight, or too few have events.
    pub value: f64,
    /// The value with each lattice left out in turn.
    pub without_each: Vec<f64>,
    /// How much one more subject could change the value. No error can be known to be less.
    pub resolution: f64,
    /// The SD of the formula between subjects.
    pub sd: f64,
    /// The mean of the formula's absolute value; 1 for a log hazard ratio.
    pub size: f64,
}

impl Moments {
    /// Adds a subject whose formula is `own`, from which `other` is subtracted if there is one.
    pub fn add(&mut self, weight: f64, own: f64, other: Option<f64>) {
        let second = other.unwrap_or(own);
        self.join(&Self {
            rows: 1.0,
            weight,
            differences: weight * (own - other.unwrap_or(0.0)),
            values: weight * (own + second) / 2.0,
            squares: weight * (own * own + second * second) / 2.0,
            sizes: weight * (own.abs() + second.abs()) / 2.0,
            range: Some([own.min(second), own.max(second)]),
        });
    }

    pub fn is_finite(&self) -> bool {
        self.differences.is_finite()
    }

    fn join(&mut self, other: &Self) {
        self.rows += other.rows;
        self.weight += other.weight;
        self.differences += other.differences;
        self.values += other.values;
        self.squares += other.squares;
        self.sizes += other.sizes;
        self.range = match (self.range, other.range) {
            (Some(own), Some(theirs)) => Some([own[0].min(theirs[0]), own[1].max(theirs[1])]),
            (own, theirs) => own.or(theirs),
        };
    }
}

impl Tally {
    /// Adds a block of the lattice with this number.
    pub fn add(&mut self, lattice: usize, contribution: Contribution) {
        if self.by_lattice.len() <= lattice {
            self.by_lattice.resize(lattice + 1, Moments::default());
        }
        match contribution {
            Contribution::Moments(moments) => self.by_lattice[lattice].join(&moments),
            Contribution::Cohort(mut block) => {
                for subject in &mut block.subjects {
                    subject.lattice = lattice as u8;
                }
                self.cohort.subjects.append(&mut block.subjects);
                self.cohort.allocation =
                    [0, 1].map(|world| self.cohort.allocation[world] + block.allocation[world]);
            }
        }
    }

    /// The number of subjects that the tally keeps in memory.
    pub fn kept_subjects(&self) -> usize {
        self.cohort.subjects.len()
    }

    pub fn summary(&mut self) -> Summary {
        match self.cohort.subjects.is_empty() {
            true => self.mean(),
            false => self.log_hazard_ratio(),
        }
    }

    fn mean(&self) -> Summary {
        let mut all = Moments::default();
        self.by_lattice.iter().for_each(|own| all.join(own));
        let without =
            |own: &Moments| (all.differences - own.differences) / (all.weight - own.weight);
        let mean = all.values / all.weight;
        // A formula that never varied may be the indicator of something rare.
        let spread = match all.range {
            Some([least, greatest]) if least < greatest => greatest - least,
            _ => 1.0,
        };
        Summary {
            value: all.differences / all.weight,
            without_each: self.by_lattice.iter().map(without).collect(),
            resolution: spread / all.rows,
            sd: (all.squares / all.weight - mean * mean).max(0.0).sqrt(),
            size: all.sizes / all.weight,
        }
    }

    fn log_hazard_ratio(&mut self) -> Summary {
        let lattices = self.by_lattice.len();
        let mut summary = Summary {
            value: f64::NAN,
            without_each: vec![f64::NAN; lattices],
            resolution: f64::NAN,
            sd: SD_OF_LOG_HAZARD_RATIO,
            size: 1.0,
        };
        if let Some(fit) = self.cohort.fit(lattices) {
            let rest = 1.0 - 1.0 / lattices as f64;
            let without = |influence: &f64| fit.value - influence / rest;
            summary.value = fit.value;
            summary.without_each = fit.influences.iter().map(without).collect();
            summary.resolution = 1.0 / fit.fewer_events as f64;
        }
        summary
    }
}
