//! Random signatures, judged pair by pair without the packer's grid.

use std::collections::BTreeSet;
use std::ops::Range;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::PackClass::{ClipCull, Ordinary, SystemGenerated, SystemValue, TessFactor};
use super::*;

fn elements() -> impl Strategy<Value = Vec<PackElement>> {
    let shape = prop_oneof![
        8 => (Just(Ordinary), 1..=1_u32, 1..=4_u32),
        4 => (Just(Ordinary), 2..=5_u32, 1..=4_u32),
        2 => (Just(SystemValue), 1..=1_u32, 1..=4_u32),
        4 => (Just(ClipCull), 1..=2_u32, 1..=2_u32),
        2 => (Just(TessFactor), 1..=4_u32, 1..=1_u32),
        2 => (Just(SystemGenerated), 1..=1_u32, 1..=1_u32),
    ];
    let mode = prop_oneof![6 => Just(Interpolation::Linear), 1 => Just(Interpolation::Constant)];
    let element = (shape, mode, prop::bool::weighted(0.1), prop::bool::weighted(0.1)).prop_map(
        |((class, rows, columns), mode, is_16_bit, second_stream)| {
            PackElement::new(class, rows, columns)
                .with_interpolation(mode)
                .with_16_bit(is_16_bit)
                .with_stream(second_stream.into())
        },
    );
    prop::collection::vec(element, 1..20)
}

struct Placed {
    element: PackElement,
    rows: Range<u32>,
    columns: Range<u32>,
}

fn meet(left: &Range<u32>, right: &Range<u32>) -> bool {
    left.start < right.end && right.start < left.end
}

/// The rule that `one` breaks by sharing a row with `other`. Each pair is asked both ways round.
fn broken_rule(one: &Placed, other: &Placed) -> Option<&'static str> {
    let (class, other_class) = (one.element.class, other.element.class);
    let must_follow =
        (class != Ordinary && other_class == Ordinary) || (class == SystemGenerated && other_class != SystemGenerated);
    let beside_array = other.rows.len() > 1;
    let rules = [
        ("overlap", meet(&one.columns, &other.columns)),
        ("mode", one.element.interpolation != other.element.interpolation),
        ("width", one.element.is_16_bit != other.element.is_16_bit),
        ("order", must_follow && one.columns.start < other.columns.start),
        ("array", beside_array && matches!(class, SystemValue | SystemGenerated)),
        ("factor", beside_array && class == TessFactor && other.rows.clone().any(|row| !one.rows.contains(&row))),
    ];
    rules.into_iter().find(|rule| rule.1).map(|rule| rule.0)
}

fn assert_legal(elements: &[PackElement], placements: &[Placement], mode: PackMode) {
    assert_eq!(elements.len(), placements.len());
    let place = |(&element, at): (&PackElement, &Placement)| Placed {
        element,
        rows: at.row..at.row + element.rows,
        columns: at.column..at.column + element.columns,
    };
    let placed: Vec<_> = elements.iter().zip(placements).map(place).collect();
    for (id, one) in placed.iter().enumerate() {
        assert!(one.rows.end <= 32 && one.columns.end <= 4, "{mode:?}: {id} is outside the grid");
        let mut distance_rows = BTreeSet::new();
        for (other_id, other) in placed.iter().enumerate().filter(|it| it.1.element.stream == one.element.stream) {
            if id != other_id && meet(&one.rows, &other.rows) {
                assert_eq!(broken_rule(one, other), None, "{mode:?}: {id} and {other_id}");
            }
            if other.element.class == ClipCull {
                distance_rows.extend(other.rows.clone());
            }
        }
        assert!(mode == PackMode::Stacked || distance_rows.len() <= 2, "{mode:?}: distances take {distance_rows:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_successful_packing_breaks_no_rule(elements in elements()) {
        for mode in [PackMode::Stacked, PackMode::Indexed, PackMode::PrefixStable, PackMode::Optimized] {
            match pack(&elements, mode) {
                Ok(placements) => assert_legal(&elements, &placements, mode),
                Err(error) => prop_assert!(error.element < elements.len()),
            }
        }
    }

    #[test]
    fn appending_moves_no_prefix_stable_element(elements in elements()) {
        let mut before = Vec::new();
        for count in 1..=elements.len() {
            let Ok(after) = pack(&elements[..count], PackMode::PrefixStable) else { break };
            prop_assert_eq!(&after[..count - 1], &before[..]);
            before = after;
        }
    }
}
