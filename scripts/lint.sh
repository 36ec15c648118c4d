#!/usr/bin/env bash
# Checks format, lints and types. With --fix, rewrites the format instead.
set -euo pipefail

build=$1
ruff=$build/deps/ruff/bin/ruff
sources() { git ls-files --cached --others --exclude-standard "$@"; }
mapfile -t cpp_files < <(sources '*.cpp' '*.h' '*.cu')
mapfile -t shell_files < <(sources '*.sh' .ci/run)
# The casebook's programs are written as users write theirs, without types.
mapfile -t python_sources < <(sources '*.py' ':!tests' ':!examples' ':!tools/casebook/first' ':!tools/casebook/second')

if [[ ${2:-} == --fix ]]; then
  clang-format-19 -i "${cpp_files[@]}"
  (cd web && npx prettier --log-level warn --write .)
  [[ ! -x $ruff ]] || "$ruff" format --quiet .
  exit
fi

clang-format-19 --dry-run --Werror "${cpp_files[@]}"
shellcheck "${shell_files[@]}"
if [[ -x $ruff || -n ${CI:-} ]]; then
  "$ruff" check --quiet .
  "$ruff" format --check --quiet .
else
  echo "ruff skipped: it is not installed"
fi
(cd web && npx prettier --log-level warn --check . && npx tsc && npx eslint .)
/usr/bin/mypy --strict --cache-dir "$build/mypy-cache" "${python_sources[@]}"
/usr/bin/python3 scripts/name_clashes.py
/usr/bin/python3 scripts/tidy.py "$build"
