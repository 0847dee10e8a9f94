// Where two thin surfaces join, as a wall does a floor.
//
// Within a texel of the join, some taps see the wall and some the lit floor, whichever side of the
// wall the receiver is on: light leaks in behind it, and a dark line runs before it. But the wall's
// own texels give its plane, and that tells the two sides apart.

import package::pages::table::levels;
import package::raster::view::ROUNDING;
import package::shadow::{lookup::{BIAS_CONSTANT, Site, Tap, clearance_of, tap_texel}, receiver::SURFACE_DOUBT};

// In texels: what the height of a plane that is found from four texels may be off by.
const PLANE_TOLERANCE: f32 = 0.05;
// Surfaces that join at 45° or more differ in slope by at least this. The receiver's own bumps do not.
const LEAST_FOLD: f32 = 0.8;
// In texels: a receiver further than this from a join has no tap on its other side.
const CREASE_REACH: f32 = 1.5;

const NO_CREASE: u32 = 0;
const BEHIND_CREASE: u32 = 1;
const BEFORE_CREASE: u32 = 2;

// Which side of a join the receiver is on. `taps` are the 2×2 texels around it.
fn side_of_crease(site: Site, taps: array<Tap, 9>) -> u32 {
    let clearances = vec4f(clearance_of(taps[0]), clearance_of(taps[1]), clearance_of(taps[2]), clearance_of(taps[3]));
    let columns = max(clearances.xy, clearances.zw);
    let clearance = max(columns.x, columns.y);
    if clearance <= PLANE_TOLERANCE {
        return NO_CREASE;
    }
    // The highest tap's plane, from the texels beyond it: one in its row, and one in its column.
    let is_last = vec2(columns.y == clearance, max(clearances.z, clearances.w) == clearance);
    let outward = select(vec2i(-1), vec2i(1), is_last);
    let corner = vec2i(floor(site.position.xy)) + vec2i(is_last);
    let offset = site.position.xy - vec2f(corner);
    let own = clearance - dot(site.slope, offset);
    let rises = vec2f(tap_texel(site, corner + vec2i(outward.x, 0)).height, tap_texel(site, corner + vec2i(0, outward.y)).height) - own;
    let gradient = rises * vec2f(outward);
    let height = own + dot(gradient, offset);
    let fold = length(gradient - site.slope);
    // Through a long lens, the receiver is so many texels from the camera that it is rounded too.
    let rounding = SURFACE_DOUBT + ROUNDING * length(site.position - levels[site.view].eye);
    if fold < LEAST_FOLD || abs(height) < rounding * (2 + fold) || height > clearance || abs(height) > max(CREASE_REACH * fold, 2 * BIAS_CONSTANT) {
        return NO_CREASE;
    }
    // A step looks like a plane in those three texels, but not further on.
    let tolerance = PLANE_TOLERANCE + 1e-3 * min(fold, 100);
    if abs(tap_texel(site, corner + 2 * outward).height - own - 2 * (rises.x + rises.y)) > tolerance {
        return NO_CREASE;
    }
    let along = gradient - site.slope;
    let on_plane = abs(clearances - (clearance - dot(along, vec2f(is_last))) - vec4f(0, along.x, along.y, along.x + along.y)) < vec4f(tolerance);
    if height < 0 {
        // Something else may still be in the way.
        return select(NO_CREASE, BEFORE_CREASE, all(on_plane | (clearances < vec4f(PLANE_TOLERANCE))));
    }
    // If the plane shows beneath the receiver's too, the receiver is a groove in it, not a floor.
    return select(BEHIND_CREASE, NO_CREASE, any(on_plane & (clearances < vec4f())));
}
