//! The preprocessor. It turns one permutation into interned declarations, and records all that it read.
//!
//! It follows DXC. The module `fxc` has what differs for FXC.

mod branches;
mod budget;
mod builtin;
pub mod condition;
mod cursor;
mod declarators;
mod directive;
mod edit;
mod expand;
mod files;
mod flaws;
mod fxc;
mod guess;
mod include;
mod macros;
mod mounts;
mod once;
mod operands;
mod outline;
pub mod predefined;
mod reuse;
mod runaway;
mod setup;
mod table;
mod transcript;
mod unit;
mod warning_context;
mod warnings;
mod words;

pub use branches::Branch;
use budget::Budget;
pub use cursor::{MacroValue, OpenCall};
pub(crate) use cursor::{macro_at_cursor, preprocess_to_cursor};
pub use declarators::{Category, Declarator, Declarators};
pub use edit::Edit;
pub(crate) use edit::{DeadFunctions, Shape, Version};
pub use files::{Files, Lookup, Probe, Spelling, join_path};
pub use fxc::PREDEFINED as FXC_MACROS;
use guess::Guesses;
use include::Searches;
pub(crate) use macros::{Macro, MacroId};
pub use mounts::{Mount, Mounts, rename_includes};
pub use operands::{Operand, OperandUse};
pub use outline::{BranchKey, Outline};
pub(crate) use reuse::Expansions;
pub use setup::{Axis, Dialect, Job, Setup, check_definition, values_at};
use table::MacroTable;
use unit::LineMark;
pub(crate) use unit::locate;
pub use unit::{Reads, Unit};
pub use warning_context::WarningContext;
pub use words::{Include, Word, WordRole};

use crate::base::diagnostic::{Finding, Lint, Location};
use crate::base::limits;
use crate::base::symbol::{Symbol, sym};
use crate::syntax::declarations::Splitter;
use crate::syntax::lex::{Position, Token, TokenFlags};
use crate::syntax::pool::Pool;

/// Preprocesses the permutation that has the `values[i]`-th value on axis `i`.
pub fn preprocess(setup: &Setup, values: impl Iterator<Item = usize> + Clone, files: &dyn Files, pool: &Pool) -> Unit {
    let mut unit = run(setup, values.clone(), files, pool, None, Guesses::default()).unit;
    let is_foreign = setup.dialect == Dialect::Foreign;
    if unit.is_guessed || is_foreign || setup.reads_any_macro {
        unit.reads.extend(&Reads { axes: (0..setup.axes.len() as u16).collect(), ..Reads::default() });
    }
    if unit.is_guessed || is_foreign {
        (unit.needs_original, unit.has_all_inputs, unit.reads.whole_text) = (true, true, true);
        let (mut answers, mut passes) = (0, 1);
        while answers < passes {
            let pass = run(setup, values.clone(), files, pool, None, Guesses::surveying(answers));
            unit.add_inputs_of(pass.unit);
            (answers, passes) = (answers + 1, passes.max(pass.guesses.passes_needed()));
        }
    }
    unit
}

/// Preprocesses a job's first permutation to text, which need not be HLSL. The unit has no declarations.
pub fn transcribe(setup: &Setup, files: &dyn Files, pool: &Pool) -> (Unit, String) {
    let pass = run(setup, std::iter::repeat(0), files, pool, Some(Vec::new()), Guesses::default());
    (pass.unit, transcript::print(&pass.transcript.unwrap_or_default()))
}

/// The results of one pass of the preprocessor.
struct Pass {
    unit: Unit,
    transcript: Option<Vec<Token>>,
    guesses: Guesses,
}

fn run(
    setup: &Setup,
    values: impl Iterator<Item = usize>,
    files: &dyn Files,
    pool: &Pool,
    transcript: Option<Vec<Token>>,
    guesses: Guesses,
) -> Pass {
    let mut preprocessor = Preprocessor { transcript, guesses, ..Preprocessor::new(setup, values, files, pool) };
    let failed = preprocessor.run().is_err();
    preprocessor.into_pass(failed)
}

/// Preprocessing has ended at an error, which is among the findings.
#[derive(PartialEq)]
struct Stopped;

type Step<T> = Result<T, Stopped>;

