# The columns that R computes for a formula, where the program has no
# counterpart of a variable. Each is kept as a recipe, which new rows repeat.

# What the formulas of one fit share. `data` is NULL for a table in a file.
new_scope <- function(data, options, env = globalenv()) {
  list2env(list(
    data = if (is.data.frame(data)) data, options = options, recipes = list(),
    columns = list(), complete = TRUE, env = env
  ))
}

# The name under which a variable's columns go. Backticks do not nest.
label_of <- function(code) {
  gsub("`", "", code_text(code), fixed = TRUE)
}

# Adds the columns `names`, which are the `value` of `code` or, for a factor
# with a `basis`, the rows of that matrix. Gives their names.
add_recipe <- function(scope, code, value, names, basis = NULL) {
  refuse_changed_data(scope, code)
  scope$recipes[[length(scope$recipes) + 1]] <- list(
    code = stats::makepredictcall(value, code), env = scope$env, names = names,
    basis = basis
  )
  names
}

# The program would change the columns after R had computed from them.
refuse_changed_data <- function(scope, code) {
  options <- scope$options
  words <- function(text) unlist(strsplit(paste(text), "[^[:alnum:]._]+"))
  uses <- function(text) any(all.vars(code) %in% words(c(names(text), text)))
  imputed <- options[["impute"]]
  if (is.list(imputed)) imputed <- imputed[["columns"]]
  clashes <- c(
    missing = !is.null(options[["missing"]]),
    impute = uses(unlist(imputed)),
    standardise = isTRUE(options[["standardise"]]) &&
      uses(c("treatment", options[["treatment"]]))
  )
  if (any(clashes)) {
    refuse(
      "R computes `", label_of(code), "` before `", names(which(clashes))[1],
      " =` takes effect; use a plain column, arithmetic, factor(), ns(x, df) ",
      "or poly(x, degree)"
    )
  }
}

# `data` with the columns of `recipes`.
with_computed <- function(data, recipes) {
  if (length(recipes) == 0 || is.null(data)) {
    return(data)
  }
  if (!is.data.frame(data)) {
    refuse("this fit's formula is computed in R, so it needs a data frame")
  }
  columns <- do.call(c, lapply(recipes, recipe_columns, data))
  with_columns(data, columns)
}

with_columns <- function(data, columns) {
  all <- stats::setNames(as.list(data), utf8(names(data)))
  all[names(columns)] <- columns
  list2DF(all, nrow(data))
}

recipe_columns <- function(recipe, data) {
  value <- as_variable(evaluate(recipe$code, data, recipe$env))
  if (NROW(value) != nrow(data)) {
    refuse("`", label_of(recipe$code), "` does not have a value for each row")
  }
  if (!is.null(recipe$basis)) {
    at <- match(as.character(value), rownames(recipe$basis))
    if (any(is.na(at) & !is.na(value))) {
      refuse("`", label_of(recipe$code), "` has a level that the fit lacked")
    }
    value <- recipe$basis[at, , drop = FALSE]
  }
  columns <- if (is.matrix(value)) {
    lapply(seq_len(ncol(value)), function(at) unname(value[, at]))
  } else {
    list(value)
  }
  stats::setNames(columns, recipe$names)
}

# A value as a model matrix takes it: text is a factor, and a date is a number.
as_variable <- function(value) {
  if (is.character(value)) {
    factor(value)
  } else if (is.factor(value) || is.matrix(value)) {
    value
  } else if (inherits(value, "POSIXt")) {
    as.numeric(value)
  } else {
    as.vector(unclass(value))
  }
}
