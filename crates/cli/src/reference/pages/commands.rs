//! Every command, with its arguments and flags.

use clap::{Arg, ArgAction, Command, CommandFactory};
use survlab_core::joined;

use crate::Cli;
use crate::reference::Entry;
use crate::reference::document::{Block, Section, Text, anchor, code};
use crate::reference::sharing::Sharing;

const EXAMPLE: &[&str] = &[
    "survlab new study",
    "survlab run study.toml --reps 100",
    "survlab fit cox patients.csv --time days --event status=dead --covariates age,stage",
];

pub fn commands() -> Section {
    let mut root = Cli::command();
    root.build();
    let row = |command: &Command| {
        let name = command.get_name();
        let text = Text::default().link(code(name), anchor(name));
        text.then(format!(": {}", about(command)))
    };
    let global = root.get_arguments().filter(|flag| flag.is_global_set());
    Section::new("Commands")
        .example("sh", EXAMPLE)
        .with([Block::Index(visible(&root).map(row).collect())])
        .paragraph(
            "A command exits with status 0 on success, 2 for a mistake in its input, 1 for any \
             other failure, and 130 after Ctrl-C. Every command takes `--help`, and these flags:",
        )
        .with([Block::Entries("Flag", global.map(Entry::of_flag).collect())])
        .containing(sections(&root, "", "Flags that several commands share"))
}

fn visible(parent: &Command) -> impl Iterator<Item = &Command> {
    let all = parent.get_subcommands();
    all.filter(|command| !command.is_hide_set() && command.get_name() != "help")
}

/// A section for each subcommand of `parent`, and one under `shared_title` for their shared flags.
fn sections(parent: &Command, prefix: &str, shared_title: &str) -> Vec<Section> {
    let flags = |command: &Command| {
        let is_own = |flag: &&Arg| {
            let is_help = matches!(flag.get_action(), ArgAction::Help);
            !(flag.is_global_set() || flag.is_hide_set() || flag.is_positional() || is_help)
        };
        let own = command.get_arguments().filter(is_own);
        own.map(Entry::of_flag).collect()
    };
    let owners = visible(parent).map(|command| (command.get_name(), flags(command)));
    let sharing = Sharing::new(shared_title, "Flag", owners);
    let section = |command: &Command| {
        let name = format!("{prefix}{}", command.get_name());
        let usage = command.clone().render_usage().to_string();
        let operand = |operand: &Arg| {
            let entry = Entry::of_flag(operand);
            let takes = match entry.takes.is_empty() {
                true => String::new(),
                false => format!(" It is {}.", entry.takes),
            };
            Block::Paragraph(format!("{}: {}{takes}", code(entry.name), entry.help).into())
        };
        let shared_title = format!("Flags that several {name} commands share");
        Section::new(&name)
            .paragraph(about(command))
            .example("text", &[usage.trim_start_matches("Usage: ")])
            .with(command.get_positionals().map(operand))
            .with(sharing.blocks_of(command.get_name()))
            .containing(sections(command, &format!("{name} "), &shared_title))
    };
    visible(parent)
        .map(section)
        .chain(sharing.section())
        .collect()
}

fn about(command: &Command) -> String {
    sentence(&command.get_about().unwrap().to_string())
}

/// `text` with the full stop that clap takes off.
fn sentence(text: &str) -> String {
    format!("{}.", text.trim_end_matches('.'))
}

impl Entry {
    /// A flag with the form of its value, as in `--reps <N>`, or a positional argument.
    pub fn of_flag(flag: &Arg) -> Self {
        let help = flag.get_help().map(ToString::to_string).unwrap_or_default();
        let (help, stated) = match help.split_once(" [default: ") {
            Some((help, stated)) => (help, stated.strip_suffix(']')),
            None => (help.as_str(), None),
        };
        let takes_value = flag.get_action().takes_values();
        let choices = flag.get_possible_values();
        let is_flag = flag.get_value_parser().type_id() == std::any::TypeId::of::<bool>();
        let choices = choices.iter().map(|own| format!("\"{}\"", own.get_name()));
        let aliases = flag.get_visible_aliases().unwrap_or_default().into_iter();
        let aliases = aliases.map(|alias| format!(" It is also spelled `--{alias}`."));
        Self {
            name: flag.to_string(),
            takes: match choices.len() {
                _ if is_flag => String::new(),
                0 | 1 => joined(choices, ""),
                _ => format!("one of {}", joined(choices, ", ")),
            },
            default: match flag.get_default_values() {
                [only] if takes_value => Some(only.to_string_lossy().into()),
                _ => stated.map(str::to_owned),
            },
            is_required: flag.is_required_set(),
            help: sentence(help) + &joined(aliases, ""),
        }
    }
}
