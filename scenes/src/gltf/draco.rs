//! Decodes the primitives of `KHR_draco_mesh_compression`.

use anyhow::{Context, Result, ensure};
use draco_core::{DecoderBuffer, Mesh, MeshDecoder, decode_limits::DecodeLimits};

use super::{
    accessor::Elements,
    document::Document,
    schema::{Accessor, Draco, Id},
};
use crate::files::limits;

/// About what the decoder holds for each face or point while it works.
type Scratch = [u8; 128];

/// The stream's own counts hold. Those of the accessors are often from before the compression.
pub(super) struct Decoded<'a> {
    source: &'a Draco,
    mesh: Mesh,
}

impl<'a> Decoded<'a> {
    pub fn new(document: &Document, source: &'a Draco) -> Result<Self> {
        let left = document.budget.left();
        let most = limits::TRIANGLES.most.min(left / size_of::<Scratch>() as u64);
        let limits = DecodeLimits::default()
            .with_max_faces(most)
            .with_max_points(most)
            .with_max_decoded_bytes(left);
        let mut stream = DecoderBuffer::new(document.view(source.buffer_view)?).with_limits(limits);
        let mut mesh = Mesh::new();
        let status = MeshDecoder::new().decode(&mut stream, &mut mesh);
        status.context("its Draco data cannot be decoded")?;
        document.budget.take::<[u32; 3]>(mesh.num_faces())?;
        Ok(Self { source, mesh })
    }

    pub fn triangles(&self) -> Vec<[u32; 3]> {
        self.mesh.faces().iter().map(|face| face.map(|point| point.0)).collect()
    }

    /// The values for an accessor, or `None` if that attribute is not compressed.
    pub fn attribute(
        &self,
        document: &Document,
        name: &str,
        id: Id<Accessor>,
    ) -> Result<Option<Elements<'static>>> {
        let Some(number) = self.source.attributes.get(name) else { return Ok(None) };
        let attribute =
            number.0.try_into().ok().and_then(|number| self.mesh.attribute_by_unique_id(number));
        let attribute = attribute.with_context(|| format!("its Draco data has no {name}"))?;
        let accessor = document.root.get(id)?;
        let (count, width) = (self.mesh.num_points(), usize::from(attribute.num_components()));
        ensure!(width == accessor.width(), "its Draco data for {name} does not fit {id}");
        document.budget.take::<f32>(count.saturating_mul(width))?;
        let unit = accessor.unit().filter(|_| attribute.data_type().is_integral());
        Ok(Some(Elements::decoded(id, &attribute.read_f32s(count, width), width, unit)))
    }
}
