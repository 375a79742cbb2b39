# The survival package's answers to what standard_methods.rs asks of survlab.
library(survival)

cox <- function(data, formula, weighted = FALSE, ties = "efron") {
  data <- data[data$entry < data$time | !grepl("entry", formula), ]
  data$weight <- if (weighted) data$w else 1
  model <- coxph(
    as.formula(formula), data,
    weights = data$weight, ties = ties, control = coxph.control(eps = 1e-11)
  )
  terms <- sub(":", "*", names(coef(model)))
  data.frame(
    name = paste0("log_hr:", terms),
    estimate = unname(coef(model)), se = unname(sqrt(diag(vcov(model))))
  )
}

aft <- function(data, distribution) {
  model <- survreg(Surv(time, event) ~ treatment + x, data, dist = distribution)
  data.frame(
    name = paste0("log_time_ratio:", c("treatment", "x")),
    estimate = unname(coef(model)[2:3]),
    se = unname(sqrt(diag(vcov(model)))[2:3])
  )
}

# Each arm's probability of `state` at the horizon and its mean time there, from
# survfit. Their errors are the jackknife's, with derivatives taken numerically.
curves <- function(data, horizon, state, names, weighted, late, clustered) {
  data$start <- if (late) data$entry else -1
  data <- data[data$start < data$time, ]
  data$id <- seq_len(nrow(data))
  read <- function(weights, arm) {
    own <- data[data$treatment == arm, ]
    curve <- survfit(
      Surv(start, time, status) ~ 1, own,
      id = own$id, weights = weights[own$id], se.fit = FALSE
    )
    early <- curve$time <= horizon
    heights <- c(state == 1, curve$pstate[early, state])
    widths <- diff(c(0, curve$time[early], horizon))
    c(heights[length(heights)], sum(heights * widths))
  }
  weights <- if (weighted) data$w else rep(1, nrow(data))
  units <- split(data$id, if (clustered) data$cluster else data$id)
  influence <- function(rows, arm) {
    if (!any(data$treatment[rows] == arm)) {
      return(c(0, 0))
    }
    (read(weights * (1 + 1e-7 * (data$id %in% rows)), arm) - base[[arm + 1]]) /
      1e-7
  }
  base <- lapply(0:1, read, weights = weights)
  each <- lapply(0:1, function(arm) vapply(units, influence, c(0, 0), arm))
  data.frame(
    name = paste0(
      names, rep(c(":control", ":treated", "_difference"), each = 2)
    ),
    estimate = c(base[[1]], base[[2]], base[[2]] - base[[1]]),
    se = sqrt(rowSums(rbind(each[[1]], each[[2]], each[[2]] - each[[1]])^2))
  )
}

kaplan_meier <- function(data, horizon, weighted = FALSE, late = FALSE,
                         clustered = FALSE) {
  data$status <- factor(data$event, 0:1)
  curves(data, horizon, 1, c("survival", "rmst"), weighted, late, clustered)
}

cumulative_incidence <- function(data, horizon, weighted, late = FALSE) {
  data$status <- factor(data$cause, 0:2)
  curves(data, horizon, 2, c("incidence", "rmtl"), weighted, late, FALSE)
}

log_rank <- function(data, rho) {
  formula <- Surv(time, event) ~ treatment + strata(site)
  test <- survdiff(formula, data, rho = rho)
  z <- sum(test$obs[2, ] - test$exp[2, ]) / sqrt(test$var[2, 2])
  list(estimate = c(no_effect = z), p_value = 2 * pnorm(-abs(z)))
}

# Weighted scores and their covariance, from the terms of Cox's score test.
# `weigh` takes the pooled curve and its height before each event time.
scores <- function(data, weigh) {
  terms <- lapply(split(data, data$site), function(own) {
    model <- coxph(
      Surv(time, event) ~ treatment, own,
      ties = "breslow", init = 0, iter.max = 0, model = TRUE
    )
    it <- coxph.detail(model)
    curve <- survfit(Surv(time, event) ~ 1, own)
    height <- stepfun(curve$time, c(1, curve$surv))
    weights <- cbind(weigh(height, height(it$time - 0.01)))
    variance <- it$imat * (it$nrisk - it$nevent) / pmax(it$nrisk - 1, 1)
    cbind(crossprod(weights, it$score), crossprod(weights, weights * variance))
  })
  total <- Reduce(`+`, terms)
  covariance <- total[, -1, drop = FALSE]
  list(
    z = total[, 1] / sqrt(diag(covariance)),
    correlation = cov2cor(covariance)
  )
}

modest_log_rank <- function(data, t_star) {
  weigh <- function(height, before) 1 / pmax(before, height(t_star))
  c(no_effect = scores(data, weigh)$z)
}

# P(lower < AX < upper) for a standard normal X in three dimensions: the last
# exactly, and the others by the midpoint rule.
inside <- function(a, lower, upper) {
  step <- 0.008
  grid <- seq(-6, 6, step)
  slice <- function(first) {
    from <- -Inf
    to <- Inf
    for (j in seq_len(nrow(a))) {
      rest <- a[j, 2] * first + a[j, 3] * grid
      from <- pmax(from, (lower - rest) / a[j, 1])
      to <- pmin(to, (upper - rest) / a[j, 1])
    }
    dnorm(first) * sum(dnorm(grid) * pmax(pnorm(to) - pnorm(from), 0))
  }
  sum(vapply(grid, slice, 0)) * step^2
}

maxcombo <- function(data, count, alternative) {
  weigh <- function(height, s) cbind(1, 1 - s, s, s * (1 - s))[, 1:count]
  it <- scores(data, weigh)
  towards <- switch(alternative, less = -it$z, greater = it$z, abs(it$z))
  parts <- eigen(it$correlation)
  a <- parts$vectors[, 1:3] %*% diag(sqrt(pmax(parts$values[1:3], 0)))
  a[, 1] <- abs(a[, 1])
  lower <- if (alternative == "two-sided") -max(towards) else -Inf
  list(
    estimate = c(no_effect = it$z[[which.max(towards)]]),
    p_value = 1 - inside(a, lower, max(towards))
  )
}
