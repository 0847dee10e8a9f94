//! A setup's camera: from its settings, else from its scene, else one that frames the subject.

use anyhow::{Context, Result, ensure};
use glam::{DQuat, DVec3, dvec3};
use vsm::Camera;
use vsm_scenes::Projection;

use crate::{Setup, path::PathKey, settings::CameraSettings};

const DEFAULT_FOV_DEGREES: f64 = 50.0;
const DEFAULT_VIEW_FROM: DVec3 = dvec3(0.5, 0.45, 0.74);
/// The default near plane, as a share of the subject's diagonal. Reversed float depth loses nothing
/// to a close one.
const NEAR_OF_SUBJECT: f64 = 1e-6;
/// It is at most this share of the distance to the target.
const NEAR_OF_TARGET: f64 = 1e-3;
/// An orthographic view sees this many of its heights past the subject, for the ground behind it.
/// Its depth is linear, so more would cost precision everywhere.
const HEIGHTS_PAST_SUBJECT: f64 = 64.0;

impl Setup {
    pub(crate) fn camera(&self) -> Result<Camera> {
        let (given, subject) = (self.settings.camera, self.subject.or_unit());
        let own = self.playback.viewpoint().filter(|_| given.eye.is_none());
        let projection = (given.ortho_height.map(Projection::Orthographic))
            .or(given.fov.map(perspective))
            .or(own.map(|viewpoint| viewpoint.projection))
            .unwrap_or(perspective(DEFAULT_FOV_DEGREES));
        let near = given.near.or(own.and_then(|viewpoint| viewpoint.near));

        let world_from_camera = own.map(|viewpoint| self.playback.world_from_node(viewpoint.node));
        if let (Some(transform), None) = (world_from_camera, given.target) {
            let back = transform.z_axis.normalize();
            let right = transform.y_axis.cross(back).normalize();
            let world_from_view = DQuat::from_rotation_axes(right, back.cross(right), back);
            let default_near = NEAR_OF_SUBJECT * subject.diagonal();
            return Camera::new(transform.translation, world_from_view, 1.0, default_near)
                .and_then(|placed| self.with_lens(placed, projection, near))
                .context("the scene's camera is of no use, so set `camera.eye`");
        }

        let target = given.target.map_or(subject.center(), DVec3::from);
        let eye =
            given.eye.map(DVec3::from).or(world_from_camera.map(|transform| transform.translation));
        let eye = eye.unwrap_or_else(|| self.framing_eye(target, projection));
        let placed = self.placed(eye, target).context("change `camera.eye` or `camera.target`")?;
        self.with_lens(placed, projection, near).context("`camera`")
    }

    /// A camera, moved to a key of a path.
    pub(crate) fn camera_at(&self, camera: &Camera, key: PathKey) -> Result<Camera> {
        let height = key.ortho_height.or(self.settings.camera.ortho_height);
        let projection = (height.map(Projection::Orthographic).or(key.fov.map(perspective)))
            .or(camera.fixed_distance().map(Projection::Orthographic))
            .unwrap_or(Projection::Perspective(camera.fov_y));
        let stays_perspective =
            camera.fixed_distance().is_none() && matches!(projection, Projection::Perspective(_));
        let near = stays_perspective.then_some(camera.near).or(self.settings.camera.near);
        Ok(self.with_lens(self.placed(key.eye.into(), key.target.into())?, projection, near)?)
    }

    /// A camera that has moved. An orthographic one gets the far plane that it now needs.
    pub fn refitted(&self, camera: Camera) -> Result<Camera> {
        Ok(camera
            .fixed_distance()
            .map_or(Ok(camera), |height| self.orthographic(camera, height))?)
    }

    /// The settings that give this camera. It looks at `target`.
    pub fn camera_settings(&self, camera: &Camera, mut target: DVec3) -> CameraSettings {
        // Straight up or down, only a slight lean can say where the top of the image is.
        let up = camera.world_from_view * DVec3::Y;
        if up.y.abs() < 1e-6 {
            let lean = -1e-7 * camera.forward().y * up;
            let ahead = DVec3::Y * camera.forward().y + lean;
            target = camera.eye + ahead * target.distance(camera.eye);
        }
        let is_perspective = camera.fixed_distance().is_none();
        CameraSettings {
            eye: Some(camera.eye.into()),
            target: Some(target.into()),
            fov: is_perspective.then(|| camera.fov_y.to_degrees()),
            ortho_height: camera.fixed_distance(),
            near: is_perspective.then_some(camera.near),
            mode: self.settings.camera.mode,
        }
    }

