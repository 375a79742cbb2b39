//! A scenario for treatment rules, and the scoring of a rule's decisions.

use std::sync::OnceLock;

use survlab_core::keys;
use survlab_core::options::{Key, Kind};
use survlab_core::sample::ItrSample;
use survlab_core::summary::{Fact, Measure};
use survlab_core::{Covariates, Direction, Failure, Frame, StreamKey};
use survlab_estimate::itr::{ArmValues, Values};
use survlab_generate::itr::{Boundary, ItrDesign, ItrModel, TrueArmValues, TrueValues};
use survlab_generate::{DesignError, Drawn, Intervention, Population, Source};

use super::arms::{self, BestArms, share_correct};
use crate::config::grid::Replacement;
use crate::config::{ConfigError, Settings};
use crate::families::{keys, variable};
use crate::family::{Analyser, Declaration, Draw, Estimand, Family, Fitter, Score, Setup};
use crate::performance::Role;

/// The sample's other columns, and estimands other than tests and values.
const RESERVED: [&str; 5] = ["time", "event", "treatment", "intercept", "rule"];

/// The estimands whose `power` is the rejection rate of a test.
const TESTS: [&str; 2] = ["no_effect", "no_heterogeneity"];

const NOT_LINEAR: &str = "the design has no `contrast` that is linear in the covariates and not 0";
const LOOSE: &str = "many coefficient vectors give the best rule, since its boundary can move \
                     without changing the treatment of any but the rarest subjects. Judge the rules \
                     by PCD and regret";
const TOUCHED: &str = "the coefficients of the treatment contrast are taken as the true rule, as in \
                       Li et al., but they are not unique. Subjects lie near only one side of each \
                       part of the rule's boundary, so it can be tilted without changing anyone's \
                       treatment";

/// The most subjects that `labelling` may be expected to draw for one sample.
const MOST_ARRIVALS: usize = 10_000_000;

pub(crate) struct Itr {
    pub(super) design: ItrDesign,
    labelled: usize,
    unlabelled: usize,
    /// The horizon τ of values and regret.
    horizon: f64,
    /// Whether values have truths. They do only if the design sets the horizon, since otherwise
    /// methods choose their own.
    values_have_truths: bool,
    /// The true values and best arms. They are computed at the first draw, so that checking a large
    /// grid stays quick.
    judges: OnceLock<Result<Judges, DesignError>>,
}

/// The truths against which rules are judged.
struct Judges {
    values: TrueArmValues,
    /// The best arms for each judged row; `None` if the row is not classified.
    best: Vec<Option<BestArms>>,
}

impl Itr {
    /// A normalised coefficient of the rule, at its `position` counted from the intercept.
    fn coefficient(&self, name: &str, position: usize) -> Estimand {
        let truth = self.design.true_rule().map(|rule| rule[position]);
        let (truth, note) = match self.design.boundary() {
            Some(Boundary::Crossed) => (truth, None),
            Some(Boundary::Touched) => (truth, Some(TOUCHED)),
            Some(Boundary::Loose) => (None, Some(LOOSE)),
            None => (None, Some(NOT_LINEAR)),
        };
        Estimand {
            note: note.map(String::from),
            ..Estimand::new(name, truth)
        }
    }

    pub(super) fn arm_count(&self) -> u8 {
        self.design.model().assignment.arm_count()
    }

    /// Each of the model's contrasts on these `rows`.
    fn contrasts(&self, rows: &Covariates) -> Result<Vec<Vec<f64>>, DesignError> {
        let (terms, frame) = (self.design.model().contrasts(), rows.to_frame());
        terms.iter().map(|term| term.evaluate(&frame)).collect()
    }

    /// Each arm, with the names of its value for all and of a rule's gain over that.
    fn named_arms(&self) -> Vec<(u8, &'static str, &'static str)> {
        let named = |arm: u8| {
            (
                arm,
                ArmValues::OF_ARMS[usize::from(arm)],
                ArmValues::GAINS[usize::from(arm)],
            )
        };
        let [_, all, none, over_all, over_none] = Values::NAMES;
        match self.arm_count() {
            2 => vec![(1, all, over_all), (0, none, over_none)],
            count => (0..count).map(named).collect(),
        }
    }

