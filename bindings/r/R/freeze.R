# Saves a function of this session, with what it uses, for the program's workers.
#
# Its name is a digest that is the same in any session with the same code and
# values. R's own serialisation is not: it holds byte code, source references
# and whatever else lies in a closure's environment.

# These take names from text, and the first three from text that may be computed.
lookups <- c("get", "get0", "mget")
text_readers <- c(
  lookups, "exists", "parse", "str2lang", "formula", "as.formula",
  "reformulate", ".GlobalEnv", "globalenv", "glue", "str_glue"
)
unstable_attributes <- c(
  "srcref", "srcfile", "wholeSrcref", ".Environment", ".internal.selfref"
)

freeze <- function(fun, folder) {
  listing <- file.path(folder, "listing")
  walk <- list2env(list(
    output = file(listing, "wb"), globals = list(), words = character(),
    classes = character(), scopes = list(), environments = list(), seen = new.env(),
    parents = list(), registered = list()
  ))
  tryCatch(finally = close(walk$output), {
    note_value(walk, fun, globalenv())
    repeat {
      before <- length(walk$seen)
      note_methods(walk)
      note_registered(walk)
      note_inherited(walk)
      if (length(walk$seen) == before) break
    }
    asked <- if ("getOption" %in% walk$words) walk$words
    chosen <- options()[intersect(c("contrasts", "na.action", asked), names(options()))]
    note_value(walk, chosen, globalenv())
  })
  name <- paste0("f_", substr(tools::md5sum(listing), 1, 20))
  output <- file(file.path(folder, name), "wb")
  on.exit(close(output))
  serialize(this_session(walk$classes), output)
  frozen <- list(fun = fun, globals = walk$globals, methods = walk$registered, options = chosen)
  serialize(frozen, output)
  name
}

# What the loader needs before it can read a function.
this_session <- function(classes) {
  loaded <- setdiff(loadedNamespaces(), "survlab")
  is_source <- function(name) !is.null(asNamespace(name)$.__DEVTOOLS__)
  # A fitted model needs the package that has its methods.
  registry <- c(baseenv()$.__S3MethodsTable__., asNamespace("stats")$.__S3MethodsTable__.)
  owners <- lapply(registry, function(table) {
    methods <- Filter(function(it) any(endsWith(it, sprintf(".%s", classes))), names(table))
    lapply(mget(methods, table), function(it) environmentName(environment(it)))
  })
  list(
    folder = getwd(),
    libraries = .libPaths(),
    sources = lapply(Filter(is_source, loaded), getNamespaceInfo, "path"),
    attached = intersect(.packages(), loaded),
    namespaces = intersect(unlist(owners), loaded)
  )
}

note_text <- function(walk, text) {
  writeBin(c(length(text), which(is.na(text)), 0L), walk$output)
  writeBin(utf8(text), walk$output, useBytes = TRUE)
}

# `scope` is where code that has no environment of its own would run. It is NULL
# for the parts of code whose names have been followed already.
note_value <- function(walk, value, scope) {
  if (inherits(value, "srcref")) {
    value <- NULL
  }
  note_text(walk, typeof(value))
  if (is.symbol(value)) {
    note_text(walk, as.character(value))
  } else if (is.environment(value)) {
    note_environment(walk, value)
  } else if (is.function(value)) {
    note_function(walk, value)
  } else if (is.atomic(value)) {
    note_cells(walk, value)
  } else if (is.list(value) || is.language(value)) {
    parts <- parts_of(value)
    note_text(walk, c(length(parts), names(parts)))
    lapply(parts, note_value, walk = walk, scope = if (!is.language(value)) scope)
  }
  if (is.language(value) && !is.null(scope)) {
    home <- attr(value, ".Environment")
    follow(walk, value, if (is.environment(home)) home else scope)
  }
  note_attributes(walk, attributes(value), scope)
}

