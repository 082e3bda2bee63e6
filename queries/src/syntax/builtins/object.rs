//! HLSL's built-in object types.

use serde::{Deserialize, Serialize};

use crate::base::options::RegisterClass;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ObjectKind {
    ConstantBuffer,
    TextureBuffer,
    Sampler,
    Texture,
    RwTexture,
    FeedbackTexture,
    /// Vulkan's combined image and sampler.
    SampledTexture,
    SubpassInput,
    TypedBuffer,
    RwTypedBuffer,
    StructuredBuffer,
    RwStructuredBuffer,
    /// Append and consume buffers, which always have a counter.
    QueueBuffer,
    RawBuffer,
    RwRawBuffer,
    AccelerationStructure,
    InputPatch,
    OutputPatch,
    PointStream,
    LineStream,
    TriangleStream,
    /// Ray queries, subobjects, strings: nothing that is bound or stored in a buffer.
    Other,
}

impl ObjectKind {
    /// Whether it holds members that a layout places.
    pub fn has_layout(self) -> bool {
        use ObjectKind::*;
        matches!(self, ConstantBuffer | TextureBuffer | StructuredBuffer | RwStructuredBuffer | QueueBuffer)
    }

    /// Whether it stands for the one struct in it, whose members it has.
    pub fn is_struct_buffer(self) -> bool {
        matches!(self, Self::ConstantBuffer | Self::TextureBuffer)
    }

    /// Whether its type takes the type of what it holds.
    pub fn has_element(self) -> bool {
        use ObjectKind::*;
        !matches!(self, Sampler | RawBuffer | RwRawBuffer | AccelerationStructure | FeedbackTexture | Other)
    }

    pub fn from_name(name: &str) -> Option<Self> {
        let is_texture = |name: &str| {
            let shape = name.strip_prefix("Texture").map(|shape| shape.strip_suffix("Array").unwrap_or(shape));
            matches!(shape, Some("1D" | "2D" | "2DMS" | "3D" | "Cube" | "CUBE"))
        };
        if let Some(rest) = name.strip_prefix("RW").or(name.strip_prefix("RasterizerOrdered")) {
            return match rest {
                "Buffer" => Some(Self::RwTypedBuffer),
                "StructuredBuffer" => Some(Self::RwStructuredBuffer),
                "ByteAddressBuffer" => Some(Self::RwRawBuffer),
                _ => is_texture(rest).then_some(Self::RwTexture),
            };
        }
        Some(match name {
            "ConstantBuffer" => Self::ConstantBuffer,
            "TextureBuffer" => Self::TextureBuffer,
            "SamplerState" | "SamplerComparisonState" | "sampler" => Self::Sampler,
            "sampler1D" | "sampler2D" | "sampler3D" | "samplerCUBE" | "texture" | "Texture" => Self::Other,
            "FeedbackTexture2D" | "FeedbackTexture2DArray" => Self::FeedbackTexture,
            "SubpassInput" | "SubpassInputMS" => Self::SubpassInput,
            "Buffer" => Self::TypedBuffer,
            "StructuredBuffer" => Self::StructuredBuffer,
            "AppendStructuredBuffer" | "ConsumeStructuredBuffer" => Self::QueueBuffer,
            "ByteAddressBuffer" => Self::RawBuffer,
            "RaytracingAccelerationStructure" => Self::AccelerationStructure,
            "InputPatch" => Self::InputPatch,
            "OutputPatch" => Self::OutputPatch,
            "PointStream" => Self::PointStream,
            "LineStream" => Self::LineStream,
            "TriangleStream" => Self::TriangleStream,
            "RayQuery"
            | "string"
            | "StateObjectConfig"
            | "GlobalRootSignature"
            | "LocalRootSignature"
            | "SubobjectToExportsAssociation"
            | "RaytracingShaderConfig"
            | "RaytracingPipelineConfig"
            | "RaytracingPipelineConfig1"
            | "TriangleHitGroup"
            | "ProceduralPrimitiveHitGroup"
            | "BlendState"
            | "DepthStencilState"
            | "RasterizerState" => Self::Other,
            _ if is_texture(name) => Self::Texture,
            _ if name.strip_prefix("Sampled").is_some_and(is_texture) => Self::SampledTexture,
            _ => return None,
        })
    }

    /// None for an object that is no resource.
    pub fn register_class(self) -> Option<RegisterClass> {
        use ObjectKind::*;
        Some(match self {
            ConstantBuffer => RegisterClass::Cbv,
            Sampler => RegisterClass::Sampler,
            TextureBuffer
            | Texture
            | SampledTexture
            | SubpassInput
            | TypedBuffer
            | StructuredBuffer
            | RawBuffer
            | AccelerationStructure => RegisterClass::Srv,
            RwTexture | FeedbackTexture | RwTypedBuffer | RwStructuredBuffer | QueueBuffer | RwRawBuffer => {
                RegisterClass::Uav
            }
            InputPatch | OutputPatch | PointStream | LineStream | TriangleStream | Other => return None,
        })
    }

    pub fn is_stream(self) -> bool {
        matches!(self, Self::PointStream | Self::LineStream | Self::TriangleStream)
    }
}
