//! Where the sun's maps lie this frame.
//!
//! Everything here is a function of the camera, the sun and the scene's bounds, with no memory of
//! earlier frames. So a mask does not depend on the path that led to it.

use glam::{DAffine3, DMat3, DVec3, IVec2, UVec2, Vec3Swizzles};
use vsm_compute::geometry::{Bounds, Camera, split_position};
use vsm_shaders::{
    constants::{MAX_LEVELS, NONE},
    types::{Focus, Level, Ring, View},
};

use crate::{
    ALL_CHANNELS, Frame, Layout, Sun, VsmSettings,
    windows::{Windows, pixel_angle},
};

/// The fallback's view follows the ring of levels.
pub(crate) const FALLBACK_VIEW: u32 = MAX_LEVELS;
pub(crate) const VIEW_COUNT: u32 = MAX_LEVELS + 1;
/// The fallback has one page, in the smallest table there is.
const FALLBACK_SHIFT: u32 = 3;

/// A level's anchor is the camera, rounded to this many texels. Coordinates then stay near 2^16,
/// where an `f32` resolves 1/128 of a texel, and the anchor moves once in eight windows' travel.
const ANCHOR_CELL: f64 = 131_072.0;

/// A sun has at least so many tables, which hold the levels of most scenes.
const LEAST_TABLES: u32 = 24;

/// All that a page's content depends on, besides the scene. A change flushes the level.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Projection {
    pub light_from_world: DMat3,
    pub texel: f64,
    /// In the light's frame, in texels.
    pub anchor: DVec3,
}

impl Projection {
    /// A view with this projection, and as yet no table or window.
    pub fn to_view(self) -> View {
        let (anchor_high, anchor_low) =
            split_position(self.light_from_world.transpose() * (self.anchor * self.texel));
        let [x, y, z] =
            [0, 1, 2].map(|row| (self.light_from_world.row(row) / self.texel).as_vec3());
        View { x, y, z, anchor_high, anchor_low, ..Default::default() }
    }

    /// Its level for a camera at `eye`, with as yet no place among others.
    pub fn to_level(self, eye: DVec3) -> Level {
        let eye =
            self.light_from_world * eye / self.texel - self.anchor - DVec3::new(0.5, 0.5, 0.0);
        Level {
            eye: eye.as_vec3(),
            texels_per_unit: self.texel.recip() as f32,
            ..Default::default()
        }
    }

    /// The same, anchored at the corner of `size` texels around its anchor.
    pub fn cornered(self, size: u32) -> Self {
        Self { anchor: self.anchor - DVec3::new(0.5, 0.5, 0.0) * f64::from(size), ..self }
    }
}

/// One map.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Map {
    pub view: u32,
    pub projection: Projection,
    /// The window's first page, counted from the anchor.
    pub window_origin: IVec2,
}

/// The maps from finest to coarsest, then the fallback.
#[derive(Clone, Debug)]
pub(crate) struct Levels {
    pub maps: Vec<Map>,
    /// A pixel wants the level whose exponent is floor(log2(distance × scale)).
    pub scale: f64,
    pub finest_exponent: i32,
    /// The sun's.
    pub channels: u8,
    /// If the GPU is to move the windows to the surfaces in view: the longest strip along the line
    /// of sight that one holds, in texels.
    pub strip_length: Option<f64>,
}

impl Levels {
    pub fn new(settings: &VsmSettings, frame: &Frame, sun: Sun) -> Self {
        let (camera, size) = (&frame.camera, frame.size());
        let (light_from_world, scene) = (sun.light_from_world(), frame.scene.bounds().or_unit());
        let seen_from_light = scene.transformed(DAffine3::from_mat3(light_from_world));
        let footprint = pixel_angle(camera, size) * settings.lod_bias.exp2();
        let mut levels = match settings.layout {
            Layout::Clipmap => {
                Self::clipmap(settings, camera, size, footprint, light_from_world, scene)
            }
            Layout::Single => Self::single(settings, footprint, light_from_world, seen_from_light),
        };
        let fallback = fitted(light_from_world, seen_from_light, settings.page_size, 1)
            .cornered(settings.page_size);
        levels.maps.push(Map {
            view: FALLBACK_VIEW,
            projection: fallback,
            window_origin: IVec2::ZERO,
        });
        Self { channels: sun.channels(), ..levels }
    }

    fn clipmap(
        settings: &VsmSettings,
        camera: &Camera,
        size: UVec2,
        footprint: f64,
        light_from_world: DMat3,
        scene: Bounds,
    ) -> Self {
        let page = f64::from(settings.page_size);
        let half_table = (settings.table_size() / 2) as i32;
        // What a window holds around its centre after snapping to pages, less a filter's reach.
        let radius = (f64::from(half_table) - 1.25) * page;

        let Windows { focus, scale, lead, strip_length } = match camera.fixed_distance() {
            Some(height) => Windows::orthographic(camera, size, footprint, radius, height, scene),
            None => Windows::perspective(camera, size, footprint, radius),
        };
        let far = scene.farthest_from(focus);
        let [nearest, farthest] =
            camera.fixed_distance().map_or([camera.near, far], |fixed| [0.99 * fixed, fixed]);
        let coarsest_texel =
            (farthest * scale).max(far / radius).max(scene.diagonal() / (2.0 * page));
        let exponent_at = |distance: f64| (distance * scale).log2().floor() as i32;
        let coarsest = coarsest_texel.log2().ceil() as i32;
        // Past 14 orders of magnitude one end must go. What is kept then starts not far under a unit.
        let least = (coarsest + 1 - MAX_LEVELS as i32).min(exponent_at(1e-5));
        let finest = exponent_at(nearest).clamp(least, coarsest);
        let coarsest = coarsest.min(finest + MAX_LEVELS as i32 - 1);

        let map = |exponent: i32| {
            let texel = f64::from(exponent).exp2();
            let eye = light_from_world * focus / texel;
            let anchor = (eye / ANCHOR_CELL).round() * ANCHOR_CELL;
            let lead = if far > radius * texel { lead } else { 0.0 };
            let center = eye - anchor + light_from_world * camera.forward() * lead;
            Map {
                view: exponent.rem_euclid(MAX_LEVELS as i32) as u32,
                projection: Projection { light_from_world, texel, anchor },
                window_origin: (center.xy() / page).floor().as_ivec2() - half_table,
            }
        };
        Self {
            maps: (finest..=coarsest).map(map).collect(),
            scale,
            finest_exponent: finest,
            channels: ALL_CHANNELS,
            strip_length,
        }
    }

