//! Shaders for a running program: asked for, replaced after edits, recorded and shipped.

use std::sync::Arc;
use std::time::{Duration, Instant};

use kiln_engine::{Answer, ArchiveError, Error, OnDemand, Pack, Request, Which};

use super::{bytecode, settings};
use crate::support::Scratch;

const MANIFEST: &str = "pack = 'zstd'\nforce-include = ['first.hlsli']\n\
                        [[shader]]\nfile = '*.hlsl'\nprofile = 'ps_6_0'\naxes = { A = [0, 1], B = [0, 1] }\n";

fn project() -> Option<Scratch> {
    Scratch::with_dxc(&[
        ("kiln.toml", MANIFEST),
        ("first.hlsli", ""),
        (
            "a.hlsl",
            "#if A\n#include \"parts/tint.hlsli\"\n#else\n#define TINT 0\n#endif\nfloat4 main() : SV_Target { return TINT; }",
        ),
        ("parts/tint.hlsli", "#define TINT (1 + B)\n"),
    ])
}

const PLAIN: &[(&str, &str)] = &[("A", "0")];
const TINTED: &[(&str, &str)] = &[("A", "1"), ("B", "1")];

fn next_replaced(shaders: &OnDemand) -> (Arc<Request>, Answer) {
    let start = Instant::now();
    loop {
        if let Some(replaced) = shaders.next_replaced() {
            return replaced;
        }
        assert!(start.elapsed() < Duration::from_secs(60), "nothing was replaced");
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[test]
fn an_edit_replaces_just_the_answers_that_it_changes() {
    let Some(project) = project() else { return };
    let shaders = OnDemand::open(&project.root, settings(&project)).unwrap();
    let get = |defines| shaders.get(&Which::new("a", defines)).unwrap();
    let (plain, tinted) = (get(PLAIN), get(TINTED));
    project.edit("parts/tint.hlsli", "\n", " // a comment\n");
    shaders.refresh();
    assert_eq!((get(TINTED).summary.compiled, bytecode(&get(TINTED))), (0, bytecode(&tinted)));
    assert!(shaders.next_replaced().is_none());

    // The folder goes and comes back, as it may in a checkout.
    std::fs::remove_dir_all(project.root.join("parts")).unwrap();
    assert!(next_replaced(&shaders).1.unwrap().binary.is_none());
    for value in [5, 6] {
        project.write("parts/tint.hlsli", format!("#define TINT {value}"));
        let wanted = project.reference("a.hlsl -T ps_6_0 -D A=1");
        while {
            let (request, answer) = next_replaced(&shaders);
            assert_eq!(request.defines[0], ("A".into(), "1".into()));
            answer.unwrap().binary.as_ref().is_none_or(|binary| binary.bytecode() != wanted)
        } {}
    }
    assert!(Arc::ptr_eq(&get(PLAIN), &plain), "it was not even analyzed again");
}

#[test]
fn the_manifest_and_its_patterns_are_followed() {
    let Some(project) = project() else { return };
    let shaders = OnDemand::open(&project.root, settings(&project)).unwrap();
    let other = Which::new("b", &[]);
    assert!(matches!(*shaders.get(&other).unwrap_err(), Error::Request(_)));
    project.write("b.hlsl", "float4 main() : SV_Target { return 9; }");
    while next_replaced(&shaders).1.unwrap().binary.is_none() {}
    project.write("kiln.toml", "[[shader");
    assert!(matches!(*next_replaced(&shaders).1.unwrap_err(), Error::Configuration(_)));
    project.write("kiln.toml", MANIFEST);
    shaders.refresh();
    assert!(shaders.get(&other).unwrap().binary.is_some());
}

#[test]
fn a_broken_edit_keeps_the_last_good_binary_only_on_request() {
    for keeps_stale in [false, true] {
        let Some(project) = project() else { return };
        let mut settings = settings(&project);
        settings.keep_stale = keeps_stale;
        let memory = settings.memory_files.clone();
        let shaders = OnDemand::open(&project.root, settings).unwrap();
        let get = || shaders.get(&Which::new("a", TINTED)).unwrap();
        let good = bytecode(&get());
        memory.set("parts/tint.hlsli", "#define TINT oops");
        let broken = get();
        assert!(broken.summary.diagnostics[0].message.contains("oops"));
        assert_eq!((broken.is_stale, broken.binary.is_some()), (keeps_stale, keeps_stale));
        assert!(!keeps_stale || bytecode(&broken) == good);
        memory.remove("parts/tint.hlsli");
        assert!(!get().is_stale && bytecode(&get()) == good);
    }
}

#[test]
fn requests_with_one_slice_share_one_compile() {
    let Some(project) = project() else { return };
    let mut settings = settings(&project);
    settings.threads = 4;
    let shaders = OnDemand::open(&project.root, settings).unwrap();
    let defines = ["W", "X", "Y", "Z"].map(|name| [("A", "0"), (name, "1")]);
    for defines in &defines {
        shaders.poll(&Which::new("a", defines), Duration::ZERO);
    }
    let answers = defines.map(|defines| shaders.get(&Which::new("a", &defines)).unwrap());
    assert_eq!(answers.iter().map(|answer| answer.summary.compiled).sum::<u64>(), 1);
    assert!(answers.iter().all(|it| Arc::ptr_eq(it.binary.as_ref().unwrap(), answers[0].binary.as_ref().unwrap())));
}

#[test]
#[cfg(target_os = "linux")]
fn a_compile_that_hangs_holds_up_nothing_and_ends_when_it_is_cancelled_or_overtaken() {
    let Some(mut project) = project() else { return };
    let mark = project.root.join("hangs");
    project.wrap_dxc(
        "dxc",
        &format!("if grep -qs 777 slice.hlsl; then echo $$ >>'{}'; exec sleep 600; fi", mark.display()),
    );
    project.compiler = Some(project.root.join("dxc"));
    let mut settings = settings(&project);
    settings.threads = 1;
    let memory = settings.memory_files.clone();
    let shaders = OnDemand::open(&project.root, settings).unwrap();
    let tinted = Which::new("a", TINTED);
    let hang = || {
        let _ = std::fs::remove_file(&mark);
        memory.set("parts/tint.hlsli", "#define TINT 777");
        assert!(shaders.poll(&tinted, Duration::ZERO).is_none());
        crate::support::wait_until("it hangs", || mark.metadata().is_ok_and(|it| it.len() > 0));
        let process = format!("/proc/{}", project.text("hangs").trim());
        move || crate::support::wait_until("it has ended", || !std::path::Path::new(&process).exists())
    };
    let has_ended = hang();
    assert!(shaders.get(&Which::new("a", PLAIN)).unwrap().binary.is_some());
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| shaders.get(&tinted));
        memory.set("parts/tint.hlsli", "#define TINT 1");
        assert!(waiting.join().unwrap().unwrap().binary.is_some());
    });
    has_ended();

    let has_ended = hang();
    shaders.cancel(&tinted);
    has_ended();
    let has_ended = hang();
    drop(shaders);
    has_ended();
}

