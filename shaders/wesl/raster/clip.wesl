// Clipping a triangle in a perspective view's own space (Sutherland and Hodgman 1974).
//
// Only what passes behind the centre of projection or far outside the view is clipped, to keep the
// texel coordinates small enough to be precise.

import package::raster::view::{near_of, views};

// In texels from the view's axis.
const GUARD_BAND: f32 = 32768;
const CLIP_PLANES: u32 = 5;

struct Polygon {
    corners: array<vec3f, 3 + CLIP_PLANES>,
    count: u32,
}

fn clip_plane(view: u32, index: u32) -> vec4f {
    if index == 0 {
        return vec4f(0, 0, 1, -near_of(view));
    }
    let across = select(-1.0, 1.0, (index & 1) == 0) * views[view].focal / GUARD_BAND;
    return vec4f(select(vec2f(across, 0), vec2f(0, across), index > 2), 1, 0);
}

fn needs_clipping(view: u32, point: vec3f) -> bool {
    return point.z < max(near_of(view), max(abs(point.x), abs(point.y)) * views[view].focal / GUARD_BAND);
}

fn project_corner(view: u32, point: vec3f) -> vec2f {
    return fma(point.xy, vec2f(views[view].focal / max(point.z, near_of(view))), views[view].center);
}

fn clip_triangle(view: u32, a: vec3f, b: vec3f, c: vec3f) -> Polygon {
    var polygon: Polygon;
    polygon.corners[0] = a;
    polygon.corners[1] = b;
    polygon.corners[2] = c;
    polygon.count = 3;
    // The near plane comes last: by then the sides have taken all that rounding would scatter.
    for (var index = CLIP_PLANES; index > 0 && polygon.count != 0; index--) {
        let plane = clip_plane(view, index - 1);
        var kept: Polygon;
        var last = polygon.corners[polygon.count - 1];
        for (var i = 0u; i < polygon.count; i++) {
            let next = polygon.corners[i];
            let heights = vec2f(dot(plane, vec4f(last, 1)), dot(plane, vec4f(next, 1)));
            if (heights.x >= 0) != (heights.y >= 0) && kept.count < 3 + CLIP_PLANES {
                // Always from the inside out, so that the triangle across the edge gets the same point.
                let enters = heights.y >= 0;
                let inside = select(last, next, enters);
                let ends = select(heights, heights.yx, enters);
                kept.corners[kept.count] = fma(select(next, last, enters) - inside, vec3f(ends.x / (ends.x - ends.y)), inside);
                kept.count++;
            }
            if heights.y >= 0 && kept.count < 3 + CLIP_PLANES {
                kept.corners[kept.count] = next;
                kept.count++;
            }
            last = next;
        }
        polygon = kept;
    }
    return polygon;
}
