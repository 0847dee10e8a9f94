//! The lamps' part of the history.

use vsm_compute::{
    Result,
    gpu::{Bindings, ComputePass, Gpu, Kernel, List},
};
use vsm_shaders::{
    constants::{NONE, TILE_PIXELS},
    programs,
    types::LampTile,
};

use crate::{Frame, Lamp, inputs::Inputs};

type TileMeans = [u32; TILE_PIXELS as usize];

pub(super) struct LampHistory {
    gpu: Gpu,
    lamps: Vec<Option<Lamp>>,
    numbers: List<u32>,
    tiles: List<LampTile>,
    pairs: List<u32>,
    /// The last frame's, and this one's.
    means: [List<TileMeans>; 2],
    accumulate: Kernel,
}

impl LampHistory {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            lamps: Vec::new(),
            numbers: List::new(gpu, "last_lamps", 1)?,
            tiles: List::new(gpu, "last_tiles", 1)?,
            pairs: List::new(gpu, "last_pairs", 1)?,
            means: [List::new(gpu, "means", 1)?, List::new(gpu, "means", 1)?],
            accumulate: Kernel::new(gpu, &programs::ACCUMULATE_LAMPS, &[]),
        })
    }

    pub fn upload(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        inputs: &mut Inputs,
        frame: &Frame,
    ) -> Result<()> {
        let numbers = Lamp::matches(frame.lamps.lamps(), &self.lamps)
            .into_iter()
            .map(|index| index.map_or(NONE, |index| index as u32));
        self.numbers.write(
            &self.gpu,
            &mut inputs.uploader,
            encoder,
            &numbers.collect::<Vec<_>>(),
        )?;
        self.lamps = frame.lamps.lamps().iter().copied().map(Some).collect();
        self.means.swap(0, 1);
        self.means[1].reserve(
            &self.gpu,
            frame.lamps.expected_pairs().min(List::<TileMeans>::max_capacity(&self.gpu)),
        )?;
        self.bind(&mut inputs.bindings);
        Ok(())
    }

    fn bind(&self, bindings: &mut Bindings) {
        self.numbers.bind(bindings);
        self.tiles.bind(bindings);
        self.pairs.bind(bindings);
        bindings.set("last_means", self.means[0].buffer()).set("means", self.means[1].buffer());
    }

    pub fn accumulate(&mut self, pass: &mut ComputePass, frame: &Frame) {
        frame.lamps.dispatch(pass, "accumulate", Some(&mut self.accumulate));
    }

    /// Keeps this frame's lists, by which the next one finds its history.
    pub fn keep_lists(&mut self, encoder: &mut wgpu::CommandEncoder, frame: &Frame) -> Result<()> {
        let [tiles, pairs] =
            ["lamp_tiles", "lamp_pairs"].map(|name| frame.lamps.bindings().buffer(name));
        self.tiles.reserve(&self.gpu, (tiles.size() / size_of::<LampTile>() as u64) as u32)?;
        self.pairs.reserve(&self.gpu, (pairs.size() / 4) as u32)?;
        encoder.copy_buffer_to_buffer(tiles, 0, self.tiles.buffer(), 0, tiles.size());
        encoder.copy_buffer_to_buffer(pairs, 0, self.pairs.buffer(), 0, pairs.size());
        Ok(())
    }
}
