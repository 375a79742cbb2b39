# The cure model written from docs/methods/cure.md with splineDesign and nlminb.
# It prints the figures that crates/estimate/tests/cure.rs expects.
#
#   Rscript scripts/cure_reference.R testdata/cure_sample.csv z1,z2 \
#     [mixed] [zero]
#
# `mixed` makes every second event and every fifth origin exact, and `zero`
# takes that tail.
# All origins have one distribution, as with `pool_origins`.

arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[1])
covariates <- as.matrix(data[strsplit(arguments[2], ",")[[1]]])
n <- nrow(data)
data$event_right[is.na(data$event_right)] <- Inf
censored <- data$event_right == Inf
if ("mixed" %in% arguments) {
  dated <- seq_len(n) %% 2 == 1 & !censored
  dates <- (data$event_left + data$event_right)[dated] / 2
  data$event_left[dated] <- data$event_right[dated] <- dates
  known <- seq_len(n) %% 5 == 1
  data$origin_right[known] <- data$origin_left[known]
}
linear <- !"zero" %in% arguments
exact <- data$event_left == data$event_right

# One row of 8 equally likely origins for each subject.
possible_origins <- function(left, right, latest) {
  known <- left == right
  left[known] <- left[known] - 1e-9
  ends <- sort(unique(c(left, right)))
  inside <- outer(left, ends[-1], "<") & outer(right, ends[-1], ">=")
  share_out <- function(mass) mass * colSums(inside / drop(inside %*% mass))
  mass <- share_out(diff(ends))
  repeat {
    old <- mass
    mass <- share_out(old)
    if (sum((mass - old)^2 / old, na.rm = TRUE) <= 0.25) break
  }
  cdf <- c(0, cumsum(mass))
  t(vapply(seq_len(n), function(i) {
    limits <- approx(ends, cdf, c(left[i], min(right[i], latest[i])))$y
    levels <- limits[1] + diff(limits) * ppoints(80000, a = 0.5)
    colMeans(matrix(approx(cdf, ends, levels, ties = "ordered")$y, ncol = 8))
  }, numeric(8)))
}

origins <- with(data, possible_origins(origin_left, origin_right, event_right))
from <- data$event_left - origins
to <- data$event_right - origins
tau <- max(to[!censored, ])
typical <- ((pmax(rowMeans(from), 0) + rowMeans(to)) / 2)[!censored]
count <- max(3, floor(n^0.2))

# The I-splines on `count` interior knots, at each subject's two ends.
sieve <- function(count, from) {
  knots <- unique(c(0, quantile(typical, seq_len(count) / (count + 1)), tau))
  i_splines <- function(times, derivs = 0) {
    within <- pmin(pmax(times, 0), tau)
    b <- splines::splineDesign(c(0, 0, knots, tau, tau), within, 3, derivs)
    b %*% lower.tri(diag(ncol(b)))[, -ncol(b)]
  }
  last <- knots[length(knots) - 1]
  tail_slope <- drop(i_splines(tau) - i_splines(last)) / (tau - last)
  basis <- function(times) {
    times[times == Inf] <- 0
    i_splines(c(times)) + outer(pmax(c(times) - tau, 0), tail_slope)
  }
  list(
    knots = knots, from = basis(from), to = basis(to),
    slopes = i_splines(c(from), 1)
  )
}

fit <- function(z, cure, splines = sieve(count, from)) {
  knots <- splines$knots
  x <- cbind(1, z)[, seq_len(cure * (1 + ncol(z))), drop = FALSE]
  psi <- seq_len(ncol(x) + ncol(z))
  deviance <- function(parameters) {
    gamma <- tail(parameters, length(knots))
    p <- if (cure) plogis(drop(x %*% parameters[seq_len(ncol(x))])) else 1
    risk <- exp(drop(z %*% parameters[ncol(x) + seq_len(ncol(z))]))
    before <- matrix(exp(-risk * splines$from %*% gamma), n)
    before <- before * (linear | !cure | from <= tau)
    after <- matrix(exp(-risk * splines$to %*% gamma), n) * !censored
    density <- before * risk * matrix(splines$slopes %*% gamma, n)
    g <- ifelse(exact, rowMeans(density), rowMeans(before - after))
    -2 * sum(log(pmax(p * g + (1 - p) * censored, 1e-300)))
  }
  start <- c(0 * psi, rep(1.5 / length(knots), length(knots)))
  lower <- c(psi - Inf, rep(0, length(knots)))
  patient <- list(iter.max = 1000, eval.max = 2000)
  best <- nlminb(start, deviance, lower = lower, control = patient)
  free <- best$par > lower
  of_free <- function(at) deviance(replace(best$par, free, at))
  errors <- function() {
    sqrt(2 * diag(solve(optimHess(best$par[free], of_free))))[psi]
  }
  list(
    estimates = best$par[psi], errors = if (ncol(z) > 0) errors(),
    log = -best$objective / 2, knots = knots
  )
}

none <- covariates[, 0]
mixture <- fit(covariates, TRUE)
cox <- fit(covariates, FALSE)
counts <- c(1, 2, 4) * (count + 1) - 1
uncured <- lapply(counts, function(k) fit(none, FALSE, sieve(k, from)))
price <- function(model) length(model$knots) - length(mixture$knots)
penalised <- sapply(uncured, function(model) model$log - price(model))
chosen <- which.max(penalised)
stopped <- from - censored * pmax(rowMeans(from) - tau, 0)
ratios <- 2 * c(
  mixture$log - cox$log,
  fit(none, TRUE)$log - penalised[chosen],
  fit(none, FALSE, sieve(counts[chosen], stopped))$log - uncured[[chosen]]$log
)
figures <- c(
  mixture, list(ratios = ratios, knots_without_cure = counts[chosen]),
  no_cure = cox
)
for (name in names(figures)) cat(name, sprintf("%.4f", figures[[name]]), "\n")
