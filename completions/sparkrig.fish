# Made by `sparkrig completions fish`. Put it in ~/.config/fish/conf.d/.
function __sparkrig_complete
    set -l candidates (command sparkrig __complete (commandline --current-process --cut-at-cursor | string collect) 2>/dev/null)
    if set -q candidates[1]
        printf '%s\n' $candidates
    else
        __fish_complete_path (commandline --current-token --cut-at-cursor)
    end
end
for program in sparkrig spark-submit spark3-submit spark-shell pyspark spark-sql
    complete --command $program --no-files --arguments '(__sparkrig_complete)'
end
