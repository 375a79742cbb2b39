//! One function that returns the results of several methods, and is called once for all of them.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::Arc;

use survlab_core::options::Value;
use survlab_core::suggest;
use survlab_core::summary::Level;

use super::function::Reply;
use super::message::Field;
use crate::config::{ConfigError, Settings};
use crate::digest::Digest;

/// The option that lists the methods' labels.
pub(super) const RETURNS: &str = "returns";

/// A thread fits a replication's methods one after another, each at up to this many looks.
const MOST_KEPT: usize = 100;

/// A reply that waits for the function's other methods.
struct Kept {
    call: Digest,
    reply: Reply,
    /// The methods that have had their result from it.
    served: Vec<String>,
}

thread_local! {
    static KEPT: RefCell<VecDeque<Kept>> = const { RefCell::new(VecDeque::new()) };
}

/// The label and options of each method that a study's table `heading` stands for. That is the table
/// itself, unless it has `returns`; each method then keeps only its own name there.
pub(crate) fn methods_of(
    heading: &str,
    options: Settings,
) -> Result<Vec<(String, Settings)>, ConfigError> {
    let Some(labels) = options.optional::<Vec<String>>(RETURNS) else {
        return Ok(vec![(heading.to_owned(), options)]);
    };
    if labels.iter().any(|label| label.trim().is_empty()) {
        return Err(options.error(RETURNS, "each of `returns` must be a method's label"));
    }
    let method = |label: String| {
        let mut own = options.clone();
        for setting in own.entries.iter_mut().filter(|entry| entry.key == RETURNS) {
            let setting = Arc::make_mut(setting);
            setting.value = Value::List(vec![Value::Text(label.clone())]);
            setting.level = Level::Text(label.clone());
            setting.on_axis = false;
        }
        (label, own)
    };
    Ok(labels.into_iter().map(method).collect())
}

/// The share of the method `label` in the reply to the `call` with this digest. `make_call` is run
/// unless another method has just made that call, so a method that asks twice gets two calls.
pub(super) fn share(label: &str, call: Digest, make_call: impl FnOnce() -> Reply) -> Reply {
    let earlier = KEPT.with_borrow_mut(|kept| {
        let at = kept.iter().rposition(|entry| entry.call == call)?;
        kept.remove(at)
    });
    let earlier = earlier.filter(|entry| entry.served.iter().all(|served| served != label));
    let mut entry = earlier.unwrap_or_else(|| Kept {
        call,
        reply: make_call(),
        served: Vec::new(),
    });
    entry.served.push(label.to_owned());
    let mut reply = entry.reply.clone();
    reply.result = reply.result.and_then(|fields| result_of(label, &fields));
    KEPT.with_borrow_mut(|kept| {
        if kept.len() == MOST_KEPT {
            kept.pop_front();
        }
        kept.push_back(entry);
    });
    reply
}

/// The fields of one method. Each method's fields follow one that has its label, its error if it
/// failed, and their count.
fn result_of(label: &str, mut fields: &[Field]) -> Result<Vec<Field>, String> {
    let mut others = Vec::new();
    while let Some((heading, rest)) = fields.split_first() {
        let count = heading.numbers.first().map_or(0, |&count| count as usize);
        let (own, later) = rest.split_at(count.min(rest.len()));
        if heading.name == label {
            return match heading.texts.is_empty() {
                true => Ok(own.to_vec()),
                false => Err(heading.texts.concat()),
            };
        }
        others.push(heading.name.as_str());
        fields = later;
    }
    others.retain(|name| !name.is_empty());
    Err(match others.is_empty() {
        true => format!("the function must return each method's result by name, as `{label}`"),
        false => format!(
            "the function returned no result for `{label}`; {}",
            suggest(label, others)
        ),
    })
}
