//! Designs for the cure model: an origin and then, unless cured, an event, both seen at visits.

use survlab_core::sample::{CureSample, Interval};
use survlab_core::{Covariates, Frame, StreamKey, stats};

use crate::{CovariateModel, DesignError, Intervention, POPULATION_ROWS, Source, Term};

/// The most visits that a subject may have.
const MOST_VISITS: u64 = 10_000;

/// The mixture cure Cox model, and how its times are observed.
#[derive(Clone, Debug)]
pub struct CureModel {
    /// The distribution of the covariates z.
    pub covariates: CovariateModel,
    /// The log odds of being susceptible.
    pub incidence: Term,
    /// The log hazard ratio of a susceptible subject.
    pub latency: Term,
    /// Λ0⁻¹(`h`): the time at which the cumulative baseline hazard reaches `h`.
    pub inverse_hazard: Term,
    /// The origin X, on a time scale whose first visit is at 0.
    pub origin: Term,
    /// The time from one visit to the next, drawn anew for each.
    pub gap: Term,
    /// The time after which a subject whose origin has been seen has no more visits.
    pub follow_up: Term,
    /// The probability that the visit which finds an event also learns its exact time.
    pub exact: Option<Term>,
}

/// The true times, which visits narrow to intervals.
struct TrueTimes {
    covariates: Frame,
    origin: Vec<f64>,
    /// The time of the event, X + T, which is infinite for the cured.
    event: Vec<f64>,
    follow_up: Vec<f64>,
}

impl CureModel {
    fn subjects(
        &self,
        source: &mut Source,
        rows: usize,
        set: &Intervention,
    ) -> Result<TrueTimes, DesignError> {
        let covariates = self.covariates.draw_under(source, rows, set)?;
        let log_odds = self.incidence.evaluate(&covariates)?;
        let log_risk = self.latency.evaluate(&covariates)?;
        let uniforms = source.uniforms("hazard", rows);
        let reached = uniforms.iter().zip(&log_risk);
        let reached = reached.map(|(&u, log_risk)| -libm::log(u) * libm::exp(-log_risk));
        let mut hazards = Frame::new(rows);
        hazards.set("h", reached.collect::<Vec<f64>>());
        let latency = self.inverse_hazard.evaluate(&hazards)?;
        self.inverse_hazard
            .require(&latency, |time| time >= 0.0, "a time is negative")?;
        let origin = source.draw(&self.origin, &covariates)?;
        let early = "an origin is before the first visit, which is at 0";
        self.origin.require(&origin, |time| time >= 0.0, early)?;

        let coins = source.uniforms("susceptible", rows);
        let event = |row: usize| match coins[row] * (1.0 + libm::exp(-log_odds[row])) < 1.0 {
            true => origin[row] + latency[row],
            false => f64::INFINITY,
        };
        Ok(TrueTimes {
            event: (0..rows).map(event).collect(),
            follow_up: source.draw(&self.follow_up, &covariates)?,
            origin,
            covariates,
        })
    }

    /// Visits go on until the origin is seen, and then until the event or the end of follow-up.
    fn observe(&self, subjects: &TrueTimes, key: StreamKey) -> Result<CureSample, DesignError> {
        let rows = subjects.origin.len();
        // Until a visit closes an interval, its left end is the latest visit. An origin at the
        // first visit is known.
        let open = Interval::new(0.0, f64::INFINITY);
        let known = Interval::new(0.0, 0.0);
        let first = |&origin: &f64| if origin == 0.0 { known } else { open };
        let mut origin: Vec<Interval> = subjects.origin.iter().map(first).collect();
        let mut event = vec![open; rows];
        let mut attending: Vec<usize> = (0..rows).collect();
        for visit in 0..MOST_VISITS {
            let gaps = Source::random(key.index(visit)).draw(&self.gap, &subjects.covariates)?;
            let too_short = "a gap between visits is not above 0";
            self.gap.require(&gaps, |gap| gap > 0.0, too_short)?;
            attending.retain(|&row| {
                let now = event[row].left + gaps[row];
                if origin[row].is_censored() {
                    examine(&mut origin[row], subjects.origin[row], now);
                } else if now > subjects.follow_up[row] {
                    return false;
                }
                examine(&mut event[row], subjects.event[row], now);
                event[row].is_censored()
            });
            if attending.is_empty() {
                self.date_events(subjects, &mut event, key.child("exact"))?;
                let covariates = Covariates::from(&subjects.covariates);
                let sample = CureSample::new(origin, event, covariates);
                return sample
                    .map_err(|error| DesignError::new(&self.origin.key, error.to_string()));
            }
        }
        let message = format!("a subject would have over {MOST_VISITS} visits; widen the gaps");
        Err(DesignError::new(&self.gap.key, message))
    }

