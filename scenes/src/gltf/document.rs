//! A file's JSON and buffers, with every reference checked as it is followed.

use std::{borrow::Cow, path::Path};

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use gltf::json::{self, Index, validation::Checked};
use serde::Deserialize;
use serde_json::Value;

/// Required extensions that are read here, or that change only the shading.
fn is_supported(extension: &str) -> bool {
    const READ: [&str; 5] = [
        "EXT_mesh_gpu_instancing",
        "EXT_texture_webp",
        "KHR_lights_punctual",
        "KHR_mesh_quantization",
        "KHR_texture_transform",
    ];
    READ.contains(&extension) || extension.starts_with("KHR_materials_")
}

pub(super) struct Document<'a> {
    pub root: json::Root,
    /// The same JSON untyped, for extensions and for numbers that need `f64`.
    pub raw: Value,
    folder: &'a Path,
    buffers: Vec<Cow<'a, [u8]>>,
}

impl<'a> Document<'a> {
    pub fn parse(bytes: &'a [u8], folder: &'a Path) -> Result<Self> {
        let (text, mut binary) = split_container(bytes)?;
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
        let mut raw: Value = serde_json::from_slice(text).context("not valid glTF JSON")?;
        let version =
            raw["asset"]["version"].as_str().context("not glTF: it has no `asset.version`")?;
        ensure!(version.starts_with("2."), "unsupported glTF version {version}: only 2.x is read");
        for extension in list(&raw["extensionsRequired"]).iter().filter_map(Value::as_str) {
            ensure!(is_supported(extension), "unsupported required extension {extension}");
        }
        drop_channels_without_node(&mut raw);
        let mut document = Self {
            root: json::Root::deserialize(&raw).context("not valid glTF")?,
            raw,
            folder,
            buffers: Vec::new(),
        };
        for (index, buffer) in document.root.buffers.iter().enumerate() {
            let data = match &buffer.uri {
                Some(uri) => document.read_uri(uri).map(Cow::Owned),
                None => binary.take().context("it has no data"),
            };
            let data = data.with_context(|| format!("buffer {index}"))?;
            let (has, needs) = (data.len() as u64, buffer.byte_length.0);
            ensure!(has >= needs, "buffer {index} is truncated: it has {has} of {needs} bytes");
            document.buffers.push(data);
        }
        Ok(document)
    }

    /// Follows a reference.
    pub fn get<T>(&self, index: Index<T>) -> Result<&T>
    where
        json::Root: json::root::Get<T>,
    {
        self.root.get(index).with_context(|| {
            let kind = std::any::type_name::<T>().rsplit("::").next().unwrap_or_default();
            format!("{} {} does not exist", kind.to_lowercase(), index.value())
        })
    }

    /// The bytes of a buffer view.
    pub fn view(&self, index: Index<json::buffer::View>) -> Result<&[u8]> {
        let view = self.get(index)?;
        self.get(view.buffer)?;
        let rest = self.buffers[view.buffer.value()]
            .get(view.byte_offset.unwrap_or_default().0 as usize..);
        let bytes = rest.and_then(|rest| rest.get(..view.byte_length.0 as usize));
        bytes.with_context(|| format!("buffer view {index} runs past the end of its buffer"))
    }

    /// Embedded data, or a file beside the document. Never the network.
    pub fn read_uri(&self, uri: &str) -> Result<Vec<u8>> {
        if let Some(data) = uri.strip_prefix("data:") {
            let (_, encoded) = data.split_once(";base64,").context("a data URI is not base64")?;
            return BASE64_STANDARD.decode(encoded).context("a data URI is damaged");
        }
        ensure!(!uri.contains("://"), "{uri}: only files and embedded data are read");
        let path =
            self.folder.join(&*percent_encoding::percent_decode_str(uri).decode_utf8_lossy());
        // A device or a pipe would be read without end.
        ensure!(!path.exists() || path.is_file(), "{} is not a file", path.display());
        std::fs::read(&path).with_context(|| path.display().to_string())
    }
}

type Chunks<'a> = (Cow<'a, [u8]>, Option<Cow<'a, [u8]>>);

fn split_container(bytes: &[u8]) -> Result<Chunks<'_>> {
    const HEADER: usize = 12;
    ensure!(!bytes.is_empty(), "the file is empty");
    if !bytes.starts_with(b"glTF") {
        return Ok((bytes.into(), None));
    }
    let Some(&[.., a, b, c, d]) = bytes.first_chunk::<HEADER>() else {
        bail!("the file is truncated within its header");
    };
    let (has, needs) = (bytes.len(), u32::from_le_bytes([a, b, c, d]) as usize);
    ensure!(has >= needs, "the file is truncated: it has {has} of {needs} bytes");
    ensure!(needs > HEADER, "the header gives a length of {needs} bytes");
    let glb = gltf::Glb::from_slice(&bytes[..needs])
        .map_err(|error| anyhow!("not a valid GLB file: {error}"))?;
    Ok((glb.json, glb.bin))
}

/// Such a channel belongs to an extension, and the specification says to ignore it.
fn drop_channels_without_node(raw: &mut Value) {
    for animation in raw.get_mut("animations").and_then(Value::as_array_mut).into_iter().flatten() {
        if let Some(channels) = animation.get_mut("channels").and_then(Value::as_array_mut) {
            channels.retain(|channel| !channel["target"]["node"].is_null());
        }
    }
}

/// The items of a JSON array, or none if it is absent.
pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// An enumeration's value, if the specification has it.
pub(super) fn known<T: Copy>(value: Checked<T>, what: &str) -> Result<T> {
    match value {
        Checked::Valid(value) => Ok(value),
        Checked::Invalid => bail!("unknown {what}"),
    }
}
