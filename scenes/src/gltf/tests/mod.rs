//! glTF files that the tests write.

mod compression;
mod damage;
mod geometry;
mod materials;
mod nodes;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytemuck::{Pod, cast_slice};
use serde_json::{Value, json};

use crate::{
    Scene,
    files::testing::{self, SQUARE},
};

const I8: u32 = 5120;
const U8: u32 = 5121;
const I16: u32 = 5122;
const U16: u32 = 5123;
const F32: u32 = 5126;

/// A document and its one buffer.
#[derive(Clone)]
struct File {
    json: Value,
    binary: Vec<u8>,
}

impl File {
    /// The unit square under one node: positions in accessor 0, indices in accessor 1.
    fn square() -> Self {
        let json = json!({
            "asset": {"version": "2.0"},
            "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
            "buffers": [{"byteLength": 0}],
        });
        let mut file = Self { json, binary: Vec::new() };
        file.accessor(&SQUARE, F32, "VEC3");
        file.accessor(&[0_u16, 1, 2, 2, 1, 3], U16, "SCALAR");
        file
    }

    /// Adds an item to one of the root's lists, and returns its index.
    fn push(&mut self, list: &str, item: Value) -> usize {
        let mut items = self.json[list].as_array().cloned().unwrap_or_default();
        items.push(item);
        let index = items.len() - 1;
        self.json[list] = items.into();
        index
    }

    /// Appends to the buffer, and returns the range as a view has it.
    fn append(&mut self, bytes: &[u8]) -> Value {
        let range =
            json!({"buffer": 0, "byteOffset": self.binary.len(), "byteLength": bytes.len()});
        self.binary.extend(bytes);
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.json["buffers"][0]["byteLength"] = self.binary.len().into();
        range
    }

    fn view<T: Pod>(&mut self, values: &[T]) -> usize {
        let view = self.append(cast_slice(values));
        self.push("bufferViews", view)
    }

    fn accessor<T: Pod>(&mut self, elements: &[T], component: u32, kind: &str) -> usize {
        let (view, count) = (self.view(elements), elements.len());
        self.push(
            "accessors",
            json!({"bufferView": view, "componentType": component, "type": kind, "count": count}),
        )
    }

    /// Gives the square an attribute, and returns its accessor.
    fn attribute<T: Pod>(
        &mut self,
        name: &str,
        elements: &[T],
        component: u32,
        kind: &str,
    ) -> &mut Value {
        let accessor = self.accessor(elements, component, kind);
        self.primitive()["attributes"][name] = accessor.into();
        &mut self.json["accessors"][accessor]
    }

    fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    /// A copy with one value replaced or added.
    fn with(&self, pointer: &str, value: Value) -> Self {
        let mut file = self.clone();
        let place = pointer.split('/').skip(1).fold(&mut file.json, |json, key| {
            match key.parse::<usize>() {
                Ok(index) => &mut json[index],
                Err(_) => &mut json[key],
            }
        });
        *place = value;
        file
    }

    fn glb(&self) -> Vec<u8> {
        let mut text = self.json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let chunk =
            |kind: &[u8], data: &[u8]| [&(data.len() as u32).to_le_bytes(), kind, data].concat();
        let chunks =
            [chunk(b"JSON", &text), chunk(b"BIN\0", &self.binary), chunk(b"ACME", b"more")]
                .concat();
        [b"glTF\x02\0\0\0", &(12 + chunks.len() as u32).to_le_bytes()[..], &chunks].concat()
    }

    fn open(&self) -> Result<Scene, String> {
        testing::open(&[("scene.GLB", &self.glb())])
    }

    /// The scene of a file that must load with no warning.
    fn scene(&self) -> Scene {
        let scene = self.open().unwrap();
        assert_eq!(scene.warnings, [""; 0]);
        scene
    }

    #[track_caller]
    fn assert_refused(&self, cause: &str) {
        let error = self.open().map(drop).expect_err(cause);
        assert!(error.contains(cause), "{cause}: {error}");
    }
}

fn data_uri(bytes: &[u8]) -> String {
    format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(bytes))
}
