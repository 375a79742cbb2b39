# Defines a function of the R session that called survlab, as it was at that call.
# The function's name is a digest of its code and of all that it uses.

local(envir = new.env(parent = baseenv()), {
  name <- Sys.getenv("SURVLAB_FUNCTION")
  path <- file.path(Sys.getenv("SURVLAB_SESSION"), name)
  if (!file.exists(path)) {
    stop("it belongs to an R session; call run_study() there again")
  }
  input <- file(path, "rb")
  session <- unserialize(input)
  setwd(session$folder)
  .libPaths(session$libraries)
  for (source in session$sources) {
    pkgload::load_all(source, quiet = TRUE, helpers = FALSE)
  }
  for (package in rev(session$attached)) {
    suppressMessages(require(package, character.only = TRUE, quietly = TRUE))
  }
  lapply(session$namespaces, loadNamespace)
  frozen <- unserialize(input)
  close(input)
  options(frozen$options)
  list2env(frozen$globals, globalenv())
  for (label in names(frozen$methods)) {
    home <- frozen$methods[[label]]$home
    if (is.null(home$.__S3MethodsTable__.)) home$.__S3MethodsTable__. <- new.env()
    assign(label, frozen$methods[[label]]$method, home$.__S3MethodsTable__.)
  }
  assign(name, frozen$fun, globalenv())
})
