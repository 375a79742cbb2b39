# From Surv(time, status) ~ ... to the roles of columns and the terms.

is_model_formula <- function(value) {
  inherits(value, "formula") && length(value) == 3
}

# `formula` with a sum in place of any `.`: every column that is neither on its
# left side nor among the `taken`.
without_dot <- function(formula, data, taken) {
  last <- length(formula)
  if (!inherits(formula, "formula") || !"." %in% all.vars(formula[[last]])) {
    return(formula)
  }
  if (is.null(data)) {
    refuse("a formula with `.` needs a data frame")
  }
  left <- if (last == 3) name_text(all.vars(formula[[2]]))
  rest <- setdiff(utf8(names(data)), c(left, taken))
  # The symbol of a name in UTF-8 must be the one that the parser gives it.
  if (!l10n_info()[["UTF-8"]]) Encoding(rest) <- "unknown"
  add <- function(sum, name) call("+", sum, as.symbol(name))
  dot <- call("(", Reduce(add, rest, 1))
  formula[[last]] <- do.call(substitute, list(formula[[last]], list(. = dot)))
  formula
}

# The columns that these arguments mention.
columns_in <- function(arguments) {
  mentioned <- function(value) {
    if (is.language(value)) {
      return(all.vars(value))
    }
    text <- paste(c(names(value), value))
    c(text, sub("=.*", "", text), unlist(strsplit(text, "[^[:alnum:]._]+")))
  }
  name_text(unlist(lapply(arguments, mentioned)))
}

# What the program needs of a two-sided formula.
model_formula <- function(formula, scope) {
  if (is.null(scope$data)) {
    refuse("a formula with Surv() needs a data frame; for a file, name its columns")
  }
  scope$env <- environment(formula)
  roles <- outcome_roles(formula[[2]], scope)
  side <- right_side(formula[-2], scope)
  require_known(side$left_out, scope)
  model <- list(roles = c(roles, side$roles), terms = I(side$terms))
  if (length(side$variables) == 1) {
    model <- c(model, lone_column(side$variables[[1]], scope))
  }
  model
}

# R leaves out a row that lacks any variable of the formula, even one after a minus.
require_known <- function(codes, scope) {
  for (code in codes) {
    if (anyNA(evaluate(code, scope$data, scope$env))) {
      keep_rows(call("!", call("is.na", code)), scope)
    }
  }
}

# Adds the condition `code` to the option `where`.
keep_rows <- function(code, scope) {
  condition <- role_column(code, scope)
  if (is.symbol(code) || !is_arithmetic(code, scope$data)) {
    condition <- in_backticks(condition)
  }
  where <- scope$options[["where"]]
  if (is.language(where)) where <- formula_text(where)
  both <- sprintf("(%s) & (%s)", where, condition)
  scope$options$where <- if (is.null(where)) condition else both
}

# Reads the arguments that coxph() looks up among the columns. Each may be code,
# or have a value for each row.
read_row_arguments <- function(scope) {
  for (name in c("subset", "weights", "cluster", "id", "entry")) {
    given <- scope$options[[name]]
    if (is.atomic(given) && length(given) > 1 && !is.null(scope$data)) {
      own <- add_column(scope, as.symbol(name), given, paste0("(", name, ")"))
      scope$data[[own]] <- given
      given <- as.symbol(own)
    }
    if (!is.language(given) || inherits(given, "formula")) next
    value <- evaluate(given, scope$data, scope$env)
    scope$complete <- scope$complete & is_known(value)
    scope$options[[name]] <- if (name != "subset") role_column(given, scope)
    if (name == "subset") keep_subset(given, value, scope)
  }
}

keep_subset <- function(code, value, scope) {
  if (!is.logical(value)) {
    refuse("`subset` must be true or false for each row")
  }
  scope$complete <- scope$complete & value
  keep_rows(code, scope)
}

# A variable as the arms of a comparison. The second value is the treated arm.
lone_column <- function(variable, scope) {
  code <- variable$code
  if (is.matrix(variable$value)) {
    return(NULL)
  }
  if (called(code) == "factor" && length(code) == 2) code <- code[[2]]
  column <- role_column(code, scope)
  values <- levels(factor(as_variable(variable$value)))
  is_coded <- all(values %in% c(0, 1)) && !is.factor(variable$value) || is_logical(variable)
  arms <- if (length(values) == 2 && !is_coded) {
    name <- if (is.symbol(code)) column else add_column(scope, code, variable$value)
    paste0(name, "=", utf8(values[2]))
  }
  list(column = column, arms = arms)
}

