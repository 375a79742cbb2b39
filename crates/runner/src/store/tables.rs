//! A folder's tables: whether they are current, and keeping those that new ones would not contain.

use std::collections::BTreeMap;
use std::fs;

use serde::{Deserialize, Serialize};
use survlab_core::summary::StudySummary;

use super::folder::Folder;
use super::layout::{RECEIPT, TABLES, set_tables_aside};
use crate::{Error, Observer};

/// The contents of `tables.json`.
#[derive(Default, Serialize, Deserialize)]
struct Receipt {
    /// The fingerprint of the plan, if the tables hold all of it.
    complete_for: Option<String>,
    /// What they hold of each scenario.
    replications: BTreeMap<String, u64>,
    /// Each file with its size.
    files: Vec<(String, u64)>,
}

impl Folder {
    /// Whether complete tables for this plan, made by this release, are all still there.
    pub fn has_current_tables(&self) -> bool {
        let receipt = self.receipt();
        let intact = |(name, size): &(String, u64)| self.size_of(name) == Some(*size);
        receipt.complete_for == Some(self.plan().fingerprint()) && receipt.files.iter().all(intact)
    }

    /// Writes the reports of `summary`, each a relative path with its text, and removes those of
    /// an earlier run that are not among them. Call it after [`write_results`](crate::write_results).
    ///
    /// # Errors
    /// Those of the file system.
    pub fn write_reports(
        &self,
        summary: &StudySummary,
        files: &[(String, String)],
    ) -> Result<(), Error> {
        for (name, text) in files {
            self.write(name, text.as_bytes())?;
        }
        let mut names: Vec<&str> = files.iter().map(|(name, _)| name.as_str()).collect();
        names.extend(crate::results::FILES);
        for (name, _) in self.receipt().files {
            if !names.contains(&name.as_str()) {
                survlab_io::remove_leftover(self.path(), &name, &TABLES);
            }
        }
        let sized = |name: &&str| Some(((*name).to_owned(), self.size_of(name)?));
        let scenarios = || summary.scenarios.iter();
        let complete = scenarios().all(|it| it.replications == it.planned);
        let receipt = Receipt {
            complete_for: complete.then(|| self.plan().fingerprint()),
            replications: scenarios()
                .map(|it| (it.id.clone(), it.replications))
                .collect(),
            files: names.iter().filter_map(sized).collect(),
        };
        self.write_json(RECEIPT, &receipt)
    }

    /// Sets the tables aside if they hold more of some scenario than `next` does.
    pub(crate) fn keep_fuller_tables(
        &self,
        next: &StudySummary,
        observer: &dyn Observer,
    ) -> Result<(), Error> {
        let held = self.receipt().replications;
        let mut scenarios = next.scenarios.iter();
        if scenarios.any(|it| held.get(&it.id) > Some(&it.replications)) {
            set_tables_aside(self.path(), observer)?;
        }
        Ok(())
    }

    fn receipt(&self) -> Receipt {
        let bytes = fs::read(self.path().join(RECEIPT)).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    fn size_of(&self, name: &str) -> Option<u64> {
        Some(fs::metadata(self.path().join(name)).ok()?.len())
    }
}
