# shellcheck shell=sh disable=SC2154 # Needs settings.sh.

# exec_agent FILE: becomes the command that the file describes. Only builtins touch the values, so no
# command line but the agent's own ever shows one.
exec_agent() {
  command_file=$1
  set -- --
  while IFS= read -r line; do
    split_line "$line"
    case $key in
      env) set -- "$value" "$@" ;;
      tool) set -- "$@" "$(command -v "$value")" ;;
      arg) set -- "$@" "$value" ;;
    esac
  done <"$command_file" || exit
  # Exported last, since the agent's variables may have the names of ours.
  while [ "$1" != -- ]; do
    export "${1?}"
    shift
  done
  shift
  exec "$@"
}
