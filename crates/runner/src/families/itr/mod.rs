//! Individualised treatment rules.

mod design;

pub(crate) use design::Itr;

use crate::family::Method;

fn methods() -> Vec<Method<Itr>> {
    Vec::new()
}
