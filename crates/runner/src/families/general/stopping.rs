//! From a method's fit at each look to the course of the trial.

use survlab_core::{Alternative, Estimate, Failure, Fit, distinct};
use survlab_estimate::catalogue;

use crate::performance::Role;

const NO_EFFECT: &str = catalogue::NO_EFFECT.name;

/// A look's date, events and subjects.
pub(super) type Size = [f64; 3];

/// The estimands of the size at which a trial ends.
const SIZE: [&str; 3] = ["duration", "events", "sample_size"];
const EFFICACY: &str = "efficacy";
const FUTILITY: &str = "futility";
/// In place of a look's number: the look at which the trial ends.
const STOP: &str = "stop";

/// Bounds on z towards the alternative. A list may be empty or short, and NaN is no bound.
pub(super) struct Bounds {
    pub efficacy: Vec<f64>,
    pub futility: Vec<f64>,
    pub alternative: Alternative,
    pub looks: usize,
}

/// The role of an estimand of a trial's course, or of an estimate at its stop, which no Wald test
/// suits. `listed` are the scenario's estimands.
pub(super) fn role(estimand: &str, listed: &[String]) -> Option<Role> {
    let is_listed = |name: &str| listed.iter().any(|own| own == name);
    match estimand.rsplit_once('@') {
        Some((name, look)) => {
            (look == STOP || [EFFICACY, FUTILITY].contains(&name)).then_some(Role::Quantity)
        }
        None if estimand == NO_EFFECT => {
            is_listed(&format!("{EFFICACY}@1")).then_some(Role::Decision)
        }
        None => (SIZE.contains(&estimand) && is_listed(estimand)).then_some(Role::Quantity),
    }
}

/// Each look's estimates as `NAME@1`, `NAME@2` and so on, after the course of the trial if it has
/// `bounds`. A look that never takes place has no size.
pub(super) fn combined(
    fits: Vec<Result<Fit, Failure>>,
    sizes: &[Option<Size>],
    bounds: Option<&Bounds>,
) -> Result<Fit, Failure> {
    let given = fits.iter().flatten().flat_map(|fit| &fit.estimates);
    let names = distinct(given.map(|it| it.name.as_str()));
    let tested = if let [only] = names[..] {
        only
    } else {
        NO_EFFECT
    };
    let at = |name: &str, look: usize| match &fits[look] {
        Ok(fit) => match fit.estimates.iter().find(|it| it.name == name) {
            Some(own) => Estimate {
                flag: own.flag.clone().or(fit.flag.clone()),
                ..own.clone()
            },
            None => Estimate::unavailable(name, format!("the method gave no `{name}`")),
        },
        Err(failure) => Estimate::unavailable(name, &failure.0),
    };
    let renamed = |it: Estimate, look: &dyn std::fmt::Display| Estimate {
        name: format!("{}@{look}", it.name),
        ..it
    };

    let mut estimates = Vec::new();
    if let Some(bounds) = bounds {
        let tests = Vec::from_iter((0..fits.len()).map(|look| at(tested, look)));
        let end = bounds.course(tests, sizes, &mut estimates);
        let at_stop = |name: &&str| {
            renamed(
                Estimate {
                    p_value: None,
                    ..at(name, end)
                },
                &STOP,
            )
        };
        estimates.extend(names.iter().filter(|&&name| name != NO_EFFECT).map(at_stop));
    } else if names.is_empty() {
        return fits.into_iter().next().expect("there is a look");
    }
    for name in &names {
        estimates.extend((0..fits.len()).map(|look| renamed(at(name, look), &(look + 1))));
    }
    Ok(Fit {
        note: fits.iter().flatten().find_map(|fit| fit.note.clone()),
        ..estimates.into()
    })
}

impl Bounds {
    /// The estimands of the course of a trial, but for its test.
    pub fn estimands(&self) -> impl Iterator<Item = String> {
        self.stops()
            .map(|(name, ..)| name)
            .chain(SIZE.map(String::from))
    }

    /// The estimand of each way to stop, with its reason and its look.
    fn stops(&self) -> impl Iterator<Item = (String, &'static str, usize)> {
        let counts = [
            (EFFICACY, self.efficacy.len()),
            (FUTILITY, self.futility.len()),
        ]
        .into_iter();
        let stops = counts.flat_map(|(reason, count)| (0..count).map(move |look| (reason, look)));
        stops.map(|(reason, look)| (format!("{reason}@{}", look + 1), reason, look))
    }

    /// Adds the trial's test, how it stopped and its size to `estimates`, and gives its last look.
    /// A test with no answer stops nothing.
    fn course(
        &self,
        mut tests: Vec<Estimate>,
        sizes: &[Option<Size>],
        estimates: &mut Vec<Estimate>,
    ) -> usize {
        let level = |bounds: &[f64], look: usize| {
            bounds
                .get(look)
                .map_or(f64::NAN, |&z| self.alternative.tail(z))
        };
        let p_value = |test: &Estimate| {
            // In a one-sided study every test that has a side already has its p-value.
            let is_two_sided = self.alternative == Alternative::TwoSided;
            let wald = || {
                Some(
                    self.alternative
                        .p_value(test.z(0.0).filter(|_| is_two_sided)?),
                )
            };
            test.p_value
                .or_else(wald)
                .filter(|p| test.flag.is_none() && !p.is_nan())
        };
        let reason = |look: usize| {
            let p = p_value(&tests[look])?;
            let (efficacy, futility) = (level(&self.efficacy, look), level(&self.futility, look));
            let is_efficacious = p <= efficacy && efficacy > 0.0;
            let is_futile = p >= futility && futility < 1.0;
            is_efficacious
                .then_some(EFFICACY)
                .or(is_futile.then_some(FUTILITY))
        };
        let end = (0..self.looks).find(|&look| sizes[look].is_none() || reason(look).is_some());
        let end = end.unwrap_or(self.looks - 1);
        let (reason, test) = (reason(end), tests.swap_remove(end));
        // With bounds for efficacy the decision is theirs, whatever `alpha` is.
        let p_value = match (reason, p_value(&test)) {
            (Some(reason), _) => Some(f64::from(reason == FUTILITY)),
            (None, own) if self.efficacy.is_empty() => own,
            (None, own) => own.map(|_| 1.0),
        };
        let direction = catalogue::estimand(&test.name).and_then(|tested| tested.benefit());
        let z = test.z(0.0).filter(|_| test.name != NO_EFFECT);
        let statistic = z.map_or(test.estimate, |z| direction.map_or(z, |it| it.as_harm(z)));
        let flag = test.flag;
        estimates.push(Estimate {
            p_value,
            flag: flag.clone(),
            ..Estimate::new(NO_EFFECT, statistic)
        });
        let stopped =
            |(name, why, look)| Estimate::new(name, f64::from(Some(why) == reason && look == end));
        estimates.extend(self.stops().map(stopped));
        // A trial that waits for ever for its events has stopped at no look, and has no size.
        let sized = |(at, name): (usize, &str)| match sizes[end] {
            Some(size) => Estimate::new(name, size[at]),
            None => Estimate::unavailable(name, flag.clone().unwrap_or_default()),
        };
        estimates.extend(SIZE.into_iter().enumerate().map(sized));
        end
    }
}
