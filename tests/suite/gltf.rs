//! glTF files, whole and damaged.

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

fn open(document: &Value) -> Result<vsm_scenes::Scene, String> {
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
    vsm_scenes::open(&folder.path().join("scene.GLTF")).map_err(|error| format!("{error:#}"))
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
        let bounds = Setup::new(open(&document()).unwrap(), settings).unwrap().bounds;
        assert_abs_diff_eq!(bounds.min, dvec3(100_000.001, y, z), epsilon = 1e-9);
    }
}

#[test]
fn damage_is_named() {
    for (pointer, value, cause) in [
        (
            "/accessors/1",
            json!({"bufferView": 1, "byteOffset": 1, "componentType": 5121, "type": "SCALAR", "count": 3}),
            "index 9 is out of range for 3 vertices",
        ),
        ("/accessors/0/count", json!(4_000_000_000_u64), "claims 4000000000 elements"),
        ("/accessors/0/type", json!("VEC2"), "has 2 components where 3 belong"),
        ("/meshes/0/primitives/0/attributes/POSITION", json!(40), "accessor 40 does not exist"),
        ("/nodes/0", json!({"children": [1]}), "the nodes form a cycle"),
        ("/nodes/0/mesh", json!(3), "mesh 3 does not exist"),
        ("/bufferViews/1/byteLength", json!(400), "runs past the end of its buffer"),
        ("/buffers/0/byteLength", json!(999), "truncated"),
        ("/buffers/0/uri", json!("gone.bin"), "gone.bin"),
        ("/asset/version", json!("1.0"), "unsupported glTF version 1.0"),
    ] {
        let mut damaged = document();
        *damaged.pointer_mut(pointer).unwrap() = value;
        let error = open(&damaged).unwrap_err();
        assert!(error.contains("scene.GLTF") && error.contains(cause), "{pointer}: {error}");
    }
}

#[test]
fn a_missing_texture_is_a_warning() {
    let mut document = document();
    document["images"] = json!([{"uri": "gone.png"}]);
    document["textures"] = json!([{"source": 0}]);
    document["materials"] =
        json!([{"alphaMode": "MASK", "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}]);
    document["meshes"][0]["primitives"][0]["material"] = json!(0);
    let scene = open(&document).unwrap();
    assert!(scene.warnings.len() == 1 && scene.warnings[0].contains("gone.png"));
    assert_eq!(scene.triangle_count(), 1);
}
