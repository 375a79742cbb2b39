# Dynamic weighted survival modelling: weighted least squares of log time, from
# the last stage back. Censoring is independent, so its weights are constant.
# Standard errors are a sandwich's, with the second stage carried to the first.

# The coefficients, each subject's influence on them, and the matrix that takes
# outcomes to them.
stage <- function(log_time, design, arm, tailor, reached, event) {
  model <- glm.fit(cbind(1, tailor[reached]), arm[reached], family = binomial())
  weights <- numeric(length(arm))
  weights[reached] <- abs(arm[reached] - model$fitted.values) * event[reached]
  design[!reached, ] <- 0
  log_time[weights == 0] <- 0
  solver <- (design * weights) %*% solve(crossprod(design, design * weights))
  beta <- drop(log_time %*% solver)
  residuals <- log_time - drop(design %*% beta)
  list(beta = beta, influence = solver * residuals, solver = solver)
}

fit <- function(data) {
  reached <- data$goes_on == 1
  x1 <- data$x1
  x2 <- ifelse(reached, data$x2, 0)
  a2 <- ifelse(reached, data$a2, 0)
  design <- cbind(a2, a2 * x2, 1, x2, x2^3, x1)
  second <- stage(log(data$time2), design, a2, x2, reached, data$event)

  # The total time had the second treatment been the better one.
  tailoring <- cbind(1, x2)
  blip <- drop(tailoring %*% second$beta[1:2])
  change <- (blip > 0) - a2
  best <- data$time2 * exp(change * blip)
  total <- data$time1 + best
  design <- cbind(data$a1, data$a1 * x1, 1, x1, x1^4)
  first <- stage(log(total), design, data$a1, x1, !is.na(x1), data$event)
  carried <- crossprod(tailoring * change * best / total, first$solver)
  first$influence <- first$influence + second$influence[, 1:2] %*% carried

  influence <- cbind(first$influence[, 1:2], second$influence[, 1:2])
  data.frame(
    name = paste0("stage", rep(1:2, each = 2), c("_intercept", "_slope")),
    estimate = unname(c(first$beta[1:2], second$beta[1:2])),
    se = unname(sqrt(colSums(influence^2)))
  )
}
