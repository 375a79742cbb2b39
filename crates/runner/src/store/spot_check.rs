//! Makes a few stored fits of a user's function again, to see whether it still gives them.
//!
//! No list of a function's sources can be complete, so this judges the function by what it does.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use rayon::prelude::*;

use super::{Chunks, Holdings, Ranges};
use crate::digest::Digest;
use crate::halt::Halt;
use crate::outside::{self, Function, Numbers};
use crate::{Error, Study};

/// About how many fits of a function are made again.
const FITS: usize = 5;
/// After the first, fits are made again only while they took no longer than this in all.
const SECONDS: f32 = 2.0;
/// Another node's linear algebra may round differently.
const TOLERANCE: f64 = 1e-9;

/// What the fits that were made again say of the stored ones.
pub(super) enum Verdict {
    /// The folder has no fits that this study would reuse.
    NothingStored,
    /// The new fits equal the stored ones.
    Same,
    /// The new fits equal the stored ones but for these estimands, which the function does not
    /// reproduce.
    Unrepeated(BTreeSet<String>),
    /// A new fit differs from the stored one, as this text describes.
    Different(String),
}

/// A replication of a scenario, and the methods that are fitted to it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Place {
    scenario: usize,
    rep: u32,
    methods: Vec<usize>,
}

/// Stored fits to one sample.
struct Stored {
    place: Place,
    /// The numbers of each of the place's methods.
    fits: Vec<Numbers>,
    seconds: f32,
}

/// The cells of one scenario, by method.
type Cells<'a> = Vec<(usize, Holdings<'a>)>;

/// The check of one function. It keeps its new fits, which may be set beside several editions.
pub(super) struct SpotCheck<'a> {
    function: &'static Function,
    chunks: &'a Chunks,
    /// For each list of sources, the form of the study whose run wrote it.
    forms: &'a HashMap<Digest, Option<Digest>>,
    made: HashMap<Place, Vec<Option<Numbers>>>,
    /// The places that were fitted once more, each with whether that was in a new worker.
    repeated: HashSet<(Place, bool)>,
    /// The estimands that differed when a fit was repeated.
    unrepeated: BTreeSet<String>,
}

impl<'a> SpotCheck<'a> {
    pub fn new(
        function: &'static Function,
        chunks: &'a Chunks,
        forms: &'a HashMap<Digest, Option<Digest>>,
    ) -> Self {
        Self {
            function,
            chunks,
            forms,
            made: HashMap::new(),
            repeated: HashSet::new(),
            unrepeated: BTreeSet::new(),
        }
    }

    /// Judges the fits that `study` would reuse, with the editions that it now has.
    pub fn judge(&mut self, study: &Study) -> Result<Verdict, Error> {
        let chosen = self.choose(study)?;
        let mut differences = Vec::new();
        for Stored { place, fits, .. } in &chosen {
            if !self.made.contains_key(place) {
                self.made.insert(place.clone(), place.fit(study)?);
            }
            for (then, now) in fits.iter().zip(&self.made[place]) {
                let Some(now) = now else { continue };
                differences.extend(then.differing(now, TOLERANCE).into_iter().map(|name| {
                    let phrase = format!(
                        "replication {} of scenario {} gave {}, and now gives {}",
                        place.rep + 1,
                        place.scenario + 1,
                        then.describe(&name, now),
                        now.describe(&name, then),
                    );
                    (name, phrase)
                }));
            }
        }
        if differences.is_empty() {
            return Ok(match chosen.is_empty() {
                true => Verdict::NothingStored,
                false => Verdict::Same,
            });
        }
        // A number may differ between any two calls, or only between two interpreters.
        for is_in_new_worker in [false, true] {
            differences.retain(|(name, _)| !self.unrepeated.contains(name));
            if !differences.is_empty() {
                self.repeat(study, &chosen, is_in_new_worker)?;
            }
        }
        differences.retain(|(name, _)| !self.unrepeated.contains(name));
        Ok(match differences.into_iter().next() {
            Some((_, phrase)) => Verdict::Different(phrase),
            None => Verdict::Unrepeated(self.unrepeated.clone()),
        })
    }

    /// Makes the `chosen` fits once more, unless that was done for another edition, and notes the
    /// estimands that differ.
    fn repeat(
        &mut self,
        study: &Study,
        chosen: &[Stored],
        is_in_new_worker: bool,
    ) -> Result<(), Error> {
        let mut places = Vec::from_iter(chosen.iter().map(|stored| &stored.place));
        places.retain(|&place| self.repeated.insert((place.clone(), is_in_new_worker)));
        if is_in_new_worker && !places.is_empty() {
            self.function.end_workers();
        }
        for place in places {
            for (first, second) in self.made[place].iter().zip(place.fit(study)?) {
                if let Some((first, second)) = first.as_ref().zip(second) {
                    self.unrepeated.extend(first.differing(&second, TOLERANCE));
                }
            }
        }
        Ok(())
    }

