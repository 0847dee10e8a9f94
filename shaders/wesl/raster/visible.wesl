// Whether a piece of an instance may cover a dirty page of a view.

import package::geometry::scene::{NO_CHUNK, Part, chunks, clusters};
import package::raster::{dirty::{dirty_texels, touches_dirty}, view::{Rect, box_texels, texel_from_mesh}};

fn part_is_visible(part: Part, view: u32) -> bool {
    if part.chunk_layer >> 1 == NO_CHUNK {
        return false;
    }
    let chunk = chunks[part.chunk_layer >> 1];
    let texels = box_texels(view, texel_from_mesh(part, view), chunk.center, chunk.half_size, dirty_texels(view));
    return touches_dirty(view, part.chunk_layer & 1, texels);
}

// The texels around the dirty pages that a cluster may cover. `number` counts within the part's
// chunk, and may lie past its end.
fn cluster_texels(part: Part, view: u32, number: u32) -> Rect {
    let chunk = chunks[part.chunk_layer >> 1];
    if number >= chunk.cluster_count {
        return Rect(vec2i(1), vec2i());
    }
    let cluster = clusters[chunk.first_cluster + number];
    return box_texels(view, texel_from_mesh(part, view), cluster.center, cluster.half_size, dirty_texels(view));
}
