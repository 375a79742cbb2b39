//! A calibrated design for treatment rules, and its samples.

use survlab_core::sample::ItrSample;
use survlab_core::{Covariates, Frame, StreamKey, stats};

use super::boundary::Boundary;
use super::model::{ItrModel, Patients, labelled_rows, numbers};
use crate::{Censoring, CensoringModel, DesignError, Drawn, Intervention, POPULATION_ROWS, Source};

/// The least share of the population that `labelling` may label. It leaves the lattice
/// enough rows to calibrate censoring on.
const LEAST_LABELLED: f64 = 0.01;

/// A model with its censoring calibrated and its truth worked out.
#[derive(Clone, Debug)]
pub struct ItrDesign {
    model: ItrModel,
    censoring: Censoring,
    true_rule: Option<Vec<f64>>,
    boundary: Option<Boundary>,
    labelled_share: f64,
    late_time: f64,
}

impl ItrDesign {
    /// Calibrates censoring of the given shape to the share `censored` of labelled subjects.
    ///
    /// # Errors
    /// On a mistake in a formula, or a share that cannot be reached.
    pub fn new(model: ItrModel, shape: CensoringModel, censored: f64) -> Result<Self, DesignError> {
        let mut lattice = Source::kronecker(None, 0);
        let population = model.subjects(&mut lattice, POPULATION_ROWS, &Intervention::default())?;
        let [mut times] = model.times(
            &mut lattice,
            &population.covariates,
            [&population.treatment],
        )?;
        // C/ratio < T exactly when C < T · ratio.
        let ratios = model.censoring_ratios(&population)?;
        let mut exposed: Vec<f64> = times
            .iter()
            .zip(ratios)
            .map(|(t, ratio)| t * ratio)
            .collect();
        if let Some(labelling) = &model.labelling {
            let rows = labelled_rows(&mut lattice, labelling, &population)?;
            exposed = rows.into_iter().map(|row| exposed[row]).collect();
        }
        if let Some(variable) = &model.censoring_time {
            variable.values(&mut lattice, &population.with_treatment())?;
        }
        let labelled_share = exposed.len() as f64 / POPULATION_ROWS as f64;
        if labelled_share < LEAST_LABELLED {
            return Err(DesignError::new(
                "labelling",
                "at least 1% of subjects must be labelled",
            ));
        }
        let true_rule = linear_rule(&model, &population.covariates);
        let boundary = |rule: &Vec<f64>| Boundary::of(rule, &(&population.covariates).into());
        Ok(Self {
            censoring: Censoring::calibrate(shape, censored, &exposed)?,
            boundary: true_rule.as_ref().map(boundary),
            true_rule,
            labelled_share,
            late_time: stats::quantile(&mut times, 0.9),
            model,
        })
    }

    /// The model.
    pub fn model(&self) -> &ItrModel {
        &self.model
    }

    /// The calibrated censoring.
    pub fn censoring(&self) -> Censoring {
        self.censoring
    }

    /// The contrast's coefficients at unit length, intercept first, if it is linear and not 0.
    /// They give the optimal rule, and [`boundary`](Self::boundary) says whether others do too.
    pub fn true_rule(&self) -> Option<&[f64]> {
        self.true_rule.as_deref()
    }

    /// How the population meets the boundary of the [`true_rule`](Self::true_rule).
    pub fn boundary(&self) -> Option<Boundary> {
        self.boundary
    }

    /// The share of the population that the model's `labelling` labels; 1 without one.
    pub fn labelled_share(&self) -> f64 {
        self.labelled_share
    }

    /// The population's 90th percentile of T.
    pub fn late_time(&self) -> f64 {
        self.late_time
    }

