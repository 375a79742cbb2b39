//! Puts the parts together: from a sample's working models to a rule's coefficients.

use nalgebra::DMatrix;
use survlab_core::{Covariates, Failure, StreamKey};

use super::chain::Chain;
use super::folds::Folds;
use super::options::{ItrOptions, Labelling, Method, Score, Search};
use super::quantile::QuantileCriterion;
use super::{ConvergedOptions, Protocol, ProtocolOptions, RuleFit, Scores};
use super::{global, hinge, imputed, supervised};
use crate::logistic::Logistic;

/// Folds for choosing the penalty of the hinge loss.
const TUNING_FOLDS: usize = 5;

/// A fitted rule, before any bootstrap.
#[derive(Default)]
pub(super) struct Learned {
    /// The intercept first, in the covariates' own units.
    pub coefficients: Vec<f64>,
    /// Their covariance with the scores held fixed, if the search gives one.
    pub sandwich: Option<DMatrix<f64>>,
    /// The standard errors of their direction, from perturbed refits.
    pub perturbation_se: Option<Vec<f64>>,
    /// The positions of coefficients that mean nothing, each with the reason.
    pub unsound: Vec<(usize, &'static str)>,
    /// The steps of a smoothed search.
    pub steps: usize,
    /// Why the whole rule is in doubt.
    pub flag: Option<String>,
}

impl Learned {
    /// Whether the length of the coefficients means something, so that they can be tested.
    pub fn has_scale(&self, options: &ItrOptions) -> bool {
        self.sandwich.is_some() || options.method == Method::QLearning
    }
}

impl From<Vec<f64>> for Learned {
    fn from(coefficients: Vec<f64>) -> Self {
        Self {
            coefficients,
            ..Self::default()
        }
    }
}

impl From<RuleFit> for Learned {
    fn from(fit: RuleFit) -> Self {
        Self {
            perturbation_se: fit.se,
            steps: fit.steps,
            flag: fit.flag,
            ..fit.rule.coefficients().to_vec().into()
        }
    }
}

/// Fits the rule of the chain's method. A smoothed search also makes `perturbations` refits.
pub(super) fn learn(
    chain: &Chain,
    perturbations: usize,
    key: StreamKey,
) -> Result<Learned, Failure> {
    let by_protocol = |protocol: Protocol| {
        let scores = Scores::new(chain.scores(Score::InverseWeighted)?);
        let options = ProtocolOptions {
            resamples: perturbations,
            ..ProtocolOptions::default()
        };
        Ok(protocol.fit(chain.sample, &scores, &options, key)?.into())
    };
    match (chain.options.parts(), chain.options.method) {
        (Some((score, search)), _) => {
            by_search(chain, chain.scores(score)?, search, perturbations, key)
        }
        (None, Method::PublishedSup) => by_protocol(Protocol::Supervised),
        (None, Method::PublishedSs) => by_protocol(Protocol::SemiSupervised),
        (None, Method::BandwidthControl) => by_protocol(Protocol::BandwidthControl),
        (None, Method::Quantile) => by_quantile(chain, key),
        (None, _) => Ok(chain.augmented()?.outcome.benefit().into()),
    }
}

fn by_search(
    chain: &Chain,
    scores: Vec<f64>,
    search: Search,
    perturbations: usize,
    key: StreamKey,
) -> Result<Learned, Failure> {
    let (design, options) = (&chain.design, chain.options);
    let converged = ConvergedOptions {
        resamples: perturbations,
        ..options.smoothing.clone()
    };
    if options.method == Method::Ss && options.labelling != Some(Labelling::LabelledOnly) {
        return Ok(imputed::fit(chain, scores, search, &converged, key)?.into());
    }
    let theta = match search {
        Search::Logistic => return by_logistic(chain, &scores),
        Search::Smoothed => {
            return Ok(supervised(chain.sample, &Scores::new(scores), &converged, key)?.into());
        }
        Search::Hinge => {
            let folds = Folds::new(chain.sample, TUNING_FOLDS, key.child("tuning"));
            hinge::tuned(design, &scores, &folds)?
        }
        Search::Global => {
            let start = design.least_squares(&scores, &design.columns()[0])?;
            global::maximise(design, &scores, &start, &mut key.child("search").stream())
        }
    };
    Ok(design.in_own_units(&theta).into())
}

fn by_logistic(chain: &Chain, scores: &[f64]) -> Result<Learned, Failure> {
    let benefits: Vec<bool> = scores.iter().map(|&score| score > 0.0).collect();
    let weights: Vec<f64> = scores.iter().map(|score| score.abs()).collect();
    let kept = chain.design.independent(&weights);
    let fit = Logistic::fit(
        &columns(&chain.covariates, &kept),
        &benefits,
        Some(&weights),
    )?;

    let width = chain.design.width();
    let places = places(&kept);
    let mut sandwich = DMatrix::zeros(width, width);
    for (j, &row) in places.iter().enumerate() {
        for (k, &column) in places.iter().enumerate() {
            sandwich[(row, column)] = fit.sandwich[(j, k)];
        }
    }
    let left_out = (0..width).filter(|place| !places.contains(place));
    let left_out = left_out.map(|place| {
        (
            place,
            "is set to 0: its group, or the reference group, all got one arm",
        )
    });
    let infinite = "heads to infinity: every score in a group has one sign";
    let diverging = fit.diverging.iter().map(|&j| (places[j], infinite));
    Ok(Learned {
        coefficients: widen(&fit.coefficients, &kept, width),
        sandwich: Some(sandwich),
        unsound: left_out.chain(diverging).collect(),
        ..Learned::default()
    })
}

fn by_quantile(chain: &Chain, key: StreamKey) -> Result<Learned, Failure> {
    let outcomes = &chain.sample.outcomes;
    let weights = chain
        .censoring
        .weights(outcomes, chain.horizon)
        .into_iter()
        .enumerate();
    let criterion = QuantileCriterion {
        level: chain.options.level,
        times: &Vec::from_iter(outcomes.time.iter().map(|time| time.min(chain.horizon))),
        weights: &Vec::from_iter(weights.map(|(row, weight)| weight / chain.received(row))),
        treatment: chain.treatment(),
    };
    let (theta, quantile) = criterion.maximise(&chain.design, &mut key.child("search").stream())?;
    let beyond = "the quantile lies beyond the horizon, where all rules tie; lower `level`";
    Ok(Learned {
        flag: (quantile >= chain.horizon).then(|| beyond.to_owned()),
        ..chain.design.in_own_units(&theta).into()
    })
}

/// The covariates at the positions `kept`.
pub(super) fn columns(covariates: &Covariates, kept: &[usize]) -> Covariates {
    let mut chosen = Covariates::new(covariates.rows());
    for &j in kept {
        chosen.push(&covariates.names()[j], covariates.columns()[j].clone());
    }
    chosen
}

/// `width` coefficients from those of a fit to the covariates `kept`; the others are 0.
pub(super) fn widen(coefficients: &[f64], kept: &[usize], width: usize) -> Vec<f64> {
    let mut all = vec![0.0; width];
    for (place, &coefficient) in places(kept).into_iter().zip(coefficients) {
        all[place] = coefficient;
    }
    all
}

fn places(kept: &[usize]) -> Vec<usize> {
    [0].into_iter().chain(kept.iter().map(|j| j + 1)).collect()
}
