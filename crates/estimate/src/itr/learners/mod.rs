//! The ways to fit a rule. A new one is a file here, and its `entries` in [`learners`].

mod curved;
mod protocol;
mod q_learning;
mod quantile;
mod scored;

use std::sync::LazyLock;

use survlab_core::options::{Key, Kind, OptionError, Options};

use super::learner::{Learner, LearnerEntry};
use super::options::{ItrOptions, Method};

/// Every learner, in the order in which help lists them.
pub fn learners() -> &'static [LearnerEntry] {
    static ALL: LazyLock<Vec<LearnerEntry>> = LazyLock::new(|| {
        let files = [
            scored::entries,
            curved::entries,
            q_learning::entries,
            quantile::entries,
            protocol::entries,
        ];
        files.into_iter().flat_map(|entries| entries()).collect()
    });
    &ALL
}

/// The key of [`ItrOptions::method`], with the learners' names for its words.
pub fn method_key() -> Key {
    static NAMES: LazyLock<Vec<&str>> =
        LazyLock::new(|| learners().iter().map(|it| it.name).collect());
    Key {
        kind: Kind::Choice(&NAMES),
        ..ItrOptions::key("method")
    }
}

/// The options of all learners, each name once. An option whose default differs between learners
/// has no default here.
pub fn learner_keys() -> Vec<Key> {
    let mut keys: Vec<Key> = Vec::new();
    for key in learners().iter().flat_map(|it| &it.keys) {
        match keys.iter_mut().find(|known| known.name == key.name) {
            Some(known) if known.presence != key.presence => *known = known.optional(),
            Some(_) => {}
            None => keys.push(*key),
        }
    }
    keys
}

/// The default learner of a curved rule, or of a linear one.
pub(super) fn usual(is_curved: bool) -> Learner {
    let mut options = ItrOptions::default();
    if is_curved {
        options.method = Method::named(curved::NAME);
    }
    options.learner().expect("defaults are valid").1
}

impl ItrOptions {
    /// The entry of the method, after checking all options. That needs no data.
    ///
    /// # Errors
    /// If there is no such method, a value is out of range, or an option is another method's.
    pub fn entry(&self) -> Result<&'static LearnerEntry, OptionError> {
        Ok(self.learner()?.0)
    }

    pub(super) fn learner(&self) -> Result<(&'static LearnerEntry, Learner), OptionError> {
        self.check()?;
        let entry = learners()
            .iter()
            .find(|it| it.name.eq_ignore_ascii_case(&self.method.name));
        let entry = entry.ok_or_else(|| method_key().refusal())?;
        let has = |entry: &LearnerEntry, name: &str| entry.keys.iter().any(|key| key.name == name);
        // Another learner's option, left at its default, asks for nothing.
        let mut given = self
            .method
            .options
            .iter()
            .filter(|(name, _)| !has(entry, name));
        let idle = |name: &str, value| {
            learner_keys()
                .iter()
                .any(|key| key.name == name && key.is_default(value))
        };
        if let Some((name, _)) = given.find(|(name, value)| !idle(name, value)) {
            let owners = learners()
                .iter()
                .filter(|it| has(it, name))
                .map(|it| it.name);
            let problem = match owners.collect::<Vec<_>>().join(", ").as_str() {
                "" => "is no option of any method".to_owned(),
                owners => format!("applies only to {owners}"),
            };
            return Err(OptionError::new(name, problem));
        }
        Ok((entry, (entry.build)(&self.method.options)?))
    }
}