    /// Replaces the intervals of some of the events that were seen with their exact times.
    fn date_events(
        &self,
        subjects: &TrueTimes,
        events: &mut [Interval],
        key: StreamKey,
    ) -> Result<(), DesignError> {
        let Some(exact) = &self.exact else {
            return Ok(());
        };
        let mut source = Source::random(key);
        let chances = source.draw(exact, &subjects.covariates)?;
        let is_probability = |chance| (0.0..=1.0).contains(&chance);
        exact.require(&chances, is_probability, "a probability is not from 0 to 1")?;
        let coins = source.uniforms("coin", events.len());
        for (row, event) in events.iter_mut().enumerate() {
            if coins[row] < chances[row] && !event.is_censored() {
                *event = Interval::new(subjects.event[row], subjects.event[row]);
            }
        }
        Ok(())
    }
}

/// Narrows `known` by a visit at `now`, which shows whether `time` has come.
fn examine(known: &mut Interval, time: f64, now: f64) {
    match time <= now {
        true => known.right = now,
        false => known.left = now,
    }
}

/// A model with its truth worked out.
#[derive(Clone, Debug)]
pub struct CureDesign {
    model: CureModel,
    cured: f64,
    coefficients: Vec<(String, Option<f64>)>,
}

impl CureDesign {
    /// Checks the model and finds its truth.
    ///
    /// # Errors
    /// On a mistake in a formula, a negative time, or gaps too short for the follow-up.
    pub fn new(model: CureModel) -> Result<Self, DesignError> {
        let population = model
            .covariates
            .draw(&mut Source::kronecker(None, 0), POPULATION_ROWS)?;
        let trial = model.subjects(
            &mut Source::kronecker(None, 0),
            256,
            &Intervention::default(),
        )?;
        model.observe(&trial, StreamKey::new(0))?;

        let log_odds = model.incidence.evaluate(&population)?;
        let cured = log_odds.iter().map(|&log_odds| stats::expit(-log_odds));
        let mut coefficients = Vec::new();
        // The latency's intercept is part of the baseline hazard.
        for (part, term, skipped) in [
            ("incidence", &model.incidence, 0),
            ("latency", &model.latency, 1),
        ] {
            let intercept = term.linear_coefficients(&population).map(|beta| beta[0]);
            let slopes = term.slopes(&population, &model.covariates.derived(&population));
            let truth = [vec![intercept], slopes].concat();
            let names = ["intercept"].into_iter().chain(population.names());
            let named = names
                .zip(truth)
                .map(|(name, value)| (format!("{part}:{name}"), value));
            coefficients.extend(named.skip(skipped));
        }
        Ok(Self {
            cured: cured.sum::<f64>() / POPULATION_ROWS as f64,
            coefficients,
            model,
        })
    }

    /// The share of the population that is cured.
    pub fn cure_fraction(&self) -> f64 {
        self.cured
    }

    /// α, β and θ under their estimands' names. A covariate that does not act linearly has none.
    pub fn coefficients(&self) -> &[(String, Option<f64>)] {
        &self.coefficients
    }

    /// The source of random numbers for the subjects of the sample `key`.
    pub fn source(key: StreamKey) -> Source {
        Source::random(key.child("subjects"))
    }

    /// The covariates, `origin`, and `event_time`, which runs from it and is infinite for the cured.
    ///
    /// # Errors
    /// If a formula is undefined or out of range for a subject drawn.
    pub fn variables(
        &self,
        source: &mut Source,
        rows: usize,
        set: &Intervention,
    ) -> Result<Frame, DesignError> {
        let TrueTimes {
            covariates: mut frame,
            origin,
            event,
            ..
        } = self.model.subjects(source, rows, set)?;
        let since = event
            .iter()
            .zip(&origin)
            .map(|(event, origin)| event - origin)
            .collect();
        set.define(&mut frame, "origin", origin)?;
        set.define(&mut frame, "event_time", since)?;
        Ok(frame)
    }

