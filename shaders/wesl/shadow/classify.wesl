// Writes the visibility of the pixels that the pages are sure of, and queues the others for rays.

import package::geometry::grid::{Queue, rows_after_append};
import package::shadow::{
    lookup::wanted_view,
    receiver::{PIXEL_GROUP, SKY, depth_at, frame, receiver_at},
    trace::{RAYS_PER_PIXEL, TRACE_GROUP},
    verdict::{Verdict, verdict_at},
};

var<storage, read_write> ray_queue: Queue;
// Has room for every pixel.
var<storage, read_write> queued_pixels: array<u32>;
var mask: texture_storage_2d<r32float, write>;

var<workgroup> unsure_count: atomic<u32>;
var<workgroup> first_queued: u32;

@compute @workgroup_size(PIXEL_GROUP, PIXEL_GROUP)
fn classify(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    if lane == 0 {
        atomicStore(&unsure_count, 0);
    }
    workgroupBarrier();
    var verdict = Verdict(true, 1);
    if all(id.xy < frame.size) {
        let depth = depth_at(id.xy);
        if depth != SKY {
            let receiver = receiver_at(id.xy, depth);
            verdict = verdict_at(receiver, wanted_view(receiver.position));
        }
        textureStore(mask, id.xy, vec4f(verdict.visibility));
    }
    // A tile's pixels stay together in the queue, so that neighbouring rays take the same way.
    var place = 0u;
    if !verdict.is_sure {
        place = atomicAdd(&unsure_count, 1);
    }
    workgroupBarrier();
    let count = atomicLoad(&unsure_count);
    if lane == 0 && count != 0 {
        first_queued = atomicAdd(&ray_queue.demand, count);
        let rows = rows_after_append(first_queued, count, arrayLength(&queued_pixels), TRACE_GROUP / RAYS_PER_PIXEL * atomicLoad(&ray_queue.layers));
        if rows != 0 {
            atomicMax(&ray_queue.rows, rows);
        }
    }
    workgroupBarrier();
    if !verdict.is_sure {
        queued_pixels[first_queued + place] = id.x | (id.y << 16);
    }
}
