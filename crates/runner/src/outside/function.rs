//! A user's function: called with named fields, it gives fields back.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex, OnceLock};
use std::time::{Duration, SystemTime};

use rand::RngExt;
use survlab_core::{StreamKey, joined};

use super::Sources;
use super::argument::Argument;
use super::idle;
use super::launch::Launch;
use super::message::{FIELDS_OF_STATUS, Field};
use super::prompt::{self, Comparison, Step};
use super::sources::Versions;
use super::watch::{Start, Watch};
use super::worker::{Silence, StartError, Worker};
use crate::digest::Digest;
use crate::halt::Halt;
use crate::locked;

/// Loading packages from a cluster's shared disk can take far longer than a fit.
const LEAST_SECONDS_TO_LOAD: f64 = 300.0;
/// How often a call is made, if its interpreter is killed or its files are touched.
const TRIES: usize = 3;
/// A function that fails wherever it is called is compared with the prompt on this many calls.
const MOST_COMPARISONS: u32 = 3;
/// The most variables that a refusal lists.
const MOST_NAMED: usize = 10;
/// File times come from a clock that may be this far behind.
const CLOCK_LAG: Duration = Duration::from_millis(20);

/// A user's function. The process has one for each [`Launch`], so its workers serve every scenario.
pub(crate) struct Function {
    launch: Launch,
    watch: Mutex<Watch>,
    has_loaded: AtomicBool,
    loading: OnceLock<Loading>,
    /// How many more calls may be compared with the prompt, or why the function is refused. Other
    /// calls wait for one that is being compared.
    comparisons: Mutex<Result<u32, Halt>>,
}

/// What the first worker found on loading a function.
struct Loading {
    parameters: Vec<String>,
    is_from_a_session: bool,
    sources: Sources,
}

/// How a function is called, apart from its arguments.
#[derive(Clone, Copy)]
pub(super) struct Call {
    /// The seed of the interpreter's generators, which a function may also take as `seed`.
    pub seed: u32,
    /// The time limit.
    pub seconds: f64,
    /// Whether the function returns the results of several methods.
    pub returns_several: bool,
}

/// The seed of a call whose streams are below `key`. R's seeds are signed 32-bit integers.
pub(super) fn seed_of(key: StreamKey) -> u32 {
    key.stream().random::<u32>() >> 1
}

/// The outcome of one call of a user's function.
#[derive(Clone)]
pub(crate) struct Reply {
    /// Each named part or column of the function's result, with NaN for a missing number; or the
    /// reason why the function did not return.
    pub result: Result<Vec<Field>, String>,
    pub warnings: Vec<String>,
    pub printed: Option<String>,
}

/// Why one attempt at a call gave no reply.
enum Setback {
    Killed(String),
    Touched,
    Unable(String),
}

