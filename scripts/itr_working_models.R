# Writes testdata/itr_working_models.json: the logistic rules, the statistics of
# the tests and the value of a fixed rule under every mix of linear working
# models, by plain loops over R's own fits.
# Run from the project's root: Rscript scripts/itr_working_models.R
library(survival)

everyone <- read.csv("testdata/itr_sample.csv")
everyone$time <- ceiling(everyone$time * 10)
seen <- !is.na(everyone$time)
d <- everyone[seen, ]
x <- model.matrix(~ x1 + x2 + x3 + x4, d)
tau <- unname(quantile(d$time, 0.9))
terms <- ~ treatment * (x1 + x2 + x3 + x4)
exact <- glm.control(epsilon = 1e-14, maxit = 100)
# Times are whole numbers, so curves are held at 0, 1, ..., a column a patient.
grid <- 0:ceiling(tau)

on_grid <- function(curve) {
  matrix(summary(curve, times = grid + 0.25, extend = TRUE)$surv, length(grid))
}

censoring_curves <- function(model) {
  # An event comes before a censoring at the same time.
  d$y <- Surv(d$time - 0.5 * d$event, 1 - d$event)
  by_arm <- function(arm) on_grid(survfit(y ~ 1, d[d$treatment == arm, ]))
  switch(model,
    "km" = on_grid(survfit(y ~ 1, d))[, rep(1, nrow(d))],
    "km-by-arm" = cbind(by_arm(0), by_arm(1))[, d$treatment + 1],
    "cox" = on_grid(survfit(coxph(update(terms, y ~ .), d, model = TRUE), d))
  )
}

# A function that gives, for new rows, Q(row, t) = E[min(T, tau) | T > t].
conditional_mean <- function(model, terms) {
  formula <- update(terms, Surv(time, event) ~ .)
  if (model == "aft") {
    fit <- survreg(formula, d, dist = "lognormal", rel.tolerance = 1e-13)
    return(function(rows) {
      location <- predict(fit, rows, type = "lp")
      function(row, t) {
        alive <- function(u) plnorm(u, location[row], fit$scale, FALSE)
        t + integrate(alive, t, tau, rel.tol = 1e-11)$value / alive(t)
      }
    })
  }
  fit <- coxph(formula, d, model = TRUE)
  function(rows) {
    alive <- on_grid(survfit(fit, rows))
    widths <- pmax(0, pmin(1, tau - grid))
    function(row, t) {
      t + sum((widths * alive[, row])[grid >= t]) / alive[t + 1, row]
    }
  }
}

pseudo_outcome <- function(row, g, q) {
  y <- min(d$time[row], tau)
  last <- if (d$event[row] == 1 || y == tau) y else q(row, y)
  jumps <- grid[grid < y & c(FALSE, diff(g) != 0)]
  means <- vapply(jumps, function(t) q(row, t), 0)
  last / g[ceiling(y)] - sum(means * (1 / g[jumps + 1] - 1 / g[jumps]))
}

score_test <- function(columns, e, estimated) {
  w <- e * (1 - e)
  columns <- lm.wfit(x, columns, w)$residuals
  inverse <- solve(crossprod(columns * sqrt(w)))
  terms <- (d$treatment - e) * columns
  variance <- sum(inverse * crossprod(terms)) / ncol(terms)
  shrink <- 1 - estimated * ncol(x) / nrow(x)
  shrink * drop(colSums(terms) %*% inverse %*% colSums(terms)) / variance
}

logistic <- function(...) {
  glm.fit(x, ..., family = quasibinomial(), control = exact)
}

local_rule <- function(gamma) {
  fit <- logistic(gamma > 0, abs(gamma))
  p <- fit$fitted.values
  bread <- solve(crossprod(x * sqrt(abs(gamma) * p * (1 - p))))
  sandwich <- bread %*% crossprod(x * abs(gamma) * ((gamma > 0) - p)) %*% bread
  error <- sqrt(sum((x %*% sandwich) * x) / sum(fit$linear.predictors^2))
  share <- 2 * pnorm((error / 0.2)^(2 / 3)) - 1
  for (refit in 1:4) {
    z <- fit$linear.predictors
    kernel <- exp(-(z / quantile(abs(z), share))^2 / 2) + 0.001
    fit <- logistic(gamma > 0, abs(gamma) * kernel)
  }
  unname(fit$coefficients)
}

fixed_value <- function(m, correction, estimated) {
  treat <- everyone$x3 > 0
  labelling <- seen ~ x1 + x2 + x3 + x4
  if (!estimated) labelling <- update(labelling, ~ . + treatment)
  w <- 1 / fitted(glm(labelling, binomial, everyone, control = exact))[seen]
  w <- w / sum(w)
  predicted <- ifelse(treat, m[, 2], m[, 1])
  correction <- correction * (d$treatment == treat[seen])
  influence <- (predicted - mean(predicted)) / nrow(m)
  influence[seen] <- influence[seen] + w * (correction - sum(w * correction))
  c(mean(predicted) + sum(w * correction), sqrt(sum(influence^2)))
}

analysis <- function(m, r, residual, estimated) {
  a <- d$treatment
  e <- if (estimated) logistic(a)$fitted.values else rep(0.5, length(a))
  m0 <- m[seen, 1]
  m1 <- m[seen, 2]
  correction <- (r - ifelse(a == 1, m1, m0)) / ifelse(a == 1, e, 1 - e)
  gamma <- (m1 - m0 + (2 * a - 1) * correction) * e * (1 - e)
  rule <- logistic(gamma > 0, abs(gamma))
  beyond_common <- lm.fit(cbind(a - e), residual)$residuals
  centred <- lm.wfit(x[, 1, drop = FALSE], x[, -1], (a - e)^2)$residuals
  statistics <- c(
    score_test(residual * x, e, estimated),
    score_test(beyond_common * centred, e, estimated)
  )
  list(
    propensity = if (estimated) "logistic" else "known",
    coefficients = unname(rule$coefficients),
    local_coefficients = local_rule(gamma),
    statistics = statistics,
    value_and_se = fixed_value(m, correction, estimated)
  )
}

cases <- list()
for (outcome_model in c("aft", "cox")) {
  q_for <- conditional_mean(outcome_model, terms)
  m <- sapply(0:1, function(arm) {
    q <- q_for(transform(everyone, treatment = arm))
    vapply(seq_along(seen), q, 0, t = 0)
  })
  q <- q_for(d)
  q_without_arm <- conditional_mean(outcome_model, ~ x1 + x2 + x3 + x4)(d)
  for (censoring_model in c("km", "km-by-arm", "cox")) {
    g <- censoring_curves(censoring_model)
    r <- vapply(seq_len(nrow(d)), function(i) pseudo_outcome(i, g[, i], q), 0)
    residual <- vapply(seq_len(nrow(d)), function(i) {
      pseudo_outcome(i, g[, i], q_without_arm) - q_without_arm(i, 0)
    }, 0)
    models <- list(
      outcome_model = outcome_model, censoring_model = censoring_model
    )
    for (estimated in c(FALSE, TRUE)) {
      results <- analysis(m, r, residual, estimated)
      cases <- c(cases, list(c(models, results)))
    }
  }
}
jsonlite::write_json(
  cases, "testdata/itr_working_models.json",
  auto_unbox = TRUE, digits = I(12), pretty = TRUE
)
