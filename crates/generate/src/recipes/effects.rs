//! Event times from a baseline distribution, and effects on its hazard or on its clock.

use survlab_core::{Frame, choice, on_lanes, vector};

use crate::{Baseline, DesignError, Term};

choice! {
    /// Whether the linear predictor η is a log hazard ratio or a log time ratio.
    EffectScale {
        /// A hazard ratio: H(t) = H₀(t)·exp(η).
        Hazard = "hazard",
        /// A time ratio: H(t) = H₀(t·exp(−η)).
        Time = "time",
    }
}

/// An effect that takes over from the first, for those still without an event.
#[derive(Clone, Debug, PartialEq)]
pub struct LateEffect {
    /// The time since entry at which the late effect takes over.
    pub from: Term,
    /// The linear predictor η from that time on.
    pub effect: Term,
}

/// The distribution of an event time, whose inverse has a closed form.
#[derive(Clone, Debug, PartialEq)]
pub struct Effects {
    /// The baseline distribution, whose cumulative hazard is H₀.
    pub baseline: Baseline,
    /// Whether the effects act on the hazard or on time.
    pub scale: EffectScale,
    /// The linear predictor η.
    pub effect: Term,
    /// A later η, for delayed, waning and crossing effects.
    pub late: Option<LateEffect>,
}

impl Effects {
    /// Every formula of the baseline and the effects.
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        let late = self.late.iter().flat_map(|late| [&late.effect, &late.from]);
        [&self.effect]
            .into_iter()
            .chain(self.baseline.arguments())
            .chain(late)
    }

    /// The probability that each of `subjects` has no event by their entry in `times`.
    pub(crate) fn survival(
        &self,
        subjects: &Frame,
        times: &[f64],
    ) -> Result<Vec<f64>, DesignError> {
        let law = self.baseline.law(subjects)?;
        let early = ratios(&self.effect, subjects)?;
        let (mut changes, late) = match &self.late {
            Some(late) => (
                late.from.evaluate_any(subjects)?,
                ratios(&late.effect, subjects)?,
            ),
            None => (times.to_vec(), early.clone()),
        };
        vector::update(&mut changes, times, f64::min);
        let rows = 0..times.len();
        let hazards = match self.scale {
            EffectScale::Hazard => {
                let [before, all] = [&changes[..], times].map(|ends| law.cumulative_hazards(ends));
                let after = |row: usize| (all[row] - before[row]).max(0.0);
                Vec::from_iter(rows.map(|row| early[row] * before[row] + late[row] * after(row)))
            }
            EffectScale::Time => {
                let clock = |row: usize| {
                    changes[row] / early[row] + (times[row] - changes[row]) / late[row]
                };
                law.cumulative_hazards(&Vec::from_iter(rows.map(clock)))
            }
        };
        Ok(vector::map(&hazards, |hazard| libm::exp(-hazard)))
    }

    /// The event time of each of `subjects`, who has it when H reaches their entry in `levels`.
    pub(crate) fn times(
        &self,
        subjects: &Frame,
        mut levels: Vec<f64>,
    ) -> Result<Vec<f64>, DesignError> {
        let (law, early) = (
            self.baseline.law(subjects)?,
            ratios(&self.effect, subjects)?,
        );
        let late = self.late.as_ref().map(|late| {
            let from = late.from.evaluate_any(subjects)?;
            late.from
                .require(&from, |it| it >= 0.0 || it.is_nan(), "a time is negative")?;
            Ok::<_, DesignError>((from, ratios(&late.effect, subjects)?))
        });
        let late = late.transpose()?;
        match self.scale {
            EffectScale::Hazard => {
                vector::update(&mut levels, &early, |level, ratio| level / ratio);
                if let Some((change, late)) = &late {
                    change_pace(&mut levels, &law.cumulative_hazards(change), &early, late);
                }
                Ok(law.times_at(levels))
            }
            EffectScale::Time => {
                let mut times = law.times_at(levels);
                vector::update(&mut times, &early, |time, ratio| time * ratio);
                if let Some((change, late)) = &late {
                    change_pace(&mut times, change, late, &early);
                }
                Ok(times)
            }
        }
    }
}

/// Stretches what each value has beyond its `change` by `above`/`below`.
fn change_pace(values: &mut [f64], change: &[f64], above: &[f64], below: &[f64]) {
    let paces = change.iter().zip(above).zip(below);
    on_lanes!(_unit => for (value, ((&change, above), below)) in values.iter_mut().zip(paces) {
        let stretched = change + (*value - change) * above / below;
        *value = if *value > change || change.is_nan() { stretched } else { *value };
    });
}

/// exp(η) for each subject.
fn ratios(effect: &Term, subjects: &Frame) -> Result<Vec<f64>, DesignError> {
    let mut values = effect.evaluate_any(subjects)?;
    let message = "the effect is a logarithm, and is beyond ±700 for some subjects";
    effect.require(&values, |it| it.abs() <= 700.0 || it.is_nan(), message)?;
    vector::exp_in_place(&mut values);
    Ok(values)
}