struct Preprocessor<'a> {
    setup: &'a Setup,
    files: &'a dyn Files,
    pool: &'a Pool,
    macros: MacroTable,
    open_files: Vec<OpenFile<'a>>,
    /// What is left of the current run of text.
    text: &'a [Token],
    /// Replacement tokens to read before `text`, last first.
    pending: Vec<Token>,
    /// Macros whose replacement is being read.
    expanding: Vec<Symbol>,
    /// The last token of the outermost macro call, which is where a `__LINE__` in its replacement stands.
    call_end: Position,
    /// The nesting depth of [`Self::isolated`], which expands macro arguments and the operands of directives.
    isolation: usize,
    output: Splitter,
    /// When present, takes the tokens in place of `output`.
    transcript: Option<Vec<Token>>,
    /// The paths tried so far, but for the misses in `searches`.
    probes: Vec<Probe>,
    searches: Searches,
    reads: Reads,
    findings: Vec<Finding<Location>>,
    line_marks: Vec<LineMark>,
    needs_original: bool,
    /// Every directive has been carried out.
    is_at_end: bool,
    passed_over: Vec<Symbol>,
    guesses: Guesses,
    /// Counts steps that use state outside the macro table. An include that takes one is not kept for reuse.
    unrepeatable: u32,
    counter: u32,
    includes: usize,
    /// The most files that were open at an `#include`, since the innermost recorded include began.
    deepest: usize,
    spent: Budget,
}

struct OpenFile<'a> {
    /// The path that the include led to, which may have `..` in it.
    path: Symbol,
    /// The same with each `./`, as DXC has it.
    spelling: Symbol,
    outline: &'a Outline,
    next_piece: usize,
    /// Line marks before this one are from before the file was entered.
    first_mark: usize,
}

impl<'a> Preprocessor<'a> {
    fn new(setup: &'a Setup, values: impl Iterator<Item = usize>, files: &'a dyn Files, pool: &'a Pool) -> Self {
        let mut macros = MacroTable::with_room();
        let axes = setup.axes.iter().zip(values).filter_map(|(choices, value)| choices.get(value).copied());
        for (name, definition) in setup.macros.iter().copied().chain(axes) {
            macros.write(name, definition);
        }
        Self {
            setup,
            files,
            pool,
            macros,
            open_files: Vec::new(),
            text: &[],
            pending: Vec::new(),
            expanding: Vec::new(),
            call_end: Position { file: sym::END, offset: 0 },
            isolation: 0,
            output: Splitter::with_room(),
            transcript: None,
            probes: Vec::with_capacity(32),
            searches: Searches::default(),
            reads: Reads::default(),
            findings: Vec::new(),
            line_marks: Vec::new(),
            needs_original: false,
            is_at_end: false,
            passed_over: Vec::new(),
            guesses: Guesses::default(),
            unrepeatable: 0,
            counter: 0,
            includes: 0,
            deepest: 0,
            spent: Budget::default(),
        }
    }

    fn into_pass(self, failed: bool) -> Pass {
        let Preprocessor { output, mut probes, mut findings, guesses, searches, .. } = self;
        probes.extend(searches.misses.iter().map(|miss| miss.probe()));
        probes.sort_unstable();
        probes.dedup();
        guesses.soften(&mut findings);
        let mut reads = self.reads;
        // Near the limit, even dead code may be too much.
        reads.whole_text |= failed || self.spent.total > limits::TOKENS - limits::SPARE_TOKENS;
        reads.tidy();
        let unit = Unit {
            weight: output.weight(),
            includes: self.includes,
            chunks: output.into_chunks(),
            line_marks: self.line_marks,
            probes,
            passed_over: self.passed_over,
            reads,
            findings,
            failed,
            has_all_inputs: self.is_at_end,
            is_guessed: guesses.first.is_some(),
            needs_original: self.needs_original,
        };
        Pass { unit, transcript: self.transcript, guesses }
    }

    fn run(&mut self) -> Step<()> {
        let path = self.setup.file;
        let reason = match self.probe(path) {
            Lookup::Found(outline) | Lookup::OtherCase(outline, _) => {
                self.enter(path, path, outline)?;
                return self.finish(Position { file: outline.source.path, offset: 0 });
            }
            Lookup::Missing => "there is no such file",
            Lookup::Unreadable(reason) => reason,
        };
        Err(self.stop(Finding::new(Lint::UnreadableFile, format!("cannot read `{path}`: {reason}"))))
    }

