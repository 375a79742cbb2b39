//! The keys that set a trial's bounds, in its design or for one method.

use survlab_core::options::{Key, Kind, Value};
use survlab_core::{Alternative, Choice, choice, key, keys, suggest};
use survlab_estimate::sequential::{Bound, SequentialDesign, Spending, Stage};

use super::information::Correlation;
use super::looks::NUMBERS;
use crate::config::{ConfigError, Settings};
use crate::family;

pub(crate) const EFFICACY: &str = "looks.efficacy";
const FUTILITY: &str = "looks.futility";
/// The key of the type I error that efficacy bounds spend. It defaults to the study's `alpha`.
pub(crate) const ALPHA: &str = "looks.alpha";
const BETA: &str = "looks.beta";
/// The largest |γ| of a Hwang–Shih–DeCani function. Beyond it, all the error is spent at one look.
const LARGEST_GAMMA: f64 = 40.0;

choice! {
    /// The name of a spending function.
    Function {
        /// See [`Spending::ObrienFleming`].
        ObrienFleming = "obrien-fleming",
        /// See [`Spending::Pocock`].
        Pocock = "pocock",
        /// See [`Spending::HwangShihDeCani`].
        HwangShihDeCani = "hwang-shih-decani",
    }
}

const BOUND: Kind = Kind::Either(&Kind::Choice(Function::NAMES), &NUMBERS);
const LOOK_NUMBERS: Kind = Kind::List(&Kind::Count(1, 100));

/// The keys of `looks` that a method may set for itself.
pub(super) const FIELDS: &[Key] = keys![
    /// The efficacy bounds: an alpha-spending function ("obrien-fleming", "pocock" or "hwang-shih-decani"),
    /// or a critical z for each look, positive towards the `alternative`, at or above which the trial stops
    /// and rejects. "NA" or inf is no bound. A list of functions makes a grid.
    Key::new("efficacy", BOUND),
    /// The futility bounds: a beta-spending function, named as for `efficacy`, or a z for each look but the
    /// last, at or below which the trial stops without rejecting. "NA" is no bound. The test must be
    /// one-sided.
    Key::new("futility", BOUND),
    /// The type I error that `efficacy` spends; by default the study's `alpha`. A two-sided test spends
    /// half of it on each side.
    Key::new("alpha", Kind::Formula),
    /// The type II error that `futility` spends; by default 0.1.
    Key::new("beta", Kind::Formula),
    /// The parameter γ of the "hwang-shih-decani" function for efficacy; by default -4.
    Key::new("efficacy_gamma", Kind::Formula),
    /// The parameter γ of the "hwang-shih-decani" function for futility; by default -2.
    Key::new("futility_gamma", Kind::Formula),
    /// The numbers of the looks that spend alpha, as in [2, 3]; by default all. The last of them ends the
    /// trial.
    Key::new("efficacy_at", LOOK_NUMBERS),
    /// The numbers of the looks that spend beta; by default all before the look that ends the trial.
    Key::new("futility_at", LOOK_NUMBERS),
    /// Whether the futility bounds are binding, so that the efficacy bounds are lowered to allow for them;
    /// by default false.
    Key::new("binding", Kind::Flag),
    /// The spending time of each look, from 0 to 1, if the protocol fixes it. By default it is the look's
    /// events divided by the events planned for the last look.
    Key::new("spending_time", NUMBERS),
    /// The number of events planned for the last look, or for each look. By default it is the number that
    /// the look waits for, or else the scenario's expected number. Set it to keep one protocol under
    /// several effects, or with a generator.
    Key::new("planned_events", NUMBERS),
    /// How the correlation between the looks' statistics is found: from the numbers of events ("events"),
    /// from the test's estimated information ("variance"), or taken as 0 ("none"), which is conservative.
    /// The default is "events" for the plain log-rank and Cox tests and with `shorten_horizon`, and
    /// otherwise "variance".
    Key::new("correlation", Kind::Choice(Correlation::NAMES)),
];

const COUNT: &[Key] = keys![
    /// A formula that is true for the events that this method analyses, such as "pfs_event & marker". Give
    /// it for your own function if that analyses another endpoint or a subgroup.
    Key::new("count", Kind::Formula),
];

const METHOD_FIELDS: [Key; FIELDS.len() + COUNT.len()] = chained(FIELDS, COUNT);

pub(super) const METHOD_KEYS: &[Key] = &[key! {
    /// This method's own group-sequential bounds, as in { efficacy = "pocock", alpha = 0.01 }. Each key
    /// replaces the design's, and "NA" removes a bound.
    Key::new("looks", Kind::Record(&METHOD_FIELDS)).optional().sharing_streams()
}];

/// The keys of `first` and then those of `second`, of which there are `N` in all.
pub(super) const fn chained<const N: usize>(first: &[Key], second: &[Key]) -> [Key; N] {
    let mut keys = [first[0]; N];
    let (head, tail) = keys.split_at_mut(first.len());
    head.copy_from_slice(first);
    tail.copy_from_slice(second);
    keys
}

