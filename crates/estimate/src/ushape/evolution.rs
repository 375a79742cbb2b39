//! Differential evolution on the C-index, which is a step function of the parameters.

use rand::RngExt;
use survlab_core::sample::Subjects;
use survlab_core::{Stream, choice, open_uniform};

use super::columns::IndexColumns;
use crate::survival::{Band, Concordance};

/// The chance that a trial takes a coordinate from the mutant.
const CROSSOVER: f64 = 0.9;

choice! {
    /// How hard to look for the largest C. Neither search is sure to find it.
    Search {
        /// 60 generations, in which each member is drawn towards one of the best fifth.
        Quick = "quick",
        /// 150 generations, in which each trial starts from a random member.
        Thorough = "thorough",
    }
}

impl Search {
    pub(super) fn generations(self) -> usize {
        match self {
            Self::Quick => 60,
            Self::Thorough => 150,
        }
    }
}

/// C as a function of a point of the search.
pub(super) struct Objective {
    pub terms: IndexColumns,
    concordance: Concordance,
    coefficients: Vec<f64>,
    index: Vec<f64>,
    /// The band about the population, and the terms in its order.
    near: Option<(Band, IndexColumns)>,
}

/// A point of the search, with its C.
#[derive(Clone)]
pub(super) struct Member {
    pub point: Vec<f64>,
    pub c_index: f64,
}

impl Objective {
    /// The C-index of `subjects`. Columns are centred on `typical`, the subjects of the two-line
    /// fit.
    pub fn new(subjects: &Subjects, concordance: Concordance, typical: &Subjects) -> Self {
        let terms = IndexColumns::new(subjects, concordance.rows(), typical);
        Self {
            coefficients: vec![0.0; terms.columns.len()],
            index: vec![0.0; concordance.rows().len()],
            terms,
            concordance,
            near: None,
        }
    }

    /// C at `point`, which is first moved within its bounds.
    fn at(&mut self, point: &mut [f64]) -> f64 {
        self.terms.expand(point, &mut self.coefficients);
        let near = self.near.as_mut().and_then(|(band, terms)| {
            band.c_index(|index| terms.evaluate(&self.coefficients, index))
        });
        near.unwrap_or_else(|| {
            self.terms.evaluate(&self.coefficients, &mut self.index);
            self.concordance.count_ordered(&self.index).c_index()
        })
    }

    /// Prepares to count the pairs of points near the mean of `members`.
    fn expect(&mut self, members: &[Member]) {
        let mean = |j| members.iter().map(|it| it.point[j]).sum::<f64>() / members.len() as f64;
        let mut centre = Vec::from_iter((0..members[0].point.len()).map(mean));
        self.terms.expand(&mut centre, &mut self.coefficients);
        self.terms.evaluate(&self.coefficients, &mut self.index);
        self.near = self.concordance.band(&self.index).map(|band| {
            let terms = self.terms.select(&band.order);
            (band, terms)
        });
    }

    /// The best member after evolving `population`, which has at least four points.
    pub fn maximise(
        &mut self,
        population: Vec<Vec<f64>>,
        search: Search,
        generations: usize,
        stream: &mut Stream,
    ) -> Member {
        let scored = population.into_iter().map(|mut point| Member {
            c_index: self.at(&mut point),
            point,
        });
        let mut members: Vec<Member> = scored.collect();
        let best_first = |a: &Member, b: &Member| b.c_index.total_cmp(&a.c_index);
        let mut trial = members[0].point.clone();
        for generation in 0..generations {
            members.sort_by(best_first);
            // The population moves ever more slowly. This affects only the time.
            if generation.isqrt().pow(2) == generation {
                self.expect(&members[..members.len() / 2]);
            }
            for parent in 0..members.len() {
                propose(&members, parent, search, stream, &mut trial);
                let c_index = self.at(&mut trial);
                // Accepting ties lets members drift across the flat parts.
                if c_index >= members[parent].c_index {
                    std::mem::swap(&mut members[parent].point, &mut trial);
                    members[parent].c_index = c_index;
                }
            }
        }
        members.sort_by(best_first);
        members.swap_remove(0)
    }

    /// The largest `height` found among the points whose C is at least that of `best`, by a
    /// random walk towards and away from the points of `around`.
    pub fn farthest(
        &mut self,
        best: &Member,
        around: &[Vec<f64>],
        height: impl Fn(&IndexColumns, &[f64]) -> f64,
        stream: &mut Stream,
    ) -> f64 {
        let (mut point, mut trial) = (best.point.clone(), best.point.clone());
        let mut record = height(&self.terms, &point);
        for target in around {
            // The flat top may be of any size, so steps range over three powers of ten.
            let length = libm::exp10(-3.0 * open_uniform(stream));
            for length in [length, -length] {
                for (j, trial) in trial.iter_mut().enumerate() {
                    *trial = point[j] + length * (target[j] - best.point[j]);
                }
                let reached = height(&self.terms, &trial);
                if reached > record && self.at(&mut trial) >= best.c_index {
                    record = reached;
                    point.copy_from_slice(&trial);
                }
            }
        }
        record
    }
}

/// Writes a trial for `parent`. The members were best first at the start of the generation.
fn propose(
    members: &[Member],
    parent: usize,
    search: Search,
    stream: &mut Stream,
    trial: &mut [f64],
) {
    let mut chosen = [parent; 4];
    for slot in 1..chosen.len() {
        while chosen[..slot].contains(&chosen[slot]) {
            chosen[slot] = stream.random_range(0..members.len());
        }
    }
    let [own, first, second, third] = chosen.map(|member| &members[member].point);
    let leader = &members[stream.random_range(0..members.len().div_ceil(5))].point;
    let step = 0.4 + 0.5 * open_uniform(stream);
    let always = stream.random_range(0..trial.len());
    for (j, trial) in trial.iter_mut().enumerate() {
        let base = match search {
            Search::Quick => own[j] + step * (leader[j] - own[j]),
            Search::Thorough => third[j],
        };
        let crosses = j == always || open_uniform(stream) < CROSSOVER;
        *trial = if crosses {
            base + step * (first[j] - second[j])
        } else {
            own[j]
        };
    }
}
