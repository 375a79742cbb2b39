//! A scenario with its methods, behind an interface that is the same for every family.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use serde::{Deserialize, Serialize};
use survlab_core::summary::{Fact, Record, Status};
use survlab_core::{Alternative, Estimate, Failure, Fit, Frame, StreamKey};

use crate::config::{ConfigError, Settings};
use crate::family::{
    self, ALTERNATIVE, Analysed, Analyser, Declaration, Draw, Estimand, Family, Method, RESAMPLES,
    Score, Setup,
};
use crate::halt::Halt;
use crate::horizons;
use crate::hypotheses::{Hypotheses, Member};
use crate::sides::{PValues, Sides};
use crate::stated::{self, Stated};

/// The name of an estimand or of a statistic.
pub(crate) type Name = Cow<'static, str>;

/// What one method gave in one replication. Chunks number the names, to save space.
///
/// Chunks store these fields in this order: changing them changes the results format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Outcome<Key = Name> {
    /// A record for each estimand, or the reason that the fit failed.
    pub records: Result<Vec<(Key, Record)>, String>,
    /// The sample's statistics.
    pub observed: Vec<(Key, f64)>,
    /// How long the fit took.
    pub seconds: f32,
}

/// What a plan needs to know of a prepared scenario.
pub(crate) struct Overview {
    pub facts: Vec<Fact>,
    pub remarks: Vec<String>,
    pub estimands: Vec<Estimand>,
    /// For each method, whether it was given the truth.
    pub oracles: Vec<bool>,
    /// What each method says of itself, with the estimands of a whole replication.
    pub declared: Vec<Declaration>,
    /// For each method, the stream whose children are those of its fits.
    pub streams: Vec<StreamKey>,
}

pub(crate) type Outcomes<'a> = Box<dyn Iterator<Item = Result<Outcome, Halt>> + 'a>;

pub(crate) trait Simulator: Send + Sync {
    fn overview(&self) -> Overview;

    /// Says that fits will only be timed, so that truths need not be accurate.
    fn accept_rough_truths(&mut self);

    /// Draws replication `rep`, counted from 0, and fits the methods at these positions to it,
    /// each when the iterator comes to it.
    fn replicate<'a>(&'a self, rep: u32, methods: &'a [usize]) -> Outcomes<'a>;

    /// The sample of replication `rep`.
    fn frame(&self, rep: u32) -> Result<Frame, Failure>;

    /// The sample statistics of replication `rep`, and the truths that no plan holds: the sample's
    /// own, and the costly ones.
    fn statistics(&self, rep: u32) -> Result<[Vec<(String, f64)>; 2], Failure>;
}

struct Prepared<F: Family> {
    scenario: F,
    stated: Stated,
    estimands: Vec<Estimand>,
    samples: StreamKey,
    methods: Vec<(Runnable<F>, StreamKey)>,
    oracles: Vec<bool>,
    declared: Vec<Declaration>,
}

/// The method or the family of hypotheses that one of a study's labels names.
enum Runnable<F: Family> {
    Method(Analyser<F>),
    Hypotheses(Hypotheses),
}

/// A method of the catalogue by its name, or a family of hypotheses.
pub(crate) struct Chosen<'a> {
    pub name: &'a str,
    pub options: &'a Settings,
    /// For a family of hypotheses, the positions of the methods that test them, which come before it.
    pub members: Vec<usize>,
}

/// A sample, with its value of each stated truth if any differs between samples.
type Replication<F> = (Draw<F>, Vec<f64>);

