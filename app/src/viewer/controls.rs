//! The fly camera.

use glam::{DQuat, DVec2, DVec3, EulerRot};
use hashbrown::HashSet;
use vsm::Camera;
use winit::{
    event::{MouseScrollDelta, WindowEvent},
    keyboard::{KeyCode, PhysicalKey},
};

pub const KEYS: &str =
    "drag: look, WASD: fly, Q/E: down/up, Shift: faster, wheel: speed, Space: pause, Esc: quit";

const MOVES: [(KeyCode, DVec3); 6] = [
    (KeyCode::KeyW, DVec3::NEG_Z),
    (KeyCode::KeyS, DVec3::Z),
    (KeyCode::KeyA, DVec3::NEG_X),
    (KeyCode::KeyD, DVec3::X),
    (KeyCode::KeyQ, DVec3::NEG_Y),
    (KeyCode::KeyE, DVec3::Y),
];

pub struct FlyControls {
    /// In units a second.
    speed: f64,
    held: HashSet<KeyCode>,
    is_dragging: bool,
    cursor: DVec2,
    /// Pixels dragged since the last frame.
    drag: DVec2,
}

impl FlyControls {
    pub fn new(speed: f64) -> Self {
        Self {
            speed,
            held: HashSet::new(),
            is_dragging: false,
            cursor: DVec2::ZERO,
            drag: DVec2::ZERO,
        }
    }

    pub fn handle(&mut self, event: &WindowEvent) {
        match event {
            WindowEvent::KeyboardInput { event, .. } => match event.physical_key {
                PhysicalKey::Code(key) if event.state.is_pressed() => drop(self.held.insert(key)),
                PhysicalKey::Code(key) => drop(self.held.remove(&key)),
                PhysicalKey::Unidentified(_) => {}
            },
            WindowEvent::MouseInput { state, .. } => self.is_dragging = state.is_pressed(),
            WindowEvent::CursorMoved { position, .. } => {
                let last = std::mem::replace(&mut self.cursor, DVec2::new(position.x, position.y));
                if self.is_dragging {
                    self.drag += self.cursor - last;
                }
            }
            WindowEvent::MouseWheel { delta, .. } => {
                let notches = match delta {
                    MouseScrollDelta::LineDelta(_, lines) => f64::from(*lines),
                    MouseScrollDelta::PixelDelta(pixels) => pixels.y / 40.0,
                };
                self.speed *= 1.25_f64.powf(notches);
            }
            WindowEvent::Focused(false) => self.held.clear(),
            _ => {}
        }
    }

    /// Moves the camera for a frame of `seconds`, in an image `height` pixels high.
    pub fn steer(&mut self, camera: &mut Camera, seconds: f64, height: u32) {
        let turn = std::mem::take(&mut self.drag) * 1.5 * camera.fov_y / f64::from(height);
        if turn != DVec2::ZERO {
            let (yaw, pitch, _) = camera.world_from_view.to_euler(EulerRot::YXZ);
            camera.world_from_view = DQuat::from_euler(
                EulerRot::YXZ,
                yaw - turn.x,
                (pitch - turn.y).clamp(-1.57, 1.57),
                0.0,
            );
        }
        let wish: DVec3 = MOVES
            .iter()
            .filter(|(key, _)| self.held.contains(key))
            .map(|(_, direction)| direction)
            .sum();
        let boost = if self.held.contains(&KeyCode::ShiftLeft) { 5.0 } else { 1.0 };
        camera.eye += (camera.world_from_view * wish.with_y(0.0) + DVec3::Y * wish.y)
            * self.speed
            * boost
            * seconds;
    }
}
