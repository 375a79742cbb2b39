# Sees which files and packages a worker's R uses.

opened <- character()
written <- new.env()
reported <- character()
scratch <- Sys.getenv("TMPDIR")

note <- function(path, mode) {
  is_path <- is.character(path) && length(path) == 1 && !is.na(path)
  if (!is_path || !nzchar(path) || startsWith(path, "/dev/")) {
    return()
  }
  path <- path.expand(sub("^file://", "", path, useBytes = TRUE))
  if (!startsWith(path, "/")) {
    path <- paste(getwd(), path, sep = "/")
  }
  if (any(startsWith(as.character(mode), c("w", "a")))) {
    written[[path]] <- TRUE
  } else {
    opened <<- c(opened, path)
  }
}

# source(), readRDS(), read.csv() and library() all go through these.
spy_on <- function(name, path, mode) {
  original <- get(name, baseenv())
  body(original) <- call("{", as.call(list(note, path, mode)), body(original))
  unlockBinding(name, baseenv())
  assign(name, original, baseenv())
  lockBinding(name, baseenv())
}
for (name in c("file", "gzfile", "bzfile", "xzfile", "unz")) {
  spy_on(name, quote(description), quote(open))
}
spy_on("dyn.load", quote(x), "r")

# A package that is built from local sources may change and keep its version.
version_of <- function(name) {
  if (name == "R") {
    return(paste(R.version$major, R.version$minor, sep = "."))
  }
  found <- file.path(.libPaths(), name, "Meta", "package.rds")
  found <- found[file.exists(found)]
  if (length(found) == 0) {
    return("absent")
  }
  about <- readRDS(found[1])$DESCRIPTION
  is_local <- all(is.na(about[c("Repository", "Priority", "biocViews")]))
  built <- if (is_local) strsplit(about["Built"], "; ")[[1]][3]
  paste(c(about[["Version"]], built), collapse = " of ")
}

# To look a version up is no use of the package.
versions_of <- function(names) {
  before <- opened
  on.exit(opened <<- before)
  vapply(names, version_of, "", USE.NAMES = FALSE)
}

below <- function(paths, folder) {
  startsWith(paths, paste0(folder, "/"))
}

# The local files read since the last call, and any new software.
usage <- function() {
  paths <- unique(opened)
  names <- "R"
  if (length(paths) > 0) {
    for (library in .libPaths()) {
      inside <- below(paths, library)
      relative <- substring(paths[inside], nchar(library) + 2)
      names <- c(names, sub("/.*", "", relative))
      paths <- paths[!inside]
    }
    is_own <- vapply(paths, exists, NA, envir = written, inherits = FALSE)
    is_ours <- below(paths, R.home()) | below(paths, scratch)
    paths <- paths[!is_own & !is_ours]
  }
  names <- unique(names[!names %in% reported])
  reported <<- c(reported, names)
  versions <- versions_of(names)
  opened <<- character()
  list(paths = paths, names = names, versions = versions)
}

note(".Renviron", "r")
