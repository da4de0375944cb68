# The newest Python, and actionlint with the shellcheck that it calls. Sourced by .ci/run.
# shellcheck shell=bash
newest_packages=(python=3.15 actionlint shellcheck)
newest_tools="$CI_TOOLS/newest"

if [ "$(cat "$newest_tools/installed" 2>/dev/null)" != "${newest_packages[*]}" ]; then
  rm -rf "$newest_tools"
  micromamba create --yes --quiet --prefix "$newest_tools/env" --channel conda-forge "${newest_packages[@]}"
  echo "${newest_packages[*]}" >"$newest_tools/installed"
fi

export CI_NEWEST="$newest_tools/env/bin"
unset newest_packages newest_tools
