//! What an engine ships and reloads: packs, symbols, lookup by name, and stale binaries.

use kiln_engine::{Archive, ArchiveError, Pack};
use serde_json::json;

use crate::loading::{example, permutations, run_c, run_c_with};
use crate::support::{Scratch, has_zstd_header, manifest};

const SOURCE: &str = "float dead() { return 7; }\nfloat4 main() : SV_Target { return LIGHTS; }\n";

fn project(top: &str, rest: &str) -> Option<Scratch> {
    let text =
        format!("{top}\n{}", manifest("ps_6_0", &format!("axes = {{ LIGHTS = [1, 4], UNREAD = [0, 1] }}\n{rest}")));
    Scratch::with_dxc(&[("kiln.toml", &text), ("a.hlsl", SOURCE)])
}

#[test]
#[cfg_attr(windows, ignore = "needs cc")]
fn c_and_rust_load_the_whole_example_from_a_small_pack() {
    let (true, Some(project)) = (has_zstd_header(), example()) else { return };
    project.write("kiln.toml", format!("pack = 'zstd'\n{}", project.text("kiln.toml")));
    project.summary("build");
    let pack = Pack::open(project.root.join("build/shaders.kilnpack")).unwrap();
    let (mut calls, mut expected, mut archives_size) = (String::new(), Vec::<u8>::new(), 0);
    for shader in pack.shaders() {
        let bytes = project.read(&format!("build/{shader}.kiln"));
        archives_size += bytes.len();
        let archive = Archive::from_bytes(bytes).unwrap();
        for key in permutations(archive.axes()) {
            let values = archive.axes().iter().zip(&key);
            let defines: Vec<_> =
                values.filter_map(|(axis, &value)| Some((&*axis.name, axis.values[value].as_deref()?))).collect();
            assert!(pack.find(shader, &defines) == archive.get(&key).map(<[u8]>::to_vec), "{defines:?}");
            expected.extend(archive.get(&key).unwrap_or(b"excluded"));
            calls += &format!("{shader} {}", defines.len());
            calls.extend(defines.iter().map(|(name, value)| format!(" {name} {value}")));
            calls.push('\n');
        }
    }
    assert_eq!(pack.shaders().len(), 2);
    assert!(3 * project.read("build/shaders.kilnpack").len() <= archives_size);
    project.write("wanted.txt", calls);
    let source = r#"#include <zstd.h>
        #include "build/shaders.kilnpack.h"
        #include "build/pbr_ps.h"
        static size_t decompress(void *context, void *to, size_t capacity, const void *from, size_t size,
                                 const void *dictionary, size_t dictionarySize) {
            return ZSTD_decompress_usingDict((ZSTD_DCtx *)context, to, capacity, from, size, dictionary, dictionarySize);
        }
        int main(void) {
            static char shader[32], words[32][32], code[1 << 20];
            size_t size = load("build/shaders.kilnpack");
            FILE *wanted = fopen("wanted.txt", "r"), *out = fopen("loaded.bin", "wb");
            ZSTD_DCtx *context = ZSTD_createDCtx();
            int count, index;
            assert(kilnPackShader(bytes, size, "pbr").status == KILN_BAD_KEY);
            while (fscanf(wanted, "%31s %d", shader, &count) == 2) {
                KilnDefine defines[16];
                KilnBinary table = kilnPackShader(bytes, size, shader);
                KilnPacked packed;
                for (index = 0; index < count; ++index) {
                    assert(fscanf(wanted, "%31s %31s", words[2 * index], words[2 * index + 1]) == 2);
                    defines[index].name = words[2 * index];
                    defines[index].value = words[2 * index + 1];
                }
                packed = kilnPackLocate(bytes, size, kilnFind(table.data, table.size, defines, (size_t)count));
                if (packed.status == KILN_EXCLUDED) fputs("excluded", out);
                else assert(kilnPackUnpack(packed, code, decompress, context) == KILN_OK);
                fwrite(code, 1, packed.size, out);
            }
            return fclose(out);
        }
        "#;
    assert!(!run_c_with(&project, source, "-lzstd") || project.read("loaded.bin") == expected);
}

