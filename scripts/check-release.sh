#!/usr/bin/env bash
# The slow checks: the long tests, installs outside the checkout, sanitizers, and other compilers.
set -euo pipefail

checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export PYCLUST_HOME=$scratch/home

usual=$checkout/.venv/bin/python
newest=3.15

install() {  # environment's name, its Python, then arguments for pip
    uv venv --quiet --no-project --python "$2" "$scratch/$1"
    uv pip install --quiet --compile-bytecode --python "$scratch/$1" "${@:3}"
}

run_examples() {  # environment's name
    mkdir "$scratch/$1/work"
    (
        cd "$scratch/$1/work"
        ../bin/pyclust init "$checkout/specs/data/customers.csv"
        ../bin/pyclust run customers.yaml
        for spec in "$checkout"/specs/*.yaml; do ../bin/pyclust run --direct "$spec"; done
    )
}

check_installs() {
    uv build --quiet --python "$usual" --out-dir "$scratch/dist"  # the sdist, and from that the wheel
    install wheel "$usual" "$scratch"/dist/*.whl
    run_examples wheel
    install git "$newest" "git+file://$checkout"
    run_examples git
}

check_sanitizers() {
    local flags="-fsanitize=address,undefined -fno-sanitize-recover=all -O1 -D_GLIBCXX_ASSERTIONS"
    install sanitized "$usual" ".[test]" -C cmake.build-type=None \
        -C "cmake.define.CMAKE_CXX_FLAGS=$flags"
    # Python itself is not built with the sanitizer, and does not free everything at exit. The
    # sanitizer's allocator can hang in a forked child, so the test of forks is left out.
    LD_PRELOAD="$(c++ -print-file-name=libasan.so) $(c++ -print-file-name=libstdc++.so)" \
        ASAN_OPTIONS=detect_leaks=0 OMP_WAIT_POLICY=passive "$scratch/sanitized/bin/pytest" \
        --quiet --capture=sys --numprocesses 2 --ignore-glob '*/test_quality.py' \
        --ignore tests/run --ignore tests/life --ignore tests/report --ignore tests/streaming \
        -k 'not after_a_fork and not million and not public and not 1000000'
}

check_compilers() {
    local eigen compiler
    eigen=$(echo .venv/lib/python*/site-packages/cmeel.prefix/include/eigen3)
    for compiler in clang++ aarch64-linux-gnu-g++; do
        if ! command -v "$compiler" > /dev/null; then
            echo "Skipped: $compiler is not installed."
            continue
        fi
        find cpp -name '*.cpp' -not -path 'cpp/bindings/*' |
            xargs -n 1 -P "$(getconf _NPROCESSORS_ONLN)" "$compiler" -std=c++20 -O1 -Wall -Wextra \
                -Werror -Wno-psabi -Wno-unknown-pragmas -Icpp -isystem "$eigen" -o /dev/null -c
    done
}

check_slow() {
    OMP_WAIT_POLICY=passive pytest -m slow --numprocesses 2 --dist loadfile
}

for check in ${*:-slow installs sanitizers compilers}; do
    echo "== $check"
    "check_$check"
done
