//! The words that ShaderMake gives each compiler.

use super::config::Config;
use super::options::{Options, Platform};
use super::permutation::Permutation;
use super::syntax::model_number;
use crate::compiler::verbatim::Places;

const SHIFTED_SPACES: u32 = 8;

fn when(condition: bool, words: &[&str]) -> Vec<String> {
    words.iter().filter(|_| condition).map(|&word| word.into()).collect()
}

fn always(words: &[&str]) -> Vec<String> {
    when(true, words)
}

/// The flags for DXC or FXC, with no input and no output.
pub(super) fn direct3d(
    options: &Options,
    config: &Config,
    permutation: &Permutation,
    debug_folder: &str,
) -> Vec<String> {
    let is_fxc = options.platform == Platform::Dxbc;
    let profile = if is_fxc { format!("{}_5_0", permutation.stage) } else { permutation.profile() };
    [
        always(&["-T", &profile, "-E", &permutation.entry]),
        defines_and_includes(options, config, permutation),
        vec![optimization(permutation.optimization)],
        when(!is_fxc && has_16_bit_types(permutation), &["-enable-16bit-types"]),
        shared(options, debug_folder),
        options.raw_flags.clone(),
        permutation.raw_flags.clone(),
    ]
    .concat()
}

pub(super) fn optimization(level: i64) -> String {
    if level == 0 { "-Od".into() } else { format!("-O{level}") }
}

pub(super) fn has_16_bit_types(permutation: &Permutation) -> bool {
    model_number(&permutation.model) >= Some((6, 2))
}

/// The flags for DXC or FXC that no config line changes.
pub(super) fn shared(options: &Options, debug_folder: &str) -> Vec<String> {
    let mut words = [
        when(options.has("WX"), &["-WX"]),
        when(options.has("allResourcesBound"), &["-all_resources_bound"]),
        when(options.has("matrixRowMajor"), &["-Zpr"]),
        when(options.has("hlsl2021"), &["-HV", "2021"]),
        when(options.has("PDB") || options.has("embedPDB"), &["-Zi", "-Zsb"]),
        when(options.has("embedPDB"), &["-Qembed_debug"]),
    ]
    .concat();
    if options.platform == Platform::Spirv {
        words.extend(["-spirv".into(), format!("-fspv-target-env=vulkan{}", options.vulkan_version)]);
        words.extend(options.memory_layout.iter().map(|layout| format!("-fvk-use-{layout}-layout")));
        words.extend(options.spirv_extensions.iter().map(|name| format!("-fspv-extension={name}")));
        words.extend(shifts(options));
    } else {
        words.extend(when(options.has("stripReflection"), &["-Qstrip_reflect"]));
        words.extend(when(options.has("PDB"), &["-Fd", debug_folder]));
    }
    words
}

/// The whole command line of FXC or Slang.
pub(super) fn foreign(options: &Options, config: &Config, permutation: &Permutation, places: &Places) -> Vec<String> {
    let mut words = if options.has("slang") {
        slang(options, config, permutation, &places.output)
    } else {
        [always(&["-nologo", "-Fo", &places.output]), direct3d(options, config, permutation, &places.debug_folder)]
            .concat()
    };
    words.push(permutation.source.clone());
    words
}

fn slang(options: &Options, config: &Config, permutation: &Permutation, output: &str) -> Vec<String> {
    let is_spirv = options.platform == Platform::Spirv;
    let layout = options.memory_layout.as_deref();
    [
        when(options.has("slangHLSL"), &["-lang", "hlsl", "-unscoped-enum"]),
        always(&["-profile", &permutation.profile(), "-target", options.platform.name(), "-o", output]),
        when(permutation.stage != "lib", &["-entry", &permutation.entry]),
        defines_and_includes(options, config, permutation),
        vec![format!("-O{}", permutation.optimization)],
        when(options.has("WX"), &["-warnings-as-errors"]),
        vec![format!("-matrix-layout-{}-major", if options.has("matrixRowMajor") { "row" } else { "column" })],
        when(options.has("PDB") || options.has("embedPDB"), &["-g"]),
        when(is_spirv, &["-fvk-use-entrypoint-name"]),
        when(layout == Some("scalar"), &["-force-glsl-scalar-layout"]),
        when(layout == Some("gl"), &["-fvk-use-gl-layout"]),
        if is_spirv { shifts(options) } else { Vec::new() },
        options.raw_flags.clone(),
        permutation.raw_flags.clone(),
    ]
    .concat()
}

fn defines_and_includes(options: &Options, config: &Config, permutation: &Permutation) -> Vec<String> {
    let defines = permutation.defines.iter().chain(&options.defines).flat_map(|define| always(&["-D", define]));
    defines.chain(config.include_folders.iter().flat_map(|folder| always(&["-I", folder]))).collect()
}

fn shifts(options: &Options) -> Vec<String> {
    let mut words = Vec::new();
    for space in (0..SHIFTED_SPACES).filter(|_| !options.has("noRegShifts")) {
        for (letter, amount) in &options.shifts {
            words.extend([format!("-fvk-{letter}-shift"), amount.to_string(), space.to_string()]);
        }
    }
    words
}
