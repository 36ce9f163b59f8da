#!/bin/sh
# Installs what the build needs from the system, if any of it is missing: a C++ compiler, GMP, NTL,
# and Python's headers and venv module.
set -eu

complete() {
  headers=$("${PYTHON:-python3}" -c \
    'import ensurepip, sysconfig; print(sysconfig.get_path("include"))' 2>/dev/null) &&
    printf '#include <%s>\n' gmp.h NTL/version.h patchlevel.h |
    "${CXX:-c++}" -x c++ -I"$headers" -I/opt/homebrew/include -E - >/dev/null 2>&1
}

as_root() {
  if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

if complete; then
  exit 0
elif command -v apt-get >/dev/null; then
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq g++ libgmp-dev libntl-dev python3-dev python3-venv
elif command -v dnf >/dev/null; then
  as_root dnf install -y gcc-c++ gmp-devel ntl-devel python3-devel
elif command -v brew >/dev/null; then
  brew install gmp ntl
else
  echo "Install a C++20 compiler and the development files of GMP, NTL and Python." >&2
  exit 1
fi
