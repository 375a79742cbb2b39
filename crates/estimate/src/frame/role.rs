//! The parts that columns play in a model.

use survlab_core::choice;

choice! {
    /// What a column is for. Its name is the key in a study file and the flag of `survlab fit`.
    Role {
        /// The end of follow-up.
        Time = "time",
        /// Whether follow-up ends in the event.
        Event = "event",
        /// Whether follow-up ends in a competing event.
        Competing = "competing",
        /// The last time seen without the event.
        Left = "left",
        /// The first time seen with the event.
        Right = "right",
        /// Whether a row is used.
        Where = "where",
        /// Whether a row is in the treated arm.
        Treatment = "treatment",
        /// The time after which a row is at risk.
        Entry = "entry",
        /// One of the columns whose values together name a stratum.
        Strata = "strata",
        /// A row's weight.
        Weights = "weights",
        /// The cluster.
        Cluster = "cluster",
        /// The subject.
        Id = "id",
        /// Whether censoring weights make up for a row's censoring.
        Dropout = "dropout",
        /// A risk score.
        Score = "score",
    }
}

impl Role {
    /// The role's help text, for study files and flags alike.
    pub fn help(self) -> &'static str {
        match self {
            Self::Time => {
                "The observed time, to the event or to censoring; by default the column `time`."
            }
            Self::Event => {
                "The event indicator; by default the column `event` or, for competing risks, cause 1."
            }
            Self::Competing => {
                "The indicator of a competing event; by default any `cause` other than 0 and the cause of interest."
            }
            Self::Left => {
                "The last time seen without the event, and 0 or missing for a left-censored time; by default the one column whose name ends in `left`."
            }
            Self::Right => {
                "The first time seen with the event, and missing or Inf if it never was; by default the one column whose name ends in `right`."
            }
            Self::Where => "A condition that selects the rows to analyse.",
            Self::Treatment => {
                "The indicator of the treated arm; by default the column `treatment`. With 0 there are no arms."
            }
            Self::Entry => {
                "The time after which a row is at risk, for delayed entry (left truncation) or (start, stop] rows."
            }
            Self::Strata => {
                "The variables that define strata. In a regression each stratum has its own baseline hazard (in `aft`, only its own scale). Tests and rank statistics compare subjects within strata."
            }
            Self::Weights => "Each row's weight, which is treated as known.",
            Self::Cluster => {
                "The cluster identifier. Standard errors allow for dependence between the rows of a cluster."
            }
            Self::Id => "The subject identifier, where a subject has several (entry, time] rows.",
            Self::Score => "The risk score: higher for a subject whose event should come earlier.",
            Self::Dropout => {
                "Which censored rows count as drop-outs in the model for censoring weights; by default all."
            }
        }
    }

    /// The column among `names` that has this role unless another is named, if the role has one.
    pub fn usual_column<'a>(self, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
        let own = survlab_core::Choice::name(self);
        let mut fitting = names.filter(|name| match self {
            Self::Time | Self::Event | Self::Treatment => name.eq_ignore_ascii_case(own),
            Self::Left | Self::Right => {
                (name.rsplit(['_', '.']).next()).is_some_and(|end| end.eq_ignore_ascii_case(own))
            }
            _ => false,
        });
        fitting.next().filter(|_| fitting.next().is_none())
    }
}

/// The kind of outcome that a method analyses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Response {
    /// Right-censored times whose values matter, and not only their order.
    Times,
    /// Right-censored times that are compared with each other. Times that differ only by rounding
    /// error are made equal, as R's survival package does.
    RiskSets,
    /// Right-censored times, with events of the cause of interest and of competing causes.
    Causes,
    /// Times that are known only to lie in (left, right].
    Intervals,
    /// Several outcomes that the method itself names, and that may be missing.
    Hierarchy,
}

impl Response {
    /// The roles of the columns that hold this kind of outcome.
    pub fn roles(self) -> &'static [Role] {
        match self {
            Self::Times | Self::RiskSets => &[Role::Time, Role::Event],
            Self::Causes => &[Role::Time, Role::Event, Role::Competing],
            Self::Intervals => &[Role::Left, Role::Right],
            Self::Hierarchy => &[],
        }
    }
}
