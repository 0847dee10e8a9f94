// What the kernels of cascaded and baked shadow maps share.

import package::raster::view::View;

const MAX_CASCADES: u32 = 8;

// What is to be done with a map in this frame.
const DRAWS_STATIC: u32 = 1;
const DRAWS_MIXED: u32 = 2;
const HAS_MOVING_LAYER: u32 = 4;
const WAS_LOADED: u32 = 8;

struct CascadeSetup {
    // The baked map, if it follows the cascades.
    baked: View,
    // The far end of each cascade, where they are given. Zero where they are to be worked out.
    splits: array<vec4f, 2>,
    eye_high: vec3f,
    count: u32,
    eye_low: vec3f,
    view_count: u32,
    // The eye and the camera's direction, in the light's frame.
    eye_across_high: vec2f,
    eye_across_low: vec2f,
    forward: vec3f,
    // The tangent of the angle from the image's centre to its corner.
    corner: f32,
    // For an orthographic camera, the distance to that corner in its place.
    girth: f32,
    // As in a `View`.
    skipped: u32,
    // The depths to cover. If `fits` is set, they shrink to those in view.
    range: vec2f,
    fits: u32,
    // From 0 for even splits to 1 for logarithmic ones.
    lambda: f32,
    resolution: f32,
    window_size: i32,
    table_shift: u32,
    // Room around a sphere: in texels for the filter, and in world units for penumbrae.
    filter_room: f32,
    penumbra_room: f32,
    // How much larger a sphere is made if its cascade is to be kept, as a share of its radius.
    slack: f32,
    // A bit for each cascade that is redrawn in every frame, and for each whose turn it is.
    uncached: u32,
    due: u32,
    // Cached cascades that start nearer than this get a layer for moving casters.
    mover_distance: f32,
    depth_bias: f32,
    normal_offset: f32,
    blend: f32,
    baked_work: u32,
    // Whether the lamps' maps, whose views follow the sun's, are others than in the last frame.
    lamps_changed: u32,
    pages_in_use: u32,
    // Whether to leave the maps as they are, and only follow the camera.
    is_frozen: u32,
}

var<uniform> cascade_setup: CascadeSetup;
// Keys of minus the least depth in view, and of the greatest. Zero if only sky is.
var<storage, read_write> visible_range: array<atomic<u32>, 2>;
// For each map, its work in this frame, and in the last.
var<storage, read_write> cascade_work: array<vec2u>;
