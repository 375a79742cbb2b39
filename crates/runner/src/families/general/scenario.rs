//! A scenario of variables in order, of which methods see some.

use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

use survlab_core::options::Key;
use survlab_core::sample::TrialSample;
use survlab_core::summary::Fact;
use survlab_core::{Covariates, Direction, Failure, Frame, StreamKey, joined, suggest, vector};
use survlab_estimate::catalogue::{self, Scale};
use survlab_estimate::frame::Model;
use survlab_estimate::sequential::Bound;
use survlab_generate::{Design, DesignError, Drawn, Intervention, Population, Source, Truths};

use super::looks::{self, Analysis, Monitoring};
use super::seen::Seen;
use super::test_set::TestSet;
use super::truths::{Automatic, Mechanism};
use super::{bounds, stopping};
use crate::config::grid::Replacement;
use crate::config::{ConfigError, GENERATOR, Settings};
use crate::families::keys;
use crate::family::{
    self, Analyser, Declaration, Draw, Estimand, Family, Fitter, Score, Setup, at_any_look,
};
use crate::halt::Halt;
use crate::outside::Generator;
use crate::performance::Role;

/// The number of subjects on which a method's terms are tried before a study starts.
const TRIED_ROWS: usize = 2048;

/// A syntax for writing a [`Scenario`]: `custom` or `trial`. Its constants mean what they do in [`Family`].
pub(crate) trait Syntax: Send + Sync + 'static {
    const NAME: &'static str;
    const ABOUT: &'static str;
    const KEYS: &'static [Key];
    const REPLACEMENTS: &'static [Replacement] = &[];
    /// The columns that are in no regression unless it names them.
    const NOT_TERMS: &'static [&'static str];
    /// The keys that can change nothing but the curves' results.
    const ONLY_FOR_CURVES: &'static [&'static str] = &[];

    fn read(design: &Settings) -> Result<Scenario, ConfigError>;
}

pub(crate) struct Scenario {
    pub(super) design: Design,
    /// The user's function that draws the first columns, if there is one.
    pub(super) generator: Option<Generator>,
    /// The columns that methods see; with `None`, whatever a generator gives.
    pub(super) observed: Option<Vec<String>>,
    pub(super) monitoring: Option<Monitoring>,
    /// The column that is 0 for a censored time, if there is one, and its other values if they
    /// are several.
    pub(super) status: Option<(&'static str, Vec<(&'static str, f64)>)>,
    pub(super) facts: Vec<Fact>,
    pub(super) estimands: Vec<Estimand>,
    pub(super) truths: Truths,
    /// The trial's model of event times, from which automatic truths are derived; `None` if there are none.
    pub(super) mechanism: Option<Mechanism>,
    /// The variables that methods do not see, because no look can cut them.
    pub(super) uncut: Vec<String>,
}

/// The family of the scenarios that `S` reads.
pub(crate) struct General<S>(Scenario, Option<TestSet>, PhantomData<S>);

/// What scoring needs of a replication, and methods must not see.
pub(crate) struct Hidden {
    /// Each look, if there are any.
    looks: Vec<Result<Analysis, Failure>>,
    /// The outcomes of the test set, if there is one.
    fresh: Option<TrialSample>,
}

impl<S> General<S> {
    /// Some subjects of the population, with all their variables, unless a generator gives them.
    pub(super) fn subjects(&self) -> Option<Frame> {
        let natural = Intervention::default();
        let drawn = self
            .population(&mut Source::lattice(), TRIED_ROWS, &natural)
            .ok()?;
        Some(match &drawn.kept {
            Some(kept) => drawn
                .frame
                .select(&Vec::from_iter((0..kept.len()).filter(|&row| kept[row]))),
            None => drawn.frame,
        })
    }

    /// The pairs of a time and a status that the looks cut; none without looks.
    pub(super) fn cut_outcomes(&self) -> &[(String, String)] {
        self.0.monitoring.as_ref().map_or(&[], Monitoring::outcomes)
    }

    /// The reason why the variable `name` is hidden from methods, if it would reveal follow-up after a
    /// look.
    pub(super) fn hindsight(&self, name: &str) -> Option<String> {
        (self.0.uncut.iter().any(|uncut| uncut == name)).then(|| looks::hindsight(name))
    }

