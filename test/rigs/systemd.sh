#!/bin/sh
# Usage, as root: systemd.sh FOLDER UID SYSTEMD CGROUP... Becomes a user's systemd, in those cgroups and with a /run of its own.
set -eu
folder=$1 uid=$2 systemd=$3
shift 3
for cgroup; do echo $$ >"$cgroup/cgroup.procs"; done
# shellcheck disable=SC2016 # The inner shell expands these.
exec unshare --mount --propagation private sh -ec '
  mount -t tmpfs tmpfs /run
  mkdir -p /run/systemd/system
  exec setpriv --reuid "$2" --regid "$2" --clear-groups env -i PATH=/usr/bin:/bin HOME="$1/home" XDG_RUNTIME_DIR="$1/run" \
    SYSTEMD_UNIT_PATH="$1/home/.config/systemd/user:$1/targets" "$3" --user --log-target=console
' sh "$folder" "$uid" "$systemd"
