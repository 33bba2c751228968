#!/bin/sh
# Usage: STEP RUNTIME_DIRECTORY. systemd calls each step, and none stays behind.
# The unit's data files lie beside this script, under the same name.
# shellcheck source-path=SCRIPTDIR
. ./settings.sh
. ./command.sh
. ./output.sh
. ./retries.sh

unit=${0%.sh}
record=$2/record
read_settings "$unit.conf" || exit

case $1 in
  wait)
    trap 'exit 0' TERM
    open_log
    await_turn || true
    ;;
  run)
    # Only the main process can end systemd's restarts. It does so by a signal, since any exit status may be the agent's.
    { read -r phase _ <"$record"; } 2>/dev/null
    [ "$phase" != failed ] || kill -s PWR $$
    open_log
    exec_agent "$unit.env"
    ;;
  stop)
    # The agent still runs only if someone asked for this stop, which is then no crash to count.
    [ -z "$MAINPID" ] || rm -f "$record"
    ;;
  report)
    read_record
    if [ "$phase" = running ]; then
      open_log
      say "the process ended with status ${EXIT_STATUS:-unknown} (${SERVICE_RESULT:-unknown})"
    fi
    ;;
  trim) trim_log ;;
esac
