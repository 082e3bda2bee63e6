//! What a command does when Make has been told to run no recipes.
//!
//! Make still runs a recipe that starts with `+`, as one must that shares the jobserver, and leaves it to the program to
//! heed `-n`, `-q` and `-t`.

use kiln_engine::commands::Rule;

use super::Outcome;
use crate::arguments::{Cache, Check, Command};
use crate::{Status, render};

/// If Make has several of these flags, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Mode {
    /// `-t` marks targets as up to date.
    Touch,
    /// `-n` shows what would be done.
    DryRun,
    /// `-q` asks whether anything needs doing.
    Question,
}

/// The letters of Make's flags that take no value.
const SWITCHES: &str = "BLRSbdeikmnpqrstw";

/// Does what Make asks for in place of the command. None if the command is to run.
pub fn instead_of(command: &Command) -> Option<Outcome> {
    let mode = mode(&std::env::var_os("MAKEFLAGS")?.to_string_lossy())?;
    if !writes_files(command) {
        return None;
    }
    Some(match mode {
        // Make has found the target out of date, or it would not run the recipe. Status 1 tells it so.
        Mode::Question => Ok(Status::OUT_OF_DATE),
        Mode::DryRun => {
            render::notes(&["nothing was done, since MAKEFLAGS asks for a dry run".into()]);
            Ok(Status::Success)
        }
        Mode::Touch => touch_stamp(command),
    })
}

fn touch_stamp(command: &Command) -> Outcome {
    let stamp = match command {
        Command::Check(Check { run, .. }) | Command::Build(run) => run.stamp.as_deref(),
        Command::Verify(request) => request.run.stamp.as_deref(),
        _ => None,
    };
    if let Some(stamp) = stamp {
        Rule::mark_up_to_date(stamp)?;
    }
    Ok(Status::Success)
}

/// The others still run, so that a Makefile can read their output with `$(shell ...)`.
fn writes_files(command: &Command) -> bool {
    match command {
        Command::Reflect(request) => !request.emit.is_empty(),
        Command::Cache(request) => !matches!(request, Cache::Stats(_)),
        Command::Why(_)
        | Command::Slice(_)
        | Command::Preprocess(_)
        | Command::Inspect(_)
        | Command::Completions { .. } => false,
        _ => true,
    }
}

/// GNU Make puts its one-letter flags into the first word, without a dash. Version 3 and BSD's Make may also give them
/// later, with one. Variables follow a `--`.
fn mode(make_flags: &str) -> Option<Mode> {
    // A blank inside a value has a backslash before it.
    let make_flags = make_flags.replace(r"\\", "_").replace(r"\ ", "_");
    let mut letters = String::new();
    for (index, word) in make_flags.split(' ').take_while(|word| *word != "--").enumerate() {
        match word.strip_prefix('-') {
            Some(flags) if flags.chars().all(|letter| SWITCHES.contains(letter)) => letters.push_str(flags),
            None if index == 0 && word.chars().all(|letter| letter.is_ascii_alphabetic()) => letters.push_str(word),
            _ => {}
        }
    }
    let modes = letters.chars().filter_map(|letter| match letter {
        't' => Some(Mode::Touch),
        'n' => Some(Mode::DryRun),
        'q' => Some(Mode::Question),
        _ => None,
    });
    modes.max()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_one_letter_flags_set_the_mode() {
        for flags in ["n", "knw -j2 --jobserver-auth=3,4", "nt -- X=q", " --no-print-directory -sn", " -j 2 -n"] {
            assert_eq!(mode(flags), Some(Mode::DryRun), "{flags}");
        }
        assert_eq!([mode("nq"), mode("rt")], [Some(Mode::Question), Some(Mode::Touch)]);
        let others = [
            "",
            "ks",
            " --no-print-directory",
            " -- X=n -n",
            "X=n",
            " -Otarget -Iinc",
            "w -I n",
            r" --eval=a\ -n",
            "L",
        ];
        for flags in others {
            assert_eq!(mode(flags), None, "{flags}");
        }
    }
}
