#!/bin/sh
# Installs a compiler and an emulator for 64-bit Arm, if either is missing. They test the NEON
# kernels on other machines.
set -eu

as_root() {
  if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

if command -v aarch64-linux-gnu-g++ >/dev/null && command -v qemu-aarch64 >/dev/null; then
  exit 0
elif command -v apt-get >/dev/null; then
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends g++-aarch64-linux-gnu qemu-user
else
  echo "Install aarch64-linux-gnu-g++ with its C++ library, and qemu-aarch64." >&2
  exit 1
fi
