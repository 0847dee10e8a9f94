//! The real window, on a virtual display of its own. Needs `Xvfb` and `xdotool`.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, Command, Stdio},
    thread::sleep,
    time::Duration,
};

use crate::succeed;

const SCREEN: [usize; 2] = [640, 320];
const PANEL: usize = 320;

/// Ends with the test, however that goes.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

#[track_caller]
fn wait_for(what: &str, mut is_there: impl FnMut() -> bool) {
    // Generous, since other tests share the cores. It only ever runs out on a failure.
    assert!(
        (0..1800).any(|_| is_there() || (sleep(Duration::from_millis(100)), false).1),
        "waited in vain for {what}"
    );
}

/// The colours in the part of the screen that the picture takes. Xvfb keeps it as an XWD file.
fn picture(folder: &Path) -> Vec<[u8; 4]> {
    let file = fs::read(folder.join("Xvfb_screen0")).unwrap();
    let pixels = file[file.len() - 4 * SCREEN[0] * SCREEN[1]..].as_chunks().0;
    pixels.chunks(SCREEN[0]).skip(60).take(140).flat_map(|row| &row[PANEL + 2..]).copied().collect()
}

#[test]
fn the_viewer_shows_a_picture_takes_input_and_saves_what_render_takes() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path();
    let screen = format!("{}x{}x24", SCREEN[0], SCREEN[1]);
    let server = Command::new("Xvfb")
        .args(["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", &screen, "-fbdir"])
        .arg(path)
        .stdout(Stdio::piped())
        .spawn();
    let mut server = Running(server.expect("Xvfb is installed: scripts/test does that"));
    let display = format!(
        ":{}",
        BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap()
    );
    let on_display = |program: &str, arguments: &str| {
        let mut command = Command::new(program);
        command
            .args(arguments.split(' '))
            .current_dir(path)
            .env("DISPLAY", &display)
            .env_remove("WAYLAND_DISPLAY")
            .env("WINIT_X11_SCALE_FACTOR", "1");
        command
    };
    let input =
        |arguments: &str| assert!(on_display("xdotool", arguments).status().unwrap().success());
    let mut viewer = Running(
        on_display(env!("CARGO_BIN_EXE_vsm"), "fair --size 320x320 --time 1 --sun-angle 0")
            .spawn()
            .unwrap(),
    );

    let colors = || picture(path).into_iter().collect::<std::collections::BTreeSet<_>>().len();
    wait_for("a picture that is not blank", || colors() > 1000);
    let sockets = fs::read_to_string("/proc/net/tcp").unwrap()
        + &fs::read_to_string("/proc/net/tcp6").unwrap_or_default();
    for file in fs::read_dir(format!("/proc/{}/fd", viewer.0.id()))
        .unwrap()
        .flatten()
        .filter_map(|file| file.path().read_link().ok())
    {
        let inode = file.to_str().and_then(|name| name.strip_prefix("socket:[")?.strip_suffix(']'));
        assert!(
            inode.is_none_or(|inode| !sockets
                .lines()
                .any(|line| line.split_whitespace().nth(9) == Some(inode))),
            "a port is open without --tracy"
        );
    }

    let before = picture(path);
    input(
        "search --name ^vsm windowfocus --sync mousemove 480 160 sleep 0.5 mousedown 1 sleep 1 mousemove 510 165 sleep 1 mousemove 530 170 sleep 1 mouseup 1",
    );
    wait_for("the drag to turn the camera", || picture(path) != before);
    input("key v");
    wait_for("the mask", || {
        picture(path).iter().all(|pixel| pixel[0] == pixel[1] && pixel[1] == pixel[2])
    });
    input("key p key ctrl+s");
    wait_for("the files", || path.join("fair-1.png").exists() && path.join("fair-1.toml").exists());
    input("key ctrl+q");
    wait_for("the end", || viewer.0.try_wait().unwrap().is_some());
    assert!(viewer.0.wait().unwrap().success());

    succeed(path, "render fair --config fair-1.toml --show mask -o again.png");
    let [shot, again] =
        ["fair-1.png", "again.png"].map(|name| image::open(path.join(name)).unwrap().into_luma8());
    assert_eq!(shot.dimensions(), again.dimensions());
    assert!(shot.iter().zip(again.iter()).filter(|(a, b)| a.abs_diff(**b) > 8).count() < 100);
}
