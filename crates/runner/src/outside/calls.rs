//! The calls that one fit makes of a user's function, so that a package can make them at the prompt.

use std::cell::RefCell;

use survlab_core::Frame;
use survlab_core::options::Value;

use crate::{Error, Study};

/// All that a user's method is given in one call.
#[derive(Clone, Debug)]
pub struct FunctionCall {
    /// The seed of the interpreter's generators, which is also offered as `seed`.
    pub seed: u32,
    /// The sample.
    pub data: Frame,
    /// The rows to predict on, which are offered as `newdata`.
    pub newdata: Frame,
    /// The other values that are passed only to a function with a parameter of their name.
    pub offered: Vec<(String, Value)>,
    /// The method's `arguments`, which are always passed.
    pub arguments: Vec<(String, Value)>,
}

thread_local! {
    /// The calls so far, while this thread lists calls instead of making them.
    static LISTED: RefCell<Option<Vec<FunctionCall>>> = const { RefCell::new(None) };
}

/// Adds `call` to this thread's list, and says whether there is one.
pub(super) fn list(call: impl FnOnce() -> FunctionCall) -> bool {
    LISTED.with_borrow_mut(|listed| listed.as_mut().map(|calls| calls.push(call())).is_some())
}

impl Study {
    /// The calls that a method makes of its function in a replication: one for each look, and none
    /// for a built-in method. `scenario`, `method` and `rep` are counted from 0. The method's function
    /// is not run.
    ///
    /// # Errors
    /// [`Error::Input`] for a mistake in the scenario, or if a generator cannot run.
    pub fn function_calls(
        &self,
        scenario: usize,
        method: usize,
        rep: u32,
    ) -> Result<Vec<FunctionCall>, Error> {
        let simulator = self.simulator(scenario)?;
        LISTED.set(Some(Vec::new()));
        let outcome = simulator.replicate(rep, &[method]).next();
        let calls = LISTED.take().unwrap_or_default();
        outcome.transpose()?;
        Ok(calls)
    }
}

#[cfg(test)]
mod tests {
    use crate::{Overrides, Study};

    #[test]
    fn each_look_has_a_call_whose_seed_does_not_depend_on_the_code_or_the_arguments() {
        let folder = tempfile::tempdir().unwrap();
        let calls = |code: &str, options: &str, rep| {
            std::fs::write(folder.path().join("m.R"), code).unwrap();
            let config = format!(
                "[design]\nfamily = 'trial'\nbaseline = 'exponential(1)'\nn = 40\naccrual = 1\n\
                 looks.events = [10, 20]\n[methods.r]\nfile = 'm.R'\n{options}"
            );
            let path = folder.path().join("study.toml");
            let study = Study::parse(&config, &path, &Overrides::default()).unwrap();
            study.function_calls(0, 0, rep).unwrap()
        };
        let seeds = |code, options, rep| {
            Vec::from_iter(calls(code, options, rep).iter().map(|call| call.seed))
        };
        let events = |call: &super::FunctionCall| call.data.numbers("event").unwrap().iter().sum();
        let counts: Vec<f64> = calls("a", "", 0).iter().map(events).collect();
        assert_eq!(counts, [10.0, 20.0]);
        assert_eq!(seeds("a", "", 0), seeds("b", "arguments.k = 1", 0));
        assert_ne!(seeds("a", "", 0), seeds("a", "", 1));
    }
}
