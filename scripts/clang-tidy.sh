#!/usr/bin/env bash
# Runs clang-tidy on the given files, one per core, with the flags of the last build.
set -euo pipefail

# Clang cannot parse GCC's omp.h, and finds deprecated calls inside GCC 12's own std::stable_sort.
printf '%s\n' "$@" | xargs -n 1 -P "$(getconf _NPROCESSORS_ONLN)" \
    clang-tidy -p build/editable --quiet --extra-arg=-fno-openmp --extra-arg=-Wno-unknown-pragmas \
    --extra-arg=-Wno-deprecated-declarations
