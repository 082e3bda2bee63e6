//! Target profiles such as `ps_6_6`.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A shader stage. The order is DXIL's numbering of shader kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Stage {
    Pixel,
    Vertex,
    Geometry,
    Hull,
    Domain,
    Compute,
    Library,
    RayGeneration,
    Intersection,
    AnyHit,
    ClosestHit,
    Miss,
    Callable,
    Mesh,
    Amplification,
    Node,
}

/// Each stage's name, profile prefix and lowest shader model 6 minor, in the order of [`Stage`].
const STAGES: [(Stage, &str, &str, u32); 16] = [
    (Stage::Pixel, "pixel", "ps", 0),
    (Stage::Vertex, "vertex", "vs", 0),
    (Stage::Geometry, "geometry", "gs", 0),
    (Stage::Hull, "hull", "hs", 0),
    (Stage::Domain, "domain", "ds", 0),
    (Stage::Compute, "compute", "cs", 0),
    (Stage::Library, "library", "lib", 1),
    (Stage::RayGeneration, "raygeneration", "lib", 3),
    (Stage::Intersection, "intersection", "lib", 3),
    (Stage::AnyHit, "anyhit", "lib", 3),
    (Stage::ClosestHit, "closesthit", "lib", 3),
    (Stage::Miss, "miss", "lib", 3),
    (Stage::Callable, "callable", "lib", 3),
    (Stage::Mesh, "mesh", "ms", 5),
    (Stage::Amplification, "amplification", "as", 5),
    (Stage::Node, "node", "lib", 8),
];

impl Stage {
    /// The name as `[shader("...")]` spells it.
    pub fn name(self) -> &'static str {
        STAGES[self as usize].1
    }

    #[doc(hidden)]
    pub fn from_name(name: &str) -> Option<Self> {
        STAGES.iter().find(|row| row.1.eq_ignore_ascii_case(name)).map(|row| row.0)
    }

    pub(crate) fn from_prefix(prefix: &str) -> Option<Self> {
        STAGES.iter().find(|row| row.2 == prefix).map(|row| row.0)
    }

    #[doc(hidden)]
    pub fn from_kind(kind: u32) -> Option<Self> {
        STAGES.get(kind as usize).map(|row| row.0)
    }

    #[doc(hidden)]
    pub fn lowest_model(self) -> Version {
        Version(6, STAGES[self as usize].3)
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A major and a minor version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Version(pub u32, pub u32);

impl Version {
    pub fn parse(text: &str, separator: char) -> Option<Self> {
        let (major, minor) = text.split_once(separator)?;
        Some(Self(major.parse().ok()?, minor.parse().ok()?))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Profile {
    Shader(Stage, Version),
    /// `rootsig_1_x`: the entry point names a macro that holds a root signature.
    RootSignature(Version),
}

impl Profile {
    /// The minor version of `lib_6_x`, which is linked later and never validated.
    pub const OFFLINE_MINOR: u32 = 15;

    pub fn parse(text: &str) -> Option<Self> {
        let (prefix, version) = text.split_once('_')?;
        if text == "lib_6_x" {
            return Some(Self::Shader(Stage::Library, Version(6, Self::OFFLINE_MINOR)));
        }
        let version = Version::parse(version.split("_level_").next()?, '_')?;
        if prefix == "rootsig" {
            return (Version(1, 0)..=Version(1, 2)).contains(&version).then_some(Self::RootSignature(version));
        }
        let stage = Stage::from_prefix(prefix)?;
        (Version(4, 0)..Version(6, Self::OFFLINE_MINOR)).contains(&version).then_some(Self::Shader(stage, version))
    }

    pub fn stage(self) -> Option<Stage> {
        match self {
            Self::Shader(stage, _) => Some(stage),
            Self::RootSignature(_) => None,
        }
    }

    /// The shader model. DXC raises older profiles to 6.0.
    pub fn model(self) -> Version {
        self.written_model().max(Version(6, 0))
    }

    pub fn written_model(self) -> Version {
        match self {
            Self::Shader(_, version) => version,
            Self::RootSignature(_) => Version(6, 0),
        }
    }
}
