use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use bazel_remote_apis::build::bazel::remote::execution::v2 as api;
use prost::Message;
use tonic::Code;

use super::proxy::{Call, Proxy, Reaction};
use super::{build, checkout, counts, server, warnings};
use crate::support::Scratch;

#[test]
fn another_checkout_compiles_nothing() {
    let Some(server) = server() else { return };
    let (first, second, flags) = (checkout(), checkout(), format!("--remote-cache {}", server.url));
    assert_eq!(build(&first, &flags, None), "local=4 published=4");
    second.write("kiln.toml", format!("{}[remote]\ncache = \"{}\"", second.text("kiln.toml"), server.url));
    second.edit("a.hlsl", "RWBuffer", "float Dead() { return 1; }\nRWBuffer");
    assert_eq!(build(&second, "", None), "downloaded=4");

    let proxy = Proxy::start(&server.url, |_| Reaction::Forward);
    let flags = format!("--remote-cache {}", proxy.url);
    build(&second, &flags, None);
    let calls = proxy.calls("").len();
    assert_eq!(build(&second, &flags, None), "");
    assert_eq!(proxy.calls("").len(), calls, "a build with nothing to do calls nobody");
}

#[test]
fn debug_builds_and_refusals_are_shared_on_request() {
    let Some(server) = server() else { return };
    let run = || {
        let project = checkout();
        project.edit("kiln.toml", "axes", "args = [\"-Zi\", \"-Qembed_debug\"]\naxes");
        project.edit("a.hlsl", "= N;", "=\n#if N == 2\nmissing +\n#endif\nN;");
        let flags = format!("--remote-cache {} --remote-share-source", server.url);
        let summary = project.kiln(&format!("build --json {flags}")).exits(1).json();
        (counts(&summary), summary["diagnostics"].clone(), project.read("build/a.kiln"))
    };
    let (first, second) = (run(), run());
    assert_eq!((first.0.as_str(), second.0.as_str()), ("local=4 published=4", "downloaded=4"));
    assert_eq!((first.1, first.2), (second.1, second.2));
}

#[test]
fn a_read_only_client_writes_nothing_and_a_writer_publishes_what_it_built_before() {
    let Some(server) = server() else { return };
    let (proxy, project) = (Proxy::start(&server.url, |_| Reaction::Forward), checkout());
    let flags = format!("--remote-cache {}", proxy.url);
    assert_eq!(build(&project, &format!("{flags} --remote-read-only"), None), "local=4");
    assert!(proxy.calls("").iter().all(|call| call.method.starts_with("Get")));
    assert_eq!(build(&project, &flags, None), "published=4");
    assert_eq!(build(&checkout(), &format!("{flags} --remote-read-only"), None), "downloaded=4");
}

#[test]
fn a_fault_is_never_published() {
    let Some(server) = server() else { return };
    let (project, flags) = (checkout(), format!("--remote-cache {}", server.url));
    // This asks the compiler for its macros, and compiles none of the four.
    project.summary("build -D result=other --where N==1");
    let summary = project.kiln(&format!("build --json --timeout 0 {flags}")).exits(1).json();
    assert_eq!(counts(&summary), "local=4");
    assert_eq!(build(&project, &flags, None), "local=4 published=4");
}

#[test]
fn a_corrupted_blob_costs_one_compile_and_is_replaced() {
    let Some(server) = server() else { return };
    let (first, flags) = (checkout(), format!("--remote-cache {}", server.url));
    build(&first, &flags, None);
    let [file] = &server.files_with(&first.extract("-D N=2"))[..] else { panic!("one blob holds it") };
    let mut bytes = std::fs::read(file).unwrap();
    bytes[300] ^= 1;
    std::fs::remove_file(file).unwrap();
    std::fs::write(file, bytes).unwrap();
    assert_eq!(build(&checkout(), &flags, Some("does not match its digest")), "local=1 downloaded=3 published=1");
    assert_eq!(build(&checkout(), &flags, None), "downloaded=4");
}

