#!/usr/bin/env bash
# Installs or upgrades Recurra on devices: ./deploy.sh pi@kitchen --config room.toml
# This only sets up the tools. The work is done by host_tools/recurra_host/deploy.
set -euo pipefail

root=$(cd "$(dirname "$0")" && pwd)
python=${PYTHON:-python3}

# The `deploy` extra's requirements. Installing the extra itself would compile the agent for this machine too.
requirements=$("$python" -c '
import sys
if sys.version_info < (3, 11):
    sys.exit("deploy.sh: Python 3.11 or later is needed; PYTHON=... names another")
import tomllib
print(*tomllib.load(sys.stdin.buffer)["project"]["optional-dependencies"]["deploy"], sep="\n")
' <"$root/pyproject.toml")
key=$({ "$python" -VV && echo "$requirements"; } | cksum)
tools=${XDG_CACHE_HOME:-$HOME/.cache}/recurra/tools/${key%% *}

if [[ ! -x $tools/bin/python ]]; then
    echo "deploy.sh: setting up the build tools in $tools" >&2
    mkdir -p "${tools%/*}"
    draft=$(mktemp -d "$tools.XXXXXX") # linked into place only when whole, as another run may be doing the same
    trap 'rm -rf "$draft"' EXIT
    "$python" -m venv "$draft"
    "$draft/bin/python" -m pip install --quiet --disable-pip-version-check --requirement <(echo "$requirements")
    ln -sfn "$draft" "$tools"
    trap - EXIT
fi

PYTHONPATH=$root/host_tools exec "$tools/bin/python" -P -m recurra_host.deploy "$@"
