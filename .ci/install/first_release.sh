# The first release, from this repository's history, for tests/releases. Sourced by .ci/run.
# shellcheck shell=bash
release_commit=d458059
release_folder="$CI_TOOLS/release-$release_commit"

if [ ! -e "$release_folder/installed-1" ]; then
  rm -rf "$release_folder"
  mkdir -p "$release_folder/source"
  # A shallow clone lacks the commit: run `git fetch --unshallow` first.
  git archive "$release_commit" | tar -x -C "$release_folder/source"
  python3 -m venv "$release_folder/env"
  "$release_folder/env/bin/pip" install --quiet "$release_folder/source[all]" pytest
  touch "$release_folder/installed-1"
fi

export STATEARK_TEST_FIRST_RELEASE="$release_folder"
unset release_commit release_folder
