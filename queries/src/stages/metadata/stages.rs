//! The attributes that belong to one stage.

use super::{GeometryShader, Mesh, Node, Reader, Tessellation};
use crate::base::diagnostic::{Finding, Lint};
use crate::base::options::Stage;
use crate::stages::signature::Topology;

impl Reader<'_> {
    pub(super) fn geometry(&mut self) -> GeometryShader {
        let streams = &self.facts.geometry.streams;
        self.require("maxvertexcount", "3");
        let max_vertex_count = self.integer("maxvertexcount", 0..=1024);
        let components = u64::from(max_vertex_count.unwrap_or(0)) * u64::from(self.facts.components[0]);
        self.at_most("output components over all vertices", components, 1024, self.find("maxvertexcount"));
        if streams.len() > 1 && streams.iter().any(|&topology| topology != Topology::Point) {
            let finding =
                Finding::new(Lint::InvalidGeometryStream, "with more than one stream, each must be a `PointStream`");
            self.report(finding.at(None).help("only stream 0, alone, can carry lines or triangles"));
        }
        GeometryShader {
            input_primitive: self.facts.geometry.input_primitive,
            output_topology: streams.first().copied(),
            max_vertex_count,
            instances: self.integer("instance", 1..=32).unwrap_or(1),
            streams: streams.len() as u32,
        }
    }

    pub(super) fn tessellation(&mut self) -> Tessellation {
        let domain = self.required_word("domain", &["tri", "quad", "isoline"]);
        let input_control_points = self.facts.geometry.input_control_points;
        self.at_most("control points in the input patch", input_control_points.unwrap_or(0).into(), 32, None);
        if self.facts.stage == Stage::Domain {
            return Tessellation { domain, input_control_points, ..Tessellation::default() };
        }
        let topologies: &[&str] = match domain.as_deref() {
            Some("isoline") => &["line", "point"],
            _ => &["triangle_cw", "triangle_ccw", "point"],
        };
        self.require("outputcontrolpoints", "3");
        self.require("patchconstantfunc", "\"PatchConstants\"");
        let attribute = self.find("maxtessfactor");
        let factor = attribute.and_then(|index| self.numbers_at(index)?.first().copied()).unwrap_or(64.0);
        if !(1.0..=64.0).contains(&factor) {
            self.invalid(attribute, format!("`maxtessfactor` cannot be {factor}"), "it must be from 1 to 64");
        }
        Tessellation {
            domain,
            input_control_points,
            output_control_points: self.integer("outputcontrolpoints", 0..=32),
            partitioning: self.required_word("partitioning", &["integer", "pow2", "fractional_odd", "fractional_even"]),
            output_topology: self.required_word("outputtopology", topologies),
            max_tess_factor: Some(factor),
            patch_constant_function: self.text("patchconstantfunc"),
        }
    }

    pub(super) fn mesh(&mut self) -> Mesh {
        let geometry = &self.facts.geometry;
        let [vertices, primitives, payload] =
            [geometry.vertices, geometry.primitives, geometry.payload_bytes].map(|count| count.unwrap_or(0));
        let bytes =
            |count: u32, components: u32| u64::from(count.min(257)).next_multiple_of(32) * u64::from(components) * 4;
        let output = bytes(vertices, self.facts.components[0]) + bytes(primitives, self.facts.components[1]);
        self.at_most("vertices", vertices.into(), 256, None);
        self.at_most("primitives", primitives.into(), 256, None);
        self.at_most("payload bytes", payload.into(), 16_384, None);
        self.at_most("output bytes", output, 32_768, None);
        self.at_most(
            "output and payload bytes together",
            output.min(32_768) + u64::from(payload.min(16_384)),
            48_128,
            None,
        );
        let output_topology = self.required_word("outputtopology", &["triangle", "line", "point"]);
        Mesh { output_topology, max_vertices: vertices, max_primitives: primitives, payload_bytes: payload }
    }

    pub(super) fn node(&mut self) -> Node {
        let launch =
            self.word("nodelaunch", &["broadcasting", "coalescing", "thread"]).unwrap_or_else(|| "broadcasting".into());
        let grid = self.find("nodedispatchgrid").or(self.find("nodemaxdispatchgrid"));
        if grid.is_some() && launch != "broadcasting" {
            self.invalid(grid, format!("a {launch} node has no dispatch grid"), "only broadcasting nodes have one");
        }
        Node {
            launch,
            id: self.text("nodeid"),
            is_program_entry: self.find("nodeisprogramentry").is_some(),
            dispatch_grid: self.integers("nodedispatchgrid"),
            max_dispatch_grid: self.integers("nodemaxdispatchgrid"),
            max_recursion_depth: self.integer("nodemaxrecursiondepth", 0..=32),
        }
    }

    pub(super) fn clip_planes(&mut self) {
        if let Some(index) = self.find("clipplanes") {
            self.at_most("clip planes", self.facts.attributes[index].arguments.len() as u64, 6, Some(index));
        }
    }
}
