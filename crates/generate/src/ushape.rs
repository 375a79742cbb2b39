//! Designs for a U-shaped risk: T = link(−index + error).

use survlab_core::sample::{Outcomes, Subgroups, Subjects};
use survlab_core::{Covariates, Frame, StreamKey, stats};

use crate::{
    Censoring, CensoringModel, CovariateModel, DesignError, Intervention, POPULATION_ROWS, Source,
    Term, Variable,
};

/// The variable of the link's formula.
pub const LINK_ARGUMENT: &str = "s";

/// The role that the analyst gives each covariate. A covariate with no role is not recorded.
#[derive(Clone, Debug, Default)]
pub struct Roles {
    /// The biomarker.
    pub biomarker: String,
    /// The covariates of the left arm.
    pub left: Vec<String>,
    /// The covariates of the right arm.
    pub right: Vec<String>,
    /// The covariates that move both arms alike.
    pub shared: Vec<String>,
    /// The covariate that names each subject's subgroup, and all its values.
    pub subgroups: Option<(String, Vec<f64>)>,
}

impl Roles {
    /// Whether the covariate `name` has a role.
    pub fn records(&self, name: &str) -> bool {
        let lists = self.left.iter().chain(&self.right).chain(&self.shared);
        let grouping = self.subgroups.iter().map(|(name, _)| name);
        name == self.biomarker || lists.chain(grouping).any(|known| known == name)
    }

    /// Sorts the columns of `covariates` by their roles.
    ///
    /// # Errors
    /// If a subject is in none of the subgroups.
    ///
    /// # Panics
    /// If a covariate that has a part is missing.
    pub fn subjects(&self, covariates: &Covariates) -> Result<Subjects, DesignError> {
        let column = |name: &str| {
            covariates
                .column(name)
                .expect("every role names a covariate")
        };
        let part = |names: &[String]| {
            let with = |part: Covariates, name: &String| part.with(name, column(name).to_vec());
            names.iter().fold(Covariates::new(covariates.rows()), with)
        };
        let subgroups = self.subgroups.as_ref().map(|(name, values)| {
            let member = column(name)
                .iter()
                .map(|value| values.iter().position(|known| known == value));
            let too_rare =
                || DesignError::new("subgroups", "a subgroup is too rare to be simulated");
            Ok::<_, DesignError>(Subgroups {
                name: name.clone(),
                levels: values.iter().map(f64::to_string).collect(),
                member: member.collect::<Option<_>>().ok_or_else(too_rare)?,
            })
        });
        Ok(Subjects {
            left: part(&self.left),
            right: part(&self.right),
            shared: part(&self.shared),
            subgroups: subgroups.transpose()?,
            ..Subjects::new(&self.biomarker, column(&self.biomarker).to_vec())
        })
    }
}

/// How the covariates set the event time, and what is recorded of them.
#[derive(Clone, Debug)]
pub struct UShapeModel {
    /// The biomarker and the other covariates.
    pub covariates: CovariateModel,
    /// The covariates' roles in the analysis.
    pub roles: Roles,
    /// The risk index H, a formula in the covariates. It need not have the shape that the estimator
    /// assumes.
    pub index: Term,
    /// The link G, an increasing formula in [`LINK_ARGUMENT`].
    pub link: Term,
    /// The error ε, which may use no covariate.
    pub error: Term,
    /// The biomarker is recorded as the nearest multiple of this, or exactly if it is 0.
    pub step: f64,
}

impl UShapeModel {
    /// G at each of `arguments`.
    ///
    /// # Errors
    /// If it is negative or undefined at one.
    pub fn link(&self, arguments: Vec<f64>) -> Result<Vec<f64>, DesignError> {
        let mut frame = Frame::new(arguments.len());
        frame.set(LINK_ARGUMENT, arguments);
        not_negative(&self.link, self.link.evaluate(&frame)?)
    }

    /// The covariates of `rows` subjects, and their values of −H + ε.
    fn latent(
        &self,
        source: &mut Source,
        rows: usize,
        set: &Intervention,
    ) -> Result<(Frame, Vec<f64>), DesignError> {
        let covariates = self.covariates.draw_under(source, rows, set)?;
        let errors = source.draw(&self.error, &Frame::new(rows))?;
        let index = self.index.evaluate(&covariates)?;
        let arguments = errors.iter().zip(index).map(|(e, h)| e - h);
        Ok((covariates, arguments.collect()))
    }

    /// Tries every formula on part of the population.
    ///
    /// # Errors
    /// On a mistake in a formula, or a link that does not increase.
    pub fn check(&self, censoring: &Variable) -> Result<(), DesignError> {
        let (_, mut arguments) = self.latent(
            &mut Source::kronecker(None, 0),
            1024,
            &Intervention::default(),
        )?;
        arguments.sort_by(f64::total_cmp);
        let times = self.link(arguments)?;
        if !times.is_sorted() || times.first() == times.last() {
            let message =
                format!("the link must increase with `{LINK_ARGUMENT}`, as `exp(s)` does");
            return Err(DesignError::new(&self.link.key, message));
        }
        self.observe(censoring, &mut Source::kronecker(None, 0), 1024)
            .map(drop)
    }

    /// Censoring of the given shape that censors the share `censored` of the population.
    ///
    /// # Errors
    /// On a mistake in a formula, or a share that cannot be reached.
    pub fn calibrate(
        &self,
        shape: CensoringModel,
        censored: f64,
    ) -> Result<Censoring, DesignError> {
        let (_, arguments) = self.latent(
            &mut Source::kronecker(None, 0),
            POPULATION_ROWS,
            &Intervention::default(),
        )?;
        Censoring::calibrate(shape, censored, &self.link(arguments)?)
    }

