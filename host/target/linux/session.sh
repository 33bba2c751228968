#!/bin/sh
# Serves the engine's requests until its input ends. It needs only sh, coreutils, flock and grep.
#
# A request is the line "OPERATION SEQUENCE SIZE SEPARATOR", then a frame and a newline. The frame holds the arguments,
# each ended by SEPARATOR, a byte that none of them contains. SIZE is the frame's length, or 0 if it is one short line.
# The answer is the operation's output, then the line "BOUNDARY STATUS". Arguments are only ever data.
# With SEQUENCE 1, a request is skipped if the one before it failed. With 2, its failure halts all up to `resume`.
#
# shellcheck disable=SC2329 # Operations are called by name.
set -fu
umask 077
# Whatever else the caller left open must not reach hooks and agents.
exec 2>&1 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&-
cd /
blanks=$IFS
status=0 halted=0

# BYTES [if=PATH]: unlike head, dd never takes more from a pipe than it is asked for.
receive() { dd bs=1M count="$1" iflag=count_bytes,fullblock status=none ${2:+"$2"}; }

# Passes on a stream that comes as "SIZE\nBYTES" chunks, up to an empty one.
chunks() { while read -r size && [ "$size" -gt 0 ]; do receive "$size"; done; }

exists() { [ -e "$1" ] || [ -L "$1" ]; }
is_directory() { [ -d "$1" ] && [ ! -L "$1" ]; }

# `pick` gathers arguments, and `with_picked COMMAND...` runs the command on them, if there are any.
pick() { picked=$picked$1$separator; }
with_picked() {
  [ -n "$picked" ] || return 0
  IFS=$separator
  # shellcheck disable=SC2086 # Split at the separator.
  set -- "$@" $picked
  IFS=$blanks picked=
  "$@"
}
pick_existing() { for name; do if exists "./$name"; then pick "./$name"; fi; done; }

# dash does not say why it cannot.
change_to() { cd -P "$1" || { [ ! -d "$1" ] || echo "Permission denied" >&2; return 1; }; }