# The column or the formula that gives the program the value of `code`.
role_column <- function(code, scope) {
  if (!is.null(column_named(code, scope$data))) {
    name_text(code)
  } else if (is_arithmetic(code, scope$data)) {
    code_text(code)
  } else {
    add_column(scope, code, evaluate(code, scope$data, scope$env))
  }
}

# Adds a column that predictions do not need, and gives its name.
add_column <- function(scope, code, value, name = label_of(code)) {
  refuse_changed_data(scope, code)
  if (NROW(value) != nrow(scope$data)) {
    refuse("`", label_of(code), "` does not have a value for each row")
  }
  scope$columns[[name]] <- as_variable(value)
  name
}

outcome_roles <- function(code, scope) {
  outcome <- withCallingHandlers(
    evaluate(code, scope$data, scope$env),
    warning = function(warning) {
      # The program counts the rows that are never at risk.
      if (grepl("start time", conditionMessage(warning))) invokeRestart("muffleWarning")
      refuse("in the formula, `", code_text(code), "`: ", conditionMessage(warning))
    }
  )
  if (!inherits(outcome, "Surv")) {
    refuse("the left side of the formula must be a Surv(), as in Surv(time, status)")
  }
  scope$complete <- scope$complete & is_known(outcome)
  cells <- unclass(outcome)
  type <- attr(outcome, "type")
  if (type %in% c("interval", "left")) {
    return(interval_roles(code, cells, type, scope))
  }
  roles <- c(if (ncol(cells) == 3) "entry", "time", "event")
  given <- surv_arguments(code, roles)
  column <- function(at) {
    if (is.null(given)) {
      add_column(scope, code, cells[, at], paste(label_of(code), roles[at]))
    } else {
      role_column(given[[at]], scope)
    }
  }
  times <- lapply(seq_len(length(roles) - 1), column)
  names(times) <- roles[seq_along(times)]
  c(times, event_roles(code, given$event, outcome, scope))
}

# The arguments of a plain call of Surv() by role; NULL for any other outcome.
surv_arguments <- function(code, roles) {
  if (called(code) == "Surv") {
    given <- as.list(match.call(survival::Surv, code))[-1]
    given$type <- NULL
    if (length(given) == length(roles) && is.null(given$origin)) {
      stats::setNames(given, roles)
    }
  }
}

# `status` is the code of Surv()'s own argument, if it is known. With several
# kinds of event, the first is of interest and the others compete.
event_roles <- function(code, status, outcome, scope) {
  causes <- unclass(outcome)[, ncol(outcome)]
  states <- attr(outcome, "states")
  given <- if (!is.null(status)) evaluate(status, scope$data, scope$env)
  if (!is.factor(given) && identical(as.double(unclass(given)), unname(causes))) {
    if (is.null(states)) {
      return(list(event = role_column(status, scope)))
    }
  }
  if (is.symbol(status) && is.null(states)) {
    return(list(event = paste0(role_column(status, scope), "=2")))
  }
  name <- paste(label_of(if (is.null(status)) code else status), "is", c(states, "an event")[1])
  list(
    event = add_column(scope, code, causes == 1, name),
    competing = if (length(states) > 1) add_column(scope, code, causes > 1, "a competing event")
  )[c(TRUE, length(states) > 1)]
}

# Surv() codes a time as 0 if it is censored on the right, 1 if it is exact, 2 if
# it is censored on the left, and 3 if it lies in an interval.
interval_roles <- function(code, cells, type, scope) {
  status <- cells[, ncol(cells)]
  if (type == "left") status <- 2 - status
  first <- cells[, 1]
  ends <- list(
    left = ifelse(status == 2, NA, first),
    right = ifelse(status == 0, NA, ifelse(status == 3, cells[, 2], first))
  )
  names <- paste("the", names(ends), "end")
  Map(function(end, name) add_column(scope, code, end, name), ends, names)
}
