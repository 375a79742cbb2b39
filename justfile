# Each recipe wraps plain cargo commands; `just --list` shows them.
set positional-arguments

survlab := "cargo run --release --quiet --"

# Run a study and print its tables; further arguments go to `survlab run`
sim config *arguments:
    @{{survlab}} run "$@"

# Run the tests that need only Rust
test:
    cargo test --release

# Build into dist a wheel, an archive and an R package, each with the program; see docs/install.md
dist:
    python3 scripts/build_packages.py

# Record the digests of seeded output, after raising a numerics version
pin:
    SURVLAB_PIN=1 cargo test --release --test pinned

# Write the generated reference and the packages' help again, after changing a key, a method or a flag
docs:
    SURVLAB_PIN=1 cargo test --release -p survlab --bin survlab reference

# Regenerate everything under results/reference but METABRIC, which needs a path
reference-all: tables literature
    just reference $(cd configs && ls *.toml methods/*.toml | sed 's/.toml$//' | grep -vxE 'case[1-5]|starter')

# Regenerate cases 1 to 5, and the page that sets them beside the paper's tables
tables: (reference "case1" "case2" "case3" "case4" "case5")
    page=$(cargo run --release --quiet --example paper_comparison) && printf '%s\n' "$page" > results/reference/paper.md

# Regenerate the public studies, and the page that sets them beside their sources
literature:
    just reference $(cd configs && ls literature/*.toml | sed 's/.toml$//')
    page=$(cargo run --release --quiet --example literature_comparison) && printf '%s\n' "$page" > results/reference/literature/README.md

# Run configs/NAME.toml afresh, and put its summary in results/reference/NAME
reference +names:
    #!/bin/sh
    set -eu
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    for name in "$@"; do
        {{survlab}} run "configs/$name.toml" --out "$work/$name"
        mkdir -p "results/reference/$name"
        cp "$work/$name/summary.md" "$work/$name/summary.parquet" "results/reference/$name/"
        case $name in literature/*) cp "$work/$name/scenarios.parquet" "results/reference/$name/" ;; esac
        if [ -e "$work/$name/plots/bounds.svg" ]; then
            mkdir -p "results/reference/$name/plots"
            cp "$work/$name/plots/bounds.svg" "results/reference/$name/plots/"
        fi
        if [ -e "$work/$name/solved.parquet" ]; then
            mkdir -p "results/reference/$name/plots"
            cp "$work/$name/solved.parquet" "results/reference/$name/"
            cp "$work/$name/plots/solved.svg" "results/reference/$name/plots/"
        fi
    done

# Repeat the paper's METABRIC analysis on cBioPortal's clinical export, into results/metabric
metabric path *arguments:
    @{{survlab}} metabric "$@" --out results/metabric

# Repeat the METABRIC analysis, and put its page in results/reference/metabric
reference-metabric path: (metabric path "--replace")
    cp results/metabric/fit.md results/metabric/*.svg results/reference/metabric/

# Time the estimators and a whole study against their peers in R; or only NAME, such as itr
bench name='*':
    cargo bench --bench "$1"
