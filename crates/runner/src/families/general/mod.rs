//! Any survival study: the family `custom`, and `trial`, which is shorthand for it.

mod columns;
mod custom;
mod looks;
mod methods;
mod scenario;
mod stopping;
mod trial;

pub(crate) use custom::Custom;
pub(crate) use methods::methods;
pub(crate) use trial::Trial;
