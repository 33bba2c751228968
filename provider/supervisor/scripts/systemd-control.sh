#!/bin/sh
# Usage: ACTION system|user UNIT_DIRECTORY DATA_DIRECTORY STATE_DIRECTORY [NAME...], or for logs: ... NAME LINES
# shellcheck source-path=SCRIPTDIR
. ./settings.sh
. ./output.sh
. ./retries.sh

action=$1 scope=$2 unit_directory=$3 data_directory=$4 state_directory=$5
shift 5
if [ "$scope" = user ]; then
  export XDG_RUNTIME_DIR="${XDG_RUNTIME_DIR:-/run/user/$(id -u)}"
  runtime=$XDG_RUNTIME_DIR boot_target=default.target
else
  runtime=/run boot_target=multi-user.target
fi

manager() {
  systemctl "--$scope" --no-ask-password --no-pager "$@"
}

# In an image build no systemd runs: units can be enabled, and there is nothing to ask, reload or stop.
if_booted() {
  [ "$scope" = user ] || [ -d /run/systemd/system ] || return 0
  "$@"
}

facts() {
  echo "Uid=$(id -u)"
  command -v systemctl >/dev/null || return 0
  echo Installed=yes
  if_booted manager show --property=Version || true
}

# Prints the directives that this systemd has, and whether the user's manager ends with the last login.
knowledge() {
  for program in /usr/lib/systemd/systemd /lib/systemd/systemd; do
    if "$program" --no-pager --dump-configuration-items 2>/dev/null; then break; fi
  done
  [ "$scope" = user ] && user=$(id -un 2>/dev/null) || return 0
  [ -e "/var/lib/systemd/linger/$user" ] || echo "no lingering for $user"
}

states() {
  [ $# -gt 0 ] || return 0
  if_booted manager show --property=Id,LoadState,ActiveState,Job,MainPID,DropInPaths "$@" || return
  for name; do
    printf '\nId=%s\n' "$name"
    # The manager's own answer is only as new as its last reload.
    if [ -L "$unit_directory/$boot_target.wants/$name" ]; then echo Enabled=yes; fi
    record=$runtime/${name%.service}/record
    read_settings "$data_directory/${name%.service}.conf" 2>/dev/null
    print_record
  done
}

logs() {
  if read_settings "$data_directory/${1%.service}.conf" 2>/dev/null && [ "$use_journal" != yes ]; then
    lines=$(print_log "$2")
  else
    lines=$(journalctl --quiet --no-pager --all --output=cat --lines="$2" "SYSLOG_IDENTIFIER=${1%.service}" "_UID=$(id -u)")
  fi
  # With no output at all, why systemd could not start it is the next best thing. Its status would show the arguments.
  [ -n "$lines" ] || lines=$(if_booted manager show --property=Result,ExecMainStatus "$1" | while read -r line; do
    case $line in Result=success | ExecMainStatus=0) ;; *) echo "systemd: $line" ;; esac
  done)
  [ -z "$lines" ] || printf '%s\n' "$lines"
}

enable_units() {
  if command -v restorecon >/dev/null; then
    for name; do restorecon "$unit_directory/${name%.service}".* "$data_directory/${name%.service}".* || true; done
  fi
  manager --quiet --no-reload reenable "$@" && if_booted manager daemon-reload
}

reset_retries() {
  for name; do rm -f "$runtime/${name%.service}/record"; done
}

stop_with_timers() {
  for name; do set -- "$@" "${name%.service}.trim.timer"; done
  # Status 5 is for a unit that is not installed.
  if_booted manager stop "$@" || [ $? = 5 ]
}

stop() {
  stop_with_timers "$@" && reset_retries "$@"
}

# systemctl disable refuses a unit whose file someone has deleted, and would leave its links.
unlink_units() {
  for name; do
    rm -f "$unit_directory"/*.wants/"$name" "$unit_directory"/*.requires/"$name" "$unit_directory"/*.upholds/"$name" || return
  done
}

forget() {
  for name; do
    rm -rf "${runtime:?}/${name%.service}"
    rm -f "$state_directory/${name%.service}.log" "$state_directory/${name%.service}.log.1"
  done
  if_booted manager reset-failed "$@" 2>/dev/null
  if_booted manager daemon-reload
}

case $action in
  facts) facts ;;
  knowledge) knowledge ;;
  states) states "$@" ;;
  logs) logs "$@" ;;
  enable) enable_units "$@" ;;
  restart) reset_retries "$@" && manager restart "$@" ;;
  stop) stop "$@" ;;
  disable) unlink_units "$@" && stop "$@" ;;
  forget) forget "$@" ;;
esac
