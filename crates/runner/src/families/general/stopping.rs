//! The estimands of a trial with looks: each look's, and those of its course.

use survlab_core::{Estimate, Failure, Fit, distinct};
use survlab_estimate::catalogue;
use survlab_estimate::sequential::SequentialDesign;

use super::protocol::{Course, Stop};
use crate::family::at_look;
use crate::performance::Role;

const NO_EFFECT: &str = catalogue::NO_EFFECT.name;

/// The size of a trial at a look: its date, events and subjects.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub date: f64,
    pub events: f64,
    pub subjects: f64,
}

/// The estimands of the size at which a trial ends.
const SIZE: [&str; 3] = ["duration", "events", "sample_size"];
/// With a look's number, the estimand that is 1 if the trial stops there for efficacy.
pub(crate) const EFFICACY: &str = "efficacy";
/// With a look's number, the estimand that is 1 if the trial stops there for futility.
pub(crate) const FUTILITY: &str = "futility";
/// In place of a look's number: the look at which the trial ends.
const STOP: &str = "stop";

/// The role of an estimand of a trial's course, or of an estimate at its stop, which no Wald test
/// suits. `listed` are the estimands of the scenario and of the method.
pub(super) fn role(estimand: &str, listed: &[String]) -> Option<Role> {
    let is_listed = |name: &str| listed.iter().any(|own| own == name);
    match estimand.rsplit_once('@') {
        Some((name, look)) => {
            (look == STOP || [EFFICACY, FUTILITY].contains(&name)).then_some(Role::Quantity)
        }
        None if estimand == NO_EFFECT => is_listed(&at_look(EFFICACY, 1)).then_some(Role::Decision),
        None => {
            let has_bounds = [EFFICACY, FUTILITY]
                .iter()
                .any(|reason| is_listed(&at_look(reason, 1)));
            (SIZE.contains(&estimand) && has_bounds).then_some(Role::Quantity)
        }
    }
}

/// The estimands that describe how a trial with these `rules` stops, apart from its test.
pub(super) fn of_course(rules: &SequentialDesign) -> impl Iterator<Item = String> {
    let stops = stops(rules).map(|(name, ..)| name);
    stops.chain(SIZE.map(String::from))
}

/// The estimand of each way to stop, with its reason and its look.
fn stops(rules: &SequentialDesign) -> impl Iterator<Item = (String, Stop, usize)> {
    let reasons = [
        (EFFICACY, Stop::Efficacy, rules.efficacy.looks()),
        (FUTILITY, Stop::Futility, rules.futility.looks()),
    ];
    reasons.into_iter().flat_map(|(name, stop, looks)| {
        (0..looks).map(move |look| (at_look(name, look + 1), stop, look))
    })
}

/// A method's fit at each look.
pub(super) struct Fits(pub Vec<Result<Fit, Failure>>);

impl Fits {
    fn names(&self) -> Vec<&str> {
        let given = self.0.iter().flatten().flat_map(|fit| &fit.estimates);
        distinct(given.map(|estimate| estimate.name.as_str()))
    }

    fn at(&self, name: &str, look: usize) -> Estimate {
        match &self.0[look] {
            Ok(fit) => match fit.estimates.iter().find(|estimate| estimate.name == name) {
                Some(own) => Estimate {
                    flag: own.flag.clone().or(fit.flag.clone()),
                    ..own.clone()
                },
                None => Estimate::unavailable(name, format!("the method gave no `{name}`")),
            },
            Err(failure) => Estimate::unavailable(name, &failure.0),
        }
    }

    /// The estimate that bounds apply to at each look: `no_effect`, or else the only one.
    pub fn tests(&self) -> Vec<Estimate> {
        let tested = match self.names()[..] {
            [only] => only,
            _ => NO_EFFECT,
        };
        (0..self.0.len())
            .map(|look| self.at(tested, look))
            .collect()
    }

    /// Each look's estimates as `NAME@1`, `NAME@2` and so on. If the trial has bounds, `outcome` holds the
    /// estimates of the trial as a whole, which come first, and the look at which it ends.
    pub fn combined(mut self, outcome: Option<(Vec<Estimate>, usize)>) -> Result<Fit, Failure> {
        let names = self.names();
        let reached = outcome.as_ref().map_or(self.0.len(), |(_, end)| end + 1);
        let predictions = self.0[..reached]
            .iter()
            .flatten()
            .next_back()
            .and_then(|fit| fit.predictions.clone());
        let mut estimates = Vec::new();
        if let Some((of_course, end)) = outcome {
            let at_stop = |name: &&str| Estimate {
                name: at_look(name, STOP),
                p_value: None,
                ..self.at(name, end)
            };
            estimates = of_course;
            estimates.extend(names.iter().filter(|&&name| name != NO_EFFECT).map(at_stop));
        } else if names.is_empty() || self.0.len() == 1 {
            return self.0.swap_remove(0);
        }
        for name in &names {
            estimates.extend((0..self.0.len()).map(|look| Estimate {
                name: at_look(name, look + 1),
                ..self.at(name, look)
            }));
        }
        Ok(Fit {
            note: self.0.iter().flatten().find_map(|fit| fit.note.clone()),
            predictions,
            ..estimates.into()
        })
    }
}

/// The trial's test, how it stopped and its size. `test` and `size` are those of the look at which
/// its `course` ends; a look that never takes place has no size.
pub(super) fn outcome(
    rules: &SequentialDesign,
    course: &Course,
    test: &Estimate,
    size: Option<Size>,
) -> Vec<Estimate> {
    // With bounds for efficacy the decision is theirs, whatever `alpha` is.
    let p_value = match (course.stop, course.p_values[course.end]) {
        (Some(stop), _) => Some(f64::from(stop == Stop::Futility)),
        (None, own) if rules.efficacy.looks() == 0 => own,
        (None, own) => own.map(|_| 1.0),
    };
    let direction = catalogue::estimand(&test.name).and_then(|tested| tested.benefit());
    let z = test.z(0.0).filter(|_| test.name != NO_EFFECT);
    let statistic = z.map_or(test.estimate, |z| {
        direction.map_or(z, |direction| direction.as_harm(z))
    });
    let mut estimates = vec![Estimate {
        p_value,
        flag: test.flag.clone(),
        ..Estimate::new(NO_EFFECT, statistic)
    }];
    estimates.extend(stops(rules).map(|(name, stop, look)| {
        Estimate::new(
            name,
            f64::from(Some(stop) == course.stop && look == course.end),
        )
    }));
    // A trial that waits for ever for its events has stopped at no look, and has no size.
    let size = size.map(|size| [size.date, size.events, size.subjects]);
    estimates.extend(SIZE.into_iter().enumerate().map(|(at, name)| match size {
        Some(size) => Estimate::new(name, size[at]),
        None => Estimate::unavailable(name, test.flag.clone().unwrap_or_default()),
    }));
    estimates
}