/// Sets up a scenario with the `chosen` methods of the `catalogue`.
pub(crate) fn prepare<F: Family>(
    catalogue: &[Method<F>],
    seed: u64,
    design: &Settings,
    chosen: &[Chosen<'_>],
) -> Result<Box<dyn Simulator>, ConfigError> {
    let shared = horizons::shared_design(design, chosen.iter().map(|method| method.options));
    let (scenario, stated) = Stated::solve::<F>(&shared)?;
    let estimands = stated.estimands(scenario.estimands());
    let unseeded = F::KEYS
        .iter()
        .chain(stated::KEYS)
        .filter(|key| !key.seeds_streams);
    let unseeded: Vec<&str> = unseeded.map(|key| key.name).chain([ALTERNATIVE]).collect();
    let root = StreamKey::new(seed)
        .child(F::NAME)
        .child(&design.canonical(&unseeded));

    let (mut methods, mut oracles, mut declared) = (Vec::new(), Vec::new(), Vec::new());
    for &Chosen {
        name,
        options,
        ref members,
    } in chosen
    {
        if !members.is_empty() {
            let member = |&position: &usize| Member {
                options: chosen[position].options,
                declared: &declared[position],
                position,
            };
            let tests = Vec::from_iter(members.iter().map(member));
            let hypotheses = Hypotheses::new(options, &tests, family::alternative(design))?;
            declared.push(Declaration {
                estimands: hypotheses.estimands.clone(),
                ..Declaration::default()
            });
            oracles.push(members.iter().any(|&member| oracles[member]));
            methods.push((Runnable::Hypotheses(hypotheses), root));
            continue;
        }
        let method = catalogue.iter().find(|it| it.entry.name == name);
        let Method { build, entry } = method.expect("a choice comes from the catalogue");
        let setup = Setup::new(name, options, &stated.design, &scenario);
        let streams = root.child("method").child(name);
        let (mut fitter, mut declaration) = (build(&setup)?, setup.declaration());
        horizons::declare_truths::<F>(design, options, &mut declaration)?;
        let alternative = family::alternative(design);
        if alternative != Alternative::TwoSided && !declaration.takes_sides {
            let sides = Sides {
                alternative,
                listed: setup.estimand_names(),
                benefit: None,
                method: format!("`{name}`"),
            };
            fitter = Box::new(move |sample, targets, key| {
                let mut fit = fitter(sample, targets, key)?;
                sides.apply::<F>(&mut fit, Some(PValues::TwoSided));
                Ok(fit)
            });
        }
        let analyser = F::analyser(&setup, fitter, &mut declaration)?;
        let common = F::METHOD_KEYS.iter().filter(|key| !key.seeds_streams);
        let unseeded = Vec::from_iter(common.map(|key| key.name).chain([RESAMPLES]));
        // A user's function draws the same random numbers whatever its code and its options.
        let streams = match entry.command {
            Some(_) => streams,
            None => streams.child(&options.canonical(&unseeded)),
        };
        methods.push((Runnable::Method(analyser), streams));
        declared.push(declaration);
        oracles.push(setup.is_oracle());
    }
    Ok(Box::new(Prepared {
        estimands,
        scenario,
        stated,
        samples: root.child("sample"),
        methods,
        oracles,
        declared,
    }))
}

impl<F: Family> Simulator for Prepared<F> {
    fn overview(&self) -> Overview {
        Overview {
            facts: [self.scenario.facts(), self.stated.facts.clone()].concat(),
            remarks: self.scenario.remarks(),
            estimands: self.estimands.clone(),
            oracles: self.oracles.clone(),
            declared: self.declared.clone(),
            streams: self.methods.iter().map(|method| method.1).collect(),
        }
    }

    fn accept_rough_truths(&mut self) {
        self.scenario.accept_rough_truths();
    }

    fn replicate<'a>(&'a self, rep: u32, methods: &'a [usize]) -> Outcomes<'a> {
        let draw = self.draw(rep);
        // The fits that a family of hypotheses needs are kept, so that none is made twice.
        let members = methods
            .iter()
            .flat_map(|&method| match &self.methods[method].0 {
                Runnable::Hypotheses(hypotheses) => hypotheses.methods().collect(),
                Runnable::Method(_) => Vec::new(),
            });
        let mut kept = BTreeMap::from_iter(members.map(|member| (member, None)));
        let outcome = move |&method: &usize| {
            let draw = draw.as_ref().map_err(Halt::clone)?;
            let (started, mut statistics) = (Instant::now(), Vec::new());
            let records = contain_panic(|| {
                let (draw, stated) = draw.as_ref().map_err(Failure::clone)?;
                if let Runnable::Hypotheses(hypotheses) = &self.methods[method].0 {
                    for member in hypotheses.methods() {
                        let fit = kept.entry(member).or_default();
                        fit.get_or_insert_with(|| self.analyse(draw, member, rep));
                    }
                    let fits = hypotheses.methods().flat_map(|member| &kept[&member]);
                    return Ok(hypotheses.records(&Vec::from_iter(fits)));
                }
                let fit;
                (fit, statistics) = match kept.get_mut(&method) {
                    Some(kept) => {
                        let kept = kept.get_or_insert_with(|| self.analyse(draw, method, rep));
                        let kept = kept.as_ref().map_err(Failure::clone)?;
                        (kept.fit.clone(), kept.statistics.clone())
                    }
                    None => self
                        .analyse(draw, method, rep)
                        .map(|own| (own.fit, own.statistics))?,
                };
                self.records(draw, stated, &self.declared[method], fit)
            })?;
            let observed = draw.iter().flat_map(|(draw, _)| &draw.observed);
            let observed = observed.chain(&statistics);
            Ok(Outcome {
                records: records.map_err(|failure| failure.0),
                observed: observed.map(|&(name, it)| (name.into(), it)).collect(),
                seconds: started.elapsed().as_secs_f32(),
            })
        };
        Box::new(methods.iter().map(outcome))
    }

    fn frame(&self, rep: u32) -> Result<Frame, Failure> {
        Ok(F::frame(&self.draw_or_fail(rep)?.0.sample).labelled())
    }

    fn statistics(&self, rep: u32) -> Result<[Vec<(String, f64)>; 2], Failure> {
        let (draw, stated) = self.draw_or_fail(rep)?;
        let truths = self
            .stated
            .of_one_sample(&stated)
            .chain(self.scenario.costly_truths());
        let owned = |(name, value): (&str, f64)| (name.to_owned(), value);
        Ok([
            draw.observed.into_iter().map(owned).collect(),
            truths.map(owned).collect(),
        ])
    }
}

impl<F: Family> Prepared<F> {
    fn draw(&self, rep: u32) -> Result<Result<Replication<F>, Failure>, Halt> {
        let key = self.samples.index(rep.into());
        contain_panic(|| {
            Ok((
                self.scenario.draw(key)?,
                self.stated.of_sample(&self.scenario, key)?,
            ))
        })
    }

    /// What the method at this position makes of `draw`, which is replication `rep`.
    fn analyse(&self, draw: &Draw<F>, method: usize, rep: u32) -> Result<Analysed, Failure> {
        let (Runnable::Method(analyser), streams) = &self.methods[method] else {
            unreachable!("a family of hypotheses is no member of another");
        };
        let analysed = contain_panic(|| analyser(draw, streams.index(rep.into())));
        analysed.unwrap_or_else(|halt| halt.raise())
    }

    fn draw_or_fail(&self, rep: u32) -> Result<Replication<F>, Failure> {
        self.draw(rep)
            .map_err(|halt| Failure(crate::Error::from(halt).to_string()))?
    }

    /// Sets a fit beside the truth.
    fn records(
        &self,
        draw: &Draw<F>,
        stated: &[f64],
        declared: &Declaration,
        mut fit: Fit,
    ) -> Result<Vec<(Name, Record)>, Failure> {
        let mut truths = self.scenario.costly_truths();
        for score in self.scores(draw, fit.predictions.as_deref())? {
            match score {
                Score::Truth(name, truth) => truths.push((name, truth)),
                Score::Measured(measure, value) => {
                    let scored = self.estimands.iter().filter(|it| it.score == Some(measure));
                    fit.estimates
                        .extend(scored.map(|it| Estimate::new(it.row_name(), value)));
                }
            }
        }
        if fit.estimates.is_empty() {
            return Err(Failure::new("the method gave no estimate"));
        }
        let estimates = std::mem::take(&mut fit.estimates).into_iter();
        let records = estimates.map(|estimate| {
            let truth = |name: &str| {
                let fitted = || truths.iter().find(|it| it.0 == name).map(|it| it.1);
                let fixed = || self.estimands.iter().find(|it| it.name == name)?.truth;
                let own = declared.truths.iter().find(|(own, _)| own == name);
                own.map(|(_, truth)| truth.unwrap_or(f64::NAN))
                    .or_else(|| self.stated.truth(name, stated))
                    .or_else(fitted)
                    .or_else(fixed)
            };
            let truth =
                truth(&estimate.name).or_else(|| truth(family::at_any_look(&estimate.name)));
            let record = record(&estimate, truth, &fit);
            (estimate.name.into(), record)
        });
        Ok(records.collect())
    }

    fn scores(&self, draw: &Draw<F>, predictions: Option<&[f64]>) -> Result<Vec<Score>, Failure> {
        let Some(predictions) = predictions else {
            return Ok(Vec::new());
        };
        let rows = draw.targets.rows();
        let is_usable =
            |value: &f64| value.is_finite() || F::PREDICTIONS_MAY_LACK && value.is_nan();
        if predictions.len() != rows || !predictions.iter().all(is_usable) {
            return Err(Failure(format!(
                "the predictions must be {rows} finite numbers, one for each row to be predicted"
            )));
        }
        Ok(self.scenario.score(draw, predictions))
    }
}

fn record(estimate: &Estimate, truth: Option<f64>, fit: &Fit) -> Record {
    let truth = truth.filter(|truth| truth.is_finite());
    let flag = estimate.flag.as_ref().or(fit.flag.as_ref());
    let known = |value: Option<f64>| value.filter(|value| !value.is_nan());
    if !estimate.estimate.is_finite() {
        // A likelihood ratio test stands although its coefficient is infinite.
        let stands = estimate.estimate.is_infinite() && flag.is_none();
        return Record {
            p_value: known(estimate.p_value).filter(|_| stands),
            ..Record::failed(
                truth,
                flag.map_or("the estimate is not finite", |flag| flag),
            )
        };
    }
    Record {
        truth,
        estimate: Some(estimate.estimate),
        se: estimate.se.filter(|se| se.is_finite()),
        lower: known(estimate.lower),
        upper: known(estimate.upper),
        p_value: known(estimate.p_value),
        status: flag.map_or(Status::Ok, |_| Status::Flagged),
        message: flag.or(fit.note.as_ref()).cloned(),
    }
}

/// Runs `work`, and turns a panic into a failure, unless it is a raised [`Halt`].
fn contain_panic<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<Result<T, Failure>, Halt> {
    catch_unwind(AssertUnwindSafe(work)).or_else(|payload| {
        if let Some(halt) = payload.downcast_ref::<Halt>() {
            return Err(halt.clone());
        }
        let owned = payload.downcast_ref::<String>().map(String::as_str);
        let text = owned.or(payload.downcast_ref::<&str>().copied());
        Ok(Err(Failure(format!(
            "panic: {}",
            text.unwrap_or("no message")
        ))))
    })
}
