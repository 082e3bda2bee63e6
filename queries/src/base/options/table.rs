//! Every flag that DXC declares in its `HLSLOptions.td`: how it is written, and what it means for slicing.

/// What Kiln must do about a flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It acts on live code alone, in a way that no stage needs to know. A slice gives the same result.
    Inert,
    /// The preprocessor, the slicer or a stage reads it from [`super::Options`].
    Modelled,
    /// It asks for debug information, which describes the text that the compiler is given.
    AsksForDebug,
    /// The output can depend on dead code, or on the text itself.
    NeedsOriginal,
    /// As `NeedsOriginal`, and the compiler may also look up any macro by its name.
    ReadsAnyMacro,
    /// Its value names a file that the compiler reads.
    ReadsFile,
    /// It makes the compiler write a file of its own choosing or the user's.
    WritesFile,
    /// It makes the compiler load code or bytecode that is no part of a compile from source.
    Unsupported,
}

/// Where a flag's values stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `-Zi`
    Switch,
    /// `-fspv-extension=KHR`. The name and the value stay one word.
    Joined,
    /// `-fvk-t-shift 10 all`, with this many values.
    Separate(usize),
    /// `-DA=1` or `-D A=1`.
    JoinedOrSeparate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flag {
    /// Without its first dash.
    pub name: &'static str,
    pub form: Form,
    pub effect: Effect,
}

use Effect::{AsksForDebug, Inert, Modelled, NeedsOriginal, ReadsAnyMacro, ReadsFile, Unsupported, WritesFile};
use Form::{Joined, JoinedOrSeparate, Separate, Switch};

