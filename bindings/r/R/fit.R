fit_method <- function(method, data, time = NULL, event = NULL,
                       covariates = NULL, ..., strata = NULL, formula = NULL) {
  named <- list(
    data = data, time = time, event = event, covariates = covariates,
    strata = strata, formula = formula
  )
  fit(method, match.call(), named, c("covariates", "strata"), ...)
}

fit_itr <- function(data, time = NULL, event = NULL, treatment,
                    covariates = NULL, ..., confounders = NULL,
                    formula = NULL) {
  named <- list(
    data = data, time = time, event = event, treatment = treatment,
    covariates = covariates, confounders = confounders, formula = formula
  )
  fit("itr", match.call(), named, c("covariates", "confounders"), ...)
}

fit_ushape <- function(data, time = NULL, event = NULL, biomarker,
                       covariates = NULL, ..., left = NULL, right = NULL,
                       formula = NULL) {
  named <- list(
    data = data, time = time, event = event, biomarker = biomarker,
    covariates = covariates, left = left, right = right, formula = formula
  )
  fit("ushape", match.call(), named, c("covariates", "left", "right"), ...)
}

fit_cure <- function(data, origin, event, covariates = NULL, ...,
                     incidence = NULL, latency = NULL, patterns = NULL) {
  named <- list(
    data = data, origin = origin, event = event, covariates = covariates,
    incidence = incidence, latency = latency, patterns = patterns
  )
  lists <- c("covariates", "incidence", "latency")
  fit("cure", match.call(), named, lists, ...)
}

# `.lists` says which of the `.named` arguments hold terms. The dots keep an
# option such as `k` from matching these parameters.
fit <- function(.kind, .call, .named, .lists, ...) {
  given <- with_formula_by_name(list(call = .call, named = .named))
  data <- given$named$data
  formula <- given$named$formula
  options <- given$named[!names(given$named) %in% c("data", "formula")]
  options <- Filter(Negate(is.null), c(options, further_arguments(data, ...)))
  scope <- new_scope(data, options, parent.frame(2))
  read_row_arguments(scope)

  roles <- c("time", "event", "origin", "treatment", "biomarker")
  taken <- columns_in(options[intersect(roles, names(options))])
  taken <- c(taken, names(scope$columns))
  formula <- without_dot(formula, scope$data, taken)
  model <- if (!is.null(formula)) model_formula(formula, scope)
  lists <- lapply(options[.lists], without_dot, scope$data, taken)
  for (name in intersect(.lists, names(options))) {
    scope$options[[name]] <- as_terms(lists[[name]], scope)
  }
  options <- scope$options
  options$patterns <- as_table(with_computed(options[["patterns"]], scope$recipes))
  data <- with_computed(data, scope$recipes)
  if (length(scope$columns) > 0) data <- with_columns(data, scope$columns)

  reply <- bridge(
    "fit",
    fit = .kind, data = as_table(data), formula = model,
    options = do.call(as_options, options, quote = TRUE)
  )
  kept <- list(
    data = data, recipes = scope$recipes, call = given$call,
    formula = if (is.null(formula)) lists$covariates else formula
  )
  structure(c(reply, kept), class = c("survlab_fit", "survlab_result"))
}

# A model formula may follow the data or, as in coxph(), come before them.
with_formula_by_name <- function(given) {
  move <- function(from, to) {
    if (!is.null(given$named[[to]])) refuse("`", to, "` is given twice")
    given$named[c(from, to)] <<- list(NULL, given$named[[from]])
    names(given$call)[names(given$call) == from] <<- to
  }
  if (is_model_formula(given$named$data)) {
    move("data", "formula")
    move("time", "data")
  } else if (is_model_formula(given$named[["time"]])) {
    move("time", "formula")
  }
  formula <- given$named$formula
  if (!is.null(formula) && !is_model_formula(formula)) {
    refuse("`formula` must be like Surv(time, status) ~ age")
  }
  given
}

# The further arguments. One that mentions a column, and has no value where it was
# written, stays code: `weights = 1 / p` then uses the column `p`.
further_arguments <- function(.data, ...) {
  codes <- eval(substitute(alist(...)))
  if (length(codes) > sum(nzchar(names(codes)))) {
    refuse("each further argument needs a name")
  }
  value <- function(at) {
    # As in coxph(), a column hides a variable of its name in `subset`.
    if (names(codes)[at] == "subset" && !is.null(codes[[at]])) {
      return(codes[[at]])
    }
    if (!any(name_text(all.vars(codes[[at]])) %in% utf8(names(.data)))) {
      return(...elt(at))
    }
    own <- tryCatch(...elt(at), error = function(error) codes[[at]])
    if (is.function(own)) codes[[at]] else own
  }
  stats::setNames(lapply(seq_along(codes), value), names(codes))
}
