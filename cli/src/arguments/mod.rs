//! The command line.

pub mod remote;
pub mod settings;
pub mod shadermake;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};

/// Incremental builds of HLSL ubershaders.
#[derive(Parser)]
#[command(name = "kiln", version, after_help = "Exit status: 0 success, 1 a shader is at fault, 2 anything else.")]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// How diagnostics are written to stderr
    #[arg(long, global = true, value_enum, value_name = "FORMAT", default_value_t = MessageFormat::Human)]
    pub message_format: MessageFormat,
    /// How many diagnostics are written to stderr as text, errors first; 0 for all
    #[arg(long, global = true, value_name = "N", default_value_t = 100)]
    pub max_diagnostics: usize,
}

#[derive(Subcommand)]
pub enum Command {
    /// Check every permutation. Needs no compiler
    #[command(after_help = "Example:\n  kiln check examples/pbr")]
    Check(Check),
    /// Check, then compile what changed into DIR/build
    #[command(after_help = "Example:\n  kiln build examples/pbr --compiler /opt/dxc/bin/dxc")]
    Build(Run),
    /// Build again after every save
    #[command(after_help = "Example:\n  kiln watch examples/pbr --check")]
    Watch(Watch),
    /// Serve an editor, by the Language Server Protocol on standard input and output
    #[command(after_help = "Example:\n  kiln lsp")]
    Lsp {
        /// Some editors pass this. It changes nothing
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Compile slices and their originals, and compare them
    #[command(after_help = "Example:\n  kiln verify examples/pbr --sample 100")]
    Verify(Verify),
    /// Show, trim or empty the cache
    #[command(subcommand, after_help = "Example:\n  kiln cache gc examples/pbr --max-size 500MB")]
    Cache(Cache),
    /// Say what the last build compiled, and why
    #[command(after_help = "Example:\n  kiln why examples/pbr")]
    Why(Why),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  kiln completions bash > ~/.local/share/bash-completion/completions/kiln")]
    Completions { shell: clap_complete::Shell },
    /// Show what each axis costs, with signatures, bindings and compile times. Compiles nothing
    #[command(after_help = "Example:\n  kiln report examples/pbr --html report.html")]
    Report(Report),
    /// Write one built permutation's bytecode
    #[command(after_help = "Example:\n  kiln extract --shader blur -D RADIUS=4 -D HDR=1 -o blur.dxil")]
    Extract(Extract),
    /// Print one shader's signatures, resources and metadata
    #[command(after_help = "Example:\n  kiln reflect blur.hlsl -T cs_6_6 -E main -D RADIUS=4")]
    Reflect(Reflect),
    /// Print the signatures, bindings and sources in a container, a PDB, an archive or a pack
    #[command(after_help = "Example:\n  kiln inspect build/blur.kiln")]
    Inspect(Inspect),
    /// Print the live code of one shader, as the compiler gets it
    #[command(after_help = "Example:\n  kiln slice blur.hlsl -T cs_6_6 -E main -D RADIUS=4")]
    Slice(Single),
    /// Print one shader after preprocessing
    #[command(after_help = "Example:\n  kiln preprocess blur.hlsl -T cs_6_6 -D RADIUS=4")]
    Preprocess(Single),
    /// Turn the parameters of a SPIR-V module's kernels and graphs into bound globals
    #[command(after_help = "Example:\n  kiln lower blur.spv --abi blur.toml -o lowered.spv")]
    Lower(Lower),
    /// Stand in for NVIDIA ShaderMake: the same flags, config files and outputs
    #[command(after_help = "Example:\n  kiln shadermake -p DXIL -c shaders.cfg -o out -B --compiler /opt/dxc/bin/dxc")]
    Shadermake(ShaderMakeFlags),
    /// Write the kiln.toml for a ShaderMake config file, beside it
    #[command(after_help = "Example:\n  kiln import shaders.cfg -p SPIRV -I include")]
    Import(ShaderMakeFlags),
    /// Start a kiln.toml, with one small shader
    #[command(after_help = "Example:\n  kiln init shaders")]
    Init {
        #[arg(value_name = "DIR", default_value = ".")]
        folder: PathBuf,
    },
}

#[derive(Args)]
pub struct Location {
    /// The folder that holds kiln.toml
    #[arg(value_name = "DIR", default_value = ".")]
    pub folder: PathBuf,
    /// Where the outputs are [default: DIR/build]
    #[arg(long, value_name = "DIR")]
    pub out_dir: Option<PathBuf>,
    /// Where the cache is [default: DIR/.kiln]
    #[arg(long, value_name = "DIR")]
    pub cache_dir: Option<PathBuf>,
}

/// Which part of a project to work on, and with how many threads.
#[derive(Args)]
pub struct Scope {
    #[command(flatten)]
    pub location: Location,
    /// Only this shader, or those that match a pattern with * and ?; may be repeated
    #[arg(long, value_name = "NAME")]
    pub shader: Vec<String>,
    /// Only this target; may be repeated
    #[arg(long, value_name = "NAME")]
    pub target: Vec<String>,
    /// Only this config; may be repeated
    #[arg(long, value_name = "NAME")]
    pub config: Vec<String>,
    /// Define a macro for every shader, or fix the axis of that name; may be repeated
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    pub defines: Vec<String>,
    /// Only the permutations for which this holds, as after `#if`
    #[arg(long = "where", value_name = "EXPR")]
    pub condition: Option<String>,
    /// Threads to use [default: one per processor]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub jobs: Option<u16>,
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub scope: Scope,
    /// Only the permutations in this file, one `shader [target] A=1 B=2` per line. A watch builds the rest after them
    #[arg(long, value_name = "FILE")]
    pub used: Option<PathBuf>,
    /// dxc, libdxcompiler, glslang, fxc, d3dcompiler_47.dll or slangc [default: KILN_DXC, the manifest, PATH]
    #[arg(long, value_name = "PATH")]
    pub compiler: Option<PathBuf>,
    /// Start no more compiles once a permutation has failed
    #[arg(long)]
    pub fail_fast: bool,
    /// For a running game: a permutation that fails or is left out keeps its last good binary, marked as stale
    #[arg(long)]
    pub keep_stale: bool,
    /// Report every warning about a shader as an error, and fail
    #[arg(long)]
    pub deny_warnings: bool,
    /// Evict what was least recently used once the cache is this large, such as 2GiB [default: KILN_CACHE_LIMIT, 5GB]
    #[arg(long, value_name = "SIZE")]
    pub cache_limit: Option<ByteSize>,
    /// Give up on one compile after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    pub timeout: u32,
    /// Write what the run depended on, as a rule for Make or Ninja
    #[arg(long, value_name = "FILE")]
    pub depfile: Option<PathBuf>,
    /// Touch this file on success, and make it the depfile's target
    #[arg(long, value_name = "FILE")]
    pub stamp: Option<PathBuf>,
    /// Print the result as one JSON object
    #[arg(long)]
    pub json: bool,
    /// Write a Chrome trace of the run
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
    #[command(flatten)]
    pub remote: remote::Remote,
}

#[derive(Args)]
pub struct Check {
    /// Also check the types in code that no entry point reaches, as DXC does
    #[arg(long)]
    pub dead_code: bool,
    #[command(flatten)]
    pub run: Run,
}

#[derive(Args)]
pub struct Watch {
    /// Only check; compile nothing
    #[arg(long)]
    pub check: bool,
    /// With --check, also check the types in code that no entry point reaches
    #[arg(long, requires = "check")]
    pub dead_code: bool,
    /// Look for changes twice a second, where the system sends no word of them, as on a network share
    #[arg(long)]
    pub poll: bool,
    #[command(flatten)]
    pub run: Run,
}

#[derive(Args)]
pub struct Verify {
    /// Compare only this many [default: all]
    #[arg(long, value_name = "N")]
    pub sample: Option<usize>,
    #[command(flatten)]
    pub run: Run,
}

#[derive(Subcommand)]
pub enum Cache {
    /// Say what the cache holds
    Stats(CachePlace),
    /// Evict what was least recently used, down to a size
    Gc {
        #[command(flatten)]
        place: CachePlace,
        /// Such as 500MB or 2GiB
        #[arg(long, value_name = "SIZE", default_value = "5GB")]
        max_size: ByteSize,
    },
    /// Empty the cache. The outputs stay
    Clear(CachePlace),
}

#[derive(Args)]
pub struct CachePlace {
    /// The folder that holds kiln.toml
    #[arg(value_name = "DIR", default_value = ".")]
    pub folder: PathBuf,
    /// Where the cache is [default: DIR/.kiln]
    #[arg(long, value_name = "DIR")]
    pub cache_dir: Option<PathBuf>,
    /// Print what the cache holds afterwards as one JSON object
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Report {
    #[command(flatten)]
    pub scope: Scope,
    /// Print the whole report as one JSON object
    #[arg(long)]
    pub json: bool,
    /// Also write the whole report as one self-contained page
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
}

/// ShaderMake's flags are not in a form that clap reads.
#[derive(Args)]
#[command(disable_help_flag = true)]
pub struct ShaderMakeFlags {
    /// ShaderMake's flags; `--help` lists them
    #[arg(value_name = "FLAGS", allow_hyphen_values = true, trailing_var_arg = true)]
    pub words: Vec<OsString>,
}

#[derive(Args)]
pub struct Why {
    #[command(flatten)]
    pub location: Location,
    /// Print the causes as a JSON list
    #[arg(long)]
    pub json: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum MessageFormat {
    /// With the source line, as rustc does
    Human,
    /// One line each, as `file(line,column): error name: text`, which IDEs jump to
    Msvc,
    /// One object per line
    Json,
}

#[derive(Args)]
pub struct Extract {
    #[command(flatten)]
    pub location: Location,
    /// The shader's name, if there are several
    #[arg(long, value_name = "NAME")]
    pub shader: Option<String>,
    /// The target's name, if there are several
    #[arg(long, value_name = "NAME")]
    pub target: Option<String>,
    /// The config's name, if there are several
    #[arg(long, value_name = "NAME")]
    pub config: Option<String>,
    /// A named row of the shader's list
    #[arg(long, value_name = "NAME")]
    pub row: Option<String>,
    /// A step of the target, whose output is written in place of the bytecode
    #[arg(long, value_name = "NAME")]
    pub step: Option<String>,
    /// An axis and its value, or a macro of a row
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    pub defines: Vec<String>,
    /// The file to write
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
}

#[derive(Args)]
pub struct Lower {
    /// The SPIR-V module
    pub file: PathBuf,
    /// The TOML file that gives the bindings and modes
    #[arg(long, value_name = "FILE")]
    pub abi: PathBuf,
    /// The file to write
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
}

#[derive(Args)]
pub struct Single {
    /// Read the source and the flags as this compiler would, such as fxc. It need not be installed
    #[arg(long, value_name = "NAME")]
    pub compiler: Option<PathBuf>,
    /// The source file, and DXC's flags such as -T, -E, -D and -I. Kiln adds `-include FILE` and `-mount NAME=FOLDER`
    #[arg(value_name = "FILE AND FLAGS", required = true, allow_hyphen_values = true)]
    pub words: Vec<String>,
}

#[derive(Args)]
pub struct Reflect {
    #[command(flatten)]
    pub single: Single,
    /// `text` draws each signature as a grid
    #[arg(long, value_enum, default_value_t = Format::Json)]
    pub format: Format,
    /// Also write a container part: ISG1, OSG1, PSG1, RTS0 or SRCI
    #[arg(long, value_name = "PART=FILE")]
    pub emit: Vec<String>,
    /// How SRCI stores the sources
    #[arg(long, value_enum, default_value_t = Compression::Zlib)]
    pub compress_srci: Compression,
}

#[derive(Args)]
pub struct Inspect {
    pub file: PathBuf,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub format: Format,
    /// Short for `--format json`
    #[arg(long)]
    pub json: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Json,
    Text,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Compression {
    None,
    Zlib,
}

pub fn completions(shell: clap_complete::Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "kiln", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

pub fn parse() -> Arguments {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    let program = words.first().and_then(|word| Path::new(word).file_stem());
    if program.is_some_and(|name| name.eq_ignore_ascii_case("ShaderMake")) {
        words.insert(1, "shadermake".into());
    }
    Arguments::parse_from(own_options_first(words))
}

/// DXC's flags are not in a form that clap reads. Those of ours, which all start with `--`, may stand among them.
fn own_options_first(words: Vec<OsString>) -> Vec<OsString> {
    let is_single =
        words.get(1).is_some_and(|name| ["reflect", "slice", "preprocess"].iter().any(|single| name == single));
    if !is_single {
        return words;
    }
    let definition = Arguments::command();
    let options: Vec<_> = definition
        .find_subcommand(&words[1])
        .into_iter()
        .chain([&definition])
        .flat_map(|command| command.get_arguments())
        .collect();
    let mut words = words.into_iter();
    let (mut ours, mut theirs): (Vec<_>, Vec<_>) = (words.by_ref().take(2).collect(), vec!["--".into()]);
    while let Some(word) = words.next() {
        match word.to_str().and_then(|word| word.strip_prefix("--").or((word == "-h").then_some("help"))) {
            Some("") => {}
            Some(name) => {
                let takes_value =
                    options.iter().any(|option| option.get_long() == Some(name) && option.get_action().takes_values());
                ours.push(word);
                ours.extend(words.by_ref().take(takes_value.into()));
            }
            None => theirs.push(word),
        }
    }
    [ours, theirs].concat()
}