#[rustfmt::skip]
const TABLE: &[(Effect, Form, &[&str])] = &[
    // DXC has no `-U`. It is listed so that it gets a message of its own.
    (Modelled, JoinedOrSeparate, &["D", "E", "HV", "I", "T", "U", "force-rootsig-ver", "force_rootsig_ver"]),
    (Modelled, Switch, &[
        "Gec", "O0", "O1", "O2", "O3", "Od", "Vd", "WX", "Zpc", "Zpr", "enable-16bit-types", "flegacy-macro-expansion",
        "flegacy-resource-reservation", "ignore-line-directives", "pack-optimized", "pack_optimized",
        "spirv", "fspv-flatten-resource-arrays", "fspv-preserve-bindings", "fspv-use-descriptor-heap",
        "fvk-auto-shift-bindings", "fvk-use-dx-layout", "fvk-use-gl-layout", "fvk-use-scalar-layout",
    ]),
    (Modelled, Joined, &["fspv-entrypoint-name=", "fspv-extension=", "fspv-target-env=", "fvk-stage-io-order="]),
    (Modelled, Separate(1), &["auto-binding-space", "default-linkage", "exports", "rootsig-define", "validator-version"]),
    (Modelled, Separate(2), &[
        "fvk-b-shift", "fvk-s-shift", "fvk-t-shift", "fvk-u-shift",
        "fvk-bind-counter-heap", "fvk-bind-globals", "fvk-bind-resource-heap", "fvk-bind-sampler-heap",
    ]),
    (Modelled, Separate(4), &["fvk-bind-register", "vkbr"]),

    // Messages and listings.
    (Inert, Switch, &[
        "-all-warnings", "Cc", "Lx", "Ni", "No", "Qunused-arguments", "fdiagnostics-color", "fdiagnostics-show-option",
        "fno-diagnostics-show-option", "no-warnings", "nologo", "v", "verbose", "w",
    ]),
    (Inert, Joined, &["W", "fdiagnostics-color=", "fdiagnostics-format=", "fdiagnostics-show-category=", "ferror-limit="]),
    (Inert, JoinedOrSeparate, &["Vn", "denorm"]),
    // Code generation.
    (Inert, Switch, &[
        "Ges", "Gfa", "Gfp", "Gis", "all-resources-bound", "all_resources_bound", "res-may-alias", "res_may_alias",
        "disable-exception-handling", "disable-lifetime-markers", "enable-lifetime-markers", "force-zero-store-lifetimes",
        "disable-payload-qualifiers", "enable-payload-qualifiers", "export-shaders-only",
        "no-legacy-cbuf-layout", "not_use_legacy_cbuf_load", "pack-prefix-stable", "pack_prefix_stable",
        "fassociative-math", "fdisable-loc-tracking", "ffinite-math-only", "fhonor-infinities", "fhonor-nans",
        "fnew-inlining-behavior", "fno-associative-math", "fno-finite-math-only", "fno-honor-infinities",
        "fno-honor-nans", "fno-reciprocal-math", "fno-unsafe-math-optimizations", "fsigned-zeros",
        "funsafe-math-optimizations",
        "fspv-enable-maximal-reconvergence", "fspv-fix-func-call-arguments", "fspv-reduce-load-size", "fspv-reflect",
        "fspv-use-emulated-heap", "fspv-use-legacy-buffer-matrix-order", "fspv-use-unknown-image-format",
        "fspv-use-vulkan-memory-model", "fvk-invert-y", "fvk-support-nonzero-base-instance",
        "fvk-support-nonzero-base-vertex", "fvk-use-dx-position-w",
    ]),
    (Inert, Joined, &["fconstexpr-backtrace-limit=", "fconstexpr-depth=", "fconstexpr-steps=", "flimited-precision="]),
    (Inert, Separate(1), &["encoding", "fspv-max-id", "memdep-block-scan-limit", "opt-disable", "opt-enable", "precise-output"]),
    (Inert, Separate(2), &["opt-select"]),
    // The parts of the container.
    (Inert, Switch, &[
        "Qkeep_reflect_in_dxil", "Qstrip_debug", "Qstrip_priv", "Qstrip_reflect", "Qstrip_reflect_from_dxil",
        "Qstrip_rootsignature", "Zsb", "extractrootsignature",
    ]),

    (AsksForDebug, Switch, &["Qembed_debug", "Qpdb_in_private", "Qsource_in_debug_module", "Zi", "Zs", "Zss"]),
    (AsksForDebug, Joined, &["fspv-debug="]),
    // The compiler is given a folder of Kiln's in its place.
    (AsksForDebug, JoinedOrSeparate, &["Fd"]),
    // These keep dead code in the output.
    (NeedsOriginal, Switch, &["fcgl", "fspv-preserve-interface", "preserve-intermediate-values"]),
    (NeedsOriginal, Joined, &["Oconfig=", "fdxc-unused-resource-bindings=", "fhlsl-unused-resource-bindings="]),
    (NeedsOriginal, Separate(1), &["binding-table-define"]),
    // These report on the whole source, or make something other than a shader of it.
    (NeedsOriginal, Switch, &[
        "H", "Odump", "Vi", "ast-dump", "fspv-print-all", "ftime-report", "ftime-trace", "metal", "print-after-all",
        "print-before-all", "skip-serialization", "?", "help", "-help", "-help-hidden", "-version",
    ]),
    (NeedsOriginal, Joined, &["ftime-trace-granularity=", "verify"]),
    (NeedsOriginal, Separate(1), &["print-after", "print-before"]),
    // Only the rewriter takes these.
    (NeedsOriginal, Switch, &[
        "decl-global-cb", "extract-entry-uniforms", "global-extern-by-default", "keep-user-macro", "line-directive",
        "remove-unused-functions", "remove-unused-globals", "skip-fn-body", "skip-static", "unchanged",
    ]),

    // A compiler that takes these copies macros into its output.
    (ReadsAnyMacro, Switch, &["ignore-opt-semdefs"]),
    (ReadsAnyMacro, Separate(1), &["ignore-semdef", "override-semdef"]),

    (ReadsFile, JoinedOrSeparate, &["import-binding-table", "setprivate", "setrootsignature"]),

    (WritesFile, Switch, &["M", "MD", "P", "Po"]),
    (WritesFile, Joined, &["ftime-trace="]),
    (WritesFile, Separate(1), &["Fre", "Frs", "Fsh"]),
    (WritesFile, JoinedOrSeparate, &["Fc", "Fe", "Fh", "Fi", "Fo", "MF", "getprivate"]),

    (Unsupported, Switch, &["dumpbin", "link", "recompile"]),
    (Unsupported, Separate(1), &["external", "external-fn"]),
    (Unsupported, JoinedOrSeparate, &["verifyrootsignature"]),
];

impl Flag {
    fn all() -> impl Iterator<Item = Flag> {
        TABLE.iter().flat_map(|&(effect, form, names)| names.iter().map(move |&name| Flag { name, form, effect }))
    }

