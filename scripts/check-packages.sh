#!/bin/bash
# Installs what `just dist` built, outside the checkout and with no Rust on the path. Then runs
# the packages' tests, the R and Python of the README and of docs/packages.md, and the vignette.
# Needs python3, pandoc, and R with the packages that bindings/r/DESCRIPTION names.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

python3 -m venv python
export PATH=/usr/bin:/bin R_LIBS=$work/r
unset SURVLAB PYTHONPATH
if command -v cargo survlab; then
    echo "this must not be on the path" >&2
    exit 1
fi
python/bin/pip install --quiet --only-binary :all: "$root"/dist/survlab-*.whl pytest mypy
mkdir r
R CMD INSTALL --library=r "$root"/dist/r-survlab-*.tar.gz >/dev/null
tar -xzf "$root"/dist/survlab-*.tar.gz
./survlab-*/survlab --version
# The program holds a font, whose licence must go with each copy.
for copy in python/lib/*/site-packages/survlab-*.dist-info/licenses r/survlab/bin survlab-*; do
    cmp "$root/LICENSE-DEJAVU" "$copy/LICENSE-DEJAVU"
done

# The code blocks of a page in one language.
blocks() { sed -n '/^```'"$1"'$/,/^```$/{/^```/!p}' "$root/$2"; }

# Runs a script, whose study must compute and reuse this many fits.
expect() {
    "${@:2}" >printed 2>said || { cat said >&2; exit 1; }
    grep "$1" said || { echo "expected: $1" >&2; cat said >&2; exit 1; }
}

# Each package must find its own program. The edit is to the example's helper.
examples() {
    local language=$1 edit=$2 interpreter=$3
    mkdir "$work/$language-examples" && cd "$work/$language-examples"
    blocks "$language" docs/packages.md >example
    expect "computed 320 fits and reused 0" "$interpreter" example
    test -s "$4"
    expect "computed 0 fits and reused 320" "$interpreter" example
    sed -i "$edit" example
    expect "computed 240 fits and reused 80" "$interpreter" example
    blocks "$language" README.md >example
    expect "results are in results/case1" "$interpreter" example
    cd "$work"
}
examples python 's/rows.x2\]/2 * rows.x2]/' "$work/python/bin/python" pcd.svg
examples r 's/treatment = 1/treatment = 2/' Rscript Rplots.pdf

# With only the installed help, in an empty folder: design a trial, compare a function with two
# built-in methods, debug a failing replication, and knit the table and two plots.
mkdir vignette && cd vignette
Rscript -e '
  library(survlab)
  topics <- c("survlab", "survlab_designs", "cox", "replay")
  stopifnot(lengths(lapply(topics, help, package = "survlab")) == 1)
  own <- vignette("survlab")
  stopifnot(file.copy(file.path(own$Dir, "doc", own$File), "study.Rmd"))
  rmarkdown::render("study.Rmd", quiet = TRUE)'
tr '\n' ' ' <study.html >../page
count() { grep -oE "$1" ../page | wc -l; }
test "$(count 'Calling rates in scenario [0-9]+, replication [0-9]+')" = 3
test "$(count 'Error in .{0,200}subscript out of bounds')" = 1
test "$(count 'computed 800 fits and reused 1600')" = 1
test "$(count '<td[^>]*>weibull</td>')" -ge 4
test "$(count '<img [^>]*src="data:image/svg\+xml')" = 2
test "$(count 'data:image/png|f_[0-9a-f]{20}')" = 0
test "$(echo *)" = "study.Rmd study.html"
cd "$work"

export PATH=$work/python/bin:$PATH
cp -R "$root/bindings/python/tests" tests
pytest --quiet tests

# With an empty repository in place of CRAN, the check needs no network.
mkdir -p none/src/contrib && touch none/src/contrib/PACKAGES
echo 'options(repos = c(CRAN = paste0("file://", Sys.getenv("NO_REPOSITORY"))))' >profile
export NO_REPOSITORY=$work/none R_PROFILE_USER=$work/profile
R CMD build "$root/bindings/r" >/dev/null
R CMD check --no-manual survlab_*.tar.gz
grep -x 'Status: OK' survlab.Rcheck/00check.log
grep 'FAIL 0 | WARN 0 | SKIP 0' survlab.Rcheck/tests/testthat.Rout
