//! The axes of a grid, and every combination of their values.

use std::ops::Range;
use std::sync::Arc;

use super::ConfigError;
use super::settings::Setting;

/// The most scenarios in one study.
pub(super) const MOST_SCENARIOS: usize = 10_000;

/// The values that one key takes over the grid; most keys have one.
#[derive(Clone, Debug)]
pub(crate) struct GridAxis {
    pub key: String,
    /// The axis's values. Each is one setting, or the entries of one table.
    pub values: Vec<Vec<Arc<Setting>>>,
    /// Whether the values are fields set by dotted keys, which leave a record's other fields as
    /// they were.
    pub amends: bool,
    pub span: Range<usize>,
}

/// Every combination of the axes' values; the last axis changes fastest.
///
/// Refuses before expanding if there would be more than `room`.
pub(crate) fn combinations(
    axes: &[GridAxis],
    room: usize,
    limit: &str,
    heading: &Range<usize>,
) -> Result<Vec<Vec<Arc<Setting>>>, ConfigError> {
    if room == 0 {
        return Err(ConfigError::new(limit, heading.clone()));
    }
    let mut size = 1;
    for axis in axes {
        size *= axis.values.len();
        if size > room {
            let message = format!("{limit}, and `{}` takes the grid past that", axis.key);
            return Err(ConfigError::new(message, axis.span.clone()));
        }
    }
    let combination = |index: usize| {
        let mut entries: Vec<Arc<Setting>> = Vec::new();
        let mut stride = size;
        for axis in axes {
            stride /= axis.values.len();
            for setting in &axis.values[index / stride % axis.values.len()] {
                match entries.iter_mut().find(|old| old.key == setting.key) {
                    Some(old) => *old = setting.clone(),
                    None => entries.push(setting.clone()),
                }
            }
        }
        entries
    };
    Ok((0..size).map(combination).collect())
}
