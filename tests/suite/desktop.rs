//! An X server of the test's own, with the viewer on it, driven by xdotool.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use tempfile::TempDir;
use terrafan::Image;
use terrafan::glam::UVec2;

/// Only a failure takes this long.
const PATIENCE: Duration = Duration::from_secs(90);

pub fn wait_for<T>(what: &str, mut found: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = found() {
            return value;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(40));
    }
}

/// A process that ends with the test, and the lines that it prints.
pub struct Process {
    child: Child,
    results: Receiver<String>,
    messages: Receiver<String>,
}

fn lines(stream: impl std::io::Read + Send + 'static) -> Receiver<String> {
    let (sender, receiver) = channel();
    let lines = BufReader::new(stream).lines().map_while(Result::ok);
    std::thread::spawn(move || lines.for_each(|line| _ = sender.send(line)));
    receiver
}

impl Process {
    fn start(command: &mut Command) -> Self {
        let started = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child =
            started.unwrap_or_else(|e| panic!("{command:?}: {e}; run scripts/setup --tests"));
        let (results, messages) =
            (lines(child.stdout.take().unwrap()), lines(child.stderr.take().unwrap()));
        Self { child, results, messages }
    }

    /// The next line of standard output.
    pub fn result(&self) -> String {
        let said = |_| panic!("no result: {:?}", Vec::from_iter(self.messages.try_iter()));
        self.results.recv_timeout(PATIENCE).unwrap_or_else(said)
    }

    /// Waits for a line of standard error that holds `words`.
    pub fn expect_message(&self, words: &str) {
        wait_for(words, || self.messages.try_iter().find(|line| line.contains(words)));
    }

    /// A number from the main thread's status, unless the process has ended.
    pub fn status(&self, key: &str) -> Option<u64> {
        let text = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).ok()?;
        let line = text.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))?;
        line.split_whitespace().next()?.parse().ok()
    }

    /// Waits until the main thread has slept in its event loop, unwoken, for a while.
    pub fn wait_for_rest(&self) {
        let activity = || {
            let stat = std::fs::read_to_string(format!("/proc/{}/stat", self.child.id())).unwrap();
            let fields = Vec::from_iter(stat.rsplit_once(") ").unwrap().1.split(' '));
            assert_ne!(fields[0], "Z", "it ended: {:?}", Vec::from_iter(self.messages.try_iter()));
            // The state, and the time that all its threads have run for.
            (fields[0] == "S", fields[11..13].join(" "), self.status("voluntary_ctxt_switches"))
        };
        wait_for("the viewer to stop drawing", || {
            let before = activity();
            std::thread::sleep(Duration::from_millis(250));
            (before.0 && before == activity()).then_some(())
        });
    }

    pub fn ending(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Asked to end, an X server removes its socket.
        if self.ending().is_none() {
            _ = Command::new("sh").args(["-c", &format!("kill {}", self.child.id())]).status();
            _ = self.child.wait();
        }
    }
}

pub struct Desktop {
    _server: Process,
    display: String,
    folder: TempDir,
}

impl Desktop {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let arguments = "-displayfd 1 -nolisten tcp -noreset -screen 0 1400x900x24 -fbdir";
        let server =
            Process::start(Command::new("Xvfb").args(arguments.split(' ')).arg(folder.path()));
        Self { display: format!(":{}", server.result()), _server: server, folder }
    }

    pub fn start(&self, command: &mut Command, scale: u32) -> Process {
        command.env("DISPLAY", &self.display).env_remove("WAYLAND_DISPLAY");
        // A GPU's driver cannot present to Xvfb.
        command.args(["--adapter", "llvmpipe"]).env("WINIT_X11_SCALE_FACTOR", scale.to_string());
        Process::start(command)
    }

    /// Runs a program on this desktop, and returns what it prints if it succeeds.
    pub fn run(&self, line: &str) -> Option<String> {
        let words = Vec::from_iter(line.split(' '));
        let ran = Command::new(words[0]).args(&words[1..]).env("DISPLAY", &self.display).output();
        let output =
            ran.unwrap_or_else(|error| panic!("{line}: {error}; run scripts/setup --tests"));
        output.status.success().then(|| String::from_utf8(output.stdout).unwrap().trim().into())
    }

    pub fn act(&self, line: &str) {
        assert!(self.run(&format!("xdotool {line}")).is_some(), "xdotool {line}");
    }

    /// Waits for a window whose title starts so, and gives it the keyboard.
    pub fn window(&self, title: &str) -> String {
        let search = format!("xdotool search --onlyvisible --name ^{title}");
        let window = wait_for(title, || self.run(&search));
        self.act(&format!("windowmove {window} 0 0 windowfocus --sync {window}"));
        window
    }

    /// What the screen shows, from the server's XWD file.
    pub fn screen(&self) -> Image<[u8; 3]> {
        let bytes = std::fs::read(self.folder.path().join("Xvfb_screen0")).unwrap();
        let field = |i: usize| u32::from_be_bytes(bytes.as_chunks().0[i]);
        let (start, size) = (field(0) + 12 * field(19), UVec2::new(field(4), field(5)));
        let pixels = bytes[start as usize..].as_chunks().0.iter().map(|&[b, g, r, _]| [r, g, b]);
        Image { size, pixels: pixels.collect() }
    }
}
