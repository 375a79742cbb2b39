//! Individualised treatment rules.

mod arms;
mod design;
mod methods;

pub(crate) use methods::methods;
