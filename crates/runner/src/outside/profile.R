# Stands in for the user's profile, so that usage.R sees what that profile
# reads, and then finds and runs it as R would.

local({
  spy <- new.env(parent = baseenv())
  source(file.path(dirname(Sys.getenv("R_PROFILE_USER")), "usage.R"), spy)
  options(survlab.usage = spy)

  # A session's libraries suit only the R that the session runs on.
  homes <- c(Sys.getenv("SURVLAB_R_HOME"), R.home())
  homes <- normalizePath(homes, mustWork = FALSE)
  if (homes[1] == homes[2]) {
    .libPaths(strsplit(Sys.getenv("SURVLAB_R_LIBRARIES"), "\n")[[1]])
  }

  own <- Sys.getenv("SURVLAB_PROFILE")
  Sys.unsetenv("R_PROFILE_USER")
  if (nzchar(own)) {
    Sys.setenv(R_PROFILE_USER = own)
  }
  found <- if (nzchar(own)) own else c(".Rprofile", "~/.Rprofile")
  found <- found[file.exists(found)]
  if (length(found) > 0) {
    eval(parse(found[1]), globalenv())
  }
})
