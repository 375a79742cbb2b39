//! Estimators for censored survival data.

pub mod cure;
pub mod itr;
pub mod linalg;
pub mod logistic;
pub mod missingness;
mod resample;
mod standardised;
pub mod survival;
pub mod ushape;
pub mod vector;
