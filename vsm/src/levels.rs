//! Where the sun's maps lie this frame.
//!
//! Everything here is a function of the camera, the sun and the scene's bounds, with no memory of
//! earlier frames. So a mask does not depend on the path that led to it.

use glam::{DAffine3, DMat3, DVec3, IVec2, UVec2, Vec3Swizzles};
use vsm_compute::geometry::{Bounds, Camera, split_position};
use vsm_shaders::{
    constants::{MAX_LEVELS, NONE},
    types::{Level, Ring, View},
};

use crate::{ALL_CHANNELS, Layout, Sun, VsmSettings};

/// The fallback's view follows the ring of levels.
pub(crate) const FALLBACK_VIEW: u32 = MAX_LEVELS;
pub(crate) const VIEW_COUNT: u32 = MAX_LEVELS + 1;
/// The fallback has one page, in the smallest table there is.
const FALLBACK_SHIFT: u32 = 3;

/// A level's anchor is the camera, rounded to this many texels. Coordinates then stay near 2^16,
/// where an `f32` resolves 1/128 of a texel, and the anchor moves once in eight windows' travel.
const ANCHOR_CELL: f64 = 131_072.0;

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
}

impl Levels {
    pub fn new(
        settings: &VsmSettings,
        camera: &Camera,
        size: UVec2,
        sun: Sun,
        scene: Bounds,
    ) -> Self {
        let light_from_world = sun.light_from_world();
        let scene = scene.or_unit();
        let seen_from_light = scene.transformed(DAffine3::from_mat3(light_from_world));
        let footprint = camera.footprint(size) * settings.lod_bias.exp2();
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

        let (focus, scale, lead) = match camera.fixed_distance() {
            Some(_) => (middle_of_sight(camera, scene), footprint, 0.0),
            None => {
                // A level serves the pixels from 1/scale to 2/scale of its texels away. Through a long
                // lens that is past the window's edge, so the window moves ahead to the middle of them.
                let cos = camera.half_extent(size).length().atan().cos();
                let ahead = (2.0 * cos).min(1.5 / cos);
                let slice_radius = (4.0 - 4.0 * ahead * cos + ahead * ahead).sqrt();
                let scale = footprint.max(slice_radius / radius);
                (camera.eye, scale, if 2.0 / scale > radius { ahead / scale } else { 0.0 })
            }
        };
        let far = scene.farthest_from(focus);
        let [nearest, farthest] =
            camera.fixed_distance().map_or([camera.near, far], |fixed| [0.99 * fixed, fixed]);
        let coarsest_texel =
            (farthest * scale).max(far / radius).max(scene.diagonal() / (2.0 * page));
        let coarsest = coarsest_texel.log2().ceil() as i32;
        let finest = ((nearest * scale).log2().floor() as i32)
            .clamp(coarsest + 1 - MAX_LEVELS as i32, coarsest);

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

    /// How many entries the tables of all the views have.
    pub fn entries(settings: &VsmSettings) -> u32 {
        MAX_LEVELS * settings.table_size().pow(2) + (1 << (2 * FALLBACK_SHIFT))
    }

    /// The maps as the shaders see them. `cached` has the projection under which each view's
    /// pages were drawn, and is brought up to date.
    pub fn to_gpu(
        &self,
        settings: &VsmSettings,
        eye: DVec3,
        cached: &mut [Option<Projection>; VIEW_COUNT as usize],
    ) -> (Vec<View>, Vec<Level>) {
        let table_size = settings.table_size();
        // A view out of use has no window, so it loses its pages.
        let unused = |view: u32| View {
            table: view * table_size.pow(2),
            shift: if view == FALLBACK_VIEW { FALLBACK_SHIFT } else { table_size.ilog2() },
            ..Default::default()
        };
        let mut views: Vec<_> = (0..VIEW_COUNT).map(unused).collect();
        let mut levels = vec![Level::default(); views.len()];
        let drawn = std::mem::replace(cached, [None; VIEW_COUNT as usize]);

        for (rank, map) in self.maps.iter().enumerate() {
            let anchor = map.projection.anchor;
            let index = map.view as usize;
            views[index] = View {
                table: views[index].table,
                shift: views[index].shift,
                window_origin: map.window_origin,
                skipped: (!self.channels).into(),
                window_size: if map.view == FALLBACK_VIEW { 1 } else { table_size as i32 },
                ..map.projection.to_view()
            };
            let coarser = self.maps.get(rank + 1);
            let to_coarser =
                coarser.map_or(DVec3::ZERO, |coarser| anchor - 2.0 * coarser.projection.anchor);
            levels[index] = Level {
                to_coarser: (to_coarser.xy() / f64::from(settings.page_size)).round().as_ivec2(),
                coarser: coarser.map_or(NONE, |coarser| coarser.view),
                rank: rank as u32,
                flush: (drawn[index] != Some(map.projection)).into(),
                ..map.projection.to_level(eye)
            };
            cached[index] = Some(map.projection);
        }
        (views, levels)
    }
}

/// The middle of the stretch of a camera's axis that lies within the scene, or passes closest.
fn middle_of_sight(camera: &Camera, scene: Bounds) -> DVec3 {
    let forward = camera.forward();
    let [a, b] = [scene.min, scene.max].map(|corner| (corner - camera.eye) / forward);
    let (enters, leaves) = (a.min(b).max_element().max(0.0), a.max(b).min_element());
    let closest = forward.dot(scene.center() - camera.eye);
    camera.eye + forward * if enters <= leaves { enters.midpoint(leaves) } else { closest }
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
