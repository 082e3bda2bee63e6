//! The RTS0 part.

use super::{ParameterKind, Range, RootSignature};
use crate::base::options::{RegisterClass, Version};

pub(super) fn serialize(signature: &RootSignature) -> Vec<u8> {
    let RootSignature { version, parameters, samplers, .. } = signature;
    let flags = |range: &Range, since| (*version >= since).then_some(range.flags);
    // The number of a root descriptor's type, and of a range's.
    let codes = |range: &Range| match range.class {
        RegisterClass::Cbv => (2, 2),
        RegisterClass::Srv => (3, 0),
        RegisterClass::Uav => (4, 1),
        RegisterClass::Sampler => (0, 3),
    };
    let (mut records, mut payloads): (Vec<u32>, Vec<u32>) = (Vec::new(), Vec::new());
    let offset = |payloads: &[u32]| (6 + parameters.len() * 3 + payloads.len()) as u32 * 4;
    for parameter in parameters {
        let start = offset(&payloads);
        let mut kind = 0;
        if parameter.kind == ParameterKind::Table {
            payloads.extend([parameter.ranges.len() as u32, start + 8]);
        }
        for range in &parameter.ranges {
            let place = [range.register, range.space].into_iter();
            match parameter.kind {
                ParameterKind::Table => payloads.extend(
                    [codes(range).1, range.count]
                        .into_iter()
                        .chain(place)
                        .chain(flags(range, Version(1, 1)))
                        .chain([range.offset]),
                ),
                ParameterKind::Constants(count) => {
                    kind = 1;
                    payloads.extend(place.chain([count]));
                }
                ParameterKind::Descriptor => {
                    kind = codes(range).0;
                    payloads.extend(place.chain(flags(range, Version(1, 1))));
                }
            }
        }
        records.extend([kind, parameter.visibility, start]);
    }
    let header =
        [version.1 + 1, parameters.len() as u32, 24, samplers.len() as u32, offset(&payloads), signature.flags];
    for sampler in samplers {
        payloads.push(sampler.filter);
        payloads.extend(sampler.address);
        payloads.extend([sampler.bias.to_bits(), sampler.anisotropy, sampler.comparison, sampler.border]);
        payloads.extend(sampler.lods.map(f32::to_bits));
        payloads.extend([sampler.range.register, sampler.range.space, sampler.visibility]);
        payloads.extend(flags(&sampler.range, Version(1, 2)));
    }
    header.into_iter().chain(records).chain(payloads).flat_map(u32::to_le_bytes).collect()
}