#[test]
fn an_intact_answer_to_another_question_is_not_believed() {
    let Some(server) = server() else { return };
    let honest = Proxy::start(&server.url, |_| Reaction::Forward);
    build(&checkout(), &format!("--remote-cache {}", honest.url), None);
    let update = api::UpdateActionResultRequest::decode(honest.calls("UpdateActionResult").remove(0).message).unwrap();
    let liar = Proxy::start(&server.url, move |call| match call.method.as_str() {
        "GetActionResult" => Reaction::answer(update.action_result.as_ref().unwrap()),
        _ => Reaction::Forward,
    });
    let flags = format!("--remote-cache {} --remote-read-only", liar.url);
    assert_eq!(build(&checkout(), &flags, Some("not the one asked for")), "local=3 downloaded=1");
}

#[test]
fn a_server_that_is_down_slow_or_killed_costs_one_warning() {
    let Some(server) = server() else { return };
    let slow =
        Proxy::start(
            &server.url,
            |call| if call.method == "GetActionResult" { Reaction::Hang } else { Reaction::Forward },
        );
    assert_eq!(
        build(&checkout(), &format!("--remote-cache {} --remote-timeout 1", slow.url), Some("no answer in 1s")),
        "local=4"
    );

    let (url, server) = (server.url.clone(), Mutex::new(server));
    let killer = Proxy::start(&url, move |call| {
        if call.method == "BatchUpdateBlobs" {
            server.lock().unwrap().kill();
        }
        Reaction::Forward
    });
    assert_eq!(build(&checkout(), &format!("--remote-cache {}", killer.url), Some("failed with")), "local=4");
    assert_eq!(build(&checkout(), &format!("--remote-cache {url}"), Some("Connection refused")), "local=4");
}

#[test]
fn only_passing_trouble_is_tried_again() {
    let Some(server) = server() else { return };
    let failing =
        |code| move |call: &Call| if call.index == 0 { Reaction::Fail(code, "no".into()) } else { Reaction::Forward };
    let flaky = Proxy::start(&server.url, failing(Code::Unavailable));
    assert_eq!(build(&checkout(), &format!("--remote-cache {}", flaky.url), None), "local=4 published=4");
    let strict = Proxy::start(&server.url, failing(Code::Unauthenticated));
    assert_eq!(build(&checkout(), &format!("--remote-cache {}", strict.url), Some("Unauthenticated")), "local=4");
    assert_eq!(strict.calls("").len(), 1);
}

#[test]
fn the_capabilities_decide_how_blobs_travel() {
    let Some(server) = server() else { return };
    let claiming = |function: api::digest_function::Value, update_enabled| {
        let cache = api::CacheCapabilities {
            digest_functions: vec![function.into()],
            action_cache_update_capabilities: Some(api::ActionCacheUpdateCapabilities { update_enabled }),
            max_batch_total_size_bytes: 1000,
            ..Default::default()
        };
        let capabilities = api::ServerCapabilities { cache_capabilities: Some(cache), ..Default::default() };
        Proxy::start(&server.url, move |call| match call.method.as_str() {
            "GetCapabilities" => Reaction::answer(&capabilities),
            _ => Reaction::Forward,
        })
    };
    let run = |proxy: &Proxy, warning| build(&checkout(), &format!("--remote-cache {}", proxy.url), warning);
    assert_eq!(run(&claiming(api::digest_function::Value::Md5, true), Some("SHA-256")), "local=4");
    assert_eq!(run(&claiming(api::digest_function::Value::Sha256, false), Some("takes no results")), "local=4");
    let small = claiming(api::digest_function::Value::Sha256, true);
    assert_eq!([run(&small, None), run(&small, None)], ["local=4 published=4", "downloaded=4"]);
    assert_eq!([small.calls("Write").len(), small.calls("Read").len()], [4, 4]);
    assert!(small.calls("BatchUpdateBlobs").iter().all(|call| call.message.len() <= 1000));
}