/// Whether `settings`, of a design or of a method, set any bounds.
pub(super) fn are_in(settings: &Settings) -> bool {
    settings.has(EFFICACY) || settings.has(FUTILITY)
}

/// Whether `settings`, of a design or of a method, name a spending function.
pub(crate) fn spend(settings: &Settings) -> bool {
    [EFFICACY, FUTILITY]
        .iter()
        .any(|key| function(settings, key).is_some())
}

fn function(settings: &Settings, key: &str) -> Option<Function> {
    Function::from_name(settings.get(key)?.value.text()?)
}

/// Efficacy bounds that are given as numbers, with the planned share of the information at each look.
#[derive(PartialEq)]
pub(crate) struct GivenBounds {
    rules: SequentialDesign,
    fractions: Vec<f64>,
}

impl GivenBounds {
    /// The bounds of a method with these `options`, if they are valid numbers. Information is taken
    /// to grow with the looks' events, or else with their dates, or else evenly.
    pub fn read(design: &Settings, options: &Settings) -> Option<Self> {
        let mut keys = BoundKeys {
            design,
            options: Some(options),
            looks: 0,
        };
        keys.looks = keys.of(EFFICACY).numbers(EFFICACY).ok()?.len();
        if keys.looks == 0 || !design.has("looks") {
            return None;
        }
        let targets = ["looks.events", "looks.dates"].map(|key| design.numbers(key));
        let is_complete = |targets: &Vec<f64>| {
            let is_positive = |target: &f64| target.is_finite() && *target > 0.0;
            targets.len() == keys.looks && targets.iter().all(is_positive) && targets.is_sorted()
        };
        let targets = targets.into_iter().flatten().find(is_complete);
        let targets = targets.unwrap_or((1..=keys.looks).map(|look| look as f64).collect());
        let most = targets[keys.looks - 1];
        Some(Self {
            rules: keys.read().ok()??,
            fractions: targets.iter().map(|target| target / most).collect(),
        })
    }

    /// The type I error of these bounds, by large-sample theory.
    pub fn level(&self) -> f64 {
        let stages = Stage::at_fractions(&self.fractions);
        let drift = match self.rules.is_binding {
            true => self.rules.drift(&stages),
            false => 0.0,
        };
        let boundaries = self.rules.boundaries(&stages, drift);
        boundaries.last().map_or(0.0, |last| last.alpha)
    }
}

/// The keys of `looks` as one method has them: its own, and otherwise the design's.
#[derive(Clone, Copy)]
pub(super) struct BoundKeys<'a> {
    pub design: &'a Settings,
    /// The method's options; `None` for the design's bounds alone.
    pub options: Option<&'a Settings>,
    pub looks: usize,
}

