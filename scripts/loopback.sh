#!/usr/bin/env bash
# Usage: loopback.sh COMMAND...
#
# Runs the command in a network namespace that has only loopback, where one can be made. Every MPI's
# launcher listens on all interfaces, whatever it is told.
set -euo pipefail

unshare --net ip link set lo up 2>/dev/null || exec "$@"
exec unshare --net sh -c 'ip link set lo up && exec "$@"' loopback "$@"
