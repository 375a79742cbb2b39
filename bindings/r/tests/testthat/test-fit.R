skip_if_not_installed("survival")
gbsg <- survival::gbsg

fit_gbsg <- function(data = gbsg, time = "rfstime", event = "status", treatment = "hormon",
                     covariates = c("age", "factor(grade)"), ...) {
  fit_itr(data, time, event, treatment, covariates, resamples = 0, folds = 0, ...)
}
reference <- fit_gbsg()

# These data show no heterogeneity, of which each prediction warns.
advise <- function(...) suppressWarnings(predict(...), classes = "survlab_warning")

test_that("a data frame gives the numbers that the command gives on its CSV", {
  csv <- tempfile(fileext = ".csv")
  utils::write.csv(gbsg, csv, row.names = FALSE)
  json <- jsonlite::fromJSON(command(
    "fit", "itr", csv, "--time=rfstime", "--event=status", "--treatment=hormon",
    "--covariates=age,size,nodes", "--resamples=20", "--json"
  ))
  fit <- fit_itr(gbsg, "rfstime", "status", "hormon", ~ age + size + nodes, resamples = 20)
  numbers <- c("name", "estimate", "se", "lower", "upper", "p_value")
  expect_identical(fit$estimates[numbers], json$estimates[numbers])
  expect_identical(unname(coef(fit)), json$coefficients$estimate)
  expect_identical(confint(fit, "age")[[2]], json$coefficients$upper[2])
  expect_output(print(fit), "686 rows were read")

  advice <- advise(fit, gbsg[5:1, ])
  index <- cbind(1, as.matrix(gbsg[5:1, c("age", "size", "nodes")])) %*% coef(fit)
  expect_equal(advice$index, as.vector(index))
  expect_equal(advise(fit)$treat[5:1], advice$treat)
})

test_that("factors, dates and odd names give the same fit", {
  data <- data.frame(
    "age, in years" = gbsg$age,
    grade = factor(gbsg$grade, 1:4, c("low", "\u00e9lev\u00e9", "high", "unused")),
    dead = gbsg$status == 1,
    arm = c("none", "drug")[gbsg$hormon + 1],
    start = as.Date("2001-03-04") + seq_len(nrow(gbsg)),
    check.names = FALSE
  )
  data$end <- data$start + gbsg$rfstime
  data$days <- data$end - data$start
  data$notes <- as.list(gbsg$age)
  data$y <- survival::Surv(gbsg$rfstime, gbsg$status)
  for (time in list("days", ~ end - start)) {
    fit <- fit_gbsg(data, time, "dead", c(arm = "drug"), c("age, in years", "grade"))
    expect_equal(unname(coef(fit)), unname(coef(reference)))
  }
  expect_named(coef(fit)[3:4], c("grade=\u00e9lev\u00e9", "grade=high"))
  expect_error(fit_gbsg(data, "notes", "dead", "arm=drug", NULL), "`notes` has the type list")

  gbsg$grade <- factor(gbsg$grade, 3:1)
  expect_named(coef(fit_gbsg(gbsg, covariates = "grade"))[-1], c("grade=2", "grade=1"))
})

test_that("an SPSS file gives the same fit, by codes or by labels", {
  skip_if_not_installed("haven")
  data <- gbsg[c(seq_len(nrow(gbsg)), 1), ]
  data$age[nrow(data)] <- 999
  data$age <- haven::labelled_spss(as.double(data$age), c(unknown = 999), na_values = 999)
  data$status <- haven::labelled(data$status, c(Alive = 0L, Dead = 1L))
  data$hormon <- haven::labelled(data$hormon + 1, c(Tamoxifen = 2, Control = 1))
  data$grade <- haven::labelled(data$grade, c(Well = 1L, Moderate = 2L, Poor = 3L))
  path <- tempfile(fileext = ".sav")
  haven::write_sav(data, path)
  data <- haven::read_sav(path, user_na = TRUE)
  for (treatment in c("hormon=2", "hormon=Tamoxifen")) {
    fit <- fit_gbsg(data, treatment = treatment, covariates = c("age", "grade"))
    expect_equal(unname(coef(fit)), unname(coef(reference)))
  }
  expect_named(coef(fit)[3:4], c("grade=Moderate", "grade=Poor"))
  expect_equal(advise(fit, data[1:5, ])$index, advise(reference, gbsg[1:5, ])$index)
})

test_that("the program's warnings and errors are R's", {
  new <- data.frame(age = c(NA, 50), grade = 2)
  expect_match(capture_warnings(advice <- predict(reference, new)), "no advice", all = FALSE)
  expect_identical(is.na(advice$treat), c(TRUE, FALSE))
  expect_error(fit_gbsg(time = "rfstme"), "^data: there is no column `rfstme`; did you mean")
  expect_error(fit_gbsg(time = gbsg$rfstime), "give its name")
  expect_equal(fit_gbsg(horizon = stats::quantile(1:3 * 500, 0.5))$details$horizon, 1000)
})