    fn finish(&mut self, start: Position) -> Step<()> {
        // The compiler looks these macros up after the last line.
        self.final_value(self.setup.binding_table_macro, start)?;
        let root_signature = self.final_value(self.setup.root_signature_macro, start)?;
        self.is_at_end = true;
        if let Err((at, problem)) = self.output.finish(self.pool) {
            return Err(self.stop(self.finding(Lint::Syntax, at, problem)));
        }
        if let Some((name, body)) = root_signature {
            let head = Symbol::new(&format!("#define {}", name.symbol));
            let symbols: Vec<Symbol> = [head].into_iter().chain(body.iter().map(|token| token.symbol)).collect();
            self.output.push_whole(&symbols, name.at, self.pool);
        }
        Ok(())
    }

    /// A macro's name, placed at its definition, and its expansion. None if it is not defined.
    fn final_value(&mut self, name: Option<Symbol>, start: Position) -> Step<Option<(Token, Vec<Token>)>> {
        let Some(name) = name else { return Ok(None) };
        if self.read_macro(name).is_none_or(|definition| definition.form == macros::MacroForm::Absent) {
            return Ok(None);
        }
        let call = Token { symbol: name, flags: TokenFlags::empty(), at: self.find_definition(name).unwrap_or(start) };
        self.spent.expansion = 0;
        Ok(Some((call, self.expand_all(&[call])?.into_owned())))
    }

    /// The name in the `#define` that gave a macro its present value.
    fn find_definition(&self, name: Symbol) -> Option<Position> {
        let wanted = outline::PieceKind::Define(name, self.macros.peek(name));
        let mut outlines = self.probes.iter().filter_map(|(path, _)| self.files.open(*path).file());
        outlines.find_map(|outline| {
            let piece = outline.pieces.iter().find(|piece| piece.kind == wanted)?;
            Some(outline.tokens.get(piece.tokens.start)?.at)
        })
    }

    fn read_macro(&mut self, name: Symbol) -> Option<&'a Macro> {
        let definition = self.pool.definition(self.macros.read(name))?;
        self.reads.note(definition.origin);
        Some(definition)
    }

    /// A note is a list of words that a pragma leaves for later. It is kept as a macro that no identifier can spell, so
    /// that an expansion is reused only where the notes that it read are the same.
    fn read_note(&mut self, name: Symbol) -> &'a [Symbol] {
        self.pool.definition(self.macros.read(name)).map_or(&[], |note| &note.parameters)
    }

    fn write_note(&mut self, name: Symbol, words: Vec<Symbol>) {
        let note =
            Macro { parameters: words, ..Macro::without_body(macros::MacroForm::Absent, macros::MacroOrigin::Text) };
        self.macros.write(name, self.pool.intern_macro(note));
    }

    #[inline]
    fn emit(&mut self, token: Token) {
        match &mut self.transcript {
            Some(tokens) => tokens.push(token),
            None => self.output.push(token.symbol, token.at, self.pool),
        }
    }

    /// Also returns which axes and predefined macros `work` read.
    fn with_own_reads<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, Reads) {
        let outer = std::mem::take(&mut self.reads);
        let result = work(self);
        let own = std::mem::replace(&mut self.reads, outer);
        self.reads.extend(&own);
        (result, own)
    }

    fn next_piece(&self) -> usize {
        self.open_files.last().map_or(0, |file| file.next_piece)
    }

    fn locate(&self, at: Position) -> Location {
        unit::locate(at, self.files, self.marks_in_force(at))
    }

    fn presumed(&self, at: Position) -> (&str, u32) {
        unit::presumed(at, self.files, self.marks_in_force(at))
    }

    /// A `#line` from an earlier inclusion of the same file no longer counts.
    fn marks_in_force(&self, at: Position) -> &[LineMark] {
        let file = self.open_files.last().filter(|file| file.outline.source.path == at.file);
        &self.line_marks[file.map_or(0, |file| file.first_mark)..]
    }

    fn finding(&self, lint: Lint, at: Position, message: impl Into<String>) -> Finding<Location> {
        let finding = Finding::new(lint, message);
        if at.file == sym::END { finding } else { finding.at(self.locate(at)) }
    }

    fn stop(&mut self, finding: Finding<Location>) -> Stopped {
        self.findings.push(finding);
        Stopped
    }

    fn error(&mut self, at: Position, message: impl Into<String>) -> Stopped {
        // FXC accepts some of what DXC refuses.
        if self.is_fxc() {
            self.note_guess();
        }
        self.stop(self.finding(Lint::Preprocessor, at, message))
    }
}
