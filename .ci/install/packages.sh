# uv and the official mcpb tool, for tests/packages. Sourced by .ci/run, after hosts.sh, whose Node it uses.
# shellcheck shell=bash
package_uv=uv==0.13.15
package_mcpb=@anthropic-ai/mcpb@2.1.2
package_tools="$CI_TOOLS/packages"

if [ "$(cat "$package_tools/installed" 2>/dev/null)" != "$package_uv $package_mcpb" ]; then
  rm -rf "$package_tools"
  python3 -m venv "$package_tools/uv"
  "$package_tools/uv/bin/pip" install --quiet "$package_uv"
  PATH="$STATEARK_TEST_HOSTS/node/bin:$PATH" \
    npm install --prefix "$package_tools" --loglevel=error --ignore-scripts --no-audit --no-fund "$package_mcpb"
  # uv alone, so that no other Python comes onto a test's PATH with it.
  mkdir "$package_tools/bin"
  ln -s ../uv/bin/uv "$package_tools/bin/uv"
  echo "$package_uv $package_mcpb" >"$package_tools/installed"
fi

export STATEARK_TEST_PACKAGE_TOOLS="$package_tools"
unset package_uv package_mcpb package_tools
