//! A scenario for a U-shaped risk, and the scoring of risk predictions in a test set.

use std::cell::RefCell;

use survlab_core::keys;
use survlab_core::options::{Key, Kind};
use survlab_core::sample::UShapeSample;
use survlab_core::summary::{Fact, Measure};
use survlab_core::{Failure, Frame, StreamKey};
use survlab_estimate::survival::Concordance;
use survlab_estimate::ushape::Index;
use survlab_generate::ushape::UShapeModel;
use survlab_generate::{DesignError, Drawn, Intervention, Population, Recipe, Source, Variable};

use super::inquiry::Inquiry;
use super::truth;
use crate::config::grid::Replacement;
use crate::config::{ConfigError, Settings};
use crate::families::keys;
use crate::family::{Draw, Estimand, Family, Score};
use crate::performance::Role;

/// The estimand that is 1 when the screen supports a U shape, so that its mean is a share.
pub(super) const SUPPORTED: &str = "u_shape_supported";

const CENSORING: Key = Key {
    is_factor: false,
    ..keys::CENSORING.optional()
};
/// The streams of the sample that methods see.
const TRAINING: &str = "training";
const NAMES: Kind = Kind::List(&Kind::Text);

pub(crate) struct UShape {
    model: UShapeModel,
    censoring: Variable,
    rows: usize,
    test_rows: usize,
    /// The true parameters, if the fitted model holds.
    pub(super) index: Option<Index>,
    estimands: Vec<Estimand>,
}

impl Population for UShape {
    fn population(
        &self,
        source: &mut Source,
        rows: usize,
        set: &Intervention,
    ) -> Result<Drawn, DesignError> {
        self.model
            .variables(&self.censoring, source, rows, set)
            .map(Drawn::from)
    }

    fn sample(&self, key: StreamKey, set: &Intervention) -> Result<Frame, DesignError> {
        let mut source = Source::random(key.child(TRAINING));
        self.model
            .variables(&self.censoring, &mut source, self.rows, set)
    }
}

impl Family for UShape {
    type Sample = UShapeSample;
    /// The test set's comparable pairs, if it has any.
    type Hidden = Option<RefCell<Concordance>>;

    const NAME: &str = "ushape";
    const ABOUT: &str = "U-shaped risk: T = link(error − index), where the index is lowest at a critical value of a biomarker.";
    const VERSION: u32 = 7;
    const REPLACEMENTS: &[Replacement] = &[keys::OWN_CENSORING];
    const KEYS: &[Key] = keys![
        keys::COVARIATES,
        /// The true risk index, such as "max(-x, 2*x)"; a higher one means earlier events. It may
        /// be any formula in the covariates, so it may be smooth or monotone.
        Key::new("index", Kind::Formula),
        /// The event time as an increasing formula in `s`, which is error − index.
        Key::new("link", Kind::Formula).default("\"exp(s)\""),
        /// The error term, which may use no covariate.
        Key::new("error", Kind::Formula).default("\"normal(0, 1)\""),
        keys::N,
        self::CENSORING,
        keys::CENSORING_MODEL,
        keys::CENSORING_TIME,
        /// The covariate that is the biomarker.
        Key::new("biomarker", Kind::Text).default("\"x\""),
        /// The biomarker is recorded to the nearest multiple of this; 0 for exactly.
        Key::new("step", Kind::NOT_NEGATIVE).default("0").sharing_streams(),
        /// The covariates that methods fit on the falling arm.
        Key::new("left", NAMES).optional(),
        /// The covariates that methods fit on the rising arm.
        Key::new("right", NAMES).optional(),
        /// The covariates that methods fit with one coefficient on both arms. A covariate with no
        /// role is hidden from the methods.
        Key::new("shared", NAMES).optional(),
        /// A covariate that defines subgroups, each with its own critical point.
        Key::new("subgroups", Kind::Text).optional(),
        /// The covariate profile whose critical point, survival and region are estimated. A
        /// covariate that is left out is at its median.
        Key::new("at", Kind::Table(&Kind::REAL)).optional().sharing_streams(),
        /// Estimate survival to this time, for the profile `at`.
        Key::new("survival_time", Kind::POSITIVE).optional().sharing_streams(),
        /// Estimate the biomarker values whose risk by this time is at most `region_risk`.
        Key::new("region_time", Kind::POSITIVE).optional().sharing_streams(),
        /// The highest risk within the critical region.
        Key::new("region_risk", Kind::PROBABILITY).optional().sharing_streams(),
        /// The number of new subjects on whom each fit's C-index is measured; 0 for none.
        Key::new("test_size", Kind::Count(0, 10_000_000)).default("5000").sharing_streams(),
    ];

