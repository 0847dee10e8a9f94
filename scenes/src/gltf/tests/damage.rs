//! Files that are cut short, inconsistent, or claim more than they hold.

use std::sync::LazyLock;

use glam::Vec3;
use proptest::{collection::vec, prelude::*, sample::Index};

use super::{compression::*, materials::leaf, nodes::animated, *};
use crate::files::testing::{damage, damaged, seeded};

#[test]
fn inconsistency_is_named() {
    let by_rows = json!([1, 0, 0, 5, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]);
    for (pointer, value, cause) in [
        ("/accessors/0/count", json!(3), "index 3 is out of range for 3 vertices"),
        ("/accessors/0/count", json!(4_000_000_000_u64), "claims 4000000000 elements"),
        ("/accessors/0/count", json!(-1), "accessors[0].count: -1.0 is not a count"),
        ("/accessors/0/type", json!("VEC2"), "has 2 components where 3 belong"),
        ("/accessors/1/count", json!(5), "5 corners do not make whole triangles"),
        ("/accessors/1/componentType", json!(I16), "are not unsigned integers"),
        ("/accessors/1/componentType", json!(5124), "unknown component type 5124"),
        ("/accessors/2/count", json!(3), "an attribute has 3 values for 4 vertices"),
        ("/meshes/0/primitives/0/attributes/POSITION", json!(40), "accessor 40 does not exist"),
        ("/meshes/0/primitives/0/material", json!(1), "material 1 does not exist"),
        ("/textures/0/source", json!(1), "image 1 does not exist"),
        ("/nodes/0/children", json!([0]), "the nodes form a cycle"),
        ("/nodes", json!([{"children": [1]}, {"children": [1]}]), "node 1 has two parents"),
        ("/nodes/0/mesh", json!(3), "mesh 3 does not exist"),
        ("/nodes/0/scale", json!([1, 1e39, 1]), "the transform of node 0 is not finite"),
        ("/nodes/0/matrix", by_rows, "its matrix is not affine"),
        ("/scenes", json!([{"nodes": [2]}]), "node 2 does not exist"),
        ("/bufferViews/0/byteStride", json!(8), "its elements overlap"),
        ("/bufferViews/1/byteLength", json!(4000), "runs past the end of its buffer"),
        ("/buffers/0/byteLength", json!(9999), "buffer 0 is truncated"),
        ("/buffers/0/uri", json!("gone\n.bin"), "gone .bin: no such file"),
        ("/buffers/0/uri", json!("http://host.invalid/a.bin"), "only local files are read"),
        ("/buffers/0/uri", json!("data:;base64,?"), "its data URI is damaged"),
        ("/asset/version", json!("1.0"), "unsupported glTF version 1.0"),
        ("/extensionsRequired", json!(["ACME_mesh_warp"]), "required extension ACME_mesh_warp"),
    ] {
        leaf().with(pointer, value).assert_refused(cause);
    }
}

#[test]
fn a_position_must_be_finite_but_a_normal_need_not_be() {
    let mut file = File::square();
    file.attribute("NORMAL", &[Vec3::NAN; 4], F32, "VEC3");
    assert_eq!(file.scene().surfaces[0].vertices.normals, [Vec3::ZERO; 4]);
    file.attribute("POSITION", &[Vec3::INFINITY; 4], F32, "VEC3");
    file.assert_refused("a vertex position is not finite");
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    let file = File::square();
    let text = file.with("/buffers/0/uri", json!(data_uri(&file.binary))).json.to_string();
    for bytes in [file.glb(), text.into_bytes()] {
        assert!(testing::open(&[("whole.glb", &bytes)]).is_ok());
        assert!(
            (0..bytes.len()).all(|length| testing::open(&[("cut.glb", &bytes[..length])]).is_err())
        );
    }
}