    /// The stored fits to make again. Some come from each generator, and from each form of the study
    /// that added fits, since a form with no scenario in common with the others could check none.
    fn choose(&self, study: &Study) -> Result<Vec<Stored>, Error> {
        let survey = |scenario: usize| {
            let (keys, all) = (study.cells(scenario), Ranges::from(0..u32::MAX));
            let methods = study.methods_decided_by(self.function, scenario);
            let cells = methods.map(|method| Ok((method, self.chunks.survey(keys[method], &all)?)));
            cells.collect::<Result<Cells<'_>, Error>>()
        };
        let surveyed = (0..study.scenarios.len()).into_par_iter().map(survey);
        let surveyed = surveyed.collect::<Result<Vec<_>, _>>()?;

        let mut groups = BTreeMap::<_, BTreeMap<usize, Cells<'_>>>::new();
        for (scenario, cells) in surveyed.into_iter().enumerate() {
            let generator = outside::generator_of(&study.scenarios[scenario].design);
            for cell in cells.into_iter().filter(|cell| !cell.1.held.is_empty()) {
                let form = cell.1.source_list.and_then(|list| self.forms.get(&list));
                let group = groups.entry((generator.map(Function::identity), form));
                group.or_default().entry(scenario).or_default().push(cell);
            }
        }
        let mut chosen = Vec::new();
        for group in groups.values() {
            chosen.extend(choose_among(group, FITS / groups.len())?);
        }
        Ok(chosen)
    }
}

/// About `count` fits of these scenarios, from one sample at least: the quickest of some that are
/// evenly spread, and then the first failure, which may have taken another branch of the function.
fn choose_among(
    scenarios: &BTreeMap<usize, Cells<'_>>,
    count: usize,
) -> Result<Vec<Stored>, Error> {
    let scenarios = Vec::from_iter(scenarios);
    let spread = |step: usize| {
        let (&scenario, cells) = scenarios[step * (scenarios.len() - 1) / (FITS - 1)];
        let held = &cells[0].1.held;
        let position = step * (held.count() as usize - 1) / (FITS - 1);
        Some((scenario, held.ranges().flatten().nth(position)?, cells))
    };
    let mut samples = Vec::from_iter((0..FITS).filter_map(spread));
    samples.dedup_by_key(|&mut (scenario, rep, _)| (scenario, rep));
    let failure = scenarios.iter().find_map(|&(&scenario, cells)| {
        let rep = cells
            .iter()
            .find_map(|cell| cell.1.failed.ranges().next())?;
        Some((scenario, rep.start, cells))
    });

    let mut chosen = samples
        .into_iter()
        .map(read)
        .collect::<Result<Vec<_>, _>>()?;
    chosen.retain(|stored| !stored.fits.is_empty());
    let has_failed = |stored: &Stored| stored.fits.iter().all(Numbers::has_failed);
    chosen
        .sort_by(|a, b| (has_failed(a).cmp(&has_failed(b))).then(a.seconds.total_cmp(&b.seconds)));
    chosen.truncate((count / scenarios[0].1.len()).max(1));
    if !chosen.iter().any(has_failed) {
        let failure = failure.map(read).transpose()?;
        let is_new = |new: &Stored| chosen.iter().all(|old| old.place != new.place);
        chosen.extend(
            failure
                .filter(|stored| !stored.fits.is_empty())
                .filter(is_new),
        );
    }
    let mut spent = None;
    chosen.retain(|stored| {
        let total = spent.unwrap_or(0.0) + stored.seconds;
        let is_affordable = spent.is_none() || total <= SECONDS;
        spent = if is_affordable { Some(total) } else { spent };
        is_affordable
    });
    Ok(chosen)
}

/// The fits that `cells` hold of one sample, but for those that were cut short.
fn read((scenario, rep, cells): (usize, u32, &Cells<'_>)) -> Result<Stored, Error> {
    let (mut methods, mut fits, mut seconds) = (Vec::new(), Vec::new(), 0.0);
    for (method, holdings) in cells {
        holdings.visit(rep..rep + 1, &mut |names, outcomes| {
            for (_, outcome) in outcomes {
                let numbers = Numbers::of_records(outcome.records, |name| names[name].clone());
                if !numbers.was_cut_short() {
                    methods.push(*method);
                    fits.push(numbers);
                    seconds += outcome.seconds;
                }
            }
        })?;
    }
    Ok(Stored {
        place: Place {
            scenario,
            rep,
            methods,
        },
        fits,
        seconds,
    })
}

impl Place {
    /// The numbers that each method gives now, unless its fit is cut short or killed.
    fn fit(&self, study: &Study) -> Result<Vec<Option<Numbers>>, Error> {
        let simulator = study.kept_simulator(self.scenario)?;
        let outcomes = simulator.replicate(self.rep, &self.methods);
        let numbers = outcomes.map(|outcome| match outcome {
            Ok(outcome) => {
                let numbers = Numbers::of_records(outcome.records, String::from);
                Ok(Some(numbers).filter(|numbers| !numbers.was_cut_short()))
            }
            Err(Halt::Killed(_)) => Ok(None),
            Err(halt) => Err(halt.into()),
        });
        numbers.collect()
    }
}
