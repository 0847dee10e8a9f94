// Filters of a fixed width in texels.

import package::shadow::{lookup::{Site, lit_share, weigh_bilinear}, noise::disc_point};

fn hard_filter(site: Site) -> f32 {
    return lit_share(weigh_bilinear(site, vec2f()));
}

fn pcf4_filter(site: Site) -> f32 {
    var sum = vec2f();
    for (var i = 0u; i < 4; i++) {
        sum += weigh_bilinear(site, vec2f(vec2u(i & 1, i >> 1)) - 0.5);
    }
    return lit_share(sum);
}

// The weights 1 2 3 2 1, slid by a fraction of a texel, lie on six texels. One bilinear comparison
// takes each pair of those, from the point between them that splits its weight as they do.
fn tent_filter(site: Site) -> f32 {
    let slide = fract(site.position.xy);
    let weights = mat3x2f(3 - 2 * slide, vec2f(5), 1 + 2 * slide);
    let offsets = mat3x2f((2 - slide) / weights[0] - 2, (2 + slide) / weights[1], slide / weights[2] + 2);
    var sum = vec2f();
    for (var y = 0; y < 3; y++) {
        for (var x = 0; x < 3; x++) {
            sum += weights[x].x * weights[y].y * weigh_bilinear(site, vec2f(offsets[x].x, offsets[y].y) - slide);
        }
    }
    return lit_share(sum);
}

// A few taps of a disc, for accumulation over frames to fill in.
fn disc_filter(site: Site, radius: f32, taps: u32, noise: vec2f) -> f32 {
    var sum = vec2f();
    for (var i = 0u; i < taps; i++) {
        sum += weigh_bilinear(site, radius * disc_point(i, taps, noise));
    }
    return lit_share(sum);
}
