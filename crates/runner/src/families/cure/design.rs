//! A scenario for the cure model.

use survlab_core::keys;
use survlab_core::options::{Key, Kind};
use survlab_core::sample::CureSample;
use survlab_core::summary::Fact;
use survlab_core::{Covariates, Direction, Failure, Frame, StreamKey};
use survlab_generate::cure::{CureDesign, CureModel};
use survlab_generate::{DesignError, Drawn, Intervention, Population, Source};

use crate::config::{ConfigError, Settings};
use crate::families::keys;
use crate::family::{Draw, Estimand, Family};

pub(crate) struct Cure {
    design: CureDesign,
    subjects: usize,
}

impl Population for Cure {
    fn population(
        &self,
        source: &mut Source,
        rows: usize,
        set: &Intervention,
    ) -> Result<Drawn, DesignError> {
        self.design.variables(source, rows, set).map(Drawn::from)
    }

    fn sample(&self, key: StreamKey, set: &Intervention) -> Result<Frame, DesignError> {
        self.design
            .variables(&mut CureDesign::source(key), self.subjects, set)
    }
}

impl Family for Cure {
    type Sample = CureSample;
    type Hidden = ();

    const NAME: &str = "cure";
    const ABOUT: &str = "A mixture cure Cox model whose origin and event are seen only at visits.";
    const VERSION: u32 = 7;
    const KEYS: &[Key] = keys![
        keys::COVARIATES,
        /// The log odds of being susceptible, not cured. Only a linear formula has true
        /// coefficients.
        Key::new("incidence", Kind::Formula),
        /// The log hazard ratio of a susceptible subject. Only a linear formula has true
        /// coefficients.
        Key::new("latency", Kind::Formula),
        /// The inverse of the cumulative baseline hazard: the time from the origin at which that
        /// reaches `h`.
        Key::new("inverse_hazard", Kind::Formula).default("\"h\""),
        /// The time of the origin; the first visit is at 0.
        Key::new("origin", Kind::Formula),
        /// The time between two visits, drawn anew for each.
        Key::new("gap", Kind::Formula),
        /// The time after which a subject whose origin has been seen has no more visits.
        Key::new("follow_up", Kind::Formula),
        /// The probability that the visit which finds an event also learns its exact time; 0 if
        /// unset.
        Key::new("exact", Kind::Formula).optional(),
        keys::N,
    ];

    fn new(design: &Settings) -> Result<Self, ConfigError> {
        let subjects = design.value("n");
        let reserved = [&CureSample::TIME_COLUMNS[..], &["intercept"]].concat();
        let model = CureModel {
            covariates: keys::required_covariates(design, subjects, &reserved)?,
            incidence: design.term("incidence"),
            latency: design.term("latency"),
            inverse_hazard: design.term("inverse_hazard"),
            origin: design.term("origin"),
            gap: design.term("gap"),
            follow_up: design.term("follow_up"),
            exact: design.optional_term("exact"),
        };
        Ok(Self {
            design: CureDesign::new(model).map_err(design.locate())?,
            subjects,
        })
    }

    fn facts(&self) -> Vec<Fact> {
        vec![Fact::new("cure fraction", self.design.cure_fraction())]
    }

    fn estimands(&self) -> Vec<Estimand> {
        let coefficients = self.design.coefficients().iter();
        coefficients
            .map(|(name, truth)| Estimand::new(name, *truth))
            .collect()
    }

    /// Every coefficient is a log hazard ratio, or a log odds ratio of being susceptible.
    fn benefit(estimand: &str) -> Option<Direction> {
        let (part, _) = estimand.split_once(':')?;
        ["incidence", "latency"]
            .contains(&part)
            .then_some(Direction::Lower)
    }

    fn draw(&self, key: StreamKey) -> Result<Draw<Self>, Failure> {
        let sample = self.design.draw(key, self.subjects)?;
        let censored = (self.subjects - sample.events()) as f64 / self.subjects as f64;
        Ok(Draw {
            sample,
            targets: Covariates::default(),
            hidden: (),
            observed: vec![(keys::CENSORED, censored)],
        })
    }

    fn frame(sample: &CureSample) -> Frame {
        sample.to_frame()
    }
}
