//! What can be wrong with a root signature on its own. Unlike DXC, this goes on after the first error.

use super::keywords::*;
use super::{Item, MAX, Parameter, ParameterKind, Range, RootSignature, StaticSampler};
use crate::base::diagnostic::{Finding, Lint};
use crate::base::options::{RegisterClass, Version, describe_range};

const BUDGET: u64 = 64;
/// Past this many findings, more would only repeat them. Each is shown with its line, which may be very long.
const MOST_FINDINGS: usize = 100;
const FIRST_RESERVED_SPACE: u32 = 0xffff_fff0;

type Findings = Vec<Finding<u32>>;

/// A finding for each rule that is broken.
fn broken<const N: usize>(at: u32, rules: [(bool, &str, &str); N]) -> impl Iterator<Item = Finding<u32>> {
    let broken = rules.into_iter().filter(|rule| rule.0);
    broken.map(move |(_, message, help)| Finding::new(Lint::InvalidRootSignature, message).at(at).help(help))
}

pub(super) fn check(signature: &RootSignature, may_be_local: bool) -> Findings {
    let is_local = signature.flags & LOCAL != 0;
    let rule = (
        is_local && !may_be_local,
        "a shader's own root signature cannot be local",
        "use a `LocalRootSignature` subobject",
    );
    let mut findings: Findings = broken(signature.flags_at, [rule]).collect();
    for parameter in &signature.parameters {
        findings.extend(parameter.ranges.iter().flat_map(range));
        if parameter.kind == ParameterKind::Table {
            table(parameter, &mut findings);
        }
    }
    for sampler in &signature.samplers {
        findings.extend(static_sampler(sampler, signature.version));
    }
    overlaps(signature, &mut findings);
    if !is_local {
        findings.extend(budget(signature));
    }
    findings.truncate(MOST_FINDINGS);
    findings
}

fn reserved_space(range: &Range) -> (bool, &'static str, &'static str) {
    (range.space >= FIRST_RESERVED_SPACE, "this register space is reserved", "use one below 4294967280")
}

fn range(range: &Range) -> impl Iterator<Item = Finding<u32>> {
    let data = range.flags & ANY_DATA_FLAG;
    let rules = [
        reserved_space(range),
        (data.count_ones() > 1, "two `DATA_` flags contradict each other", "keep one of them"),
        (data != 0 && range.class == RegisterClass::Sampler, "a sampler range has no data", "remove its `DATA_` flag"),
        (
            data == DATA_STATIC && range.flags & DESCRIPTORS_VOLATILE != 0,
            "`DATA_STATIC` contradicts `DESCRIPTORS_VOLATILE`",
            "keep one of them",
        ),
        (range.count == 0, "this range is empty", "`numDescriptors` must be at least 1"),
        (
            range.count != MAX && range.register.checked_add(range.count.saturating_sub(1)).is_none(),
            "this range runs past the last register",
            "make it `unbounded`",
        ),
    ];
    broken(range.at, rules)
}

fn table(table: &Parameter, findings: &mut Findings) {
    let samplers = table.ranges.iter().filter(|range| range.class == RegisterClass::Sampler).count();
    let is_mixed = samplers != 0 && samplers != table.ranges.len();
    findings.extend(broken(
        table.at,
        [(is_mixed, "this table mixes samplers with other descriptors", "give the samplers a table of their own")],
    ));
    // None after a range that takes every remaining slot.
    let mut next = Some(0u32);
    for range in &table.ranges {
        let start = if range.offset == MAX { next } else { Some(range.offset) };
        let overflows =
            range.count != MAX && start.is_some_and(|start| start.checked_add(range.count.saturating_sub(1)).is_none());
        let rules = [
            (
                start.is_none(),
                "this range is appended to one that has no end",
                "give it an `offset`, or put the unbounded range last",
            ),
            (overflows, "this range runs past the last slot of its table", "lower its `offset`"),
        ];
        findings.extend(broken(range.at, rules));
        next = if range.count == MAX { None } else { start.and_then(|start| start.checked_add(range.count)) };
    }
}

