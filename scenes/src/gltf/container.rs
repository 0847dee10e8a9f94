//! Takes a file apart into its JSON and its binary chunk, and decides whether it can be read.

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    extensions::is_supported,
    schema::{Header, Root},
};
use crate::files::text;

pub(super) fn parse(bytes: &[u8]) -> Result<(Root, Option<&[u8]>)> {
    let (json, binary) = if bytes.starts_with(b"glTF") { split(bytes)? } else { (bytes, None) };
    let json = text(json);
    // Some exporters pad the chunk with zeros.
    let json = json.trim_end_matches('\0');

    // First, since another version or an unknown extension may give the rest another shape.
    let Header { asset, extensions_required, extensions } = parse_json(json)?;
    let version = asset.min_version.as_ref().unwrap_or(&asset.version);
    // A later 2.x can be read as 2.0, unless the file says that it cannot.
    let is_read =
        version == "2.0" || asset.min_version.is_none() && version.split('.').next() == Some("2");
    ensure!(is_read, "unsupported glTF version {version}: only 2.0 is read");
    for extension in extensions_required {
        ensure!(is_supported(&extension), "unsupported required extension {extension}");
    }
    let mut root: Root = parse_json(json)?;
    root.extension_uris = uris_in(&extensions);
    Ok((root, binary))
}

/// The text under each key such as `uri` or `schemaUri`, at any depth.
fn uris_in(json: &Value) -> Vec<String> {
    let of_entry = |(key, value): (&String, &Value)| match value {
        Value::String(uri) if key == "uri" || key.ends_with("Uri") => vec![uri.clone()],
        _ => uris_in(value),
    };
    match json {
        Value::Object(entries) => entries.iter().flat_map(of_entry).collect(),
        Value::Array(items) => items.iter().flat_map(uris_in).collect(),
        _ => Vec::new(),
    }
}

fn parse_json<T: DeserializeOwned>(json: &str) -> Result<T> {
    let mut parser = serde_json::Deserializer::from_str(json);
    let value = serde_path_to_error::deserialize(&mut parser).context("not valid glTF")?;
    parser.end().context("not valid glTF")?;
    Ok(value)
}

/// The JSON and the binary chunk of a GLB file. Other chunks belong to extensions.
fn split(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    let mut rest = bytes;
    let [_, version, length] = words(&mut rest).context("the file is truncated in its header")?;
    ensure!(version == 2, "unsupported GLB version {version}: only 2 is read");
    let has = bytes.len();
    ensure!(has >= length as usize, "the file is truncated: it has {has} of {length} bytes");
    rest = bytes[..length as usize].get(has - rest.len()..).unwrap_or_default();

    let (mut json, mut binary) = (None, None);
    while let Some([length, kind]) = words(&mut rest) {
        let chunk = rest.split_off(..length as usize);
        let chunk = chunk.context("a chunk runs past the end of the file")?;
        match &kind.to_le_bytes() {
            b"JSON" => json = json.or(Some(chunk)),
            b"BIN\0" => binary = binary.or(Some(chunk)),
            _ => {}
        }
    }
    Ok((json.context("it has no JSON chunk")?, binary))
}

fn words<const N: usize>(bytes: &mut &[u8]) -> Option<[u32; N]> {
    let (words, _) = bytes.split_off(..4 * N)?.as_chunks();
    Some(std::array::from_fn(|index| u32::from_le_bytes(words[index])))
}
