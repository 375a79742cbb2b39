//! The mixture cure model for doubly censored data.

mod design;
mod methods;

pub(crate) use methods::methods;
