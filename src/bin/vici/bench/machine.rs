//! The hardware and the software that a run was measured on.

use std::process::Command;
use std::{env, fs, thread};

use serde::{Deserialize, Serialize};

use crate::size::parse_size;

#[derive(Serialize, Deserialize)]
pub struct Machine {
    pub processor: String,
    /// The first core's data caches. Only Linux reports them.
    pub caches: Vec<Cache>,
    /// All that the system has, of which a run may be allowed fewer.
    pub cores: usize,
    pub system: String,
    pub compiler: String,
    pub build: String,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Cache {
    pub level: u8,
    pub bytes: u64,
}

impl Machine {
    pub fn detect() -> Self {
        let model = processor_model().unwrap_or_default();
        let system = system_name();
        #[cfg(unix)]
        let system =
            format!("{system}, kernel {}", rustix::system::uname().release().to_string_lossy());
        Self {
            processor: format!("{model} ({})", env::consts::ARCH).trim_start().into(),
            // A core has only a few caches, so ten indexes cover them.
            caches: (0..10).filter_map(data_cache).collect(),
            cores: core_count(),
            system,
            compiler: concat!("rustc ", env!("VICI_RUSTC_VERSION")).into(),
            build: if cfg!(debug_assertions) { "debug" } else { "release" }.into(),
        }
    }
}

fn processor_model() -> Option<String> {
    if cfg!(windows) {
        return env::var("PROCESSOR_IDENTIFIER").ok();
    }
    if cfg!(target_os = "macos") {
        let key = "machdep.cpu.brand_string";
        return field(&stdout(Command::new("/usr/sbin/sysctl").arg(key)), key);
    }
    let cpuinfo = read("/proc/cpuinfo");
    // For an ARM core, Linux gives a part number. lscpu has the names, or `-` for a new part.
    if cpuinfo.contains("CPU part")
        && let Some(model) = field(&stdout(&mut Command::new("lscpu")), "model name")
        && model != "-"
    {
        return Some(model);
    }
    field(&cpuinfo, "model name")
}

fn data_cache(index: usize) -> Option<Cache> {
    let property = |name| read(&format!("/sys/devices/system/cpu/cpu0/cache/index{index}/{name}"));
    if property("type").trim() == "Instruction" {
        return None;
    }
    // Linux writes `32K` for 32 KiB.
    let bytes = parse_size(&format!("{}iB", property("size").trim())).ok()?;
    Some(Cache { level: property("level").trim().parse().ok()?, bytes })
}

fn core_count() -> usize {
    // The file has a line for each core, after the one for their total.
    match read("/proc/stat").matches("\ncpu").count() {
        0 => thread::available_parallelism().map_or(1, usize::from),
        count => count,
    }
}

/// Such as `Linux (Debian GNU/Linux 12)` or `macOS 15.1`.
fn system_name() -> String {
    if cfg!(target_os = "macos") {
        let version = field(&stdout(&mut Command::new("sw_vers")), "ProductVersion");
        return format!("macOS {}", version.unwrap_or_default());
    }
    if !cfg!(target_os = "linux") {
        return env::consts::OS.into();
    }
    let release = read("/etc/os-release") + "\n" + &read("/etc/lsb-release");
    let name = field(&release, "NAME").or_else(|| field(&release, "DISTRIB_ID"));
    let version = field(&release, "VERSION_ID").or_else(|| field(&release, "DISTRIB_RELEASE"));
    match (name, version) {
        (Some(name), Some(version)) => format!("Linux ({name} {version})"),
        (None, Some(version)) => format!("Linux (unknown {version})"),
        (Some(name), None) => format!("Linux ({name})"),
        (None, None) => "Linux".into(),
    }
}

/// The value in the first line of the form `key: value` or `key="value"`.
fn field(text: &str, key: &str) -> Option<String> {
    let mut fields = text.lines().filter_map(|line| line.split_once([':', '=']));
    let (_, value) = fields.find(|(name, _)| name.trim().eq_ignore_ascii_case(key))?;
    Some(value.trim().replace('"', ""))
}

/// The file's text, or nothing if it cannot be read.
fn read(path: &str) -> String {
    fs::read_to_string(path).unwrap_or_default()
}

/// What the command prints, or nothing if it cannot be run.
fn stdout(command: &mut Command) -> String {
    let Ok(output) = command.env("LC_ALL", "C").output() else { return String::new() };
    String::from_utf8_lossy(&output.stdout).into()
}