#[test]
fn a_pack_holds_each_binary_once_and_follows_its_archives() {
    let second = "[[shader]]\nname = 'post/b'\nfile = 'a.hlsl'\nprofile = 'ps_6_0'\npermutations = [{ LIGHTS = 4 }, { LIGHTS = 9 }]";
    let Some(project) = project("pack = true", second) else { return };
    project.summary("build");
    let bytes = project.read("build/shaders.kilnpack");
    let four = project.extract("--shader a -D LIGHTS=4");
    assert_eq!(bytes.windows(four.len()).filter(|window| *window == four).count(), 1);
    assert_eq!(Pack::from_bytes(bytes).unwrap().find("post/b", &[("LIGHTS", "4")]), Ok(four));
    assert_eq!(project.kiln("inspect build/shaders.kilnpack --json").json()["shaders"][1]["name"], "post/b");

    assert_eq!(project.summary("build")["changed"], json!([]));
    project.edit("kiln.toml", "LIGHTS = 9", "LIGHTS = 8");
    assert_eq!(
        project.summary("build")["changed"],
        json!(["post/b.h", "post/b.json", "post/b.kiln", "shaders.kilnpack"])
    );
    project.edit("kiln.toml", "pack = true", "");
    assert_eq!(project.summary("build")["changed"], json!(["shaders.kilnpack", "shaders.kilnpack.h"]));
    assert!(!project.root.join("build/shaders.kilnpack").exists());
}

#[test]
#[cfg_attr(windows, ignore = "needs cc")]
fn no_damage_leads_a_reader_outside_a_pack_or_past_its_limit() {
    let Some(project) = project("pack = 'zstd'", "") else { return };
    project.summary("build");
    let whole = project.read("build/shaders.kilnpack");
    for index in 0..whole.len() {
        let mut damaged = whole.clone();
        damaged[index] ^= 0x80;
        assert!(Pack::from_bytes(damaged).is_err() && Pack::from_bytes(whole[..index].to_vec()).is_err());
    }
    let source = r#"#include "build/shaders.kilnpack.h"
        static void look_up(const unsigned char *pack, size_t size) {
            const KilnDefine four = {"LIGHTS", "4"};
            const KilnBinary table = kilnPackShader(pack, size, "a"), found = kilnFind(table.data, table.size, &four, 1);
            const KilnPacked packed = kilnPackLocate(pack, size, found);
            (void)kilnIsStale(table.data, table.size, found);
            if (packed.status != KILN_OK) return;
            assert(packed.size <= KILN_LARGEST_BINARY && (const unsigned char *)packed.stored + packed.storedSize <= pack + size);
            assert((const unsigned char *)packed.dictionary + packed.dictionarySize <= pack + size);
        }
        int main(void) {
            const size_t size = load("build/shaders.kilnpack");
            size_t index;
            int bit;
            for (index = 1; index < 400; ++index) {
                unsigned char *copy = (unsigned char *)malloc(size), *cut = (unsigned char *)malloc(index);
                look_up((unsigned char *)memcpy(cut, bytes, index), index);
                for (bit = 0; bit < 8; ++bit) {
                    ((unsigned char *)memcpy(copy, bytes, size))[index] ^= (unsigned char)(1 << bit);
                    look_up(copy, size);
                }
                free(copy);
                free(cut);
            }
            return 0;
        }
        "#;
    run_c_with(&project, source, "-fsanitize=address,undefined -fno-sanitize-recover=all");
}

#[test]
#[cfg_attr(windows, ignore = "needs cc")]
fn c_finds_a_permutation_by_name_and_a_key_refuses_a_value() {
    let listed = "[[shader]]\nname = 'b'\nfile = 'a.hlsl'\nprofile = 'ps_6_0'\npermutations = [{ LIGHTS = 1 }, { LIGHTS = 4, X = 1 }]";
    let Some(project) = project("", listed) else { return };
    project.summary("build");
    let index = project.archive("a").index_of(&[("LIGHTS", "4")]).unwrap();
    let source = format!(
        r#"#include "build/a.h"
        #include "build/b.h"
        int main(void) {{
            size_t size = load("build/a.kiln");
            const KilnDefine defines[] = {{{{"LIGHTS", "4"}}, {{"X", "1"}}, {{"LIGHTS", "2"}}}};
            kiln_a_key key = {{kiln_a_LIGHTS_4, kiln_a_UNREAD_1}};
            const int one = 1, zero = 0;
            const KilnBinary four = kiln_a_find(bytes, size, key);
            assert(four.status == KILN_OK && kilnFind(bytes, size, defines, 1).data == four.data);
            assert(kilnReflectionIndex(bytes, four) == {index} && !kilnIsStale(bytes, size, four));
            assert(kilnFind(bytes, size, defines, 0).status == KILN_BAD_KEY);
            assert(kilnFind(bytes, size, defines, 2).status == KILN_BAD_KEY);
            assert(kilnFind(bytes, size, defines + 2, 1).status == KILN_BAD_KEY);
            memcpy(&key.axis_UNREAD, &zero, sizeof zero);
            assert(kiln_a_find(bytes, size, key).data == four.data);
            memcpy(&key.axis_LIGHTS, &one, sizeof one);
            assert(kiln_a_find(bytes, size, key).status == KILN_BAD_KEY);

            size = load("build/b.kiln");
            assert(kilnFind(bytes, size, defines, 2).status == KILN_OK);
            assert(kilnFind(bytes, size, defines, 1).status == KILN_EXCLUDED);
            return 0;
        }}
        "#
    );
    run_c(&project, &source);
}