    fn single(
        settings: &VsmSettings,
        footprint: f64,
        light_from_world: DMat3,
        scene: Bounds,
    ) -> Self {
        let base = fitted(light_from_world, scene, settings.virtual_size, settings.page_size);
        let mip = |view: u32| Map {
            view,
            projection: Projection {
                texel: base.texel * f64::from(1 << view),
                anchor: base.anchor / f64::from(1 << view),
                ..base
            },
            window_origin: IVec2::splat(-(settings.table_size() as i32) / 2),
        };
        Self {
            maps: (0..settings.table_size().ilog2()).map(mip).collect(),
            scale: footprint / base.texel,
            finest_exponent: 0,
            channels: ALL_CHANNELS,
            strip_length: None,
        }
    }

    pub fn ring(&self) -> Ring {
        Ring {
            scale: self.scale as f32,
            finest_exponent: self.finest_exponent,
            count: self.maps.len() as i32 - 1,
            finest_view: self.maps[0].view,
        }
    }

    /// What the kernels that move the windows need, if any are to be moved.
    pub fn focus(&self, camera: &Camera) -> Option<Focus> {
        self.strip_length.map(|length| Focus {
            ring: self.ring(),
            forward: camera.forward().as_vec3(),
            strip_length: length as f32,
        })
    }

    /// How many tables its levels need. It grows in steps, since a change drops the cache.
    pub fn tables(&self) -> u32 {
        (self.maps.len() as u32 - 1).next_multiple_of(4).max(LEAST_TABLES)
    }

    /// How many entries so many tables have, with the fallback's.
    pub fn entries(settings: &VsmSettings, tables: u32) -> u32 {
        tables * settings.table_size().pow(2) + (1 << (2 * FALLBACK_SHIFT))
    }

    /// The maps as the shaders see them. `cached` has the projection under which each view's
    /// pages were drawn, and is brought up to date.
    pub fn to_gpu(
        &self,
        settings: &VsmSettings,
        tables: u32,
        eye: DVec3,
        cached: &mut Vec<Option<Projection>>,
    ) -> (Vec<View>, Vec<Level>) {
        let table_size = settings.table_size();
        // A view out of use has no window, so it loses its pages.
        let mut views = vec![View::default(); VIEW_COUNT as usize];
        let mut levels = vec![Level::default(); views.len()];
        let drawn = std::mem::replace(cached, vec![None; views.len()]);

        for (rank, map) in self.maps.iter().enumerate() {
            let anchor = map.projection.anchor;
            let index = map.view as usize;
            // A level keeps its table as the range of levels shifts.
            let (table, shift, window_size) = match map.view {
                FALLBACK_VIEW => (tables, FALLBACK_SHIFT, 1),
                _ => {
                    let table = (self.finest_exponent + rank as i32).rem_euclid(tables as i32);
                    (table as u32, table_size.ilog2(), table_size as i32)
                }
            };
            views[index] = View {
                table: table * table_size.pow(2),
                shift,
                window_origin: map.window_origin,
                skipped: (!self.channels).into(),
                window_size,
                ..map.projection.to_view()
            };
            let coarser = self.maps.get(rank + 1);
            let to_coarser =
                coarser.map_or(DVec3::ZERO, |coarser| anchor - 2.0 * coarser.projection.anchor);
            levels[index] = Level {
                to_coarser: (to_coarser.xy() / f64::from(settings.page_size)).round().as_ivec2(),
                coarser: coarser.map_or(NONE, |coarser| coarser.view),
                rank: rank as u32,
                flush: (drawn.get(index) != Some(&Some(map.projection))).into(),
                ..map.projection.to_level(eye)
            };
            cached[index] = Some(map.projection);
        }
        (views, levels)
    }
}

/// A projection of `size` texels around a box in the light's frame, anchored at its middle. The
/// texel size and the anchor move in steps, so that most changes of the box keep the cache.
pub(crate) fn fitted(
    light_from_world: DMat3,
    scene: Bounds,
    size: u32,
    anchor_step: u32,
) -> Projection {
    let width = 2.0 * scene.half_size().xy().max_element().max(1e-6 * scene.diagonal());
    let least_texel = width / f64::from(size - anchor_step - 2);
    let texel = ((16.0 * least_texel.log2()).ceil() / 16.0).exp2();
    let step = f64::from(anchor_step);
    Projection { light_from_world, texel, anchor: (scene.center() / (texel * step)).round() * step }
}
