# Fresh copies of Codex, Gemini CLI and opencode, for tests/real_hosts. Sourced by .ci/run.
# shellcheck shell=bash
host_packages=(@openai/codex@0.177.3 @google/gemini-cli@0.72.0 opencode-ai@1.19.5)
host_node=24.16.0
host_tools="$CI_TOOLS/hosts"

if ! PATH="$PATH:/usr/sbin" command -v ip >/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends iproute2 >/dev/null
fi

if [ "$(cat "$host_tools/installed" 2>/dev/null)" != "$host_node ${host_packages[*]}" ]; then
  rm -rf "$host_tools"
  mkdir -p "$host_tools"
  micromamba create --yes --quiet --prefix "$host_tools/node" --channel conda-forge "nodejs=$host_node"
  PATH="$host_tools/node/bin:$PATH" \
    npm install --prefix "$host_tools" --loglevel=error --ignore-scripts --no-audit --no-fund "${host_packages[@]}"
  echo "$host_node ${host_packages[*]}" >"$host_tools/installed"
fi

export STATEARK_TEST_HOSTS="$host_tools"
unset host_packages host_node host_tools
