use super::launch::Launch;
use super::mistake::{Check, Mistake, Severity};

pub static CHECK: Check = Check {
    name: "unexpanded",
    finds: "Text in a profile or job that looks like a variable, and that sparkrig does not replace:\n\n\
            - `${name}`, where `name` is one of the file's variables;\n\
            - `${{` in a key, or with no variable's name after it;\n\
            - a `--var` that is not used, and whose name is near that of a variable that is used or set.",
    wrong: "--profiles-file team.toml --profile slip app.py",
    right: "--profiles-file team.toml --profile sound app.py",
    with: Some((
        "team.toml",
        "[vars]\nstage = \"dev\"\n\n[profile.slip.conf]\n\"spark.app.name\" = \"etl-${stage}\"\n\n\
         [profile.sound.conf]\n\"spark.app.name\" = \"etl-${{ stage }}\"\n",
    )),
    find,
};

const MOST_SHOWN: usize = 20;

fn find(launch: &Launch) -> Vec<Mistake> {
    let doubts = launch.merged.selection.doubts.iter().take(MOST_SHOWN);
    let mistakes = doubts.map(|doubt| {
        let mistake = Mistake::new(Severity::Doubtful, &doubt.message, &doubt.fix);
        match &doubt.key {
            // It explains whatever else is wrong with the value.
            Some(key) if launch.winner(key).is_some_and(|winner| winner.value.contains("${")) => {
                mistake.keyed(key).root_cause()
            }
            Some(key) => mistake.keyed(key),
            None => mistake,
        }
    });
    mistakes.collect()
}
