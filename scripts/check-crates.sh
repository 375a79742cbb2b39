#!/bin/bash
# Packages the crates of HEAD from a checkout without symlinks, and checks that each has its
# licences and README, and that they compile together. Arguments go to `cargo check`.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

git clone --quiet --config core.symlinks=false . "$work/checkout"
cd "$work/checkout"
cargo package --quiet --workspace --locked --no-verify --target-dir "$work/target"

# Cargo's own verification would compile polars again, so the packages become a workspace that
# shares this one's target folder.
mkdir -p "$work/packages/crates"
cd "$work/packages"
cp "$root/Cargo.lock" .
printf '[workspace]\nresolver = "3"\nmembers = ["crates/*"]\n[patch.crates-io]\n' >Cargo.toml
for package in "$work"/target/package/*.crate; do
    name=$(basename "$package" .crate)
    # A package's files all bear one old date, with which cargo would reuse an earlier check.
    tar --touch -xzf "$package" -C crates
    ls "crates/$name"/{LICENSE-MIT,LICENSE-APACHE,README.md} >/dev/null
    echo "${name%-*} = { path = \"crates/$name\" }" >>Cargo.toml
done
sed -n '/^\[profile/,$p' "$root/Cargo.toml" >>Cargo.toml
cargo check --workspace --target-dir "$root/target" "$@"
