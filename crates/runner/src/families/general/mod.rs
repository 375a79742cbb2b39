//! Any survival study: the family `custom`, and `trial`, which is shorthand for it.

pub(crate) mod bounds;
mod custom;
mod future;
mod information;
mod looks;
mod methods;
mod model;
mod protocol;
mod recurrent;
mod scenario;
mod schedule;
mod seen;
pub(crate) mod stopping;
mod test_set;
mod trial;
mod truths;
mod wrappers;

pub(crate) use custom::Custom;
pub(crate) use methods::methods;
pub(crate) use trial::Trial;