    fn new(design: &Settings) -> Result<Self, ConfigError> {
        let inquiry = Inquiry::new(design)?;
        let model = UShapeModel {
            covariates: inquiry.covariates.clone(),
            roles: inquiry.roles.clone(),
            index: design.term("index"),
            link: design.term("link"),
            error: design.term("error"),
            step: design.value("step"),
        };
        let censoring = censoring(design, &model)?;
        model.check(&censoring).map_err(design.locate())?;
        let index = truth::index(&model, &inquiry);
        let mut estimands =
            truth::estimands(&model, &inquiry, index.as_ref()).map_err(design.locate())?;
        let at = &inquiry.questions.at;
        estimands.extend(
            (0..at.groups()).map(|group| Estimand::new(at.estimand(SUPPORTED, group), None)),
        );
        let test_rows: usize = design.value("test_size");
        estimands
            .extend((test_rows > 0).then(|| Estimand::scored("test_set", Measure::Concordance)));
        Ok(Self {
            model,
            censoring,
            rows: design.value("n"),
            test_rows,
            index,
            estimands,
        })
    }

    fn facts(&self) -> Vec<Fact> {
        match self.censoring.recipe {
            Recipe::Calibrated(censoring) => censoring.fact().into_iter().collect(),
            _ => Vec::new(),
        }
    }

    fn estimands(&self) -> Vec<Estimand> {
        self.estimands.clone()
    }

    fn role(estimand: &str, listed: &[String]) -> Role {
        match estimand.split(':').next() {
            Some("difference" | "left" | "right" | "shared") => Role::Effect,
            _ if listed.iter().any(|name| name == estimand) => Role::Quantity,
            _ => Role::Effect,
        }
    }

    fn draw(&self, key: StreamKey) -> Result<Draw<Self>, Failure> {
        let draw = |label, rows| self.model.draw(&self.censoring, key.child(label), rows);
        let (outcomes, covariates) = draw(TRAINING, self.rows)?;
        let (test_outcomes, targets) = draw("test", self.test_rows)?;
        Ok(Draw {
            observed: vec![(keys::CENSORED, outcomes.censored_share())],
            sample: UShapeSample::new(outcomes, self.model.roles.subjects(&covariates)?)?,
            targets,
            hidden: Concordance::new(&test_outcomes).ok().map(RefCell::new),
        })
    }

    fn frame(sample: &UShapeSample) -> Frame {
        sample.to_frame()
    }

    /// Scores predictions by their C-index in the test set. A higher prediction is a higher risk.
    fn score(&self, draw: &Draw<Self>, predictions: &[f64]) -> Vec<Score> {
        let c_index = draw
            .hidden
            .iter()
            .map(|pairs| pairs.borrow_mut().count(predictions).c_index());
        c_index
            .map(|c| Score::Measured(Measure::Concordance, c))
            .collect()
    }
}

fn censoring(design: &Settings, model: &UShapeModel) -> Result<Variable, ConfigError> {
    let (shape, share) = keys::censoring(design);
    let calibrated = || {
        model
            .calibrate(shape, share)
            .map(Variable::from)
            .map_err(design.locate())
    };
    keys::time(design, keys::CENSORING_TIME.name)?.map_or_else(calibrated, Ok)
}
