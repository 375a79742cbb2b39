#!/bin/sh
# CPU time and peak memory of `survlab fit itr` on 5,000 and 50,000 labelled rows beside
# 1,000,000 unlabelled ones, from reading the CSV to printing the results. Needs GNU time.
# Usage: scripts/fit_scale.sh SURVLAB [further arguments of fit itr]
set -eu
survlab=$1
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for labelled in 5000 50000; do
    cat > "$work/study.toml" <<END
seed = 2026
replications = 1

[design]
family = "itr"
covariates = { x1 = "bernoulli(0.5)", x2 = "uniform(-1, 1)", x3 = "uniform(-1, 1)", x4 = "uniform(-1, 1)" }
baseline = "0.25*(x1 - x2 + x3 + x4)"
contrast = "x1 + x3 - x4"
error = "normal(0, 1)"
n = $labelled
unlabelled = 1000000
censoring = 0.3

[methods.q-learning]
END
    "$survlab" replay "$work/study.toml" --rep 1 --data "$work/$labelled.csv" > /dev/null
    env time -f "$labelled labelled: %U s user, %S s system, %M kB" \
        "$survlab" fit itr "$work/$labelled.csv" --time time --event event --treatment treatment \
        --covariates x1,x2,x3,x4 --resamples 0 --threads 1 --json "$@" > /dev/null
done
