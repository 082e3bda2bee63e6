//! Reads and writes the lines of a list of the permutations that a game used.

use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use crate::base::document::Document;
use crate::base::error::Result;
use crate::base::text::suggest;
use crate::project::space::{Cube, Region};
use crate::project::{Shader, UNDEFINED, words};

/// What a line with a mistake leads to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mistakes {
    Refused,
    PassedOver,
}

/// For each shader, the regions that the file lists.
pub(super) fn read(path: &Path, shaders: &[Shader], mistakes: Mistakes) -> Result<Vec<Vec<Region>>> {
    regions_in(Document::read(path)?.with_plain_line_ends(), shaders.iter(), mistakes)
}

/// The same for a line that is in no file.
pub(crate) fn regions_of_line<'a>(
    line: &str,
    shaders: impl ExactSizeIterator<Item = &'a Shader>,
) -> Result<Vec<Vec<Region>>> {
    regions_in(Document { path: String::new(), text: line.into() }, shaders, Mistakes::Refused)
}

fn regions_in<'a>(
    document: Document,
    shaders: impl ExactSizeIterator<Item = &'a Shader>,
    mistakes: Mistakes,
) -> Result<Vec<Vec<Region>>> {
    let mut regions = vec![Vec::new(); shaders.len()];
    let mut by_name: IndexMap<&str, Vec<Candidate>> = IndexMap::new();
    for (index, shader) in shaders.enumerate() {
        let axes = shader.space.axes().iter().enumerate().map(|(number, axis)| (axis.name.as_str(), number)).collect();
        by_name.entry(&shader.name).or_default().push(Candidate { index, shader, axes });
    }
    let mut read_line = |line: &str| {
        let mut words = words::split(line, &document, "a line reads like `lit FOG=1`")?.into_iter().peekable();
        let Some(name) = words.next().map(words::unquoted) else { return Ok(()) };
        let Some(candidates) = by_name.get(name) else {
            let help = suggest(name, &by_name.keys().copied().collect::<Vec<_>>());
            return Err(document.error_at(name, format!("there is no shader `{name}`"), help));
        };
        let matches = candidates.iter().map(|candidate| Match { candidate, values: IndexMap::new(), row: None });
        let mut line = Line { document: &document, matches: matches.collect() };
        let is_target = |word: &&str| {
            !word.contains('=') && !word.starts_with('@') && !candidates.iter().any(|it| it.may_stand_alone(word))
        };
        if let Some(target) = words.next_if(is_target).map(words::unquoted) {
            line.keep(
                "target",
                target,
                |it| it.shader.target_names().contains(&target),
                |it| it.shader.target_names().into(),
            )?;
        }
        words.try_for_each(|word| line.read(word))?;
        for found in &line.matches {
            let missing = || {
                document.error_at(name, format!("`{name}` has no such row"), "a macro that is left out is undefined")
            };
            regions[found.candidate.index].push(found.region().ok_or_else(missing)?);
        }
        Ok(())
    };
    for line in document.text.lines() {
        if let Err(error) = read_line(line)
            && mistakes == Mistakes::Refused
        {
            return Err(error);
        }
    }
    Ok(regions)
}

impl Shader {
    /// The line that names just this permutation.
    pub fn used_line(&self, index: u64) -> String {
        let space = &self.space;
        let mut line: Vec<String> =
            [&self.name].into_iter().chain(&self.target).map(|name| words::of_name(name)).collect();
        let has_empty_row = space.list().is_some_and(|list| list.defines(space.row(index)).next().is_none());
        for (number, axis) in space.axes().iter().enumerate() {
            let value = axis.values[space.value(index, number)].as_deref();
            // A line without any macro of the list would name all its rows.
            if value.is_some() || number < space.crossed() || number == space.crossed() && has_empty_row {
                line.push(words::of_definition(&axis.name, value.unwrap_or(UNDEFINED)));
            }
        }
        line.join(" ")
    }
}

/// A shader for one target.
struct Candidate<'a> {
    index: usize,
    shader: &'a Shader,
    /// The number of each axis.
    axes: FxHashMap<&'a str, usize>,
}

impl<'a> Candidate<'a> {
    /// Whether a bare name means 1, as it does for a macro of a list and for a keyword.
    fn may_stand_alone(&self, name: &str) -> bool {
        let space = &self.shader.space;
        self.axes.get(name).is_some_and(|&axis| axis >= space.crossed()) || space.keyword(name).is_some()
    }

