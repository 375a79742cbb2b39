skip_if_not_installed("survival")
library(survival)
library(splines)

patients <- transform(gbsg, arm = c("none", "drug")[hormon + 1], grade = factor(grade))
new <- patients[c(3, 400, 650), ]

test_that("predictions for new rows are those of coxph and survfit", {
  formula <- Surv(rfstime, status) ~ arm * ns(age, 3) + scale(size) + log(nodes) + strata(grade)
  ours <- fit_method("cox", patients, formula)
  theirs <- coxph(formula, patients)
  for (type in c("lp", "risk")) {
    expected <- predict(theirs, new, type = type, reference = "zero")
    expect_equal(predict(ours, new, type), unname(expected), tolerance = 1e-6)
  }
  curves <- summary(survfit(theirs, new), times = c(500, 1500))$surv
  survival <- predict(ours, new, "survival", times = c(1500, 500))
  expect_equal(c(t(survival[, c("500", "1500")])), curves, tolerance = 1e-6)
  expect_equal(predict(ours, type = "lp")[400], predict(ours, new[2, names(new) != "grade"])$lp)
})

test_that("a named treatment is coded in new rows as it was in the fit", {
  terms <- c("age", "treatment*age")
  ours <- fit_method("cox", patients, "rfstime", "status", terms, treatment = "arm=drug")
  rows <- data.frame(arm = c("none", NA), age = 50)
  expect_equal(predict(ours, rows, "lp"), c(50 * coef(ours)[["log_hr:age"]], NA))
  treated <- data.frame(arm = "drug", age = 50)
  expect_equal(predict(ours, treated, "lp"), sum(coef(ours) * c(1, 50, 50)))
})

test_that("an accelerated failure time model predicts survreg's survival", {
  formula <- Surv(rfstime, status) ~ hormon + age
  ours <- fit_method("aft", patients, formula, distribution = "lognormal")
  theirs <- survreg(formula, patients, dist = "lognormal")
  expected <- psurvreg(4000, predict(theirs, new, type = "lp"), theirs$scale, "lognormal")
  expect_equal(c(predict(ours, new, "incidence", 4000)), unname(expected), tolerance = 1e-6)
})

test_that("Fine and Gray's model predicts an incidence, and no survival", {
  known <- na.omit(transplant)
  ours <- fit_method("fine-gray", known, Surv(futime, event) ~ age + sex)
  weighted <- finegray(Surv(futime, event) ~ age + sex, known)
  theirs <- coxph(Surv(fgstart, fgstop, fgstatus) ~ age + sex, weighted, weights = fgwt)
  expected <- 1 - summary(survfit(theirs, known[1:2, ]), times = 300)$surv
  # The two differ in their rules for ties.
  expect_equal(c(predict(ours, known[1:2, ], "incidence", 300)), c(expected), tolerance = 0.01)
  expect_error(predict(ours, type = "survival", times = 300), "no prediction of the type")
})

test_that("after imputation, intervals at any level are t intervals", {
  fit <- fit_method("cox", lung, Surv(time, status) ~ sex + meal.cal, impute = "meal.cal")
  rows <- fit$coefficients
  expect_equal(unname(confint(fit, level = 0.8)[, 2]), rows$estimate + qt(0.9, rows$df) * rows$se)
  expect_equal(predict(fit, lung[1, ], "lp"), sum(coef(fit) * lung[1, c("sex", "meal.cal")]))
})

test_that("a prediction that cannot be made is refused", {
  fit <- fit_method("cox", patients, Surv(rfstime, status) ~ arm + strata(grade))
  expect_error(predict(fit, new, "survival"), "needs `times`")
  expect_error(predict(fit, new, "survival", c(1, NA)), "must be finite")
  expect_error(predict(fit, new, "expected"), "the choices are")
  expect_error(predict(fit, transform(new, arm = "other")), "did not occur")
  expect_error(predict(fit, transform(new, grade = 4), "survival", 1), "stratum did not occur")
  curves <- fit_method("kaplan-meier", patients, Surv(rfstime, status) ~ arm)
  expect_error(predict(curves), "not a regression")
})
