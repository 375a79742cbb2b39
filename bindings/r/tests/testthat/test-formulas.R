skip_if_not_installed("survival")
library(survival)
library(splines)

patients <- transform(
  gbsg,
  grade = factor(grade, labels = c("low", "mid", "high")),
  rank = cut(size, c(0, 20, 30, Inf), ordered_result = TRUE),
  site = c("b", "a", "C")[pid %% 3 + 1], centre = pid %% 40, old = age > 55
)

# Compares the coefficients and their covariance, in the order of the model matrix.
expect_as_coxph <- function(formula, data = patients, ...) {
  ours <- suppressWarnings(fit_method("cox", data, formula, ...))
  theirs <- coxph(formula, data)
  label <- deparse1(formula)
  testthat::expect_equal(unname(coef(ours)), unname(coef(theirs)), tolerance = 1e-6, label = label)
  known <- !is.na(coef(theirs))
  testthat::expect_equal(
    unname(vcov(ours)[known, known]), unname(vcov(theirs)[known, known]),
    tolerance = 1e-5, label = label
  )
  testthat::expect_equal(nobs(ours), theirs$n, label = label)
}

test_that("a formula's right side means what it does to coxph", {
  cutoff <- 45
  sides <- c(
    ~ hormon * grade - hormon:grade + age, ~ (hormon + grade + nodes)^2,
    ~ grade / age, ~ grade:site, ~ age:old + I(nodes^2) + I(er + pgr),
    ~ hormon * (size > 20) + age:(nodes > 3), ~ hormon * ns(age, 3),
    ~ poly(age, 2) + poly(nodes, 2, raw = TRUE) + log(pgr + 1),
    ~ ns(age, knots = c(45, 60)) + bs(size, 4):hormon, ~ hormon * rank,
    ~ relevel(grade, "high") * meno + factor(centre %% 4) + site,
    ~ cut(age, c(0, 50, 100)) + scale(size) + I(age > cutoff) + I(size - min(size)):meno,
    ~ C(grade, contr.sum) * hormon, ~ age:nodes + age:grade + meno:site:age,
    ~ hormon + age + strata(grade, meno) + cluster(centre),
    ~ hormon + age:strata(grade), ~ hormon * strata(site) + age,
    ~ grade:strata(meno) + strata(meno), ~ age + age:nodes + nodes:grade
  )
  for (side in sides) {
    formula <- Surv(rfstime, status) ~ 1
    formula[[3]] <- side[[2]]
    expect_as_coxph(formula)
  }
})

test_that("text is compared as it is written", {
  coded <- transform(
    patients,
    stage = factor(as.integer(grade)), died = as.character(status),
    late = c("", "yes")[meno + 1], region = c("NA", "EU", "Asia")[grade]
  )
  expect_as_coxph(Surv(rfstime, died == "1") ~ I(stage != "1") + I(late == "yes"), coded)
  expect_as_coxph(Surv(rfstime, status) ~ I(site == "c" | old) + I(region != "EU"), coded)
  fit <- fit_method("cox", coded, Surv(rfstime, status) ~ age, subset = stage == "2")
  expect_equal(nobs(fit), sum(gbsg$grade == 2))
})

test_that("random interactions have the columns of R's model matrix", {
  set.seed(1)
  names(patients)[names(patients) == "nodes"] <- "lymph nodes"
  pool <- c("age", "`lymph nodes`", "factor(meno)", "site", "old", "log(size)", "rank")
  for (draw in 1:12) {
    terms <- replicate(3, paste(sample(pool, sample(3, 1)), collapse = sample(c(":", "*"), 1)))
    formula <- reformulate(terms, quote(Surv(rfstime, status)))
    ours <- suppressWarnings(fit_method("cox", patients, formula))
    columns <- model.matrix(formula[-2], patients)[, -1]
    theirs <- coxph(Surv(rfstime, status) ~ columns, patients)
    label <- deparse1(formula)
    expect_equal(unname(coef(ours)), unname(coef(theirs)), tolerance = 1e-4, label = label)
  }
})

test_that("rows with missing values are left out as coxph leaves them out", {
  expect_as_coxph(Surv(time, status) ~ . - meal.cal - inst, lung)
  expect_as_coxph(Surv(time, status) ~ ns(age, 3) + poly(sex + age, 2):sex + meal.cal, lung)
  expect_as_coxph(Surv(time, status) ~ ns(wt.loss, df = 3) + sex, lung)
})

