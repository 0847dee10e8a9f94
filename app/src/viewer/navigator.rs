//! Steering the camera and the sun with keys and mouse.

use egui::{Key, PointerButton};
use glam::{DQuat, DVec2, DVec3, EulerRot};
use vsm::{Camera, Sun};
use vsm_analysis::Setup;
use vsm_render::Shot;

const MOVES: [(Key, DVec3); 6] = [
    (Key::W, DVec3::NEG_Z),
    (Key::S, DVec3::Z),
    (Key::A, DVec3::NEG_X),
    (Key::D, DVec3::X),
    (Key::Q, DVec3::NEG_Y),
    (Key::E, DVec3::Y),
];
/// Just short of straight up, where a heading would be lost.
const STEEPEST: f64 = 1.57;
/// Points of scrolling that double the speed, or halve the distance.
const SCROLL_PER_OCTAVE: f64 = 400.0;

pub struct Navigator {
    /// Whether dragging circles the target. If not, it turns the camera on the spot.
    pub orbits: bool,
    /// In units a second.
    pub speed: f64,
    /// How far ahead the target is.
    focus: f64,
    /// The diagonal of the scene's subject.
    size: f64,
}

impl Navigator {
    /// A model seen from outside is orbited, and a place that the camera stands in is flown through.
    pub fn new(setup: &Setup, camera: &Camera) -> Self {
        let bounds = setup.subject.or_unit();
        let orbits = setup.scene.viewpoint.is_none() && setup.settings.camera.eye.is_none();
        // A small model is crossed in seconds. In a large place, whose unit is likely a metre, one runs.
        let speed = if orbits {
            bounds.diagonal() / 4.0
        } else {
            (bounds.diagonal() / 10.0).min((bounds.diagonal() / 500.0).max(10.0))
        };
        let mut navigator = Self { orbits, speed, focus: speed, size: bounds.diagonal() };
        navigator.refocus(setup, camera);
        navigator
    }

    /// Takes the target from the settings that placed the camera.
    pub fn refocus(&mut self, setup: &Setup, camera: &Camera) {
        let center = setup.scene.viewpoint.is_none().then(|| setup.subject.or_unit().center());
        let target = setup.settings.camera.target.map(DVec3::from).or(center);
        self.focus = target.map_or(self.speed, |target| target.distance(camera.eye));
    }

    pub fn target(&self, camera: &Camera) -> DVec3 {
        camera.eye + camera.forward() * self.focus
    }

    /// Follows a frame of `seconds` of input over the picture.
    pub fn steer(&mut self, picture: &egui::Response, shot: &mut Shot, seconds: f64) {
        let (camera, motion) = (&mut shot.camera, picture.drag_delta() / picture.rect.height());
        let drag = DVec2::new(motion.x.into(), motion.y.into());
        if picture.dragged_by(PointerButton::Primary) && drag != DVec2::ZERO {
            let target = self.target(camera);
            camera.world_from_view = turned(
                camera.world_from_view,
                -drag * if self.orbits { 4.0 } else { 1.5 * camera.fov_y },
            );
            if self.orbits {
                camera.eye = target - camera.forward() * self.focus;
            }
        } else if picture.dragged_by(PointerButton::Middle) {
            let height = camera.fixed_distance().unwrap_or(self.focus * camera.fov_y);
            camera.eye += camera.world_from_view * DVec3::new(-drag.x, drag.y, 0.0) * height;
        } else if picture.dragged_by(PointerButton::Secondary)
            && drag != DVec2::ZERO
            && let Some(sun) = &mut shot.sun
        {
            let toward = sun.direction();
            let aim = DQuat::from_euler(
                EulerRot::YXZ,
                (-toward.x).atan2(-toward.z),
                toward.y.asin().clamp(-STEEPEST, STEEPEST),
                0.0,
            );
            *sun = Sun::new(turned(aim, -drag * DVec2::new(4.0, 2.0)) * DVec3::NEG_Z, sun.angle())
                .unwrap_or(*sun);
        }

        let is_typing = picture.ctx.text_edit_focused();
        picture.ctx.input(|input| {
            let zoom = (f64::from(input.smooth_scroll_delta.y) * f64::from(picture.hovered())
                / SCROLL_PER_OCTAVE)
                .exp2();
            let within_reason = |length: f64| length.clamp(1e-6 * self.size, 1e3 * self.size);
            if zoom == 1.0 {
                // A view that the settings gave stays as it is, however near or far.
            } else if let Some(height) = camera.fixed_distance() {
                // Moving closer would show the same. The timeline fits the far plane again.
                let height = within_reason(height / zoom);
                *camera = camera.orthographic(height, height).unwrap_or(*camera);
            } else if self.orbits {
                let focus = within_reason(self.focus / zoom).max(2.0 * camera.near);
                camera.eye +=
                    camera.forward() * (std::mem::replace(&mut self.focus, focus) - focus);
            } else {
                self.speed = within_reason(self.speed * zoom);
            }
            let held = MOVES
                .iter()
                .filter(|(key, _)| input.key_down(*key) && !is_typing && !input.modifiers.command);
            let wish: DVec3 = held.map(|(_, direction)| direction).sum();
            let pace = self.speed * seconds * if input.modifiers.shift { 5.0 } else { 1.0 };
            camera.eye += (camera.world_from_view * wish.with_y(0.0) + DVec3::Y * wish.y) * pace;
        });
    }
}

/// Turns left by `by.x` and up by `by.y`, and levels the horizon.
fn turned(rotation: DQuat, by: DVec2) -> DQuat {
    let (yaw, pitch, _) = rotation.to_euler(EulerRot::YXZ);
    DQuat::from_euler(EulerRot::YXZ, yaw + by.x, (pitch + by.y).clamp(-STEEPEST, STEEPEST), 0.0)
}
