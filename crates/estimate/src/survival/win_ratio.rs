//! The win ratio, the net benefit and Finkelstein and Schoenfeld's test, on a hierarchy of endpoints.

use survlab_core::{Failure, Groups};

use super::Statistic;
use super::win_counts::{Endpoint, Record, records};

/// Options of [`WinRatio::of`].
#[derive(Clone, Copy, Debug, Default)]
pub struct WinOptions<'a> {
    /// Subjects are compared only within these. A stratum's pairs count in inverse proportion to its size.
    pub strata: Option<&'a Groups>,
    /// A finite case weight above 0 for each row. A pair counts with the product of its weights.
    pub weights: Option<&'a [f64]>,
}

/// The comparison of each treated subject with each control. The first endpoint that tells the two
/// apart decides who wins.
///
/// The influences give the first-order variance of a U-statistic. It needs strata that are not very
/// small: sum the influences within matched pairs, as for clusters.
///
/// ```
/// use survlab_estimate::survival::{Endpoint, WinOptions, WinRatio};
///
/// let treated = [true, true, false, false];
/// let death = Endpoint::time(&[9.0, 4.0, 9.0, 6.0], &[false, true, false, true]);
/// let score = Endpoint::higher(&[70.0, f64::NAN, 67.0, f64::NAN]).with_margin(5.0);
/// let pairs = WinRatio::of(&treated, &[death, score], WinOptions::default())?;
/// assert_eq!((pairs.wins, pairs.losses, pairs.ties), (0.25, 0.5, 0.25));
/// assert_eq!(pairs.net_benefit.value, -0.25);
/// assert!((pairs.log_ratio?.value.exp() - 0.5).abs() < 1e-15);
/// # Ok::<(), survlab_core::Failure>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct WinRatio {
    /// The share of pairs that the treated subject wins.
    pub wins: f64,
    /// The share of pairs that the control wins.
    pub losses: f64,
    /// The share of pairs that no endpoint decides.
    pub ties: f64,
    /// log(wins/losses), unless either is 0.
    pub log_ratio: Result<Statistic, Failure>,
    /// wins − losses.
    pub net_benefit: Statistic,
    /// The test of no effect. It rests on permuting the arms, so there is none under case weights.
    pub test: Option<WinScore>,
}

/// Finkelstein and Schoenfeld's statistic. With U for a subject's wins less losses against all others
/// of their stratum, it sums U over the treated, and weights the strata as the win ratio does.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct WinScore {
    /// The sum, which is positive if the treated do better.
    pub score: f64,
    /// The variance of `score` over all permutations of the arms within strata: n₁n₀ΣU²/(n(n − 1)) in each.
    pub variance: f64,
}

/// A weighted count of pairs, and its derivative in the logarithm of each row's weight.
struct PairCount {
    total: f64,
    rows: Vec<f64>,
}

