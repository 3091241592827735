# shellcheck shell=bash
# Shared by the scripts in this folder. Each installs one tool into the cache, once, and prints where it is.

cache=${SPARKRIG_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/sparkrig}

die() { echo "${0##*/}: $*" >&2; exit 1; }

# once NAME COMMAND...: runs COMMAND with the folder $cache/NAME as its last argument, unless it has succeeded before.
once() {
  local folder=$cache/$1
  [[ -e $folder/.complete ]] && return
  echo "Installing $1 into $cache" >&2
  rm -rf "$folder"
  mkdir -p "$cache"
  "${@:2}" "$folder" >&2
  touch "$folder/.complete"
}
