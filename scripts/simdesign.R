# The study of configs/cox-aft.toml in SimDesign: the baseline of a benchmark.
#
#   Rscript scripts/simdesign.R REPLICATIONS CORES
#
# The last line of output is the bias of the log hazard ratio of treatment, for
# Cox and then AFT in each scenario.

draw_times <- function(baseline, predictor) {
  hazard <- stats::rexp(length(predictor)) / exp(predictor)
  switch(baseline,
    weibull = 10 * hazard^(1 / 1.5),
    gompertz = log1p(0.3 * hazard / 0.02) / 0.3
  )
}

draw_subjects <- function(baseline, n) {
  treatment <- rep_len(1:0, n)
  age <- stats::rnorm(n)
  time <- draw_times(baseline, -0.5 * treatment + 0.3 * age)
  list(time = time, treatment = treatment, age = age)
}

censoring_rate <- function(baseline) {
  time <- draw_subjects(baseline, 65536)$time
  stats::uniroot(function(rate) mean(-expm1(-rate * time)) - 0.3, c(0, 1))$root
}

generate <- function(condition, fixed_objects) {
  data <- draw_subjects(condition$baseline, condition$n)
  limit <- stats::rexp(condition$n, condition$rate)
  data$event <- data$time <= limit
  data$time <- pmin(data$time, limit)
  list2DF(data)
}

analyse <- function(condition, dat, fixed_objects) {
  model <- survival::Surv(time, event) ~ treatment + age
  cox <- survival::coxph(model, dat, timefix = FALSE)
  aft <- survival::survreg(model, dat)
  # Now and then survreg's scale runs off to 0. SimDesign then draws again.
  stopifnot(aft$scale > 0.01)
  beta <- aft$coefficients[[2]]
  slope <- c(0, -1, 0, beta) / aft$scale
  c(
    cox = cox$coefficients[[1]],
    aft = -beta / aft$scale,
    cox_se = sqrt(cox$var[1, 1]),
    aft_se = sqrt(drop(slope %*% aft$var %*% slope))
  )
}

summarise <- function(condition, results, fixed_objects) {
  estimates <- as.matrix(results[, c("cox", "aft")])
  se <- as.matrix(results[, c("cox_se", "aft_se")])
  c(
    bias = colMeans(estimates + 0.5),
    sd = apply(estimates, 2, stats::sd),
    se = colMeans(se),
    mse = colMeans((estimates + 0.5)^2),
    coverage = colMeans(abs(estimates + 0.5) <= stats::qnorm(0.975) * se),
    power = colMeans(abs(estimates) > stats::qnorm(0.975) * se)
  )
}

arguments <- as.integer(commandArgs(trailingOnly = TRUE))
set.seed(2026)
design <- SimDesign::createDesign(
  n = c(100, 400),
  baseline = c("weibull", "gompertz")
)
design$rate <- vapply(design$baseline, censoring_rate, 0, USE.NAMES = FALSE)
results <- SimDesign::runSimulation(
  design, arguments[1], generate, analyse, summarise,
  parallel = arguments[2] > 1, ncores = arguments[2],
  seed = 2026 + seq_len(nrow(design)), save = FALSE, verbose = FALSE
)
cat("\n", rbind(results$bias.cox, results$bias.aft), "\n")