    /// From where all of the subject is in view.
    fn framing_eye(&self, target: DVec3, projection: Projection) -> DVec3 {
        let radius = self.subject.or_unit().farthest_from(target);
        let aspect = f64::from(self.size().x) / f64::from(self.size().y);
        let distance = match projection {
            Projection::Perspective(fov_y) => {
                radius / ((0.5 * fov_y).tan() * aspect.min(1.0)).atan().sin()
            }
            // So far back that the near plane stays above the ground.
            Projection::Orthographic(height) => 2.0 * (radius + height),
        };
        target + DEFAULT_VIEW_FROM.normalize() * distance
    }

    /// A camera with the default near plane, and as yet no lens.
    fn placed(&self, eye: DVec3, target: DVec3) -> Result<Camera> {
        ensure!(eye != target, "the eye is at its target, so it has no direction");
        let near = (NEAR_OF_SUBJECT * self.subject.or_unit().diagonal())
            .min(NEAR_OF_TARGET * eye.distance(target));
        Ok(Camera::looking_at(eye, target, 1.0, near)?)
    }

    fn with_lens(
        &self,
        placed: Camera,
        projection: Projection,
        near: Option<f64>,
    ) -> vsm::Result<Camera> {
        match projection {
            Projection::Perspective(fov_y) => {
                let near = near.filter(|&near| near > 0.0).unwrap_or(placed.near);
                Camera::new(placed.eye, placed.world_from_view, fov_y, near)
            }
            Projection::Orthographic(height) => {
                // Positions count from the eye in `f32`. One that is very far from the scene comes
                // closer, which shows the same.
                let (scene, forward) = (self.bounds.or_unit(), placed.forward());
                let clearance = forward.dot(scene.center() - placed.eye) - 16.0 * scene.diagonal();
                let near = near.unwrap_or(0.0);
                let eye =
                    placed.eye + forward * if clearance > 0.0 { near.max(clearance) } else { near };
                self.orthographic(Camera { eye, ..placed }, height)
            }
        }
    }

    fn orthographic(&self, camera: Camera, height: f64) -> vsm::Result<Camera> {
        let past_subject = 2.0 * self.subject.or_unit().farthest_from(camera.eye);
        camera.orthographic(height, past_subject + HEIGHTS_PAST_SUBJECT * height)
    }
}

fn perspective(fov_degrees: f64) -> Projection {
    Projection::Perspective(fov_degrees.to_radians())
}

/// Fails, naming the key under `section`, if a lens makes no sense.
pub(crate) fn validate_lens(
    section: &str,
    fov: Option<f64>,
    ortho_height: Option<f64>,
) -> Result<()> {
    if let Some(fov) = fov {
        ensure!(
            fov > 0.0 && fov < 180.0,
            "`{section}.fov`, the field of view, must be above 0 and below 180 degrees, but is {fov:?}"
        );
    }
    if let Some(height) = ortho_height {
        ensure!(
            height > 0.0 && (height as f32).is_normal(),
            "`{section}.ortho_height` must be finite and above 0, but is {height:?}"
        );
    }
    Ok(())
}

/// Fails, naming the key, unless the GPU can hold a point.
pub(crate) fn validate_point(key: &str, point: [f64; 3]) -> Result<()> {
    ensure!(DVec3::from(point).as_vec3().is_finite(), "`{key}` must be finite, but is {point:?}");
    Ok(())
}

impl CameraSettings {
    pub(crate) fn validate(&self) -> Result<()> {
        validate_lens("camera", self.fov, self.ortho_height)?;
        self.eye.map_or(Ok(()), |eye| validate_point("camera.eye", eye))?;
        self.target.map_or(Ok(()), |target| validate_point("camera.target", target))?;
        if let Some(near) = self.near {
            ensure!(
                near > 0.0 && (near as f32).is_normal(),
                "`camera.near` must be finite and above 0, but is {near:?}"
            );
        }
        Ok(())
    }
}