    /// Draws a sample of `rows` subjects.
    ///
    /// # Errors
    /// If a formula is undefined or out of range for a subject drawn.
    pub fn draw(&self, key: StreamKey, rows: usize) -> Result<CureSample, DesignError> {
        let subjects =
            self.model
                .subjects(&mut Self::source(key), rows, &Intervention::default())?;
        self.model.observe(&subjects, key.child("visits"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The main design, but for one setting.
    fn model(changed: &str, to: &str) -> CureModel {
        let term =
            |key: &str, text| Term::parse(key, if key == changed { to } else { text }).unwrap();
        let covariates = vec![
            term("covariates.z1", "bernoulli(0.5)"),
            term("covariates.z2", "uniform(-1, 1)"),
        ];
        CureModel {
            covariates: CovariateModel::new(covariates, &[]).unwrap(),
            incidence: term("incidence", "0.5 + 0.5*z1 - 0.5*z2"),
            latency: term("latency", "0.5*z1 - 0.5*z2"),
            inverse_hazard: term("inverse_hazard", "2*h^(2/3)"),
            origin: term("origin", "uniform(0, 3)"),
            gap: term("gap", "uniform(0.5, 1.5)"),
            follow_up: term("follow_up", "uniform(3, 12)"),
            exact: (changed == "exact").then(|| term("exact", "")),
        }
    }

    #[test]
    fn the_main_design_has_the_shares_of_an_independent_simulation() {
        let design = CureDesign::new(model("", "")).unwrap();
        let sample = design.draw(StreamKey::new(2026), 50_000).unwrap();
        let pairs = sample.origin().iter().zip(sample.event());
        let one_gap = pairs.filter(|(origin, event)| origin == event).count();
        // The logistic function integrates to log(1 + eˣ).
        let [a, b, c, d] = [0.0, -1.0, -0.5, -1.5].map(|x| libm::log1p(libm::exp(x)));
        assert!((design.cure_fraction() - (a - b + c - d) / 2.0).abs() < 1e-4);
        assert!((sample.events() as f64 / 50_000.0 - 0.61).abs() < 0.01);
        assert!((one_gap as f64 / 50_000.0 - 0.135).abs() < 0.006);
    }

    #[test]
    fn intervals_hold_the_true_times_and_end_with_follow_up() {
        for origins in ["uniform(0, 3)", "choice(0, 6)"] {
            let model = model("origin", origins);
            let truth = model
                .subjects(
                    &mut Source::kronecker(None, 0),
                    2000,
                    &Intervention::default(),
                )
                .unwrap();
            let sample = model.observe(&truth, StreamKey::new(1)).unwrap();
            for (row, (origin, event)) in sample.origin().iter().zip(sample.event()).enumerate() {
                assert!((origin.left..=origin.right).contains(&truth.origin[row]));
                assert!((event.left..=event.right).contains(&truth.event[row]));
                assert_eq!(origin.left == origin.right, truth.origin[row] == 0.0);
                let last_visit = if event.is_censored() {
                    event.left
                } else {
                    event.right
                };
                assert!(last_visit <= truth.follow_up[row].max(origin.right));
                assert!(!event.is_censored() || last_visit + 1.5 > truth.follow_up[row]);
            }
        }
    }

    #[test]
    fn exact_times_replace_their_share_of_intervals_and_nothing_else() {
        let truth = model("", "")
            .subjects(
                &mut Source::kronecker(None, 0),
                4000,
                &Intervention::default(),
            )
            .unwrap();
        let [plain, dated] = [model("", ""), model("exact", "0.5*z1")]
            .map(|model| model.observe(&truth, StreamKey::new(1)).unwrap());
        assert_eq!(plain.origin(), dated.origin());
        let (mut exact, mut expected) = (0.0, 0.0);
        for (row, (plain, event)) in plain.event().iter().zip(dated.event()).enumerate() {
            let z1 = dated.covariates().columns()[0][row];
            assert!(event == plain || (z1 == 1.0 && event.left == truth.event[row]));
            exact += f64::from(event.is_exact());
            expected += 0.5 * z1 * f64::from(!plain.is_censored());
        }
        // Its standard deviation is 18.
        assert!((exact - expected).abs() < 60.0, "{exact} for {expected}");
    }

    #[test]
    fn only_a_covariate_that_acts_linearly_has_a_true_coefficient() {
        let design = CureDesign::new(model("latency", "z2^2")).unwrap();
        let truths: Vec<_> = design
            .coefficients()
            .iter()
            .map(|(_, truth)| *truth)
            .collect();
        assert_eq!(truths, [Some(0.5), Some(0.5), Some(-0.5), Some(0.0), None]);
    }

    #[test]
    fn impossible_times_name_their_setting() {
        for (key, text) in [
            ("gap", "0"),
            ("gap", "1e-6"),
            ("origin", "-1"),
            ("exact", "1.5"),
            ("inverse_hazard", "log(h)"),
        ] {
            assert_eq!(CureDesign::new(model(key, text)).unwrap_err().key, key);
        }
    }
}
