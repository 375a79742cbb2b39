//! Two-arm trials and regressions with right censoring.

mod design;
mod methods;

pub(crate) use methods::methods;
