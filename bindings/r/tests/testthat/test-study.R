test_that("a list and a file are the same study, and share their fits", {
  folder <- new_folder()
  path <- file.path(folder, "same.toml")
  writeLines(c(
    "[design]", "family = 'itr'", "parameters = { b = [0.1, 1] }", "n = [100, 200]",
    "covariates = { z = 'normal(0, 1)', 'a b' = 'normal(z, 1)' }", "contrast = 'b*`a b`'",
    "[methods.q-learning]"
  ), path)
  config <- list(
    design = list(
      family = "itr", parameters = list(b = c(0.1, 1)), n = c(1e2, 2e2),
      covariates = c(z = "normal(0, 1)", "a b" = "normal(z, 1)"), contrast = ~ b * `a b`
    ),
    methods = "q-learning"
  )
  out <- file.path(folder, "out")
  printed <- command("run", path, "--reps", 3, "--out", out)
  config$title <- "same"
  study <- run_study(config, reps = 3, out = out, quiet = TRUE)
  expect_equal(c(study$computed, study$reused), c(0, 12))
  expect_identical(head(capture.output(study), -2), head(strsplit(printed, "\n")[[1]], -1))
  expect_type(study$replications$rep, "integer")
  expect_type(study$summary$oracle, "logical")

  csv <- file.path(folder, "sample.csv")
  command("replay", path, "--scenario", 2, "--rep", 3, "--data", csv)
  config$methods <- NULL
  sample <- draw_sample(config, list(b = 0.1, n = 200), 3)
  expect_equal(sample, utils::read.csv(csv, check.names = FALSE))
})

test_that("a function is compared with a built-in method, and plotted", {
  label <- "my \"rule\", \u00e9 = 1"
  rule <- function(data, newdata, sign) list(predictions = sign * (newdata$x1 + newdata$x2))
  own <- list(rule, reference = "dr-logistic", arguments = list(sign = 1))
  methods <- stats::setNames(list("dr-logistic", own), c("", label))
  set.seed(1)
  seed <- .Random.seed
  out <- new_folder()
  study <- run_study("case4", methods, reps = 2, out = out, quiet = TRUE)
  expect_identical(.Random.seed, seed)
  pcd <- study$summary[study$summary$measure == "pcd", ]
  expect_setequal(pcd$method, c("dr-logistic", label))
  expect_false(anyNA(pcd$paired_difference[pcd$method == label]))

  expect_error(plot(study, "none"), "the choices are.*rule-pcd")

  saved <- unserialize(serialize(study, NULL))
  unlink(out, recursive = TRUE)
  expect_equal(max(saved$replications$rep), 2)
})

test_that("a custom design keeps the order of its variables, and may have a generator", {
  shift <- 100
  generate <- function(n, rate) data.frame(x = shift + rate * seq_len(n), u = stats::runif(n))
  config <- list(design = list(
    family = "custom", n = 5, parameters = list(rate = 2), generator = generate,
    variables = list(
      z = ~ x - 100, death = list(hazard = ~ 0.1 * z), b = ~ death <= 5, a = ~ 2 * b
    ),
    observed = c("z", "u", "a", "b")
  ))
  sample <- draw_sample(config, rep = 2)
  expect_equal(sample$z, 2 * 1:5)
  expect_equal(sample$a, 2 * sample$b)
  mine <- function(data) c(u = data$u[1])
  study <- run_study(config, list(mine = mine), 2, new_folder(), quiet = TRUE)
  expect_identical(study$replications$estimate[2], sample$u[1])
})

test_that("mistakes are errors in the program's words", {
  run <- function(...) run_study(..., out = new_folder(), quiet = TRUE)
  misspelt <- list(design = c(trial, censorng = 0.2), methods = "cox")
  expect_error(run(misspelt), "did you mean `censoring`", class = "survlab_error")
  lacking <- list(mine = function(data) loadNamespace("absent"))
  expect_error(run(list(design = trial), lacking), "the function of `mine`: there is no package")
  expect_error(run("absent.toml"), "cannot read absent.toml")
  expect_error(run("starter", sead = 1), "did you mean `seed`")
  expect_error(run("starter", reps = NA), "`reps =`")
  expect_error(run("starter", list(identity)), "a label with a function")
  expect_error(run(list(design = c(trial, n = 5))), "`n` is given twice")
  expect_error(run(list(design = c(trial, censoring = identity))), "cannot be a function")
})

test_that("an interrupt stores the finished fits and returns to the session", {
  folder <- new_folder()
  process <- start_session(c(
    "mine <- function(data) { cat('.', file = 'calls', append = TRUE); Sys.sleep(0.1); c(a = 1) }",
    paste("config <- list(design =", deparse1(trial), ")"),
    "run <- function(reps) run_study(config, list(mine = mine), reps, threads = 1)",
    "tryCatch(run(1000), interrupt = function(it) cat('back\\n'))",
    "cat('reused', run(2)$reused, '\\n')"
  ), folder)
  while (process$is_alive() && !isTRUE(file.size(file.path(folder, "calls")) > 5)) {
    Sys.sleep(0.05)
  }
  process$interrupt()
  expect_match(process$read_all_output(), "finished fits are stored.*back.*reused 2")
})
