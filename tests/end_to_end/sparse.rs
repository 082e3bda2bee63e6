//! Outputs follow the permutations that exist, and not the product of the axes.

use kiln_engine::ArchiveError;

use crate::loading::run_c;
use crate::support::{Scratch, manifest};

/// Returns the number of the first macro that is 1, testing the last macro first.
fn source(macros: usize) -> String {
    let branches: String =
        (0..macros).rev().map(|number| format!("#elif M{number}\nreturn {};\n", number % 3)).collect();
    format!("float main() : SV_Target {{\n#if 0\n{branches}#else\nreturn Q;\n#endif\n}}\n")
}

/// By the archive's flag, with which the JSON's version must agree.
fn is_sparse(project: &Scratch) -> bool {
    let is_sparse = project.read("build/a.kiln")[56] == 1;
    let json: serde_json::Value = serde_json::from_slice(&project.read("build/a.json")).unwrap();
    assert_eq!(json["version"], if is_sparse { 2 } else { 1 });
    is_sparse
}

/// The C header finds what Rust does for these keys, and stays inside an archive with any one byte changed.
fn compare_with_c(project: &Scratch, keys: &[Vec<usize>]) {
    let (archive, bytes) = (project.archive("a"), project.read("build/a.kiln"));
    let mut rows = String::new();
    for key in keys {
        let (status, offset) = match archive.get(key) {
            Ok(binary) => ("KILN_OK", bytes.windows(binary.len()).position(|window| window == binary).unwrap()),
            Err(ArchiveError::Excluded) => ("KILN_EXCLUDED", 0),
            Err(other) => panic!("{other}"),
        };
        let fields = archive.axes().iter().zip(key).map(|(axis, &value)| {
            format!("kiln_a_{}_{},", axis.name, axis.values[value].as_deref().unwrap_or("undefined"))
        });
        rows += &format!("{{{{{}}}, {status}, {offset}}},\n", fields.collect::<String>());
    }
    let program = format!(
        r#"#include "build/a.h"
        static const struct {{ kiln_a_key key; KilnStatus status; size_t offset; }} cases[] = {{{rows}}};
        int main(void) {{
            size_t at, index, size = load("build/a.kiln");
            for (index = 0; index < sizeof cases / sizeof *cases; ++index) {{
                KilnBinary found = kiln_a_find(bytes, size, cases[index].key);
                assert(found.status == cases[index].status);
                assert(found.status != KILN_OK || found.data == bytes + cases[index].offset);
            }}
            for (at = 0; at < size && at < 8000; ++at) {{
                bytes[at] ^= 0x81;
                for (index = 0; index < 4; ++index) {{
                    KilnBinary found = kiln_a_find(bytes, size, cases[index].key);
                    assert(!found.data || (const unsigned char *)found.data + found.size <= bytes + size);
                }}
                bytes[at] ^= 0x81;
            }}
            return 0;
        }}
        "#
    );
    run_c(project, &program);
}

#[test]
#[cfg_attr(windows, ignore = "needs cc")]
fn a_few_permutations_of_many_axes_take_little_room() {
    let axes: String = (0..26).map(|number| format!("M{number} = [0, 1], ")).collect();
    let pairs = (0..26).flat_map(|a| (0..a).map(move |b| format!("!(M{a} && M{b})")));
    let rest = format!("axes = {{ {axes} Q = [7] }}\nwhere = '{}'", pairs.collect::<Vec<_>>().join(" && "));
    let Some(project) = Scratch::with_dxc(&[("kiln.toml", &manifest("ps_6_0", &rest)), ("a.hlsl", &source(26))]) else {
        return;
    };
    assert_eq!(project.summary("build")["permutations"], 27);
    assert!(is_sparse(&project));
    assert!(project.tree("build").values().map(Vec::len).sum::<usize>() < 100_000);
    let with = |ones: &[usize]| (0..27).map(|axis| usize::from(ones.contains(&axis))).collect::<Vec<_>>();
    let archive = project.archive("a");
    for number in [0, 13, 25] {
        assert!(
            archive.get(&with(&[number])).unwrap() == project.reference(&format!("a.hlsl -T ps_6_0 -D M{number}=1"))
        );
    }
    compare_with_c(&project, &[with(&[]), with(&[0]), with(&[25]), with(&[3, 4]), with(&[13])]);

    // With few axes that matter, the same manifest gets a dense table.
    project.write("kiln.toml", manifest("ps_6_0", &format!("axes = {{ {axes} Q = [7] }}")));
    project.write("a.hlsl", source(3));
    project.summary("build");
    assert!(!is_sparse(&project));
    compare_with_c(&project, &[with(&[]), with(&[0]), with(&[25]), with(&[1, 2])]);
}

#[test]
#[cfg_attr(windows, ignore = "needs cc")]
fn rows_over_many_macros_are_found_from_c_and_rust() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut row = |number| {
        let defines =
            (0..90).filter(|_| random.u8(..30) == 0).map(|macro_| format!(" M{macro_}={}", macro_ % 5 + number % 2));
        format!("r{number}: ROW={number}{}\n", defines.collect::<String>())
    };
    let rows: String = (0..300).map(&mut row).collect();
    let text = manifest("ps_6_0", "permutations = 'rows.txt'\naxes = { Q = [7, 8] }");
    let Some(project) = Scratch::with_dxc(&[("kiln.toml", &text), ("a.hlsl", &source(90)), ("rows.txt", &rows)]) else {
        return;
    };
    project.summary("build");
    assert!(project.tree("build").values().map(Vec::len).sum::<usize>() < 500_000);
    let archive = project.archive("a");
    let mut keys = Vec::new();
    for (number, row) in rows.lines().enumerate() {
        let mut defines: Vec<_> = row.split(' ').filter_map(|word| word.split_once('=')).collect();
        defines.push(("Q", "8"));
        let returned =
            (0..90).rev().find(|m| defines.iter().any(|(name, value)| *name == format!("M{m}") && *value != "0"));
        let flags = returned.map_or("-D Q=8".into(), |m| format!("-D M{m}=1"));
        if number % 50 == 0 || (returned.is_none() && number < 50) {
            assert!(
                archive.find(&defines).unwrap() == project.reference(&format!("a.hlsl -T ps_6_0 {flags}")),
                "{row}"
            );
        }
        let value = |axis: &kiln_engine::Axis| {
            let given = defines.iter().find(|(name, _)| *name == axis.name).map(|(_, value)| *value);
            axis.values.iter().position(|value| value.as_deref() == given).unwrap()
        };
        keys.push(archive.axes().iter().map(value).collect());
    }
    keys.push(vec![1; archive.axes().len()]);
    compare_with_c(&project, &keys);
    let named = r#"#include "build/a.h"
        int main(void) {
            assert(kiln_a_row_r5().axis_ROW == kiln_a_ROW_5);
            return kiln_a_find(bytes, load("build/a.kiln"), kiln_a_row_r5()).status;
        }"#;
    run_c(&project, &format!("{named}\n"));
}
