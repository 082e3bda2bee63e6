//! `buildbox-casd` on a loopback port.

use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use tempfile::TempDir;

pub struct Server {
    process: Child,
    store: TempDir,
    pub url: String,
}

impl Server {
    /// Its workers see the host's libraries and `shared`, and nothing else.
    pub fn start(program: &Path, shared: Option<&Path>) -> Self {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let store = TempDir::new().unwrap();
        let mut mounts =
            ["/usr:/usr", "/usr/lib:/lib", "/usr/lib64:/lib64", "/usr/bin:/bin"].map(String::from).to_vec();
        mounts.extend(shared.map(|folder| format!("{}:/tools", folder.display())));
        let mut process = Command::new(program)
            .args([&format!("--bind={address}"), "--jobs=2", "--cache-failures=false"])
            .arg(format!("--buildbox-run={}", program.with_file_name("buildbox-run").display()))
            .args(mounts.iter().map(|mount| format!("--runner-arg=--ro-bind-mount={mount}")))
            .arg(store.path())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        while TcpStream::connect(address).is_err() {
            assert!(process.try_wait().unwrap().is_none(), "the server did not start");
            std::thread::sleep(Duration::from_millis(10));
        }
        Self { process, store, url: format!("grpc://{address}") }
    }

    pub fn kill(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }

    /// The stored files that hold these bytes.
    pub fn files_with(&self, bytes: &[u8]) -> Vec<PathBuf> {
        let files = walkdir::WalkDir::new(&self.store).into_iter().flatten().map(|entry| entry.into_path());
        let holds = |file: &PathBuf| {
            let is_small = file.metadata().is_ok_and(|about| about.is_file() && about.len() < 1 << 20);
            is_small && std::fs::read(file).unwrap().windows(bytes.len()).any(|window| window == bytes)
        };
        files.filter(holds).collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}
