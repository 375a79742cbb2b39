//! The log hazard ratio that Cox's model finds between two worlds, whether or not it holds.

/// A subject in one of the two worlds.
#[derive(Clone, Copy)]
pub(crate) struct Followed {
    pub time: f64,
    pub has_event: bool,
    pub is_first: bool,
    pub weight: f64,
}

/// That of the first world against the second, with Breslow's rule for ties; NaN if either has no
/// events.
pub(crate) fn log_hazard_ratio(mut subjects: Vec<Followed>) -> f64 {
    subjects.sort_unstable_by(|a, b| b.time.total_cmp(&a.time));
    // At each event time: the weight at risk in each world, and that of the events.
    let (mut at_risk, mut seen, mut risk_sets) = ([0.0; 2], [0.0; 2], Vec::new());
    for tied in subjects.chunk_by(|a, b| a.time == b.time) {
        let before = seen[0] + seen[1];
        for it in tied {
            at_risk[usize::from(it.is_first)] += it.weight;
            seen[usize::from(it.is_first)] += it.weight * f64::from(it.has_event);
        }
        risk_sets.extend(Some((at_risk, seen[0] + seen[1] - before)).filter(|it| it.1 > 0.0));
    }
    let mut beta = 0.0;
    for _ in 0..50 {
        let (mut score, mut information, ratio) = (seen[1], 0.0, libm::exp(beta));
        for &([second, first], events) in &risk_sets {
            let share = ratio * first / (ratio * first + second);
            score -= events * share;
            information += events * share * (1.0 - share);
        }
        let step = (score / information).clamp(-1.0, 1.0);
        beta += step;
        if step.abs() < 1e-9 && seen[0] * seen[1] > 0.0 {
            return beta;
        }
    }
    f64::NAN
}
