//! Individualised treatment rules.

mod design;
mod published;

pub(crate) use design::Itr;

use crate::family::Method;

fn methods() -> Vec<Method<Itr>> {
    published::methods()
}
