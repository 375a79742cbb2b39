use survlab_core::{Frame, StreamKey};

use super::*;
use crate::distribution::tests::follow;
use crate::{Domain, Recipe, Source, Variable};

const ROWS: usize = 4000;

fn term(text: &str) -> Term {
    Term::parse("t1", text).unwrap()
}

fn subjects() -> Frame {
    let (mut frame, mut source) = (Frame::new(ROWS), Source::random(StreamKey::new(3)));
    for (name, law) in [("x", "uniform(0.5, 2)"), ("arm", "bernoulli(0.5)")] {
        frame.set(
            name,
            source
                .draw(&Term::parse(name, law).unwrap(), &frame)
                .unwrap(),
        );
    }
    frame
}

fn draw(hazard: Hazard) -> Result<Vec<f64>, String> {
    let variable = Variable::new("t1", Recipe::Hazard(Box::new(hazard)), Domain::Any);
    let drawn = variable.values(&mut Source::random(StreamKey::new(4)), &subjects());
    drawn.map_err(|error| error.message)
}

/// Hazards with their integrals by hand.
const KNOWN: &[(&str, &str)] = &[
    ("0.3*x*arm", "0.3*x*arm*t"),
    (
        "0.15*sqrt(t)*exp(-0.5*arm + x)",
        "0.1*t^1.5*exp(-0.5*arm + x)",
    ),
    ("0.1*t^-0.9", "t^0.1"),
    ("0.2*t^-0.8 + 0.3*t^-0.7", "t^0.2 + t^0.3"),
    ("x/4*t^(x/4 - 1)", "t^(x/4)"),
    ("ifelse(t < x, 0.1, 2)", "0.1*pmin(t, x) + 2*pmax(t - x, 0)"),
    (
        "0.01 + 500*(abs(t - 7) < 0.001)",
        "0.01*t + 500*pmin(pmax(t - 6.999, 0), 0.002)",
    ),
    ("ifelse(t > x, 0.4*(t - x)^-0.6, 0)", "pmax(t - x, 0)^0.4"),
    (
        "ifelse(log(t) < 1, 0.1, 1)",
        "0.1*pmin(t, exp(1)) + pmax(t - exp(1), 0)",
    ),
    ("0.2*floor(t)", "0.2*floor(t)*(t - (floor(t) + 1)/2)"),
    ("x*exp(-t)", "-x*expm1(-t)"),
    ("exp(t)/(1 + exp(t))^2", "plogis(t) - 0.5"),
    ("exp(x*t - 9 - arm)", "expm1(x*t)/x/exp(9 + arm)"),
    ("1/(5 - t)", "-log1p(-t/5)"),
    ("3e-15*t^2", "1e-15*t^3"),
    ("1e7*(1 + sin(1e7*t))", "1e7*t + 1 - cos(1e7*t)"),
    ("-2*expm1(-t)*arm", "2*arm*(t + expm1(-t))"),
    ("dnorm((t - 9)/0.05)/0.05", "pnorm((t - 9)/0.05)"),
    (
        "0.001 + 0.02*(t %% 28 < 3)",
        "0.001*t + 0.02*(3*(t %/% 28) + pmin(t %% 28, 3))",
    ),
    (
        "0.005 + dnorm(log(t/12)/0.01)/(0.01*t)",
        "0.005*t + pnorm(log(t/12)/0.01)",
    ),
    (
        "0.0001 + (t > 200)*0.5*exp(-5*(t - 200))",
        "0.0001*t - 0.1*expm1(-5*pmax(t - 200, 0))",
    ),
    (
        "(t > 200)*exp(1000*x - 5*x*t)",
        "-expm1(-5*x*pmax(t - 200, 0))/(5*x)",
    ),
    ("exp(t - 1000)", "exp(t - 1000)"),
    (
        "0.1*pmax(sqrt(t), x^arm*sqrt(t))",
        "pmax(1, x^arm)*t^1.5/15",
    ),
    ("0.1*pmax(t, t*exp(1e-6*x*t))", "0.1*(t^2/2 + 1e-6*x*t^3/3)"),
    ("0.1*(t - pmin(t, x))^1.5", "0.04*pmax(t - x, 0)^2.5"),
    ("0.01*(t %% 7)^-0.3", "(t %/% 7*7^0.7 + (t %% 7)^0.7)/70"),
    // Events come after up to 1e8 cycles.
    (
        "1e-7*x*(1 + sin(t + arm))",
        "1e-7*x*(t + cos(arm) - cos(t + arm))",
    ),
    (
        "1e-9*(t + 1000*x)*(1 + cos(t))",
        "1e-9*(t^2/2 + 1000*x*t + (t + 1000*x)*sin(t) + cos(t) - 1)",
    ),
    (
        "0.02*exp(-0.01*x*t)*(1 + cos(t))",
        "0.02*(-expm1(-0.01*x*t)/(0.01*x) + (0.01*x + exp(-0.01*x*t)*(sin(t) - 0.01*x*cos(t)))/(1 + 1e-4*x^2))",
    ),
    (
        "1e-3*((t + x) %% 3 < 0.25)*(1 + 9*(t > 3000))",
        "1e-3*(0.25*((t + x) %/% 3) + pmin((t + x) %% 3, 0.25) - 0.25
         + 9*(t > 3000)*(0.25*((t + x) %/% 3 - 1001) + pmin((t + x) %% 3, 0.25)))",
    ),
];

