//! `study.json`: which study a folder holds.

use std::io::ErrorKind;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::json;
use crate::plan::TABLES_VERSION;
use crate::{Error, Overrides, Plan, Study};

/// The version of the folder's format. Every release opens all earlier ones.
pub const FORMAT_VERSION: u32 = 2;

pub(super) const MANIFEST: &str = "study.json";
const PROGRAM_VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    format_version: u32,
    program_version: String,
    /// The version of the tables; format 1 lacks it.
    #[serde(default)]
    tables_version: u32,
    config_path: String,
    config: String,
    overrides: Overrides,
    pub plan: Plan,
}

/// What a folder has under the manifest's name.
pub(super) enum Found {
    Nothing,
    /// Some other program's JSON.
    Foreign,
    Damaged,
    Sound(Box<Manifest>),
}

impl Manifest {
    pub fn new(study: &Study, plan: Plan) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            program_version: PROGRAM_VERSION.to_owned(),
            tables_version: TABLES_VERSION,
            config_path: study.path.display().to_string(),
            config: study.text.clone(),
            overrides: study.overrides.clone(),
            plan,
        }
    }

    /// # Errors
    /// [`Error::Input`] if a later release wrote it.
    pub fn read(folder: &Path) -> Result<Found, Error> {
        let path = folder.join(MANIFEST);
        let absent = [ErrorKind::NotFound, ErrorKind::NotADirectory];
        let bytes = match std::fs::read(&path) {
            Err(error) if absent.contains(&error.kind()) => return Ok(Found::Nothing),
            bytes => bytes.map_err(Error::io("read", &path))?,
        };
        let Ok(mut value) = serde_json::from_slice::<Value>(&bytes) else {
            // Format 1 could leave an empty file on a full disk.
            return Ok(if bytes.is_empty() {
                Found::Nothing
            } else {
                Found::Damaged
            });
        };
        let version = value["format_version"].as_u64();
        if let Some(version) = version.filter(|&it| it > FORMAT_VERSION.into()) {
            return Err(Error::Input(format!(
                "{} has results format {version}, and this survlab reads up to \
                 {FORMAT_VERSION}; upgrade survlab",
                folder.display()
            )));
        }
        if version.is_none() && value["program_version"].is_null() {
            return Ok(Found::Foreign);
        }
        let is_intact = json::unseal(&mut value) || version == Some(1);
        Ok(match serde_json::from_value::<Self>(value) {
            Ok(manifest) if is_intact && manifest.plan.is_consistent() => {
                Found::Sound(Box::new(manifest))
            }
            _ => Found::Damaged,
        })
    }

    pub fn write(&self, folder: &Path) -> Result<(), Error> {
        json::write_sealed(&folder.join(MANIFEST), self)
    }

    /// Records that the folder is about to get files of the present format.
    pub fn upgrade(&mut self, folder: &Path) -> Result<(), Error> {
        match std::mem::replace(&mut self.format_version, FORMAT_VERSION) {
            FORMAT_VERSION => Ok(()),
            _ => self.write(folder),
        }
    }

    /// The plan of `study` with no scenario set up, if this release calibrated the same file.
    pub fn plan_of(&self, study: &Study) -> Option<Plan> {
        let is_same = self.program_version == PROGRAM_VERSION
            && self.tables_version == TABLES_VERSION
            && self.config == study.text;
        let plan = is_same.then(|| study.uncalibrated_plan())?;
        plan.calibrated_as(&self.plan)
    }

    /// Whether this is `older` after an edit, and not some other study.
    pub fn continues(&self, older: &Self) -> bool {
        self.config_path == older.config_path
            || self.plan.outline.title == older.plan.outline.title
            || self.plan.shares_a_cell_with(&older.plan)
    }
}