#[test]
fn a_failed_or_unselected_permutation_keeps_its_last_good_binary_on_request() {
    let Some(project) = project("", "") else { return };
    project.summary("build");
    let good = ["1", "4"].map(|lights| project.extract(&format!("-D LIGHTS={lights}")));
    let find = |lights| {
        let archive = project.archive("a");
        let index = archive.index_of(&[("LIGHTS", lights)])?;
        assert_eq!(project.binaries("a")[index]["stale"] == true, archive.is_stale(index));
        assert_eq!(project.binaries("a")[index]["entry"], "main");
        Ok((archive.find(&[("LIGHTS", lights)])?.to_vec(), archive.is_stale(index)))
    };
    // The error comes before any axis is read, so one group stands for both binaries.
    project.write("a.hlsl", format!("#error typing\n{SOURCE}"));
    for _ in 0..2 {
        assert_eq!(project.kiln("build --keep-stale --json").exits(1).json()["failed"], 4);
        assert_eq!([find("1"), find("4")], good.clone().map(|binary| Ok((binary, true))));
    }
    project.kiln("extract -D LIGHTS=4 -o x").exits(2).says("only a stale binary");

    project.write("a.hlsl", SOURCE.replace("LIGHTS", "2 * LIGHTS"));
    project.edit("kiln.toml", "[1, 4]", "[8, 4, 1]");
    project.summary("build --keep-stale --where LIGHTS==1");
    assert_eq!(
        (find("1").unwrap().1, find("4"), find("8")),
        (false, Ok((good[1].clone(), true)), Err(ArchiveError::NotBuilt))
    );
    #[cfg(unix)]
    run_c(
        &project,
        r#"#include "build/a.h"
        int main(void) {
            const size_t size = load("build/a.kiln");
            const KilnDefine one = {"LIGHTS", "1"}, four = {"LIGHTS", "4"};
            assert(kilnIsStale(bytes, size, kilnFind(bytes, size, &four, 1)));
            return kilnIsStale(bytes, size, kilnFind(bytes, size, &one, 1));
        }
        "#,
    );
    project.summary("build --where LIGHTS==1");
    assert_eq!(find("4"), Err(ArchiveError::NotBuilt));
}

#[test]
fn symbols_go_to_the_chosen_folder_and_are_named_in_the_json() {
    for (top, rest, folder, compiles) in [
        ("symbols = true", "", "build/PDB", 4),
        ("symbols = 'my symbols'", "", "my symbols", 4),
        ("symbols = 'pdbs'\nslice = true", "", "pdbs", 2),
        ("", "args = ['-Zs']", "build/PDB", 4),
        ("", "args = ['-Zi', '-Fd', 'debug\\a.pdb']", "build/debug", 4),
    ] {
        let Some(project) = project(top, rest) else { return };
        // Each permutation is then a group, and only slices make two of them alike.
        project.write("a.hlsl", SOURCE.replace('7', "UNREAD"));
        assert_eq!(project.summary("build")["compiled"], compiles, "{top}{rest}");
        for binary in project.binaries("a").as_array().unwrap() {
            assert_eq!(binary["pdb"], format!("{}.pdb", binary["shader_hash"].as_str().unwrap()));
            let pdb = format!("{folder}/{}", binary["pdb"].as_str().unwrap());
            let sources = project.kiln(&format!("inspect '{pdb}' --json")).succeeds().json()["sources"].to_string();
            assert!(sources.contains("main") && sources.contains("dead") == (compiles == 4), "{sources}");
        }
        assert_eq!(project.summary("build")["changed"], json!([]));
        project.edit("a.hlsl", "LIGHTS", "-LIGHTS");
        project.summary("build");
        assert_eq!(project.tree(folder).keys().filter(|name| name.ends_with(".pdb")).count(), 2);
    }
}