#[test]
fn what_was_asked_for_is_shipped_and_a_pack_answers_the_same_requests() {
    let manifest = "pack = true\n[[target]]\nname = 'dx'\n[[config]]\nname = 'debug'\n[[shader]]\nname = 'my lit'\nfile = 'a.hlsl'\n\
                    profile = 'ps_6_0'\naxes = { N = ['1 + 1', 3, 4], M = [0, 1] }\npermutations = [{}, { FOG = 1 }, { FOG = 2 }]";
    let source = "float4 main() : SV_Target {\n#ifdef FOG\nreturn 10 * FOG + M;\n#endif\nreturn N; }";
    let Some(project) = Scratch::with_dxc(&[("kiln.toml", manifest), ("a.hlsl", source)]) else { return };
    project.summary("build --out-dir everything");
    project.write("used.txt", crate::support::utf16("# by hand\r\n\"my lit\" N=4 FOG=2 M=0", u16::to_le_bytes));
    let requests: [&[(&str, &str)]; 2] = [&[("N", "1 + 1"), ("UNREAD", "1")], &[("FOG", "1"), ("M", "1"), ("N", "3")]];
    let answers = |shaders: OnDemand| {
        requests.map(|defines| {
            let mut which = Which::new("my lit", defines);
            which.target = Some("dx/debug");
            let binary = shaders.get(&which).unwrap().binary.clone().unwrap();
            (binary.bytecode().to_vec(), binary.reflection().unwrap().clone())
        })
    };
    let [first, second] = [0, 1].map(|_| {
        let shaders = OnDemand::open(&project.root, settings(&project)).unwrap();
        shaders.record_to(project.root.join("used.txt")).unwrap();
        answers(shaders)
    });
    assert_eq!(project.text("used.txt").lines().count(), 4);
    assert_eq!(project.text(".kiln/asked.txt").lines().count(), 2);

    assert_eq!(project.summary("build --used used.txt")["permutations"], 3);
    assert_eq!(project.archive("dx/debug/my lit").binaries().len(), 3);
    let packed = || OnDemand::from_pack(Pack::open(project.root.join("build/dx/debug/shaders.kilnpack")).unwrap());
    assert!(first == second && answers(packed()) == first);
    let refusal = |defines| packed().get(&Which::new("my lit", defines)).unwrap_err();
    assert!(matches!(*refusal(&[("N", "4")]), Error::Archive(ArchiveError::NotBuilt)));
    assert!(refusal(&[("FOG", "1"), ("N", "3")]).to_string().contains("give the axis `M`"));
}

#[test]
fn a_cache_that_is_written_all_day_stays_within_its_limit() {
    let Some(project) = project() else { return };
    let mut settings = settings(&project);
    settings.cache_limit = Some(200_000);
    let memory = settings.memory_files.clone();
    let shaders = OnDemand::open(&project.root, settings).unwrap();
    for edit in 0..100 {
        memory.set("parts/tint.hlsli", format!("#define TINT {edit}"));
        assert!(shaders.get(&Which::new("a", TINTED)).unwrap().binary.is_some());
    }
    drop(shaders);
    let stats = project.summary("cache stats");
    assert!(stats["bytes"].as_u64() <= Some(200_000) && stats["compiles"].as_u64() > Some(5), "{stats}");
    let mistyped =
        crate::support::Ran::of(project.command(crate::support::KILN).arg("check").env("KILN_CACHE_LIMIT", "big"));
    mistyped.succeeds().says("`big`, which is no size");
    project.summary("build --cache-limit 0");
    assert!(project.summary("cache stats")["compiles"].as_u64() >= stats["compiles"].as_u64());
    project.edit("parts/tint.hlsli", "1 +", "2 +");
    project.summary("build --cache-limit 100kB");
    assert!(project.summary("cache stats")["bytes"].as_u64() <= Some(100_000));
}

#[test]
fn a_new_file_is_found_in_another_letter_case() {
    let Some(project) = project() else { return };
    project.edit("a.hlsl", "parts/tint.hlsli", "Late.hlsli");
    let shaders = OnDemand::open(&project.root, settings(&project)).unwrap();
    assert!(shaders.get(&Which::new("a", PLAIN)).unwrap().binary.is_some());
    project.write("late.hlsli", "#define TINT 2");
    assert!(shaders.get(&Which::new("a", TINTED)).unwrap().binary.is_some());
}
