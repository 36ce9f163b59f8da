#!/bin/sh
# build-ntl.sh PREFIX: builds the NTL that a wheel holds, from the source of the system's package.
# The package itself links gf2x, which is under the GPL.
set -eu

prefix=$(realpath -m "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# apt gets a list of sources and a state of its own, so this needs no root and changes no setting.
mkdir -p lists/partial
apt-cache madison libntl-dev |
  awk '$NF == "Packages" { sub("/", " ", $6); print "deb-src", $5, $6; exit }' >sources.list
apt_get() {
  apt-get -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts=- \
    -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work" -o APT::Sandbox::User="$(id -un)" "$@"
}
apt_get update
apt_get source --download-only ntl
tar -xf ntl_*.orig.tar.* --strip-components=1

echo "Building NTL, which takes a few minutes."
cd src
{
  ./configure PREFIX="$prefix" CXX="${CXX:-g++}" CXXFLAGS=-O2 SHARED=on NATIVE=off TUNE=generic \
    NTL_GF2X_LIB=off NTL_EXCEPTIONS=on &&
    make -j "$(nproc)" LIBTOOL="./libtool-build/libtool --tag=disable-static" &&
    make install
} >build.log 2>&1 || { cat build.log; exit 1; }
