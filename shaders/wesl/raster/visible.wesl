// Whether a piece of an instance may cover a dirty page of a view.

import package::geometry::scene::{NO_CHUNK, Part, chunks, clusters};
import package::raster::{dirty::box_touches_dirty, view::texel_from_mesh};

fn part_is_visible(part: Part, view: u32) -> bool {
    if part.chunk_layer >> 1 == NO_CHUNK {
        return false;
    }
    let chunk = chunks[part.chunk_layer >> 1];
    return box_touches_dirty(view, part.chunk_layer & 1, texel_from_mesh(part, view), chunk.center, chunk.half_size);
}

// `number` counts within the part's chunk, and may lie past its end.
fn cluster_is_visible(part: Part, view: u32, number: u32) -> bool {
    let chunk = chunks[part.chunk_layer >> 1];
    if number >= chunk.cluster_count {
        return false;
    }
    let cluster = clusters[chunk.first_cluster + number];
    return box_touches_dirty(view, part.chunk_layer & 1, texel_from_mesh(part, view), cluster.center, cluster.half_size);
}
