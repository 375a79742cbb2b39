//! A scenario for treatment rules, and the scoring of a rule's decisions.

use survlab_core::sample::ItrSample;
use survlab_core::summary::{Fact, Measure};
use survlab_core::{Failure, Frame, StreamKey};
use survlab_generate::itr::{ItrDesign, ItrModel};

use crate::config::{ConfigError, Key, Kind, Settings};
use crate::families::keys;
use crate::family::{Draw, Estimand, Family, Method, Score};

/// The sample's other columns and the other estimands.
const RESERVED: [&str; 6] = ["time", "event", "treatment", "intercept", "rule", "value"];

pub(crate) struct Itr {
    pub(super) design: ItrDesign,
    labelled: usize,
    unlabelled: usize,
}

impl Family for Itr {
    type Sample = ItrSample;
    /// The contrast on each target row.
    type Hidden = Vec<f64>;

    const NAME: &str = "itr";
    const ABOUT: &str = "Treatment rules: log T = baseline + A·contrast + error.";
    const VERSION: u32 = 1;
    const KEYS: &[Key] = &[
        keys::COVARIATES,
        Key::new(
            "baseline",
            Kind::Formula,
            "The mean log time without treatment.",
        )
        .default("0"),
        Key::new(
            "contrast",
            Kind::Formula,
            "What treatment adds to the log time; the optimal rule treats where it is positive.",
        ),
        Key::new("error", Kind::Formula, "The error of the log time.").default("\"normal(0, 1)\""),
        keys::N,
        Key::new(
            "unlabelled",
            Kind::Count(0, 10_000_000),
            "N: further subjects with covariates and treatment, but no outcome.",
        )
        .default("0")
        .factor()
        .sharing_streams(),
        keys::CENSORING,
        keys::CENSORING_MODEL,
    ];

    fn methods() -> Vec<Method<Self>> {
        super::methods()
    }

    fn new(design: &Settings) -> Result<Self, ConfigError> {
        let (labelled, unlabelled) = (design.count("n"), design.count("unlabelled"));
        let model = ItrModel {
            covariates: keys::covariates(design, labelled + unlabelled, &RESERVED)?,
            baseline: design.term("baseline"),
            contrast: design.term("contrast"),
            error: design.term("error"),
        };
        let (shape, censored) = (keys::censoring_model(design), design.number("censoring"));
        Ok(Self {
            design: ItrDesign::new(model, shape, censored).map_err(design.locate())?,
            labelled,
            unlabelled,
        })
    }

    fn facts(&self) -> Vec<Fact> {
        self.design.censoring().fact().into_iter().collect()
    }

    fn estimands(&self) -> Vec<Estimand> {
        let names = ["intercept"]
            .into_iter()
            .chain(self.design.model().covariates.names());
        let truth = |index: usize| self.design.true_rule().map(|rule| rule[index]);
        let coefficients = names
            .enumerate()
            .map(|(index, name)| Estimand::new(name, truth(index)));
        coefficients
            .chain([Estimand::scored("rule", Measure::Pcd)])
            .collect()
    }

    fn draw(&self, key: StreamKey) -> Result<Draw<Self>, Failure> {
        let sample = self.design.draw(key, self.labelled, self.unlabelled)?;
        let targets = sample.covariates.head(self.labelled);
        Ok(Draw {
            hidden: self.design.model().contrast.evaluate(&targets.to_frame())?,
            observed: vec![(keys::CENSORED, sample.outcomes.censored_share())],
            targets,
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
        vec![Score::Measured(
            Measure::Pcd,
            correct.count() as f64 / self.labelled as f64,
        )]
    }
}
