//! The covariates of the model's two parts, standardised so that units do not affect the fit.

use survlab_core::{Covariates, Failure, suggest};

use super::CureOptions;
use crate::standardised::Standardised;

fn part(covariates: &Covariates, names: &[String]) -> Result<Covariates, Failure> {
    let known = covariates.names();
    let position = |name: &String| {
        let hint = || suggest(name, known.iter().map(String::as_str));
        let position = known.iter().position(|it| it == name);
        position.ok_or_else(|| Failure(format!("there is no covariate `{name}`; {}", hint())))
    };
    Ok(covariates.keep(names.iter().map(position).collect::<Result<Vec<_>, _>>()?))
}

/// The standardised covariates of incidence and latency, whose coefficients make up ψ = (α, β, θ).
#[derive(Clone, Debug)]
pub(super) struct Design {
    /// The covariates of the incidence part; `None` in a model without cure.
    pub incidence: Option<Standardised>,
    latency: Standardised,
}

impl Design {
    pub fn new(sample: &Covariates, options: &CureOptions) -> Result<Self, Failure> {
        let design = |names: &Option<Vec<String>>| {
            let design =
                Standardised::new(&part(sample, names.as_deref().unwrap_or(sample.names()))?);
            design.check()?;
            Ok::<_, Failure>(design)
        };
        let incidence = options
            .cure
            .then(|| design(&options.incidence))
            .transpose()?;
        if incidence
            .iter()
            .flat_map(Standardised::names)
            .any(|name| name == "intercept")
        {
            let message = "`intercept` is the name of the model's own term; rename that covariate";
            return Err(Failure::new(message));
        }
        let latency = design(&options.latency)?;
        Ok(Self { incidence, latency })
    }

    pub fn columns(&self, rows: &Covariates) -> Result<Columns, Failure> {
        let of = |design: &Standardised| part(rows, design.names()).map(|it| design.apply(&it));
        Ok(Columns {
            incidence: self.incidence.as_ref().map_or(Ok(Vec::new()), of)?,
            latency: of(&self.latency)?.split_off(1),
        })
    }

    /// Each coefficient's name, with the weights that give it from the standardised ψ.
    pub fn contrasts(&self) -> Vec<(String, Vec<f64>)> {
        let first = self.incidence.as_ref().map_or(0, Standardised::width);
        let mut contrasts = Vec::new();
        let parts = self.incidence.iter().map(|part| ("incidence", part, 0, 0));
        for (prefix, part, skipped, offset) in parts.chain([("latency", &self.latency, 1, first)]) {
            for (j, row) in part.jacobian().row_iter().enumerate().skip(skipped) {
                let mut weights = vec![0.0; offset];
                weights.extend(row.iter().skip(skipped));
                weights.resize(first + self.latency.width() - 1, 0.0);
                contrasts.push((format!("{prefix}:{}", part.name(j)), weights));
            }
        }
        contrasts
    }
}

/// Standardised columns, one for each coefficient of ψ.
pub(super) struct Columns {
    /// The columns of the incidence part, intercept first. A model without cure has none.
    pub incidence: Vec<Vec<f64>>,
    pub latency: Vec<Vec<f64>>,
}

impl Columns {
    pub fn coefficients(&self) -> usize {
        self.incidence.len() + self.latency.len()
    }

    /// The weights on ψ that give α + β'z in `row`.
    pub fn log_odds(&self, row: usize) -> Vec<f64> {
        let values = self.incidence.iter().map(|column| column[row]);
        values.chain(self.latency.iter().map(|_| 0.0)).collect()
    }

    /// The weights on ψ that give θ'z in `row`, less its mean in the sample.
    pub fn log_risk(&self, row: usize) -> Vec<f64> {
        let values = self.latency.iter().map(|column| column[row]);
        self.incidence.iter().map(|_| 0.0).chain(values).collect()
    }
}
