# shellcheck shell=bash
# Cuts the tests into parts that can run side by side. That also keeps each process small: many tests collect all
# garbage or fork, which is slow in one that has loaded every spec.

# shellcheck disable=SC2034 # for the scripts that source this
parts=(checks testbench library suites bad_input)

# test_part VERNIER PART [OPTION...]
test_part() {
  local vernier=$1 part=$2 files
  shift 2
  mapfile -t files < <(find spec scripts/tests -name '*_spec.lua' | sort | while read -r file; do
    [ "$(part_of "$file")" != "$part" ] || echo "$file"
  done)
  "$vernier" test "${files[@]}" "$@"
}

part_of() {
  case $1 in
  scripts/tests/*) echo suites ;;
  spec/testbench/check/*) echo checks ;;
  spec/testbench/*) echo testbench ;;
  spec/core/bad_input_spec.lua) echo bad_input ;;
  *) echo library ;;
  esac
}
