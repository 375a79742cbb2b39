fit_itr <- function(data, time, event, treatment, covariates = NULL, ...) {
  fit("itr", data, as_options(
    time = time, event = event, treatment = treatment,
    covariates = as_terms(covariates), ...
  ))
}

fit_ushape <- function(data, time, event, biomarker, covariates = NULL, ...,
                       left = NULL, right = NULL) {
  fit("ushape", data, as_options(
    time = time, event = event, biomarker = biomarker,
    covariates = as_terms(covariates), left = as_terms(left), right = as_terms(right), ...
  ))
}

fit_cure <- function(data, origin, event, covariates = NULL, ...,
                     incidence = NULL, latency = NULL, patterns = NULL) {
  fit("cure", data, as_options(
    origin = origin, event = event, covariates = as_terms(covariates),
    incidence = as_terms(incidence), latency = as_terms(latency),
    patterns = as_table(patterns), ...
  ))
}

fit <- function(kind, data, options) {
  reply <- bridge("fit", fit = kind, data = as_table(data), options = options)
  structure(c(reply, list(data = data)), class = c("survlab_fit", "survlab_result"))
}

# In the program's formulas a product is written with `*`, and needs no I().
as_terms <- function(terms) {
  if (!inherits(terms, "formula")) {
    return(terms)
  }
  if (length(terms) != 2) {
    refuse("a formula of covariates has no left side, as in ~ age + size")
  }
  labels <- attr(stats::terms(terms, keep.order = TRUE), "term.labels")
  lapply(labels, function(label) {
    code <- str2lang(label)
    if (is.call(code) && identical(code[[1]], quote(I))) code <- code[[2]]
    do.call(substitute, list(code, list(":" = quote(`*`))))
  })
}

predict.survlab_fit <- function(object, newdata = NULL, ...) {
  bridge(
    "predict",
    model = object$model,
    data = if (is.null(newdata) || object$refits) as_table(object$data),
    newdata = as_table(newdata),
    options = as_options(id = NULL, ...)
  )$predictions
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
