//! Designs for treatment rules: log T = baseline(X) + A·contrast(X) + error, A ~ Bernoulli(½).

use survlab_core::sample::ItrSample;
use survlab_core::{Covariates, Frame, StreamKey};

use crate::{
    Censoring, CensoringModel, CovariateModel, DesignError, POPULATION_ROWS, Source, Term,
};

/// How covariates, treatment and survival time are related.
#[derive(Clone, Debug)]
pub struct ItrModel {
    /// X.
    pub covariates: CovariateModel,
    /// The mean log time without treatment.
    pub baseline: Term,
    /// What treatment adds to the log time. The optimal rule treats where it is positive.
    pub contrast: Term,
    /// The error of the log time.
    pub error: Term,
}

impl ItrModel {
    fn subjects(&self, source: &mut Source, rows: usize) -> Result<Subjects, DesignError> {
        let covariates = self.covariates.draw(source, rows)?;
        let coins = source.uniforms("treatment", rows);
        Ok(Subjects {
            covariates,
            treatment: coins.iter().map(|&u| u < 0.5).collect(),
        })
    }

    fn times(&self, source: &mut Source, subjects: &Subjects) -> Result<Vec<f64>, DesignError> {
        let baseline = source.draw(&self.baseline, &subjects.covariates)?;
        let contrast = self.contrast.evaluate(&subjects.covariates)?;
        let error = source.draw(&self.error, &subjects.covariates)?;
        let effect = |row: usize| f64::from(subjects.treatment[row]) * contrast[row];
        let time = |row| libm::exp(baseline[row] + effect(row) + error[row]);
        Ok((0..baseline.len()).map(time).collect())
    }

    /// β/‖β‖ if the contrast is β'(1, X) throughout `population`, and β is not 0.
    fn linear_rule(&self, population: &Frame) -> Option<Vec<f64>> {
        let beta = self.contrast.linear_coefficients(population)?;
        let norm = beta.iter().map(|b| b * b).sum::<f64>().sqrt();
        (norm > 0.0).then(|| beta.iter().map(|b| b / norm).collect())
    }
}

struct Subjects {
    covariates: Frame,
    treatment: Vec<bool>,
}

/// A model with its censoring calibrated and its truth worked out.
#[derive(Clone, Debug)]
pub struct ItrDesign {
    model: ItrModel,
    censoring: Censoring,
    true_rule: Option<Vec<f64>>,
}

impl ItrDesign {
    /// Calibrates censoring of the given shape to the share `censored`.
    ///
    /// # Errors
    /// On a mistake in a formula, or a share that cannot be reached.
    pub fn new(model: ItrModel, shape: CensoringModel, censored: f64) -> Result<Self, DesignError> {
        let mut lattice = Source::lattice();
        let population = model.subjects(&mut lattice, POPULATION_ROWS)?;
        let times = model.times(&mut lattice, &population)?;
        Ok(Self {
            censoring: Censoring::calibrate(shape, censored, &times)?,
            true_rule: model.linear_rule(&population.covariates),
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

    /// The optimal rule's unit-norm coefficients, intercept first, if the contrast is linear.
    pub fn true_rule(&self) -> Option<&[f64]> {
        self.true_rule.as_deref()
    }

    /// Draws a sample. Its labelled rows do not depend on `unlabelled`, and the unlabelled
    /// rows for a smaller count are the first of those for a larger one.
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
        let first = self.model.subjects(&mut source, labelled)?;
        let times = self.model.times(&mut source, &first)?;
        let outcomes = Censoring::observe(&times, &self.censoring.draw(&mut source, labelled))?;
        let mut source = Source::random(key.child("unlabelled"));
        let rest = self.model.subjects(&mut source, unlabelled)?;
        Ok(ItrSample {
            outcomes,
            treatment: [first.treatment, rest.treatment].concat(),
            covariates: Covariates::from(&first.covariates).stack(&(&rest.covariates).into()),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn design(first: &str, count: usize, baseline: &str, contrast: &str, share: f64) -> ItrDesign {
        let term = |key: &str, text| Term::parse(key, text).unwrap();
        let law = |index| if index == 1 { first } else { "uniform(-1, 1)" };
        let covariates = (1..=count).map(|index| term(&format!("covariates.x{index}"), law(index)));
        let model = ItrModel {
            covariates: CovariateModel::new(covariates.collect(), &[]).unwrap(),
            baseline: term("baseline", baseline),
            contrast: term("contrast", contrast),
            error: term("error", "normal(0, 1)"),
        };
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
                assert!((ours.rate() / rate - 1.0).abs() < 0.005, "{baseline}");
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
        assert_eq!(small.outcomes, large.outcomes);
        assert_eq!(small.treatment, large.treatment[..30]);
        assert_eq!(small.covariates, large.covariates.head(30));
        let x1 = &small.covariates.columns()[0];
        assert_ne!(x1[..10], x1[20..]);
    }
}