    /// Draws a sample. Its labelled rows do not depend on `unlabelled`, and the unlabelled
    /// rows for a smaller count are the first of those for a larger one.
    ///
    /// With a `labelling` formula, subjects are drawn until `labelled` of them have a label,
    /// and the others are the unlabelled rows, whatever `unlabelled` is.
    ///
    /// # Errors
    /// If a formula is undefined for a subject drawn.
    pub fn draw(
        &self,
        key: StreamKey,
        labelled: usize,
        unlabelled: usize,
    ) -> Result<ItrSample, DesignError> {
        let mut source = Source::random(key.child("labelled"));
        let (first, rest) = self.subjects(key, labelled, unlabelled, &Intervention::default())?;
        let [times, limits] = self.times(&mut source, &first)?;
        let covariates = Covariates::from(&first.covariates).stack(&(&rest.covariates).into());
        let treatment = [first.treatment, rest.treatment].concat();
        Ok(ItrSample::of_arms(
            Censoring::observe(&times, &limits)?,
            treatment,
            self.model.assignment.arm_count(),
            covariates,
        )?)
    }

    /// The variables of `rows` subjects from a lattice: the covariates, `treatment`, and the true
    /// and the observed times. Those kept are those with labels.
    ///
    /// # Errors
    /// If a formula is undefined for a subject drawn.
    pub fn population(
        &self,
        source: &mut Source,
        rows: usize,
        set: &Intervention,
    ) -> Result<Drawn, DesignError> {
        let subjects = self.model.subjects(source, rows, set)?;
        let mut kept = None;
        if let Some(labelling) = &self.model.labelling {
            let kept = kept.insert(vec![false; rows]);
            labelled_rows(source, labelling, &subjects)?
                .into_iter()
                .for_each(|row| kept[row] = true);
        }
        Ok(Drawn {
            kept,
            ..self.variables(source, subjects, set)?.into()
        })
    }

    /// The variables of the `labelled` subjects of the sample `key`, as
    /// [`population`](Self::population) gives them.
    ///
    /// # Errors
    /// If a formula is undefined for a subject drawn.
    pub fn sample(
        &self,
        key: StreamKey,
        labelled: usize,
        set: &Intervention,
    ) -> Result<Frame, DesignError> {
        let (subjects, _) = self.subjects(key, labelled, 0, set)?;
        self.variables(&mut Source::random(key.child("labelled")), subjects, set)
    }

    fn variables(
        &self,
        source: &mut Source,
        mut subjects: Patients,
        set: &Intervention,
    ) -> Result<Frame, DesignError> {
        let mut frame = subjects.covariates.clone();
        set.define(&mut frame, "treatment", numbers(&subjects.treatment))?;
        let arms = frame.numbers("treatment").unwrap_or_default();
        let count = self.model.assignment.arm_count();
        let known = |&number: &f64| match count {
            2 => Some(u8::from(number != 0.0)),
            _ => (0..count).find(|&arm| f64::from(arm) == number),
        };
        subjects.treatment = arms
            .iter()
            .map(known)
            .collect::<Option<_>>()
            .ok_or_else(|| {
                DesignError::new(
                    "arms",
                    format!(
                        "`treatment` can be set only to an arm from 0 to {}",
                        count - 1
                    ),
                )
            })?;
        crate::censoring::follow(&mut frame, self.times(source, &subjects)?, set)?;
        Ok(frame)
    }

    /// The event times and the censoring times.
    fn times(
        &self,
        source: &mut Source,
        subjects: &Patients,
    ) -> Result<[Vec<f64>; 2], DesignError> {
        let [times] = self
            .model
            .times(source, &subjects.covariates, [&subjects.treatment])?;
        let mut limits = match &self.model.censoring_time {
            Some(variable) => variable.values(source, &subjects.with_treatment())?,
            None => self.censoring.draw(source, times.len()),
        };
        for (limit, ratio) in limits
            .iter_mut()
            .zip(self.model.censoring_ratios(subjects)?)
        {
            *limit /= ratio;
        }
        Ok([times, limits])
    }

