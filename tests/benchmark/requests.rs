//! Times requests for one permutation. All but the first row are of a live session in this process.

use std::hint::black_box;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};
use std::{fs, thread};

use kiln_engine::{Archive, OnDemand, Project, Session, Settings, Which};
use tracing::Subscriber;
use tracing::span::Id;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::registry::LookupSpan;
use tracing_subscriber::util::SubscriberInitExt;

use crate::table::{beside, faster, row};
use crate::wine;
use crate::workload::{Workload, median, timed};

const EDITS: usize = 10_000;

/// The nanoseconds that this process has waited for compiles and probes.
static COMPILING: AtomicU64 = AtomicU64::new(0);

struct CompileTimer;

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for CompileTimer {
    fn on_enter(&self, id: &Id, context: Context<S>) {
        context
            .span(id)
            .filter(|span| ["compile", "probe"].contains(&span.name()))
            .inspect(|span| span.extensions_mut().insert(Instant::now()));
    }

    fn on_exit(&self, id: &Id, context: Context<S>) {
        if let Some(start) = context.span(id).and_then(|span| span.extensions_mut().remove::<Instant>()) {
            COMPILING.fetch_add(start.elapsed().as_nanos() as u64, Ordering::Relaxed);
        }
    }
}

fn settings(compiler: PathBuf) -> Settings {
    let mut settings = Settings::default();
    settings.compiler = Some(compiler);
    settings.worker = Some(env!("CARGO_BIN_EXE_kiln").into());
    settings
}

pub fn one_of_uber_16(project: &Workload) {
    let names: Vec<String> = (0..16).map(|axis| format!("FEATURE_{axis}")).collect();
    let defines: Vec<(&str, &str)> = names.iter().map(String::as_str).zip(["1", "0"].into_iter().cycle()).collect();
    let spelled = |sign: &str, between: &str| {
        Vec::from_iter(defines.iter().map(|(name, value)| format!("{name}{sign}{value}"))).join(between)
    };
    for command in ["check", "build"] {
        let by_defines = project.cold(&format!("{command} -D {}", spelled("=", " -D ")), 15);
        let by_condition = project.cold(&format!("{command} --where {}", spelled("==", "&&")), 15);
        beside("uber 16", &format!("cold `{command}` of one by `--where`"), by_condition, ("by `-D`", by_defines));
    }

    let archive = Archive::open(project.root.join("build/uber.kiln")).unwrap();
    let (shaders, which) =
        (OnDemand::open(&project.root, settings(project.tool("dxc"))).unwrap(), Which::new("uber", &defines));
    assert_eq!(shaders.get(&which).unwrap().binary.as_ref().unwrap().bytecode(), archive.find(&defines).unwrap());
    let each = |call: &dyn Fn()| median(9, |_| timed(|| (0..100_000).for_each(|_| call()))) / 100_000.0;
    let lookup = each(&|| drop(black_box(archive.find(black_box(&defines)))));
    let request = each(&|| drop(black_box(shaders.get(black_box(&which)))));
    beside("uber 16", "a request that is compiled already", request, ("`Archive::find`", lookup));
}

/// The time from the end of a save until the new bytecode is there, without the compiler's.
pub fn one_of_community(project: &Workload, cold_check: f64) {
    const HEADER: &str = "Common/SharedData.hlsli";
    let _ = tracing_subscriber::registry().with(CompileTimer).try_init();
    let read = |name: &str| fs::read_to_string(project.root.join(name)).unwrap();
    let (header, rows) = (read(HEADER), read("lists/Lighting_ps.txt"));
    let words = rows.lines().max_by_key(|row| row.len()).unwrap().split(' ');
    let defines: Vec<(&str, &str)> = words.map(|word| word.split_once('=').unwrap_or((word, "1"))).collect();

    // DXC 1.8 refuses these shaders, and a made-up binary would give Kiln other work than a real one does.
    let shaders = OnDemand::open(&project.root, settings(wine::install(&project.tool("wine")))).unwrap();
    let which = Which::new("Lighting_ps", &defines);
    assert!(shaders.get(&which).unwrap().binary.is_some());
    let own_share = median(15, |edit| {
        thread::sleep(Duration::from_millis(100));
        COMPILING.store(0, Ordering::Relaxed);
        let member = "float4 DirLightDirection;";
        project.write(HEADER, header.replace(member, &format!("float4 Added[{}];\n{member}", edit + 1)));
        let seconds = timed(|| {
            shaders.refresh();
            let answer = shaders.get(&which).unwrap();
            assert!(answer.summary.compiled == 1 && answer.binary.is_some());
        });
        seconds - COMPILING.load(Ordering::Relaxed) as f64 / 1e9
    });
    project.write(HEADER, header);
    faster("community", "Kiln's share of one request after an edit", own_share, ("cold `check`", cold_check));
}

/// Each edit is a new one. A session checks after it, and a request is compiled.
pub fn long_session(project: &Workload) {
    let settings = settings(project.tool("dxc"));
    let memory = settings.memory_files.clone();
    let loaded = Project::load(&project.root).unwrap();
    let shaders = OnDemand::open(&project.root, settings.clone()).unwrap();
    let mut session = Session::open(&loaded, settings).unwrap();
    let source = fs::read_to_string(project.root.join("uber.hlsl")).unwrap();
    let mut peaks = [0; 2];
    for edit in 0..EDITS {
        let text = source.replace("return color;", &format!("return color * {edit};"));
        if edit % 2 == 0 {
            memory.set("uber.hlsl", text);
        } else {
            project.write("uber.hlsl", text);
            memory.remove("uber.hlsl");
            shaders.refresh();
        }
        assert!(shaders.get(&Which::new("uber", &[("FEATURE_0", "1")])).unwrap().binary.is_some());
        assert!(session.check(&loaded).unwrap().is_success());
        let half = 2 * edit / EDITS;
        peaks[half] = peaks[half].max(crate::workload::memory("self", "VmRSS:").unwrap_or(0));
    }
    let [first, second] = peaks.map(|bytes| bytes as f64 / 1e6);
    let cells = [
        format!("{second:.0} MB"),
        format!("first 5,000, {first:.0} MB"),
        format!("{:.2}× the memory", second / first),
    ];
    row("uber 1", "peak memory over the last 5,000 of 10,000 edits", cells);
}
