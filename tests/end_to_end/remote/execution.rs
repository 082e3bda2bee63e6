use std::sync::Mutex;

use bazel_remote_apis::build::bazel::remote::execution::v2 as api;
use bazel_remote_apis::google::longrunning::Operation;
use bazel_remote_apis::google::protobuf::Any;
use prost::Message;
use tonic::Code;

use super::proxy::{Proxy, Reaction};
use super::server::Server;
use super::{build, checkout, server};
use crate::support::{buildbox, dxc_library};

#[test]
fn compiles_run_in_one_action_and_are_cached_one_by_one() {
    let Some(server) = server() else { return };
    let (proxy, project) = (Proxy::start(&server.url, |_| Reaction::Forward), checkout());
    let flags = format!("--remote-executor {}", proxy.url);
    assert_eq!(build(&project, &flags, None), "remote=4 published=4");
    assert_eq!([proxy.calls("Execute").len(), proxy.calls("Write").len()], [1, 2], "the runner and the compiler");

    let other = checkout();
    other.edit("kiln.toml", "[1, 2, 3, 4]", "[2, 3, 5]");
    assert_eq!(build(&other, &flags, None), "remote=1 downloaded=2 published=1");
    assert_eq!(proxy.calls("Write").len(), 2, "the tools are uploaded once");

    other.write("n.h", "#define M 1");
    other.edit("a.hlsl", "RWBuffer", "#include \"n.h\"\nRWBuffer");
    other.edit("kiln.toml", "axes", "slice = false\naxes");
    assert_eq!(build(&other, &flags, None), "remote=3 published=3");
}

#[test]
fn the_workers_own_compiler_must_be_the_same_build() {
    let Some((program, library)) = buildbox().zip(dxc_library()) else { return };
    let server = Server::start(&program, library.parent());
    let proxy = Proxy::start(&server.url, |_| Reaction::Forward);
    let flags = format!(
        "--remote-executor {} --remote-compiler /tools/{} --remote-platform OSFamily=linux",
        proxy.url,
        library.file_name().unwrap().display()
    );
    assert_eq!(build(&checkout(), &flags, None), "remote=4 published=4");
    assert_eq!(proxy.calls("Write").len(), 1, "only the runner is uploaded");
    assert!(!server.files_with(b"OSFamily").is_empty());

    let project = checkout();
    project.write("other/libdxcompiler.so", [std::fs::read(&library).unwrap(), vec![0]].concat());
    assert_eq!(
        build(&project, &format!("{flags} --compiler other"), Some("not the same build")),
        "local=4 published=4"
    );
}

#[test]
fn a_broken_stream_is_resumed_and_a_lost_operation_run_again() {
    let Some(server) = server() else { return };
    for (is_lost, executions) in [(false, 1), (true, 2)] {
        let proxy = Proxy::start(&server.url, move |call| match (call.method.as_str(), call.index) {
            ("Execute", 0) => Reaction::Cut,
            ("WaitExecution", 0) if is_lost => Reaction::Fail(Code::NotFound, String::new()),
            _ => Reaction::Forward,
        });
        assert_eq!(
            build(&checkout(), &format!("--remote-executor {} --remote-read-only", proxy.url), None),
            "remote=4"
        );
        assert_eq!([proxy.calls("Execute").len(), proxy.calls("WaitExecution").len()], [executions, 1]);
    }
}

#[test]
fn what_a_killed_server_leaves_undone_is_compiled_here() {
    let Some(server) = server() else { return };
    let (url, server) = (server.url.clone(), Mutex::new(server));
    let proxy = Proxy::start(&url, move |call| {
        if call.method == "Execute" && call.index == 1 {
            server.lock().unwrap().kill();
        }
        Reaction::Forward
    });
    let project = checkout();
    project.edit("kiln.toml", "[1, 2, 3, 4]", &format!("{:?}", Vec::from_iter(0..80)));
    let counts = build(&project, &format!("--remote-executor {} --remote-jobs 1", proxy.url), Some("failed with"));
    // With one action in flight, the first had ended before the second began.
    assert!(counts.starts_with("local=") && counts.contains("remote="), "{counts}");
}

#[test]
fn an_action_that_no_worker_takes_is_given_up() {
    let Some(server) = server() else { return };
    // Storing the runner can take a busy server longer than the short time-out below, so another build sends it first.
    let earlier = checkout();
    earlier.edit("kiln.toml", "[1, 2, 3, 4]", "[5]");
    assert_eq!(build(&earlier, &format!("--remote-executor {} --remote-read-only", server.url), None), "remote=1");
    let stage =
        api::ExecuteOperationMetadata { stage: api::execution_stage::Value::Queued.into(), ..Default::default() };
    let metadata = Some(Any { type_url: String::new(), value: stage.encode_to_vec() });
    let queued = Operation { name: "waiting".into(), metadata, ..Default::default() };
    let proxy = Proxy::start(&server.url, move |call| match call.method.as_str() {
        "Execute" => Reaction::Stall(queued.encode_to_vec()),
        _ => Reaction::Forward,
    });
    let flags = format!("--remote-executor {} --remote-timeout 2 --remote-compiler /none", proxy.url);
    assert_eq!(build(&checkout(), &flags, Some("had no worker")), "local=4 published=4");
}

#[test]
fn mounts_hold_on_a_worker() {
    let Some(server) = server() else { return };
    let mut project = crate::engines::mounts::project("#pragma once", "ps_6_0", "slice = false");
    project.compiler = dxc_library();
    let flags = format!("--remote-executor {}", server.url);
    assert_eq!(super::counts(&project.summary(&format!("build game {flags}"))), "remote=2 published=2");
    crate::engines::mounts::assert_builds(&project, &flags);
}
