//! Means over a design's population, or over one of its samples.

use survlab_core::{Frame, StreamKey, suggest, vector};

use crate::marginal::{Cohort, Followed, as_followed};
use crate::tally::{Contribution, Moments};
use crate::{DesignError, Event, Intervention, Mean, Source, Term};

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
    /// The subjects' variables.
    pub frame: Frame,
    /// The number of subjects that each row stands for, if not one.
    pub sizes: Option<Vec<f64>>,
    /// Whether each subject meets the condition to be in a sample, if there is one.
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

    /// These subjects' contribution to `mean`: from all of them or, if `only_kept`, from those who could be
    /// in a sample.
    pub fn contribution(
        &mut self,
        mean: &'a Mean,
        only_kept: bool,
    ) -> Result<Contribution, DesignError> {
        let weights = self.weights(mean, only_kept)?;
        if let Some((event, minus)) = mean.event.as_ref().zip(mean.minus.as_ref()) {
            let worlds = [minus, &mean.set];
            return Ok(Contribution::Cohort(Cohort {
                subjects: self.followed(&mean.of, event, worlds, &weights)?,
                allocation: self.allocation(worlds, &weights)?,
            }));
        }
        let own = mean.of.evaluate_any(&self.under(&mean.set)?.frame)?;
        let other = match &mean.minus {
            Some(minus) => Some(mean.of.evaluate_any(&self.under(minus)?.frame)?),
            None => None,
        };
        let mut moments = Moments::default();
        for (row, weight) in weights.into_iter().enumerate() {
            if weight > 0.0 {
                moments.add(weight, own[row], other.as_ref().map(|values| values[row]));
            }
        }
        if !moments.is_finite() {
            let message = "the formula is missing or infinite for some subjects, so it has no \
                           mean; a `weight` of 0 leaves a subject out";
            return Err(DesignError::new(&mean.of.key, message));
        }
        Ok(Contribution::Moments(moments))
    }

    fn weights(&mut self, mean: &'a Mean, only_kept: bool) -> Result<Vec<f64>, DesignError> {
        let needs_natural = mean.weight.is_some() || only_kept;
        let Drawn { frame, sizes, kept } =
            self.under(if needs_natural { &NATURAL } else { &mean.set })?;
        let mut weights = vec![1.0; frame.rows()];
        if let Some(term) = &mean.weight {
            weights = term.evaluate_any(frame)?;
            let message = "a weight is negative, infinite or missing for some subjects";
            term.require(&weights, |it| (0.0..f64::INFINITY).contains(&it), message)?;
        }
        for (row, weight) in weights.iter_mut().enumerate() {
            let is_out = only_kept && kept.as_ref().is_some_and(|kept| !kept[row]);
            *weight *= f64::from(!is_out) * sizes.as_ref().map_or(1.0, |sizes| sizes[row]);
        }
        Ok(weights)
    }

    /// Each subject's `time` and event in each of the two `worlds`.
    fn followed(
        &mut self,
        time: &Term,
        event: &Event,
        worlds: [&'a Intervention; 2],
        weights: &[f64],
    ) -> Result<Vec<Followed>, DesignError> {
        let mut subjects = Vec::with_capacity(2 * weights.len());
        for (world, set) in (0..).zip(worlds) {
            let frame = &self.under(set)?.frame;
            let mut times = time.evaluate_any(frame)?;
            let events = match event {
                Event::Stated(term) => vector::map(&term.evaluate_any(frame)?, |it| it == 1.0),
                Event::AsFollowed => as_followed(&mut times, frame).ok_or_else(|| {
                    let message = "the design's `time` follows another endpoint, so the censoring \
                                   of this one is not known; give the censored time with its \
                                   `event`, or `event = 1` for no censoring";
                    DesignError::new(&time.key, message)
                })?,
            };
            let rows = (0..times.len()).filter(|&row| weights[row] > 0.0 && !times[row].is_nan());
            subjects.extend(rows.map(|row| Followed {
                time: times[row],
                weight: weights[row] as f32,
                has_event: events[row] && times[row].is_finite(),
                world,
                lattice: 0,
            }));
        }
        Ok(subjects)
    }

    /// The weight of the subjects who, with nothing set, have the values that tell each of the two
    /// `worlds` from the other.
    fn allocation(
        &mut self,
        worlds: [&'a Intervention; 2],
        weights: &[f64],
    ) -> Result<[f64; 2], DesignError> {
        let mut belongs = [vec![true; weights.len()], vec![true; weights.len()]];
        for (name, _) in worlds.iter().flat_map(|set| &set.0) {
            let mut column = |set| {
                let values = self.under(set)?.frame.numbers(name);
                Ok::<_, DesignError>(values.unwrap_or_default().to_vec())
            };
            let (natural, set) = (column(&NATURAL)?, [column(worlds[0])?, column(worlds[1])?]);
            for row in (0..natural.len()).filter(|&row| set[0][row] != set[1][row]) {
                for world in 0..2 {
                    belongs[world][row] &= set[world][row] == natural[row];
                }
            }
        }
        Ok([0, 1].map(|world| {
            let is_only_here = |&row: &usize| belongs[world][row] && !belongs[1 - world][row];
            let rows = (0..weights.len()).filter(is_only_here);
            rows.map(|row| weights[row]).sum()
        }))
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
