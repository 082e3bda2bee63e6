//! Keywords that qualify a declaration.

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
    pub struct Modifiers: u32 {
        const STATIC = 1 << 0;
        const CONST = 1 << 1;
        const UNIFORM = 1 << 2;
        const GROUPSHARED = 1 << 3;
        const EXPORT = 1 << 4;
        const IN = 1 << 5;
        const OUT = 1 << 6;
        const ROW_MAJOR = 1 << 7;
        const COLUMN_MAJOR = 1 << 8;
        const LINEAR = 1 << 9;
        const CENTROID = 1 << 10;
        const NO_INTERPOLATION = 1 << 11;
        const NO_PERSPECTIVE = 1 << 12;
        const SAMPLE = 1 << 13;
        const POINT = 1 << 14;
        const LINE = 1 << 15;
        const TRIANGLE = 1 << 16;
        const LINE_ADJACENT = 1 << 17;
        const TRIANGLE_ADJACENT = 1 << 18;
        const VERTICES = 1 << 19;
        const PRIMITIVES = 1 << 20;
        const INDICES = 1 << 21;
        const PAYLOAD = 1 << 22;
        const UNSIGNED = 1 << 23;
        const NORMALIZED = 1 << 24;
    }
}

impl Modifiers {
    pub const INTERPOLATION: Self = Self::LINEAR
        .union(Self::CENTROID)
        .union(Self::NO_INTERPOLATION)
        .union(Self::NO_PERSPECTIVE)
        .union(Self::SAMPLE);
    pub const PRIMITIVE: Self =
        Self::POINT.union(Self::LINE).union(Self::TRIANGLE).union(Self::LINE_ADJACENT).union(Self::TRIANGLE_ADJACENT);

    /// The flags of a keyword. Some keywords change nothing that Kiln reports, and have none.
    pub fn of_keyword(word: &str) -> Option<Self> {
        Some(match word {
            "static" => Self::STATIC,
            "const" | "constexpr" => Self::CONST,
            "uniform" => Self::UNIFORM,
            "groupshared" => Self::GROUPSHARED,
            "export" => Self::EXPORT,
            "in" => Self::IN,
            "out" => Self::OUT,
            "inout" => Self::IN | Self::OUT,
            "row_major" => Self::ROW_MAJOR,
            "column_major" => Self::COLUMN_MAJOR,
            "linear" | "center" => Self::LINEAR,
            "centroid" => Self::CENTROID,
            "nointerpolation" => Self::NO_INTERPOLATION,
            "noperspective" => Self::NO_PERSPECTIVE,
            "sample" => Self::SAMPLE,
            "point" => Self::POINT,
            "line" => Self::LINE,
            "triangle" => Self::TRIANGLE,
            "lineadj" => Self::LINE_ADJACENT,
            "triangleadj" => Self::TRIANGLE_ADJACENT,
            "vertices" => Self::VERTICES,
            "primitives" => Self::PRIMITIVES,
            "indices" => Self::INDICES,
            "payload" => Self::PAYLOAD,
            "unsigned" => Self::UNSIGNED,
            "inline" | "extern" | "volatile" | "precise" | "shared" | "globallycoherent" | "reordercoherent"
            | "typename" => Self::empty(),
            "snorm" | "unorm" => Self::NORMALIZED,
            _ => return None,
        })
    }
}
