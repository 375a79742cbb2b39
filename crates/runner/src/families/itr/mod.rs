//! Individualised treatment rules.

mod design;
mod methods;

pub(crate) use methods::methods;
