# The servers that tests/sync starts: MinIO, and Supabase Lite over PostgreSQL. Sourced by .ci/run.
# shellcheck shell=bash
mirror_tools="$CI_TOOLS/mirrors"

if ! compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends postgresql >/dev/null
fi

if [ ! -e "$mirror_tools/installed-1" ]; then
  rm -rf "$mirror_tools"
  mkdir -p "$mirror_tools/lite"
  # Supabase Lite needs Node 24 exactly, so that Node stays off the PATH of everything else.
  micromamba create --yes --quiet --prefix "$mirror_tools/env" --channel conda-forge nodejs=24 minio-server
  PATH="$mirror_tools/env/bin:$PATH" DO_NOT_TRACK=1 \
    npm install --prefix "$mirror_tools/lite" --ignore-scripts --no-audit --no-fund @supabase/lite@0.11.0 postgres
  touch "$mirror_tools/installed-1"
fi

export STATEARK_TEST_MINIO="$mirror_tools/env/bin/minio"
export STATEARK_TEST_NODE="$mirror_tools/env/bin/node"
export STATEARK_TEST_SUPABASE_LITE="$mirror_tools/lite"
