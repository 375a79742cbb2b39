//! The workers of the whole process: started when first needed, and kept for every scenario.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use xxhash_rust::xxh3::xxh3_128;

use super::message::{self, Field};
use super::worker::{Launch, Worker};

/// Loading packages from a cluster's shared disk can take far longer than a fit.
const LEAST_SECONDS_TO_LOAD: f64 = 300.0;

/// What a call of the user's function came to.
pub(super) struct Reply {
    /// What it returned, or why it did not.
    pub result: Result<Vec<Field>, String>,
    pub warnings: Vec<String>,
    pub printed: Option<String>,
}

/// A worker, and the names of its function's parameters.
type Loaded = (Worker, Vec<String>);

/// Calls the function in an idle worker, or in a new one. `request` is given its parameters.
///
/// # Errors
/// If no sample could fare better: the interpreter, the function or a package is missing, or
/// the file does not load.
pub(super) fn call(
    launch: &Launch,
    request: impl FnOnce(&[String]) -> Vec<Field>,
    seconds: f64,
) -> Result<Reply, String> {
    let kept = idle().get_mut(launch).and_then(Vec::pop);
    let (mut worker, parameters) = match kept.and_then(|mut it| it.0.is_alive().then_some(it)) {
        Some(loaded) => loaded,
        None => start(launch, seconds.max(LEAST_SECONDS_TO_LOAD))?,
    };
    let answer = worker.ask(message::encode(&request(&parameters)), seconds);
    let printed = worker.take_printed();
    if answer.is_ok() {
        let loaded = (worker, parameters);
        idle().entry(launch.clone()).or_default().push(loaded);
    }
    reply(answer, printed)
}

fn idle() -> MutexGuard<'static, HashMap<Launch, Vec<Loaded>>> {
    static IDLE: LazyLock<Mutex<HashMap<Launch, Vec<Loaded>>>> = LazyLock::new(Mutex::default);
    IDLE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn start(launch: &Launch, seconds: f64) -> Result<Loaded, String> {
    let mut worker = Worker::start(launch).map_err(|error| error.to_string())?;
    let answer = worker.ask(Vec::new(), seconds);
    let printed = worker.take_printed().map(|text| format!("\n{text}"));
    let printed = printed.unwrap_or_default();
    let answer = answer.map_err(|reason| {
        let program = &launch.command[0];
        format!("{reason}{printed}\nIf `{program}` is not the interpreter, set `command`.")
    })?;
    let loaded = reply(Ok(answer), None)?.result;
    let mut fields = loaded.map_err(|reason| format!("{reason}{printed}"))?;
    // Results are stored under the content that the run began with.
    for (path, digest) in &launch.files {
        if !std::fs::read(path).is_ok_and(|content| xxh3_128(&content) == *digest) {
            let path = path.display();
            return Err(format!("{path} changed during the run; run again"));
        }
    }
    Ok((worker, fields.pop().unwrap_or_default().texts))
}

/// A worker's first field is `ok`, `error` or `missing`, with the reason. Its second has the
/// warnings, and the rest are the function's result.
fn reply(answer: Result<Vec<Field>, String>, printed: Option<String>) -> Result<Reply, String> {
    let (result, warnings) = match answer.map(Vec::into_iter) {
        Err(reason) => (Err(reason), Vec::new()),
        Ok(mut fields) => {
            let [status, warnings] = [(); 2].map(|()| fields.next().unwrap_or_default());
            match status.name.as_str() {
                "ok" => (Ok(fields.collect()), warnings.texts),
                "missing" => return Err(status.texts.concat()),
                _ => (Err(status.texts.concat()), warnings.texts),
            }
        }
    };
    Ok(Reply {
        result,
        warnings,
        printed,
    })
}
