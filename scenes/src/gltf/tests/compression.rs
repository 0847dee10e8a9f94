//! Draco and meshopt, as their own encoders write them.

use approx::assert_abs_diff_eq;
use draco_core::{
    DataType, EncoderBuffer, EncoderOptions, GeometryAttributeType, Mesh, MeshEncoder,
    PointAttribute, PointIndex,
};
use glam::{DQuat, DVec3, Vec3, Vec4};
use meshopt::EncodeExpMode;

use super::*;
use crate::files::testing::{area, triangles};

/// The square with a colour, at a speed from 0 to 10, which picks the method.
pub(super) fn draco_square(speed: i32) -> File {
    let mut mesh = Mesh::new();
    for (kind, width, data_type, bytes) in [
        (GeometryAttributeType::Position, 3, DataType::Float32, cast_slice(&SQUARE)),
        (GeometryAttributeType::Color, 4, DataType::Uint8, [[255, 0, 0, 51]; 4].as_flattened()),
    ] {
        let mut attribute = PointAttribute::new();
        attribute.init(kind, width, data_type, false, 4);
        attribute.buffer_mut().write(0, bytes);
        mesh.add_attribute(attribute);
    }
    [[0, 1, 2], [2, 1, 3]].into_iter().for_each(|face| mesh.add_face(face.map(PointIndex)));
    let (mut encoder, mut options, mut packed) =
        (MeshEncoder::new(), EncoderOptions::new(), EncoderBuffer::new());
    options.set_compression_level(10 - speed);
    options.set_attribute_int(0, "quantization_bits", 11);
    encoder.set_mesh(mesh);
    encoder.encode(&options, &mut packed).unwrap();

    let mut file = File::square();
    (file.binary, file.json["bufferViews"]) = (Vec::new(), json!([]));
    let view = file.view(packed.data());
    file.json["extensionsRequired"] = json!(["KHR_draco_mesh_compression"]);
    file.json["accessors"] = json!([
        {"componentType": F32, "type": "VEC3", "count": 4},
        {"componentType": U16, "type": "SCALAR", "count": 6},
        {"componentType": U8, "type": "VEC4", "count": 4, "normalized": true},
    ]);
    file.primitive()["attributes"]["COLOR_0"] = json!(2);
    file.primitive()["extensions"]["KHR_draco_mesh_compression"] =
        json!({"bufferView": view, "attributes": {"POSITION": 0, "COLOR_0": 1}});
    file
}

/// The square, turned by instancing, with every filter.
pub(super) fn meshopt_square(extension: &str, index_mode: &str) -> File {
    fn attributes<T: Pod>(elements: &[T], filter: &str) -> (Vec<u8>, Value) {
        let layout = json!({
            "mode": "ATTRIBUTES",
            "filter": filter,
            "count": elements.len(),
            "byteStride": size_of::<T>(),
        });
        (meshopt::encode_vertex_buffer(elements).unwrap(), layout)
    }
    let positions =
        meshopt::encode_filter_exp(&SQUARE.map(Vec3::into), 12, EncodeExpMode::Separate);
    let normals = meshopt::encode_filter_oct::<i8>(&[[0.0, 0.0, -1.0, 0.0]; 4], 8);
    let colors = meshopt::encode_filter_color::<u16>(&[[1.0, 0.0, 0.0, 0.2]; 4], 12);
    let turn = meshopt::encode_filter_quat(&[DQuat::from_rotation_z(1.0).as_quat().into()], 16);
    let encode = if index_mode == "INDICES" {
        meshopt::encode_index_sequence
    } else {
        meshopt::encode_index_buffer
    };
    let indices = (
        encode(&[0, 1, 2, 2, 1, 3], 4).unwrap(),
        json!({"mode": index_mode, "count": 6, "byteStride": 2}),
    );

    let mut file = File::square();
    (file.binary, file.json["bufferViews"], file.json["accessors"]) =
        (Vec::new(), json!([]), json!([]));
    file.push(
        "buffers",
        json!({
            "byteLength": 999,
            "uri": "gone.bin",
            "extensions": {extension: {"fallback": true}},
        }),
    );
    for ((packed, mut layout), component, kind) in [
        (attributes::<[u32; 3]>(&positions, "EXPONENTIAL"), F32, "VEC3"),
        (indices, U16, "SCALAR"),
        (attributes(&normals, "OCTAHEDRAL"), I8, "VEC3"),
        (attributes(&colors, "COLOR"), U16, "VEC4"),
        (attributes(&turn, "QUATERNION"), I16, "VEC4"),
    ] {
        layout.as_object_mut().unwrap().append(file.append(&packed).as_object_mut().unwrap());
        let (count, stride) =
            (layout["count"].as_u64().unwrap(), layout["byteStride"].as_u64().unwrap());
        let view = json!({
            "buffer": 1,
            "byteLength": count * stride,
            "byteStride": stride,
            "extensions": {extension: layout},
        });
        let view = file.push("bufferViews", view);
        let normalized = component != F32 && kind != "SCALAR";
        file.push(
            "accessors",
            json!({
                "bufferView": view,
                "componentType": component,
                "type": kind,
                "count": count,
                "normalized": normalized,
            }),
        );
    }
    file.primitive()["attributes"] = json!({"POSITION": 0, "NORMAL": 2, "COLOR_0": 3});
    file.json["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"] =
        json!({"ROTATION": 4});
    file.json["extensionsRequired"] = json!([extension]);
    file
}