test_that("subset and weights are looked up as coxph looks them up", {
  formula <- Surv(time, status) ~ ns(age, 3) + sex
  age <- 0
  same <- function(ours, theirs) {
    expect_equal(unname(coef(ours)), unname(coef(theirs)), tolerance = 1e-6)
  }
  same(
    fit_method("cox", lung, formula, subset = age > 50 & inst %in% 1:12, weights = 1 / sex),
    coxph(formula, lung, subset = age > 50 & inst %in% 1:12, weights = 1 / sex)
  )
  same(
    fit_method("cox", lung, formula, weights = lung$ph.karno, subset = age < 75, where = "sex > 0"),
    coxph(formula, lung, weights = lung$ph.karno, subset = age < 75)
  )
})

test_that("a formula's own treatment is standardised over, and a propensity has a formula", {
  patients$arm <- factor(patients$hormon, labels = c("none", "drug"))
  formula <- Surv(rfstime, status) ~ arm * grade + age
  ours <- fit_method(
    "cox", patients, formula,
    treatment = "arm=drug", standardise = TRUE, horizon = 1000
  )
  theirs <- coxph(formula, patients)
  expect_equal(unname(coef(ours)), unname(coef(theirs)), tolerance = 1e-6)
  treated <- summary(survfit(theirs, transform(patients, arm = "drug"), se.fit = FALSE), 1000)$surv
  expect_equal(ours$estimates$estimate[ours$estimates$name == "survival:treated"], mean(treated))

  curves <- Surv(rfstime, status) ~ arm
  ours <- fit_method("kaplan-meier", patients, curves, propensity = ~ age * grade, horizon = 1000)
  chance <- fitted(glm(arm ~ age * grade, binomial, patients))
  weights <- 1 / ifelse(patients$hormon == 1, chance, 1 - chance)
  theirs <- summary(survfit(curves, patients, weights = weights), 1000)$surv
  expect_equal(unname(coef(ours)[c("survival:control", "survival:treated")]), theirs)
})

test_that("a term in `t` is coxph's time transform", {
  ours <- fit_method("cox", lung, Surv(time, status) ~ sex + I(sex * log(t)))
  theirs <- coxph(Surv(time, status) ~ sex + tt(sex), lung, tt = function(x, t, ...) x * log(t))
  expect_equal(unname(coef(ours)), unname(coef(theirs)), tolerance = 1e-6)
})

test_that("in a study too, a formula of terms is a model formula", {
  methods <- list(cox = list(terms = ~ treatment * x))
  study <- run_study(list(design = trial), methods, 2, tempfile(), quiet = TRUE)
  terms <- paste0("log_hr:", c("treatment", "x", "treatment*x"))
  expect_setequal(study$replications$estimand, terms)
})

test_that("each kind of outcome is read as Surv reads it", {
  expect_as_coxph(Surv(time / 30, status == 2) ~ sex, lung)
  expect_as_coxph(Surv(event = status, time = time) ~ sex, lung)
  expect_as_coxph(survival::Surv(time) ~ sex, lung)
  expect_as_coxph(y ~ sex, within(lung, y <- Surv(time, status)))
  expect_as_coxph(Surv(start, stop, event) ~ age + transplant, heart)
  expect_as_coxph(Surv(tstart, tstop, status) ~ treat + cluster(id), cgd)
  outcome <- factor(lung$status, labels = c("alive", "dead"))
  expect_equal(
    coef(fit_method("cox", Surv(time, outcome) ~ sex, lung)),
    coef(fit_method("cox", Surv(time, status) ~ sex, data = lung))
  )
})

test_that("curves and tests take their arms, causes and intervals from the formula", {
  estimate <- function(fit, name) fit$estimates$estimate[fit$estimates$name == name]
  test <- fit_method("log-rank", lung, Surv(time, status) ~ sex + strata(ph.ecog))
  theirs <- survdiff(Surv(time, status) ~ sex + strata(ph.ecog), lung)
  expect_equal(estimate(test, "no_effect"), -sqrt(theirs$chisq))

  one <- fit_method("kaplan-meier", lung, Surv(time, status) ~ 1, horizon = 300)
  curve <- survfit(Surv(time, status) ~ 1, lung, conf.type = "log-log", conf.int = 0.8)
  curve <- summary(curve, 300)
  expect_equal(c(confint(one, "survival", level = 0.8)), c(curve$lower, curve$upper))

  causes <- Surv(futime, event) ~ sex
  ours <- fit_method("cumulative-incidence", transplant, causes, horizon = 400)
  theirs <- summary(survfit(causes, transplant), 400)$pstate[, 2]
  expect_equal(c(estimate(ours, "incidence:control"), estimate(ours, "incidence:treated")), theirs)

  visits <- data.frame(from = c(NA, 1, 2, 2, 4, 3), to = c(2, 3, 2, NA, 6, 5))
  by_name <- fit_method("turnbull", visits, left = "from", right = "to", horizon = 3, resamples = 0)
  intervals <- Surv(from, to, type = "interval2") ~ 1
  ours <- fit_method("turnbull", visits, intervals, horizon = 3, resamples = 0)
  expect_equal(coef(ours), coef(by_name))
})

