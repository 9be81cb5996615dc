# shellcheck shell=bash
# Adds up the results of several runs of tests.
passed=0 failed=0 skipped=0

# tally TITLE COMMAND... runs a command that prints busted's closing line, or one like ours.
# A command that fails, or that prints no count, is at least one failure whatever it claims.
tally() {
  local log status counts good bad pending started=$SECONDS
  printf '\n== %s\n' "$1"
  shift
  log=$(mktemp)
  "$@" 2>&1 | tee "$log"
  status=${PIPESTATUS[0]}
  counts=$(awk '
    /^[0-9]+ success(es)? \/ [0-9]+ failures? \/ [0-9]+ errors? \/ [0-9]+ pending/ { last = $1 " " ($4 + $7) " " $10 }
    /^[0-9]+ passed, [0-9]+ failed/ { last = $1 " " $3 " " ($5 + 0) }
    END { print last ? last : "0 1 0" }' "$log")
  rm -f "$log"
  read -r good bad pending <<<"$counts"
  [ "$status" -eq 0 ] || [ "$bad" -gt 0 ] || bad=1
  passed=$((passed + good)) failed=$((failed + bad)) skipped=$((skipped + pending))
  echo "-- $((SECONDS - started)) s"
}

# Prints the closing line, and fails unless everything passed.
finish_tally() {
  printf '\n%d passed, %d failed, %d skipped\n' "$passed" "$failed" "$skipped"
  [ "$failed" -eq 0 ] && [ "$passed" -gt 0 ]
}

# tally_specs VERNIER [OPTION...] runs all of spec/, in three processes. Many tests collect all
# garbage, which is slow in a process that has loaded every spec.
tally_specs() {
  local vernier=$1 others
  shift
  mapfile -t others < <(find spec -name '*_spec.lua' ! -path 'spec/testbench/*' ! -name bad_input_spec.lua | sort)
  tally "specs of the library" "$vernier" test "${others[@]}" "$@"
  tally "specs of bad input" "$vernier" test spec/core/bad_input_spec.lua "$@"
  tally "specs of the test bench" "$vernier" test spec/testbench "$@"
}
