# The answers of survival, flexsurv and rstpm2 to what likelihoods.rs asks.
library(survival)

covariates <- c("treatment", "x")

usable <- function(data, late = FALSE, weighted = FALSE) {
  if (!late) data$entry <- 0
  if (!weighted) data$w <- 1
  data$row <- seq_len(nrow(data))
  data[!is.na(data$x) & data$entry < data$time, ]
}

slopes <- function(quantity, estimate, variance) {
  data.frame(
    name = paste0(quantity, ":", covariates),
    estimate = unname(estimate[covariates]),
    se = sqrt(unname(diag(variance)[match(covariates, names(estimate))]))
  )
}

with_variance <- function(found, estimate, se) {
  rbind(found, data.frame(name = "frailty_variance", estimate, se))
}

aft <- function(data, distribution = "weibull", more = "1", weighted = FALSE) {
  data <- usable(data, weighted = weighted)
  model <- survreg(
    as.formula(paste("Surv(time, event) ~ treatment + x +", more)), data,
    weights = data$w, dist = distribution, rel.tolerance = 1e-13
  )
  slopes("log_time_ratio", coef(model), vcov(model))
}

# coxph finds the variance only roughly, and then takes it as known. So this
# maximises its likelihood over fits with a fixed variance, and the standard
# errors add what that profile's curvature gives.
cox_frailty <- function(data, ties, late = FALSE, more = "1") {
  data <- usable(data, late)
  at <- function(theta) {
    formula <- paste(
      "Surv(entry, time, event) ~ treatment + x +", more,
      "+ frailty(cluster, theta = theta, sparse = FALSE)"
    )
    model <- coxph(
      as.formula(formula), data,
      ties = ties, eps = 1e-13, toler.chol = 1e-14, iter.max = 50
    )
    list(
      values = c(model$history[[1]]$c.loglik, coef(model)[1:2]),
      variance = model$var[1:2, 1:2]
    )
  }
  theta <- optimize(
    function(theta) at(theta)$values[1], c(0.05, 3),
    maximum = TRUE, tol = 1e-3
  )$maximum
  for (step in 1:2) {
    gap <- 0.01 * theta
    fits <- lapply(theta + gap * -2:2, at)
    values <- sapply(fits, `[[`, "values")
    first <- drop(values %*% c(1, -8, 0, 8, -1)) / (12 * gap)
    spread <- -12 * gap^2 / sum(values[1, ] * c(-1, 16, -30, 16, -1))
    theta <- theta + first[1] * spread
  }
  variance <- fits[[3]]$variance + outer(first[-1], first[-1]) * spread
  found <- slopes("log_hr", values[-1, 3], variance)
  with_variance(found, theta, sqrt(spread))
}

# rstpm2's optimiser stops early, so Newton's method finishes its work on its
# own likelihood. This returns the estimates and their covariance.
polished <- function(estimate, loss) {
  steps <- list(eps = 0.01, d = 0, zero.tol = Inf, r = 3)
  for (step in 1:2) {
    variance <- solve(numDeriv::hessian(loss, estimate, method.args = steps))
    estimate <- estimate - drop(variance %*% numDeriv::grad(loss, estimate))
  }
  list(estimate = estimate, variance = variance)
}

late_aft <- function(data, distribution) {
  model <- flexsurv::flexsurvreg(
    Surv(entry, time, event) ~ treatment + x,
    data = usable(data, late = TRUE), dist = distribution,
    control = list(reltol = 1e-15, ndeps = rep(1e-5, 4))
  )
  slopes("log_time_ratio", coef(model), vcov(model))
}

inner_knots <- function(data, df) {
  quantile(log(data$time[data$event == 1]), seq_len(df - 1) / df, names = FALSE)
}

# With weights, flexsurv would place its knots at weighted quantiles.
flexible <- function(data, df, scale = "hazard", late = FALSE,
                     weighted = FALSE) {
  data <- usable(data, late, weighted)
  model <- flexsurv::flexsurvspline(
    Surv(entry, time, event) ~ treatment + x,
    data = data, scale = scale, k = df - 1,
    weights = if (weighted) data$w,
    knots = if (weighted) inner_knots(data, df),
    control = list(reltol = 1e-16, maxit = 1000)
  )
  quantity <- if (scale == "odds") "log_or" else "log_hr"
  slopes(quantity, coef(model), vcov(model))
}

from_rstpm2 <- function(...) {
  suppressPackageStartupMessages(library(rstpm2))
  model <- rstpm2::stpm2(...)
  polished(rstpm2::coef(model), function(at) -sum(model@logli(at)))
}

stratified_flexible <- function(data, df) {
  data <- usable(data)
  # lintr does not see its use in a formula.
  baseline <- function(time, site) { # nolint: object_usage_linter.
    own <- lapply(1:2, function(level) {
      rows <- data[data$site == level, ]
      (site == level) * splines::ns(
        log(time),
        knots = inner_knots(rows, df),
        Boundary.knots = range(log(rows$time[rows$event == 1]))
      )
    })
    unname(do.call(cbind, own))
  }
  top <- from_rstpm2(
    Surv(time, event) ~ treatment + x + site,
    data = data, smooth.formula = ~ baseline(time, site)
  )
  slopes("log_hr", top$estimate, top$variance)
}

flexible_frailty <- function(data, df, late = FALSE) {
  data <- usable(data, late)
  top <- from_rstpm2(
    Surv(entry, time, event) ~ treatment + x,
    data = data, df = df, cluster = data$cluster, RandDist = "Gamma",
    recurrent = late
  )
  last <- length(top$estimate)
  theta <- exp(top$estimate[[last]])
  found <- slopes("log_hr", top$estimate, top$variance)
  with_variance(found, theta, theta * sqrt(top$variance[last, last]))
}
