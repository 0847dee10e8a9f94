//! A glTF file's animations, as the settings choose them.

use approx::assert_abs_diff_eq;
use glam::dvec3;
use serde_json::{Value, json};
use vsm_analysis::{Setup, settings::Settings};

/// One triangle under two nodes, and a step and a spline animation of the upper one.
fn document() -> Value {
    json!({
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [1]}],
        "nodes": [{"mesh": 0, "translation": [100_000.001, 0, 0]}, {"children": [0]}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "animations": [
            {"name": "hop", "channels": [{"sampler": 0, "target": {"node": 1, "path": "translation"}}],
             "samplers": [{"input": 2, "output": 3, "interpolation": "STEP"}]},
            {"name": "glide", "channels": [{"sampler": 0, "target": {"node": 1, "path": "translation"}}],
             "samplers": [{"input": 2, "output": 4, "interpolation": "CUBICSPLINE"}]},
        ],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 3},
            {"bufferView": 1, "componentType": 5121, "type": "SCALAR", "count": 3},
            {"bufferView": 0, "byteOffset": 36, "componentType": 5126, "type": "SCALAR", "count": 2},
            {"bufferView": 0, "byteOffset": 44, "componentType": 5126, "type": "VEC3", "count": 2},
            {"bufferView": 0, "byteOffset": 68, "componentType": 5126, "type": "VEC3", "count": 6},
        ],
        "bufferViews": [{"buffer": 0, "byteLength": 140}, {"buffer": 0, "byteOffset": 140, "byteLength": 4}],
        "buffers": [{"uri": "the%20data.bin", "byteLength": 144}],
    })
}

fn open(document: &Value) -> vsm_scenes::Scene {
    let corners = [0, 0, 0, 1, 0, 0, 0, 1, 0];
    let (times, steps) = ([0, 2], [0, 0, 0, 0, 0, 8]);
    let spline = [[0, 0, 0], [0, 0, 0], [0, 4, 0], [0, 0, 0], [0, 0, 8], [0, 0, 0]];
    let floats = [&corners[..], &times, &steps, spline.as_flattened()].concat();
    let bytes: Vec<u8> = floats
        .into_iter()
        .flat_map(|value: i16| f32::from(value).to_le_bytes())
        .chain([0, 1, 2, 9])
        .collect();
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("the data.bin"), bytes).unwrap();
    std::fs::write(folder.path().join("scene.GLTF"), document.to_string()).unwrap();
    vsm_scenes::open(&folder.path().join("scene.GLTF")).unwrap()
}

#[test]
fn step_and_spline_keys_move_a_node_kept_in_full_precision() {
    for (animation, time, y, z) in [
        ("hop", 1.9, 0.0, 0.0),
        ("hop", 7.0, 0.0, 8.0),
        ("1", 1.0, 1.0, 4.0),
        ("glide", -1.0, 0.0, 0.0),
    ] {
        let settings =
            Settings { animation: Some(animation.into()), time: Some(time), ..Default::default() };
        let bounds = Setup::new(open(&document()), settings).unwrap().bounds;
        assert_abs_diff_eq!(bounds.min, dvec3(100_000.001, y, z), epsilon = 1e-9);
    }
}