    /// For each of a method's `estimands`, the truth that takes the place of the design's.
    pub(super) fn automatic_truths(
        &self,
        model: &Model,
        analysis: &catalogue::Analysis,
        estimands: &[catalogue::Estimand],
        horizon: Option<f64>,
    ) -> Vec<Automatic> {
        match &self.0.mechanism {
            Some(it) => it.truths(
                self,
                || self.subjects(),
                (model, analysis),
                estimands,
                horizon,
            ),
            None => vec![None; estimands.len()],
        }
    }
}

impl Scenario {
    fn seen(&self, mut all: Frame) -> Result<Arc<Seen>, DesignError> {
        let mut frame = Frame::new(all.rows());
        for name in self.observed.iter().flatten() {
            let column = all.remove(name).ok_or_else(|| {
                DesignError::new(
                    "observed",
                    format!(
                        "there is no column `{name}`; {}",
                        suggest(name, all.names())
                    ),
                )
            })?;
            frame.set(name, column);
            if let Some(levels) = all.levels(name) {
                frame.set_levels(name, levels.clone());
            }
        }
        let frame = if self.observed.is_some() { frame } else { all };
        Ok(Arc::new(Seen {
            frame,
            usual: OnceLock::new(),
        }))
    }

    /// The share of each kind of outcome, among those whose outcome is known.
    fn statistics(&self, frame: &Frame) -> Vec<(&'static str, f64)> {
        if self.design.recurrence().is_some() {
            return super::recurrent::statistics(frame);
        }
        let named = self
            .status
            .as_ref()
            .and_then(|(name, kinds)| Some((frame.numbers(name)?, kinds)));
        let Some((status, kinds)) = named else {
            return Vec::new();
        };
        let count = |value: f64| vector::count(status, |it| it == value) as f64;
        let known = vector::count(status, |it| !it.is_nan()) as f64;
        let mut statistics = vec![
            (keys::CENSORED, count(0.0) / known),
            ("events", known - count(0.0)),
        ];
        statistics.extend(
            kinds
                .iter()
                .map(|&(name, value)| (name, count(value) / known)),
        );
        statistics.retain(|it| it.1.is_finite());
        statistics
    }
}

impl<S> Population for General<S> {
    fn population(
        &self,
        source: &mut Source,
        rows: usize,
        set: &Intervention,
    ) -> Result<Drawn, DesignError> {
        let message = "survlab cannot compute population means from a generator; state each truth as a formula, or use `per_sample`";
        match self.0.generator {
            Some(_) => Err(DesignError::new(GENERATOR, message)),
            None => self.0.design.population(source, rows, set),
        }
    }

    fn sample(&self, key: StreamKey, set: &Intervention) -> Result<Frame, DesignError> {
        let Some(generator) = &self.0.generator else {
            return self.0.design.sample(key, set);
        };
        let frame = generator.draw(key)?;
        if let Some((_, term)) = set.0.iter().find(|(name, _)| frame.column(name).is_some()) {
            let message = "`set` cannot change a column that the generator draws; have the generator return the potential outcome under each value";
            return Err(DesignError::new(&term.key, message));
        }
        self.0.design.extend(key, frame, set)
    }
}

impl<S: Syntax> Family for General<S> {
    type Sample = Arc<Seen>;
    type Hidden = Hidden;

    const NAME: &str = S::NAME;
    const ABOUT: &str = S::ABOUT;
    const VERSION: u32 = 9;
    const LESS_IS_BENEFIT: bool = true;
    const PREDICTIONS_MAY_LACK: bool = true;
    const TAKES_FACTORS: bool = true;
    const KEYS: &[Key] = S::KEYS;
    const METHOD_KEYS: &[Key] = bounds::METHOD_KEYS;
    const REPLACEMENTS: &[Replacement] = S::REPLACEMENTS;

    fn new(design: &Settings) -> Result<Self, ConfigError> {
        let scenario = S::read(design)?;
        if let Some(monitoring) = &scenario.monitoring {
            monitoring.check_counts(design, scenario.observed.as_deref())?;
        }
        let test_set = TestSet::read(design, scenario.observed.as_deref())?;
        Ok(Self(scenario, test_set, PhantomData))
    }

    fn facts(&self) -> Vec<Fact> {
        self.0.facts.clone()
    }

