# Sees which files and packages a worker's R uses.

# Whether each path was there when it was opened.
opened <- logical()
# Whether each path was written afresh, and not only appended to.
written <- new.env()
reported <- character()
scratch <- Sys.getenv("TMPDIR")
is_loaded <- FALSE
# As loading left them. One that a fit adds is unknown when versions are looked
# up, so its packages count as local files.
libraries <- .libPaths()

note <- function(paths, mode) {
  if (!is.character(paths)) {
    return()
  }
  size <- nchar(paths, "bytes")
  is_path <- !is.na(paths) & size > 0 & size < 4096
  for (path in paths[is_path & !startsWith(paths, "/dev/")]) {
    path <- path.expand(sub("^file://", "", path, useBytes = TRUE))
    if (!startsWith(path, "/")) {
      path <- paste(getwd(), path, sep = "/")
    }
    is_new <- any(startsWith(as.character(mode), "w"))
    if (is_new || any(startsWith(as.character(mode), "a"))) {
      written[[path]] <- is_new || isTRUE(written[[path]])
    } else {
      opened <<- c(opened, structure(file.access(path) == 0, names = path))
    }
  }
}

# Packages look for many files that are no input of a method.
is_users <- function(caller) {
  identical(topenv(caller, NULL), globalenv())
}

note_listed <- function(folders, caller) {
  if (is_users(caller)) note(folders, "r")
}

# On loading, a file tends to look for the log that its fits will write.
note_sought <- function(paths, caller) {
  if (is_loaded && is_users(caller) && is.character(paths)) {
    note(paths[!dir.exists(paths)], "r")
  }
}

# Makes the function `name` of base R call `listener` first.
spy_on <- function(name, listener, ...) {
  original <- get(name, baseenv())
  heard <- as.call(c(listener, as.list(substitute(list(...)))[-1]))
  body(original) <- call("{", heard, body(original))
  unlockBinding(name, baseenv())
  assign(name, original, baseenv())
  lockBinding(name, baseenv())
}
plain_file <- file
# source(), readRDS(), read.csv() and library() all go through these.
for (name in c("file", "gzfile", "bzfile", "xzfile", "unz")) {
  spy_on(name, note, description, open)
}
spy_on("dyn.load", note, x, "r")
spy_on("file.copy", note, from, "r")
spy_on("file.create", note, c(...), "w")
spy_on("file.exists", note_sought, c(...), parent.frame())
spy_on("list.files", note_listed, path, parent.frame())
spy_on("dir", note_listed, path, parent.frame())
spy_on("Sys.glob", note_listed, dirname(paths), parent.frame())

# A package that is built from local sources may change and keep its version.
version_of <- function(name) {
  if (name == "R") {
    return(paste(R.version$major, R.version$minor, sep = "."))
  }
  found <- file.path(libraries, name, "Meta", "package.rds")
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

# Gives the files that loading made.
end_loading <- function() {
  is_loaded <<- TRUE
  libraries <<- .libPaths()
  paths <- as.character(names(Filter(isTRUE, as.list(written))))
  paths[!below(paths, scratch)]
}

# The local paths read, sought or listed since the last call, and any new
# software. One that has gone since it was opened was temporary.
usage <- function() {
  if (length(opened) == 0 && length(reported) > 0) {
    none <- character()
    return(list(paths = none, names = none, versions = none))
  }
  paths <- as.character(names(opened))
  names <- "R"
  if (length(paths) > 0) {
    paths <- setdiff(paths, paths[opened & file.access(paths) != 0])
    for (library in libraries) {
      inside <- below(paths, library)
      top <- sub("/.*", "", substring(paths[inside], nchar(library) + 2))
      # A library may be a folder of the project, with other files in it.
      is_package <- dir.exists(file.path(library, top, "Meta"))
      names <- c(names, top[is_package])
      inside[inside] <- is_package
      paths <- paths[!inside]
    }
    is_own <- vapply(paths, exists, NA, envir = written, inherits = FALSE)
    is_ours <- below(paths, R.home()) | below(paths, scratch)
    paths <- paths[!is_own & !is_ours]
  }
  names <- unique(names[!names %in% reported])
  reported <<- c(reported, names)
  versions <- versions_of(names)
  opened <<- logical()
  list(paths = paths, names = names, versions = versions)
}

note(".Renviron", "r")
