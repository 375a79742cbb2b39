run_study <- function(config, methods = NULL, reps = NULL, out = NULL, ...,
                      quiet = FALSE) {
  options <- as_options(reps = reps, out = out, ...)
  reply <- on_study("run_study", config, methods, options, quiet)
  study <- list2env(reply[names(reply) != "parquet"], parent = emptyenv())
  study$call <- match.call()
  study$given <- list(
    config = config, methods = methods, seed = options[["seed"]],
    resamples = options[["resamples"]]
  )
  delay_replications(study, reply$parquet)
  structure(study, class = c("survlab_study", "survlab_summary", "survlab_result"))
}

check_study <- function(config, methods = NULL, ..., scenario = 1) {
  options <- as_options(scenario = scenario, ...)
  as_report(on_study("check_study", config, methods, options, quiet = FALSE))
}

# A reply that only has tables and words.
as_report <- function(reply) {
  is_table <- vapply(reply, is.data.frame, TRUE)
  report <- c(reply[c("text", "markdown")], list(tables = reply[is_table]))
  structure(report, class = "survlab_result")
}

draw_sample <- function(config, scenario = 1, rep = 1, ...) {
  options <- as_options(scenario = scenario, rep = rep, ...)
  on_study("draw_sample", config, NULL, options, quiet = FALSE)$sample
}

summarise_results <- function(data, estimate, rep, ..., out = NULL) {
  options <- as_options(estimate = estimate, rep = rep, out = out, ...)
  reply <- bridge("summarise", data = as_table(data), options = options, quiet = TRUE)
  structure(c(reply, call = match.call()), class = c("survlab_summary", "survlab_result"))
}

on_study <- function(call, config, methods, options, quiet) {
  bridge(
    call,
    config = if (is.character(config)) path.expand(config) else config,
    methods = methods,
    loader = system.file("survlab_session.R", package = "survlab"),
    options = options,
    quiet = quiet
  )
}

# The study keeps the file's bytes, since a later run may replace the file.
delay_replications <- function(study, parquet) {
  force(parquet)
  delayedAssign("replications", bridge("unpack", file = parquet)$table, assign.env = study)
}

summary.survlab_summary <- function(object, ...) {
  object$summary
}

tidy.survlab_summary <- function(x, ...) {
  x$summary
}

glance.survlab_summary <- function(x, ...) {
  count <- function(column) length(unique(x$summary[[column]]))
  list2DF(c(
    list(scenarios = count("scenario"), methods = count("method")),
    list(estimands = count("estimand")),
    if (is.environment(x)) mget(c("computed", "reused"), x)
  ))
}