    fn estimands(&self) -> Vec<Estimand> {
        let of_trial = self.0.monitoring.iter().flat_map(Monitoring::estimands);
        let scores = self.1.iter().flat_map(TestSet::estimands);
        self.0
            .estimands
            .iter()
            .cloned()
            .chain(of_trial)
            .chain(scores)
            .collect()
    }

    fn remarks(&self) -> Vec<String> {
        let hidden = joined(self.0.uncut.iter().map(|name| format!("`{name}`")), ", ");
        let remark =
            format!("Methods do not see {hidden}, which would show what happens after a look.");
        Vec::from_iter((!hidden.is_empty()).then_some(remark))
    }

    fn truths(&self) -> Truths {
        self.0.truths.clone()
    }

    fn columns(&self) -> Option<&[String]> {
        self.0.observed.as_deref()
    }

    fn role(estimand: &str, listed: &[String]) -> Role {
        let typed = catalogue::estimand(at_any_look(estimand));
        stopping::role(estimand, listed).unwrap_or(match typed {
            Some(typed) if typed.quantity.scale == Scale::Statistic => Role::Test,
            Some(typed) if typed.null().is_none() => Role::Quantity,
            _ => Role::Effect,
        })
    }

    fn benefit(estimand: &str) -> Option<Direction> {
        catalogue::estimand(estimand)?.benefit()
    }

    fn draw(&self, key: StreamKey) -> Result<Draw<Self>, Failure> {
        let (scenario, frame) = (&self.0, self.0.design.rows_of(|set| self.sample(key, set))?);
        let (mut hidden, mut observed) = (Vec::new(), Vec::new());
        let sample = match &scenario.monitoring {
            None => scenario.seen(frame)?,
            Some(monitoring) => {
                if scenario.generator.is_some() {
                    let columns = scenario.observed.clone();
                    let columns =
                        columns.unwrap_or_else(|| frame.names().map(String::from).collect());
                    if let Some(reason) = monitoring.undeclared(&columns) {
                        Halt::Unable(reason).raise();
                    }
                }
                hidden =
                    monitoring.analyses(&frame, |frame| scenario.seen(frame), &mut observed)?;
                let last = hidden.iter().rfind(|it| it.is_ok()).unwrap_or(&hidden[0]);
                last.as_ref().map_err(Failure::clone)?.seen.clone()
            }
        };
        let samples = |key| {
            Ok(scenario
                .seen(self.sample(key, &Intervention::default())?)?
                .frame
                .clone())
        };
        let fresh = self
            .1
            .as_ref()
            .map(|test_set| test_set.draw(key.child("test set"), samples));
        let (targets, fresh) = fresh.transpose()?.unzip();
        Ok(Draw {
            observed: [scenario.statistics(&sample.frame), observed].concat(),
            targets: targets.unwrap_or(Covariates::new(0)),
            sample,
            hidden: Hidden {
                looks: hidden,
                fresh,
            },
        })
    }

    fn analyser(
        setup: &Setup<'_, Self>,
        fitter: Fitter<Self>,
        declared: &mut Declaration,
    ) -> Result<Analyser<Self>, ConfigError> {
        let scenario = setup.scenario();
        let Some(monitoring) = &scenario.0.monitoring else {
            return Ok(family::fitting_once(fitter));
        };
        let streams = StreamKey::new(0).child("planned events");
        let pilot = |number| scenario.sample(streams.index(number), &Intervention::default());
        let monitor = monitoring.monitor(setup.design(), (setup.name, setup.options), pilot)?;
        if !declared.estimands.is_empty() {
            declared.estimands = monitor.analysed(&declared.estimands);
        }
        let efficacy = monitor.rules().map(|rules| &rules.efficacy);
        declared.has_fixed_bounds = matches!(efficacy, Some(Bound::Given(z)) if !z.is_empty());
        Ok(Box::new(move |draw, key| {
            monitor.follow(&draw.hidden.looks, |look, seen| {
                fitter(seen, &draw.targets, key.index(look as u64))
            })
        }))
    }

    fn score(&self, draw: &Draw<Self>, predictions: &[f64]) -> Vec<Score> {
        let test = self.1.as_ref().zip(draw.hidden.fresh.as_ref());
        test.map_or(Vec::new(), |(test_set, fresh)| {
            test_set.score(fresh, predictions)
        })
    }

    fn frame(sample: &Arc<Seen>) -> Frame {
        sample.frame.clone()
    }
}
