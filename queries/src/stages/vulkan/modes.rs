//! An entry's execution model and modes.

use crate::base::options::{Stage, VulkanOptions};
use crate::formats::spirv::interface::{EntryPoint, ExecutionMode};
use crate::stages::entry::Entry;
use crate::stages::signature::{Io, Primitive, SystemValue, Topology};

pub fn entry_point(entry: &Entry, options: &VulkanOptions) -> EntryPoint {
    let model = match entry.stage {
        Stage::Vertex => "Vertex",
        Stage::Hull => "TessellationControl",
        Stage::Domain => "TessellationEvaluation",
        Stage::Geometry => "Geometry",
        Stage::Pixel => "Fragment",
        Stage::Mesh if options.uses_nv_mesh => "MeshNV",
        Stage::Mesh => "MeshEXT",
        Stage::Amplification if options.uses_nv_mesh => "TaskNV",
        Stage::Amplification => "TaskEXT",
        Stage::RayGeneration => "RayGenerationKHR",
        Stage::Intersection => "IntersectionKHR",
        Stage::AnyHit => "AnyHitKHR",
        Stage::ClosestHit => "ClosestHitKHR",
        Stage::Miss => "MissKHR",
        Stage::Callable => "CallableKHR",
        Stage::Compute | Stage::Node | Stage::Library => "GLCompute",
    };
    let mut modes = Modes(Vec::new());
    if let Some(size) = entry.metadata.numthreads {
        modes.add("LocalSize", &size);
    }
    modes.pixel(entry);
    modes.primitives(entry);
    modes.tessellation(entry);
    modes.0.extend(
        entry.metadata.vulkan_modes.iter().map(|name| ExecutionMode { name: name.clone(), operands: Vec::new() }),
    );
    EntryPoint {
        name: options.entry_name.clone().unwrap_or_else(|| entry.name.clone()),
        execution_model: model.into(),
        execution_modes: modes.0,
    }
}

struct Modes(Vec<ExecutionMode>);

impl Modes {
    fn add(&mut self, name: &str, operands: &[u32]) {
        self.0.push(ExecutionMode { name: name.into(), operands: operands.into() });
    }

    fn pixel(&mut self, entry: &Entry) {
        if entry.stage != Stage::Pixel {
            return;
        }
        self.add("OriginUpperLeft", &[]);
        if entry.metadata.early_depth_stencil {
            self.add("EarlyFragmentTests", &[]);
        }
        for varying in &entry.varyings[Io::Output as usize] {
            let names: &[&str] = match SystemValue::from_name(&varying.leaf.semantic) {
                Some(SystemValue::Depth) => &["DepthReplacing"],
                Some(SystemValue::DepthGreaterEqual) => &["DepthReplacing", "DepthGreater"],
                Some(SystemValue::DepthLessEqual) => &["DepthReplacing", "DepthLess"],
                Some(SystemValue::StencilRef) => &["StencilRefReplacingEXT"],
                _ => &[],
            };
            for name in names {
                self.add(name, &[]);
            }
        }
    }

    fn primitives(&mut self, entry: &Entry) {
        if let Some(geometry) = &entry.metadata.geometry {
            self.add("OutputVertices", geometry.max_vertex_count.as_slice());
            self.add("Invocations", &[geometry.instances]);
            let input = geometry.input_primitive.map(|primitive| match primitive {
                Primitive::Point | Primitive::Patch => "InputPoints",
                Primitive::Line => "InputLines",
                Primitive::Triangle => "Triangles",
                Primitive::LineAdjacent => "InputLinesAdjacency",
                Primitive::TriangleAdjacent => "InputTrianglesAdjacency",
            });
            let output = geometry.output_topology.map(|topology| match topology {
                Topology::Point => "OutputPoints",
                Topology::Line => "OutputLineStrip",
                Topology::Triangle => "OutputTriangleStrip",
            });
            for name in input.into_iter().chain(output) {
                self.add(name, &[]);
            }
        }
        if let Some(mesh) = &entry.metadata.mesh {
            let topology = match mesh.output_topology.as_deref() {
                Some("point") => "OutputPoints",
                Some("line") => "OutputLinesEXT",
                _ => "OutputTrianglesEXT",
            };
            self.add(topology, &[]);
            self.add("OutputVertices", &[mesh.max_vertices]);
            self.add("OutputPrimitivesEXT", &[mesh.max_primitives]);
        }
    }

    fn tessellation(&mut self, entry: &Entry) {
        let Some(tessellation) = &entry.metadata.tessellation else { return };
        for word in
            [&tessellation.domain, &tessellation.partitioning, &tessellation.output_topology].into_iter().flatten()
        {
            let name = match word.as_str() {
                "tri" => "Triangles",
                "quad" => "Quads",
                "isoline" => "Isolines",
                "integer" => "SpacingEqual",
                "fractional_even" => "SpacingFractionalEven",
                "fractional_odd" => "SpacingFractionalOdd",
                "point" => "PointMode",
                "triangle_cw" => "VertexOrderCw",
                "triangle_ccw" => "VertexOrderCcw",
                _ => continue,
            };
            self.add(name, &[]);
        }
        if let Some(points) = tessellation.output_control_points {
            self.add("OutputVertices", &[points]);
        }
    }
}