#[test]
fn a_small_file_cannot_claim_a_huge_scene() {
    let zeros = |count: u64| {
        let mut file = File::square();
        file.push("accessors", json!({"componentType": F32, "type": "VEC3", "count": count}));
        file
    };
    let unindexed = json!({"attributes": {"POSITION": 2}});
    let instancing = "/nodes/0/extensions/EXT_mesh_gpu_instancing/attributes/SCALE";
    zeros(3 << 40)
        .with("/meshes/0/primitives/0", unindexed.clone())
        .assert_refused("stored triangles are over");
    zeros(3 << 25)
        .with("/meshes/0/primitives/0", unindexed.clone())
        .assert_refused("more geometry than");
    zeros(1 << 30).with(instancing, json!(2)).assert_refused("instances are over the limit");
    zeros(1 << 23).with(instancing, json!(2)).assert_refused("more geometry than");
    let crowd = zeros(3 << 17).with("/meshes/0/primitives/0", unindexed).with(instancing, json!(2));
    crowd.assert_refused("instanced triangles are over the limit");
}

static SAMPLES: LazyLock<[File; 6]> = LazyLock::new(|| {
    let mut skinned =
        animated().with("/skins", json!([{"joints": [0, 1]}])).with("/nodes/0/skin", json!(0));
    skinned.attribute("JOINTS_0", &[[0_u8, 1, 0, 0]; 4], U8, "VEC4");
    skinned.attribute("WEIGHTS_0", &[[0.5_f32, 0.5, 0.0, 0.0]; 4], F32, "VEC4");
    skinned.json["skins"][0]["inverseBindMatrices"] =
        skinned.accessor(&[glam::Mat4::IDENTITY; 2], F32, "MAT4").into();
    let sparse = json!({
        "count": 2,
        "indices": {"bufferView": 1, "componentType": U16},
        "values": {"bufferView": 0},
    });
    [
        leaf().with("/accessors/0/sparse", sparse),
        skinned,
        draco_square(0),
        draco_square(10),
        meshopt_square("EXT_meshopt_compression", "TRIANGLES"),
        meshopt_square("KHR_meshopt_compression", "INDICES"),
    ]
});

/// The pointer of every value below `json`.
fn pointers(json: &Value, above: &str) -> Vec<String> {
    let children: Vec<(String, _)> = match json {
        Value::Array(items) => {
            (0..).zip(items).map(|(index, item)| (format!("{above}/{index}"), item)).collect()
        }
        Value::Object(items) => {
            items.iter().map(|(key, item)| (format!("{above}/{key}"), item)).collect()
        }
        _ => Vec::new(),
    };
    children
        .into_iter()
        .flat_map(|(pointer, child)| [pointers(child, &pointer), vec![pointer]].concat())
        .collect()
}

fn odd_value() -> impl Strategy<Value = Value> {
    let others = json!([
        null,
        -1,
        0.5,
        256,
        1e9,
        u32::MAX,
        u64::MAX,
        1e300,
        true,
        "",
        "VEC4",
        "SCALAR",
        "MAT4",
        "INDICES",
        "COLOR",
        [],
        {},
        [0, 0]
    ]);
    prop_oneof![
        4 => (0..13).prop_map(Value::from),
        1 => (I8..=F32).prop_map(Value::from),
        2 => proptest::sample::select(others.as_array().unwrap().clone()),
    ]
}

// `open` asserts that a scene is sound, and that an error is one line with the file's name.
proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn changed_values_give_a_sound_scene_or_one_line(
        sample: Index,
        changes in vec((any::<Index>(), odd_value()), 1..4),
    ) {
        let mut file = sample.get(&*SAMPLES).clone();
        for (place, value) in changes {
            let pointers = pointers(&file.json, "");
            file = file.with(place.get::<String>(&pointers), value);
        }
        _ = file.open();
    }

    #[test]
    fn changed_data_gives_a_sound_scene_or_one_line(sample: Index, changes in damage(&[])) {
        let file = sample.get(&*SAMPLES);
        _ = File { json: file.json.clone(), binary: damaged(&file.binary, &changes) }.open();
    }

    #[test]
    fn a_changed_container_gives_a_sound_scene_or_one_line(changes in damage(&["{", "9", "\0"])) {
        _ = testing::open(&[("scene.glb", &damaged(&File::square().glb(), &changes))]);
    }
}
