#!/bin/sh
# check-install.sh PYTHON...: installs the last commit as users do, under each interpreter, and runs
# the README's example away from the checkout. One way is a wheel built from an sdist, and the other
# is pip's own clone.
set -eu

root=$(git rev-parse --show-toplevel)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git clone --quiet "$root" "$work/clone"
cp "$work/clone/README.md" "$work"
cd "$work"

install_and_run() {
  rm -rf venv
  "$python" -m venv venv
  venv/bin/pip --disable-pip-version-check --quiet install "$1" scikit-learn # for the example
  venv/bin/python -m doctest -o ELLIPSIS README.md
  echo "$(venv/bin/python --version): the README's example runs from ${1##*/}"
}

for python in "$@"; do
  rm -rf builder dist
  "$python" -m venv builder
  builder/bin/pip --disable-pip-version-check --quiet install build
  builder/bin/python -m build --outdir dist clone >build.log 2>&1 || { cat build.log; exit 1; }
  install_and_run dist/*.whl
  install_and_run "git+file://$root"
done
