//! The words that ShaderMake gives each compiler.

use super::config::Config;
use super::options::{Options, Platform};
use super::permutation::Permutation;
use super::syntax::model_number;

const SHIFTED_SPACES: u32 = 8;

fn when(condition: bool, words: &[&str]) -> Vec<String> {
    if condition { always(words) } else { Vec::new() }
}

fn always(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.into()).collect()
}

/// The flags for DXC or FXC, with no input and no output.
fn dxc_or_fxc(options: &Options, config: &Config, permutation: &Permutation) -> Vec<String> {
    let is_fxc = options.platform == Platform::Dxbc;
    let profile = if is_fxc { format!("{}_5_0", permutation.stage) } else { permutation.profile() };
    [
        always(&["-T", &profile, "-E", &permutation.entry]),
        defines_and_includes(options, config, permutation),
        vec![optimization(permutation.optimization)],
        when(!is_fxc && has_16_bit_types(permutation), &["-enable-16bit-types"]),
        shared(options),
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
pub(super) fn shared(options: &Options) -> Vec<String> {
    let mut words = [
        when(options.warnings_are_errors, &["-WX"]),
        when(options.all_resources_bound, &["-all_resources_bound"]),
        when(options.row_major, &["-Zpr"]),
        when(options.hlsl_2021, &["-HV", "2021"]),
        when(options.writes_pdb || options.embeds_pdb, &["-Zi", "-Zsb"]),
        when(options.embeds_pdb, &["-Qembed_debug"]),
    ]
    .concat();
    if options.platform == Platform::Spirv {
        words.extend(["-spirv".into(), format!("-fspv-target-env=vulkan{}", options.vulkan_version)]);
        words.extend(options.memory_layout.iter().map(|layout| format!("-fvk-use-{layout}-layout")));
        words.extend(options.spirv_extensions.iter().map(|name| format!("-fspv-extension={name}")));
        words.extend(shifts(options));
    } else {
        words.extend(when(options.strips_reflection, &["-Qstrip_reflect"]));
        words.extend(when(options.writes_pdb, &["-Fd", "PDB/"]));
    }
    words
}

/// The flags for the compiler's backend, with no input and no output.
pub(super) fn flags(options: &Options, config: &Config, permutation: &Permutation) -> Vec<String> {
    if !options.uses_slang {
        return dxc_or_fxc(options, config, permutation);
    }
    let target = always(&["-T", &permutation.profile(), "-E", &permutation.entry, "-target", options.platform.name()]);
    [target, slang_language(options), slang_settings(options, config, permutation)].concat()
}

fn slang_language(options: &Options) -> Vec<String> {
    when(options.slang_reads_hlsl, &["-lang", "hlsl", "-unscoped-enum"])
}

fn slang_settings(options: &Options, config: &Config, permutation: &Permutation) -> Vec<String> {
    let is_spirv = options.platform == Platform::Spirv;
    let layout = options.memory_layout.as_deref();
    [
        defines_and_includes(options, config, permutation),
        vec![format!("-O{}", permutation.optimization)],
        when(options.warnings_are_errors, &["-warnings-as-errors"]),
        vec![format!("-matrix-layout-{}-major", if options.row_major { "row" } else { "column" })],
        when(options.writes_pdb || options.embeds_pdb, &["-g"]),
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
    for space in 0..SHIFTED_SPACES {
        for (letter, amount) in &options.shifts {
            words.extend([format!("-fvk-{letter}-shift"), amount.to_string(), space.to_string()]);
        }
    }
    words
}
