# shellcheck shell=bash
# Made by `sparkrig completions bash`. Source it from ~/.bashrc.
_sparkrig() {
  local line=${COMP_LINE:0:COMP_POINT} candidate
  # Bash replaces only what follows the word's last `=` or `:`.
  local word=${line##*[[:space:]]}
  local kept=${word%"$2"}
  COMPREPLY=()
  while IFS=$'\t' read -r candidate _; do
    COMPREPLY+=("${candidate#"$kept"}")
  done < <(command sparkrig __complete "$line" 2>/dev/null)
  if [[ ${COMPREPLY[0]-} == *= ]]; then compopt -o nospace 2>/dev/null; fi
}
complete -o default -F _sparkrig sparkrig spark-submit spark3-submit spark-shell pyspark spark-sql
