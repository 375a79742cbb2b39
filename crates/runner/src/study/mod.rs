//! A study file, read and validated.

mod cells;
mod hypotheses;
mod level;
mod methods;
mod planning;
mod sample;
mod session;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use survlab_core::options::{Key, Kind, Options};
use survlab_core::summary::{Layout, Measure, MethodInfo, Solved};
use survlab_core::{Alternative, DEFAULT_SEED, keys, suggest};
use toml::de::DeTable;

use self::methods::MethodChoice;
use crate::Error;
use crate::catalogue::{self, FamilyEntry};
use crate::cohort;
use crate::config::grid::{self, Scenario};
use crate::config::read::{Node, Reader, Section};
use crate::config::report;
use crate::config::{ConfigError, Settings};
use crate::digest::Digest;
use crate::family::ALTERNATIVE;
use crate::outside::{self, Function};
use crate::performance::DEFAULT_ALPHA;
use crate::prepared::Prepared;
use crate::solve::{SOLVE, Unknown};
use crate::target::{MOST_REPLICATIONS, Target};

/// The largest study file.
pub const MOST_STUDY_BYTES: u64 = 1 << 20;
const USUAL_REPLICATIONS: u32 = 1000;
/// The default limit on the replications of a study that asks for a precision.
const USUAL_CAP: u32 = 100_000;

survlab_core::options! {
    /// The keys above a study file's first heading, but for `precision`.
    Heading {
        /// The study's title; by default, the file's name.
        title: Option<String> = None,
        /// The seed from which every random stream is derived.
        seed: usize = DEFAULT_SEED as usize => Kind::Count(0, i64::MAX as u64),
        /// The number of samples for each scenario, by default 1000. With `precision` it is the
        /// most that are drawn, by default 100000.
        replications: Option<usize> = None => Kind::Count(1, MOST_REPLICATIONS.into()),
        /// The significance level of the tests behind `power`, which efficacy bounds spend.
        /// Confidence intervals are always 95%.
        alpha: f64 = DEFAULT_ALPHA => Kind::PROBABILITY,
        /// The side on which every test rejects.
        alternative: Alternative = Alternative::TwoSided,
    }
}

const PRECISION: &[Key] = keys![
    /// The Monte Carlo SE to reach for each measure named, as in { coverage = 0.005 }. A scenario
    /// stops at the first check at which every method and estimand meets these bounds on at least
    /// 200 usable fits, or has none. Checks come at 200 replications, then every 100, and beyond
    /// 2000 at steps of about a tenth. While fewer than 10 replications have the rarer of two
    /// outcomes, a check counts two more of it, so an outcome that never happens takes about 1.4/SE
    /// replications.
    Key::new("precision", Kind::Table(&Kind::POSITIVE)).optional(),
];

/// The keys that stand before a study file's first table.
pub fn top_level_keys() -> Vec<Key> {
    [Heading::keys(), PRECISION].concat()
}

/// What a command line may change about a study file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Overrides {
    /// A count of replications, in place of the file's count or precision.
    pub replications: Option<u32>,
    /// The seed.
    pub seed: Option<u64>,
    /// The methods to run, by label or by name in the catalogue; empty for the file's own.
    pub methods: Vec<String>,
    /// The resamples of every method that has that option.
    pub resamples: Option<u32>,
    /// The folder in which the R or Python package has put the study's data frames.
    #[serde(skip)]
    pub data_frames: Option<PathBuf>,
}