const RED: Vec4 = Vec4::new(1.0, 0.0, 0.0, 0.2);

#[test]
fn draco_gives_back_the_mesh_by_each_method() {
    for speed in [0, 5, 10] {
        let scene = draco_square(speed).scene();
        assert_abs_diff_eq!(area(&scene), 1.0, epsilon = 1e-3);
        assert_eq!(scene.surfaces[0].vertices.colors, [RED; 4]);
    }
}

#[test]
fn damaged_draco_is_named() {
    let file = draco_square(5);
    let number = "/meshes/0/primitives/0/extensions/KHR_draco_mesh_compression/attributes/POSITION";
    file.with("/bufferViews/0/byteLength", json!(30))
        .assert_refused("Draco data cannot be decoded");
    file.with(number, json!(7)).assert_refused("Draco data has no POSITION");
    file.with(number, json!(1)).assert_refused("does not fit accessor 0");
}

#[test]
fn meshopt_gives_back_the_mesh_through_each_filter() {
    for (extension, mode) in
        [("EXT_meshopt_compression", "TRIANGLES"), ("KHR_meshopt_compression", "INDICES")]
    {
        let scene = meshopt_square(extension, mode).scene();
        assert_abs_diff_eq!(area(&scene), 1.0, epsilon = 1e-9);
        assert_abs_diff_eq!(
            triangles(&scene)[0][1],
            DQuat::from_rotation_z(1.0) * DVec3::X,
            epsilon = 1e-3
        );
        assert_abs_diff_eq!(scene.surfaces[0].vertices.normals[3], Vec3::NEG_Z, epsilon = 1e-2);
        assert_abs_diff_eq!(scene.surfaces[0].vertices.colors[3], RED, epsilon = 1e-2);
    }
}

#[test]
fn damaged_meshopt_is_named() {
    let file = meshopt_square("EXT_meshopt_compression", "TRIANGLES");
    for (view, key, value, cause) in [
        (0, "byteLength", json!(20), "buffer view 0: its meshopt data is damaged"),
        (0, "byteStride", json!(6), "cannot hold 4 elements of 6 bytes"),
        (0, "filter", json!("QUATERNION"), "does not apply to elements of 12 bytes"),
        (0, "count", json!(1_u64 << 40), "more geometry than the limit"),
        (0, "buffer", json!(1), "buffer 1 has no data"),
        (1, "count", json!(7), "cannot hold 7 elements"),
    ] {
        let pointer = format!("/bufferViews/{view}/extensions/EXT_meshopt_compression/{key}");
        file.with(&pointer, value).assert_refused(cause);
    }
}