    /// An axis's values, or the one of a define.
    fn values_of(&self, name: &str) -> Vec<&'a str> {
        match self.axes.get(name) {
            Some(&axis) => self.shader.space.axes()[axis]
                .values
                .iter()
                .map(|value| value.as_deref().unwrap_or(UNDEFINED))
                .collect(),
            None => {
                self.shader.line.defines.iter().filter(|define| define.0 == name).map(|define| &*define.1).collect()
            }
        }
    }
}

struct Match<'a> {
    candidate: &'a Candidate<'a>,
    /// For each axis that the line names, the index of its value.
    values: IndexMap<usize, usize>,
    /// The row that the line names.
    row: Option<u32>,
}

impl Match<'_> {
    /// A line that sets any macro of a list names one row, as a line of that list would. None if there is no such row.
    fn region(&self) -> Option<Region> {
        let space = &self.candidate.shader.space;
        let mut cube = Cube::default();
        for (&axis, &value) in self.values.iter().filter(|(axis, _)| **axis < space.crossed()) {
            cube = space.with(cube, axis, value);
        }
        let mut row = self.row;
        if row.is_none() && self.values.keys().any(|&axis| axis >= space.crossed()) {
            // A macro that all rows define alike may be left out too.
            let by_default =
                |axis: usize| (space.axes()[axis].values[0].is_none() || space.len_of(axis) == 1).then_some(0);
            row = Some(space.find_row(|axis| self.values.get(&axis).copied().or_else(|| by_default(axis)))?);
        }
        Some(Region { cube, rows: row.map(|row| [row].into_iter().collect()) })
    }
}

/// What the words of one line so far can mean.
struct Line<'a> {
    document: &'a Document,
    matches: Vec<Match<'a>>,
}

impl<'a> Line<'a> {
    /// Keeps the matches that have `word`. If none has, the error suggests one of their `choices`.
    fn keep(
        &mut self,
        what: &str,
        word: &str,
        has: impl Fn(&Candidate) -> bool,
        choices: impl Fn(&'a Candidate) -> Vec<&'a str>,
    ) -> Result<()> {
        if !self.matches.iter().any(|found| has(found.candidate)) {
            let known: IndexSet<&str> = self.matches.iter().flat_map(|found| choices(found.candidate)).collect();
            return Err(self.document.error_at(
                word,
                format!("there is no {what} `{word}`"),
                suggest(word, &Vec::from_iter(known)),
            ));
        }
        self.matches.retain(|found| has(found.candidate));
        Ok(())
    }

    fn read(&mut self, word: &str) -> Result<()> {
        match (word.strip_prefix('@'), words::definition(word)) {
            (Some(name), _) => self.name_row(name),
            (_, (name, Some(value))) => self.fix(name, value),
            _ if self.matches.iter().any(|found| found.candidate.may_stand_alone(word)) => self.fix(word, "1"),
            _ => Err(self.document.error_at(word, format!("`{word}` has no value"), "write `shader [target] A=1 B=2`")),
        }
    }

    fn name_row(&mut self, name: &str) -> Result<()> {
        let row_of = |it: &Candidate| it.shader.space.list()?.names().get(name).copied();
        let names = |it: &'a Candidate| {
            it.shader.space.list().iter().flat_map(|list| list.names().keys().map(String::as_str)).collect()
        };
        self.keep("row", name, |it| row_of(it).is_some(), names)?;
        for found in &mut self.matches {
            found.row = row_of(found.candidate);
        }
        Ok(())
    }

    fn fix(&mut self, name: &str, value: &str) -> Result<()> {
        let mut spaces = self.matches.iter().map(|found| &found.candidate.shader.space);
        let choice = spaces.find_map(|space| Some(space.axes()[space.keyword(name)?.0].name.as_str()));
        let written = name;
        let (name, value) = match choice {
            Some(axis) if value == "1" => (axis, name),
            _ => (name, value),
        };
        let names = |it: &'a Candidate| {
            let axes = it.shader.space.axes().iter().map(|axis| axis.name.as_str());
            axes.chain(it.shader.line.defines.iter().map(|define| define.0.as_str())).collect()
        };
        self.keep("axis", name, |it| !it.values_of(name).is_empty(), names)?;
        self.keep("value", value, |it| it.values_of(name).contains(&value), |it| it.values_of(name))?;
        for Match { candidate, values, .. } in &mut self.matches {
            let position = candidate.values_of(name).iter().position(|own| *own == value);
            if let (Some(&axis), Some(position)) = (candidate.axes.get(name), position)
                && values.insert(axis, position).is_some()
            {
                return Err(self.document.error_at(
                    written,
                    format!("`{name}` is given twice"),
                    "write a line for each value",
                ));
            }
        }
        Ok(())
    }
}
