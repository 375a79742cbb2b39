//! The keys that say when looks come.

use survlab_core::options::{Key, Kind};
use survlab_core::{Frame, distinct, joined, keys, suggest};
use survlab_generate::{Counted, Cut, ENTRY, Schedule, Term};

use super::looks::NUMBERS;
use super::recurrent;
use crate::config::{ConfigError, GENERATOR, Settings};

const MOST_LOOKS: usize = 100;

/// The keys of an entry of `looks.counts`.
pub(super) const COUNT: &[Key] = keys![
    /// The number of these events that triggers each look; "NA" is no target.
    Key::new("events", NUMBERS),
    /// The event to count, as a formula in one status column, such as "pfs_event" or "cause == 2"; by
    /// default the first `event` of the looks.
    Key::new("event", Kind::Formula),
    /// A condition, known at entry, that restricts this count to a subgroup.
    Key::new("where", Kind::Formula),
];

/// The formula that is the column `name`, as the setting `key`.
pub(super) fn column(design: &Settings, key: &str, name: &str) -> Result<Term, ConfigError> {
    Term::parse(key, &format!("`{name}`")).map_err(design.locate())
}

/// The schedule of `design`, whose plain `events` are those where `status` is 1.
pub(super) fn read(design: &Settings, status: &str) -> Result<Schedule, ConfigError> {
    let mut counted = vec![Counted {
        event: column(design, "looks.event", status)?,
        subset: design.optional_term("looks.where"),
    }];
    let mut lists = vec![("looks.events".to_owned(), events(design, "looks.events")?)];
    let entries = design.table("looks.counts");
    for entry in distinct(entries.map(|setting| setting.path[..3].join("."))) {
        let event = design.optional_term(&format!("{entry}.event"));
        counted.push(Counted {
            event: event.unwrap_or(counted[0].event.clone()),
            subset: design.optional_term(&format!("{entry}.where")),
        });
        let key = design.require(&entry, "events")?;
        let counts = events(design, &key)?;
        lists.push((key, counts));
    }
    let dates = rising(design, "looks.dates", f64::MAX, "")?;
    lists.push(("looks.dates".to_owned(), dates));

    let follow_up = waits(design, "looks.after_last_entry")?;
    let lengths = lists.iter().map(|(_, list)| list.len());
    let looks = lengths.fold(follow_up.len(), usize::max);
    if let Some((key, _)) = (lists.iter()).find(|(_, list)| ![0, looks].contains(&list.len())) {
        let message = format!("`{key}` needs a number for each of {looks} looks; \"NA\" is none");
        return Err(design.error(key, message));
    }
    let follow_up = spread(
        design,
        "looks.after_last_entry",
        follow_up,
        looks,
        "each look",
    )?;
    let gaps = waits(design, "looks.min_gap")?;
    let later = looks.saturating_sub(1);
    let gaps = spread(
        design,
        "looks.min_gap",
        gaps,
        later,
        "each look after the first",
    )?;
    let whichever = design.optional::<String>("looks.whichever");

    let cut = |look: usize| {
        let targets = lists.iter().map(|(_, list)| *list.get(look)?);
        let mut targets = Vec::from_iter(targets);
        let (follow_up, gap) = (follow_up[look], look.checked_sub(1).and_then(|at| gaps[at]));
        let problem = match targets.iter().flatten().count() {
            0 if follow_up.or(gap).is_none() => {
                "has nothing to wait for; give it `events`, `dates` or `after_last_entry`"
            }
            2.. if whichever.is_none() => {
                "waits for several things; set `whichever` to \"first\" or \"last\""
            }
            _ => {
                let whole = |count: f64| (count - 1e-9).ceil().max(1.0) as usize;
                return Ok(Cut {
                    date: targets.pop().flatten(),
                    events: targets.iter().map(|count| count.map(whole)).collect(),
                    waits_for_all: whichever.as_deref() == Some("last"),
                    after_last_entry: follow_up,
                    min_gap: gap,
                });
            }
        };
        Err(design.error("looks", format!("look {} {problem}", look + 1)))
    };
    if !(1..=MOST_LOOKS).contains(&looks) {
        let message = format!(
            "`looks` needs `events`, `dates` or `after_last_entry`, for up to {MOST_LOOKS} looks"
        );
        return Err(design.error("looks", message));
    }
    Ok(Schedule {
        cuts: (0..looks).map(cut).collect::<Result<_, _>>()?,
        counted,
    })
}

