# From the right side of a model formula to the program's terms, which are
# arithmetic. Their columns are those of R's model matrix.

unsupported_terms <- c(
  "offset", "tt", "pspline", "ridge", "frailty", "frailty.gamma",
  "frailty.gaussian", "frailty.t", "|"
)

# The terms of a one-sided formula. Anything else is the program's to read.
as_terms <- function(formula, scope) {
  if (!inherits(formula, "formula")) {
    return(formula)
  }
  if (length(formula) != 2) {
    refuse("a formula of covariates has no left side, as in ~ age + size")
  }
  side <- right_side(formula, scope)
  if (length(side$roles) > 0) {
    refuse("strata() and cluster() go in a formula with Surv() on its left")
  }
  if (length(side$terms) > 0) side$terms
}

# Gives the `terms` as text, the `roles` that specials name, the `variables`
# of the terms, and the code of the variables that are `left_out` by a minus.
right_side <- function(formula, scope) {
  scope$env <- environment(formula)
  model <- tryCatch(stats::terms(formula), error = function(error) {
    refuse("the formula cannot be read: ", conditionMessage(error))
  })
  if (attr(model, "intercept") == 0) {
    refuse("a formula cannot remove the intercept")
  }
  codes <- as.list(attr(model, "variables"))[-1]
  kinds <- vapply(codes, called, "")
  for (code in codes[kinds %in% unsupported_terms]) {
    refuse("survlab has no counterpart of `", code_text(code), "` in a formula")
  }
  # 1 asks for a factor's contrasts, and 2 for an indicator of every level.
  coding <- matrix(attr(model, "factors"), length(codes))
  is_used <- rowSums(coding) > 0
  is_role <- kinds %in% c("strata", "cluster")
  roles <- special_roles(codes[is_role & is_used], scope)
  is_main <- colSums(coding > 0) == 1
  coding <- coding[, !is_main | colSums(coding[is_role, , drop = FALSE]) == 0, drop = FALSE]
  if (any(coding[kinds == "cluster", ] > 0)) {
    refuse("cluster() cannot be part of an interaction")
  }
  variables <- lapply(codes, new_variable, scope)
  for (variable in variables) {
    scope$complete <- scope$complete & is_known(variable$value)
  }
  list(
    terms = products(variables, coding, scope), roles = roles,
    variables = variables[rowSums(coding) > 0], left_out = codes[!is_used]
  )
}

special_roles <- function(codes, scope) {
  roles <- list()
  for (code in codes) {
    if (!is.null(names(code))) {
      refuse("in `", code_text(code), "`, give only the variables")
    }
    columns <- lapply(as.list(code)[-1], role_column, scope)
    roles[[called(code)]] <- c(roles[[called(code)]], unlist(columns))
  }
  if (length(roles$cluster) > 1) {
    refuse("a formula can have only one cluster()")
  }
  roles
}

is_known <- function(value) {
  if (is.matrix(value)) rowSums(is.na(unclass(value))) == 0 else !is.na(value)
}

new_variable <- function(code, scope) {
  inner <- switch(called(code),
    I = ,
    cluster = code[[2]],
    strata = if (length(code) == 2) call("factor", code[[2]]) else code,
    code
  )
  if (called(inner) == "as.factor") inner[[1]] <- quote(factor)
  if (is.null(scope$data)) {
    return(list(code = inner))
  }
  # poly() refuses missing values, where the program leaves their rows out.
  is_own_polynomial <- called(inner) == "poly" && is_simple_curve(inner, scope)
  value <- evaluate(if (is_own_polynomial) inner[[2]] else inner, scope$data, scope$env)
  if (inherits(value, "coxph.penalty") || NROW(value) != nrow(scope$data)) {
    refuse("`", code_text(code), "` is not a variable with a value for each row")
  }
  list(code = inner, value = value)
}

# The text of each term of `coding`, or of each of its columns if R computes them.
products <- function(variables, coding, scope) {
  emitted <- list()
  for (term in seq_len(ncol(coding))) {
    used <- which(coding[, term] > 0)
    is_full <- coding[used, term] == 2
    expand <- function(is_explicit) {
      parts <- Map(product_parts, variables[used], is_full, is_explicit, list(scope))
      grid <- expand.grid(parts, stringsAsFactors = FALSE)
      lapply(seq_len(nrow(grid)), function(row) unname(unlist(grid[row, ])))
    }
    own <- expand(FALSE)
    is_factor <- mapply(has_own_levels, variables[used], is_full)
    agrees <- function(parts) {
      all(vapply(which(is_factor), has_margin, NA, parts, emitted) != is_full[is_factor])
    }
    # In R's order of columns, an earlier variable varies faster.
    varies <- lengths(lapply(seq_along(used), function(at) unique(lapply(own, `[`, at)))) > 1
    is_in_order <- !any(varies & cumsum(is_factor) < sum(is_factor))
    if (length(used) > 1 && !isTRUE(is_in_order && all(vapply(own, agrees, NA)))) {
      own <- expand(TRUE)
    }
    emitted <- c(emitted, own)
  }
  vapply(emitted, product_text, "")
}

# The program gives a factor its contrasts only if the rest of the product is a
# term. It is NA if that term has backticks, which the program may not match.
has_margin <- function(left_out, parts, terms) {
  bare <- function(parts) sub("^factor\\((.*)\\)$", "\\1", parts)
  rest <- bare(parts[-left_out])
  is_term <- any(vapply(lapply(terms, bare), setequal, TRUE, rest))
  if (is_term && length(rest) > 1 && any(grepl("`", rest))) NA else is_term
}

