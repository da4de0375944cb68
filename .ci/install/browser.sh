# shellcheck shell=bash
# Chromium, axe-core, nginx and the MCP conformance suite, for tests/http. Sourced by .ci/run.

wanted=()
command -v chromium >/dev/null || wanted+=(chromium)
command -v openssl >/dev/null || wanted+=(openssl)
command -v npm >/dev/null || wanted+=(nodejs npm)
[ -x /usr/sbin/nginx ] || wanted+=(nginx-light)
[ -e /usr/share/fonts/opentype/noto/NotoSansCJK-Regular.ttc ] || wanted+=(fonts-noto-cjk)
if [ "${#wanted[@]}" -gt 0 ]; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "${wanted[@]}" >/dev/null
fi

# Later releases need a newer Node.js than Debian's.
conformance_version=0.1.13
conformance_folder="$CI_TOOLS/conformance-$conformance_version"
if [ ! -e "$conformance_folder/installed" ]; then
  npm install --loglevel=error --no-audit --no-fund --ignore-scripts --prefix "$conformance_folder" \
    "@modelcontextprotocol/conformance@$conformance_version"
  touch "$conformance_folder/installed"
fi

axe_version=4.14.1
axe_folder="$CI_TOOLS/axe-core-$axe_version"
if [ ! -e "$axe_folder/installed" ]; then
  npm install --loglevel=error --no-audit --no-fund --ignore-scripts --prefix "$axe_folder" "axe-core@$axe_version"
  touch "$axe_folder/installed"
fi

STATEARK_TEST_CHROMIUM=$(command -v chromium)
export STATEARK_TEST_CHROMIUM
export STATEARK_TEST_NGINX=/usr/sbin/nginx
export STATEARK_TEST_CONFORMANCE="$conformance_folder/node_modules/.bin/conformance"
export STATEARK_TEST_AXE="$axe_folder/node_modules/axe-core/axe.min.js"
unset wanted conformance_version conformance_folder axe_version axe_folder
