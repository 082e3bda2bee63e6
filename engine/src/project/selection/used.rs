//! Reads a list of the permutations that a game used.

use std::path::Path;

use indexmap::IndexSet;

use crate::base::document::Document;
use crate::base::error::{Error, Result};
use crate::base::text::suggest;
use crate::project::Shader;
use crate::project::UNDEFINED;
use crate::project::space::Cube;

/// For each shader, the cubes that the file lists.
pub(super) fn read(path: &Path, shaders: &[Shader]) -> Result<Vec<Vec<Cube>>> {
    let document = Document::read_lines(path)?;
    let mut cubes = vec![Vec::new(); shaders.len()];
    for line in document.text.lines() {
        let mut words = line.split_whitespace().take_while(|word| !word.starts_with('#')).peekable();
        let Some(shader) = words.next() else { continue };
        let all = shaders.iter().enumerate().map(|(index, shader)| Match { index, shader, cube: Cube::default() });
        let mut line = Line { document: &document, matches: all.collect() };
        line.keep("shader", shader, |shader| vec![&shader.name])?;
        if let Some(target) = words.next_if(|word| !word.contains('=')) {
            line.keep("target", target, |shader| vec![shader.target_name()])?;
        }
        words.try_for_each(|word| line.fix(word))?;
        line.matches.iter().for_each(|found| cubes[found.index].push(found.cube));
    }
    Ok(cubes)
}

struct Match<'a> {
    index: usize,
    shader: &'a Shader,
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

    fn keep(&mut self, what: &str, word: &str, choices: impl Fn(&'a Shader) -> Vec<&'a str>) -> Result<()> {
        if !self.matches.iter().any(|found| choices(found.shader).contains(&word)) {
            let known: IndexSet<&str> = self.matches.iter().flat_map(|found| choices(found.shader)).collect();
            return Err(self.error(
                word,
                format!("there is no {what} `{word}`"),
                suggest(word, &Vec::from_iter(known)),
            ));
        }
        self.matches.retain(|found| choices(found.shader).contains(&word));
        Ok(())
    }

    fn fix(&mut self, word: &str) -> Result<()> {
        let Some((name, value)) = word.split_once('=') else {
            return Err(self.error(word, format!("`{word}` has no value"), "write `shader [target] A=1 B=2`"));
        };
        self.keep("axis", name, |shader| {
            let axes = shader.space.axes().iter().map(|axis| axis.name.as_str());
            axes.chain(shader.line.defines.iter().map(|define| define.0.as_str())).collect()
        })?;
        let axis_of = |shader: &Shader| shader.space.axes().iter().position(|axis| axis.name == name);
        let values = |shader: &'a Shader| -> Vec<&'a str> {
            match axis_of(shader) {
                Some(axis) => {
                    shader.space.axes()[axis].values.iter().map(|value| value.as_deref().unwrap_or(UNDEFINED)).collect()
                }
                None => shader.line.defines.iter().filter(|define| define.0 == name).map(|define| &*define.1).collect(),
            }
        };
        self.keep("value", value, values)?;
        if self.matches.iter().any(|found| axis_of(found.shader).is_some_and(|axis| found.cube.fixes(axis))) {
            return Err(self.error(name, format!("`{name}` is given twice"), "write a line for each value"));
        }
        for Match { shader, cube, .. } in &mut self.matches {
            if let Some((axis, value)) = axis_of(shader).zip(values(shader).iter().position(|own| *own == value)) {
                *cube = shader.space.with(*cube, axis, value);
            }
        }
        Ok(())
    }
}
