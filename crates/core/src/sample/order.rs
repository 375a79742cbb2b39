//! The order in which every risk set is a prefix.

/// A bucket with more rows than this is sorted on its own, so that no data take quadratic time.
const CROWDED: u32 = 16;

/// As [`Outcomes::latest_first`](super::Outcomes::latest_first).
///
/// Rows are dealt into buckets by m/(m + t), where m is a middling time. That spreads the usual
/// distributions evenly, and leaves little for comparisons to do.
pub(super) fn latest_first(time: &[f64], event: &[bool]) -> Vec<usize> {
    let buckets = 2 * time.len();
    let middle = middling(time);
    let bucket = |time: &f64| (buckets as f64 * (middle / (middle + time))) as u32;
    let homes = Vec::from_iter(time.iter().map(bucket));
    let mut ends = vec![0_u32; buckets + 2];
    homes.iter().for_each(|&home| ends[home as usize + 1] += 1);
    let (mut crowded, mut total) = (Vec::new(), 0);
    for count in &mut ends {
        if *count > CROWDED {
            crowded.push(total as usize..(total + *count) as usize);
        }
        total += *count;
        *count = total;
    }

    // Times are not negative, so their bits sort as they do and the sign bit is free.
    let mut keys = vec![(0, 0); time.len()];
    for (row, ((&home, time), &event)) in homes.iter().zip(time).zip(event).enumerate() {
        let place = &mut ends[home as usize];
        keys[*place as usize] = (!(time.to_bits() << 1 | u64::from(!event)), row);
        *place += 1;
    }
    crowded.into_iter().for_each(|it| keys[it].sort_unstable());
    for next in 1..keys.len() {
        let (key, mut place) = (keys[next], next);
        while place > 0 && key.0 < keys[place - 1].0 {
            keys[place] = keys[place - 1];
            place -= 1;
        }
        keys[place] = key;
    }
    keys.into_iter().map(|(_, row)| row).collect()
}

/// The median of a few of the times, made positive.
fn middling(time: &[f64]) -> f64 {
    let mut few = Vec::from_iter(time.iter().copied().step_by(time.len() / 9 + 1));
    few.sort_unstable_by(f64::total_cmp);
    few.get(few.len() / 2)
        .map_or(1.0, |it| it.max(f64::MIN_POSITIVE))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{StreamKey, open_uniform};

    #[test]
    fn the_order_is_that_of_a_plain_stable_sort_whatever_the_times() {
        let shapes: [fn(f64) -> f64; 6] = [
            |u| -libm::log(u),
            |u| (4.0 * u).floor(),
            |u| libm::exp(1400.0 * (u - 0.5)),
            |u| 1e9 + u,
            |u| if u < 0.7 { -0.0 } else { f64::MAX * u },
            |u| u.min(0.3),
        ];
        let mut stream = StreamKey::new(1).stream();
        for (shape, rows) in shapes.iter().flat_map(|it| [0, 1, 7, 900].map(|n| (it, n))) {
            let time = Vec::from_iter((0..rows).map(|_| shape(open_uniform(&mut stream))));
            let event = Vec::from_iter((0..rows).map(|_| open_uniform(&mut stream) < 0.5));
            let mut plain = Vec::from_iter(0..rows);
            plain.sort_by(|&a, &b| {
                (time[b], event[a])
                    .partial_cmp(&(time[a], event[b]))
                    .unwrap()
            });
            assert_eq!(latest_first(&time, &event), plain);
        }
    }
}
