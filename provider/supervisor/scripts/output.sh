# shellcheck shell=sh disable=SC2154 # Needs settings.sh.
# The agent appends to $log itself, so nothing of ours stands between it and its output.

say() {
  echo "agent-constructs: $*"
}

# Sends this shell's output to the log. Where that cannot be written, the agent must still run.
open_log() {
  [ "$use_journal" != yes ] || return 0
  if (create_log); then exec >>"$log" 2>&1; fi
}

create_log() {
  umask 077
  for path in "${log%/*}" "$log"; do
    [ ! -L "$path" ] || rm -f "$path" || return
  done
  [ -d "${log%/*}" ] || mkdir -p "${log%/*}" || return
  true >>"$log"
}

# Once the log is over its limit, its end becomes LOG.1 and it is emptied in place: the agent keeps it open.
trim_log() (
  [ -f "$log" ] && [ ! -L "$log" ] && [ ! -L "${log%/*}" ] || exit 0
  [ "$(stat -c %s "$log")" -gt "$log_bytes" ] || exit 0
  umask 077
  rm -f "$log.1"
  set -C
  tail -c "$log_bytes" "$log" >"$log.1"
  true >|"$log"
)

# print_log LINES
print_log() {
  for path in "$log.1" "$log"; do
    if [ -f "$path" ] && [ ! -L "$path" ]; then tail -c 1048576 "$path"; fi
  done | tail -n "$1"
}