    fn judges(&self) -> Result<&Judges, DesignError> {
        let judges = self.judges.get_or_init(|| {
            let model = self.design.model();
            let values = TrueArmValues::new(model, self.horizon, self.values_have_truths)?;
            let contrasts = self.contrasts(values.judged())?;
            // Where no arm does anything, no decision is more correct than another.
            let best = if contrasts.iter().flatten().any(|&contrast| contrast != 0.0) {
                BestArms::of_contrasts(&contrasts)
            } else {
                let gains = values.against_first().iter().map(|arm| arm.gains.clone());
                BestArms::of(&Vec::from_iter(gains))
            };
            Ok(Judges { values, best })
        });
        judges.as_ref().map_err(Clone::clone)
    }
}

/// Whether an estimand is a rule's gain over one arm for all.
fn is_gain(estimand: &str) -> bool {
    matches!(estimand, "gain_over_all" | "gain_over_none") || ArmValues::GAINS.contains(&estimand)
}

impl Population for Itr {
    fn population(
        &self,
        source: &mut Source,
        rows: usize,
        set: &Intervention,
    ) -> Result<Drawn, DesignError> {
        self.design.population(source, rows, set)
    }

    fn sample(&self, key: StreamKey, set: &Intervention) -> Result<Frame, DesignError> {
        self.design.sample(key, self.labelled, set)
    }
}

impl Family for Itr {
    type Sample = ItrSample;
    /// The best arms for each labelled row, if contrasts say so.
    type Hidden = Vec<Option<BestArms>>;