# Changes directory; fails with 3 if that led through a link below the root. Operations then use bare names, so a link
# that is planted later cannot divert them either.
enter() {
  case $1 in
    "$root"/*)
      change_to "$root/" && expected=${PWD%/}${1#"$root"} && change_to "$1" || return
      [ "$PWD" = "$expected" ] || { echo "the way leads through a symbolic link" && return 3; }
      ;;
    *) change_to "${1:-/}" ;;
  esac
}

delete() {
  rm -rf --one-file-system -- "$@" 2>/dev/null && return
  # Only root can empty a directory that was made read-only. And root must not walk a tree that another account changes.
  for tree; do if [ "$account" != 0 ] && is_directory "$tree"; then chmod -R u+rwX -- "$tree"; fi; done
  rm -rf --one-file-system -- "$@"
}

# Sets account and own_group, where it can with no process.
read_ids() {
  account='' own_group=''
  while [ -z "$own_group" ] && read -r field _ effective _; do
    case $field in Uid:) account=$effective ;; Gid:) own_group=$effective ;; esac
  done 2>/dev/null </proc/self/status
  [ -n "$own_group" ] || account=$(id -u 2>/dev/null) own_group=$(id -g 2>/dev/null)
}

op_greet() {
  boundary=$1 root=$2 machine=
  for file in /etc/machine-id /var/lib/dbus/machine-id; do
    if [ -z "$machine" ] && [ -r "$file" ]; then read -r machine <"$file"; fi
  done
  read_ids
  printf '\0%s' "$(uname -m)" "$machine" "${XDG_CONFIG_HOME:-${HOME:-}/.config}" "$account" "$own_group"
  printf '\0'
  stat --printf yes / 2>/dev/null
  for program in flock tar env nice; do printf '\0' && command -v "$program"; done
  printf '\0%s' "$PATH"
}

# Prints the commands that fail here. None writes: with --version, a program only reads the options before it.
op_probe() {
  for command in "chmod -R" "chown -h" "cp -al" "flock -E 4" "id -u" "ln -sT" "mv -fT" "readlink -z" "realpath -ze" \
    "rm --one-file-system" "sha256sum" "sync -d" "timeout -k 5"; do
    # shellcheck disable=SC2086 # Split into its words.
    $command --version >/dev/null 2>&1 </dev/null || echo "$command"
  done
  echo x | grep -qF x 2>/dev/null || echo "grep -F"
  env '-S-u X sh -c :' >/dev/null 2>&1 </dev/null || echo "env -S"
}

# FOLLOW STAMPS PATH...: prints facts, the targets of links, and digests unless STAMPS is "any" or still right.
op_inspect() {
  follow=$1 stamps=$2
  shift 2
  stat ${follow:+"-L"} --printf '%n\0%f/%u/%g/%i:%s:%.9Z/%U/%G\0' -- "$@" 2>/dev/null
  printf '\0'
  for path; do if [ -z "$follow" ] && [ -L "$path" ]; then pick "$path"; fi; done
  with_picked readlink -z --
  printf '\0'
  [ "$stamps" != any ] || return 0
  [ -z "$stamps" ] || [ "$stamps" != "$(stat --printf %i:%s:%.9Z/ -- "$@" 2>/dev/null)" ] || return 0
  for path; do if [ -f "$path" ] && { [ -n "$follow" ] || [ ! -L "$path" ]; }; then pick "$path"; fi; done
  # An agent may just have put a pipe in place of a file of its own.
  with_picked timeout 300 sha256sum -- 2>/dev/null || :
}

op_list() {
  [ -d "$1" ] || return 0
  enter "$1" >/dev/null || { [ $? = 3 ] && return 0 || return 1; }
  set +f
  for name in * .*; do if exists "./$name"; then printf '%s\0' "$name"; fi; done
  set -f
}

# PATH BYTES: only dd tells a missing file from one on a disk that has failed.
op_read() {
  if [ -e "$1" ] && [ ! -f "$1" ]; then echo "not a regular file" && return 1; fi
  receive "$2" if="$1" </dev/null
}

# BECOME USER GROUPS CAPABILITIES CONFINED PATH BYTES: the account's process gets a pipe, and nothing of the session's.
op_read_as() {
  [ -f "$6" ] || return 0
  timeout -s KILL 10 sh -c "$1" sh "$2" "$3" "$4" "$5" head -c "$7" -- "$6" </dev/null 2>/dev/null 8<&- 9<&- |
    timeout 10 head -c "$7" || :
}

op_resolve() { realpath -ze -- "$1" 2>/dev/null || :; }
op_mounts() { realpath -zm -- "$1" && { cat /proc/self/mounts 2>/dev/null || :; }; }

op_agent_control() {
  set +f
  set -- /proc/[0-9]*/comm
  set -f
  for file; do
    # The kernel keeps 15 characters of a program's name.
    if { read -r name <"$file"; } 2>/dev/null && [ "$name" = newrelic-agent- ]; then return 0; fi
  done
  systemctl is-active --quiet newrelic-agent-control </dev/null >/dev/null 2>&1
}

# NAME DIRECTORY SECONDS: fails with 4 if the lock is taken, and with 5 if its last holder deleted the directory.
op_lock() {
  enter "$2" || { [ -d "$2" ] && return 1 || return 5; }
  if [ "$1" = agent ]; then exec 8<. && set -- 8 "$2" "$3"; else exec 9<. && set -- 9 "$2" "$3"; fi
  flock -E 4 -w "$3" "$1" || return
  [ . -ef "$2" ] || return 5
}

op_unlock() { if [ "$1" = agent ]; then exec 8<&-; else exec 9<&-; fi; }
# Nobody waits for our end after this, so we must not keep a disk busy either.
op_finish() { exec 8<&- 9<&- && cd /; }

op_directories() {
  for path; do
    case $path in
      "$root"/*)
        # Another sub-agent may be making it too.
        is_directory "$path" || { enter "${path%/*}" && mkdir -m 700 "./${path##*/}"; } || is_directory "$path"
        ;;
      *) [ -d "$path" ] || mkdir -p -- "$path" ;;
    esac || return
  done
}

