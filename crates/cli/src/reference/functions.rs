//! The packages' functions that take a command's flags as arguments.

use clap::{Arg, ArgAction};
use survlab_analyse::cure::CureRoles;
use survlab_analyse::itr::ItrRoles;
use survlab_analyse::method;
use survlab_analyse::ushape::UShapeRoles;
use survlab_core::options::{Key, Kind};
use survlab_estimate::catalogue::METHODS;

use super::Entry;
use crate::flags::{self, Declared};
use crate::summarise::Summarise;

/// A function of both packages. Its arguments are its `own`, and the flags of its `command`.
pub struct Function {
    pub name: &'static str,
    /// The subcommand. `fit` alone stands for each method of the catalogue.
    command: &'static str,
    /// Python's parameters that are no flags, or differ from the flag of their name. A bare name
    /// gives a flag its position, and `*` ends those that have one.
    pub own: &'static [&'static str],
    /// The command's flags that the function has no use for.
    without: &'static [&'static str],
    /// Python's function that does the work, and the type of its result.
    pub calls: [&'static str; 2],
    /// The opening of Python's docstring.
    pub about: &'static str,
}

const CONFIG: &str = "config: Config";
const METHODS_TO_ADD: &str = "methods: Methods | None = None";
const DATA: &str = "data: Any";
const QUIET: &str = "quiet: bool = False";

pub const FUNCTIONS: &[Function] = &[
    Function {
        name: "run_study",
        command: "run",
        own: &[CONFIG, METHODS_TO_ADD, "reps", "out", "*", QUIET],
        without: &[],
        calls: ["_study.run(", "Study"],
        about: "Runs or resumes a study.\n\
            `config` is a dict, the path of a study file, or the name of a shipped study. \
            `help(survlab)` has an example, and `list_methods` lists the keys. `methods` adds \
            methods by label: each is a function, a built-in method's name, or a dict of options, \
            with any function under \"function\". In a list, bare names choose which methods run. \
            `quiet` hides progress. Without `out`, the stored fits and a file for each table and \
            plot go to a folder under results/, which is named after the study's title.",
    },
    Function {
        name: "check_study",
        command: "check",
        own: &[CONFIG, METHODS_TO_ADD, "*", "scenario: Scenario = 1"],
        without: &["out"],
        calls: ["_study.check(", "Report"],
        about: "Validates a study, and shows its scenarios, its truths, a sample and its cost.\n\
            It takes `config` and `methods` as `run_study` does, and writes nothing.",
    },
    Function {
        name: "summarise_results",
        command: "summarise",
        own: &[DATA, "*", "out: FilePath | None = None"],
        without: &[],
        calls: ["_study.summarise(", "Summary"],
        about: "Makes a study's tables and plots from anyone's per-replication results.\n\
            `data` is a data frame, or the path of a table, with a row for each fit.",
    },
    Function {
        name: "fit_method",
        command: "fit",
        own: &["method: str", DATA, "time", "event", "covariates", "*"],
        without: &[],
        calls: ["_fit.fit_method(", "Fit"],
        about: "Fits a standard method, such as \"cox\" or \"kaplan-meier\", as a study would.\n\
            `data` is a data frame or the path of a table. An option that only some methods take \
            has their names after it.",
    },
    Function {
        name: "fit_itr",
        command: "fit itr",
        own: &[DATA, "time", "event", "treatment", "covariates", "*"],
        without: &[],
        calls: ["_fit.Fit(\"itr\", ", "Fit"],
        about: "Estimates an individualised treatment rule.\n\
            `data` is a data frame or the path of a table. `event=\"status=dead\"` names the \
            value that means an event.",
    },
    Function {
        name: "fit_ushape",
        command: "fit ushape",
        own: &[DATA, "time", "event", "biomarker", "covariates", "*"],
        without: &[],
        calls: ["_fit.Fit(\"ushape\", ", "Fit"],
        about: "Finds the biomarker value of lowest risk, if the data support a U shape.\n\
            `data` is a data frame or the path of a table.",
    },
    Function {
        name: "fit_cure",
        command: "fit cure",
        own: &[
            DATA,
            "origin",
            "event",
            "covariates",
            "*",
            "patterns: Any = None",
        ],
        without: &[],
        calls: ["_fit.Fit(\"cure\", ", "Fit"],
        about: "Fits a mixture cure model.\n\
            `data` is a data frame or the path of a table. `origin` and `event` each name the two \
            ends of an interval.",
    },
];

/// A flag as an argument of a function.
pub struct Argument {
    pub name: String,
    pub flag: Arg,
    /// The kind of value that the flag takes, if it is declared as a key.
    pub kind: Option<Kind>,
    /// The standard methods that take the argument in this sense, unless all do.
    methods: Vec<&'static str>,
}

impl Function {
    /// The function's arguments, the declared keys first. A name recurs if methods mean different
    /// things by it.
    pub fn arguments(&self) -> Vec<Argument> {
        if self.command != "fit" {
            return self.flags(&Vec::from_iter(self.command.split(' ')), &self.keys());
        }
        let mut all: Vec<Argument> = Vec::new();
        for own in METHODS {
            let keys = [method::role_keys(own), method::option_keys(own)].concat();
            for argument in self.flags(&["fit", own.name], &keys) {
                let help = argument.flag.get_help();
                let is_same = |a: &Argument| a.name == argument.name && a.flag.get_help() == help;
                let at = all.iter().position(is_same).unwrap_or(all.len());
                all.extend((at == all.len()).then_some(argument));
                all[at].methods.push(own.name);
            }
        }
        let shared = all.iter_mut().filter(|a| a.methods.len() == METHODS.len());
        shared.for_each(|argument| argument.methods.clear());
        all.sort_by_key(|argument| argument.kind.is_none());
        all
    }

    fn keys(&self) -> Vec<Key> {
        let headings = match self.command {
            "fit itr" => ItrRoles::headings(),
            "fit ushape" => UShapeRoles::headings(),
            "fit cure" => CureRoles::headings(),
            "summarise" => Summarise::headings(),
            _ => Vec::new(),
        };
        headings.into_iter().flat_map(|(_, keys)| keys).collect()
    }

    fn flags(&self, path: &[&str], keys: &[Key]) -> Vec<Argument> {
        let mut offered = flags::offered(path).unwrap();
        offered.retain(|(name, _)| name != "methods" && !self.without.contains(&name.as_str()));
        let mut arguments = Vec::from_iter(offered.into_iter().map(|(name, flag)| Argument {
            kind: (keys.iter().find(|key| flag.get_id() == key.name)).map(|key| key.kind),
            methods: Vec::new(),
            name,
            flag,
        }));
        arguments.sort_by_key(|argument| argument.kind.is_none());
        arguments
    }
}

impl Argument {
    pub fn is_switch(&self) -> bool {
        let action = self.flag.get_action();
        matches!(action, ArgAction::SetTrue | ArgAction::SetFalse) || self.kind == Some(Kind::Flag)
    }

    /// The argument in words, with the methods that take it.
    pub fn entry(&self) -> Entry {
        let mut entry = Entry {
            name: self.name.clone(),
            ..Entry::of_flag(&self.flag)
        };
        if matches!(self.flag.get_action(), ArgAction::SetFalse) {
            entry.help = entry.help.replace(flags::TURNS_OFF, "");
            entry.default = Some("true".into());
        }
        if !self.methods.is_empty() {
            entry.help += &format!(" ({})", self.methods.join(", "));
        }
        entry
    }
}
