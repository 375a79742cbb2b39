patients <- data.frame(
  age = 40 + sqrt(1:60) * 5,
  risk = factor(rep(c("low", "mid", "high"), 20), c("low", "mid", "high"))
)

test_that("a data frame is a cohort, whose factors keep their levels", {
  design <- list(
    family = "trial", n = 100, cohort = patients, baseline = ~ exponential(1),
    effect = ~ 0.5 * (risk == "high")
  )
  mine <- function(data) {
    c(in_order = identical(levels(data$risk), c("low", "mid", "high")) + 0)
  }
  run <- function(out) {
    methods <- list("cox", mine = mine)
    run_study(list(design = design), methods, reps = 2, out = out, quiet = TRUE)
  }
  out <- new_folder()
  rows <- run(out)$replications
  expect_equal(rows$truth[rows$estimand == "log_hr:risk=high"], c(0.5, 0.5))
  expect_equal(rows$estimate[rows$estimand == "in_order"], c(1, 1))
  expect_equal(run(out)$computed, 0)
  manifest <- readLines(file.path(out, "study.json"))
  expect_false(any(grepl("47.071", manifest, fixed = TRUE)))
  sample <- draw_sample(list(design = design))
  expect_true(all(do.call(paste, sample[c("age", "risk")]) %in%
                    do.call(paste, patients)))
})

test_that("a rule and a U shape are studied on a data frame", {
  cohort <- list(file = patients, columns = c("age", "risk"))
  estimands <- function(method, ...) {
    config <- list(design = list(n = 200, cohort = cohort, ...))
    study <- run_study(config, method, 2, new_folder(), quiet = TRUE)
    rows <- study$replications
    rows$estimand[!is.na(rows$estimate)]
  }
  rule <- estimands(
    "q-learning",
    family = "itr", contrast = ~ (age - 65) / 10 + (risk == "high")
  )
  expect_true(all(c("age", "risk=mid", "risk=high") %in% rule))
  shape <- estimands(
    "mce",
    family = "ushape", biomarker = "age", shared = "risk",
    index = ~ max(65 - age, age - 65) / 4 + (risk == "high")
  )
  expect_true("critical_point" %in% shape)
})

test_that("a data frame as covariates is refused, with a pointer to cohort", {
  design <- list(family = "itr", n = 50, covariates = patients, contrast = ~age)
  expect_error(draw_sample(list(design = design)), "give it as `cohort`")
})

test_that("a study that solves for n has the solved table", {
  config <- list(
    design = list(
      family = "trial", baseline = ~ exponential(1), effect = ~ -treatment
    ),
    solve = list(n = list(
      measure = "power", target = 0.8, between = c(10, 100), tolerance = 0.2
    ))
  )
  solved <- run_study(config, "log-rank", 2, new_folder(), quiet = TRUE)$solved
  expect_equal(solved$parameter, "n")
  # Schoenfeld's formula gives 31, and Freedman's 37.
  expect_true(solved$value > 25 && solved$value < 47)
})
