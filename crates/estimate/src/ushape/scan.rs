//! Searches along one variable, for curves that are cheapest to evaluate many points at a time.

/// A curve's heights at the given points.
pub type Heights<'a> = &'a dyn Fn(&[f64]) -> Vec<f64>;

/// 101 evenly spaced values from `low` to `high`, both included.
pub fn grid((low, high): (f64, f64)) -> Vec<f64> {
    let inner = (0..100).map(|step| low + (high - low) * f64::from(step) / 100.0);
    inner.chain([high]).collect()
}

/// Where `curve` is lowest between two values. Each of the `passes` narrows that 50-fold.
pub fn lowest_point(curve: Heights, mut between: (f64, f64), passes: usize) -> f64 {
    let mut lowest = between.0;
    for _ in 0..passes {
        let xs = grid(between);
        let ys = curve(&xs);
        let best = (0..xs.len()).fold(0, |best, i| if ys[i] < ys[best] { i } else { best });
        lowest = xs[best];
        between = (xs[best.saturating_sub(1)], xs[(best + 1).min(xs.len() - 1)]);
    }
    lowest
}

/// Where `curve` first exceeds `level` along `path`: its end if nowhere, and none if at its
/// start. Each of the `passes` narrows that 100-fold.
pub fn crossing(curve: Heights, level: f64, mut path: (f64, f64), passes: usize) -> Option<f64> {
    for _ in 0..passes {
        let xs = grid(path);
        match curve(&xs).iter().position(|&y| y > level) {
            Some(0) => return None,
            Some(above) => path = (xs[above - 1], xs[above]),
            None => break,
        }
    }
    Some(path.1)
}