    const NAME: &str = "itr";
    const ABOUT: &str =
        "Treatment rules: log T = baseline + A·contrast + error, or any event time.";
    const VERSION: u32 = 9;
    const REPLACEMENTS: &[Replacement] = &[
        keys::OWN_CENSORING,
        ("event_time", &["baseline", "contrast", "error"]),
        (arms::ARMS.name, &["contrast", "propensity"]),
    ];
    const KEYS: &[Key] = keys![
        keys::COVARIATES,
        /// The mean log time without treatment.
        Key::new("baseline", Kind::Formula).default("0"),
        /// What treatment adds to the log time; the optimal rule treats where it is positive.
        Key::new("contrast", Kind::Formula).optional(),
        /// The error term of the log time.
        Key::new("error", Kind::Formula).default("\"normal(0, 1)\""),
        /// In place of `baseline`, `contrast` and `error`: the event time, as a formula or a hazard
        /// in the covariates and `treatment`. The optimal rule then treats where that raises the
        /// restricted mean, and PCD is given only for new subjects.
        Key::new("event_time", variable::KIND).optional(),
        /// The probability of treatment. A formula in the covariates, such as "plogis(x1)", gives
        /// confounding.
        Key::new("propensity", Kind::Formula).default("0.5"),
        arms::ARMS,
        arms::LOG_ODDS,
        keys::N,
        /// The number of further subjects, N, who have covariates and treatment but no outcome. The
        /// labelled rows do not depend on it.
        Key::new("unlabelled", Kind::Count(0, 10_000_000)).default("0").factor().sharing_streams(),
        /// In place of `unlabelled`: the probability of having an outcome, given the covariates and
        /// `treatment`. Subjects are drawn until n have one; the others are unlabelled.
        Key::new("labelling", Kind::Formula).optional(),
        keys::CENSORING,
        keys::CENSORING_MODEL,
        keys::CENSORING_TIME,
        /// A formula in the covariates and `treatment` that is subtracted from the log censoring
        /// time. For exponential censoring, it is the log hazard ratio.
        Key::new("censoring_effect", Kind::Formula).default("0"),
        /// The horizon τ: values and regret are means of min(T, τ), and methods that need a horizon
        /// use it. If unset, values have no truth, regret uses the 90th percentile of T, and
        /// methods choose their own.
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
            covariates: keys::required_covariates(design, labelled + unlabelled, &reserved)?,
            assignment: arms::assignment(design)?,
            time: arms::event_time(design)?,
            censoring_time: keys::time(design, keys::CENSORING_TIME.name)?,
            censoring_effect: design.term("censoring_effect"),
            labelling: design.optional_term("labelling"),
        };
        let (shape, censored) = keys::censoring(design);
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
            values_have_truths: design.has("horizon"),
            judges: OnceLock::new(),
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
        let coefficients = names
            .enumerate()
            .filter(|_| self.arm_count() == 2)
            .map(|(index, name)| self.coefficient(name, index));
        let scores = [Measure::Pcd, Measure::PcdFresh, Measure::Regret];
        let scores = scores.map(|it| Estimand::scored("rule", it));
        let arms = self.named_arms();
        let (values, gains) = (arms.iter().map(|arm| arm.1), arms.iter().map(|arm| arm.2));
        let others = TESTS
            .into_iter()
            .chain(["value"])
            .chain(values)
            .chain(gains);
        let others = others.map(|name| Estimand::new(name, None));
        coefficients.chain(scores).chain(others).collect()
    }

    fn role(estimand: &str, listed: &[String]) -> Role {
        match estimand {
            _ if TESTS.contains(&estimand) => Role::Test,
            _ if is_gain(estimand) => Role::Effect,
            // A value, or a coefficient of a vector whose length is 1 whatever the effect.
            _ if listed.iter().any(|name| name == estimand) => Role::Quantity,
            _ => Role::Effect,
        }
    }

    fn benefit(estimand: &str) -> Option<Direction> {
        is_gain(estimand).then_some(Direction::Higher)
    }

    /// The targets are the labelled rows, for PCD, and then the judged ones, for the other scores.
    fn draw(&self, key: StreamKey) -> Result<Draw<Self>, Failure> {
        let sample = self.design.draw(key, self.labelled, self.unlabelled)?;
        let labelled = sample.covariates().head(self.labelled);
        let values = &self.judges()?.values;
        let mut observed = vec![(keys::CENSORED, sample.outcomes().censored_share())];
        if self.values_have_truths {
            let largest = |error: fn(&TrueValues) -> f64| {
                values.against_first().iter().map(error).fold(0.0, f64::max)
            };
            observed.push(("error of true values", largest(|arm| arm.error)));
            observed.push(("error of a rule's value", largest(|arm| arm.rule_error)));
        }
        Ok(Draw {
            hidden: BestArms::of_contrasts(&self.contrasts(&labelled)?),
            observed,
            targets: labelled.stack(values.judged()),
            sample,
        })
    }

    fn analyser(
        setup: &Setup<'_, Self>,
        fitter: Fitter<Self>,
        _: &mut Declaration,
    ) -> Result<Analyser<Self>, ConfigError> {
        let arm_count = setup.scenario().arm_count();
        Ok(Box::new(move |draw, key| {
            let fit = fitter(&draw.sample, &draw.targets, key)?;
            arms::decisions(fit.predictions.as_deref().unwrap_or_default(), arm_count)?;
            Ok(fit.into())
        }))
    }

    fn frame(sample: &ItrSample) -> Frame {
        sample.to_frame()
    }

    fn score(&self, draw: &Draw<Self>, predictions: &[f64]) -> Vec<Score> {
        let Judges { values, best } = self.judges().expect("it has been drawn from");
        let arms = arms::decisions(predictions, self.arm_count()).expect("`analyser` checked them");
        let (labelled, judged) = arms.split_at(self.labelled);
        let mut scores = Vec::new();
        if let Some(fresh) = share_correct(judged, best) {
            let own = share_correct(labelled, &draw.hidden);
            scores.extend(own.map(|share| Score::Measured(Measure::Pcd, share)));
            scores.push(Score::Measured(Measure::PcdFresh, fresh));
        }
        scores.push(Score::Measured(Measure::Regret, values.regret(judged)));
        if self.values_have_truths {
            let value = values.value(judged);
            scores.push(Score::Truth("value", value));
            for (arm, _, gain) in self.named_arms() {
                scores.push(Score::Truth(gain, value - values.of_arm(arm)));
            }
        }
        scores
    }

    fn accept_rough_truths(&mut self) {
        self.values_have_truths = false;
    }

    fn costly_truths(&self) -> Vec<(&'static str, f64)> {
        match self.judges() {
            Ok(Judges { values, .. }) if self.values_have_truths => {
                let arms = self.named_arms().into_iter();
                arms.map(|(arm, name, _)| (name, values.of_arm(arm)))
                    .collect()
            }
            _ => Vec::new(),
        }
    }
}