note_attributes <- function(walk, all, scope) {
  walk$classes <- union(walk$classes, all[["class"]])
  for (name in sorted(setdiff(names(all), unstable_attributes))) {
    note_text(walk, name)
    note_value(walk, all[[name]], scope)
  }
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

note_function <- function(walk, fun) {
  if (is.primitive(fun)) {
    return(note_text(walk, deparse(fun)))
  }
  code <- call("function", formals(fun), body(fun))
  note_value(walk, code, NULL)
  if (is_package(environment(fun))) {
    note_text(walk, environmentName(environment(fun)))
  } else {
    follow(walk, code, environment(fun))
  }
}

note_environment <- function(walk, env) {
  if (is_package(env) || identical(env, globalenv())) {
    return(note_text(walk, environmentName(env)))
  }
  note_text(walk, number_of(walk, env))
  for (name in sorted(ls(envir = env, all.names = TRUE))) {
    note_binding(walk, name, env)
  }
  walk$parents <- unique(c(walk$parents, parent.env(env)))
}

# Code that is run in an environment also finds the names of those around it.
note_inherited <- function(walk) {
  for (env in walk$parents) {
    while (!is_package(env) && !identical(env, globalenv())) {
      lapply(sorted(intersect(names(env), walk$words)), note_binding, walk = walk, env = env)
      env <- parent.env(env)
    }
  }
}

# Notes all that `code` would find from `env`.
follow <- function(walk, code, env) {
  used <- outer_names(code)
  values <- lapply(used$variables, note_name, walk = walk, env = env)
  is_words <- function(it) is.character(it) && length(it) <= 100
  text <- c(used$strings, unlist(Filter(is_words, values), use.names = FALSE))
  named <- c(intersect(text, names_in(text)), text[startsWith(text, "%") %in% TRUE])
  calls <- union(used$calls, c(named, names_in(text, " *[(]")))
  if (any(calls %in% c("do.call", "match.fun"))) {
    calls <- union(calls, names_starting(used$stems, env))
  }
  lapply(calls, note_name, walk = walk, env = env, mode = "function")
  if (any(c(calls, used$variables) %in% text_readers)) {
    pasted <- if (any(calls %in% c(lookups, "exists"))) names_starting(used$stems, env)
    lapply(unique(c(names_in(text), used$fields, pasted)), note_name, walk = walk, env = env)
  }
  walk$words <- union(walk$words, c(calls, used$variables, text))
  while (!is_package(env)) {
    if (any(calls %in% lookups)) note_environment(walk, env)
    walk$scopes[[number_of(walk, env)]] <- env
    env <- if (identical(env, globalenv())) emptyenv() else parent.env(env)
  }
}

# The session's names that paste0("fit_", kind) might give, for the stem "fit_".
names_starting <- function(stems, env) {
  if (is_package(env)) {
    return(character())
  }
  outer <- if (identical(env, globalenv())) emptyenv() else parent.env(env)
  own <- Filter(function(name) any(startsWith(name, stems)), names(env))
  c(sorted(own), names_starting(stems, outer))
}

# Gives the value, unless it is a package's.
note_name <- function(walk, name, env, mode = "any") {
  has_it <- function(env) {
    isTRUE(try(exists(name, env, mode = mode, inherits = FALSE), silent = TRUE))
  }
  is_searched <- FALSE
  while (!identical(env, emptyenv())) {
    is_searched <- is_searched || identical(env, globalenv())
    if (has_it(env)) {
      if (is_package(env)) {
        note_text(walk, c(name, environmentName(env)))
        return(NULL)
      }
      value <- note_binding(walk, name, env)
      if (is_searched) walk$globals[name] <- list(value)
      return(value)
    }
    env <- parent.env(env)
  }
}

note_binding <- function(walk, name, env) {
  getter <- if (name == "...") quote(list(...)) else as.symbol(name)
  # An argument may be missing.
  value <- tryCatch(eval(getter, env), error = function(error) NULL)
  key <- paste(number_of(walk, env), name)
  note_text(walk, key)
  if (is.null(walk$seen[[key]])) {
    walk$seen[[key]] <- TRUE
    note_value(walk, value, env)
  }
  value
}

# No code names an S3 method, so we take those whose generic or class it names.
note_methods <- function(walk) {
  words <- c(walk$words, walk$classes)
  is_method <- function(name) {
    dots <- gregexpr(".", name, fixed = TRUE)[[1]]
    any(c(substring(name, 1, dots - 1), substring(name, dots + 1)) %in% words)
  }
  for (env in Filter(Negate(is.null), walk$scopes)) {
    dotted <- sorted(ls(envir = env, pattern = ".[.]."))
    for (name in Filter(is_method, dotted)) {
      is_function <- exists(name, env, mode = "function", inherits = FALSE)
      if (is_function) note_name(walk, name, env)
    }
  }
}

# The session's methods from .S3method() lie with their generics. We take those
# whose class is named, since to look at each would load every package's.
note_registered <- function(walk) {
  words <- c(walk$words, walk$classes)
  for (home in c(globalenv(), lapply(sorted(loadedNamespaces()), asNamespace))) {
    table <- home$.__S3MethodsTable__.
    methods <- as.character(names(table))
    classes <- sub("^[^.]*[.]", "", methods)
    for (name in sorted(methods[classes %in% words | sub(".*[.]", "", methods) %in% words])) {
      method <- table[[name]]
      if (is.function(method) && identical(topenv(environment(method)), globalenv())) {
        note_binding(walk, name, table)
        walk$registered[[name]] <- list(home = home, method = method)
      }
    }
  }
}

# Environments are told apart by the order in which they are met.
number_of <- function(walk, env) {
  at <- Position(function(it) identical(it, env), walk$environments)
  if (is.na(at)) {
    at <- length(walk$environments) + 1
    walk$environments[[at]] <- env
  }
  at
}

is_package <- function(env) {
  name <- environmentName(env)
  isNamespace(env) || name %in% c("base", "R_EmptyEnv") || grepl("^(package|imports):", name)
}

# In the same order in every locale.
sorted <- function(names) {
  as.character(names)[order(utf8(names), method = "radix")]
}
