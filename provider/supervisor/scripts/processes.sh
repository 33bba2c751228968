# shellcheck shell=sh disable=SC2154 # Needs settings.sh and retries.sh.
# Finds and ends a unit's processes where there is no cgroup to ask. A process is always known as
# PID:START, with its start time, so one that reuses a pid is never taken for it.
# These also run in a trap, where a bare return would give the status from before the trap.

# inspect PID: sets identity, parent and session. Fails if the process has ended.
inspect() {
  { read -r fields <"/proc/$1/stat"; } 2>/dev/null || return 1
  identity=${fields%% *}
  # shellcheck disable=SC2086 # What follows the command's name is plain words.
  set -- ${fields##*) }
  [ $# -ge 20 ] || return 1
  # A zombie with threads left still holds its files and ports.
  [ "$1" != Z ] || [ "${18}" -gt 1 ] || return 1
  parent=$2 session=$4 identity=$identity:${20}
}

# is_alive PID:START
is_alive() {
  [ -n "$1" ] && inspect "${1%:*}" && [ "$identity" = "$1" ]
}

# signal NAME PID:START...
signal() {
  signal_name=$1
  shift
  for process; do
    if is_alive "$process"; then kill -s "$signal_name" "${process%:*}" 2>/dev/null; fi
  done
}

# await_end DEADLINE_MS PID:START...
await_end() {
  until_ms=$1
  shift
  for process; do
    while is_alive "$process"; do
      read_clock
      [ "$now_ms" -lt "$until_ms" ] || return 1
      sleep 0.05
    done
  done
}

# has_mark PID: whether it inherited the variable that this unit's supervisor was started with.
has_mark() {
  case $newline$({ tr '\0' '\n' <"/proc/$1/environ"; } 2>/dev/null)$newline in
    *"${newline}AGENT_CONSTRUCTS_RUN=$mark$newline"*) return 0 ;;
  esac
  return 1
}

# Sets candidates to each PID:START:PARENT:SESSION that is no older than $supervisor, but for our own session.
list_candidates() {
  inspect $$
  own_session=$session candidates=
  for path in /proc/[0-9]*; do
    inspect "${path#/proc/}" || continue
    [ "${identity#*:}" -ge "${supervisor#*:}" ] && [ "$session" != 0 ] && [ "$session" != "$own_session" ] || continue
    candidates="$candidates $identity:$parent:$session"
  done
}

# Whether $identity is a known member, a child of one, in a session with one, or an orphan with the mark.
belongs() {
  case " $members " in *" $identity "*) return 0 ;; esac
  case " $found " in *" $parent:"*) return 0 ;; esac
  case " $sessions " in *" $session "*) return 0 ;; esac
  case " $candidates " in *" $parent:"*) return 1 ;; esac
  has_mark "${identity%:*}"
}

# find_members [SESSION]: brings members up to date.
find_members() {
  list_candidates
  sessions=$1 found='' before=none
  while [ "$found" != "$before" ]; do
    before=$found
    for row in $candidates; do
      identity=${row%:*:*} session=${row##*:} parent=${row#*:*:}
      parent=${parent%:*}
      case "$found " in *" $identity "*) continue ;; esac
      if belongs; then found="$found $identity" sessions="$sessions $session"; fi
    done
  done
  members=$found
}

# end_members [SESSION]: SIGTERM for all, then SIGKILL after 10 s. Fails if some outlast even that.
# shellcheck disable=SC2086 # $members is a list.
end_members() {
  find_members "$1"
  signal TERM $members
  signal CONT $members
  read_clock
  kill_at_ms=$((now_ms + 10000))
  while [ -n "$members" ]; do
    if ! await_end "$kill_at_ms" $members; then
      [ "$now_ms" -lt $((kill_at_ms + 10000)) ] || return 1
      find_members ""
      signal KILL $members
      sleep 0.05
    fi
    find_members ""
  done
}
