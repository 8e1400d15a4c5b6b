#!/usr/bin/env bash
# Writes completions/, man/ and the tables in docs/ anew. `cargo test` fails if any is out of date.
# shellcheck source=ci/lib.sh
. "$(dirname "$0")/lib.sh"

generate() { cargo run -q --locked -- generate "$@" --quiet; }

UPDATE_DOCS=1 cargo test -q --locked --lib the_table_of

rm -rf completions man
mkdir completions
generate man --output man
for pair in bash:rke2-install.bash zsh:_rke2-install fish:rke2-install.fish powershell:rke2-install.ps1; do
    generate completions "${pair%:*}" --output "completions/${pair#*:}"
done
