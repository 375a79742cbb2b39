# A digest of an R value that is the same in any session with the same value.
#
# R's own serialisation is not: it holds byte code and source references.

unstable_attributes <- c(
  "srcref", "srcfile", "wholeSrcref", ".internal.selfref"
)

# Gives the `digest` of `value`, the `classes` in it, and the names that its
# code `calls` and uses as `variables`. Every environment counts whole, but for
# `scopes`, the global one and packages, whose variables are tracked apart.
inspect_value <- function(value, scopes) {
  listing <- tempfile()
  walk <- list2env(list(
    output = file(listing, "wb"), scopes = scopes, environments = list(),
    classes = character(), calls = character(), variables = character()
  ))
  on.exit(unlink(listing))
  tryCatch(note_value(walk, value), finally = close(walk$output))
  found <- lapply(mget(c("classes", "calls", "variables"), walk), unique)
  c(found, digest = unname(tools::md5sum(listing)))
}

note_text <- function(walk, text) {
  writeBin(c(length(text), which(is.na(text)), 0L), walk$output)
  writeBin(utf8(text), walk$output, useBytes = TRUE)
}

note_value <- function(walk, value) {
  if (inherits(value, "srcref")) {
    value <- NULL
  }
  note_text(walk, typeof(value))
  if (typeof(value) == "environment") {
    return(note_environment(walk, value))
  }
  if (is.symbol(value)) {
    walk$variables <- c(walk$variables, as.character(value))
    note_text(walk, as.character(value))
  } else if (is.primitive(value)) {
    note_text(walk, deparse(value))
  } else if (is.function(value)) {
    note_parts(walk, list(formals(value), body(value), environment(value)))
  } else if (is.atomic(value)) {
    note_cells(walk, value)
  } else if (is.call(value)) {
    note_call(walk, value)
  } else if (is.list(value) || is.expression(value)) {
    note_parts(walk, as.list(unclass(value)))
  }
  note_attributes(walk, attributes(value))
}

note_parts <- function(walk, parts) {
  note_text(walk, c(length(parts), names(parts)))
  lapply(parts, note_value, walk = walk)
}

# a + b + c counts as one call of three arguments, since to descend through a
# formula of hundreds of terms would exhaust R's stack.
note_call <- function(walk, code) {
  parts <- as.list(unclass(code))
  is_sum <- function(part) {
    is.call(part) && length(part) == 3 && identical(part[[1]], quote(`+`))
  }
  if (is_sum(code)) {
    while (is_sum(parts[[2]])) parts <- c(as.list(parts[[2]]), parts[-(1:2)])
  }
  if (is.symbol(parts[[1]])) {
    walk$calls <- c(walk$calls, as.character(parts[[1]]))
    note_text(walk, as.character(parts[[1]]))
    parts <- parts[-1]
  }
  note_parts(walk, parts)
}

note_attributes <- function(walk, all) {
  walk$classes <- union(walk$classes, all[["class"]])
  kept <- sorted(setdiff(names(all), unstable_attributes))
  if (length(kept) > 0) note_parts(walk, all[kept])
}

note_cells <- function(walk, cells) {
  attributes(cells) <- NULL
  if (is.character(cells) || is.null(cells)) {
    note_text(walk, cells)
  } else {
    writeBin(length(cells), walk$output)
    writeBin(cells, walk$output)
  }
}

# Environments are told apart by the order in which they are met.
note_environment <- function(walk, env) {
  if (is_shared(env)) {
    return(note_text(walk, environmentName(env)))
  }
  place <- c(position_of(env, walk$scopes), position_of(env, walk$environments))
  note_text(walk, place)
  if (all(is.na(place))) {
    walk$environments <- c(walk$environments, list(env))
    names <- sorted(ls(envir = env, all.names = TRUE))
    values <- lapply(names, binding_of, env = env)
    note_parts(walk, c(stats::setNames(values, names), list(parent.env(env))))
    note_attributes(walk, attributes(env))
  }
}

# What `env` holds under `name`. An argument may be missing.
binding_of <- function(name, env) {
  if (bindingIsActive(name, env)) {
    return(activeBindingFunction(name, env))
  }
  getter <- if (name == "...") as.call(c(list, quote(...))) else as.symbol(name)
  tryCatch(eval(getter, env), error = function(error) NULL)
}

position_of <- function(env, environments) {
  Position(function(other) identical(other, env), environments)
}

# Whether a worker has an environment of its own that stands for `env`.
is_shared <- function(env) {
  fixed <- list(globalenv(), baseenv(), emptyenv())
  isNamespace(env) || !is.na(position_of(env, fixed)) ||
    startsWith(environmentName(env), "package:")
}

# In the same order in every locale.
sorted <- function(names) {
  as.character(names)[order(utf8(names), method = "radix")]
}
