replay <- function(study, method = NULL, scenario = NULL, rep = NULL, ...,
                   methods = NULL, fun = NULL) {
  given <- list(config = study, methods = methods)
  options <- list(method = method, scenario = scenario, rep = rep)
  if (inherits(study, "survlab_study")) {
    given <- study$given
    if (!is.null(methods)) given$methods <- methods
    if (is.null(rep)) options <- first_failure(study, method, scenario)
    options <- c(options, given[c("seed", "resamples")], out = study$out)
  }
  more <- Filter(Negate(is.null), as_options(...))
  options[names(more)] <- more
  reply <- on_study("replay", given$config, given$methods, options, FALSE)
  if (is.null(reply$calls)) {
    return(as_report(reply))
  }
  if (is.null(fun) && is.null(reply$position)) {
    home <- setwd(dirname(reply$file))
    on.exit(setwd(home))
    fun <- function_in(basename(reply$file), reply[["function"]])
  } else if (is.null(fun)) {
    fun <- functions_in(given)[[reply$position + 1]]
  }
  calls <- reply$calls
  table <- function(name) with_levels(reply[[name]], reply$levels)
  values <- vector("list", nrow(calls))
  for (look in seq_along(values)) {
    at_look <- if (nrow(calls) > 1) paste(", look", look)
    message("Calling ", reply$title, at_look, ".")
    offered <- c(values_at(calls$offered, look), newdata = list(table(calls$newdata[look])))
    values[look] <- list(call_with_seed(
      fun, table(calls$data[look]), as.double(calls$seed[look]), offered,
      values_at(calls$arguments, look)
    ))
  }
  if (length(values) == 1) values[[1]] else values
}

# The first fit that failed whole or, without one, the first that lost an estimate.
first_failure <- function(study, method, scenario) {
  rows <- study$replications
  if (is.numeric(scenario) && is.null(names(scenario))) {
    scenario <- unique(rows$scenario)[scenario]
  }
  levels <- if (is.null(names(scenario))) list(scenario = scenario) else as.list(scenario)
  wanted <- Filter(Negate(is.null), c(levels, method = method))
  for (name in names(wanted)) {
    if (!any(rows[[name]] %in% wanted[[name]])) {
      refuse("the study has no fit with that `", name, "`")
    }
    rows <- rows[rows[[name]] %in% wanted[[name]], ]
  }
  fits <- paste(rows$scenario, rows$rep, rows$method)
  has_failed <- rows$status == "failed"
  at <- c(which(!fits %in% fits[!has_failed]), which(has_failed))[1]
  if (is.na(at)) {
    refuse("no such fit failed; choose a replication with `rep =`")
  }
  as.list(rows[at, c("method", "scenario", "rep")])
}

# The functions in nested lists, in the order in which they are sent.
functions_in <- function(value) {
  if (is.function(value)) {
    list(value)
  } else if (is.list(value)) {
    do.call(c, unname(lapply(value, functions_in)))
  }
}

function_in <- function(file, name) {
  defined <- new.env(parent = globalenv())
  restore <- random_state_restorer()
  on.exit(restore())
  set.seed(0)
  source(file, defined, keep.source = TRUE)
  if (!is.function(defined[[name]])) {
    refuse(file, " has no function `", name, "`")
  }
  defined[[name]]
}

with_levels <- function(data, levels) {
  for (name in intersect(names(levels), names(data))) {
    data[[name]] <- factor(levels[[name]][data[[name]]], levels[[name]])
  }
  data
}

# A worker gets every number as a double.
values_at <- function(table, row) {
  value <- function(column) if (is.integer(column)) as.double(column[row]) else column[row]
  lapply(table, value)
}
