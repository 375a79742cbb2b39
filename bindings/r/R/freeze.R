# Saves a function of this session for the program's workers.
#
# No reading of its code could tell which variables it uses. So a worker gets
# the names of all that the function can see, and asks for each value when the
# function first reads it. answer.R replies, and inst/survlab_session.R is the
# worker's side.

# The functions that workers may be asking about, by the path of their file.
offered_functions <- new.env()

# Saves `fun` in `folder`, and gives its name there: a digest of its code, and a
# count that tells it from other closures with that code.
freeze <- function(fun, folder) {
  scopes <- enclosing_environments(fun)
  dots <- lapply(scopes, function(env) {
    if (exists("...", env, inherits = FALSE)) binding_of("...", env)
  })
  # These options may matter in so few samples that a spot check would miss them.
  model_options <- options()[c("contrasts", "na.action")]
  code <- inspect_value(list(fun, dots, model_options), scopes)

  stem <- file.path(folder, paste0("f_", substr(code$digest, 1, 20)))
  count <- 1
  while (file.exists(path <- paste0(stem, "_", count))) {
    if (identical(offered_functions[[path]]$fun, fun)) {
      return(basename(path))
    }
    count <- count + 1
  }
  variables <- visible_variables(scopes)
  offered_functions[[path]] <- list2env(list(
    fun = fun, scopes = scopes, variables = variables, sent = list()
  ))
  output <- file(path, "wb")
  on.exit(close(output))
  serialize(this_session(scopes, variables), output)
  outermost <- if (length(scopes) > 0) parent.env(scopes[[length(scopes)]])
  send_value(list(fun = fun, dots = dots, outermost = outermost), code, scopes, output)
  basename(path)
}

# The environments of a closure, from its own outwards.
enclosing_environments <- function(fun) {
  scopes <- list()
  env <- environment(fun)
  while (!is.null(env) && !is_shared(env)) {
    scopes <- c(scopes, list(env))
    env <- parent.env(env)
  }
  scopes
}

# Every variable that a function with these `scopes` can see. Each has a `name`;
# a `label` for messages and stored sources; and a `home`, which is the number
# of a scope, 0 for the workspace, or the package of a registered S3 method.
visible_variables <- function(scopes) {
  listed <- function(names, home, label) {
    names <- setdiff(names, c("...", ".Random.seed"))
    variable <- function(name) list(name = name, home = home)
    stats::setNames(lapply(names, variable), sprintf(label, utf8(names)))
  }
  in_scope <- function(at) {
    label <- paste("`%s` in its enclosing environment", at)
    listed(ls(envir = scopes[[at]], all.names = TRUE), at, label)
  }
  in_registry <- function(package) {
    label <- paste("the method `%s` for", package)
    listed(own_methods(package), package, label)
  }
  attached <- grep("^package:|^Autoloads$", search(), invert = TRUE)
  global <- unlist(lapply(attached, ls, all.names = TRUE))
  c(
    listed(global, 0, "`%s`"),
    unlist(lapply(seq_along(scopes), in_scope), recursive = FALSE),
    unlist(lapply(loadedNamespaces(), in_registry), recursive = FALSE)
  )
}

# The S3 methods that the session has registered for a package's generics.
# substitute() leaves those of other packages unloaded.
own_methods <- function(package) {
  table <- asNamespace(package)$.__S3MethodsTable__.
  names <- as.character(names(table))
  if (length(names) == 0) {
    return(character())
  }
  symbols <- as.call(c(list, lapply(names, as.symbol)))
  held <- as.list(do.call(substitute, list(symbols, table)))[-1]
  is_own <- function(method) {
    typeof(method) == "closure" && !isNamespace(topenv(environment(method)))
  }
  names[vapply(held, is_own, NA)]
}

# What a worker needs before it can read a function.
this_session <- function(scopes, variables) {
  is_source <- function(name) !is.null(asNamespace(name)$.__DEVTOOLS__)
  sources <- Filter(is_source, loadedNamespaces())
  locales <- c("LC_COLLATE", "LC_CTYPE", "LC_TIME")
  list(
    folder = getwd(),
    libraries = .libPaths(),
    sources = lapply(sources, getNamespaceInfo, "path"),
    attached = intersect(.packages(), loadedNamespaces()),
    options = Filter(is_portable, options()[names(options()) != "echo"]),
    generators = RNGkind(),
    locales = vapply(locales, Sys.getlocale, ""),
    depth = length(scopes),
    variables = variables
  )
}

# Options that hold code or environments belong to the console, for the most
# part. Those that the user wrote are copied when a function lacks something.
is_portable <- function(value) {
  is.atomic(value) || is.list(value) && all(vapply(value, is_portable, NA))
}

# Writes `value`, with the packages that have methods for the classes that were
# `found` in it. A worker has `scopes` already, so they go by their numbers.
send_value <- function(value, found, scopes, output) {
  serialize(c(found, list(packages = owners_of(found$classes))), output)
  serialize(value, output, xdr = FALSE, refhook = function(reference) {
    at <- position_of(reference, scopes)
    if (!is.na(at)) as.character(at)
  })
}

owners_of <- function(classes) {
  owners <- lapply(c("base", "stats"), function(package) {
    table <- asNamespace(package)$.__S3MethodsTable__.
    methods <- names(table)
    is_for <- function(class) methods[endsWith(methods, paste0(".", class))]
    owner <- function(method) environmentName(environment(method))
    lapply(mget(as.character(unlist(lapply(classes, is_for))), table), owner)
  })
  intersect(unlist(owners), loadedNamespaces())
}