product_text <- function(parts) {
  outside <- function(part) {
    part <- gsub("`[^`]*`|\"[^\"]*\"", "x", part)
    while (grepl("\\([^()]*\\)", part)) part <- gsub("\\([^()]*\\)", "x", part)
    part
  }
  signs <- if (length(parts) > 1) "[-+/%<>=!&|]" else "[+]"
  is_loose <- grepl(signs, vapply(parts, outside, ""))
  parts[is_loose] <- paste0("(", parts[is_loose], ")")
  if (length(parts) == 1) {
    parts <- sub("^`([^`]*)`$", "\\1", parts)
  }
  paste(parts, collapse = "*")
}

# R takes a logical variable for a factor. Its one contrast is the variable itself.
is_logical <- function(variable) {
  comparisons <- c("==", "!=", "<", "<=", ">", ">=", "&", "|", "!", "is.na")
  code <- variable$code
  while (called(code) == "(") code <- code[[2]]
  is.logical(variable$value) || called(code) %in% comparisons
}

is_factor <- function(variable) {
  value <- variable$value
  labels <- attr(value, "labels", exact = TRUE)
  is_labelled <- is.symbol(variable$code) && !is.null(labels) && all(value %in% c(labels, NA))
  called(variable$code) == "factor" || is.factor(value) || is.character(value) || is_labelled
}

# Whether the program makes the indicators of this variable, as R would.
has_own_levels <- function(variable, is_full) {
  value <- variable$value
  is_usual <- !is.ordered(value) && is.null(attr(value, "contrasts")) &&
    identical(getOption("contrasts")[[1]], "contr.treatment")
  if (is_logical(variable)) is_full else is_factor(variable) && (is_usual || is_full)
}

# The ways in which a variable enters a product: one text that the program
# expands, or the name of each column that R computes.
product_parts <- function(variable, is_full, is_explicit, scope) {
  if (has_own_levels(variable, is_full) && !is_explicit) {
    return(factor_text(variable, scope))
  }
  code <- variable$code
  has_levels <- if (is_logical(variable)) is_full else is_factor(variable)
  if (!has_levels && (is_plain(code, scope$data) || is_own_curve(variable, scope))) {
    if (called(code) %in% c("ns", "poly")) code[[1]] <- as.symbol(called(code))
    return(code_text(code))
  }
  in_backticks(computed_parts(variable, has_levels, is_full, scope))
}

is_plain <- function(code, data) {
  is_arithmetic(code, data) || is.list(column_named(code, data))
}

computed_parts <- function(variable, has_levels, is_full, scope) {
  code <- variable$code
  label <- label_of(code)
  if (is.null(scope$data)) {
    refuse(
      "`", label, "` has R's meaning here only on a data frame; ",
      "in a study or for a file, give the terms as text"
    )
  }
  value <- variable$value
  if (called(code) == "poly") value <- evaluate(code, scope$data, scope$env)
  if (!has_levels) {
    names <- if (NCOL(value) > 1) paste0(label, column_names(value)) else label
    return(add_recipe(scope, code, value, names))
  }
  levels <- if (is.factor(value)) value else factor(as_variable(value))
  basis <- stats::contrasts(levels, contrasts = !is_full)
  rownames(basis) <- levels(levels)
  is_indicator <- all(basis %in% 0:1) && all(column_names(basis) %in% rownames(basis))
  names <- paste0(label, if (is_indicator) "=", utf8(column_names(basis)))
  add_recipe(scope, code, value, names, basis)
}

column_names <- function(matrix) {
  if (is.null(colnames(matrix))) seq_len(ncol(matrix)) else colnames(matrix)
}

factor_text <- function(variable, scope) {
  code <- variable$code
  is_wrapped <- called(code) == "factor" && length(code) == 2
  inner <- if (is_wrapped) code[[2]] else code
  column <- column_named(inner, scope$data)
  if (is.character(column) && !is.object(column)) {
    scope$columns[[name_text(inner)]] <- factor(column)
  }
  name <- if (!is.null(column) || is_arithmetic(inner, scope$data)) {
    code_text(inner)
  } else {
    in_backticks(computed_parts(variable, FALSE, FALSE, scope))
  }
  paste0("factor(", name, ")")
}

# Whether `code` is ns(x, df) or poly(x, degree), with a number for its size.
is_simple_curve <- function(code, scope) {
  size <- c(ns = "df", poly = "degree")[called(code)]
  !is.na(size) && length(code) == 3 && is.numeric(code[[3]]) &&
    all(names(code) %in% c("", size)) && is_arithmetic(code[[2]], scope$data)
}

# R places knots by every known value, and the program by the rows that it uses.
# It also merges knots that coincide.
is_own_curve <- function(variable, scope) {
  code <- variable$code
  if (!is_simple_curve(code, scope)) {
    return(FALSE)
  }
  value <- variable$value
  is_changed <- any(c("missing", "impute") %in% names(scope$options))
  if (is.null(value) || is_changed || called(code) == "poly" && anyNA(value)) {
    return(TRUE)
  }
  knots <- c(attr(value, "knots"), attr(value, "Boundary.knots"))
  all(scope$complete == is_known(value)) && !anyDuplicated(knots)
}
