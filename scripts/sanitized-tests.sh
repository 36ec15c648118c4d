#!/usr/bin/env bash
# Runs the tests on a sanitized build. Arguments: that build, the usual one, then any of pytest's.
set -euo pipefail
build=$(realpath "$1")
ln -sfnT "$(realpath "$2")/deps" "$build/deps"
shift 2

# A report from a recorder or an agent fails no test by itself, so all go to files.
reports=$(mktemp -d)
chmod 777 "$reports"
export ASAN_OPTIONS=log_path=$reports/address:handle_abort=0:handle_segv=0 UBSAN_OPTIONS=log_path=$reports/undefined
export TSAN_OPTIONS=log_path=$reports/thread:handle_abort=0:handle_segv=0:die_after_fork=0
status=0
"$build/tests/unit_tests" --gtest_brief=1 || status=1
FLOPWATCH_BUILD=$build /usr/bin/python3 -m pytest -m 'not unsanitized' "${@:-tests/e2e}" || status=1
if compgen -G "$reports/*" >/dev/null; then
  head -n 60 "$reports"/*
  status=1
fi
rm -rf "$reports"
exit $status
