//! Multiple imputation of missing covariates by chained equations, and Rubin's rules.
//!
//! ```
//! use survlab_core::sample::Outcomes;
//! use survlab_core::{Covariates, StreamKey};
//! use survlab_estimate::impute::{Imputer, Incomplete, Pooled, Scale, outcome_predictors};
//! use survlab_estimate::survival::{Cox, CoxOptions};
//!
//! // A high marker shortens survival, and every fifth is missing.
//! let time = (0..100).map(|row| f64::from(20 - row % 7 + row % 11)).collect();
//! let outcomes = Outcomes::new(time, vec![true; 100])?;
//! let marker = |row: i32| if row % 5 == 0 { f64::NAN } else { f64::from(row % 7) };
//! let marker = Incomplete::new("marker", Scale::Continuous, (0..100).map(marker).collect());
//!
//! let imputer = Imputer::new(vec![marker], &outcome_predictors(&outcomes, None, None))?;
//! let (mut estimates, mut covariances) = (Vec::new(), Vec::new());
//! for draw in 0..10 {
//!     let completed: Covariates = imputer.draw(StreamKey::new(2026).index(draw))?;
//!     let cox = Cox::fit(&outcomes, &completed, CoxOptions::default())?;
//!     estimates.push(cox.coefficients);
//!     covariances.push(cox.covariance);
//! }
//! let pooled = Pooled::new(&estimates, &covariances, 99.0)?;
//! assert!(pooled.estimate(0, "log_hr:marker").lower > Some(0.0));
//! # Ok::<(), survlab_core::Failure>(())
//! ```

mod chain;
mod conditional;
mod multinomial;
mod outcome;
mod pool;

pub use chain::{Imputer, Incomplete, Scale};
pub use outcome::outcome_predictors;
pub use pool::{JointTest, Pooled};