fn events(design: &Settings, key: &str) -> Result<Vec<Option<f64>>, ConfigError> {
    let rows: usize = design.value("n");
    // A generator may give more rows than n, as for recurrent events.
    let most = if design.has(GENERATOR) || recurrent::is_in(design) {
        1e9
    } else {
        rows as f64
    };
    let limit = format!(", and no more events than the {rows} subjects");
    rising(design, key, most, &limit)
}

/// The target of each look in the list `key`. A missing or infinite one is none.
fn rising(
    design: &Settings,
    key: &str,
    most: f64,
    limit: &str,
) -> Result<Vec<Option<f64>>, ConfigError> {
    let numbers = design.numbers(key)?.into_iter();
    let targets = Vec::from_iter(numbers.map(|number| (number < f64::INFINITY).then_some(number)));
    let set = || targets.iter().flatten();
    if set().all(|&target| target > 0.0 && target <= most) && set().is_sorted_by(|a, b| a < b) {
        return Ok(targets);
    }
    let message = format!(
        "`{key}` must be up to {MOST_LOOKS} rising numbers above 0{limit}; a list of lists makes a grid"
    );
    Err(design.error(key, message))
}

/// The lengths of time in the list `key`. A missing one is none.
fn waits(design: &Settings, key: &str) -> Result<Vec<Option<f64>>, ConfigError> {
    let wait = |time: f64| match time {
        0.0..f64::INFINITY => Ok(Some(time)),
        _ if time.is_nan() => Ok(None),
        _ => Err(design.error(key, format!("`{key}` must be finite, and at least 0"))),
    };
    design.numbers(key)?.into_iter().map(wait).collect()
}

/// One of `waits` for each of `looks` looks, which a message calls `which`. A single one holds for all.
fn spread(
    design: &Settings,
    key: &str,
    waits: Vec<Option<f64>>,
    looks: usize,
    which: &str,
) -> Result<Vec<Option<f64>>, ConfigError> {
    match waits[..] {
        [] => Ok(vec![None; looks]),
        [all] => Ok(vec![all; looks]),
        _ if waits.len() == looks => Ok(waits),
        _ => {
            let message = format!(
                "`{key}` needs one number, or one for {which}; \"NA\" is none, and a list of lists makes a grid"
            );
            Err(design.error(key, message))
        }
    }
}

/// Refuses a count that could not be made at the time. Its events must be those of one status among
/// the cut `outcomes`, and its subjects must be chosen by `observed` columns that are known at entry.
pub(super) fn check(
    design: &Settings,
    counted: &Counted,
    outcomes: &[(String, String)],
    observed: Option<&[String]>,
) -> Result<(), ConfigError> {
    let statuses = distinct(outcomes.iter().map(|(_, status)| status.as_str()));
    let at_zero = |term: &Term| {
        let mut row = Frame::new(1);
        (term.formula.names()).for_each(|name| row.set(name, vec![0.0]));
        term.evaluate_any(&row).map_err(design.locate())
    };
    let Counted { event, subset } = counted;
    let names = distinct(event.formula.names());
    if !matches!(names[..], [name] if statuses.contains(&name)) || at_zero(event)? == [1.0] {
        let message = format!(
            "`{}` must be a formula in one status that the looks censor, and false for a censored time; they censor {}",
            event.key,
            joined(statuses.iter().map(|status| format!("`{status}`")), ", ")
        );
        return Err(design.error(&event.key, message));
    }
    let Some(subset) = subset else {
        return Ok(());
    };
    for name in subset.formula.names().filter(|&name| name != ENTRY) {
        let is_cut = |(time, status): &(String, String)| time == name || status == name;
        let problem = match observed {
            _ if outcomes.iter().any(is_cut) => "is not known at entry".to_owned(),
            Some(observed) if observed.iter().all(|column| column != name) => {
                let hint = suggest(name, observed.iter().map(String::as_str));
                format!("is not a column that methods see; {hint}")
            }
            _ => continue,
        };
        let message = format!("`{}`: `{name}` {problem}", subset.key);
        return Err(design.error(&subset.key, message));
    }
    at_zero(subset).map(drop)
}
