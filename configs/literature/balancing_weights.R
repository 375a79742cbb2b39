# Each arm's restricted mean from a Nelson-Aalen curve. Subjects are weighted by
# a balancing weight over their chance of being uncensored, from a Cox model.
# Standard errors allow for the fitted propensity, but not for that Cox model.

# The event times of one arm, who dies at each, and whether each subject is then
# at risk, over their chance of being uncensored.
arm_at_risk <- function(time, event, x, horizon) {
  censoring <- survival::coxph(survival::Surv(time, 1 - event) ~ x)
  risk <- exp(censoring$linear.predictors)
  rows <- order(time)
  baseline <- cumsum((1 - event[rows]) / rev(cumsum(rev(risk[rows]))))
  is_used <- event[rows] == 1 & time[rows] <= horizon
  times <- time[rows][is_used]
  inverse <- exp(pmin(risk %o% baseline[is_used], 50))
  at_risk <- outer(time, times, ">=") * inverse
  list(times = times, at_risk = at_risk, who = rows[is_used])
}

# The restricted mean, and each subject's influence on it.
restricted_mean <- function(arm, weights, horizon) {
  total <- drop(weights %*% arm$at_risk)
  deaths <- cbind(arm$who, seq_along(arm$who))
  jumps <- weights[arm$who] * arm$at_risk[deaths] / total
  areas <- exp(-cumsum(jumps)) * diff(c(arm$times, horizon))
  ahead <- rev(cumsum(rev(areas)))
  influence <- weights * drop(arm$at_risk %*% (ahead * jumps / total))
  influence[arm$who] <- influence[arm$who] - ahead * jumps
  list(mean = arm$times[1] + sum(areas), influence = influence)
}

fit <- function(data, horizon) {
  x <- as.matrix(data[paste0("x", 1:6)])
  design <- cbind(1, x)
  e <- glm.fit(design, data$treatment, family = binomial())$fitted.values
  residual <- data$treatment - e
  information <- crossprod(design, design * e * (1 - e))
  of_propensity <- (design * residual) %*% solve(information)
  rows <- list(data$treatment == 1, data$treatment == 0)
  arms <- lapply(rows, function(it) {
    arm_at_risk(data$time[it], data$event[it], x[it, ], horizon)
  })

  # `slope` is that of the log weight in the propensity's log odds.
  contrast <- function(names, weights, slope) {
    influence <- matrix(0, nrow(data), 2)
    means <- numeric(2)
    for (arm in 1:2) {
      own <- restricted_mean(arms[[arm]], weights[rows[[arm]]], horizon)
      means[arm] <- own$mean
      influence[rows[[arm]], arm] <- own$influence
    }
    gradient <- crossprod(design * slope, influence)
    wanted <- cbind(diag(2), c(1, -1))
    influence <- (influence + of_propensity %*% gradient) %*% wanted
    se <- sqrt(colSums(influence^2))
    data.frame(name = names, estimate = drop(means %*% wanted), se = se)
  }
  overlap <- c("rmst:overlap_treated", "rmst:overlap_control")
  rbind(
    contrast(
      c("rmst:treated", "rmst:control", "difference"),
      1 / (1 - abs(residual)), -residual
    ),
    contrast(
      c(overlap, "overlap_difference"),
      abs(residual), 1 - data$treatment - e
    )
  )
}
