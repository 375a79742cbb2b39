# The published protocol in plain vectorised R: an independent check of survlab,
# and the baseline of its benchmark.
#
#   Rscript scripts/protocol.R SAMPLE.csv [MULTIPLIERS.csv [SECONDS]]
#
# SAMPLE.csv has time, event, treatment and then the covariates. Its unlabelled
# rows come last, without a time. MULTIPLIERS.csv has no header, a line for each
# perturbed refit and a number for each row. Each timing repeats its work until
# SECONDS of CPU time have passed.
#
# The output is CSV, with two rows for each method: the fit with its
# coefficients, and the mean refit with the standard errors.

read_sample <- function(path) {
  data <- utils::read.csv(path)
  labelled <- !is.na(data$time)
  list(
    time = data$time[labelled],
    event = data$event[labelled],
    treatment = data$treatment[labelled],
    x = cbind(intercept = 1, as.matrix(data[-(1:3)]))
  )
}

unit_norm <- function(beta) beta / sqrt(sum(beta^2))

# Events leave the risk set before the censorings that they tie with.
inverse_weighted_scores <- function(sample) {
  time <- sample$time
  censored <- rle(sort(time[sample$event == 0]))
  later <- length(time) - findInterval(censored$values, sort(time))
  curve <- c(1, cumprod(later / (later + censored$lengths)))
  before <- curve[findInterval(time, censored$values, left.open = TRUE) + 1]
  (2 * sample$treatment - 1) * sample$event * time / before
}

fit_aft <- function(sample, xi, init = NULL) {
  x <- sample$x[seq_along(sample$time), ]
  data <- list(
    outcome = survival::Surv(sample$time, sample$event),
    design = cbind(x, sample$treatment * x)
  )
  survival::survreg(
    outcome ~ design - 1, data,
    weights = xi, dist = "lognormal", init = init
  )
}

decision_bandwidth <- function(z) {
  spread <- stats::sd(z)
  iqr <- stats::IQR(z)
  if (iqr > 0) spread <- min(spread, iqr / 1.34)
  0.9 * length(z)^(-1 / 5) * spread
}

# Both smoothers take positions in bandwidths. `sums` has a row for each source:
# its weight, and its weight times its score.
exact_smoother <- function(points, sources, sums) {
  sorted <- sort(sources)
  below <- findInterval(points, sorted, all.inside = TRUE)
  nearest <- pmin((points - sorted[below])^2, (points - sorted[below + 1])^2)
  smoothed <- exp((nearest - outer(points, sources, "-")^2) / 2) %*% sums
  smoothed[, 2] / smoothed[, 1]
}

# Linear binning with eight nodes to a bandwidth. Points with hardly any weight
# near them go to the exact smoother.
binned_smoother <- function(points, sources, sums) {
  reach <- 48
  position <- 8 * (points - min(points)) + reach + 2
  node <- as.integer(position)
  share <- position - node
  own <- seq_along(sources)
  bins <- c(node[own], node[own] + 1L)
  grid <- matrix(0, max(node) + reach + 2, 2)
  grid[unique(bins), ] <- rowsum(
    rbind(sums * (1 - share[own]), sums * share[own]), bins,
    reorder = FALSE
  )
  grid <- unclass(stats::filter(grid, exp(-(-reach:reach / 8)^2 / 2)))
  smoothed <- grid[node, ] * (1 - share) + grid[node + 1L, ] * share
  imputed <- smoothed[, 2] / smoothed[, 1]
  far <- smoothed[, 1] < 1e-3
  if (any(far)) imputed[far] <- exact_smoother(points[far], sources, sums)
  imputed
}

# Returns the number of passes through the loop, then the coefficients.
ascend <- function(x, scores, xi, beta, smoother, r = 2) {
  n <- length(scores)
  own <- seq_len(n)
  x_weighted <- if (is.null(smoother)) x[own, ] else x
  w <- xi[own] * scores / n
  for (pass in 1:30) {
    z <- drop(x %*% beta)
    b <- decision_bandwidth(z)
    if (!is.null(smoother)) {
      points <- z / (0.2 * n^(-1 / 3))
      imputed <- smoother(points, points[own], xi[own] * cbind(1, scores))
      w <- xi * imputed / nrow(x)
      w[own] <- w[own] + xi[own] * (scores - imputed[own]) / n
    }
    u <- z[seq_along(w)] / b
    gradient <- drop(crossprod(x_weighted, w * stats::dnorm(u))) / b
    delta <- gradient / (2 * r)
    needed <- sum(w * stats::pnorm(u), gradient * delta, -r * delta^2)
    if (sum(w * stats::pnorm(x_weighted %*% (beta + delta) / b)) < needed) break
    beta <- unit_norm(beta + delta)
    if (sqrt(sum(delta^2)) < 1e-4) break
  }
  c(pass, beta)
}

# The result of `work`, and the CPU time that one call takes.
timed <- function(work, seconds) {
  cpu <- function() sum(proc.time()[c("user.self", "sys.self")])
  start <- cpu()
  calls <- 0
  repeat {
    result <- work()
    calls <- calls + 1
    if (cpu() - start >= seconds) break
  }
  list(result = result, seconds = (cpu() - start) / calls)
}

report <- function(name, sample, multipliers, seconds, smoother = NULL) {
  own <- seq_along(sample$time)
  x <- if (name == "published-sup") sample$x[own, ] else sample$x
  fit <- function(scores, xi, init = NULL) {
    aft <- stats::coef(fit_aft(sample, xi[own], init))
    ascend(x, scores, xi, unit_norm(aft[-seq_len(ncol(x))]), smoother)
  }
  whole_fit <- function() fit(inverse_weighted_scores(sample), rep(1, nrow(x)))
  # The first calls compile the functions, which is no part of a fit.
  if (seconds > 0) replicate(2, whole_fit())
  plain <- timed(whole_fit, seconds)
  writeLines(toString(c(name, "fit", plain$seconds, plain$result)))
  if (is.null(multipliers)) {
    return(invisible())
  }
  # Refits share the scores, and start their AFT fits at the unweighted one.
  scores <- inverse_weighted_scores(sample)
  aft <- fit_aft(sample, rep(1, length(own)))
  init <- c(stats::coef(aft), log(aft$scale))
  refit <- function(xi) fit(scores, xi, init)
  refits <- timed(function() apply(multipliers, 1, refit), seconds)
  errors <- sqrt(rowMeans((refits$result[-1, ] - plain$result[-1])^2))
  writeLines(toString(c(
    name, "refit", refits$seconds / nrow(multipliers),
    mean(refits$result[1, ]), errors
  )))
}

main <- function(arguments) {
  sample <- read_sample(arguments[1])
  multipliers <- if (length(arguments) > 1) {
    unname(as.matrix(utils::read.csv(arguments[2], header = FALSE)))
  }
  seconds <- if (length(arguments) > 2) as.numeric(arguments[3]) else 0
  columns <- c("method", "kind", "seconds", "passes", colnames(sample$x))
  writeLines(toString(columns))
  report("published-sup", sample, multipliers, seconds)
  report("bandwidth-control", sample, multipliers, seconds)
  report("published-ss", sample, multipliers, seconds, exact_smoother)
  report("published-ss-binned", sample, multipliers, seconds, binned_smoother)
}

if (sys.nframe() == 0) main(commandArgs(trailingOnly = TRUE))
