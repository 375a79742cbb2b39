fit_itr <- function(data, time, event, treatment, covariates = NULL, ...,
                    confounders = NULL) {
  fit("itr", data, as_options(
    time = time, event = event, treatment = treatment,
    covariates = as_terms(covariates, data),
    confounders = as_terms(confounders, data), ...
  ))
}

fit_ushape <- function(data, time, event, biomarker, covariates = NULL, ...,
                       left = NULL, right = NULL) {
  fit("ushape", data, as_options(
    time = time, event = event, biomarker = biomarker,
    covariates = as_terms(covariates, data),
    left = as_terms(left, data), right = as_terms(right, data), ...
  ))
}

fit_cure <- function(data, origin, event, covariates = NULL, ...,
                     incidence = NULL, latency = NULL, patterns = NULL) {
  fit("cure", data, as_options(
    origin = origin, event = event, covariates = as_terms(covariates, data),
    incidence = as_terms(incidence, data), latency = as_terms(latency, data),
    patterns = as_table(patterns), ...
  ))
}

fit_method <- function(method, data, time = NULL, event = NULL, covariates = NULL, ...,
                       strata = NULL) {
  fit(method, data, as_options(
    time = time, event = event, covariates = as_terms(covariates, data),
    strata = as_terms(strata, data), ...
  ))
}

fit <- function(kind, data, options) {
  reply <- bridge("fit", fit = kind, data = as_table(data), options = options)
  structure(c(reply, list(data = data)), class = c("survlab_fit", "survlab_result"))
}

predict.survlab_fit <- function(object, newdata = NULL, ...) {
  bridge(
    "predict",
    model = object$model,
    data = if (is.null(newdata) || object$refits) as_table(object$data),
    newdata = as_table(in_units_of(object$data, newdata)),
    options = as_options(id = NULL, ...)
  )$predictions
}

# R chooses the units of a difference of times by its size.
in_units_of <- function(data, newdata) {
  for (name in intersect(names(data), names(newdata))) {
    if (inherits(data[[name]], "difftime") && inherits(newdata[[name]], "difftime")) {
      units(newdata[[name]]) <- units(data[[name]])
    }
  }
  newdata
}

coefficients_of <- function(fit) {
  if (is.null(fit$coefficients)) fit$estimates else fit$coefficients
}

coef.survlab_fit <- function(object, ...) {
  rows <- coefficients_of(object)
  stats::setNames(rows$estimate, rows$name)
}

confint.survlab_fit <- function(object, parm, level = 0.95, ...) {
  if (!isTRUE(level == 0.95)) {
    refuse("survlab's intervals are at the level 0.95")
  }
  rows <- coefficients_of(object)
  ends <- cbind("2.5 %" = rows$lower, "97.5 %" = rows$upper)
  rownames(ends) <- rows$name
  if (missing(parm)) ends else ends[parm, , drop = FALSE]
}

summary.survlab_fit <- function(object, ...) {
  object
}
