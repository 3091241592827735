//! Splits a shell script into commands and words, and drops its comments.

use crate::base::env::is_variable_name;

pub const SUBMIT_CLASS: &str = "org.apache.spark.deploy.SparkSubmit";
/// Words that lead up to a command's program.
const LEADING_WORDS: [&str; 13] =
    ["if", "then", "elif", "else", "while", "until", "do", "!", "{", "exec", "env", "nohup", "time"];

#[derive(Default)]
pub struct Command<'a> {
    /// As written, with their quotes. A `&` or `|` that ends the command is its last word.
    pub words: Vec<&'a str>,
}

impl<'a> Command<'a> {
    /// As written. It is empty where the command only assigns.
    pub fn program(&self) -> &'a str {
        let is_program = |word: &&str| !LEADING_WORDS.contains(word) && assignment(word).is_none();
        self.words.iter().copied().find(is_program).unwrap_or_default()
    }

    pub fn prints(&self) -> bool {
        ["echo", "printf", "logger"].contains(&self.program())
    }

    pub fn holds_arguments(&self) -> bool {
        let forms = ["$@", "$*", "${@", "${*", "[@]", "[*]"];
        self.words.iter().any(|word| forms.iter().any(|form| word.contains(form)))
    }

    /// The names, paths and options in its words, also inside quotes.
    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.words.iter().flat_map(|word| word.split(|c: char| !c.is_alphanumeric() && !"/._-".contains(c)))
    }
}

pub fn split(script: &str) -> Vec<Command<'_>> {
    let mut commands = vec![Command::default()];
    let mut rest = script;
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '#' => rest.find('\n').unwrap_or(rest.len()),
            '\\' if rest.starts_with("\\\n") => 2,
            ' ' | '\t' | '\n' | ';' | '&' | '|' => 1,
            _ => word_length(rest),
        };
        let (token, after) = rest.split_at(length);
        if !token.starts_with(['#', ' ', '\t', '\n', ';']) && token != "\\\n" {
            let last = commands.len() - 1;
            commands[last].words.push(token);
        }
        if "\n;&|".contains(first) {
            commands.push(Command::default());
        }
        rest = after;
    }
    commands.retain(|command| !command.words.is_empty());
    commands
}

fn word_length(text: &str) -> usize {
    let mut quote = None;
    let mut chars = text.char_indices();
    while let Some((at, c)) = chars.next() {
        match (c, quote) {
            ('\\', None | Some('"')) => _ = chars.next(),
            ('"' | '\'', None) => quote = Some(c),
            (' ' | '\t' | '\n' | ';' | '&' | '|', None) => return at,
            _ if quote == Some(c) => quote = None,
            _ => {}
        }
    }
    text.len()
}

/// How many of the first commands spell this block, whatever their blanks, quotes and braces.
pub fn length_of_block(block: &str, commands: &[Command]) -> Option<usize> {
    let counts = |c: &char| !" \t\n;\"{}".contains(*c);
    let mut wanted = block.chars().filter(counts).peekable();
    for (at, command) in commands.iter().enumerate() {
        let mut written = command.words.iter().flat_map(|word| word.chars()).filter(counts);
        if !written.all(|c| wanted.next() == Some(c)) {
            return None;
        }
        if wanted.peek().is_none() {
            return Some(at + 1);
        }
    }
    None
}

/// The name and the written value of `NAME=value`.
pub fn assignment(word: &str) -> Option<(&str, &str)> {
    word.split_once('=').filter(|(name, _)| is_variable_name(name))
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
