#!/bin/sh
# install-tool.sh COMMAND PACKAGE: installs a Debian package, if the command is missing.
set -eu

as_root() {
  if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

if command -v "$1" >/dev/null; then
  exit 0
elif command -v apt-get >/dev/null; then
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$2"
else
  echo "Install $1. On Debian, it is in the package $2." >&2
  exit 1
fi
