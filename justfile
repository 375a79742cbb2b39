# Each recipe wraps plain cargo commands; `just --list` shows them.
set positional-arguments

survlab := "cargo run --release --quiet --"

# Run a study and print its tables; further arguments go to `survlab run`
sim config *arguments:
    @{{survlab}} run "$@"

# Run the tests that need only Rust
test:
    cargo test --release --workspace