# DIRECTORY MODE OWNER GROUP: an owner or a group that is empty is ours.
op_mode() {
  enter "$1" || return
  # shellcheck disable=SC3066,SC3067 # Every sh has -O and -G.
  if [ -n "$3$4" ] || [ ! -O . ] || [ ! -G . ]; then chown -- "${3:-$account}:${4:-$own_group}" . || return; fi
  chmod "$2" .
}

# DIRECTORY MODE OWNER GROUP NAME...
op_owner() {
  enter "$1" && mode=$2 owners=${3:-$account}:${4:-$own_group} && shift 4 || return
  chown -h -- "$owners" "$@" && { [ -z "$mode" ] || chmod -- "$mode" "$@"; }
}

op_open() { [ ! -d "$1" ] || { enter "$1" && chmod "$2" .; }; }
op_open_tree() { enter "$1" && chmod -R a+rX,go-w .; }

# DIRECTORY FROM TO NAME...: chown follows no link, and looks at each file's owner as it changes it.
op_give() {
  is_directory "$1" && id -u "${2:-root}" >/dev/null 2>&1 || return 0
  enter "$1" || { [ $? = 3 ] && return 0 || return 1; }
  from=${2:-$account} to=${3:-$account}:${3:-$own_group}
  shift 3
  pick_existing "$@" && with_picked chown -RhP "--from=$from" -- "$to"
}

# DIRECTORY INTO NAME...
op_link() {
  enter "$2" && directory=$1 && shift 2 || return
  for name; do pick "$directory/$name"; done
  with_picked ln -s -t . --
}

