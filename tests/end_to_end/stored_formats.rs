//! Archives and packs of every format open in Rust and in today's C reader.

use kiln_engine::{Archive, Pack};

use crate::loading::{permutations, run_c, run_c_with};
use crate::support::{Scratch, has_zstd_header, workspace};

fn fixture(name: &str) -> Option<Scratch> {
    let project = Scratch::with_dxc(&[])?;
    project.copy_from(&workspace().join("tests/fixtures").join(name));
    Some(project)
}

/// The initializer of a key for each permutation of the shader `fog` that has a binary, and its values' indices.
fn keys(archive: &Archive) -> (String, Vec<Vec<usize>>) {
    let mut built = permutations(archive.axes());
    built.retain(|key| archive.get(key).is_ok());
    let mut text = String::new();
    for key in &built {
        text += "{";
        for (axis, &value) in archive.axes().iter().zip(key) {
            text += &format!("kiln_fog_{}_{},", axis.name, axis.values[value].as_deref().unwrap_or("undefined"));
        }
        text += "},";
    }
    (text, built)
}

#[test]
fn the_third_archive_and_the_second_pack_open_in_rust() {
    let folder = workspace().join("tests/fixtures");
    let wanted = std::fs::read(folder.join("archive-3/2.dxil")).unwrap();
    let defines = [("FOG", "1"), ("Q", "2")];
    assert!(Archive::open(folder.join("archive-3/fog.kiln")).unwrap().find(&defines).unwrap() == wanted);
    let wanted = std::fs::read(folder.join("pack-2/7.dxil")).unwrap();
    assert!(
        Pack::open(folder.join("pack-2/shaders.kilnpack")).unwrap().find("fog", &[("STEPS", "7")]).unwrap() == wanted
    );
}

#[test]
#[cfg_attr(windows, ignore = "needs cc")]
fn c_reads_every_binary_of_each_stored_archive() {
    for (name, path) in [("0.1.0", "archives/fog.kiln"), ("archive-2", "fog.kiln"), ("archive-3", "fog.kiln")] {
        let Some(project) = fixture(name) else { return };
        // One fixture has a broken permutation, and its header is written all the same.
        project.kiln("build");
        let archive = Archive::from_bytes(project.read(path)).unwrap();
        let (keys, built) = keys(&archive);
        let source = format!(
            r#"#include "build/fog.h"
            int main(void) {{
                const kiln_fog_key keys[] = {{{keys}}};
                size_t at, size = load("{path}");
                FILE *out = fopen("loaded.bin", "wb");
                for (at = 0; at < sizeof keys / sizeof *keys; ++at) {{
                    const KilnBinary binary = kiln_fog_find(bytes, size, keys[at]);
                    assert(binary.status == KILN_OK && kilnReflectionIndex(bytes, binary) >= 0);
                    fwrite(binary.data, 1, binary.size, out);
                }}
                return fclose(out);
            }}
            "#
        );
        let expected: Vec<u8> = built.iter().flat_map(|key| archive.get(key).unwrap()).copied().collect();
        assert!(!run_c(&project, &source) || project.read("loaded.bin") == expected, "{name}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs cc")]
fn c_reads_every_binary_of_each_stored_pack() {
    for name in ["pack-1", "pack-2"] {
        let (true, Some(project)) = (has_zstd_header(), fixture(name)) else { return };
        project.summary("build");
        let pack = Pack::from_bytes(project.read("shaders.kilnpack")).unwrap();
        let index = pack.index("fog").unwrap();
        let (keys, built) = keys(index);
        let source = format!(
            r#"#include <zstd.h>
            #include "build/shaders.kilnpack.h"
            #include "build/fog.h"
            static size_t decompress(void *context, void *to, size_t capacity, const void *from, size_t size,
                                     const void *dictionary, size_t dictionarySize) {{
                return ZSTD_decompress_usingDict((ZSTD_DCtx *)context, to, capacity, from, size, dictionary, dictionarySize);
            }}
            int main(void) {{
                static char code[1 << 16];
                const kiln_fog_key keys[] = {{{keys}}};
                size_t at, size = load("shaders.kilnpack");
                const KilnBinary index = kilnPackShader(bytes, size, "fog");
                FILE *out = fopen("loaded.bin", "wb");
                for (at = 0; at < sizeof keys / sizeof *keys; ++at) {{
                    const KilnBinary found = kiln_fog_find(index.data, index.size, keys[at]);
                    const KilnPacked packed = kilnPackLocate(bytes, size, found);
                    assert(found.status == KILN_IN_PACK);
                    assert(kilnPackUnpack(packed, code, decompress, ZSTD_createDCtx()) == KILN_OK);
                    fwrite(code, 1, packed.size, out);
                }}
                return fclose(out);
            }}
            "#
        );
        let expected: Vec<u8> = built.iter().flat_map(|key| pack.unpack(index.get(key).unwrap()).unwrap()).collect();
        assert!(!run_c_with(&project, &source, "-lzstd") || project.read("loaded.bin") == expected, "{name}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "the fixture holds what DXC for Linux made")]
fn a_stored_steps_archive_has_its_keywords_and_its_record_gives_back_its_outputs() {
    let (Some(library), Some(mut project)) = (crate::support::installed_dxc_library(), fixture("steps-1")) else {
        return;
    };
    project.compiler = Some(library);
    let stored = project.read("outputs/dx/fog.marked.kiln");
    let archive = Archive::from_bytes(stored.clone()).unwrap();
    assert!(archive.step() == Some("marked") && archive.find(&[("FOG_EXP", "1")]).unwrap().ends_with(b"marked"));
    // The step's program is not there, so its outputs can only be kept.
    project.summary("build --target other --out-dir outputs");
    assert!(project.read("outputs/dx/fog.marked.kiln") == stored);
}
