#!/bin/sh
# Fails on an include against the layers' direction, on curses outside the browser, and on a cycle among modules.
# A module is a header with the .c file of its name.
set -u
cd "$(dirname "$0")/../src"
wrong=$(
    grep -rnE '#include "(sym|record|ui)/' core
    grep -rnE '#include "(record|ui)/' sym
    grep -rnE '#include "ui/' record
    grep -rnE '#include <.*curses' . | grep -vE '^\./ui/(tui|standalone)/'
)
[ -z "$wrong" ] || { printf 'These includes go against the layers:\n%s\n' "$wrong"; exit 1; }
grep -rE --include='*.[ch]' '^#include "[a-z]+/' . | sed -E 's|^\./(.*)\.[ch]:#include "(.*)\.h".*|\1 \2|' | tsort >/dev/null