# DIRECTORY MODE [NAME ESCAPED_TEXT]...: printf is built in, so no text reaches a command line.
op_write() {
  enter "$1" || return
  mode=$2
  shift 2
  while [ $# -gt 0 ]; do
    # The shell only says "I/O error"; cat says which.
    printf %b "$2" 2>/dev/null >"./$1" || printf %b "$2" | cat >"./$1" || return
    pick "./$1"
    shift 2
  done
  with_picked chmod "$mode"
}

op_copy() { enter "${2%/*}" && cp -- "$1" "./${2##*/}" && chmod "$3" "./${2##*/}"; }

# Without -d, uutils flushes the whole machine. A directory that we cannot write holds no change of ours.
op_flush() {
  for path; do
    if [ -r "$path" ] && { [ -f "$path" ] || { [ -d "$path" ] && [ -w "$path" ]; }; }; then pick "$path"; fi
  done
  flushed=$picked
  with_picked sync -d -- && return
  picked=$flushed
  with_picked flush_what_is_left
}

# Others may delete a path at any moment, which is no failure of the disk.
flush_what_is_left() {
  for path; do
    [ -e "$path" ] || { op_flush "$@"; return; }
  done
  return 1
}

# Picks trees, as far as there is room. Fails if there is not.
pick_trees() {
  for path; do
    if [ -L "$path" ] || [ ! -e "$path" ]; then continue; fi
    case $path in *"$separator"*) return 1 ;; esac
    room=$((room - 1))
    [ "$room" -ge 0 ] || return 1
    pick "$path"
    [ ! -d "$path" ] || pick_trees "$path"/* "$path"/.[!.]* "$path"/..?* || return 1
  done
}

# Past 64 entries, flushing their whole file system is quicker than flushing each.
op_flush_tree() {
  is_directory "$1" || return 0
  enter "$1" || return
  room=64
  set +f
  pick_trees . || picked=
  set -f
  if [ -n "$picked" ]; then with_picked op_flush; else sync -f .; fi
}

link_or_copy() { cp -al -t "$into" "$@" 2>/dev/null || { (cd "$into" && delete "$@") && cp -a -t "$into" "$@"; }; }

# Whether the current directory is ours, and closed to all others.
is_private() { case $(stat -c %u:%a .) in "$account":*00) ;; *) return 1 ;; esac; }
# EXPOSED: whether root must fear that another account changes the current directory under it.
is_exposed() { [ -n "$1" ] && [ "$account" = 0 ] && ! is_private; }

# INTO NAME...: cp -R walks by paths, and follows a directory that has just become a link. This enters each one.
link_exposed() {
  into=$1
  shift
  ln -P -t "$into" -- "$@" 2>/dev/null
  for name; do
    if exists "$into/$name"; then
      continue
    elif is_directory "$name"; then
      (link_exposed_directory "$into" "${name#./}") || return
    elif [ -f "$name" ] || [ -L "$name" ]; then
      # It is on another disk. It may have become a pipe by now.
      timeout 300 cp -P --preserve=all -t "$into" -- "$name" || return
    fi
  done
}

# INTO NAME
link_exposed_directory() {
  copy=$1/$2 expected=$PWD/$2
  cd -P "./$2" && mkdir -- "$copy" || return
  [ "$PWD" = "$expected" ] || { echo "another account has replaced $expected" && return 1; }
  set +f
  set -- "$copy" ./* ./.[!.]* ./..?*
  set -f
  link_exposed "$@" && chown --reference=. -- "$copy" && chmod --reference=. -- "$copy"
}

# DIRECTORY INTO EXPOSED NAME...
op_duplicate() {
  enter "$1" && into=$2 exposed=$3 && shift 3 && pick_existing "$@" || return
  if is_exposed "$exposed"; then with_picked link_exposed "$into"; else with_picked link_or_copy; fi
}

# FROM DIRECTORY VIA EXPOSED: afterwards the entries are on the directory's own file system, where a move is a rename.
carry() {
  op_directories "$2" && enter "$2" && { ! exists "$3" || delete "$3"; } || return
  is_exposed "$4" || { mv -T -- "$1" "$3"; return; }
  # From another disk mv would copy by paths through VIA, which may have become a link.
  mkdir -m 700 "./$3" && enter "$2/$3" || return
  is_private || { echo "another account has replaced $3" && return 1; }
  { cp -al -- "$1/." . 2>/dev/null || cp -a -- "$1/." .; } && delete "$1"
}
# A directory outside the root is shared with other roots, whose last sub-agent may just have pruned it.
op_carry() { { carry "$@" >/dev/null 2>&1 || carry "$@"; } && op_flush_tree "$2/$3"; }

# DIRECTORY VIA NAME...: it works from inside VIA, which whoever can write in the directory might otherwise exchange.
op_place() {
  enter "$1/$2" || return
  # shellcheck disable=SC3067 # Every sh has -O.
  [ -O . ] || { echo "another account has replaced $2" && return 1; }
  shift 2
  for name; do
    old=../$name new=./$name
    if ! exists "$new"; then
      continue
    elif [ -L "$old" ] || is_directory "$old" || { is_directory "$new" && exists "$old"; }; then
      delete "$old" || return
    elif [ ! -L "$new" ] && [ "$old" -ef "$new" ]; then
      continue
    fi
    pick "$new"
  done
  with_picked mv -f -t ..
}

op_remove() {
  [ -d "$1" ] || return 0
  enter "$1" || { [ $? = 3 ] && return 0 || return 1; }
  shift
  pick_existing "$@" && with_picked delete
}

op_prune() {
  for path; do
    if is_directory "$path" && enter "${path%/*}"; then rmdir "./${path##*/}"; fi
  done >/dev/null 2>&1
  return 0
}

# DIRECTORY FROM TO DISCARD: the rename counts, whatever becomes of DISCARD.
op_rename() {
  enter "$1" && sync -d "./$2" && mv -fT "./$2" "./$3" && sync -d . || return
  if [ -n "$4" ] && exists "./$4"; then delete "./$4" && sync -d .; fi
  return 0
}

# The stream is read to its end whatever happens, so that the next request is found.
op_untar() { chunks | { enter "$1" && tar -xpf - --no-same-owner; result=$? && cat >/dev/null && exit "$result"; }; }
op_receive() { chunks | { cat >"$1" && chmod "$2" "$1"; result=$? && cat >/dev/null && exit "$result"; }; }
op_symlink() { ln -sT -- "$1" "$2"; }
op_hardlink() { ln -T -- "$1" "$2"; }

op_load() { script=$1; }

# ARGUMENT...: runs the script that was loaded last. Prints its stdout, a NUL, and its stderr.
op_run() {
  {
    errors=$({
      output=$(unset LC_ALL && cd / && sh -c "$script" sh "$@" </dev/null 3>&- 8<&- 9<&-; result=$? && echo . && exit "$result")
      result=$? && printf '%s\0' "${output%.}" >&3 && exit "$result"
    } 2>&1)
  } 3>&1
  result=$? && printf %s "$errors" && return "$result"
}

