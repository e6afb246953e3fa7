//! What a run was measured on.

use std::path::Path;
use std::{env, fmt, fs};

use serde::{Deserialize, Serialize};
use sysinfo::{CpuRefreshKind, RefreshKind, System};

use crate::size::parse_size;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Machine {
    pub processor: String,
    /// The first core's. Only Linux tells them.
    pub caches: Vec<Cache>,
    /// All that the system has, of which a run may be allowed fewer.
    pub cores: usize,
    pub system: String,
    pub compiler: String,
    pub build: Build,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cache {
    pub level: u8,
    pub bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Build {
    Debug,
    Release,
}

impl Machine {
    pub fn this() -> Self {
        let cpus = RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing());
        let system = System::new_with_specifics(cpus);
        let brand = system.cpus().first().map_or("", |cpu| cpu.brand().trim());
        let name = System::long_os_version().unwrap_or_else(|| env::consts::OS.into());
        let kernel = System::kernel_version().map(|version| format!(", kernel {version}"));
        Self {
            processor: format!("{brand} ({})", env::consts::ARCH).trim_start().into(),
            caches: data_caches(Path::new("/sys/devices/system/cpu/cpu0/cache")),
            cores: system.cpus().len(),
            system: name + &kernel.unwrap_or_default(),
            compiler: format!("rustc {}", rustc_version_runtime::version()),
            build: if cfg!(debug_assertions) { Build::Debug } else { Build::Release },
        }
    }
}

impl fmt::Display for Build {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Debug { "debug" } else { "release" })
    }
}

fn data_caches(folder: &Path) -> Vec<Cache> {
    let cache = |index: &Path| {
        let read = |name| fs::read_to_string(index.join(name)).ok();
        read("type").filter(|kind| kind.trim() != "Instruction")?;
        // Linux writes `32K` for 32 KiB.
        let bytes = parse_size(&format!("{}iB", read("size")?.trim())).ok()?;
        Some(Cache { level: read("level")?.trim().parse().ok()?, bytes })
    };
    let indexes = (0..).map(|index| folder.join(format!("index{index}")));
    indexes.take_while(|index| index.is_dir()).filter_map(|index| cache(&index)).collect()
}
