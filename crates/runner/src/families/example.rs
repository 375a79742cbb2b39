//! The recipe for a family and a method, kept true by its test: estimating a mean.

use survlab_core::keys;
use survlab_core::options::{Key, Kind, Options};
use survlab_core::summary::Fact;
use survlab_core::{Covariates, Estimate, Failure, Frame, StreamKey, stats};
use survlab_generate::{
    DesignError, Drawn, Intervention, POPULATION_ROWS, Population, Source, Term,
};

use super::keys;
use crate::config::{ConfigError, Settings};
use crate::family::{Built, Draw, Estimand, Family, Method, MethodEntry, Setup};

pub(crate) struct Example {
    outcome: Term,
    rows: usize,
    true_mean: f64,
}

/// What `truth` and `calibrate` take their means over.
impl Population for Example {
    fn population(
        &self,
        source: &mut Source,
        rows: usize,
        _: &Intervention,
    ) -> Result<Drawn, DesignError> {
        Ok(Self::frame(&source.draw(&self.outcome, &Frame::new(rows))?).into())
    }

    fn sample(&self, key: StreamKey, set: &Intervention) -> Result<Frame, DesignError> {
        Ok(self
            .population(&mut Source::random(key), self.rows, set)?
            .frame)
    }
}

impl Family for Example {
    type Sample = Vec<f64>;
    type Hidden = ();

    const NAME: &str = "example";
    const ABOUT: &str = "Independent draws of one outcome.";
    const VERSION: u32 = 1;
    const KEYS: &[Key] = keys![
        keys::N,
        /// The distribution of the outcome.
        Key::new("outcome", Kind::Formula),
    ];

    fn new(design: &Settings) -> Result<Self, ConfigError> {
        let outcome = design.term("outcome");
        let population = Source::lattice().draw(&outcome, &Frame::new(POPULATION_ROWS));
        Ok(Self {
            true_mean: stats::mean(&population.map_err(design.locate())?),
            rows: design.value("n"),
            outcome,
        })
    }

    fn facts(&self) -> Vec<Fact> {
        Vec::new()
    }

    fn estimands(&self) -> Vec<Estimand> {
        vec![Estimand::new("mean", Some(self.true_mean))]
    }

    fn draw(&self, key: StreamKey) -> Result<Draw<Self>, Failure> {
        Ok(Draw {
            sample: Source::random(key).draw(&self.outcome, &Frame::new(self.rows))?,
            targets: Covariates::new(0),
            hidden: (),
            observed: Vec::new(),
        })
    }

    fn frame(sample: &Vec<f64>) -> Frame {
        let mut frame = Frame::new(sample.len());
        frame.set("outcome", sample.clone());
        frame
    }
}

survlab_core::options! {
    /// The options of `mean`.
    MeanOptions {
        /// How many values to use.
        take: usize = 10 => Kind::Count(2, 1000),
    }
}

pub(crate) fn methods() -> Vec<Method<Example>> {
    vec![
        Method {
            entry: MethodEntry::new(
                "mean",
                1,
                "The mean of the first values.",
                MeanOptions::keys(),
            ),
            build: mean,
        },
        Method {
            entry: MethodEntry::new("cheat", 1, "The true mean.", &[]),
            build: |setup| {
                let truth = setup.truth().true_mean;
                Ok(Box::new(move |_, _, _| {
                    Ok(vec![Estimate::new("mean", truth)].into())
                }))
            },
        },
    ]
}

/// The method `mean`. It panics on a sample shorter than `take`, so that the test can see a panic
/// contained.
fn mean(setup: &Setup<'_, Example>) -> Built<Example> {
    let MeanOptions { take } = setup.read()?;
    Ok(Box::new(move |sample, _, _| {
        let values = &sample[..take];
        let se = stats::sd(values) / (take as f64).sqrt();
        Ok(vec![Estimate::new("mean", stats::mean(values)).with_se(se)].into())
    }))
}

mod tests {
    use std::path::Path;
    use std::sync::Arc;

    use survlab_core::summary::Measure;

    use crate::{Folder, Observer, Overrides, RunOptions, Shard, Study};

    struct Silent;

    impl Observer for Silent {
        fn plan(&self, _: u64) {}
        fn advance(&self, _: u64) {}
        fn notice(&self, _: &str) {}
        fn should_stop(&self) -> bool {
            false
        }
    }

    #[test]
    fn a_new_family_runs_with_its_oracle_marked_and_a_panic_ends_only_its_fit() {
        let config = r#"
            replications = 20
            design = { family = "example", n = [100, 5], outcome = "normal(3, 1)" }
            methods = { mean = {}, cheat = {} }
        "#;
        let study = Study::parse(config, Path::new("example.toml"), &Overrides::default()).unwrap();
        let (study, out) = (Arc::new(study), tempfile::tempdir().unwrap());
        let folder = Folder::claim(out.path(), &study, &Silent).unwrap();
        let options = RunOptions {
            shard: Shard::WHOLE,
            retry_failed: false,
        };
        crate::run(&study, &folder, options, &Silent).unwrap();
        let summary = crate::write_tables(&folder, |_| Vec::new(), &Silent).unwrap();

        assert!(!summary.methods[0].oracle && summary.methods[1].oracle);
        let [large, small] = [0, 1].map(|index| &summary.scenarios[index].performance);
        let bias = large[0].figure(Measure::Bias).unwrap().value.unwrap();
        // Four standard errors of a mean of 200 values.
        assert!(bias.abs() < 0.29 && large[0].n_ok == 20);
        assert_eq!((small[0].n_failed, small[1].n_ok), (20, 20));
        assert!(small[0].reasons[0].0.starts_with("panic: "));
    }
}
