#!/usr/bin/env bash
# Draws the README's picture anew, from a run in the cluster rig. Needs root.
# shellcheck source=ci/lib.sh
. "$(dirname "$0")/lib.sh"

screen=$(ci/cluster.sh --nocapture first_sight::the_picture | sed -n 's/^screen: //p')
fold -s -w 120 <<<"$screen" | sed 's/&/\&amp;/g; s/</\&lt;/g' | awk '
    { colour = /^\$/ ? "#7ee787" : /^error/ ? "#ff7b72" : "#e6edf3"
      text = text sprintf("<text x=\"14\" y=\"%d\" fill=\"%s\" xml:space=\"preserve\">%s</text>\n", NR * 17 + 8, colour, $0) }
    END { printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"970\" height=\"%d\" font-family=\"monospace\" font-size=\"13\">\n", NR * 17 + 22
          printf "<rect width=\"100%%\" height=\"100%%\" rx=\"6\" fill=\"#161b22\"/>\n%s</svg>\n", text }' >docs/rollout.svg
