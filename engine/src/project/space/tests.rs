//! Sets of permutations against plain enumeration.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn space() -> Space {
    let axis =
        |name: &str, count: u32| Axis::new(name.into(), (0..count).map(|value| Some(value.to_string())).collect());
    Space::new(vec![axis("A", 2), axis("B", 3), axis("C", 2), axis("D", 4)]).unwrap()
}

fn cubes() -> impl Strategy<Value = Vec<Cube>> {
    prop::collection::vec((0..48u64, 0..16u64).prop_map(|(index, fixed)| Cube { index, fixed }), 0..4)
}

/// A condition as a `where` expression.
fn as_constraint(condition: &str) -> String {
    let clause = |text: &str| match text.split_once(" in {") {
        Some((axis, values)) => {
            let (opening, axis) = axis.split_at(axis.len() - 1);
            let (values, closing) = values.split_once('}').unwrap();
            format!(
                "{opening}({}){closing}",
                values.split(", ").map(|value| format!("{axis}=={value}")).collect::<Vec<_>>().join("||")
            )
        }
        None => text.replace('=', "=="),
    };
    condition
        .split(" or ")
        .map(|term| term.split(" and ").map(clause).collect::<Vec<_>>().join("&&"))
        .collect::<Vec<_>>()
        .join("||")
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn sets_count_and_conditions_say_exactly_their_members(mut members in cubes(), mut excluded in cubes()) {
        let (space, mut sets) = (space(), Sets::new(&space()));
        let (set, excluded_set) = (sets.of_cubes(&mut members), sets.of_cubes(&mut excluded));
        let allowed = sets.without(Set::ALL, excluded_set);
        let set = sets.and(set, allowed);
        let holds = |cubes: &[Cube], index| cubes.iter().any(|&cube| space.holds(cube, index));
        let listed: Vec<u64> = (0..48).filter(|&index| holds(&members, index) && !holds(&excluded, index)).collect();
        prop_assert_eq!(&(0..48).filter(|&index| sets.contains(set, index)).collect::<Vec<_>>(), &listed);
        prop_assert_eq!(sets.count(set), listed.len() as u64);
        let mut ranked: Vec<u64> = (0..listed.len() as u64).map(|rank| sets.nth(set, rank)).collect();
        ranked.sort_unstable();
        prop_assert_eq!(&ranked, &listed);
        let condition = describe(set, allowed, &mut sets);
        if condition.is_empty() {
            prop_assert!(set == allowed || set == Set::NONE);
        } else if !condition.ends_with("other cases") {
            let described = constraint(&as_constraint(&condition), &space, &[], &mut sets).unwrap();
            prop_assert_eq!(sets.and(described, allowed), set, "{}", condition);
        }
    }
}
