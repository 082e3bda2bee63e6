//! `kiln watch`, driven by edits and read line by line.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::Value;

use crate::support::{KILN, Scratch, manifest, work};

const SHADER: &str = "float4 main() : SV_Target { return 1; }\n";

struct Watching {
    process: Child,
    lines: Receiver<String>,
}

impl Watching {
    fn start(project: &Scratch, flags: &[&str]) -> Self {
        let mut command = project.command(KILN);
        command.args(["watch", "--json"]).args(flags).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = command.spawn().unwrap();
        let (output, (sender, lines)) = (BufReader::new(process.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { process, lines }
    }

    fn next(&self) -> Value {
        serde_json::from_str(&self.lines.recv_timeout(Duration::from_secs(30)).unwrap()).unwrap()
    }

    /// A save in several steps may be seen half done.
    fn until(&self, text: &str) {
        while !self.next().to_string().contains(text) {}
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn project() -> Scratch {
    Scratch::new(&[("kiln.toml", &manifest("ps_6_0", "")), ("a.hlsl", SHADER)])
}

fn save_by_rename(project: &Scratch, text: &str) {
    project.write("a.tmp", text);
    fs::rename(project.root.join("a.tmp"), project.root.join("a.hlsl")).unwrap();
}

#[test]
fn each_save_is_one_round_that_redoes_only_what_changed() {
    let Some(library) = crate::support::dxc_library() else { return };
    let mut project = project();
    project.compiler = Some(library);
    let watch = Watching::start(&project, &[]);
    assert_eq!(watch.next()["compiled"], 1);
    save_by_rename(&project, &SHADER.replace('1', "2"));
    assert_eq!(watch.next()["compiled"], 1);
    save_by_rename(&project, SHADER);
    assert_eq!(work(&watch.next()), "preprocess=1");
}

#[test]
fn an_include_is_followed_into_a_folder_that_comes_and_goes() {
    follow_an_include(&["--check"]);
}

#[test]
fn polling_sees_the_same_changes() {
    follow_an_include(&["--check", "--poll"]);
}

fn follow_an_include(flags: &[&str]) {
    let project = project();
    let watch = Watching::start(&project, flags);
    watch.next();
    save_by_rename(&project, &format!("#include \"new/deep/b.hlsli\"\n{SHADER}"));
    for _ in 0..2 {
        watch.until("\"failed\":1");
        project.write("new/deep/b.hlsli", "#error first\n");
        watch.until("first");
        project.write("new/deep/b.hlsli", "\n");
        watch.until("\"failed\":0");
        // Wine cannot remove the folder around a watched one.
        if cfg!(windows) && !flags.contains(&"--poll") {
            fs::remove_file(project.root.join("new/deep/b.hlsli")).unwrap();
        } else {
            fs::remove_dir_all(project.root.join("new")).unwrap();
        }
    }
}

#[cfg(unix)]
#[test]
fn an_include_is_followed_through_every_link() {
    let project = project();
    let point = |link: &str, target: &str| {
        std::os::unix::fs::symlink(target, project.root.join("new link")).unwrap();
        fs::rename(project.root.join("new link"), project.root.join(link)).unwrap();
    };
    project.write("a.hlsl", format!("#include \"b.h\"\n{SHADER}"));
    project.write("../one/b.h", "#error first\n");
    project.write("../two/b.h", "#error second\n");
    project.write("../two/c.h", "#error third\n");
    project.write("../links/keep", "");
    point("b.h", "../links/middle.h");
    point("../links/middle.h", "../current/b.h");
    point("../current", "one");
    let watch = Watching::start(&project, &["--check"]);
    watch.until("first");
    point("../current", "two");
    watch.until("second");
    point("../links/middle.h", "../two/c.h");
    watch.until("third");
    point("../links/middle.h", "middle.h");
    watch.until("include-not-found");
    point("../links/middle.h", "../later/d.h");
    watch.until("include-not-found");
    project.write("../later/d.h", "#error fourth\n");
    watch.until("fourth");
}

#[test]
fn a_new_header_is_seen_in_a_folder_that_is_spelled_in_another_case() {
    let project = project();
    project.write("a.hlsl", format!("#include \"shared/deep/b.h\"\n{SHADER}"));
    project.write("Shared/DEEP/other.h", "");
    let watch = Watching::start(&project, &["--check"]);
    watch.until("include-not-found");
    project.write("Shared/DEEP/B.h", "#error found it\n");
    watch.until("found it");
}

#[test]
fn a_broken_manifest_is_reported_and_outlived() {
    let project = project();
    project.edit("kiln.toml", "profile", "profil");
    let watch = Watching::start(&project, &["--check"]);
    watch.until("unknown key");
    project.write("kiln.toml", manifest("ps_6_0", "axes = { A = [0, 1] }"));
    watch.until("\"permutations\":2");
}

#[cfg(unix)]
#[test]
fn a_save_stops_a_running_compile_without_a_word() {
    let Some(_) = crate::support::dxc_executable() else { return };
    let project = project();
    let started = project.root.join("started");
    project.run("mkfifo", "started").succeeds();
    let script = format!(
        "if grep -rq hangs .; then echo > '{}'; exec sleep 60; fi\n\
         [ -f kiln-probe.hlsl ] || {{ echo 'error: refused'; exit 1; }}",
        started.display()
    );
    project.wrap_dxc("tools/dxc", &script);
    project.write("a.hlsl", SHADER.replace("return", "float hangs; return"));
    let watch = Watching::start(&project, &["--compiler", "tools/dxc"]);
    let (sender, has_started) = mpsc::channel();
    std::thread::spawn(move || sender.send(fs::read(started).unwrap()));
    has_started.recv_timeout(Duration::from_secs(30)).unwrap();
    save_by_rename(&project, SHADER);
    assert!(watch.next().to_string().contains("refused"));
    assert!(!project.root.join(".kiln/reproducers").exists());
}

#[test]
fn a_list_and_the_files_that_a_pattern_matches_are_followed() {
    let text = "[[shader]]\nfile = 'fx/**/*.hlsl'\nprofile = 'ps_6_0'\npermutations = 'rows.txt'";
    let project = Scratch::new(&[("kiln.toml", text), ("fx/a.hlsl", SHADER), ("rows.txt", "A, B")]);
    let watch = Watching::start(&project, &["--check"]);
    watch.until("rows.txt");
    project.write("rows.txt", "A\nB");
    watch.until("\"permutations\":2");
    project.write("fx/b.hlsl", SHADER);
    watch.until("\"permutations\":4");
    project.write("fx/new/c.hlsl", SHADER);
    watch.until("\"permutations\":6");
}

#[test]
#[cfg(unix)]
fn fragments_and_the_inputs_of_generators_and_steps_are_followed() {
    let top = "import = ['part.toml']\n[[target]]\nname = 'dx'\n[[target.step]]\nname = 'x'\ncommand = ['cat', 'tail']\ninputs = ['tail']";
    let part = "[[generator]]\ncommand = ['sh', '-c', 'cat tables/*']\ninputs = ['tables/*']";
    let files = [
        ("kiln.toml", top),
        ("part.toml", part),
        ("tables/a", &manifest("ps_6_0", "")),
        ("a.hlsl", SHADER),
        ("tail", "1"),
    ];
    let Some(project) = Scratch::with_dxc(&files) else { return };
    let watch = Watching::start(&project, &[]);
    assert_eq!(watch.next()["steps"], 1);
    project.write("tail", "2");
    watch.until(r#""changed":["dx/a.x.kiln"]"#);
    project.write("tables/b", "nonsense");
    watch.until("output of sh");
    project.write("tables/b", manifest("ps_6_0", "name = 'b'"));
    watch.until("dx/b.x.kiln");
    project.write("part.toml", manifest("ps_6_0", "name = 'c'"));
    watch.until("dx/c.x.kiln");
}
