# Each recipe wraps plain cargo commands; `just --list` shows them.
set positional-arguments

survlab := "cargo run --release --quiet --"

# Run a study and print its tables; further arguments go to `survlab run`
sim config *arguments:
    @{{survlab}} run "$@"

# Run the tests that need only Rust
test:
    cargo test --release

# Build into dist a wheel, an archive and an R package, each with the binary; needs maturin and R
dist:
    #!/bin/sh
    set -eu
    (cd bindings/python && maturin build --release --locked --out ../../dist)
    name=survlab-$({{survlab}} --version | cut -d' ' -f2)-$(rustc --print host-tuple)
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    mkdir "$work/$name"
    cp "${CARGO_TARGET_DIR:-target}/release/survlab" README.md LICENSE-* "$work/$name"
    tar -czf "dist/$name.tar.gz" -C "$work" "$name"
    cp -R bindings/r "$work/survlab"
    mkdir "$work/survlab/inst/bin"
    cp "$work/$name/survlab" LICENSE-* "$work/survlab/inst/bin"
    # Building runs the vignette, on the package's own program.
    (cd "$work" && R CMD build survlab)
    mv "$work"/survlab_*.tar.gz "dist/r-$name.tar.gz"

# Record the digests of seeded output, after raising a numerics version
pin:
    SURVLAB_PIN=1 cargo test --release --test pinned

# Write the packages' help and signatures again, after changing a key, a method or a flag
packages:
    SURVLAB_PIN=1 cargo test --release -p survlab --bin survlab bridge::reference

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
        # The README shows this plot.
        [ "$name" != case1 ] || cp "$work/$name/plots/rule-pcd.svg" results/reference/case1/
    done

# Repeat the paper's METABRIC analysis on cBioPortal's clinical export, into results/metabric
metabric path *arguments:
    @{{survlab}} metabric "$@" --out results/metabric

# The same, with its page put in results/reference/metabric
reference-metabric path: (metabric path "--replace")
    cp results/metabric/fit.md results/metabric/*.svg results/reference/metabric/

# Time the estimators and a whole study against their peers in R; or only NAME, such as itr
bench name='*':
    cargo bench --bench "$1"