#[test]
fn every_time_is_where_the_integral_by_hand_reaches_its_level() {
    let levels = Vec::from_iter((0..ROWS).map(|row| -libm::log((row as f64 + 0.5) / ROWS as f64)));
    for &(rate, integral) in KNOWN {
        for hazard in [Hazard::rate(term(rate)), Hazard::cumulative(term(integral))] {
            let mut frame = subjects();
            let times = hazard.times(&frame, levels.clone()).unwrap();
            let mut reached = |stretch: f64| {
                frame.set(
                    TIME,
                    Vec::from_iter(
                        times
                            .iter()
                            .map(|t| if t.is_finite() { t * stretch } else { 1e9 }),
                    ),
                );
                term(integral).formula.evaluate(&frame).unwrap()
            };
            // Just after a cut, H can rise by more than the error within a rounding of the time.
            let (below, above) = (reached(1.0 - 1e-10), reached(1.0 + 1e-10));
            for (row, level) in levels.iter().enumerate() {
                let is_reached = above[row] > level * (1.0 - 1e-7) || times[row].is_infinite();
                assert!(
                    is_reached && below[row] < level * (1.0 + 1e-7),
                    "{} gives {} for {level} at {}",
                    hazard.term.formula.text(),
                    below[row],
                    times[row]
                );
            }
        }
    }
}

#[test]
fn samples_follow_the_cdfs_of_a_hazard_that_is_infinite_at_0_that_jumps_and_that_dies_out() {
    use statrs::distribution::{ContinuousCDF, Exp, Weibull};
    let sample = |text| draw(Hazard::rate(term(text))).unwrap();
    let law = Weibull::new(0.3, 1.0).unwrap();
    assert!(follow(sample("0.3*t^-0.7"), |t| law.cdf(t)));
    let law = Exp::new(1.0).unwrap();
    let stretched = |t: f64| law.cdf(0.2 * t + 1.8 * (t - 2.0).max(0.0));
    assert!(follow(sample("ifelse(t < 2, 0.2, 2)"), stretched));
    assert!(!follow(sample("ifelse(t < 2.2, 0.2, 2)"), stretched));
    let (events, never): (Vec<f64>, Vec<f64>) =
        sample("exp(-t)").iter().partition(|t| t.is_finite());
    // Four standard errors.
    assert!((never.len() as f64 / ROWS as f64 - law.sf(1.0)).abs() < 0.031);
    assert!(follow(events, |t| law.cdf(law.cdf(t)) / law.cdf(1.0)));
}

