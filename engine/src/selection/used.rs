//! Reads a list of the permutations that a game used.

use std::path::Path;

use indexmap::IndexSet;

use crate::error::{Error, Result, suggest};
use crate::manifest::{Document, UNDEFINED};
use crate::project::Sweep;
use crate::space::Cube;

/// For each sweep, the cubes that the file lists.
pub(super) fn read(path: &Path, sweeps: &[Sweep]) -> Result<Vec<Vec<Cube>>> {
    let document = Document::read_lines(path)?;
    let mut cubes = vec![Vec::new(); sweeps.len()];
    for line in document.text.lines() {
        let mut words = line.split_whitespace().take_while(|word| !word.starts_with('#')).peekable();
        let Some(shader) = words.next() else { continue };
        let all = sweeps.iter().enumerate().map(|(index, sweep)| Match { index, sweep, cube: Cube::default() });
        let mut line = Line { document: &document, matches: all.collect() };
        line.keep("shader", shader, |sweep| vec![&sweep.name])?;
        if let Some(target) = words.next_if(|word| !word.contains('=')) {
            line.keep("target", target, |sweep| vec![sweep.target_name()])?;
        }
        words.try_for_each(|word| line.fix(word))?;
        line.matches.iter().for_each(|found| cubes[found.index].push(found.cube));
    }
    Ok(cubes)
}

struct Match<'a> {
    index: usize,
    sweep: &'a Sweep,
    cube: Cube,
}

/// What the words of one line so far can mean.
struct Line<'a> {
    document: &'a Document,
    matches: Vec<Match<'a>>,
}

impl<'a> Line<'a> {
    /// `word` is a part of the document's text.
    fn error(&self, word: &str, message: String, help: impl Into<String>) -> Error {
        let start = word.as_ptr().addr() - self.document.text.as_ptr().addr();
        self.document.error(start..start + word.len(), message, help)
    }

    fn keep(&mut self, what: &str, word: &str, choices: impl Fn(&'a Sweep) -> Vec<&'a str>) -> Result<()> {
        if !self.matches.iter().any(|found| choices(found.sweep).contains(&word)) {
            let known: IndexSet<&str> = self.matches.iter().flat_map(|found| choices(found.sweep)).collect();
            return Err(self.error(
                word,
                format!("there is no {what} `{word}`"),
                suggest(word, &Vec::from_iter(known)),
            ));
        }
        self.matches.retain(|found| choices(found.sweep).contains(&word));
        Ok(())
    }

    fn fix(&mut self, word: &str) -> Result<()> {
        let Some((name, value)) = word.split_once('=') else {
            return Err(self.error(word, format!("`{word}` has no value"), "write `shader [target] A=1 B=2`"));
        };
        self.keep("axis", name, |sweep| {
            let axes = sweep.space.axes().iter().map(|axis| axis.name.as_str());
            axes.chain(sweep.line.defines.iter().map(|define| define.0.as_str())).collect()
        })?;
        let axis_of = |sweep: &Sweep| sweep.space.axes().iter().position(|axis| axis.name == name);
        let values = |sweep: &'a Sweep| -> Vec<&'a str> {
            match axis_of(sweep) {
                Some(axis) => {
                    sweep.space.axes()[axis].values.iter().map(|value| value.as_deref().unwrap_or(UNDEFINED)).collect()
                }
                None => sweep.line.defines.iter().filter(|define| define.0 == name).map(|define| &*define.1).collect(),
            }
        };
        self.keep("value", value, values)?;
        if self.matches.iter().any(|found| axis_of(found.sweep).is_some_and(|axis| found.cube.fixes(axis))) {
            return Err(self.error(name, format!("`{name}` is given twice"), "write a line for each value"));
        }
        for Match { sweep, cube, .. } in &mut self.matches {
            if let Some((axis, value)) = axis_of(sweep).zip(values(sweep).iter().position(|own| *own == value)) {
                *cube = sweep.space.with(*cube, axis, value);
            }
        }
        Ok(())
    }
}
