#!/bin/sh
# Copies the wheel to a folder, where it appears whole or not at all.
set -eu

if [ "$#" -ne 1 ]; then
  echo "usage: bazel run TARGET -- DIR" >&2
  exit 2
fi
case $1 in
  /*) destination=$1 ;;
  *) destination=${BUILD_WORKING_DIRECTORY:-$PWD}/$1 ;;
esac

mkdir -p "$destination"
partial=$destination/.$$.partial
trap 'rm -f "$partial"' EXIT
for wheel in ./@DIRECTORY@/*.whl; do
  cat "$wheel" >"$partial"
  mv -f "$partial" "$destination/${wheel##*/}"
  printf '%s\n' "$destination/${wheel##*/}"
done