    /// The flag that a word starts with, given without its dash. As in DXC, the longest name wins.
    fn starting(word: &str) -> Option<Flag> {
        let fits = |flag: &Flag| match flag.form {
            Joined | JoinedOrSeparate => word.starts_with(flag.name),
            Switch | Separate(_) => word == flag.name,
        };
        Flag::all().filter(fits).max_by_key(|flag| flag.name.len())
    }
}

/// Whether a flag of this name, without its dash, takes a value that may be a word of its own.
pub(super) fn takes_separate_value(name: &str) -> bool {
    Flag::all().any(|flag| flag.name == name && flag.form.value_count() > 0)
}

/// One item of a command line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument<'a> {
    /// `name` has no dash, and includes a [`Form::Joined`] value. The last flag of a line may lack values.
    Known { flag: Flag, name: &'a str, values: Vec<&'a str> },
    /// A word that starts as a flag does, and is in no row of the table.
    Unknown(&'a str),
    /// Any other word: an input file, or the value of an unknown flag.
    Bare(&'a str),
}

/// Splits a command line into flags with their values.
pub fn split(words: &[String]) -> Vec<Argument<'_>> {
    let mut words = words.iter().map(String::as_str);
    let mut arguments = Vec::new();
    while let Some(word) = words.next() {
        let Some(text) = word.strip_prefix(['-', '/']) else {
            arguments.push(Argument::Bare(word));
            continue;
        };
        let Some(flag) = Flag::starting(text) else {
            arguments.push(Argument::Unknown(word));
            continue;
        };
        let (name, rest) = text.split_at(flag.name.len());
        let (name, values) = match flag.form {
            Switch | Joined => (text, Vec::new()),
            Separate(count) => (name, words.by_ref().take(count).collect()),
            JoinedOrSeparate if rest.is_empty() => (name, words.next().into_iter().collect()),
            JoinedOrSeparate => (name, vec![rest.trim_start()]),
        };
        arguments.push(Argument::Known { flag, name, values });
    }
    arguments
}

impl Form {
    pub(super) fn value_count(self) -> usize {
        match self {
            Switch | Joined => 0,
            JoinedOrSeparate => 1,
            Separate(count) => count,
        }
    }
}

impl<'a> Argument<'a> {
    /// The name of a flag that the table has.
    pub fn name(&self) -> Option<&'a str> {
        match self {
            Argument::Known { name, .. } => Some(name),
            Argument::Unknown(_) | Argument::Bare(_) => None,
        }
    }

    /// The first value, if this is the flag `wanted`.
    pub fn value_of(&self, wanted: &str) -> Option<&'a str> {
        match self {
            Argument::Known { name, values, .. } if *name == wanted => values.first().copied(),
            _ => None,
        }
    }

    pub fn effect(&self) -> Option<Effect> {
        match self {
            Argument::Known { flag, .. } => Some(flag.effect),
            Argument::Unknown(_) | Argument::Bare(_) => None,
        }
    }

    /// The words for it, with a dash before a known flag and each separate value as a word of its own.
    pub fn words(&self) -> Vec<String> {
        match self {
            Argument::Known { name, values, .. } => {
                std::iter::once(format!("-{name}")).chain(values.iter().map(|&value| value.to_owned())).collect()
            }
            Argument::Unknown(word) | Argument::Bare(word) => vec![(*word).to_owned()],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_flag_has_two_rows() {
        let mut names: Vec<_> = Flag::all().map(|flag| flag.name).collect();
        names.sort_unstable();
        assert_eq!(names.windows(2).find(|pair| pair[0] == pair[1]), None);
    }

    #[test]
    fn the_longest_name_wins_and_takes_its_values() {
        let line = "/DA=1 -WX -Wno-x -Fre r -fvk-t-shift 1 all -HV2021 -H -denormftz -exports a -new b";
        let words: Vec<String> = line.split(' ').map(String::from).collect();
        let shown: Vec<String> = split(&words).iter().map(|argument| argument.words().join(" ")).collect();
        let expected = "-D A=1|-WX|-Wno-x|-Fre r|-fvk-t-shift 1 all|-HV 2021|-H|-denorm ftz|-exports a|-new|b";
        assert_eq!(shown.join("|"), expected);
    }
}
