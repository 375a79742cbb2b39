//! Means over a design's population, or over one of its samples.

use survlab_core::{Frame, StreamKey, suggest};

use crate::marginal::{Followed, log_hazard_ratio};
use crate::{DesignError, Intervention, Source, Term};

/// A design that can show all its variables, the hidden ones too.
pub trait Population {
    /// `rows` subjects from a lattice `source`.
    ///
    /// # Errors
    /// If a formula is wrong, or undefined for one of them.
    fn population(
        &self,
        source: &mut Source,
        rows: usize,
        set: &Intervention,
    ) -> Result<Drawn, DesignError>;

    /// The subjects of the sample whose streams are below `key`.
    ///
    /// # Errors
    /// As for [`population`](Self::population).
    fn sample(&self, key: StreamKey, set: &Intervention) -> Result<Frame, DesignError>;
}

/// Subjects who stand for a population.
#[derive(Clone, Debug, PartialEq)]
pub struct Drawn {
    /// Their variables.
    pub frame: Frame,
    /// How many subjects each stands for, if not one.
    pub sizes: Option<Vec<f64>>,
    /// Whether each could be in a sample, if not all could.
    pub kept: Option<Vec<bool>>,
}

impl From<Frame> for Drawn {
    fn from(frame: Frame) -> Self {
        Self {
            frame,
            sizes: None,
            kept: None,
        }
    }
}

/// The mean of a formula in a design's variables.
#[derive(Clone, Debug, PartialEq)]
pub struct Mean {
    /// The formula.
    pub of: Term,
    /// What is set before it is taken.
    pub set: Intervention,
    /// The mean under this other intervention is taken from it.
    pub minus: Option<Intervention>,
    /// Each subject's weight, from their variables as they are with nothing set.
    pub weight: Option<Term>,
    /// If set, the formula is a time and this says whether it is an event's. What is taken is then
    /// no mean, but Cox's log hazard ratio between the two interventions.
    pub event: Option<Term>,
}

/// Weighted sums of a formula.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Moments {
    weight: f64,
    values: f64,
    /// Of the formula under `set` alone, and of its square.
    spread: [f64; 2],
}

/// The same subjects under each intervention that is asked for.
pub(crate) struct Worlds<'a, Draw> {
    draw: Draw,
    drawn: Vec<(&'a Intervention, Drawn)>,
}

static NATURAL: Intervention = Intervention(Vec::new());

impl<'a, Draw: Fn(&Intervention) -> Result<Drawn, DesignError>> Worlds<'a, Draw> {
    pub fn new(draw: Draw) -> Self {
        Self {
            draw,
            drawn: Vec::new(),
        }
    }

    /// Over everyone or, if `only_kept`, those who could be in a sample.
    pub fn moments(&mut self, mean: &'a Mean, only_kept: bool) -> Result<Moments, DesignError> {
        let own = mean.of.evaluate_any(&self.under(&mean.set)?.frame)?;
        let other = match &mean.minus {
            Some(minus) => mean.of.evaluate_any(&self.under(minus)?.frame)?,
            None => vec![0.0; own.len()],
        };
        let needs_natural = mean.weight.is_some() || only_kept;
        let Drawn { frame, sizes, kept } =
            self.under(if needs_natural { &NATURAL } else { &mean.set })?;
        let mut weights = vec![1.0; own.len()];
        if let Some(term) = &mean.weight {
            weights = term.evaluate_any(frame)?;
            let message = "a weight is negative, infinite or missing for some subjects";
            term.require(&weights, |it| (0.0..f64::INFINITY).contains(&it), message)?;
        }
        for (row, weight) in weights.iter_mut().enumerate() {
            let is_out = only_kept && kept.as_ref().is_some_and(|it| !it[row]);
            *weight *= f64::from(!is_out) * sizes.as_ref().map_or(1.0, |it| it[row]);
        }
        if let Some((event, minus)) = mean.event.as_ref().zip(mean.minus.as_ref()) {
            let mut subjects = Vec::new();
            for (is_first, times, set) in [(true, own, &mean.set), (false, other, minus)] {
                let events = event.evaluate_any(&self.under(set)?.frame)?;
                let rows =
                    (0..times.len()).filter(|&row| weights[row] > 0.0 && !times[row].is_nan());
                subjects.extend(rows.map(|row| Followed {
                    time: times[row],
                    has_event: events[row] == 1.0 && times[row].is_finite(),
                    weight: weights[row],
                    is_first,
                }));
            }
            let (value, weight) = (log_hazard_ratio(subjects), weights.iter().sum());
            mean.of.require(
                &[value],
                f64::is_finite,
                "too few subjects have events for a hazard ratio",
            )?;
            // The SE of a log hazard ratio from d events is about 2/√d.
            return Ok(Moments {
                weight,
                values: weight * value,
                spread: [0.0, 4.0 * weight],
            });
        }
        let mut sums = Moments::default();
        for (row, weight) in weights.into_iter().enumerate() {
            if weight > 0.0 {
                let value = own[row];
                sums += Moments {
                    weight,
                    values: weight * (value - other[row]),
                    spread: [weight * value, weight * value * value],
                };
            }
        }
        if !sums.values.is_finite() {
            let message = "the formula is missing or infinite for some subjects, so it has no \
                           mean; a `weight` of 0 leaves a subject out";
            return Err(DesignError::new(&mean.of.key, message));
        }
        Ok(sums)
    }

    fn under(&mut self, set: &'a Intervention) -> Result<&Drawn, DesignError> {
        let words = |set: &Intervention| {
            Vec::from_iter(
                set.0
                    .iter()
                    .map(|(name, term)| (name.clone(), term.formula.canonical())),
            )
        };
        if let Some(known) = self.drawn.iter().position(|it| words(it.0) == words(set)) {
            return Ok(&self.drawn[known].1);
        }
        let drawn = (self.draw)(set)?;
        if let Some((name, term)) = set.0.iter().find(|it| drawn.frame.column(&it.0).is_none()) {
            let hint = suggest(name, drawn.frame.names());
            return Err(DesignError::new(
                &term.key,
                format!("there is no variable `{name}`; {hint}"),
            ));
        }
        self.drawn.push((set, drawn));
        Ok(&self.drawn[self.drawn.len() - 1].1)
    }
}

impl Moments {
    /// NaN if no one has any weight.
    pub fn mean(self) -> f64 {
        self.values / self.weight
    }

    /// The SD of the formula between subjects, which is the scale on which errors are judged.
    pub fn sd(self) -> f64 {
        let [mean, square] = self.spread.map(|sum| sum / self.weight);
        (square - mean * mean).max(0.0).sqrt()
    }
}

impl std::ops::AddAssign for Moments {
    fn add_assign(&mut self, other: Self) {
        self.weight += other.weight;
        self.values += other.values;
        self.spread = [0, 1].map(|k| self.spread[k] + other.spread[k]);
    }
}
