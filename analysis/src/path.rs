//! Camera paths.

use anyhow::{Result, ensure};
use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::{
    camera::{validate_lens, validate_point},
    lights::validate_direction,
};

/// A moment of a camera path. Between two, all of it moves in a straight line.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PathKey {
    /// Seconds from the path's start.
    pub at: f64,
    /// Where the camera stands.
    pub eye: [f64; 3],
    /// What it looks at.
    pub target: [f64; 3],
    /// The vertical field of view in degrees. By default, the camera's own.
    pub fov: Option<f64>,
    /// The height of an orthographic view, in place of `fov`. By default, the camera's own.
    pub ortho_height: Option<f64>,
    /// Toward the sun. By default, the sun's own direction.
    pub sun: Option<[f64; 3]>,
    /// The time in the scene's animation. By default the scene stands still.
    pub time: Option<f64>,
}

/// Fails, naming the key and its value, if a path makes no sense.
pub(crate) fn validate(path: &[PathKey]) -> Result<()> {
    let moments = || path.iter().map(|key| key.at);
    ensure!(
        moments().all(|at| (0.0..1e6).contains(&at)) && moments().is_sorted(),
        "the keys of `path` must be in the order of `at`, from 0 on"
    );
    for (index, key) in path.iter().enumerate() {
        let name = format!("path[{index}]");
        validate_lens(&name, key.fov, key.ortho_height)?;
        validate_point(&format!("{name}.eye"), key.eye)?;
        validate_point(&format!("{name}.target"), key.target)?;
        validate_direction(&format!("`{name}.sun`"), key.sun)?;
        ensure!(key.eye != key.target, "`{name}`: the eye is at its target, so move one of them");
        ensure!(key.time.is_none_or(f64::is_finite), "`{name}.time` must be finite");
    }
    Ok(())
}

/// The length of a path in seconds.
pub fn duration(path: &[PathKey]) -> f64 {
    path.last().map_or(0.0, |key| key.at)
}

/// The path's state at a moment. Before and after it, its ends hold.
pub fn sample(path: &[PathKey], at: f64) -> Option<PathKey> {
    let next = path.partition_point(|key| key.at <= at);
    let from = *path.get(next.saturating_sub(1))?;
    let Some(to) = path.get(next).filter(|_| next > 0) else { return Some(from) };
    let share = (at - from.at) / (to.at - from.at);
    let number = |a: f64, b: f64| a + (b - a) * share;
    let vector = |a: [f64; 3], b: [f64; 3]| {
        (DVec3::from(a) + (DVec3::from(b) - DVec3::from(a)) * share).to_array()
    };
    Some(PathKey {
        at,
        eye: vector(from.eye, to.eye),
        target: vector(from.target, to.target),
        fov: from.fov.map(|fov| number(fov, to.fov.unwrap_or(fov))),
        ortho_height: from
            .ortho_height
            .map(|height| number(height, to.ortho_height.unwrap_or(height))),
        sun: from.sun.map(|sun| vector(sun, to.sun.unwrap_or(sun))),
        // An animation that loops must not run backward to its start.
        time: from.time.map(|time| number(time, to.time.unwrap_or(time).max(time))),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_blend_and_ends_hold() {
        let key = |at, x, time| PathKey {
            at,
            eye: [x, 0.0, 0.0],
            target: [0.0; 3],
            fov: None,
            ortho_height: None,
            sun: None,
            time: Some(time),
        };
        let path = [key(1.0, 2.0, 5.0), key(3.0, 6.0, 7.0), key(4.0, 7.0, 0.0)];
        let states = [0.0, 1.5, 3.5, 9.0]
            .map(|at| sample(&path, at).map(|key| (key.eye[0], key.time.unwrap())).unwrap());
        assert_eq!(states, [(2.0, 5.0), (3.0, 5.5), (6.5, 7.0), (7.0, 0.0)]);
        assert_eq!(sample(&[], 0.0), None);
    }
}