    /// Draws the outcomes and the recorded covariates of `rows` subjects.
    ///
    /// # Errors
    /// If a formula is undefined for a subject drawn.
    pub fn draw(
        &self,
        censoring: &Variable,
        key: StreamKey,
        rows: usize,
    ) -> Result<(Outcomes, Covariates), DesignError> {
        self.observe(censoring, &mut Source::random(key), rows)
    }

    /// The covariates before any rounding, and the true and the observed times.
    ///
    /// # Errors
    /// If a formula is undefined for a subject drawn.
    pub fn variables(
        &self,
        censoring: &Variable,
        source: &mut Source,
        rows: usize,
        set: &Intervention,
    ) -> Result<Frame, DesignError> {
        let (mut frame, arguments) = self.latent(source, rows, set)?;
        let times = [self.link(arguments)?, censoring.values(source, &frame)?];
        crate::censoring::follow(&mut frame, times, set)?;
        Ok(frame)
    }

    fn observe(
        &self,
        censoring: &Variable,
        source: &mut Source,
        rows: usize,
    ) -> Result<(Outcomes, Covariates), DesignError> {
        let (covariates, arguments) = self.latent(source, rows, &Intervention::default())?;
        let limits = censoring.values(source, &covariates)?;
        let mut recorded = Covariates::new(rows);
        for (name, column) in Covariates::from(&covariates).iter() {
            if name == self.roles.biomarker && self.step > 0.0 {
                let rounded = column.iter().map(|x| nearest_multiple(*x, self.step));
                recorded.push(name, rounded.collect());
            } else if self.roles.records(name) {
                recorded.push(name, column.to_vec());
            }
        }
        let outcomes = Censoring::observe(&self.link(arguments)?, &limits)?;
        Ok((outcomes, recorded))
    }

    /// The population's errors, on the lattice.
    fn errors(&self) -> Result<Vec<f64>, DesignError> {
        Source::kronecker(None, 0).draw(&self.error, &Frame::new(POPULATION_ROWS))
    }

    /// P(T > `time`) for subjects with each of these values of the index, to about 1e-4.
    ///
    /// # Errors
    /// On a mistake in a formula.
    pub fn survival(&self, index: &[f64], time: f64) -> Result<Vec<f64>, DesignError> {
        let errors = self.errors()?;
        let share = |h: &f64| {
            let times = self.link(errors.iter().map(|error| error - h).collect())?;
            Ok(times.iter().filter(|&&t| t > time).count() as f64 / times.len() as f64)
        };
        index.iter().map(share).collect()
    }

    /// The quantile of ε. That of T is the link of this minus the index.
    ///
    /// # Errors
    /// On a mistake in the error's formula.
    pub fn error_quantile(&self, probability: f64) -> Result<f64, DesignError> {
        Ok(stats::quantile(&mut self.errors()?, probability))
    }
}

fn nearest_multiple(x: f64, step: f64) -> f64 {
    // Adding 0 turns −0 into 0. Dividing by 10 gives 25.3 where multiplying by 0.1 would not.
    let count = (x / step).round() + 0.0;
    if step < 1.0 {
        count / step.recip()
    } else {
        count * step
    }
}

fn not_negative(term: &Term, times: Vec<f64>) -> Result<Vec<f64>, DesignError> {
    let negative = "the formula gives some subjects a negative time";
    term.require(&times, |time| time >= 0.0, negative)?;
    Ok(times)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn model(link: &str, step: f64) -> UShapeModel {
        let term = |key, text| Term::parse(key, text).unwrap();
        let covariates = vec![
            term("x", "uniform(-5, 10)"),
            term("frailty", "normal(0, 1)"),
        ];
        UShapeModel {
            covariates: CovariateModel::new(covariates, &[]).unwrap(),
            roles: Roles {
                biomarker: "x".into(),
                ..Roles::default()
            },
            index: term("index", "abs(x) + frailty"),
            link: term("link", link),
            error: term("error", "extreme_value(0, 1)"),
            step,
        }
    }

    fn censored(share: f64) -> Variable {
        Variable::from(
            model("exp(s)", 0.0)
                .calibrate(CensoringModel::Uniform, share)
                .unwrap(),
        )
    }

    #[test]
    fn an_exponential_link_with_extreme_value_errors_has_hazard_exp_index() {
        let survival = model("exp(s)", 0.0).survival(&[0.0, 1.0], 0.5).unwrap();
        assert!((survival[0] - libm::exp(-0.5)).abs() < 1e-4);
        assert!((survival[1] - libm::exp(-0.5 * libm::exp(1.0))).abs() < 1e-4);
    }

    #[test]
    fn rounding_changes_the_record_and_not_the_outcomes() {
        let draw = |step| {
            model("exp(s)", step)
                .draw(&censored(0.3), StreamKey::new(1), 5000)
                .unwrap()
        };
        let (exact, rounded) = (draw(0.0), draw(3.0));
        assert_eq!(exact.0, rounded.0);
        assert!((exact.0.censored_share() - 0.3).abs() < 0.03);
        assert_eq!(rounded.1.names(), ["x"]);
        let mut pairs = exact.1.columns()[0].iter().zip(&rounded.1.columns()[0]);
        assert!(pairs.all(|(x, kept)| kept % 3.0 == 0.0 && (x - kept).abs() <= 1.5));
    }

    #[test]
    fn a_link_that_falls_or_goes_negative_is_refused() {
        let fault = |link| model(link, 0.0).check(&censored(0.0)).unwrap_err().message;
        assert!(fault("exp(-s)").contains("must increase"));
        assert!(fault("s").contains("negative time"));
    }
}
