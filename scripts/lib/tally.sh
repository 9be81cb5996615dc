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

# tally_in_lanes COMMAND NAME... tallies `COMMAND NAME` for each name, as many at once as there are cores. Each output
# comes in one piece. With the longest names first, the cores finish together.
tally_in_lanes() {
  local command=$1 results name good bad pending lanes=()
  shift
  results=$(mktemp -d)
  for _ in $(seq "$(nproc)"); do
    run_lane "$results" "$command" "$@" &
    lanes+=($!)
  done
  wait "${lanes[@]}"
  echo
  for name in "$@"; do
    read -r good bad pending <"$results/$name/counts" || good=0 bad=1 pending=0
    [ "$bad" -eq 0 ] || echo "failed: $name"
    passed=$((passed + good)) failed=$((failed + bad)) skipped=$((skipped + pending))
  done
  rm -rf "$results"
}

# Takes each name that no other lane has taken.
run_lane() {
  local results=$1 command=$2 name
  shift 2
  export OMP_WAIT_POLICY=passive # idle threads would spin on the other lanes' cores
  for name in "$@"; do
    mkdir "$results/$name" 2>/dev/null || continue
    passed=0 failed=0 skipped=0
    tally "$name" "$command" "$name" >"$results/$name/log" </dev/null
    echo "$passed $failed $skipped" >"$results/$name/counts"
    flock "$results" cat "$results/$name/log"
  done
}
