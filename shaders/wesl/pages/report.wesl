// What the CPU reads back of a frame, in one small copy.

import package::raster::schedule::RasterDemand;

struct PageCounters {
    requested: u32,
    resident: u32,
    rendered: u32,
    evicted: u32,
    overflow: u32,
    moving: u32,
    rendered_moving_only: u32,
}

struct PageReport {
    pages: PageCounters,
    last_raster: RasterDemand,
}

var<storage, read_write> page_report: PageReport;
