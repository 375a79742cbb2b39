//! Checks that a function from a user's R or Python session gives in a worker what it gives there.
//!
//! The check rides on the function's first call. The worker hands the same arguments and seed to
//! the session, and converts the session's result as it does its own.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::function::Reply;
use super::numbers::Numbers;
use crate::halt::Halt;

/// A session's libraries may use several threads, whose rounding errors an optimiser magnifies.
const TOLERANCE: f64 = 1e-5;
/// A time in milliseconds may repeat by chance, so a quick function is called more often before it
/// is refused.
const MOST_REPEATS: usize = 10;
const TIME_TO_REPEAT: Duration = Duration::from_secs(1);

/// What the check asks of a worker.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Step {
    /// Make the call.
    InWorker,
    /// Have the session make the call.
    AtPrompt,
    /// Take over all of the session that can be copied, for this worker and every later one.
    Supply,
}

/// How the check of one call came out.
pub(super) enum Comparison {
    /// The worker and the session gave the same numbers, apart from any that the function does not repeat.
    Same(Reply),
    /// The call failed in the worker and the session, or was cut short, so a later call should be checked too.
    Unknown(Reply),
    /// The worker and the session gave different numbers, which the text describes.
    Different(String),
}

/// Compares a worker with the prompt on one call. The worker goes first, so that a call that hangs
/// or crashes never does so in the user's session.
pub(super) fn compare(take: impl Fn(Step) -> Result<Reply, Halt>) -> Result<Comparison, Halt> {
    let numbers = |reply: &Reply| Numbers::of_fields(&reply.result);
    let first = take(Step::InWorker)?;
    let in_worker = numbers(&first);
    if in_worker.was_cut_short() {
        return Ok(Comparison::Unknown(first));
    }
    let at_prompt = numbers(&take(Step::AtPrompt)?);
    if at_prompt.was_cut_short() || (at_prompt.has_failed() && in_worker.has_failed()) {
        return Ok(Comparison::Unknown(first));
    }
    let first_difference = |in_worker: &Numbers, ignored: &BTreeSet<String>| {
        let differing = in_worker.differing(&at_prompt, TOLERANCE);
        differing.difference(ignored).next().cloned()
    };
    if first_difference(&in_worker, &BTreeSet::new()).is_none() {
        return Ok(Comparison::Same(first));
    }

    // A number such as the time taken differs between calls in one place too, and shows nothing.
    let unrepeated_since = |in_worker: &Numbers| {
        let mut names = in_worker.differing(&numbers(&take(Step::InWorker)?), TOLERANCE);
        names.extend(at_prompt.differing(&numbers(&take(Step::AtPrompt)?), TOLERANCE));
        Ok(names)
    };
    let mut unrepeated = unrepeated_since(&in_worker)?;
    if first_difference(&in_worker, &unrepeated).is_none() {
        return Ok(Comparison::Same(first));
    }

    take(Step::Supply)?;
    let supplied = take(Step::InWorker)?;
    let (in_worker, started) = (numbers(&supplied), Instant::now());
    for _ in 0..MOST_REPEATS {
        if first_difference(&in_worker, &unrepeated).is_none() || started.elapsed() > TIME_TO_REPEAT
        {
            break;
        }
        unrepeated.extend(unrepeated_since(&in_worker)?);
    }
    Ok(match first_difference(&in_worker, &unrepeated) {
        None => Comparison::Same(supplied),
        Some(name) => Comparison::Different(format!(
            "on the same sample and seed it gives {} at the prompt, and {} in a worker",
            at_prompt.describe(&name, &in_worker),
            in_worker.describe(&name, &at_prompt),
        )),
    })
}