impl<'a> BoundKeys<'a> {
    /// The settings from which `key` comes.
    pub fn of(self, key: &str) -> &'a Settings {
        let own = self.options.filter(|options| options.has(key));
        own.unwrap_or(self.design)
    }

    /// An error at `key`. `problem` completes a sentence that starts with the key's name.
    pub fn refuse<T>(self, key: &str, problem: impl std::fmt::Display) -> Result<T, ConfigError> {
        Err(self.of(key).error(key, format!("`{key}` {problem}")))
    }

    /// The group-sequential design that these keys describe, if they set any bounds.
    pub fn read(self) -> Result<Option<SequentialDesign>, ConfigError> {
        let efficacy = self.bound(EFFICACY, -4.0, self.looks)?;
        let last = match &efficacy {
            Bound::Spending(..) => efficacy.looks(),
            Bound::Given(_) => self.looks,
        };
        let usual = SequentialDesign::default();
        let rate = |key: &str, usual: f64| match self.of(key).numbers(key)?[..] {
            [] => Ok(usual),
            [rate] if rate > 0.0 && rate < 0.5 => Ok(rate),
            _ => self.refuse(key, "must be above 0 and below 0.5"),
        };
        let binding = self.of("looks.binding").optional("looks.binding");
        let rules = SequentialDesign {
            alpha: rate(ALPHA, usual.alpha)?,
            beta: rate(BETA, usual.beta)?,
            is_two_sided: family::alternative(self.design) == Alternative::TwoSided,
            futility: self.bound(FUTILITY, -2.0, last - 1)?,
            is_binding: binding.unwrap_or(usual.is_binding),
            efficacy,
        };
        self.check(&rules)?;
        Ok(Some(rules).filter(|rules| rules.efficacy.looks() + rules.futility.looks() > 0))
    }

    /// The bound `key`, whose spending function may act at the first `looks` looks.
    fn bound(self, key: &str, usual_gamma: f64, looks: usize) -> Result<Bound, ConfigError> {
        let (gamma_key, at_key) = (format!("{key}_gamma"), format!("{key}_at"));
        let function = function(self.of(key), key);
        let takes_gamma = function == Some(Function::HwangShihDeCani);
        self.check_use(&gamma_key, key, takes_gamma, "\"hwang-shih-decani\"")?;
        self.check_use(&at_key, key, function.is_some(), "a spending function")?;
        let spending = match function {
            None => return self.given(key).map(Bound::Given),
            Some(Function::ObrienFleming) => Spending::ObrienFleming,
            Some(Function::Pocock) => Spending::Pocock,
            Some(Function::HwangShihDeCani) => match self.of(&gamma_key).numbers(&gamma_key)?[..] {
                [] => Spending::HwangShihDeCani(usual_gamma),
                [gamma] if gamma.abs() <= LARGEST_GAMMA => Spending::HwangShihDeCani(gamma),
                _ => {
                    let range = format!("must be from -{LARGEST_GAMMA} to {LARGEST_GAMMA}");
                    return self.refuse(&gamma_key, range);
                }
            },
        };
        let at: Option<Vec<usize>> = self.of(&at_key).optional(&at_key);
        let at = at.unwrap_or((1..=looks).collect());
        let is_sound =
            at.is_sorted_by(|a, b| a < b) && at.last().is_some_and(|&last| last <= looks);
        match looks {
            0 => Ok(Bound::Given(Vec::new())),
            _ if is_sound => Ok(Bound::Spending(
                spending,
                at.iter().map(|look| look - 1).collect(),
            )),
            _ => self.refuse(
                &at_key,
                format!("must list look numbers in increasing order, from 1 to {looks}"),
            ),
        }
    }

    /// The bound `key` as a z for each look. A lone "NA" removes the bounds.
    fn given(self, key: &str) -> Result<Vec<f64>, ConfigError> {
        let settings = self.of(key);
        let bounds = settings.numbers(key).map_err(|mut error| {
            if let Some(Value::List(items)) = settings.get(key).map(|setting| &setting.value)
                && let [Value::Formula(only)] = &items[..]
            {
                let hint = suggest(only.text(), Function::NAMES.iter().copied());
                error.message =
                    format!("`{key}` is neither a number nor a spending function; {hint}");
            }
            error
        })?;
        Ok(match bounds[..] {
            [only] if only.is_nan() => Vec::new(),
            _ => bounds,
        })
    }

    /// Refuses `key` unless it `is_used`, for which `bound` must be what `needed` says. An unused key is
    /// allowed at some points of a grid of bounds, and for a method that replaces the design's bound.
    fn check_use(
        self,
        key: &str,
        bound: &str,
        is_used: bool,
        needed: &str,
    ) -> Result<(), ConfigError> {
        let is_here = self.options.unwrap_or(self.design).has(key);
        let varies = self
            .of(bound)
            .get(bound)
            .is_some_and(|setting| setting.on_axis);
        let is_for_methods = self.options.is_none() && !self.design.has(bound);
        match is_here && !(is_used || varies || is_for_methods) {
            true => self.refuse(key, format!("has no effect unless `{bound}` is {needed}")),
            false => Ok(()),
        }
    }

    fn check(self, rules: &SequentialDesign) -> Result<(), ConfigError> {
        let spends = |bound: &Bound| matches!(bound, Bound::Spending(..));
        let [spends_alpha, spends_beta] = [&rules.efficacy, &rules.futility].map(spends);
        let function = "a spending function";
        self.check_use("looks.binding", EFFICACY, rules.efficacy.looks() > 0, "set")?;
        self.check_use(BETA, FUTILITY, spends_beta || self.looks == 1, function)?;
        // The design's level may be there for a method's own spending function.
        if self.options.is_some() {
            self.check_use(ALPHA, EFFICACY, spends_alpha || spends_beta, function)?;
        }

        let given = |bound: &'_ Bound| match bound {
            Bound::Given(bounds) => bounds.clone(),
            Bound::Spending(..) => Vec::new(),
        };
        let (efficacy, futility, looks) =
            (given(&rules.efficacy), given(&rules.futility), self.looks);
        if ![0, looks].contains(&efficacy.len()) {
            self.refuse(EFFICACY, "needs a bound for each look; \"NA\" is none")
        } else if efficacy.iter().any(|&bound| bound <= 0.0) {
            self.refuse(
                EFFICACY,
                "is a critical z measured towards the `alternative`, so it must be above 0 whichever side is tested",
            )
        } else if ![0, looks - 1, looks].contains(&futility.len()) {
            self.refuse(
                FUTILITY,
                "needs a bound for each look but the last; \"NA\" is none",
            )
        } else if rules.futility.looks() > 0 && rules.is_two_sided {
            let remedy = "set `alternative` beside `alpha`, to \"benefit\" or \"harm\"";
            self.refuse(FUTILITY, format!("needs a direction: {remedy}"))
        } else if futility.iter().zip(&efficacy).any(|(low, high)| low > high) {
            self.refuse(FUTILITY, "cannot be above `efficacy`")
        } else {
            Ok(())
        }
    }
}
