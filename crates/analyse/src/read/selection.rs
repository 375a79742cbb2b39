//! Tests whether having a missing time is associated with the event.

use survlab_io::{TableColumn, TableError};

use super::columns::{in_formula, in_shell};
use super::indicator::Indicator;

/// The level of the test, and so the share of tables with times missing at random that it stops.
const LEVEL: f64 = 0.01;

/// An error, if dropping the `timeless` rows would select on the event. All the rows have a status.
/// `flag` is the option that leaves rows out on purpose.
pub fn find(
    (time, event): (TableColumn<'_>, &Indicator<'_>),
    [timed, timeless]: [&[usize]; 2],
    flag: &str,
) -> Option<TableError> {
    let first = *timeless.first()?;
    let events = event.flags(&[timeless, timed].concat()).ok()?;
    let count = |flags: &[bool]| flags.iter().filter(|&&it| it).count();
    let (lost, all) = (count(&events[..timeless.len()]), count(&events));
    if fisher_exact(lost, timeless.len(), all, events.len()) >= LEVEL {
        return None;
    }
    let name = match time.sources() {
        [] => in_formula(time.name()),
        _ => time.name().to_owned(),
    };
    let both = match lost * events.len() > all * timeless.len() {
        true => format!("coalesce(EVENT_TIME, {name})"),
        false => format!("coalesce({name}, FOLLOW_UP)"),
    };
    let message = format!(
        "the time is missing for {lost} of {all} events and {} of {} censored rows, so dropping \
         those rows would select on the event. If their times are in another column, name it in \
         --time {}. If they are unknown, leave the rows out with {flag} {}",
        timeless.len() - lost,
        events.len() - all,
        in_shell(&both),
        in_shell(&format!("!is.na({name})"))
    );
    Some(time.error(first, message))
}

/// Fisher's exact two-sided p-value: twice the smaller hypergeometric tail for `found` events among
/// `drawn` rows, from `total` rows with `events` events.
fn fisher_exact(found: usize, drawn: usize, events: usize, total: usize) -> f64 {
    let log_factorial = |n: usize| libm::lgamma(n as f64 + 1.0);
    let ways = |n: usize, k: usize| log_factorial(n) - log_factorial(k) - log_factorial(n - k);
    let chance =
        |k| libm::exp(ways(events, k) + ways(total - events, drawn - k) - ways(total, drawn));
    let below: f64 = (drawn.saturating_sub(total - events)..=found)
        .map(chance)
        .sum();
    let above: f64 = (found..=drawn.min(events)).map(chance).sum();
    2.0 * below.min(above)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_tails_are_hypergeometric() {
        // Fisher's tea: all four cups of eight, and three or more.
        assert!((super::fisher_exact(4, 4, 4, 8) - 2.0 / 70.0).abs() < 1e-12);
        assert!((super::fisher_exact(1, 4, 4, 8) - 34.0 / 70.0).abs() < 1e-12);
    }
}
