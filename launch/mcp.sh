#!/bin/sh
# Starts the MCP server on a trusted Node, with only the variables that it is given by name.
CDPATH=
cd -P "${0%/*}/.." && plugin=$PWD || exit 1
cd -P "${CLAUDE_PROJECT_DIR:-$OLDPWD}" && start=$PWD || exit 1
. "$plugin/launch/node.sh"
choose_node && exec_clean "$node" "$plugin/launch/start.cjs" mcp