test_that("what cannot be honoured is refused", {
  refused <- function(words, formula, method = "cox", data = lung, ...) {
    expect_error(fit_method(method, data, formula, ...), words, class = "survlab_error")
  }
  refused("offset", Surv(time, status) ~ sex + offset(age))
  refused("pspline", Surv(time, status) ~ survival::pspline(age))
  refused("tt\\(age\\)", Surv(time, status) ~ tt(age))
  refused("intercept", Surv(time, status) ~ sex - 1, "aft")
  refused("Invalid status", Surv(time, ph.ecog) ~ sex)
  refused("must be a Surv", time ~ sex)
  refused("'agee' not found", Surv(time, status) ~ agee)
  refused("competing events", Surv(futime, event) ~ sex, data = transplant)
  refused("interval-censored", Surv(time, time + 1, type = "interval2") ~ sex)
  refused("several terms", Surv(time, status) ~ sex + age, "log-rank")
  refused("gives `event` already", Surv(time, status) ~ sex, event = "status")
  refused("before `missing =`", Surv(time, status) ~ scale(age), missing = c(age = 74))
})

test_that("a fit answers R's generics as coxph does", {
  formula <- Surv(rfstime, status) ~ hormon + grade
  ours <- fit_method("cox", patients, formula, weights = size)
  theirs <- coxph(formula, patients, weights = size, robust = TRUE)
  expect_equal(c(confint(ours, level = 0.9)), c(confint(theirs, level = 0.9)), tolerance = 1e-6)
  expect_equal(colnames(confint(ours, 1, level = 0.9)), c("5 %", "95 %"))
  table <- tidy(ours, conf.int = TRUE, conf.level = 0.9, exponentiate = TRUE)
  printed <- summary(theirs, conf.int = 0.9)
  expect_equal(
    unname(as.matrix(table[-1])),
    unname(cbind(printed$coefficients[, c(2, 4:6)], printed$conf.int[, 3:4])),
    tolerance = 1e-6
  )
  expect_equal(glance(ours)[c("nobs", "events")], data.frame(nobs = 686, events = 299))
  expect_equal(
    unname(coef(update(ours, . ~ . - grade + age, ties = "breslow", weights = NULL))),
    unname(coef(update(theirs, . ~ . - grade + age, ties = "breslow", weights = NULL)))
  )
  by_name <- fit_method("cox", patients, "rfstime", "status", ~hormon)
  expect_named(coef(update(by_name, ~ . + age)), c("log_hr:hormon", "log_hr:age"))
})

test_that("a name that is not ASCII arrives whole in the C locale", {
  folder <- new_folder()
  writeLines(useBytes = TRUE, con = file.path(folder, "names.R"), enc2utf8(c(
    "data <- survival::lung[c('time', 'status', 'age', 'sex')]",
    "names(data)[3] <- '\\u00e2ge'",
    "data$sex <- c('m', 'f\u00e9')[data$sex]",
    "terms <- ~ log(`\u00e2ge`) + I(sex == 'f\u00e9')",
    "fit <- fit_method('cox', data, 'time', 'status=2', terms)",
    "all <- fit_method('cox', data, Surv(time, status) ~ . - sex + scale(`\u00e2ge`):sex)",
    "design <- list(family = 'custom', n = 3, variables = list('\u00e2' = 2, b = ~ `\u00e2`^2))",
    "drawn <- draw_sample(list(design = design))$b[1]",
    "writeLines(c(names(coef(fit)), names(coef(all))[1], drawn), useBytes = TRUE)"
  )))
  printed <- processx::run(
    file.path(R.home("bin"), "Rscript"), c("-e", "library(survlab); source('names.R')"),
    wd = folder, env = c("current", LC_ALL = "C", R_TESTS = ""), encoding = "UTF-8"
  )$stdout
  expect_equal(
    strsplit(printed, "\n")[[1]],
    c("log_hr:log(\u00e2ge)", "log_hr:sex == \"f\u00e9\"", "log_hr:\u00e2ge", "4")
  )
})