/// A study whose keys and values are valid. [`Study::plan`] checks its designs.
#[derive(Clone)]
pub struct Study {
    pub(crate) path: PathBuf,
    pub(crate) text: String,
    pub(crate) overrides: Overrides,
    pub(crate) title: String,
    pub(crate) seed: u64,
    pub(crate) alpha: f64,
    pub(crate) target: Target,
    pub(crate) family: &'static FamilyEntry,
    pub(crate) scenarios: Vec<Scenario>,
    pub(crate) methods: Vec<MethodChoice>,
    pub(crate) layout: Layout,
    /// What is still to be solved for. Until it is, each scenario stands at both ends of its range.
    pub(crate) unknown: Option<Unknown>,
    pub(crate) solved: Option<Solved>,
    /// Each user's function with its edition, once [`Study::check_sources`] has found it.
    pub(crate) editions: Vec<(&'static Function, Digest)>,
    pub(crate) prepared: Prepared,
}

impl Study {
    /// Reads the study file at `path`.
    ///
    /// # Errors
    /// [`Error::Input`] if the file cannot be read, or as [`Study::parse`].
    pub fn load(path: &Path, overrides: &Overrides) -> Result<Self, Error> {
        let refuse = |reason| Error::Input(format!("cannot read {}: {reason}", path.display()));
        let bytes =
            survlab_io::read_at_most(path, MOST_STUDY_BYTES).map_err(|e| refuse(e.to_string()))?;
        let text = std::str::from_utf8(&bytes).map_err(|error| {
            let line = bytes[..error.valid_up_to()]
                .split(|&byte| byte == b'\n')
                .count();
            refuse(format!("line {line} is not UTF-8; save the file as UTF-8"))
        })?;
        Self::parse(text, path, overrides)
    }

    /// Reads `text` as the study file at `path`.
    ///
    /// # Errors
    /// [`Error::Input`] for the first mistake, with its line and column.
    pub fn parse(text: &str, path: &Path, overrides: &Overrides) -> Result<Self, Error> {
        let text = text.trim_start_matches('\u{feff}');
        let mut study = Self::read(text, path, overrides).map_err(|e| e.show(path, text))?;
        study.methods =
            methods::select(study.methods, study.family, overrides).map_err(Error::Input)?;
        study.check_size()?;
        Ok(study)
    }

    /// For each method that starts another program, its label and that command.
    pub fn commands(&self) -> Vec<(&str, String)> {
        let methods = self.methods.iter();
        methods
            .filter_map(|it| Some((it.label.as_str(), it.entry.command?(&it.options))))
            .collect()
    }

    /// Whether the rows of the study's samples come from real patients.
    pub fn has_cohort(&self) -> bool {
        (self.scenarios.iter()).any(|scenario| scenario.design.cohort.is_some())
    }

    /// The commands that give the samples, if users' functions do.
    pub fn generators(&self) -> Vec<String> {
        let functions = self
            .scenarios
            .iter()
            .filter_map(|it| outside::generator_of(&it.design));
        survlab_core::distinct(functions.map(Function::to_string))
    }

    /// The positions of the methods whose tests the method at `index` takes together. They come
    /// before it, and there are none unless it is a family of hypotheses.
    pub(crate) fn members(&self, index: usize) -> Vec<usize> {
        let position = |label: &String| self.methods.iter().position(|other| other.label == *label);
        self.methods[index]
            .members
            .iter()
            .filter_map(position)
            .collect()
    }

    pub(crate) fn show(&self, error: &ConfigError) -> Error {
        error.show(&self.path, &self.text)
    }

