# The mean squared error of each patient's expected gain, from `survlab fit itr`
# and from grf's causal survival forest, on 1000 new patients. Cui and others'
# settings are without rounding.
# Rscript scripts/gain_against_forest.R SURVLAB REPLICATIONS TREES [DESIGN ...]
arguments <- commandArgs(trailingOnly = TRUE)
survlab <- arguments[1]
replications <- as.integer(arguments[2])
trees <- as.integer(arguments[3])

uniforms <- function(n, columns, lowest) {
  x <- as.data.frame(matrix(runif(n * columns, lowest, 1), n))
  setNames(x, paste0("x", seq_len(columns)))
}

# Each design gives the time as a function of the covariates, the arm and a
# uniform number.
lognormal <- function(log_time, censoring_rate, binary_first) {
  list(
    n = 500, horizon = 5,
    covariates = function(n) {
      x <- uniforms(n, 4, -1)
      if (binary_first) x$x1 <- as.numeric(x$x1 > 0)
      x
    },
    propensity = function(x) 0.5,
    time = function(x, a, u) exp(eval(log_time, cbind(x, a = a)) + qnorm(u)),
    censoring = function(x, a) rexp(nrow(x), censoring_rate)
  )
}

cui <- function(horizon, time, censoring,
                propensity = function(x) (1 + dbeta(x$x1, 2, 4)) / 4) {
  list(
    n = 2000, horizon = horizon, covariates = function(n) uniforms(n, 15, 0),
    propensity = propensity, time = time, censoring = censoring
  )
}

designs <- list(
  case4 = lognormal(
    quote(0.25 * (x1 - x2 + x3 + x4) + a * (x1 + x3 - x4)), 0.037, TRUE
  ),
  curve = lognormal(
    quote(0.25 * (x1 - x2 + x3 + x4) + a * (x1 + x3 - 2 * x4^2)), 0.048, TRUE
  ),
  circle = lognormal(
    quote(0.25 * (x1 - x2) + a * (2 * (x1^2 + x2^2) - 1.3)), 0.14, FALSE
  ),
  step = lognormal(
    quote(0.25 * (x1 - x2) + a * ifelse(x1 > -0.3 & x2 < 0.4, 0.7, -0.7)),
    0.14, FALSE
  ),
  cui1 = cui(
    1.5,
    function(x, a, u) {
      with(x, exp(-1.85 - 0.8 * (x1 < 0.5) + 0.7 * sqrt(x2) + 0.2 * x3 +
        (0.7 - 0.4 * (x1 < 0.5) - 0.4 * sqrt(x2)) * a + qnorm(u)))
    },
    function(x, a) {
      with(x, sqrt(rexp(nrow(x), exp(-1.75 - 0.5 * sqrt(x2) + 0.2 * x3 +
        (1.15 + 0.5 * (x1 < 0.5) - 0.3 * sqrt(x2)) * a))))
    }
  ),
  cui2 = cui(
    2,
    function(x, a, u) qexp(u, exp(x$x1 + (x$x2 - 0.5) * a))^2,
    function(x, a) runif(nrow(x), 0, 3)
  ),
  cui3 = cui(
    15,
    function(x, a, u) qpois(u, x$x2^2 + x$x3 + 6 + 2 * (sqrt(x$x1) - 0.3) * a),
    function(x, a) rpois(nrow(x), 12 + log(1 + exp(x$x3)))
  ),
  cui4 = cui(
    3,
    function(x, a, u) qpois(u, x$x2 + x$x3 + pmax(x$x1 - 0.3, 0) * a),
    function(x, a) rpois(nrow(x), 1 + log(1 + exp(x$x3))),
    function(x) plogis(x$x1) * plogis(x$x2)
  )
)

true_gain <- function(design, x) {
  cut <- function(a, u) pmin(design$time(x, a, u), design$horizon)
  gain <- function(u) cut(1, u) - cut(0, u)
  rowMeans(vapply(ppoints(400), gain, numeric(nrow(x))))
}

our_gain <- function(patients, new, horizon) {
  files <- tempfile(
    c("patients", "new", "fit"), fileext = c(".csv", ".csv", "")
  )
  write.csv(patients, files[1], row.names = FALSE)
  write.csv(new, files[2], row.names = FALSE)
  system2(survlab, c(
    "fit itr", files[1], "--time time --event event --treatment arm",
    "--resamples 0 --folds 0",
    "--covariates", paste(names(new), collapse = ","),
    "--horizon", horizon, "--out", files[3]
  ), stdout = FALSE, stderr = FALSE)
  advice <- system2(
    survlab, c("predict", files[3], files[2]), stdout = TRUE, stderr = FALSE
  )
  read.csv(text = advice)$expected_gain
}

squared_errors <- function(design, seed) {
  set.seed(seed)
  x <- design$covariates(design$n)
  arm <- rbinom(design$n, 1, design$propensity(x))
  time <- design$time(x, arm, runif(design$n))
  end <- design$censoring(x, arm)
  patients <- cbind(
    x, arm, time = pmin(time, end), event = as.numeric(time <= end)
  )
  new <- design$covariates(1000)
  forest <- grf::causal_survival_forest(
    x, patients$time, arm, patients$event,
    horizon = design$horizon, num.trees = trees, num.threads = 1, seed = seed
  )
  gains <- cbind(
    survlab = our_gain(patients, new, design$horizon),
    forest = predict(forest, new, num.threads = 1)$predictions
  )
  colMeans((gains - true_gain(design, new))^2)
}

for (name in if (length(arguments) > 3) arguments[-(1:3)] else names(designs)) {
  errors <- sapply(
    seq_len(replications), squared_errors, design = designs[[name]]
  )
  standard_errors <- apply(errors, 1, sd) / sqrt(replications)
  figures <- sprintf(
    "%s %.5f (%.5f)", rownames(errors), rowMeans(errors), standard_errors
  )
  cat(name, figures, "\n")
}