    /// The labelled subjects and the unlabelled ones.
    fn subjects(
        &self,
        key: StreamKey,
        labelled: usize,
        unlabelled: usize,
        set: &Intervention,
    ) -> Result<(Patients, Patients), DesignError> {
        let draw = |label: &str, rows| {
            self.model
                .subjects(&mut Source::random(key.child(label)), rows, set)
        };
        let Some(labelling) = &self.model.labelling else {
            return Ok((draw("labelled", labelled)?, draw("unlabelled", unlabelled)?));
        };
        // A longer draw begins with the rows of a shorter one, so this is one sequence.
        let mut rows = (1.2 * labelled as f64 / self.labelled_share) as usize + 10;
        loop {
            let all = draw("arrivals", rows)?;
            let found = labelled_rows(&mut Source::random(key.child("labels")), labelling, &all)?;
            if let Some(chosen) = found.get(..labelled) {
                let before = 0..chosen.last().copied().unwrap_or(0);
                let others: Vec<usize> = before
                    .filter(|row| chosen.binary_search(row).is_err())
                    .collect();
                return Ok((all.select(chosen), all.select(&others)));
            }
            rows *= 2;
        }
    }
}

/// β/‖β‖ if there is one contrast, it is β'(1, X) throughout `population`, and β is not 0.
fn linear_rule(model: &ItrModel, population: &Frame) -> Option<Vec<f64>> {
    let [contrast] = model.contrasts() else {
        return None;
    };
    let beta = contrast.linear_coefficients(population)?;
    let norm = beta.iter().map(|b| b * b).sum::<f64>().sqrt();
    (norm > 0.0).then(|| beta.iter().map(|b| b / norm).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::itr::{Assignment, EventTime, TrueValues};
    use crate::{CovariateModel, Term};
    use survlab_core::normal;

    fn term(key: &str, text: &str) -> Term {
        Term::parse(key, text).unwrap()
    }

    fn accelerated(baseline: &str, contrast: &str, error: &str) -> EventTime {
        EventTime::Accelerated {
            baseline: term("baseline", baseline),
            contrasts: vec![term("contrast", contrast)],
            error: term("error", error),
        }
    }

    fn model(first: &str, count: usize, baseline: &str, contrast: &str) -> ItrModel {
        let law = |index| if index == 1 { first } else { "uniform(-1, 1)" };
        let covariates = (1..=count).map(|index| term(&format!("covariates.x{index}"), law(index)));
        ItrModel {
            covariates: CovariateModel::new(covariates.collect(), &[]).unwrap(),
            time: accelerated(baseline, contrast, "normal(0, 1)"),
            censoring_time: None,
            assignment: Assignment::Propensity(term("propensity", "0.5")),
            censoring_effect: term("censoring_effect", "0"),
            labelling: None,
        }
    }

    fn design(first: &str, count: usize, baseline: &str, contrast: &str, share: f64) -> ItrDesign {
        let model = model(first, count, baseline, contrast);
        ItrDesign::new(model, CensoringModel::Exponential, share).unwrap()
    }

    #[test]
    fn calibrated_rates_match_quadrature_in_the_five_cases() {
        let (sign, coin) = ("choice(-1, 1)", "bernoulli(0.5)");
        #[rustfmt::skip]
        let cases = [
            (sign, 2, "(x1 - x2)/4", "x1 + x2", [0.049604, 0.123481, 0.230366, 0.385522]),
            (sign, 2, "sin((x1 - x2)/4)", "x1 + x2", [0.049709, 0.123709, 0.230696, 0.385876]),
            (sign, 2, "((x1 - x2)/4)^2", "x1 + x2", [0.050084, 0.121941, 0.222510, 0.364107]),
            (coin, 4, "(x1 - x2 + x3 + x4)/4", "x1 + x3 - x4",
                [0.036510, 0.091245, 0.169149, 0.279435]),
            (coin, 6, "(x1 - x2 + x3 + x4 + x5 + x6)/4", "x2 + x3 + x4 - x5 + x6",
                [0.042432, 0.108905, 0.205247, 0.343806]),
        ];
        for (first, count, baseline, contrast, rates) in cases {
            for (share, rate) in [0.1, 0.2, 0.3, 0.4].into_iter().zip(rates) {
                let ours = design(first, count, baseline, contrast, share).censoring;
                assert!(
                    (ours.fact().unwrap().value / rate - 1.0).abs() < 0.005,
                    "{baseline}"
                );
            }
        }
    }

    #[test]
    fn only_a_linear_contrast_has_true_coefficients() {
        let rule = |contrast| design("normal(0, 1)", 2, "0", contrast, 0.1).true_rule;
        assert_eq!(rule("3 - 2*(x2 + x2)"), Some(vec![0.6, 0.0, -0.8]));
        assert_eq!(rule("x1*x2 + x1"), None);
        assert_eq!(rule("0"), None);
    }

    #[test]
    fn a_smaller_sample_is_the_start_of_one_with_more_unlabelled_rows() {
        let design = design("normal(0, 1)", 2, "x1", "x2", 0.3);
        let small = design.draw(StreamKey::new(3), 20, 10).unwrap();
        let large = design.draw(StreamKey::new(3), 20, 50).unwrap();
        assert_eq!(small.outcomes(), large.outcomes());
        assert_eq!(small.treatment(), &large.treatment()[..30]);
        assert_eq!(small.covariates(), &large.covariates().head(30));
        let x1 = &small.covariates().columns()[0];
        assert_ne!(x1[..10], x1[20..]);
    }

    #[test]
    fn treatment_censoring_and_labels_follow_their_formulas() {
        let model = ItrModel {
            assignment: Assignment::Propensity(term("propensity", "0.2 + 0.6*x1")),
            censoring_effect: term("censoring_effect", "log(3)*treatment"),
            labelling: Some(term("labelling", "0.1 + 0.3*x1")),
            time: accelerated("0", "0", "log(exponential(1))"),
            ..model("bernoulli(0.5)", 1, "0", "0")
        };
        // Of the labelled, 80% have x1 = 1 and so 68% are treated. At a censoring hazard of
        // 1/3, a quarter of the controls and half of the treated are censored: 42% in all.
        let design = ItrDesign::new(model, CensoringModel::Exponential, 0.42).unwrap();
        assert!((design.censoring.fact().unwrap().value - 1.0 / 3.0).abs() < 0.002);
        let sample = design.draw(StreamKey::new(5), 40_000, 0).unwrap();
        let x1 = &sample.covariates().columns()[0];
        let treated: Vec<usize> = (0..40_000).filter(|&row| sample.treatment()[row]).collect();
        let shares = [
            (sample.labelled() as f64 / sample.rows() as f64, 0.25),
            (stats::mean(x1), 0.5),
            (stats::mean(&x1[..40_000]), 0.8),
            (treated.len() as f64 / 40_000.0, 0.68),
            (sample.outcomes().select(&treated).censored_share(), 0.5),
        ];
        // At least four standard errors each.
        assert!(
            shares.iter().all(|(seen, due)| (seen - due).abs() < 0.012),
            "{shares:?}"
        );
    }

    #[test]
    fn a_formula_that_is_no_probability_is_refused_by_name() {
        let model = ItrModel {
            assignment: Assignment::Propensity(term("propensity", "x1")),
            ..model("normal(0, 1)", 1, "0", "x1")
        };
        let error = ItrDesign::new(model, CensoringModel::Exponential, 0.1).unwrap_err();
        assert_eq!(error.key, "propensity");
    }

    #[test]
    fn true_values_match_the_lognormal_formula() {
        let mean = |location: f64| {
            let end = libm::log(5.0) - location;
            libm::exp(location + 0.5) * normal::cdf(end - 1.0) + 5.0 * normal::cdf(-end)
        };
        let expected = |treats: fn(f64, f64) -> bool| {
            let points = (0..4000).map(|k| ([-1.0, 1.0][k % 2], (k / 2) as f64 / 1000.0 - 0.9995));
            let at = |(x1, x2): (f64, f64)| {
                mean((x1 - x2) / 4.0 + f64::from(treats(x1, x2)) * (x1 + x2))
            };
            points.map(at).sum::<f64>() / 4000.0
        };
        let model = model("choice(-1, 1)", 2, "(x1 - x2)/4", "x1 + x2");
        let values = TrueValues::new(&model, 1, 5.0, true).unwrap();
        let above =
            |at: usize| Vec::from_iter(values.judged.columns()[at].iter().map(|&x| x > 0.0));
        assert_eq!(values.regret(&above(0)), 0.0);
        for (ours, exact) in [
            (values.value(&above(0)), expected(|x1, _| x1 > 0.0)),
            (values.treat_all(), expected(|_, _| true)),
            (values.treat_none(), expected(|_, _| false)),
            (values.value(&above(1)), expected(|_, x2| x2 > 0.0)),
        ] {
            assert!((ours - exact).abs() < 0.002, "{ours} against {exact}");
        }
    }

    #[test]
    fn with_fifteen_covariates_the_truths_are_within_their_stated_error() {
        let laws = (1..=15).map(|at| term(&format!("covariates.x{at}"), "normal(0, 1)"));
        let sum = survlab_core::joined((2..=15).map(|at| format!("x{at}")), " + ");
        let model = ItrModel {
            covariates: CovariateModel::new(laws.collect(), &[]).unwrap(),
            ..model("0", 1, &format!("0.3*({sum})"), "0.2 + x1")
        };
        // log T is normal in each arm.
        let mean = |location: f64, variance: f64| {
            let (end, sd) = (libm::log(5.0) - location, variance.sqrt());
            libm::exp(location + variance / 2.0) * normal::cdf(end / sd - sd)
                + 5.0 * normal::cdf(-end / sd)
        };
        let values = TrueValues::new(&model, 1, 5.0, true).unwrap();
        assert!(values.error < 0.001, "{}", values.error);
        assert!((values.treat_none() - mean(0.0, 2.26)).abs() < 3.0 * values.error);
        assert!((values.treat_all() - mean(0.2, 3.26)).abs() < 3.0 * values.error);
    }

    #[test]
    fn with_crossing_hazards_a_rule_is_judged_by_the_restricted_mean() {
        // The control's time is uniform on (0, 2), and the treated time is x1 + 1. So the gain is x1,
        // although every subject gains with some errors and loses with others.
        let time = term("event_time", "ifelse(treatment, x1 + 1, uniform(0, 2))");
        let model = ItrModel {
            time: EventTime::Own(time.into()),
            ..model("uniform(-1, 1)", 1, "0", "0")
        };
        let values = TrueValues::new(&model, 1, 5.0, true).unwrap();
        let above = |cut: f64| Vec::from_iter(values.judged.columns()[0].iter().map(|&x| x > cut));
        assert!((values.value(&above(0.0)) - 1.25).abs() < 0.001);
        assert!(values.regret(&above(0.0)) < 1e-4);
        assert!((values.regret(&above(0.5)) - 0.0625).abs() < 0.001);
    }

    #[test]
    fn the_trivial_rules_have_exactly_the_trivial_values() {
        // The second contrast harms too few for any judged subject to be among them.
        for contrast in ["x1", "3.9 + x1", "0"] {
            let model = model("normal(0, 1)", 2, "x2", contrast);
            let values = TrueValues::new(&model, 1, 5.0, false).unwrap();
            let rows = values.judged.rows();
            assert_eq!(values.value(&vec![true; rows]), values.treat_all());
            assert_eq!(values.value(&vec![false; rows]), values.treat_none());
        }
    }
}
