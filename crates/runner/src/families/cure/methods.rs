//! The catalogue of methods for the cure model.

use survlab_core::options::Options;
use survlab_core::suggest;
use survlab_estimate::cure::{CureFit, CureOptions};

use super::design::Cure;
use crate::families::keys::covariate_names;
use crate::family::{Built, Method, MethodEntry, Setup};

pub(crate) fn methods() -> Vec<Method<Cure>> {
    let method = |name, about| Method {
        entry: MethodEntry::new(name, 5, about, CureOptions::keys()),
        build,
    };
    vec![
        method(
            "sieve",
            "The mixture cure Cox model by sieve maximum likelihood, averaged over Turnbull's \
             estimate of the origins' distribution.",
        ),
        method(
            "midpoint",
            "The mixture cure Cox model by sieve maximum likelihood, with each origin imputed at \
             its interval's midpoint.",
        ),
    ]
}

fn build(setup: &Setup<'_, Cure>) -> Built<Cure> {
    let options: CureOptions = setup.read()?;
    options.check_all().map_err(setup.options.refuse())?;
    let known = covariate_names(setup.design());
    for (key, chosen) in [
        ("incidence", &options.incidence),
        ("latency", &options.latency),
    ] {
        let chosen = chosen.as_deref().unwrap_or_default();
        for (index, name) in chosen.iter().enumerate() {
            let message = if !known.contains(&name.as_str()) {
                format!("there is no covariate `{name}`; {}", suggest(name, known))
            } else if chosen[..index].contains(name) {
                format!("`{name}` is listed twice")
            } else {
                continue;
            };
            return Err(setup.options.error(key, message));
        }
    }
    Ok(Box::new(move |sample, _, key| {
        Ok(CureFit::new(sample, &options, key)?.into())
    }))
}
