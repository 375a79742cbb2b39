//! The replications in which every method has what a measure needs, gathered a method at a time.

use survlab_core::Choice;
use survlab_core::summary::Measure;

use super::Measured;

/// A set of measures, each a bit.
type Measures = u64;
const _: () = assert!(Measure::ALL.len() <= Measures::BITS as usize);

fn bit(measure: Measure) -> Measures {
    1 << measure as u32
}

/// For the methods that give one estimand: in each replication, the measures for which all have
/// what is needed, and those for which any has. A method that has it in none does not count.
pub(super) struct Common {
    all: Vec<Measures>,
    any: Vec<Measures>,
}

impl Common {
    pub fn of(method: &Measured<'_>) -> Self {
        let mut any = vec![0; method.records.len()];
        for &measure in Measure::ALL {
            for (set, term) in any.iter_mut().zip(method.column(measure)) {
                *set |= if term.is_nan() { 0 } else { bit(measure) };
            }
        }
        let never = !any.iter().fold(0, |ever, set| ever | set);
        let all = any.iter().map(|set| set | never).collect();
        Self { all, any }
    }

    pub fn add(&mut self, other: &Self) {
        (self.all.iter_mut().zip(&other.all)).for_each(|(own, other)| *own &= other);
        (self.any.iter_mut().zip(&other.any)).for_each(|(own, other)| *own |= other);
    }

    /// The measures that are also given on common replications: all if methods lose different
    /// fits, and otherwise those for which they lose different standard errors or tests.
    pub fn measures(&self) -> impl Fn(Measure) -> bool + use<> {
        let pairs = self.any.iter().zip(&self.all);
        let uneven = pairs.fold(0, |uneven, (any, all)| uneven | (any & !all));
        move |it| it != Measure::PowerAnswered && uneven & (bit(Measure::Mean) | need(it)) != 0
    }

    pub fn replications(&self, measure: Measure) -> Vec<bool> {
        Vec::from_iter(self.all.iter().map(|set| set & need(measure) != 0))
    }
}

/// The measure whose replications `measure` needs. Power on common replications needs an answer.
fn need(measure: Measure) -> Measures {
    match measure {
        Measure::Power => bit(Measure::PowerAnswered),
        other => bit(other),
    }
}
