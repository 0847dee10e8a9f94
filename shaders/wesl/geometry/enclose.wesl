// The box around the boxes of a workgroup's lanes.

import package::geometry::scene::{CLUSTER_SIZE, GroupBox};

var<workgroup> lowest: array<vec3f, CLUSTER_SIZE>;
var<workgroup> highest: array<vec3f, CLUSTER_SIZE>;

// For every lane to call. Only the first gets the result.
fn enclose(lane: u32, lanes: u32, low: vec3f, high: vec3f) -> GroupBox {
    lowest[lane] = low;
    highest[lane] = high;
    for (var stride = lanes / 2; stride > 0; stride /= 2) {
        workgroupBarrier();
        if lane < stride {
            lowest[lane] = min(lowest[lane], lowest[lane + stride]);
            highest[lane] = max(highest[lane], highest[lane + stride]);
        }
    }
    return GroupBox(0.5 * highest[lane] + 0.5 * lowest[lane], 0.5 * highest[lane] - 0.5 * lowest[lane]);
}
