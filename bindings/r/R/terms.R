# From a model formula to the program's covariates, whose formulas are arithmetic.

as_terms <- function(formula, data) {
  if (!inherits(formula, "formula")) {
    return(formula)
  }
  if (length(formula) != 2 || "." %in% all.vars(formula)) {
    refuse("a formula of covariates names each and has no left side, as in ~ age + size")
  }
  terms <- stats::terms(formula, keep.order = TRUE)
  if (!is.null(attr(terms, "offset")) || attr(terms, "intercept") == 0) {
    refuse("a formula of covariates can have no offset, and cannot remove the intercept")
  }
  # Labels would not do: that of age:(size > 20) has lost its brackets.
  variables <- as.list(attr(terms, "variables"))[-1]
  term <- function(at) as_term(variables[attr(terms, "factors")[, at] > 0], data)
  count <- length(attr(terms, "term.labels"))
  if (count > 0) lapply(seq_len(count), term)
}

as_term <- function(variables, data) {
  variables <- lapply(variables, as_arithmetic)
  if (length(variables) > 1) {
    variables <- lapply(variables, with_factor, data)
  }
  term <- Reduce(function(left, right) call("*", left, right), variables)
  if (is_call(term, "+")) call("(", term) else term
}

# In a product, only factor() tells the program that numbers are categories.
with_factor <- function(code, data) {
  column <- if (is.symbol(code) && is.list(data)) data[[as.character(code)]]
  if (is_categorical(column)) call("factor", code) else code
}

as_arithmetic <- function(code) {
  if (is.call(code) && is_call(code[[1]], "::")) code[[1]] <- code[[1]][[3]]
  if (is_call(code, "as.factor")) code[[1]] <- quote(factor)
  if (is_call(code, "I")) code[[2]] else code
}

is_call <- function(code, name) {
  is.call(code) && identical(code[[1]], as.symbol(name))
}

is_categorical <- function(column) {
  column <- as_text_or_numbers(column)
  labels <- attr(column, "labels", exact = TRUE)
  is.factor(column) || is.character(column) || !is.null(labels) && all(column %in% c(labels, NA))
}
