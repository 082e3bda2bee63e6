//! A tiny shader that makes the compiler describe one buffer.
//!
//! It has the source's own tokens for the buffer and for all that those name, and an entry point that uses the buffer.

use super::reading::Reading;
use super::{BufferKind, Declared, DeclaredBuffer};
use crate::base::digest::{Digest, Keyed};
use crate::base::options::{Options, Profile, Stage, Switches, Version};
use crate::syntax::pool::Pool;
use crate::syntax::slice::{DataDeclarations, DataSlice, Program};

pub const PROBE_ENTRY: &str = "kiln_probe";

#[derive(Debug)]
pub struct Probe {
    declarations: DataSlice,
    reading: Reading,
    /// Shaders of all stages share a pixel shader, unless their stage may matter.
    profile: Profile,
}

/// A probe for each of the buffers, which `program` declares. One is None if there is no way to use its buffer.
pub fn probes(declared: &Declared, program: &Program, pool: &Pool) -> Vec<Option<Keyed<Probe>>> {
    let all = DataDeclarations::new(program, pool);
    let probe = |buffer: &DeclaredBuffer| {
        if buffer.reading.statements.is_empty() {
            return None;
        }
        // Older releases of DXC move a push constant into `$Globals`, so either is probed beside the other.
        let with_uniforms = buffer.name == "$Globals" || buffer.form.kind == BufferKind::PushConstant;
        let declarations = all.slice(buffer.at, with_uniforms);
        let profile = if declarations.names_stage { None } else { shared_profile(buffer.form.kind, &program.options) };
        let profile = profile.unwrap_or(program.options.profile);
        let digest = Digest::of(&(declarations.digest, &buffer.reading, profile));
        Some(Keyed::with_digest(digest, Probe { declarations, reading: buffer.reading.clone(), profile }))
    };
    declared.buffers.iter().map(probe).collect()
}

/// None if only the shader's own profile will do.
fn shared_profile(kind: BufferKind, options: &Options) -> Option<Profile> {
    let model = match options.profile.written_model() {
        Version(6, Profile::OFFLINE_MINOR) => return None,
        // In shader model 4, a pixel shader cannot ask for the length of a structured buffer, or write to one.
        model if options.has(Switches::DXBC) && kind == BufferKind::Structured => model.max(Version(5, 0)),
        model if options.has(Switches::DXBC) => model,
        _ => options.profile.model(),
    };
    Some(Profile::Shader(Stage::Pixel, model))
}

impl Probe {
    pub fn profile(&self) -> Profile {
        self.profile
    }

    pub fn needs_scalar_layout(&self) -> bool {
        self.reading.needs_scalar_layout
    }

    /// The whole shader, whose entry point is [`PROBE_ENTRY`].
    pub fn text(&self, pool: &Pool) -> String {
        let mut text = String::new();
        if let Some(name) = &self.reading.replaced_type {
            text += &format!("#define {name} RWStructuredBuffer\n");
        }
        text + &self.declarations.render(pool) + &probe_entry(&[self], self.profile)
    }
}

/// What turns the shader's original source into a probe for all of these buffers, when it is put at the end.
pub fn probe_suffix(probes: &[&Probe], profile: Profile) -> String {
    probes.iter().filter_map(|probe| probe.reading.stand_in.as_deref()).collect::<String>()
        + &probe_entry(probes, profile)
}

/// An entry point named [`PROBE_ENTRY`] that uses the buffers of these probes. It follows their declarations.
fn probe_entry(probes: &[&Probe], profile: Profile) -> String {
    let mut text = String::new();
    let mut sum = String::from("0");
    for (index, Probe { reading, .. }) in probes.iter().enumerate() {
        // DXC finds a member of a `cbuffer` from inside its namespace, but not always by its qualified name.
        let opening: String = reading.namespaces.iter().map(|name| format!("namespace {name} {{ ")).collect();
        let closing = " }".repeat(reading.namespaces.len());
        let body = format!("float kiln_sum = 0;\n{}return kiln_sum;\n", reading.statements);
        text += &format!("{opening}float kiln_read_{index}() {{\n{body}}}{closing}\n");
        let qualifiers: String = reading.namespaces.iter().map(|name| format!("{name}::")).collect();
        sum += &format!(" + {qualifiers}kiln_read_{index}()");
    }
    text + &format!("float kiln_read() {{ return {sum}; }}\n") + &entry(profile.stage().unwrap_or(Stage::Pixel))
}

/// The least that a shader of this stage needs to keep the result of `kiln_read` alive.
fn entry(stage: Stage) -> String {
    const VERTEX: &str = "struct kiln_vertex { float4 kiln_position : SV_Position; };";
    const FACTORS: &str = "struct kiln_factors { float kiln_edges[2] : SV_TessFactor; };";
    const SINK: &str = "RWStructuredBuffer<float> kiln_sink;";
    const THREAD: &str = "[numthreads(1, 1, 1)]";
    const STORE: &str = "kiln_sink[0] = kiln_read();";
    match stage {
        // A render target would take a UAV's slot. The optimizer knows that an unsigned number is never clipped as it
        // is.
        Stage::Pixel => format!("void {PROBE_ENTRY}() {{ clip(kiln_read() - 0.5); }}\n"),
        Stage::Vertex => format!("float4 {PROBE_ENTRY}() : SV_Position {{ return kiln_read(); }}\n"),
        Stage::Geometry => format!(
            "{VERTEX}\n[maxvertexcount(1)]\n\
             void {PROBE_ENTRY}(point kiln_vertex kiln_in[1], inout PointStream<kiln_vertex> kiln_out) {{\n\
             kiln_out.Append((kiln_vertex)kiln_read());\n}}\n"
        ),
        Stage::Hull => format!(
            "{VERTEX}\n{FACTORS}\nkiln_factors kiln_patch() {{ return (kiln_factors)kiln_read(); }}\n\
             [domain(\"isoline\")] [partitioning(\"integer\")] [outputtopology(\"line\")] [outputcontrolpoints(1)]\n\
             [patchconstantfunc(\"kiln_patch\")]\n\
             kiln_vertex {PROBE_ENTRY}(InputPatch<kiln_vertex, 1> kiln_in) {{ return kiln_in[0]; }}\n"
        ),
        Stage::Domain => format!(
            "{VERTEX}\n{FACTORS}\n[domain(\"isoline\")]\n\
             kiln_vertex {PROBE_ENTRY}(kiln_factors kiln_patch, OutputPatch<kiln_vertex, 1> kiln_in) {{\n\
             return (kiln_vertex)kiln_read();\n}}\n"
        ),
        Stage::Mesh => format!(
            "{VERTEX}\n{THREAD} [outputtopology(\"line\")]\n\
             void {PROBE_ENTRY}(out vertices kiln_vertex kiln_out[2], out indices uint2 kiln_lines[1]) {{\n\
             SetMeshOutputCounts(2, 1);\nkiln_out[0] = (kiln_vertex)kiln_read();\n}}\n"
        ),
        Stage::Amplification => format!(
            "{SINK}\nstruct kiln_payload {{ uint kiln_word; }};\ngroupshared kiln_payload kiln_shared;\n\
             {THREAD} void {PROBE_ENTRY}() {{ {STORE} DispatchMesh(1, 1, 1, kiln_shared); }}\n"
        ),
        Stage::Compute => format!("{SINK}\n{THREAD} void {PROBE_ENTRY}() {{ {STORE} }}\n"),
        _ => format!("{SINK}\n[shader(\"compute\")] {THREAD} void {PROBE_ENTRY}() {{ {STORE} }}\n"),
    }
}
