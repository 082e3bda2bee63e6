use super::PackClass::{ClipCull, Ordinary, SystemGenerated, SystemValue, TessFactor};
use super::PackErrorKind::*;
use super::PackMode::{Indexed, Optimized, PrefixStable, Stacked};
use super::*;

fn data(rows: u32, columns: u32) -> PackElement {
    PackElement::new(Ordinary, rows, columns)
}

fn clip(rows: u32, columns: u32) -> PackElement {
    PackElement::new(ClipCull, rows, columns)
}

fn constant(element: PackElement) -> PackElement {
    element.with_interpolation(Interpolation::Constant)
}

fn places(elements: &[PackElement], mode: PackMode) -> Vec<(u32, u32)> {
    pack(elements, mode).unwrap().iter().map(|at| (at.row, at.column)).collect()
}

fn failure(elements: &[PackElement], mode: PackMode) -> (PackErrorKind, usize) {
    let error = pack(elements, mode).unwrap_err();
    (error.kind, error.element)
}

#[test]
fn classes_and_modes_share_rows_as_in_dxc() {
    let (position, generated) = (PackElement::new(SystemValue, 1, 4), PackElement::new(SystemGenerated, 1, 1));
    let list = [data(1, 2), position, data(1, 3), constant(data(1, 1)), data(1, 2), constant(generated), clip(1, 1)];
    assert_eq!(places(&list, PrefixStable), [(0, 0), (1, 0), (2, 0), (3, 0), (0, 2), (3, 1), (4, 0)]);
    assert_eq!(places(&list, Optimized), [(3, 0), (0, 0), (2, 0), (1, 0), (3, 2), (1, 1), (2, 3)]);
}

#[test]
fn factor_arrays_take_the_last_column() {
    let list = [PackElement::new(TessFactor, 3, 1), PackElement::new(TessFactor, 1, 1), data(1, 3)];
    for mode in [PrefixStable, Optimized] {
        assert_eq!(places(&list, mode), [(0, 3), (3, 0), (0, 0)]);
    }
    assert_eq!(places(&[list[0], data(4, 1), data(2, 1)], PrefixStable), [(0, 3), (3, 0), (0, 0)]);
}

#[test]
fn widths_keep_to_their_own_rows() {
    let list = [data(1, 1), data(2, 2), data(1, 1).with_16_bit(true), data(1, 3)];
    assert_eq!(places(&list, PrefixStable), [(0, 0), (0, 1), (2, 0), (3, 0)]);
    assert_eq!(places(&list, Optimized), [(0, 2), (0, 0), (3, 0), (2, 0)]);
}

#[test]
fn sorting_fits_distances_that_first_fit_cannot() {
    let list = [clip(1, 2), clip(1, 1), clip(1, 2), clip(1, 3)];
    assert_eq!(failure(&list, PrefixStable), (ClipCullOverflow, 3));
    assert_eq!(places(&list, Optimized), [(1, 0), (0, 3), (1, 2), (0, 0)]);
}

#[test]
fn a_distance_array_may_lie_on_an_unclaimed_row_if_no_harm_comes_of_it() {
    let list = [clip(1, 1), data(1, 1), clip(2, 1)];
    assert_eq!(places(&list, PrefixStable), [(0, 0), (1, 0), (0, 1)]);
    assert_eq!(pack_like_clang(&list, PrefixStable), Err(PackError::new(ClipCullNotAdjacent, 2)));
    let overlapping = [clip(1, 1), data(1, 1), clip(2, 1), data(1, 1)];
    assert_eq!(failure(&overlapping, PrefixStable), (ClipCullNotAdjacent, 2));
    let on_three_rows = [clip(1, 3), data(1, 1), clip(2, 1), clip(1, 1)];
    assert_eq!(failure(&on_three_rows, PrefixStable), (ClipCullNotAdjacent, 2));
}

#[test]
fn a_distance_array_cannot_join_rows_that_are_apart() {
    assert_eq!(failure(&[clip(1, 3), data(1, 4), clip(1, 3), clip(2, 1)], PrefixStable), (ClipCullNotAdjacent, 3));
}

#[test]
fn only_clang_puts_a_distance_left_of_ordinary_data() {
    let list = [data(3, 2), data(2, 2), data(2, 2), clip(1, 1)];
    assert_eq!(places(&list, Optimized)[3], (4, 0));
    assert_eq!(pack_like_clang(&list, Optimized).unwrap()[3], Placement::new(3, 0));
}

#[test]
fn stacked_and_indexed_elements_share_nothing() {
    assert_eq!(places(&[data(1, 1), data(3, 2), data(1, 1)], Stacked), [(0, 0), (1, 0), (4, 0)]);
    let target = |index| data(1, 2).with_semantic_index(index);
    assert_eq!(places(&[target(7), target(2)], Indexed), [(7, 0), (2, 0)]);
    assert_eq!(failure(&[target(1), target(1)], Indexed), (SignatureOverflow, 1));
    for index in [8, u32::MAX] {
        assert_eq!(failure(&[target(0), target(index)], Indexed), (SemanticIndexOutOfRange, 1));
    }
}

#[test]
fn each_stream_has_its_own_grid() {
    for mode in [PrefixStable, Optimized] {
        assert_eq!(places(&[data(32, 4), clip(2, 4).with_stream(1), clip(2, 4).with_stream(3)], mode), [(0, 0); 3]);
        assert_eq!(failure(&[data(1, 1), data(1, 1).with_stream(4)], mode), (InvalidGeometryStream, 1));
    }
    assert_eq!(failure(&[data(1, 1).with_stream(1)], Stacked), (InvalidGeometryStream, 0));
}

#[test]
fn what_has_no_room_is_named() {
    for mode in [Stacked, PrefixStable, Optimized] {
        assert_eq!(failure(&[data(32, 4), data(1, 1)], mode), (SignatureOverflow, 1));
        assert_eq!(failure(&[data(31, 4), clip(2, 1)], mode), (SignatureOverflow, 1));
        for (rows, columns) in [(u32::MAX, 1), (1, u32::MAX), (0, 1), (1, 0)] {
            assert_eq!(failure(&[data(1, 1), data(rows, columns)], mode), (SignatureOverflow, 1));
        }
    }
}
