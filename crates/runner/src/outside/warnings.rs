//! Fits that were stored while `warnings = "flag"` was the default.
//!
//! A cell's key leaves defaults out, so those fits are reused under today's. They keep their
//! estimates, and only a warning can flag a user's function, so nothing need be computed again.

use survlab_core::summary::{MethodInfo, Status};
use toml::de::DeTable;

pub(super) const KEY: &str = "warnings";
pub(super) const FLAG: &str = "flag";

/// Whether it is a user's function whose options do not ask for warnings to flag a fit.
fn only_notes(method: &MethodInfo) -> bool {
    let flags = method
        .options
        .iter()
        .any(|(key, value)| key == KEY && value == FLAG);
    super::method::NAMES.contains(&method.method.as_str()) && !flags
}

/// Lets the stored fits that warned count, unless `method` asks otherwise.
pub(crate) fn count_warned_fits(method: &MethodInfo, statuses: &mut [Status]) {
    if only_notes(method) {
        for status in statuses.iter_mut().filter(|it| **it == Status::Flagged) {
            *status = Status::Ok;
        }
    }
}

/// Lists `warnings = "flag"` among the options of the stored methods whose `config` asks for it.
/// As a default it was left out of them.
pub(crate) fn restore_warning_choices(methods: &mut [MethodInfo], config: &str) {
    let Ok(config) = DeTable::parse(config) else {
        return;
    };
    let tables = config
        .get_ref()
        .get("methods")
        .and_then(|it| it.get_ref().as_table());
    for (heading, table) in tables.into_iter().flatten() {
        let Some(choice) = table.get_ref().get(KEY).map(|it| it.get_ref()) else {
            continue;
        };
        let heading: &str = heading.get_ref();
        // A list of options makes labels such as `mine[warnings=flag]`.
        let asks = |label: &str| {
            let varied = label
                .strip_prefix(heading)
                .filter(|it| it.is_empty() || it.starts_with('['));
            varied.is_some_and(|varied| match choice.as_str() {
                Some(word) => word.eq_ignore_ascii_case(FLAG),
                None => varied.contains(&format!("{KEY}={FLAG}")),
            })
        };
        for method in methods
            .iter_mut()
            .filter(|it| only_notes(it) && asks(&it.label))
        {
            method.options.push((KEY.into(), FLAG.into()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_flag_stands_only_where_the_config_asked_for_it_or_the_method_is_built_in() {
        let config = "[methods]\na = {}\nab = { warnings = 'flag' }\nabc = { warnings = 'note' }\n\
                      c = { warnings = ['flag', 'note'] }\nmce = {}";
        let labels = [
            "a",
            "ab",
            "abc",
            "c[warnings=flag]",
            "c[warnings=note]",
            "mce",
        ];
        let mut methods = labels.map(|label| MethodInfo {
            label: label.into(),
            method: if label == "mce" { label } else { "r" }.into(),
            ..MethodInfo::default()
        });
        restore_warning_choices(&mut methods, config);
        let counts = methods.map(|method| {
            let mut statuses = [Status::Flagged];
            count_warned_fits(&method, &mut statuses);
            statuses == [Status::Ok]
        });
        assert_eq!(counts, [true, false, true, false, true, false]);
    }
}