# Reads the frame of op_execute, and becomes its program. Exporting in a shell keeps the values off every command line.
# shellcheck disable=SC2016 # For the shell that it is given to.
launcher='set -f; umask 022; IFS=$1; set -- $(cat); shift 8
while [ "$1" != -- ]; do export "$1"; shift; done; shift; unset OLDPWD; exec "$@" </dev/null'

# BECOME USER GROUPS CAPABILITIES CONFINED DIRECTORY SCRATCH SECONDS [NAME=VALUE]... -- PROGRAM ARGUMENT...: prints the
# status, a NUL, and the end of the output. Root is given up before the variables are set, since those can load code.
op_execute() {
  enter "$6" && scratch=${7:-$(mktemp -d)} && rm -f -- "$scratch/stdout" "$scratch/stderr" || return
  {
    printf %s "$frame" | timeout -k 5 "$8" env -i PATH="$PATH" HOME="${HOME:-/}" ${1:+sh -c "$1" sh "$2" "$3" "$4" "$5"} \
      sh -c "$launcher" sh "$separator" >"$scratch/stdout" 2>"$scratch/stderr" 8<&- 9<&-
  } 2>/dev/null
  printf '%s\0' $?
  if [ -s "$scratch/stderr" ]; then tail -c 8192 "$scratch/stderr"; else tail -c 8192 "$scratch/stdout"; fi
  [ -n "$7" ] || rm -rf -- "$scratch"
}

# Prints the process group of a process that has not ended.
group_of() {
  { read -r fields <"/proc/$1/stat"; } 2>/dev/null || return 0
  # shellcheck disable=SC2086 # What follows the command's name is plain words.
  set -- ${fields##*) }
  [ "$1" = Z ] || echo "$3"
}

# NAME=VALUE: prints the groups of the processes with that variable. timeout gives each program a group of its own.
marked_groups() {
  set +f
  grep -lsF -- "$1" /proc/[0-9]*/environ | while read -r file; do
    file=${file%/*}
    group=$(group_of "${file#/proc/}")
    if [ "${group:-0}" -gt 1 ] && [ "$group" != "$(group_of $$)" ]; then echo "$group"; fi
  done
}

# NAME=VALUE: SIGTERM, and SIGKILL after 5 s.
op_end_leftovers() {
  groups=$(marked_groups "$1") turn=0
  while [ -n "$groups" ]; do
    [ "$turn" -lt 100 ] || { echo "the process groups $groups outlast SIGKILL" && return 1; }
    for group in $groups; do
      if [ "$turn" -ge 50 ]; then kill -s KILL -- "-$group"; fi
      if [ "$turn" = 0 ]; then kill -s TERM -- "-$group" && kill -s CONT -- "-$group"; fi
    done 2>/dev/null
    sleep 0.1
    groups=$(marked_groups "$1") turn=$((turn + 1))
  done
}

op_resume() { halted=0; }

# While we are halted, others must not wait for a lock, and the engine counts on the script that it has sent.
is_due() {
  case $operation in resume | unlock | load) return 0 ;; esac
  [ "$halted" = 0 ] || { status=$halted && return 1; }
  [ "$sequence" != 1 ] || [ "$status" = 0 ]
}

# An old uutils' dd reads ahead. It has then swallowed our first requests, and both sides would wait for ever.
echo xy | { receive 1 >/dev/null 2>&1 && read -r rest && [ "$rest" = y ]; } || exit 78

while read -r operation sequence size separator; do
  # A frame that the end of the input cuts short lacks its newline, and is never acted on.
  if [ "$size" -eq 0 ]; then IFS= read -r frame; else frame=$(receive "$size") && read -r _; fi || exit 1
  if is_due; then
    picked=$frame
    if [ -n "$frame" ]; then with_picked "op_$operation"; else "op_$operation"; fi
    status=$?
    [ "$sequence" != 2 ] || halted=$status
  fi
  printf '\n%s %s\n' "$boundary" "$status"
done
