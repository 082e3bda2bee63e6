//! Sets of permutations against plain enumeration.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn axis(name: &str, count: u32) -> Axis {
    Axis::new(name.into(), (0..count).map(|value| Some(value.to_string())).collect())
}

/// Each row is a number, whose digits in base 3 leave a macro undefined or give it 1 or 2.
fn list(names: &[&str], rows: &[u32]) -> Option<Arc<List>> {
    let mut list = ListBuilder::default();
    for row in rows {
        let value = |digit| [None, Some("1"), Some("2")][(row / 3u32.pow(digit) % 3) as usize];
        let items: Vec<_> = (0..).zip(names).map(|(digit, name)| list.item(name, value(digit))).collect();
        list.add(None, &items).unwrap();
    }
    list.finish()
}

fn space(rows: &[u32]) -> Space {
    Space::new(vec![axis("A", 2), axis("B", 3), axis("C", 2), axis("D", 4)], list(&["X", "Y", "Z"], rows)).unwrap()
}

fn size(space: &Space) -> u64 {
    space.combinations() * u64::from(space.row_count())
}

/// None, for a space with no list, as often as some.
fn rows() -> impl Strategy<Value = Vec<u32>> {
    prop_oneof![Just(Vec::new()), prop::collection::vec(0..27u32, 1..8)]
}

/// Each is a cube, and a bit for each of its rows.
fn regions() -> impl Strategy<Value = Vec<(Cube, u8)>> {
    prop::collection::vec(
        (0..48u64, 0..16u64, any::<u8>()).prop_map(|(index, fixed, rows)| (Cube { index, fixed }, rows)),
        0..4,
    )
}

fn in_space(space: &Space, regions: &[(Cube, u8)]) -> Vec<Region> {
    let rows = |bits: u8| space.list().map(|list| (0..list.len()).filter(|row| bits >> row & 1 == 1).collect());
    regions.iter().map(|&(cube, bits)| Region { cube, rows: rows(bits) }).collect()
}

/// A condition as a `where` expression.
fn as_constraint(condition: &str) -> String {
    let clause = |text: &str| {
        let text = text.trim_matches(['(', ')']);
        match (text.split_once(" in {"), text.split_once(" is ")) {
            (Some((axis, values)), _) => {
                let values = values.trim_end_matches('}').split(", ").map(|value| value.replace("undefined", "0"));
                format!("({})", values.map(|value| format!("{axis}=={value}")).collect::<Vec<_>>().join("||"))
            }
            (_, Some((axis, state))) => format!("{}defined({axis})", if state == "defined" { "" } else { "!" }),
            _ => text.replace('=', "=="),
        }
    };
    let term = |term: &str| term.split(" and ").map(clause).collect::<Vec<_>>().join("&&");
    condition.split(" or ").map(term).collect::<Vec<_>>().join("||")
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn sets_count_and_conditions_say_exactly_their_members(rows in rows(), members in regions(), excluded in regions()) {
        let space = space(&rows);
        let (mut sets, members, excluded) = (Sets::new(&space), in_space(&space, &members), in_space(&space, &excluded));
        let (set, excluded_set) = (sets.of_regions(&members), sets.of_regions(&excluded));
        let allowed = sets.without(Set::ALL, excluded_set);
        let set = sets.and(set, allowed);
        let holds = |regions: &[Region], index| regions.iter().any(|region| space.holds(region, index));
        let listed: Vec<u64> = (0..size(&space)).filter(|&index| holds(&members, index) && !holds(&excluded, index)).collect();
        prop_assert_eq!(sets.count(set), listed.len() as u64);
        let mut ranked: Vec<u64> = (0..listed.len() as u64).map(|rank| sets.nth(set, rank)).collect();
        prop_assert_eq!(&ranked, &sets.members(set));
        ranked.sort_unstable();
        prop_assert_eq!(&ranked, &listed);
        let condition = describe(set, allowed, &Suspects::default(), &mut sets);
        if condition.is_empty() {
            prop_assert!(set == allowed || set == Set::NONE);
        } else if !condition.ends_with("other cases") {
            let described = constraint(&as_constraint(&condition), &space, &[], &mut sets).unwrap();
            prop_assert_eq!(sets.and(described, allowed), set, "{}", condition);
        }
    }

    #[test]
    fn overlaps_are_the_pairs_with_a_common_member(rows in rows(), sides in [prop::collection::vec(regions(), 0..6), prop::collection::vec(regions(), 0..6)]) {
        let space = space(&rows);
        let mut sets = Sets::new(&space);
        let [firsts, seconds] = sides.map(|side| Vec::from_iter(side.iter().map(|regions| sets.of_regions(&in_space(&space, regions))).enumerate()));
        let pairs = firsts.iter().flat_map(|first| seconds.iter().map(move |second| (first, second)));
        let common = pairs.map(|(first, second)| (first.0, second.0, sets.and(first.1, second.1)));
        let expected: Vec<_> = common.filter(|pair| pair.2 != Set::NONE).collect();
        prop_assert_eq!(sets.overlaps(&firsts, &seconds), expected);
    }

    #[test]
    fn a_table_gives_each_member_its_groups_value(rows in rows(), axes in prop::collection::vec(0..7usize, 0..8), excluded in regions()) {
        let space = space(&rows);
        let mut groups = vec![Region::default()];
        for axis in axes.into_iter().filter(|&axis| axis < space.axes().len()) {
            let split = groups.remove(groups.len() / 2);
            groups.extend(space.split(&split, axis).into_iter().map(|(_, part)| part));
        }
        let (mut sets, excluded) = (Sets::new(&space), in_space(&space, &excluded));
        let excluded_set = sets.of_regions(&excluded);
        let allowed = sets.without(Set::ALL, excluded_set);
        let table = Table::new(&sets, allowed, groups.iter().zip(0..), 0, usize::MAX).unwrap();
        for index in 0..size(&space) {
            let group = groups.iter().position(|group| space.holds(group, index)).map(|group| group as u32);
            let is_excluded = excluded.iter().any(|region| space.holds(region, index));
            prop_assert_eq!(table.get(&space, index), if is_excluded { None } else { group });
        }
    }

    #[test]
    fn a_join_holds_the_pairs_that_agree(rows in rows(), other_rows in rows(), members in regions()) {
        let first = space(&rows);
        let second = Space::new(vec![axis("A", 2), axis("X", 3)], list(&["B", "Y", "W"], &other_rows)).unwrap();
        let text = |space: &Space, index, name| space.axis_named(name).map(|axis| space.axes()[axis].values[space.value(index, axis)].clone());
        let agree = |a, b| ["A", "B", "X", "Y"].iter().all(|name| text(&first, a, name).zip(text(&second, b, name)).is_none_or(|(a, b)| a == b));
        let members = in_space(&first, &members);
        let pairs = (0..size(&first)).flat_map(|a| (0..size(&second)).map(move |b| (a, b))).filter(|&(a, b)| agree(a, b));
        let expected: Vec<_> = pairs.filter(|&(a, _)| members.iter().any(|region| first.holds(region, a))).collect();
        let mut found = Vec::new();
        if let Ok(joined) = first.join(&second) {
            let (mut own, mut sets) = (Sets::new(&first), Sets::new(&joined));
            let set = own.of_regions(&members);
            let set = Import::new(&first, &joined).carry(&own, set, &mut sets);
            found.extend(sets.members(set).into_iter().map(|index| (first.translate(&joined, index), second.translate(&joined, index))));
        }
        found.sort_unstable();
        prop_assert_eq!(found, expected);
    }
}
