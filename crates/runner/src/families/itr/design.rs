//! A scenario for treatment rules, and the scoring of a rule's decisions.

use std::sync::OnceLock;

use survlab_core::keys;
use survlab_core::options::{Key, Kind};
use survlab_core::sample::ItrSample;
use survlab_core::summary::{Fact, Measure};
use survlab_core::{Failure, Frame, StreamKey};
use survlab_estimate::itr::Values;
use survlab_generate::DesignError;
use survlab_generate::itr::{ItrDesign, ItrModel, TrueValues};

use crate::config::{ConfigError, Settings};
use crate::families::keys;
use crate::family::{Draw, Estimand, Family, Score};

/// The sample's other columns, and estimands other than tests and values.
const RESERVED: [&str; 5] = ["time", "event", "treatment", "intercept", "rule"];

/// The estimands whose `power` is the rejection rate of a test.
const TESTS: [&str; 2] = ["no_effect", "no_heterogeneity"];

/// The most subjects that `labelling` may be expected to draw for one sample.
const MOST_ARRIVALS: usize = 10_000_000;

pub(crate) struct Itr {
    pub(super) design: ItrDesign,
    labelled: usize,
    unlabelled: usize,
    /// τ of values and regret.
    horizon: f64,
    /// Worked out at the first draw, so that checking a large grid stays quick.
    values: OnceLock<Result<TrueValues, DesignError>>,
}

impl Itr {
    fn values(&self) -> Result<&TrueValues, DesignError> {
        let values = || TrueValues::new(self.design.model(), self.horizon);
        self.values
            .get_or_init(values)
            .as_ref()
            .map_err(Clone::clone)
    }
}

impl Family for Itr {
    type Sample = ItrSample;
    /// The contrast on each labelled row.
    type Hidden = Vec<f64>;

    const NAME: &str = "itr";
    const ABOUT: &str = "Treatment rules: log T = baseline + A·contrast + error.";
    const VERSION: u32 = 2;
    const KEYS: &[Key] = keys![
        keys::COVARIATES,
        /// The mean log time without treatment.
        Key::new("baseline", Kind::Formula).default("0"),
        /// What treatment adds to the log time; the optimal rule treats where it is positive.
        Key::new("contrast", Kind::Formula),
        /// The error of the log time.
        Key::new("error", Kind::Formula).default("\"normal(0, 1)\""),
        /// The probability of treatment; a formula in the covariates confounds it.
        Key::new("propensity", Kind::Formula).default("0.5"),
        keys::N,
        /// N: further subjects with covariates and treatment, but no outcome.
        Key::new("unlabelled", Kind::Count(0, 10_000_000)).default("0").factor().sharing_streams(),
        /// In place of `unlabelled`: the probability of having an outcome, given the covariates and
        /// `treatment`. Subjects are drawn until n have one; the others are unlabelled.
        Key::new("labelling", Kind::Formula).optional(),
        keys::CENSORING,
        keys::CENSORING_MODEL,
        /// What the covariates and `treatment` take off the log censoring time; for exponential
        /// censoring, the log hazard ratio.
        Key::new("censoring_effect", Kind::Formula).default("0"),
        /// τ: values and regret are means of min(T, τ), and methods that need a horizon use it. If
        /// unset, regret uses the 90th percentile of T, and methods choose their own.
        Key::new("horizon", Kind::POSITIVE).optional().sharing_streams(),
    ];

    fn new(design: &Settings) -> Result<Self, ConfigError> {
        let (labelled, unlabelled): (usize, usize) =
            (design.value("n"), design.value("unlabelled"));
        if design.has("labelling") && unlabelled > 0 {
            let message = "`labelling` decides how many rows are unlabelled; remove `unlabelled`";
            return Err(design.error("unlabelled", message));
        }
        let reserved = [&RESERVED[..], &TESTS, &Values::NAMES].concat();
        let model = ItrModel {
            covariates: keys::covariates(design, labelled + unlabelled, &reserved)?,
            propensity: design.term("propensity"),
            baseline: design.term("baseline"),
            contrast: design.term("contrast"),
            error: design.term("error"),
            censoring_effect: design.term("censoring_effect"),
            labelling: design.has("labelling").then(|| design.term("labelling")),
        };
        let (shape, censored) = (keys::censoring_model(design), design.value("censoring"));
        let calibrated = ItrDesign::new(model, shape, censored).map_err(design.locate())?;
        if design.has("labelling") {
            let arrivals = (labelled as f64 / calibrated.labelled_share()) as usize;
            if arrivals > MOST_ARRIVALS {
                let message =
                    format!("finding n labelled subjects may take at most {MOST_ARRIVALS}");
                return Err(design.error("labelling", message));
            }
            keys::covariates(design, arrivals, &reserved)?;
        }
        Ok(Self {
            horizon: design
                .optional("horizon")
                .unwrap_or_else(|| calibrated.late_time()),
            design: calibrated,
            labelled,
            unlabelled,
            values: OnceLock::new(),
        })
    }

    fn facts(&self) -> Vec<Fact> {
        let mut facts: Vec<Fact> = self.design.censoring().fact().into_iter().collect();
        facts.push(Fact::new("horizon of regret", self.horizon));
        if self.design.model().labelling.is_some() {
            facts.push(Fact::new("share labelled", self.design.labelled_share()));
        }
        facts
    }

    fn estimands(&self) -> Vec<Estimand> {
        let names = ["intercept"]
            .into_iter()
            .chain(self.design.model().covariates.names());
        let truth = |index: usize| self.design.true_rule().map(|rule| rule[index]);
        let coefficients = names
            .enumerate()
            .map(|(index, name)| Estimand::new(name, truth(index)));
        let scores = [Measure::Pcd, Measure::Regret].map(|it| Estimand::scored("rule", it));
        let others = TESTS.into_iter().chain(Values::NAMES);
        let others = others.map(|name| Estimand::new(name, None));
        coefficients.chain(scores).chain(others).collect()
    }

    /// The targets are the labelled rows, for PCD, and then the population's, for regret.
    fn draw(&self, key: StreamKey) -> Result<Draw<Self>, Failure> {
        let sample = self.design.draw(key, self.labelled, self.unlabelled)?;
        let labelled = sample.covariates().head(self.labelled);
        Ok(Draw {
            hidden: self
                .design
                .model()
                .contrast
                .evaluate(&labelled.to_frame())?,
            observed: vec![(keys::CENSORED, sample.outcomes().censored_share())],
            targets: labelled.stack(&self.values()?.judged),
            sample,
        })
    }

    fn frame(sample: &ItrSample) -> Frame {
        sample.to_frame()
    }

    /// A prediction above 0 is a decision to treat.
    fn score(&self, draw: &Draw<Self>, predictions: &[f64]) -> Vec<Score> {
        let pairs = predictions.iter().zip(&draw.hidden);
        let correct = pairs.filter(|&(&fitted, &contrast)| (fitted > 0.0) == (contrast > 0.0));
        let pcd = correct.count() as f64 / self.labelled as f64;
        let values = self.values().expect("a draw has worked them out");
        let regret = values.regret(predictions[self.labelled..].iter().map(|&z| z > 0.0));
        let (value, all, none) = (values.optimal - regret, values.treat_all, values.treat_none);
        let truths = Values::NAMES
            .into_iter()
            .zip([value, all, none, value - all, value - none]);
        let measured = [
            Score::Measured(Measure::Pcd, pcd),
            Score::Measured(Measure::Regret, regret),
        ];
        let truths = truths.map(|(name, truth)| Score::Truth(name, truth));
        measured.into_iter().chain(truths).collect()
    }
}