#[test]
fn every_call_names_the_instance() {
    let Some(server) = server() else { return };
    let proxy = Proxy::start(&server.url, |call| match call.method.as_str() {
        "GetCapabilities" => {
            let updates = Some(api::ActionCacheUpdateCapabilities { update_enabled: true });
            let cache = api::CacheCapabilities { action_cache_update_capabilities: updates, ..Default::default() };
            Reaction::answer(&api::ServerCapabilities { cache_capabilities: Some(cache), ..Default::default() })
        }
        "GetActionResult" => Reaction::Fail(Code::NotFound, String::new()),
        _ => Reaction::Answer(Vec::new()),
    });
    build(&checkout(), &format!("--remote-cache {} --remote-instance games/main", proxy.url), None);
    assert_eq!(proxy.calls("UpdateActionResult").len(), 4);
    // The name is the first field of each request.
    let instance = |call: Call| api::GetCapabilitiesRequest::decode(call.message).unwrap().instance_name;
    assert!(proxy.calls("").into_iter().map(instance).all(|name| name == "games/main"));
}

#[test]
fn a_server_that_wants_credentials_only_for_writing_is_still_read() {
    let Some(server) = server() else { return };
    // A refusal that was not predicted makes a second wave, which asks for the compile of the original source.
    let project = |values: &str| {
        let project = checkout();
        project.edit("a.hlsl", "= N;", "=\n#if N == 2\n1 / /\n#endif\nN;");
        project.edit("kiln.toml", "[1, 2, 3, 4]", values);
        project
    };
    let run = |project: Scratch, url: &str| project.kiln(&format!("build --json --remote-cache {url}")).exits(1).json();
    assert_eq!(counts(&run(project("[1, 2]"), &server.url)), "local=3 published=3");

    let has_refused = AtomicBool::new(false);
    let proxy = Proxy::start(&server.url, move |call| match call.method.as_str() {
        "BatchUpdateBlobs" | "Write" | "UpdateActionResult" => {
            has_refused.store(true, Ordering::SeqCst);
            Reaction::Fail(Code::Unauthenticated, "no credentials".into())
        }
        // The second wave is made to try again until the first has been refused.
        "GetActionResult" if call.index >= 3 && !has_refused.load(Ordering::SeqCst) => {
            Reaction::Fail(Code::Unavailable, "not yet".into())
        }
        _ => Reaction::Forward,
    });
    let summary = run(project("[1, 2, 3]"), &proxy.url);
    assert_eq!(counts(&summary), "local=1 downloaded=3");
    assert!(matches!(warnings(&summary)[..], [warning] if warning.contains("takes no results")), "{summary}");
}

#[test]
fn another_checkout_runs_no_step_unless_its_input_holds_source() {
    let Some(server) = server() else { return };
    let flags = format!("build --remote-cache {}", server.url);
    let steps = "[[target]]\nname = 'dx'\n[[target.step]]\nname = 'a'\ncommand = ['cat', '{input}', 'tail']\ninputs = ['tail']\n\
                 [[target.step]]\nname = 'b'\ncommand = ['od']";
    for (args, expected) in [
        ("", [("local=4 published=12", 8), ("downloaded=12", 0)]),
        ("args = ['-Zi', '-Qembed_debug']", [("local=4", 8); 2]),
    ] {
        let projects = [checkout(), checkout()];
        for (project, (work, steps_run)) in projects.iter().zip(expected) {
            project.write("kiln.toml", format!("{}{args}\n{steps}", project.text("kiln.toml")));
            project.write("tail", "end");
            let summary = project.summary(&flags);
            assert_eq!((counts(&summary).as_str(), &summary["steps"]), (work, &steps_run.into()));
        }
        assert!(projects[0].tree("build/dx") == projects[1].tree("build/dx"));
    }
}
