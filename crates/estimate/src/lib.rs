//! Estimators for censored survival data.
//!
//! This crate can be used without the rest of survlab. Its samples and results are types of
//! `survlab-core`, so depend on both. Whatever is random takes a
//! [`StreamKey`](survlab_core::StreamKey), and gives the same bits on any CPU and any number of
//! threads.
//!
//! # Compare the two arms of a trial
//!
//! ```
//! use survlab_core::{Covariates, sample::Outcomes};
//! use survlab_estimate::survival::{Cox, CoxOptions, KaplanMeier, LogRank, LogRankWeights};
//!
//! let time = vec![1.0, 2.0, 4.0, 6.0, 3.0, 5.0, 7.0, 8.0];
//! let outcomes = Outcomes::new(time, vec![true, true, true, true, true, true, false, false])?;
//! let treated = [false, false, false, false, true, true, true, true];
//!
//! let controls = KaplanMeier::survival(&outcomes.select(&[0, 1, 2, 3]));
//! assert!((controls.at(3.0) - 0.5).abs() < 1e-12);
//!
//! let test = LogRank::test(&outcomes, &treated, LogRankWeights::default())?;
//! let arm = Covariates::new(8).with("treated", treated.map(f64::from).to_vec());
//! let cox = Cox::fit(&outcomes, &arm, CoxOptions::default())?;
//! assert!(test.z() < 0.0 && cox.coefficients[0] < 0.0);
//! println!("log hazard ratio {:.2}, p = {:.2}", cox.coefficients[0], test.p_value());
//! # Ok::<(), survlab_core::Failure>(())
//! ```
//!
//! # Learn whom to treat
//!
//! Rows beyond the last outcome are unlabelled: they have a treatment and covariates only.
//!
//! ```
//! use survlab_core::sample::{ItrSample, Outcomes};
//! use survlab_core::{Covariates, StreamKey};
//! use survlab_estimate::itr::{ItrOptions, Propensity, analyse};
//!
//! // Treatment helps those with a positive marker. Of 300 patients, 200 were followed.
//! let marker: Vec<f64> = (0..300).map(|row| f64::from(row % 21 - 10) / 10.0).collect();
//! let treatment: Vec<bool> = (0..300).map(|row| row % 2 == 0).collect();
//! let gain = |row: usize| 4.0 * marker[row] * f64::from(treatment[row]);
//! let time = (0..200).map(|row| 6.0 + (row % 5) as f64 + gain(row)).collect();
//! let outcomes = Outcomes::new(time, (0..200).map(|row| row % 11 != 0).collect())?;
//! let covariates = Covariates::new(300).with("marker", marker);
//! let sample = ItrSample::new(outcomes, treatment, covariates)?;
//!
//! let options = ItrOptions { propensity: Propensity::Known(0.5), ..ItrOptions::default() };
//! let analysis = analyse(&sample, &options, StreamKey::new(2026))?;
//! let patients = Covariates::new(2).with("marker", vec![-0.8, 0.8]);
//! assert_eq!(analysis.fit.rule.decide(&patients), [false, true]);
//! # Ok::<(), survlab_core::Failure>(())
//! ```
//!
//! # Find the biomarker value of lowest risk
//!
//! ```
//! use survlab_core::sample::{Outcomes, Subjects, UShapeSample};
//! use survlab_core::StreamKey;
//! use survlab_estimate::ushape::{Averaged, Questions, UShapeOptions};
//!
//! // Survival is longest at a BMI of 25.
//! let bmi: Vec<f64> = (0..200).map(|row| 15.0 + f64::from(row) / 10.0).collect();
//! let time = |row: usize| 12.0 - (bmi[row] - 25.0).abs() + (row % 7) as f64 / 2.0;
//! let outcomes = Outcomes::new((0..200).map(time).collect(), vec![true; 200])?;
//! let sample = UShapeSample::new(outcomes, Subjects::new("bmi", bmi))?;
//!
//! let at = Subjects::new("bmi", vec![30.0]);
//! let questions = Questions::new(at);
//! let fit = Averaged::fit(&sample, &questions, &UShapeOptions::default(), StreamKey::new(2026))?;
//! let point = &fit.answers.estimates[0];
//! assert_eq!(point.name, "critical_point");
//! assert!((point.estimate - 25.0).abs() < 1.0);
//! # Ok::<(), survlab_core::Failure>(())
//! ```
//!
//! # Estimate a cure fraction from interval-censored times
//!
//! ```
//! use survlab_core::sample::{CureSample, Interval};
//! use survlab_core::{Covariates, StreamKey};
//! use survlab_estimate::cure::{CureFit, CureOptions};
//!
//! // All are infected in year 1. Of 40, 30 fall ill by year 4, and 10 are well at year 20.
//! let year = |row: u32| 1.0 + f64::from(row % 3);
//! let mut event: Vec<_> = (0..30).map(|row| Interval::new(year(row), year(row) + 1.0)).collect();
//! event.resize(40, Interval::new(20.0, f64::INFINITY));
//! let origin = vec![Interval::new(0.0, 1.0); 40];
//! let sample = CureSample::new(origin, event, Covariates::new(40))?;
//!
//! let fit = CureFit::new(&sample, &CureOptions::default(), StreamKey::new(2026))?;
//! assert!(fit.doubts().is_empty());
//! let cured = fit.cure_fractions(&Covariates::new(1))?.expect("follow-up is long enough");
//! assert!((cured[0].estimate - 0.25).abs() < 1e-6);
//! # Ok::<(), survlab_core::Failure>(())
//! ```

pub mod additive;
pub mod catalogue;
pub mod cure;
pub mod frame;
pub mod impute;
pub mod itr;
mod linalg;
pub mod logistic;
pub mod maximiser;
pub mod missingness;
mod resample;
pub mod spline;
mod standardised;
pub mod survival;
pub mod ushape;
pub mod vector;

pub use resample::Resampled;
pub use standardised::{Dependence, Projection, check_rank};
