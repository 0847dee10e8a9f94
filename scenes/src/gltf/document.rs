//! A file's JSON with the bytes of its buffers.

use std::{borrow::Cow, path::PathBuf, sync::OnceLock};

use anyhow::{Context, Result, anyhow, ensure};
use base64::engine::{DecodePaddingMode, Engine, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;
use rayon::prelude::*;

use super::{
    container, meshopt,
    schema::{Buffer, Id, Root, View, Whole},
};
use crate::files::{Contents, Folder, limits::Budget, text};

pub(super) struct Document<'a> {
    pub root: Root,
    pub budget: Budget,
    folder: &'a Folder,
    /// What the first buffer holds if it has no URI.
    binary: Option<&'a [u8]>,
    /// For each buffer that has a URI and is needed.
    buffers: Vec<Option<Contents>>,
    /// For each compressed view, once it has been asked for.
    unpacked: Vec<OnceLock<Result<meshopt::Unpacked>>>,
}

impl<'a> Document<'a> {
    pub fn open(bytes: &'a [u8], folder: &'a Folder) -> Result<Self> {
        let (root, binary) = container::parse(bytes)?;
        for uri in root.uris().filter(|uri| !uri.starts_with("data:")) {
            folder.list(locate(folder, uri));
        }
        let buffers = root.buffers.par_iter().enumerate().map(|(index, buffer)| {
            // A fallback repeats what the compressed views hold, and is often not shipped.
            let is_fallback = buffer.extensions.meshopt.as_ref().is_some_and(|it| it.fallback);
            let uri = buffer.uri.as_ref().filter(|_| !is_fallback);
            let contents = uri.map(|uri| read_uri(folder, uri)).transpose();
            contents.with_context(|| format!("buffer {index}"))
        });
        let buffers = buffers.collect::<Result<_>>()?;
        let unpacked = root.buffer_views.iter().map(|_| OnceLock::new()).collect();
        let budget = Budget::for_geometry(folder.bytes_read());
        Ok(Self { root, budget, folder, binary, buffers, unpacked })
    }

    /// The bytes of a buffer view.
    pub fn view(&self, id: Id<View>) -> Result<&[u8]> {
        let view = self.root.get(id)?;
        let Some(packed) = &view.extensions.meshopt else {
            return self
                .range(view.buffer, view.byte_offset, view.byte_length)
                .with_context(|| id.to_string());
        };
        let unpacked = self.unpacked[id.0].get_or_init(|| {
            let bytes = self.range(packed.buffer, packed.byte_offset, packed.byte_length)?;
            meshopt::unpack(packed, bytes, &self.budget)
        });
        unpacked.as_ref().map(meshopt::Unpacked::bytes).map_err(|error| anyhow!("{id}: {error:#}"))
    }

    fn range(&self, id: Id<Buffer>, offset: Whole, length: Whole) -> Result<&[u8]> {
        let needs = self.root.get(id)?.byte_length.0;
        let own = self.buffers[id.0].as_ref().map(|bytes| bytes.as_slice());
        let bytes = own.or(self.binary.filter(|_| id.0 == 0));
        let bytes = bytes.with_context(|| format!("{id} has no data"))?;
        ensure!(bytes.len() >= needs, "{id} is truncated: it has {} of {needs} bytes", bytes.len());
        let range = bytes.get(offset.0..).and_then(|rest| rest.get(..length.0));
        range.context("it runs past the end of its buffer")
    }

    pub fn read_uri(&self, uri: &str) -> Result<Contents> {
        read_uri(self.folder, uri)
    }
}

fn unescape(text: &str) -> Cow<'_, [u8]> {
    percent_decode_str(text).into()
}

/// The file that [`read_uri`] would read.
fn locate(folder: &Folder, uri: &str) -> PathBuf {
    let name = text(&unescape(uri)).into_owned();
    folder.find(&name).or_else(|_| folder.find(uri)).unwrap_or_else(|_| folder.locate(&name))
}

/// Embedded data, or a file beside the document.
fn read_uri(folder: &Folder, uri: &str) -> Result<Contents> {
    const BASE64: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
    );
    let Some(data) = uri.strip_prefix("data:") else {
        // Some exporters escape nothing, not even a name's own percent sign.
        let escaped = folder.follow(&text(&unescape(uri)));
        return escaped.or_else(|error| folder.follow(uri).map_err(|_| error));
    };
    let (kind, data) = data.split_once(',').context("its data URI has no data")?;
    let data = unescape(data);
    let bytes = if kind.ends_with(";base64") { BASE64.decode(data) } else { Ok(data.into()) };
    Ok(bytes.context("its data URI is damaged")?.into())
}
