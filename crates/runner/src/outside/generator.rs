//! A user's function that gives a design's samples.

use survlab_core::options::{Key, Kind};
use survlab_core::{Frame, StreamKey, key, keys};
use survlab_generate::DesignError;

use super::argument::Argument;
use super::function::{Call, Function, seed_of};
use super::launch::{Language, Launch, PYTHON, R};
use crate::config::{ConfigError, GENERATOR, PARAMETERS, Settings};

const FIELDS: &[Key] = keys![
    /// The function's language.
    Key::new("language", Kind::Choice(&[R.name, PYTHON.name])),
    /// The file that defines the generator.
    Key::new("file", Kind::File),
    /// The name of the generator's function; by default `generate`.
    Key::new("function", Kind::Text),
    /// The interpreter; by default `Rscript` or `python3`.
    Key::new("command", Kind::Text),
    /// Files that the generator reads through compiled code or another program.
    Key::new("depends", Kind::List(&Kind::File)),
    /// The seconds after which a call is ended; by default 600.
    Key::new("timeout", Kind::POSITIVE),
];

pub(crate) const GENERATOR_KEY: Key = key! {
    /// A function that returns the sample, as in { language = "r", file = "gen.R" }. The function
    /// is given `n`, `horizon` and each of the design's parameters, if it has an argument of that name.
    Key::new(GENERATOR, Kind::Record(FIELDS)).optional().sharing_streams()
};

pub(crate) struct Generator {
    function: &'static Function,
    seconds: f64,
    arguments: Vec<(String, Argument)>,
}

/// The function that gives the samples of `design`, if one does and its settings are sound.
pub(crate) fn generator_of(design: &Settings) -> Option<&'static Function> {
    Some(Generator::new(design).ok()??.function)
}

impl Generator {
    pub fn new(design: &Settings) -> Result<Option<Self>, ConfigError> {
        if !design.has(GENERATOR) {
            return Ok(None);
        }
        let key = |field: &str| format!("{GENERATOR}.{field}");
        let language = design.text(&design.require(GENERATOR, "language")?);
        let text = |field, usual: &str| design.optional(&key(field)).unwrap_or(usual.to_owned());
        let command = text(
            "command",
            if language == R.name {
                "Rscript"
            } else {
                "python3"
            },
        );
        let files = [design.require(GENERATOR, "file")?, key("depends")];
        let files = files.iter().filter_map(|key| Some(&design.get(key)?.value));
        let language = Language::named(language).expect("it is one of the choices");
        let launch = Launch::new(language, &command, &text("function", "generate"), files);
        let numbers = ["n", "horizon", PARAMETERS.name]
            .into_iter()
            .flat_map(|key| design.table(key));
        let named = numbers.filter_map(|it| {
            Some((
                it.leaf().to_owned(),
                Argument::numbers(it.leaf(), &[it.number()?]),
            ))
        });
        Ok(Some(Self {
            function: Function::of(launch.map_err(|reason| design.error(&key("command"), reason))?),
            seconds: design.optional(&key("timeout")).unwrap_or(600.0),
            arguments: named.collect(),
        }))
    }

    /// The sample whose streams are below `key`.
    pub fn draw(&self, key: StreamKey) -> Result<Frame, DesignError> {
        let call = Call {
            seed: seed_of(key.child(GENERATOR)),
            seconds: self.seconds,
            returns_several: false,
        };
        let reply = self.function.call(call, |takes| {
            let taken = self.arguments.iter().filter(|(name, _)| takes(name));
            taken.map(|(_, argument)| argument.clone()).collect()
        });
        let refuse = |problem: String| DesignError::new(GENERATOR, problem);
        let mut columns = reply
            .unwrap_or_else(|halt| halt.raise())
            .result
            .map_err(refuse)?;
        // The names of a data frame's rows come as this.
        columns.retain(|it| !(it.name == "name" && it.numbers.is_empty()));
        let mut frame = Frame::new(columns.first().map_or(0, |it| it.numbers.len()));
        for column in columns {
            let problem = match &column.name {
                name if column.numbers.is_empty() => {
                    format!("`{name}` is not numbers; give each level a number")
                }
                name if name.is_empty() || frame.column(name).is_some() => {
                    "each column needs a name of its own".into()
                }
                _ if column.numbers.len() != frame.rows() => "the columns differ in length".into(),
                name => {
                    frame.set(name, column.numbers);
                    continue;
                }
            };
            return Err(refuse(problem));
        }
        Some(frame)
            .filter(|it| it.rows() > 0)
            .ok_or_else(|| refuse("it returned no data frame with rows".into()))
    }
}
