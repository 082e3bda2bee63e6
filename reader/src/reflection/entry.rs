//! An entry point: its stage, its attributes and its signatures.

use serde::{Deserialize, Serialize};

from_json! {
    /// An entry point.
    struct Entry {
        #[serde(rename = "entry")]
        name: Option<String>,
        stage: Option<Stage>,
        numthreads: Option<[u32; 3]>,
        wave_size: Option<WaveSize>,
        early_depth_stencil: bool,
        geometry: Option<Geometry>,
        tessellation: Option<Tessellation>,
        mesh: Option<Mesh>,
        node: Option<Node>,
        payload_bytes: Option<u32>,
        attribute_bytes: Option<u32>,
        /// Each signature is None if a type or an attribute in it was not understood.
        inputs: Option<Vec<Element>>,
        outputs: Option<Vec<Element>>,
        patch_constants: Option<Vec<Element>>,
    }

    /// An element of a Direct3D signature.
    struct Element {
        semantic: String,
        indices: Vec<u32>,
        #[serde(rename = "type")]
        type_name: String,
        interpolation: String,
        rows: u32,
        cols: u32,
        /// None for an element that is not packed, such as `SV_Depth`.
        start_row: Option<u32>,
        start_col: Option<u32>,
        stream: u32,
    }

    struct WaveSize {
        min: u32,
        max: u32,
        preferred: Option<u32>,
    }

    struct Geometry {
        input_primitive: Option<String>,
        output_topology: Option<String>,
        max_vertex_count: Option<u32>,
        instances: u32,
        streams: u32,
    }

    struct Tessellation {
        domain: Option<String>,
        input_control_points: Option<u32>,
        output_control_points: Option<u32>,
        partitioning: Option<String>,
        output_topology: Option<String>,
        max_tess_factor: Option<f64>,
        patch_constant_function: Option<String>,
    }

    struct Mesh {
        output_topology: Option<String>,
        max_vertices: u32,
        max_primitives: u32,
        payload_bytes: u32,
    }

    struct Node {
        launch: String,
        id: Option<String>,
        is_program_entry: bool,
        dispatch_grid: Option<[u32; 3]>,
        max_dispatch_grid: Option<[u32; 3]>,
        max_recursion_depth: Option<u32>,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Stage {
    Vertex,
    Pixel,
    Geometry,
    Hull,
    Domain,
    Compute,
    Mesh,
    Amplification,
    Library,
    Node,
    RayGeneration,
    Intersection,
    AnyHit,
    ClosestHit,
    Miss,
    Callable,
    /// One that a later release has added.
    #[serde(other)]
    Other,
}