    fn read(text: &str, path: &Path, overrides: &Overrides) -> Result<Self, ConfigError> {
        let root = DeTable::parse(text)
            .map_err(|error| ConfigError::new(error.message(), error.span().unwrap_or(0..0)))?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let reader = Reader { text, folder };
        let mut top = Section::new(root.get_ref(), 0..0);
        let [design, listed, methods, report, solve] =
            ["design", "scenarios", "methods", "report", SOLVE].map(|name| top.take(name));
        let families_of_tests = top.take(MethodInfo::HYPOTHESES);
        let settings = reader.settings(&top, &top_level_keys())?;
        let heading: Heading = settings.read()?;

        let message = "the study has no `[design]`; `survlab new NAME` writes an example";
        let mut design = Section::of("design", design.ok_or(ConfigError::new(message, 0..0))?)?;
        let family = family(&mut design)?;
        let (keys, replacements) = (&family.keys, family.replacements);
        let unknown = solve.map(|node| Unknown::read(reader, node, keys));
        let mut unknown = unknown.transpose()?;
        let completed = |axes: &[_]| match &unknown {
            Some(unknown) => unknown.added_to(axes),
            None => Ok(axes.to_vec()),
        };
        let mut scenarios = grid::scenarios(
            reader,
            &design,
            (listed, methods),
            keys,
            replacements,
            completed,
        )?;
        let data_frames = overrides.data_frames.as_deref();
        cohort::attach(&mut scenarios, folder, data_frames, family.takes_factors)?;
        // It changes p-values, so it is part of what each fit is stored under.
        let sided = settings
            .entries
            .iter()
            .filter(|it| it.key == ALTERNATIVE && !it.is_default);
        scenarios
            .iter_mut()
            .for_each(|it| it.design.entries.extend(sided.clone().cloned()));
        let mut methods = methods::methods(reader, methods, family, overrides)?;
        hypotheses::add(reader, families_of_tests, &settings, &mut methods)?;
        level::give_to_bounds(&settings, &mut scenarios, &methods)?;
        if let Some(unknown) = &mut unknown {
            scenarios = unknown.adopt(scenarios)?;
        }
        let name = || path.file_stem().unwrap_or_default().display().to_string();
        Ok(Self {
            path: path.to_owned(),
            text: text.to_owned(),
            overrides: overrides.clone(),
            title: heading.title.unwrap_or_else(name),
            seed: overrides.seed.unwrap_or(heading.seed as u64),
            alpha: heading.alpha,
            target: target(&settings, overrides)?,
            family,
            methods,
            layout: layout(reader, report, &grid::factor_keys(&scenarios, &family.keys))?,
            scenarios,
            unknown,
            solved: None,
            editions: Vec::new(),
            prepared: Prepared::default(),
        })
    }
}

fn layout(
    reader: Reader<'_>,
    node: Option<&Node<'_>>,
    keys: &[&str],
) -> Result<Layout, ConfigError> {
    let Some(node) = node else {
        return Ok(Layout::default());
    };
    let report = reader.settings(&Section::of("report", node)?, &report::keys())?;
    let factors: Vec<&str> = keys.iter().map(|key| grid::factor_name(key)).collect();
    report::layout(&report, &factors)
}

fn family(design: &mut Section<'_, '_>) -> Result<&'static FamilyEntry, ConfigError> {
    let names = || catalogue::families().iter().map(|family| family.name);
    let Some(name) = design.take_text("family")? else {
        let misspelt = |name: &str| suggest(name, ["family"]).starts_with("did");
        return Err(
            match design.entries.iter().find(|entry| misspelt(entry.0)) {
                Some((name, span, _)) => {
                    let message = format!("unknown key `{name}`; did you mean `family`?");
                    ConfigError::new(message, span.clone())
                }
                None => {
                    let message = format!("`family` is missing; {}", suggest("", names()));
                    ConfigError::new(message, design.span.clone())
                }
            },
        );
    };
    let (span, name) = (name.span(), name.into_inner());
    let mut families = catalogue::families().iter();
    families
        .find(|it| it.name.eq_ignore_ascii_case(name))
        .ok_or_else(|| {
            ConfigError::new(
                format!("unknown family `{name}`; {}", suggest(name, names())),
                span,
            )
        })
}

fn target(settings: &Settings, overrides: &Overrides) -> Result<Target, ConfigError> {
    let precision = settings.table("precision").map(|entry| {
        let measure = Measure::parse(entry.leaf()).map_err(|it| settings.error(&entry.key, it))?;
        Ok((measure, settings.value(&entry.key)))
    });
    let mut precision = precision.collect::<Result<Vec<_>, ConfigError>>()?;
    let stated = settings
        .optional("replications")
        .map(|count: usize| count as u32);
    if !precision.is_empty() && stated.is_some_and(|cap| cap < Target::FIRST_CHECK) {
        let least = Target::FIRST_CHECK;
        let message = format!("with `precision`, `replications` must be at least {least}");
        return Err(settings.error("replications", message));
    }
    if overrides.replications.is_some() {
        precision.clear();
    }
    let usual = if precision.is_empty() {
        USUAL_REPLICATIONS
    } else {
        USUAL_CAP
    };
    Ok(Target {
        replications: overrides.replications.or(stated).unwrap_or(usual),
        precision,
    })
}
