//! Tiny scenes, written into a test's folder.

use std::{fs, path::Path};

use serde_json::json;

/// Flags that look down on any of them, and keep a run short.
pub const SMALL: &str = "--size 48x32 --sun-angle 0";

/// A roof over a ground, `x` along it. Wherever the roof is, the bounds are the same.
pub fn roof_obj(x: f32) -> String {
    let ground = "v -4 0 -4\nv -4 0 4\nv 4 0 4\nv 4 0 -4\nf 1 2 3 4\n";
    format!("{ground}v {x} 1 -1\nv {x} 1 1\nv {0} 1 1\nv {0} 1 -1\nf 5 6 7 8\n", x + 2.0)
}

/// A folder with `roof.obj`, its `roof.mtl` and its texture `roof.png`.
pub fn with_roof() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::write(path("roof.obj"), format!("mtllib roof.mtl\nusemtl tiles\n{}", roof_obj(0.0)))
        .unwrap();
    fs::write(path("roof.mtl"), "newmtl tiles\nmap_Kd roof.png\n").unwrap();
    image::RgbImage::from_pixel(2, 2, [200, 90, 60].into()).save(path("roof.png")).unwrap();
    folder
}

/// Writes `slide.gltf`, whose roof rests in the middle and slides from left to right in 2 s.
pub fn write_slide(folder: &Path) {
    let square = [-1, 0, -1, -1, 0, 1, 1, 0, 1, -1, 0, -1, 1, 0, 1, 1, 0, -1];
    let numbers = square.into_iter().chain([0, 2]).chain([-2, 1, 0, 2, 1, 0]);
    let bytes: Vec<u8> = numbers.flat_map(|number: i8| f32::from(number).to_le_bytes()).collect();
    let floats = |first: u32, count: u32, kind: &str| json!({"bufferView": 0, "byteOffset": 4 * first, "componentType": 5126, "count": count, "type": kind});
    let document = json!({
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0, 1]}],
        "nodes": [{"mesh": 0, "scale": [4, 4, 4]}, {"mesh": 0, "translation": [0, 1, 0]}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "animations": [{
            "samplers": [{"input": 1, "output": 2}],
            "channels": [{"sampler": 0, "target": {"node": 1, "path": "translation"}}],
        }],
        "buffers": [{"uri": "slide.bin", "byteLength": bytes.len()}],
        "bufferViews": [{"buffer": 0, "byteLength": bytes.len()}],
        "accessors": [floats(0, 6, "VEC3"), floats(18, 2, "SCALAR"), floats(20, 2, "VEC3")],
    });
    fs::write(folder.join("slide.bin"), bytes).unwrap();
    fs::write(folder.join("slide.gltf"), document.to_string()).unwrap();
}

/// Settings with a path whose keys are sound, but whose eye meets its target in frame 1.
pub const PATH_THAT_FAILS: &str = "path = [
    { at = 0, eye = [0, 4, 4], target = [0, 4, 0] },
    { at = 0.03333333333333333, eye = [0, 4, -4], target = [0, 4, 0] },
]";
