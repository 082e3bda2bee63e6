//! The `SV_` semantics.

use serde::{Deserialize, Serialize};

use super::Domain;
use crate::base::options::Version;

macro_rules! system_values {
    ($($variant:ident $name:literal)*) => {
        /// A semantic that the pipeline gives a meaning to. The order is DXIL's numbering, which starts at 1.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum SystemValue { $($variant),* }

        impl SystemValue {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The spelling that a compiled shader records.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }
        }
    };
}

system_values! {
    VertexId "SV_VertexID"
    InstanceId "SV_InstanceID"
    Position "SV_Position"
    RenderTargetArrayIndex "SV_RenderTargetArrayIndex"
    ViewportArrayIndex "SV_ViewportArrayIndex"
    ClipDistance "SV_ClipDistance"
    CullDistance "SV_CullDistance"
    OutputControlPointId "SV_OutputControlPointID"
    DomainLocation "SV_DomainLocation"
    PrimitiveId "SV_PrimitiveID"
    GsInstanceId "SV_GSInstanceID"
    SampleIndex "SV_SampleIndex"
    IsFrontFace "SV_IsFrontFace"
    Coverage "SV_Coverage"
    InnerCoverage "SV_InnerCoverage"
    Target "SV_Target"
    Depth "SV_Depth"
    DepthLessEqual "SV_DepthLessEqual"
    DepthGreaterEqual "SV_DepthGreaterEqual"
    StencilRef "SV_StencilRef"
    DispatchThreadId "SV_DispatchThreadID"
    GroupId "SV_GroupID"
    GroupIndex "SV_GroupIndex"
    GroupThreadId "SV_GroupThreadID"
    TessFactor "SV_TessFactor"
    InsideTessFactor "SV_InsideTessFactor"
    ViewId "SV_ViewID"
    Barycentrics "SV_Barycentrics"
    ShadingRate "SV_ShadingRate"
    CullPrimitive "SV_CullPrimitive"
    StartVertexLocation "SV_StartVertexLocation"
    StartInstanceLocation "SV_StartInstanceLocation"
}

impl SystemValue {
    /// Reads a semantic without its index, in any case.
    pub fn from_name(semantic: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|value| value.name().eq_ignore_ascii_case(semantic))
    }

    /// The number that the ISG1, OSG1 and PSG1 parts record for a row with semantic index `index`.
    pub(crate) fn part_code(self, domain: Option<Domain>, index: u32) -> u32 {
        match (self, domain) {
            (Self::Position, _) => 1,
            (Self::ClipDistance, _) => 2,
            (Self::CullDistance, _) => 3,
            (Self::RenderTargetArrayIndex, _) => 4,
            (Self::ViewportArrayIndex, _) => 5,
            (Self::VertexId, _) => 6,
            (Self::PrimitiveId, _) => 7,
            (Self::InstanceId, _) => 8,
            (Self::IsFrontFace, _) => 9,
            (Self::SampleIndex, _) => 10,
            (Self::TessFactor, Some(Domain::Quad)) => 11,
            (Self::InsideTessFactor, Some(Domain::Quad)) => 12,
            (Self::TessFactor, Some(Domain::Triangle)) => 13,
            (Self::InsideTessFactor, Some(Domain::Triangle)) => 14,
            // An isoline's first factor is its density and the second its detail.
            (Self::TessFactor, Some(Domain::Isoline)) if index == 0 => 16,
            (Self::TessFactor, Some(Domain::Isoline)) => 15,
            (Self::Barycentrics, _) => 23,
            (Self::ShadingRate, _) => 24,
            (Self::CullPrimitive, _) => 25,
            (Self::Target, _) => 64,
            (Self::Depth, _) => 65,
            (Self::Coverage, _) => 66,
            (Self::DepthGreaterEqual, _) => 67,
            (Self::DepthLessEqual, _) => 68,
            (Self::StencilRef, _) => 69,
            (Self::InnerCoverage, _) => 70,
            _ => 0,
        }
    }

    pub(crate) fn lowest_model(self) -> Version {
        match self {
            Self::ViewId | Self::Barycentrics => Version(6, 1),
            Self::ShadingRate => Version(6, 4),
            Self::StartVertexLocation | Self::StartInstanceLocation => Version(6, 8),
            _ => Version(6, 0),
        }
    }

    pub(crate) fn is_depth(self) -> bool {
        matches!(self, Self::Depth | Self::DepthLessEqual | Self::DepthGreaterEqual)
    }

    /// How many factors of this kind a patch of `domain` has; `None` if this is no tessellation factor.
    pub(crate) fn factor_count(self, domain: Domain) -> Option<u32> {
        let (edges, inside) = match domain {
            Domain::Isoline => (2, 0),
            Domain::Triangle => (3, 1),
            Domain::Quad => (4, 2),
        };
        match self {
            Self::TessFactor => Some(edges),
            Self::InsideTessFactor => Some(inside),
            _ => None,
        }
    }
}

/// Whether `semantic` has the prefix that is reserved for system values.
pub(crate) fn is_reserved(semantic: &str) -> bool {
    semantic.get(..3).is_some_and(|prefix| prefix.eq_ignore_ascii_case("SV_"))
}
