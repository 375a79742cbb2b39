# R's usual generics for a fit.

predict.survlab_fit <- function(object, newdata = NULL, type = NULL,
                                times = NULL, ...) {
  rows <- with_computed(in_units_of(object$data, newdata), object$recipes)
  table <- bridge(
    "predict",
    model = object$model,
    data = if (is.null(newdata) || object$refits) as_table(object$data),
    newdata = as_table(rows), type = type, times = I(as.double(times)),
    options = as_options(...)
  )$predictions
  if (is.null(type)) {
    table
  } else if (is.null(times)) {
    table[[type]]
  } else {
    as.matrix(table[names(table) != "row"])
  }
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

vcov.survlab_fit <- function(object, ...) {
  covariance <- object$details[["covariance"]]
  if (is.null(covariance)) {
    refuse("this fit has no covariance matrix; tidy() gives its standard errors")
  }
  names <- coefficients_of(object)$name
  matrix(as.double(covariance), length(names), dimnames = list(names, names))
}

nobs.survlab_fit <- function(object, ...) {
  object$details$rows$used
}

confint.survlab_fit <- function(object, parm, level = 0.95, ...) {
  rows <- coefficients_of(object)
  if (!missing(parm)) {
    at <- stats::setNames(seq_len(nrow(rows)), rows$name)[parm]
    if (anyNA(at)) {
      refuse("`parm` must be among ", paste0("`", rows$name, "`", collapse = ", "))
    }
    rows <- rows[at, ]
  }
  rows <- at_level(rows, level)
  percents <- format(50 * c(1 - level, 1 + level), trim = TRUE, digits = 3)
  matrix(c(rows$lower, rows$upper), ncol = 2, dimnames = list(rows$name, paste(percents, "%")))
}

at_level <- function(rows, level) {
  if (!identical(level, 0.95)) {
    numbers <- rows[c("name", "estimate", "se", "lower", "upper")]
    ends <- bridge("intervals", rows = numbers, level = level)
    rows[c("lower", "upper")] <- lapply(ends[c("lower", "upper")], as.double)
  }
  rows
}

update.survlab_fit <- function(object, formula, ..., evaluate = TRUE) {
  call <- object$call
  if (!missing(formula)) {
    old <- object$formula
    if (is_model_formula(old)) {
      call$formula <- stats::update(old, formula)
    } else if (inherits(old, "formula")) {
      call$covariates <- stats::update(old, formula[c(1, length(formula))])
    } else {
      refuse("this fit has no formula to update; give it `covariates =`")
    }
  }
  changes <- match.call(expand.dots = FALSE)$...
  if (length(changes) > sum(nzchar(names(changes)))) {
    refuse("each further argument needs a name")
  }
  call <- as.list(call)
  call[names(changes)] <- changes
  call <- as.call(Filter(Negate(is.null), call))
  if (evaluate) eval(call, parent.frame()) else call
}

summary.survlab_fit <- function(object, ...) {
  object
}

# The arguments have the names that broom gives them.
# nolint start: object_name_linter.
tidy.survlab_fit <- function(x, conf.int = FALSE, conf.level = 0.95,
                             exponentiate = FALSE, ...) {
  # nolint end
  rows <- coefficients_of(x)
  if (conf.int) rows <- at_level(rows, conf.level)
  shown <- if (exponentiate) exp else identity
  # An estimate with no null value, such as one arm's survival, has no test.
  z <- ifelse(is.na(rows$p_value), NA_real_, rows$estimate / rows$se)
  table <- data.frame(
    term = rows$name, estimate = shown(rows$estimate), std.error = rows$se,
    statistic = z, p.value = rows$p_value, conf.low = shown(rows$lower),
    conf.high = shown(rows$upper)
  )
  if (conf.int) table else table[!startsWith(names(table), "conf.")]
}

glance.survlab_fit <- function(x, ...) {
  counts <- x$details$rows
  test <- x$estimates[x$estimates$name == "no_effect", ]
  columns <- c(
    list(method = x$details$fit, nobs = counts$used),
    list(dropped = counts$read - counts$used),
    counts[!names(counts) %in% c("read", "used", "dropped")],
    list(horizon = x$details[["horizon"]]),
    list(statistic = test$estimate, p.value = test$p_value)
  )
  list2DF(columns[lengths(columns) == 1])
}
