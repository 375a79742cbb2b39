//! The covariates of the model's two parts, standardised so that units do not affect the fit.

use survlab_core::{Covariates, suggest};

use super::{CureError, CureOptions};
use crate::linalg::{Cholesky, DependentColumn, Scaling, weighted_gram};

/// The covariates of one part, with the scaling that each had in the sample.
#[derive(Clone, Debug, Default)]
pub(super) struct Part(pub Vec<(String, Scaling)>);

impl Part {
    fn new(sample: &Covariates, chosen: Option<&[String]>) -> Result<Self, CureError> {
        let scaled = |name: &String| {
            let values = column(sample, name)?;
            match values.iter().position(|value| !value.is_finite()) {
                None => Ok((name.clone(), Scaling::of(values))),
                Some(row) => Err(CureError::Model(format!(
                    "row {}: covariate `{name}` is missing or infinite",
                    row + 1
                ))),
            }
        };
        let names = chosen.unwrap_or(sample.names());
        let part = Self(names.iter().map(scaled).collect::<Result<_, _>>()?);
        let gram = weighted_gram(&part.columns(sample)?, &vec![1.0; sample.rows()]);
        match Cholesky::new(gram) {
            Ok(_) => Ok(part),
            Err(DependentColumn(index)) => Err(CureError::Model(format!(
                "covariate `{}` is constant, or a combination of the others; leave it out",
                names[index]
            ))),
        }
    }

    fn columns(&self, rows: &Covariates) -> Result<Vec<Vec<f64>>, CureError> {
        let scaled = |(name, scaling): &(String, Scaling)| Ok(scaling.apply(column(rows, name)?));
        self.0.iter().map(scaled).collect()
    }
}

fn column<'a>(covariates: &'a Covariates, name: &str) -> Result<&'a [f64], CureError> {
    let found = covariates.iter().find(|&(known, _)| known == name);
    found.map(|(_, values)| values).ok_or_else(|| {
        let hint = suggest(name, covariates.names().iter().map(String::as_str));
        CureError::Model(format!("there is no covariate `{name}`; {hint}"))
    })
}

/// What each coefficient of ψ = (α, β, θ) belongs to.
#[derive(Clone, Debug)]
pub(super) struct Design {
    /// `None` in a model without cure.
    pub incidence: Option<Part>,
    pub latency: Part,
}

impl Design {
    pub fn new(sample: &Covariates, options: &CureOptions) -> Result<Self, CureError> {
        let names = options.incidence.as_deref().unwrap_or(sample.names());
        if options.cure && names.iter().any(|name| name == "intercept") {
            let message = "`intercept` is the name of the model's own term; rename that covariate";
            return Err(CureError::Model(message.into()));
        }
        let incidence = options.cure.then(|| Part::new(sample, Some(names)));
        Ok(Self {
            incidence: incidence.transpose()?,
            latency: Part::new(sample, options.latency.as_deref())?,
        })
    }

    pub fn columns(&self, rows: &Covariates) -> Result<Columns, CureError> {
        let mut incidence = Vec::new();
        if let Some(part) = &self.incidence {
            incidence.push(vec![1.0; rows.rows()]);
            incidence.extend(part.columns(rows)?);
        }
        Ok(Columns {
            incidence,
            latency: self.latency.columns(rows)?,
        })
    }

    /// Each coefficient's name, with the weights that give it from the standardised ψ.
    pub fn contrasts(&self) -> Vec<(String, Vec<f64>)> {
        let parts = self.incidence.iter().map(|part| ("incidence", part));
        let slopes = parts.chain([("latency", &self.latency)]);
        let slopes: Vec<_> = slopes
            .flat_map(|(prefix, part)| part.0.iter().map(move |entry| (prefix, entry)))
            .collect();
        let offset = usize::from(self.incidence.is_some());
        let zeros = vec![0.0; offset + slopes.len()];
        let mut contrasts = Vec::new();
        if let Some(part) = &self.incidence {
            let mut weights = zeros.clone();
            weights[0] = 1.0;
            for (weight, (_, scaling)) in weights[1..].iter_mut().zip(&part.0) {
                *weight = -scaling.centre / scaling.spread;
            }
            contrasts.push(("incidence:intercept".to_owned(), weights));
        }
        for (index, (prefix, (name, scaling))) in slopes.into_iter().enumerate() {
            let mut weights = zeros.clone();
            weights[offset + index] = 1.0 / scaling.spread;
            contrasts.push((format!("{prefix}:{name}"), weights));
        }
        contrasts
    }
}

/// Standardised columns, one for each coefficient of ψ.
pub(super) struct Columns {
    /// The intercept comes first. A model without cure has no columns here.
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
