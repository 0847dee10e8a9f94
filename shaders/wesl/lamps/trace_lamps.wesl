// Traces a pair's shadow rays. Its pixels are compacted first, so that few of them cost little.

import package::geometry::grid::{Queue, group_number};
import package::lamps::{
    lamp::{TILE_PIXELS, spread_of},
    pair::{has_pair, lighting_in, load_visibility, pixel_in, store_visibility},
};
import package::rays::traverse::basis_along;
import package::shadow::{noise::{disc_point, pixel_noise}, ray::is_clear, trace::IS_QUEUED};

// What the maps leave in a pixel that they are unsure of.
const UNDECIDED: f32 = 0.5;

override RAYS_PER_LAMP: u32;

// Only counted up, for the statistics.
var<storage, read_write> ray_queue: Queue;

var<workgroup> undecided_count: atomic<u32>;
var<workgroup> undecided_lanes: array<u32, TILE_PIXELS>;
var<workgroup> clear_rays: array<atomic<u32>, TILE_PIXELS>;

// A lamp is a disc that faces the surface.
fn sees_lamp(pair: u32, lane: u32, ray: u32, rays: u32) -> bool {
    let lighting = lighting_in(pair, lane);
    let on_disc = spread_of(lighting.lamp, lighting.toward) * disc_point(ray, rays, pixel_noise(pixel_in(pair, lane)));
    return is_clear(lighting.surface.position, lighting.surface.normal, basis_along(lighting.toward.xyz) * vec3f(on_disc, 1), lighting.toward.w, lighting.lamp.channels);
}

@compute @workgroup_size(TILE_PIXELS)
fn trace_lamps(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if !has_pair(group) {
        return;
    }
    let pair = group_number(group);
    atomicStore(&clear_rays[lane], 0);
    atomicStore(&undecided_count, 0);
    let lighting = lighting_in(pair, lane);
    var visibility = select(lighting.unshadowed, UNDECIDED, lighting.is_open);
    if IS_QUEUED {
        visibility = load_visibility(pair, lane);
    }
    let is_undecided = visibility > 0 && visibility < 1;
    workgroupBarrier();
    if is_undecided {
        undecided_lanes[atomicAdd(&undecided_count, 1)] = lane;
    }
    workgroupBarrier();

    let count = atomicLoad(&undecided_count);
    let rays = select(1, RAYS_PER_LAMP, lighting.lamp.radius > 0);
    if lane == 0 && count != 0 {
        atomicAdd(&ray_queue.demand, count);
    }
    for (var i = lane; i < count * rays; i += TILE_PIXELS) {
        let owner = undecided_lanes[i / rays];
        atomicAdd(&clear_rays[owner], u32(sees_lamp(pair, owner, i % rays, rays)));
    }
    workgroupBarrier();
    store_visibility(pair, lane, select(visibility, f32(atomicLoad(&clear_rays[lane])) / f32(rays), is_undecided));
}
