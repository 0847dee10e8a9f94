//! Buffers, accessors and primitives.

use glam::{Vec3, vec3};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};

use super::*;
use crate::files::testing::{area, triangles};

#[test]
fn a_buffer_is_embedded_or_beside_the_file() {
    let file = File::square();
    for uri in [
        data_uri(&file.binary),
        data_uri(&[&file.binary[..], &[0]].concat()).replace('=', ""),
        format!("data:,{}", percent_encode(&file.binary, NON_ALPHANUMERIC)),
        "d%C3%A9j%C3%A0%20vu/50%2541.bin".into(),
        "déjà vu/50%41.bin".into(),
        r".\déjà vu\50%2541.BIN".into(),
    ] {
        let text = format!("\u{feff}{}", file.with("/buffers/0/uri", json!(uri)).json);
        let scene =
            testing::open(&[("a.glTF", text.as_bytes()), ("déjà vu/50%41.bin", &file.binary)]);
        assert_eq!(area(&scene.unwrap()), 1.0, "{uri}");
    }
}

#[test]
fn whole_numbers_may_be_written_as_decimals() {
    let file =
        File::square().with("/accessors/0/count", json!(4.0)).with("/nodes/0/mesh", json!(0.0));
    assert_eq!(area(&file.scene()), 1.0);
}

#[test]
fn strips_and_fans_need_no_indices_and_lines_cast_nothing() {
    let file = File::square().with("/meshes/0/primitives/0/indices", Value::Null);
    let mesh = |mode: u32| {
        let scene = file.with("/meshes/0/primitives/0/mode", json!(mode)).scene();
        scene.surfaces.first().map(|surface| surface.mesh.triangles.clone())
    };
    assert_eq!(mesh(5).unwrap(), [[0, 1, 2], [1, 3, 2]]);
    assert_eq!(mesh(6).unwrap(), [[1, 2, 0], [2, 3, 0]]);
    assert_eq!(mesh(1), None);
}

#[test]
fn quantised_attributes_are_read_from_an_interleaved_view() {
    let mut file = File::square();
    let vertices = SQUARE
        .map(|corner| [0, 0, -32768, 0, -32767 * corner.x as i16, 32767 * corner.y as i16, 0, 0]);
    let view = file.view::<[i16; 8]>(&vertices);
    file.json["bufferViews"][view]["byteStride"] = json!(16);
    let at = |offset: u32| {
        json!({
            "bufferView": view,
            "byteOffset": offset,
            "componentType": I16,
            "normalized": true,
            "type": "VEC3",
            "count": 4,
        })
    };
    file.json["accessors"][0] = at(8);
    file.primitive()["attributes"]["NORMAL"] = file.push("accessors", at(0)).into();
    let surface = file.scene().surfaces.remove(0);
    assert_eq!(surface.mesh.positions[3], vec3(-1.0, 1.0, 0.0));
    assert_eq!(surface.vertices.normals, [Vec3::NEG_Z; 4]);
    assert_eq!(
        area(&file.with("/accessors/0/normalized", json!(false)).scene()),
        32767.0 * 32767.0
    );
}

#[test]
fn sparse_values_replace_those_of_a_view_or_zeros() {
    let mut file = File::square();
    let (indices, values) = (file.view(&[3_u8, 1]), file.view(&[Vec3::Z, Vec3::NEG_X]));
    file.json["accessors"][0]["sparse"] = json!({
        "count": 2,
        "indices": {"bufferView": indices, "componentType": U8},
        "values": {"bufferView": values},
    });
    let positions = |file: &File| file.scene().surfaces[0].mesh.positions.clone();
    assert_eq!(positions(&file), [Vec3::ZERO, Vec3::NEG_X, Vec3::Y, Vec3::Z]);
    let file = file.with("/accessors/0/bufferView", Value::Null);
    assert_eq!(positions(&file), [Vec3::ZERO, Vec3::NEG_X, Vec3::ZERO, Vec3::Z]);
    file.with("/accessors/0/count", json!(3)).assert_refused("sparse index 3 is out of range");
}

#[test]
fn a_primitive_keeps_only_its_own_part_of_a_shared_pool() {
    let mut file = File::square();
    let pool: Vec<_> = (0..1000).map(|at| vec3(at as f32, (at % 2) as f32, 0.0)).collect();
    file.attribute("POSITION", &pool, F32, "VEC3");
    file.primitive()["indices"] = file.accessor(&[900_u16, 7, 500], U16, "SCALAR").into();
    let scene = file.scene();
    assert_eq!(scene.surfaces[0].mesh.positions.len(), 3);
    assert_eq!(triangles(&scene), [[900, 7, 500].map(|at| pool[at].as_dvec3())]);
}

#[test]
fn the_four_strongest_joints_of_all_sets_carry_a_vertex() {
    let mut file = File::square();
    file.attribute("JOINTS_0", &[[0_u8, 1, 2, 3]; 4], U8, "VEC4");
    file.attribute("WEIGHTS_0", &[[1.0_f32, 8.0, 0.5, 4.0]; 4], F32, "VEC4");
    file.attribute("JOINTS_1", &[[4_u8, 99, 99, 99]; 4], U8, "VEC4");
    file.attribute("WEIGHTS_1", &[[3.0_f32, 0.0, 0.0, 0.0]; 4], F32, "VEC4");
    file.json["nodes"] = json!([{"mesh": 0, "skin": 0}, {}, {}, {}, {}]);
    file.json["skins"] = json!([{"joints": [0, 1, 2, 3, 4]}]);
    let influences = file.scene().surfaces[0].mesh.rig.influences[0];
    assert_eq!(
        (influences.joints, influences.weights),
        ([1, 3, 4, 0], [0.5, 0.25, 0.1875, 0.0625])
    );
    let morphed = file.with("/meshes/0/primitives/0/targets", json!([{}]));
    assert_eq!(area(&morphed.with("/nodes/0/skin", Value::Null).scene()), 1.0);
    file.with("/skins/0/joints", json!([0, 1])).assert_refused("uses joint 4, and skin 0 has 2");
}