test_that("the other fits take their own options", {
  shape <- fit_ushape(gbsg, "rfstime", "status", "age", ~nodes, resamples = 0, at = c(nodes = 2))
  expect_equal(shape$details$at$nodes, 2)
  expect_error(predict(shape), "no predictions")

  design <- list(
    family = "cure", n = 400, covariates = list(z = ~ bernoulli(0.5)), incidence = ~ 0.5 + z,
    latency = ~z, origin = ~ uniform(0, 3), gap = 0.5, follow_up = 20
  )
  data <- draw_sample(list(design = design))
  ends <- function(name) paste0(name, c("_left", "_right"))
  cure <- fit_cure(data, ends("origin"), ends("event"), "z")
  cured <- stats::plogis(-cumsum(coef(cure)[c("incidence:intercept", "incidence:z")]))
  expect_equal(predict(cure, data.frame(z = 0:1))$estimate, unname(cured))
  expect_named(coef(fit_cure(data, ends("origin"), ends("event"), "z", cure = FALSE)), "latency:z")
})

test_that("a formula has the terms of R's model matrix, or is refused", {
  gbsg$grade <- factor(gbsg$grade)
  formula <- ~ age + age:(size > 20) + I(nodes + 1):I(age^2) + I(er + pgr) + age:(grade == 3)
  columns <- with(gbsg, data.frame(
    a = age, b = er + pgr, c = age * (size > 20), d = (nodes + 1) * age^2, e = age * (grade == 3)
  ))
  expect_equal(
    unname(coef(fit_gbsg(gbsg, covariates = formula))),
    unname(coef(fit_gbsg(cbind(gbsg, columns), covariates = names(columns))))
  )
  expect_equal(coef(fit_gbsg(covariates = ~ age + as.factor(grade))), coef(reference))
  expect_error(fit_gbsg(covariates = ~ age + offset(size)), "offset")
  expect_error(fit_gbsg(covariates = ~ age - 1), "the intercept")
  few <- gbsg[c("rfstime", "age", "status", "grade", "hormon")]
  expect_equal(coef(fit_gbsg(few, covariates = ~.)), coef(reference))
  by_formula <- fit_gbsg(few, Surv(rfstime, status) ~ ., NULL, covariates = NULL)
  expect_equal(coef(by_formula), coef(reference))
})

test_that("a factor's levels are never merged", {
  for (levels in list(c("Aa", "aa", "B"), c("1.1", "1.10", "2"))) {
    gbsg$grade <- factor(gbsg$grade, labels = levels)
    expect_error(fit_gbsg(gbsg, covariates = "grade"), "would be read as one")
  }
})

test_that("new rows are read in the fit's units, and with its codes for missing values", {
  gbsg$age[1:3] <- 999
  gbsg$wait <- as.difftime(gbsg$size, units = "weeks")
  fit <- function(data, ...) fit_gbsg(data, covariates = ~ age + wait, ...)
  expect_error(fit(gbsg), "looks like a code")
  expect_match(capture_warnings(fit(gbsg, as_is = TRUE)), "looks like a code", all = FALSE)
  rule <- fit(rbind(gbsg, gbsg), missing = c(age = 999), distinct = TRUE)
  expect_equal(coef(rule), coef(fit(gbsg[-(1:3), ])))
  new <- gbsg[3:5, ]
  units(new$wait) <- "days"
  index <- cbind(1, c(NA, gbsg$age[4:5]), gbsg$size[3:5]) %*% coef(rule)
  expect_equal(advise(rule, new)$index, as.vector(index))
})

test_that("fit_method gives coxph's coefficients for the same formula", {
  data <- transform(survival::gbsg, grade = factor(grade, labels = c("low", "mid", "high")))
  terms <- ~ hormon * grade + splines::ns(age, df = 3) + meno:factor(size > 20)
  ours <- fit_method("cox", data, "rfstime", "status", terms)
  theirs <- survival::coxph(update(terms, survival::Surv(rfstime, status) ~ .), data)
  expect_equal(sort(unname(coef(ours))), sort(unname(coef(theirs))), tolerance = 1e-6)
  expect_equal(confint(ours)["log_hr:hormon", ], confint(theirs)["hormon", ], tolerance = 1e-6)

  curves <- fit_method("kaplan-meier", data, "rfstime", "status", treatment = "hormon")
  expect_true("rmst_difference" %in% curves$estimates$name)
  expect_output(print(curves), "Median time")
  expect_error(fit_method("coxx", data), "did you mean `cox`")
})

test_that("a factor of three arms gives one rule, in the order of its levels", {
  deaths <- subset(survival::colon, etype == 2)
  fit <- fit_gbsg(deaths, "time", "status", "rx", c("age", "sex"))
  expect_equal(unlist(fit$details$arms), c("Obs", "Lev", "Lev+5FU"))
  expect_true("Lev+5FU vs Obs: age" %in% names(coef(fit)))
  advice <- advise(fit, deaths)
  counts <- table(factor(advice$recommended, levels(deaths$rx)))
  expect_equal(as.vector(counts), unlist(fit$details$recommended))
  expect_equal(names(which.max(counts)), "Lev+5FU")
})
