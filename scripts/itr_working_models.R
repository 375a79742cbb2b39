# Writes testdata/itr_working_models.json: the default treatment rule, its tests
# and the value of a fixed rule under every mix of working models, by plain
# loops over R's own fits.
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
conditional_mean <- function(model) {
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
  if (estimated) columns <- lm.wfit(x, columns, e * (1 - e))$residuals
  terms <- (d$treatment - e) * columns
  drop(colSums(terms) %*% solve(crossprod(terms), colSums(terms)))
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

analysis <- function(m, r, estimated) {
  a <- d$treatment
  logistic <- function(...) {
    glm.fit(x, ..., family = quasibinomial(), control = exact)
  }
  e <- if (estimated) logistic(a)$fitted.values else 0.5
  m0 <- m[seen, 1]
  m1 <- m[seen, 2]
  correction <- (r - ifelse(a == 1, m1, m0)) / ifelse(a == 1, e, 1 - e)
  gamma <- (m1 - m0 + (2 * a - 1) * correction) * e * (1 - e)
  rule <- logistic(gamma > 0, abs(gamma))
  residual <- r - e * m1 - (1 - e) * m0
  beyond_common <- lm.fit(cbind(a - e), residual)$residuals
  centred <- lm.wfit(x[, 1, drop = FALSE], x[, -1], (a - e)^2)$residuals
  statistics <- c(
    score_test(residual * x, e, estimated),
    score_test(beyond_common * centred, e, estimated)
  )
  list(
    propensity = if (estimated) "logistic" else "known",
    coefficients = unname(rule$coefficients),
    statistics = statistics,
    p_values_fourth_root = pchisq(statistics, 5:4, lower.tail = FALSE)^0.25,
    value_and_se = fixed_value(m, correction, estimated)
  )
}

cases <- list()
for (outcome_model in c("aft", "cox")) {
  q_for <- conditional_mean(outcome_model)
  m <- sapply(0:1, function(arm) {
    q <- q_for(transform(everyone, treatment = arm))
    vapply(seq_along(seen), q, 0, t = 0)
  })
  q <- q_for(d)
  for (censoring_model in c("km", "km-by-arm", "cox")) {
    g <- censoring_curves(censoring_model)
    r <- vapply(seq_len(nrow(d)), function(i) pseudo_outcome(i, g[, i], q), 0)
    models <- list(
      outcome_model = outcome_model, censoring_model = censoring_model
    )
    for (estimated in c(FALSE, TRUE)) {
      cases <- c(cases, list(c(models, analysis(m, r, estimated))))
    }
  }
}
jsonlite::write_json(
  cases, "testdata/itr_working_models.json",
  auto_unbox = TRUE, digits = I(12), pretty = TRUE
)
