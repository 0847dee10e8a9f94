//! Linking the shaders again whenever one of their files is saved.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    sync::mpsc::{Receiver, channel},
    thread,
    time::{Duration, SystemTime},
};

use vsm_shaders::{Program, programs, reload};

/// Those that an uploaded scene and its camera pass hold on to.
const SCENE_PROGRAMS: [Program; 8] = [
    programs::UPDATE,
    programs::DEFORM,
    programs::BOUND_GROUPS,
    programs::CAMERA_PASS,
    programs::CAST_CAMERA,
    programs::RESOLVE_CAMERA,
    programs::COPY_CAMERA,
    programs::REFIT,
];

type Sources = BTreeMap<String, String>;

pub struct ShaderEdit {
    pub sources: Sources,
    /// Whether a program changed that the uploaded scene holds on to.
    pub touches_scene: bool,
}

pub struct ShaderWatch {
    linked: Receiver<Result<Sources, String>>,
    last_good: Sources,
}

impl ShaderWatch {
    /// Watches the folder given, or else that of the checkout, if it is there.
    pub fn start(folder: Option<&Path>) -> Option<Self> {
        let folder = Some(folder.unwrap_or(reload::SOURCE_FOLDER.as_ref()).to_owned())
            .filter(|folder| folder.is_dir())?;
        let (sender, linked) = channel();
        let mut seen = save_times(&folder);
        thread::spawn(move || {
            loop {
                thread::sleep(Duration::from_millis(250));
                let now = save_times(&folder);
                if std::mem::replace(&mut seen, now) != seen
                    && sender.send(reload::link_sources(&folder)).is_err()
                {
                    return;
                }
            }
        });
        Some(Self { linked, last_good: Sources::new() })
    }

    /// The outcome of the newest save since the last call.
    pub fn news(&mut self) -> Option<Result<ShaderEdit, String>> {
        Some(self.linked.try_iter().last()?.map(|sources| {
            let last = std::mem::replace(&mut self.last_good, sources.clone());
            let has_changed = |program: &Program| {
                sources.get(program.name).is_some_and(|source| {
                    source != last.get(program.name).map_or(program.source, String::as_str)
                })
            };
            ShaderEdit { touches_scene: SCENE_PROGRAMS.iter().any(has_changed), sources }
        }))
    }
}

fn save_times(root: &Path) -> BTreeMap<PathBuf, SystemTime> {
    let children = |folder: &Path| {
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
    };
    let files = children(root)
        .flat_map(|folder| children(&folder))
        .filter(|file| file.extension().is_some_and(|extension| extension == "wesl"));
    files.filter_map(|file| Some((file.clone(), file.metadata().ok()?.modified().ok()?))).collect()
}