impl Function {
    pub fn of(launch: Launch) -> &'static Self {
        static ALL: LazyLock<Mutex<HashMap<Launch, &Function>>> = LazyLock::new(Mutex::default);
        locked(&ALL).entry(launch).or_insert_with_key(|launch| {
            Box::leak(Box::new(Self {
                watch: Mutex::new(Watch::new(launch)),
                launch: launch.clone(),
                has_loaded: AtomicBool::new(false),
                loading: OnceLock::new(),
                comparisons: Mutex::new(Ok(MOST_COMPARISONS)),
            }))
        })
    }

    /// Calls the function. `arguments` may ask which parameters it has.
    ///
    /// # Errors
    /// If the call says nothing of the function, and must not be stored as its failure.
    pub(super) fn call(
        &'static self,
        call: Call,
        arguments: impl Fn(&dyn Fn(&str) -> bool) -> Vec<Argument>,
    ) -> Result<Reply, Halt> {
        let take = |step: Step| match step {
            Step::Supply => self.request(LEAST_SECONDS_TO_LOAD, || {
                vec![Field::new("supply", &[], &[])]
            }),
            _ => self.request(call.seconds, || {
                let arguments = arguments(&|name| self.takes(name));
                self.fields_of_call(call, step == Step::AtPrompt, arguments)
            }),
        };
        if !self.loading()?.is_from_a_session {
            return take(Step::InWorker);
        }
        let mut comparisons = locked(&self.comparisons);
        let left = comparisons.clone()?;
        if left == 0 {
            drop(comparisons);
            return take(Step::InWorker);
        }
        let (reply, left) = match prompt::compare(take)? {
            Comparison::Same(reply) => (reply, 0),
            Comparison::Unknown(reply) => (reply, left - 1),
            Comparison::Different(how) => {
                let refusal = self.unable(&self.unlike_the_prompt(&how));
                *comparisons = Err(refusal.clone());
                return Err(refusal);
            }
        };
        *comparisons = Ok(left);
        Ok(reply)
    }

    /// The first field has the kind of call, the names of the arguments that are tables, the seed, and
    /// whether the session is to make the call.
    fn fields_of_call(&self, call: Call, at_prompt: bool, arguments: Vec<Argument>) -> Vec<Field> {
        let kind = if call.returns_several {
            "several"
        } else {
            "call"
        };
        let tables = arguments.iter().filter(|argument| argument.is_table);
        let tables = Vec::from_iter(tables.map(|table| table.field.name.as_str()));
        let seed = f64::from(call.seed);
        let mut fields = vec![Field::new(kind, &tables, &[seed, f64::from(at_prompt)])];
        fields.extend(self.takes("seed").then(|| Field::new("seed", &[], &[seed])));
        fields.extend(arguments.into_iter().map(|argument| argument.field));
        fields
    }

    fn unlike_the_prompt(&self, how: &str) -> String {
        let variables = self.sources().variables;
        let read = match variables.is_empty() {
            true => String::new(),
            false => format!(
                " It reads {}.",
                joined(variables.keys().take(MOST_NAMED), ", ")
            ),
        };
        format!(
            "{how}.{read}\nIt depends on something in this session that cannot be copied, such as a \
             connection, compiled code or a setting inside a package. Make or set that inside the function."
        )
    }

    /// Whether the function, which has been loaded, has a parameter of this name.
    pub(super) fn takes(&self, name: &str) -> bool {
        let mut parameters = self
            .loading
            .get()
            .into_iter()
            .flat_map(|loading| &loading.parameters);
        parameters.any(|parameter| parameter == name)
    }

    /// Loads the function, unless a worker has done so.
    fn loading(&'static self) -> Result<&'static Loading, Halt> {
        if self.loading.get().is_none() {
            self.versions("versions", &Versions::new())?;
        }
        Ok(self.loading.get().expect("a worker has answered"))
    }

    /// The digests and versions that the sources named in `earlier` have now. This loads the
    /// function's file.
    pub fn look_up(&'static self, earlier: &Sources) -> Result<Sources, Halt> {
        Ok(Sources {
            software: self.versions("versions", &earlier.software)?,
            variables: self.versions("digests", &earlier.variables)?,
            ..self.look_up_files(earlier)
        })
    }

    /// What a worker answers to a request of this `kind` about each name in `earlier`.
    fn versions(&'static self, kind: &str, earlier: &Versions) -> Result<Versions, Halt> {
        let names = Vec::from_iter(earlier.keys().map(String::as_str));
        let reply = self.request(LEAST_SECONDS_TO_LOAD, || {
            vec![Field::new(kind, &names, &[])]
        })?;
        let mut fields = reply.result.map_err(|reason| self.unable(&reason))?;
        let versions = fields.pop().unwrap_or_default().texts;
        Ok(earlier.keys().cloned().zip(versions).collect())
    }

    /// The digests that the files named in `earlier` have now. This needs no interpreter.
    pub fn look_up_files(&self, earlier: &Sources) -> Sources {
        let watch = locked(&self.watch);
        let files = earlier.files.keys();
        Sources {
            files: files.map(|it| (it.clone(), watch.digest_now(it))).collect(),
            ..Sources::default()
        }
    }

    /// The files, software and variables that loading and calling the function have used so far.
    pub fn sources(&self) -> Sources {
        locked(&self.watch).sources.clone()
    }

    /// The files, software and variables that loading the function used.
    pub fn sources_of_loading(&self) -> Sources {
        let loading = self.loading.get();
        loading
            .map(|loading| loading.sources.clone())
            .unwrap_or_default()
    }

    /// Ends the function's idle workers, so that the next call starts a new interpreter.
    pub fn end_workers(&'static self) {
        while idle::take(&self.launch).is_some() {}
    }

    /// Requires later calls to use the same `sources` as the function's stored fits did.
    pub fn keep_to(&self, sources: &Sources) -> Result<(), Halt> {
        let added = locked(&self.watch).add(sources);
        added.map_err(|change| self.unable(&during_the_run(&change)))
    }

    /// A digest that distinguishes the function from others, wherever its files lie.
    pub fn identity(&self) -> Digest {
        let Launch {
            command,
            function,
            files,
            ..
        } = &self.launch;
        let digests = Vec::from_iter(files.iter().map(|it| it.1));
        Digest::of_json(&(self.launch.language.name, command, function, digests))
    }

    fn unable(&self, reason: &str) -> Halt {
        Halt::Unable(format!("cannot run {self}: {reason}"))
    }

    fn request(
        &'static self,
        seconds: f64,
        request: impl Fn() -> Vec<Field>,
    ) -> Result<Reply, Halt> {
        let mut killed = None;
        for _ in 0..TRIES {
            match self.try_once(seconds, &request) {
                Ok(reply) => return Ok(reply),
                Err(Setback::Unable(reason)) => return Err(self.unable(&reason)),
                Err(Setback::Killed(how)) => {
                    killed = Some(Halt::Killed(format!("in {self}, {how}")))
                }
                Err(Setback::Touched) => {}
            }
        }
        Err(killed.unwrap_or_else(|| self.unable("its files keep changing")))
    }

    fn try_once(
        &'static self,
        seconds: f64,
        request: impl Fn() -> Vec<Field>,
    ) -> Result<Reply, Setback> {
        let mut worker = match idle::take(&self.launch) {
            Some(worker) => worker,
            None => self.load(seconds.max(LEAST_SECONDS_TO_LOAD))?,
        };
        let start = self.start(CLOCK_LAG);
        let answer = worker.ask(&request(), seconds);
        let is_usable = answer.is_ok();
        let reply = self.reply(start, answer, worker.take_printed())?;
        if is_usable {
            idle::keep(&self.launch, worker);
        }
        Ok(reply)
    }

    fn load(&self, seconds: f64) -> Result<Worker, Setback> {
        idle::make_room();
        let start = self.start(Duration::ZERO);
        let program = &self.launch.command[0];
        let hint = format!("\nIf `{program}` is not the interpreter, set `command`.");
        let mut worker = Worker::start(&self.launch).map_err(|error| match error {
            StartError::Interpreter(_) if Path::new(program).is_file() => Setback::Unable(format!(
                "{error}\n`{program}` must be a program, or an executable script that starts with `#!`."
            )),
            StartError::Interpreter(_) => Setback::Unable(format!("{error}{hint}")),
            _ => Setback::Unable(error.to_string()),
        })?;
        let answer = worker.ask(&[], seconds);
        let hint = if answer.is_ok() { "" } else { &hint };
        let printed = worker.take_printed().map(|text| format!("\n{text}"));
        let printed = printed.unwrap_or_default();
        let fields = self.reply(start, answer, None)?.result;
        let mut fields = fields.map_err(|it| Setback::Unable(format!("{it}{printed}{hint}")))?;
        let [session, made, parameters] = [(); 3].map(|()| fields.pop().unwrap_or_default().texts);
        // A loading that makes a file, such as a cache, may use other sources than all later ones.
        let is_first = !self.has_loaded.swap(true, Ordering::Relaxed);
        let is_local = |path: &String| locked(&self.watch).is_local(path.as_ref());
        if is_first && made.iter().any(is_local) {
            drop(worker);
            locked(&self.watch).forget();
            return self.load(seconds);
        }
        self.loading.get_or_init(|| Loading {
            parameters,
            is_from_a_session: !session.is_empty(),
            sources: self.sources(),
        });
        Ok(worker)
    }

    fn start(&self, lag: Duration) -> Start {
        Start {
            time: SystemTime::now() - lag,
            revision: locked(&self.watch).revision,
        }
    }

    /// A worker's first field is `ok`, or `error` or `missing` with the reason. Then come the
    /// warnings, the files read, the software loaded, the variables read, and the result.
    fn reply(
        &self,
        start: Start,
        answer: Result<Vec<Field>, Silence>,
        printed: Option<String>,
    ) -> Result<Reply, Setback> {
        let mut fields = match answer {
            Ok(fields) => fields.into_iter(),
            Err(Silence::Killed(how)) => return Err(Setback::Killed(how)),
            Err(Silence::Broken(why)) => vec![Field::new("error", &[&why], &[])].into_iter(),
        };
        let [status, warnings, read, software, variables] =
            [(); FIELDS_OF_STATUS].map(|()| fields.next().unwrap_or_default());
        let used = Sources {
            software: versions_in(software),
            variables: versions_in(variables),
            ..Sources::default()
        };
        let stands = locked(&self.watch).admit(start, &read.texts, used);
        let stands = stands.map_err(|change| Setback::Unable(during_the_run(&change)))?;
        let result = match status.name.as_str() {
            _ if !stands => return Err(Setback::Touched),
            "ok" => Ok(fields.collect()),
            "missing" => return Err(Setback::Unable(status.texts.concat())),
            _ => Err(status.texts.concat()),
        };
        Ok(Reply {
            result,
            warnings: warnings.texts,
            printed,
        })
    }
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl fmt::Display for Function {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Launch {
            function, shown, ..
        } = &self.launch;
        write!(out, "`{function}` in {}", shown.display())
    }
}

/// The field's texts are some names, and then the version of each.
fn versions_in(mut field: Field) -> Versions {
    let versions = field.texts.split_off(field.texts.len() / 2);
    field.texts.into_iter().zip(versions).collect()
}

fn during_the_run(change: &str) -> String {
    format!("{change} during the run; run again")
}
