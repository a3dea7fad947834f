#!/bin/sh
# Fails on an include against the layers' direction, on curses outside the browser, on a file of the browser that can
# see the profile or an analysis, and on a cycle among modules. A module is a header with the .c file of its name.
set -u
cd "$(dirname "$0")/../src"
wrong=$(
    grep -rnE '#include "(sym|record|ui)/' core
    grep -rnE '#include "(record|ui)/' sym
    grep -rnE '#include "ui/' record
    grep -rnE '#include "ui/(cli|text|tui)/' ui/model
    grep -rnE '#include <.*curses' . | grep -vE '^\./ui/tui/'
)
[ -z "$wrong" ] || { printf 'These includes go against the layers:\n%s\n' "$wrong"; exit 1; }

# The files that include the profile's tables, directly or not. Every header of an analysis is among them.
known= found=$(ls core/symbols.h core/trace.h) || exit 1
while [ "$found" != "$known" ]; do
    known=$found
    found=$({ echo "$known"; grep -rlF "$(echo "$known" | sed 's/.*/#include "&"/')" -- *; } | sort -u)
done
wrong=$(echo "$found" | grep '^ui/tui/')
[ -z "$wrong" ] || { printf 'The browser may read only results (ui/model/result.h), but these see the profile:\n%s\n' "$wrong"; exit 1; }

grep -rE --include='*.[ch]' '^#include "[a-z]+/' . | sed -E 's|^\./(.*)\.[ch]:#include "(.*)\.h".*|\1 \2|' | tsort >/dev/null
