//! Any survival study: the family `custom`, and `trial`, which is shorthand for it.

mod custom;
mod future;
mod looks;
mod methods;
mod model;
mod recurrent;
mod scenario;
mod seen;
mod stopping;
mod test_set;
mod trial;
mod truths;
mod wrappers;

pub(crate) use custom::Custom;
pub(crate) use methods::methods;
pub(crate) use trial::Trial;
