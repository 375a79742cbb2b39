trial <- list(
  family = "trial", n = 40, baseline = ~ exponential(1), covariates = list(x = ~ normal(0, 1))
)

command <- function(...) {
  processx::run(survlab:::find_program(), c(...))$stdout
}

new_folder <- function() {
  folder <- tempfile()
  dir.create(folder)
  folder
}

# Starts a new R process on `code`, in `folder`.
start_session <- function(code, folder) {
  writeLines(c("library(survlab)", code), file.path(folder, "session.R"))
  processx::process$new(
    file.path(R.home("bin"), "Rscript"), "session.R",
    wd = folder, stdout = "|", stderr = "2>&1", env = c("current", R_TESTS = "")
  )
}

# Runs `code`, which defines `mine`, and then a study of it, in a new process.
# Gives the number of fits computed and the first estimate.
in_session <- function(code, folder) {
  process <- start_session(c(
    code,
    paste("design <-", deparse1(trial)),
    "study <- run_study(list(design = design), list(mine = mine), reps = 2, threads = 1)",
    "rows <- study$replications",
    "if (any(rows$status != 'ok')) stop(rows$message[1])",
    "cat(study$computed, rows$estimate[rows$estimand == 'a'][1], '\\n')"
  ), folder)
  printed <- process$read_all_output_lines()
  process$wait()
  if (process$get_exit_status() != 0) stop(paste(printed, collapse = "\n"))
  scan(text = printed[length(printed)], quiet = TRUE)
}

# The digest of the value of `code`, as it is tracked for a variable.
digest_of <- function(code, keep = FALSE) {
  env <- new.env(parent = globalenv())
  value <- eval(parse(text = code, keep.source = keep), env)
  survlab:::inspect_value(value, scopes = list(env))$digest
}
