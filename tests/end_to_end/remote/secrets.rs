use tonic::Code;
use tonic::transport::{Certificate, Identity, ServerTlsConfig};

use super::proxy::{Proxy, Reaction};
use super::{build, checkout, counts, server};
use crate::support::{KILN, Ran, Scratch, manifest};

#[test]
fn both_sides_prove_who_they_are_over_tls() {
    let Some(server) = server() else { return };
    let identity = |name: &str| {
        let made = rcgen::generate_simple_self_signed([name.to_owned()]).unwrap();
        (made.cert.pem(), made.signing_key.serialize_pem())
    };
    let (ours, theirs) = (identity("client"), identity("127.0.0.1"));
    let tls = ServerTlsConfig::new().identity(Identity::from_pem(&theirs.0, &theirs.1));
    let tls = tls.client_ca_root(Certificate::from_pem(&ours.0));
    let proxy = Proxy::with_tls(&server.url, Some(tls), |_| Reaction::Forward);
    let run = |trusted: &str, flags: &str, warning| {
        let project = checkout();
        for (name, text) in [("trusted.pem", trusted), ("me.pem", &ours.0), ("me.key", &ours.1)] {
            project.write(name, text);
        }
        build(&project, &format!("--remote-cache {} --tls-certificate trusted.pem {flags}", proxy.url), warning)
    };
    let as_client = "--tls-client-certificate me.pem --tls-client-key me.key";
    assert_eq!(run(&ours.0, as_client, Some("certificate")), "local=4");
    assert_eq!(run(&theirs.0, "", Some("failed with")), "local=4");
    assert!(proxy.calls("").is_empty());
    assert_eq!(run(&theirs.0, as_client, None), "local=4 published=4");
}

#[test]
fn headers_reach_the_server_and_nothing_else() {
    let Some(server) = server() else { return };
    let proxy = Proxy::start(&server.url, |call| match (call.method.as_str(), call.index) {
        ("UpdateActionResult", 3) => Reaction::Fail(Code::Unauthenticated, format!("{:?}", call.headers["x-key"])),
        _ => Reaction::Forward,
    });
    let project = checkout();
    let mut command = project.command(KILN);
    command.args(["build", "--json", "--trace", "trace.json", "--remote-executor", &proxy.url]);
    command.args(["--remote-header", "X-Key=sesame-1"]).env("KILN_REMOTE_HEADERS", "authorization=Bearer sesame-2==\n");
    let ran = Ran::of(&mut command).succeeds().says("Unauthenticated");
    for call in proxy.calls("") {
        assert_eq!([&call.headers["x-key"], &call.headers["authorization"]], ["sesame-1", "Bearer sesame-2=="]);
    }
    let written = project.tree("").into_values().map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(written.chain([ran.stdout, ran.stderr]).all(|text| !text.contains("sesame")));
    assert!(server.files_with(b"sesame").is_empty());
}

#[test]
fn a_mistaken_setting_is_refused_without_quoting_it() {
    let project = Scratch::new(&[("a.hlsl", ""), ("kiln.toml", &manifest("cs_6_0", ""))]);
    for (flags, advice) in [
        ("--remote-cache grpc://me:sesame@127.0.0.1:1", "no user or password"),
        ("--remote-cache https://127.0.0.1:1", "grpc://HOST:PORT"),
        ("--remote-cache grpc://127.0.0.1:1 --remote-header 'authorization: sesame'", "NAME=VALUE"),
        ("--remote-cache grpc://127.0.0.1:1 --remote-header 'authorization: sesame=='", "NAME=VALUE"),
        ("--remote-cache grpcs://127.0.0.1:1 --tls-certificate absent.pem", "absent.pem"),
    ] {
        assert!(!project.kiln(&format!("build {flags}")).exits(2).says(advice).stderr.contains("sesame"));
    }
    project.write("kiln.toml", "[remote]\ncache = \"http://127.0.0.1:1\"");
    project.kiln("check").exits(2).says("kiln.toml:2").says("grpc://HOST:PORT");
}

#[test]
fn headers_go_to_a_manifest_s_address_only_if_the_user_trusts_it() {
    let Some(server) = server() else { return };
    let headers_of = |proxy: &Proxy| {
        let calls = proxy.calls("");
        assert!(!calls.is_empty());
        calls.iter().any(|call| call.headers.contains_key("authorization"))
    };
    for trusts in [false, true] {
        let [own, strange] = [(); 2].map(|()| Proxy::start(&server.url, |_| Reaction::Forward));
        let project = checkout();
        project.edit("a.hlsl", "= N", &format!("= N + {trusts}"));
        project.write("kiln.toml", format!("{}[remote]\nexecutor = '{}'", project.text("kiln.toml"), strange.url));
        let mut command = project.command(KILN);
        command.args(["build", "--remote-cache", &own.url]).env("KILN_REMOTE_HEADERS", "authorization=sesame");
        command.envs(trusts.then(|| ("KILN_REMOTE_TRUST", format!("grpc://127.0.0.1:1, {}/", strange.url))));
        let ran = Ran::of(&mut command).succeeds();
        assert_eq!(ran.stderr.contains(&format!("--remote-trust {}", strange.url)), !trusts, "{}", ran.stderr);
        assert_eq!([headers_of(&own), headers_of(&strange)], [true, trusts]);
    }
}

#[test]
fn a_shared_cache_gets_no_source_unless_it_is_asked_for() {
    let Some(server) = server() else { return };
    let flags = format!("--remote-cache {}", server.url);
    let project = |args: &str, first_line: &str| {
        let project = checkout();
        project.edit("kiln.toml", "axes", &format!("args = [{args}]\naxes"));
        project.edit("a.hlsl", "RWBuffer", &format!("{first_line}\nRWBuffer"));
        project.edit("a.hlsl", "= N;", "= float2(N, 1234.5);");
        project
    };
    let [first, second] = [(); 2].map(|()| project("", "").summary(&format!("build {flags}")));
    assert_eq!([counts(&first), counts(&second)], ["local=4 published=4", "downloaded=4"]);
    assert_eq!(first["diagnostics"][0]["name"], "compiler-warning");
    assert_eq!(first["diagnostics"], second["diagnostics"]);
    for (args, first_line) in [
        ("'-Zi', '-Qembed_debug'", ""),
        ("'-Zs'", ""),
        ("'-spirv', '-fspv-debug=source'", ""),
        ("", "#pragma message(\"1234.5\")"),
    ] {
        assert_eq!(counts(&project(args, first_line).summary(&format!("build {flags}"))), "local=4", "{args}");
    }
    assert!(server.files_with(b"1234.5").is_empty());

    let with_symbols = project("'-Zi', '-Fd', 'PDB/'", "");
    assert_eq!(counts(&with_symbols.summary(&format!("build {flags}"))), "local=4");
    assert_eq!(counts(&with_symbols.summary(&format!("build {flags} --remote-share-source"))), "published=4");
}