fn static_sampler(sampler: &StaticSampler, version: Version) -> impl Iterator<Item = Finding<u32>> {
    let has_uint_border = sampler.range.flags & UINT_BORDER_COLOR != 0;
    let border_fits = if has_uint_border {
        matches!(sampler.border, TRANSPARENT_BLACK | OPAQUE_BLACK_UINT | OPAQUE_WHITE_UINT)
    } else {
        sampler.border < OPAQUE_BLACK_UINT || version < Version(1, 2)
    };
    let is_comparing = sampler.filter & REDUCTION == COMPARING;
    let suits_texels = !is_comparing
        && matches!(sampler.filter & !REDUCTION, POINT | LINEAR_MIP_POINT)
        && sampler.lods == [0.0; 2]
        && sampler.address[..2].iter().all(|&mode| matches!(mode, CLAMP | BORDER));
    let rules = [
        reserved_space(&sampler.range),
        (!(-16.0..=15.99).contains(&sampler.bias), "`mipLODBias` is out of range", "it must be from -16 to 15.99"),
        (sampler.anisotropy > 16, "`maxAnisotropy` is out of range", "it must be at most 16"),
        (
            is_comparing && sampler.comparison == NO_COMPARISON,
            "a comparison filter needs a comparison",
            "set `comparisonFunc`",
        ),
        (
            !border_fits,
            "the border colour and `UINT_BORDER_COLOR` disagree",
            "the `_UINT` colours need the flag, and the other opaque ones forbid it",
        ),
        (
            sampler.range.flags & NON_NORMALIZED_COORDINATES != 0 && !suits_texels,
            "this sampler cannot have `NON_NORMALIZED_COORDINATES`",
            "it needs a point mip filter without comparison, both LODs 0, and U and V clamped or bordered",
        ),
    ];
    broken(sampler.range.at, rules)
}

fn overlaps(signature: &RootSignature, findings: &mut Findings) {
    let mut items: Vec<Item> = signature.items().collect();
    items.sort_by_key(|item| (item.class, item.space, item.registers.0));
    for (index, a) in items.iter().enumerate() {
        let room = MOST_FINDINGS.saturating_sub(findings.len());
        let meeting = items[index + 1..]
            .iter()
            .take_while(|b| (b.class, b.space) == (a.class, a.space) && b.registers.0 <= a.registers.1);
        for b in meeting.filter(|b| a.visibility.zip(b.visibility).is_none_or(|(a, b)| a == b)).take(room) {
            let binds = |item: &Item| {
                let stage = item.visibility.map_or("all stages".into(), |stage| format!("the {stage} stage"));
                format!("binds {} for {stage}", describe_range(item.class.letter(), item.registers, item.space))
            };
            let (earlier, later) = if a.at < b.at { (a, b) } else { (b, a) };
            let finding = Finding::new(Lint::OverlappingRootRanges, "the root signature binds a register twice");
            findings.push(
                finding
                    .label(later.at, binds(later))
                    .label(earlier.at, binds(earlier))
                    .help("remove one, or make them visible to different stages"),
            );
        }
    }
}

fn budget(signature: &RootSignature) -> Option<Finding<u32>> {
    let cost = |parameter: &Parameter| match parameter.kind {
        ParameterKind::Table => 1,
        ParameterKind::Descriptor => 2,
        ParameterKind::Constants(count) => u64::from(count),
    };
    let mut total = 0;
    let past = signature.parameters.iter().find(|parameter| {
        total += cost(parameter);
        total > BUDGET
    })?;
    let total: u64 = signature.parameters.iter().map(cost).sum();
    let finding = Finding::new(
        Lint::RootSignatureTooLarge,
        format!("the root signature takes {total} DWORDs, and Direct3D 12 allows {BUDGET}"),
    );
    Some(
        finding
            .label(past.at, "this is the first that does not fit")
            .help("a table costs 1, a root descriptor 2, and each root constant 1"),
    )
}
