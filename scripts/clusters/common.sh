# shellcheck shell=bash
# Shared by the scripts in this folder. Each keeps its daemons' logs and process ids in the folder $dir.

dir=
provide=$(cd "$(dirname "$0")/../provide" && pwd)
# Short-lived JVMs start in half the time without the optimising compiler and the checks of bytecode.
quick_jvm=(-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote)
export provide quick_jvm

die() { echo "${0##*/}: $*" >&2; exit 1; }

# A daemon binds its port seconds later. A closed connection keeps the system from handing it to another until then.
free_ports() {
  python3 - "$1" <<'PYTHON'
import socket, sys

servers = [socket.create_server(("127.0.0.1", 0)) for _ in range(int(sys.argv[1]))]
for server in servers:
    with socket.create_connection(server.getsockname()):
        server.accept()[0].close()
print(*[server.getsockname()[1] for server in servers])
PYTHON
}

# daemon NAME COMMAND...: the command must name $dir.
daemon() {
  "${@:2}" </dev/null >"$dir/$1.log" 2>&1 &
  echo $! >"$dir/$1.pid"
}

# A recorded id counts only while its command line still names $dir.
running() { [[ -f $1 && $(ps -ww -o args= -p "$(<"$1")") == *"$dir/"* ]]; }

# Retries a command until it succeeds, a daemon exits or time runs out.
await() {
  until "$@" >/dev/null 2>&1; do
    sleep 0.3
    for file in "$dir"/*.pid; do running "$file" || die "a daemon exited: $(tail -n 20 "${file%.pid}.log")"; done
    ((SECONDS < started + 240)) || die "timed out on: $*; logs are in $dir"
  done
}

# page_matches URL PATTERN
page_matches() { curl -fs ${SECURE:+--negotiate --user :} --noproxy '*' --max-time 5 "$1" | grep -E "$2" >/dev/null; }

# Daemons that start executors get $grace seconds to stop them. All other state is disposable.
down() {
  local deadline=$((SECONDS + ${grace-0})) file
  for file in "$dir"/*.pid; do if running "$file"; then kill "$(<"$file")" || true; fi; done
  for file in "$dir"/*.pid; do
    while running "$file"; do
      ((SECONDS < deadline)) || kill -KILL "$(<"$file")" || break
      sleep 0.1
    done
    rm -f "$file"
  done
} 2>/dev/null

# Runs `up DIR COUNT CORES MEMORY...` or `down DIR`.
main() {
  case ${1-} in
    up)
      [[ $# -ge 5 && $3 =~ ^[1-9][0-9]*$ ]] || die "usage: up DIR COUNT CORES MEMORY"
      mkdir -p "$2"
      dir=$(cd "$2" && pwd -P)
      for file in "$dir"/*.pid; do ! running "$file" || die "already up in $dir"; done
      rm -f "$dir"/*.pid
      started=$SECONDS
      trap down EXIT
      up "${@:3}"
      trap - EXIT
      ;;
    down) if [[ -d ${2:?usage: down DIR} ]]; then dir=$(cd "$2" && pwd -P) && down; fi ;;
    *) die "usage: up DIR COUNT CORES MEMORY | down DIR" ;;
  esac
}
