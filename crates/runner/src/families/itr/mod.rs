//! Individualised treatment rules.

mod design;
mod parts;
mod published;
mod robust;

pub(crate) use design::Itr;

use crate::family::Method;

fn methods() -> Vec<Method<Itr>> {
    let mut methods = published::methods();
    methods.extend(robust::methods());
    methods
}