impl WinRatio {
    /// Compares the arms on `endpoints`, the most important first. One endpoint takes O(n log n) time.
    /// With several, each takes a sort and about n²/512 vector operations, in O(n) memory.
    ///
    /// # Errors
    /// If no stratum has both arms, there is no endpoint, or a column, weight or margin is unusable.
    pub fn of(
        treated: &[bool],
        endpoints: &[Endpoint],
        options: WinOptions,
    ) -> Result<Self, Failure> {
        check(treated.len(), endpoints, options)?;
        let all = Vec::from_iter(0..treated.len());
        let strata = (options.strata).map_or(vec![&all[..]], |groups| groups.iter().collect());
        let weight = |row: usize| options.weights.map_or(1.0, |weights| weights[row]);
        let size = |rows: &[usize]| rows.iter().map(|&row| weight(row)).sum::<f64>();
        let whole_size = size(&all);
        let [mut wins, mut losses, mut pairs] = [(); 3].map(|()| PairCount {
            total: 0.0,
            rows: vec![0.0; treated.len()],
        });
        let mut test = WinScore::default();
        for stratum in strata {
            let (mut rows, treated_rows): (Vec<_>, Vec<_>) =
                stratum.iter().partition(|&&row| !treated[row]);
            if rows.is_empty() || treated_rows.is_empty() {
                continue;
            }
            let (controls, sizes) = (rows.len(), [size(&rows), size(&treated_rows)]);
            rows.extend(treated_rows);
            let records = records(&rows, controls, endpoints, options.weights);
            let own_size = sizes[0] + sizes[1];
            let scale = whole_size / own_size;
            // `partners` is the weight of those with whom the row at a place forms such a pair.
            let add = |count: &mut PairCount, partners: &dyn Fn(usize) -> f64| {
                let total: f64 = (0..controls)
                    .map(|at| weight(rows[at]) * partners(at))
                    .sum();
                count.total += scale * total;
                for (at, &row) in rows.iter().enumerate() {
                    count.rows[row] = scale * weight(row) * (partners(at) - total / own_size);
                }
            };
            let for_treated = |at: usize| match at < controls {
                true => records[1][at].reversed(),
                false => records[0][at],
            };
            add(&mut wins, &|at| for_treated(at).wins);
            add(&mut losses, &|at| for_treated(at).losses);
            add(&mut pairs, &|at| sizes[usize::from(at < controls)]);
            test.add(&records, controls, scale);
        }
        if pairs.total == 0.0 {
            return Err(Failure::new(
                "no treated subject has a control to be compared with",
            ));
        }
        Ok(Self {
            wins: wins.total / pairs.total,
            losses: losses.total / pairs.total,
            ties: (pairs.total - wins.total - losses.total).max(0.0) / pairs.total,
            log_ratio: log_ratio(&wins, &losses),
            net_benefit: net_benefit(&wins, &losses, &pairs),
            test: options.weights.is_none().then_some(test),
        })
    }
}

impl WinScore {
    /// The score over its standard deviation; NaN if no pair is decided.
    pub fn z(&self) -> f64 {
        self.score / self.variance.sqrt()
    }

    /// Adds a stratum from its rows' `records` against each arm. The `controls` come first.
    fn add(&mut self, records: &[Vec<Record>; 2], controls: usize, scale: f64) {
        let net = |(a, b): (&Record, &Record)| (a.wins - a.losses) + (b.wins - b.losses);
        let nets = Vec::from_iter(records[0].iter().zip(&records[1]).map(net));
        let (all, controls_count) = (nets.len() as f64, controls as f64);
        let share = controls_count * (all - controls_count) / (all * (all - 1.0));
        self.score += scale * crate::vector::sum(&nets[controls..]);
        self.variance += scale * scale * share * crate::vector::dot(&nets, &nets);
    }
}

fn log_ratio(wins: &PairCount, losses: &PairCount) -> Result<Statistic, Failure> {
    if wins.total == 0.0 || losses.total == 0.0 {
        return Err(Failure::new(
            "an arm wins no pair, so the win ratio has no logarithm",
        ));
    }
    let rows = wins.rows.iter().zip(&losses.rows);
    let influence = rows.map(|(won, lost)| won / wins.total - lost / losses.total);
    Ok(Statistic {
        value: libm::log(wins.total / losses.total),
        influence: Vec::from_iter(influence).into(),
    })
}

fn net_benefit(wins: &PairCount, losses: &PairCount, pairs: &PairCount) -> Statistic {
    let value = (wins.total - losses.total) / pairs.total;
    let influence =
        |row: usize| (wins.rows[row] - losses.rows[row] - value * pairs.rows[row]) / pairs.total;
    Statistic {
        value,
        influence: Vec::from_iter((0..pairs.rows.len()).map(influence)).into(),
    }
}

fn check(rows: usize, endpoints: &[Endpoint], options: WinOptions) -> Result<(), Failure> {
    let is_weight = |&weight: &f64| weight > 0.0 && weight.is_finite();
    let are_weights = |weights: &[f64]| weights.len() == rows && weights.iter().all(is_weight);
    if endpoints.is_empty() {
        Err(Failure::new("the win ratio needs at least one endpoint"))
    } else if !options.weights.is_none_or(are_weights) {
        Err(Failure::new(
            "the win ratio needs a finite weight above 0 for each row",
        ))
    } else if options.strata.is_some_and(|strata| strata.rows() != rows) {
        Err(Failure::new("the win ratio needs a stratum for each row"))
    } else {
        let mut numbered = (1..).zip(endpoints);
        numbered.try_for_each(|(number, endpoint)| endpoint.check(number, rows))
    }
}
