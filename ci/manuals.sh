#!/usr/bin/env bash
# Writes completions/, man/, the tables in docs/ and the README's picture anew.
# `cargo test` fails if any but the picture is out of date.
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

cargo build -q --locked --example demo
cargo run -q --locked --example demo 2>&1 | fold -s -w 100 | sed 's/&/\&amp;/g; s/</\&lt;/g' | awk '
    { text = text sprintf("<text x=\"14\" y=\"%d\" fill=\"%s\" xml:space=\"preserve\">%s</text>\n", NR * 17 + 8, /^\$/ ? "#7ee787" : "#e6edf3", $0) }
    END { printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"820\" height=\"%d\" font-family=\"monospace\" font-size=\"13\">\n", NR * 17 + 22
          printf "<rect width=\"100%%\" height=\"100%%\" rx=\"6\" fill=\"#161b22\"/>\n%s</svg>\n", text }' >docs/demo.svg
