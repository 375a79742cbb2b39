library(testthat)
library(survlab)

# The tests need the program.
if (any(nzchar(c(Sys.getenv("SURVLAB"), Sys.which("survlab"))))) {
  test_check("survlab")
}