#[test]
fn time_at_risk_runs_from_one_limit_until_the_other() {
    let limited = |hazard| Hazard {
        from: Some(term("x")),
        until: Some(term("1.5")),
        ..hazard
    };
    let unit = draw(Hazard::cumulative(term("t"))).unwrap();
    for (hazard, power) in [
        (Hazard::rate(term("2*t")), 2.0),
        (Hazard::cumulative(term("t^2")), 2.0),
        (Hazard::rate(term("1")), 1.0),
        (Hazard::rate(term("ifelse(t < 9, 1, 2)")), 1.0),
    ] {
        let times = draw(limited(hazard)).unwrap();
        for ((time, x), level) in times
            .iter()
            .zip(subjects().numbers("x").unwrap())
            .zip(&unit)
        {
            match libm::pow(libm::pow(*x, power) + level, 1.0 / power) {
                exact if exact < 1.5 => assert!((time - exact).abs() < 1e-7),
                _ => assert!(time.is_infinite()),
            }
        }
    }
}

#[test]
fn events_at_a_jump_of_the_cumulative_hazard_are_tied() {
    let times = draw(Hazard::cumulative(term("0.3*x*floor(t)"))).unwrap();
    assert!(times.iter().all(|time| time.fract() == 0.0 && *time >= 1.0));
}

#[test]
fn a_hazard_that_is_negative_or_undefined_while_someone_is_at_risk_is_refused() {
    for (hazard, message) in [
        (Hazard::rate(term("0.2 - 0.02*t")), "is negative"),
        (Hazard::rate(term("x - 1")), "is negative"),
        (Hazard::rate(term("0.1*sqrt(5 - t)")), "undefined"),
        (Hazard::rate(term("t*log(x - 1)^2")), "undefined"),
        (
            Hazard::rate(term("piecewise(0.1, 6, 0.3)")),
            "draws at random",
        ),
        (Hazard::rate(term("0.01 - (floor(t) == 12)")), "is negative"),
        (Hazard::rate(term("(t > 5)*sqrt(t - 5)")), "ifelse"),
        (Hazard::rate(term("1e-9*(1 + sin(t^2))")), "too many"),
        (
            Hazard::rate(term("0.01 + 1e14*dnorm(1e14*(t - 5))")),
            "a peak that lasts",
        ),
        (
            Hazard::cumulative(term("0.01*t + 0.001*(floor(100*t) == 7)")),
            "falls",
        ),
        (Hazard::rate(term("1/t")), "integral is infinite"),
        (
            Hazard::cumulative(term("0.1*exp(t)")),
            "does not start at 0",
        ),
        (Hazard::cumulative(term("exp(-t)")), "falls"),
        (Hazard::cumulative(term("0.2*t - 0.01*t^2")), "falls"),
        (Hazard::cumulative(term("0.1*t + 0.2*sin(3*t)")), "falls"),
        (Hazard::cumulative(term("1 - sqrt(1 - t)")), "undefined"),
    ] {
        let text = hazard.term.formula.text().to_owned();
        assert!(draw(hazard).unwrap_err().contains(message), "{text}");
    }
    let until = Some(term("10"));
    assert!(
        draw(Hazard {
            until,
            ..Hazard::rate(term("0.2 - 0.02*t"))
        })
        .is_ok()
    );
    assert!(draw(Hazard::rate(term("100*sqrt(5 - t)"))).is_ok());
}

#[test]
fn the_total_of_an_arrival_rate_counts_every_window() {
    for (rate, total) in [
        ("5*(t %% 7 < 5)", 2500.0),
        ("1 + 100*(floor(t) == 12)", 800.0),
        ("3*dnorm((t - 600)/0.01)", 0.03),
    ] {
        let hazard = Hazard {
            until: Some(term("700")),
            ..Hazard::rate(term(rate))
        };
        assert!(
            (hazard.total().unwrap() / total - 1.0).abs() < 1e-8,
            "{rate}"
        );
    }
}
