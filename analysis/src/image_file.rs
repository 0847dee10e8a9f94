//! Pictures and masks as the bytes of a file.

use std::{io::Cursor, path::Path};

use anyhow::{Result, bail};
use image::{
    DynamicImage, GrayImage, ImageBuffer, ImageFormat, Luma, Rgb32FImage, RgbImage,
    buffer::ConvertBuffer, codecs::jpeg::JpegEncoder, metadata::Cicp,
};

use crate::Mask;

const JPEG_QUALITY: u8 = 92;

/// A format that images are written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// A picture in 8-bit sRGB, and a mask in 16-bit grey.
    Png,
    /// Both in 8 bits, with some loss.
    Jpeg,
    /// Linear floats. A mask is in each of R, G and B.
    Exr,
}

impl Format {
    /// The one that a file's extension names.
    pub fn of(path: &Path) -> Result<Self> {
        Ok(match ImageFormat::from_path(path) {
            Ok(ImageFormat::Png) => Self::Png,
            Ok(ImageFormat::Jpeg) => Self::Jpeg,
            Ok(ImageFormat::OpenExr) => Self::Exr,
            _ => bail!("an image's name must end in .png, .jpg or .exr"),
        })
    }

    /// Encodes a picture that holds sRGB values.
    pub fn picture(self, picture: &RgbImage) -> Result<Vec<u8>> {
        if self != Self::Exr {
            return self.encode(picture.clone());
        }
        let mut linear: Rgb32FImage = picture.convert();
        linear.apply_color_space(Cicp::SRGB_LINEAR, Default::default())?;
        self.encode(linear)
    }

    /// Encodes a mask, with no transfer function.
    pub fn mask(self, mask: &Mask) -> Result<Vec<u8>> {
        match self {
            Self::Png => self.encode::<ImageBuffer<Luma<u16>, _>>(mask.convert()),
            Self::Jpeg => self.encode::<GrayImage>(mask.convert()),
            Self::Exr => self.encode::<Rgb32FImage>(mask.convert()),
        }
    }

    /// Encodes an image's values as they are.
    pub(crate) fn encode<I: Into<DynamicImage>>(self, image: I) -> Result<Vec<u8>> {
        let (image, mut bytes): (DynamicImage, _) = (image.into(), Cursor::new(Vec::new()));
        match self {
            Self::Png => image.write_to(&mut bytes, ImageFormat::Png),
            Self::Jpeg => {
                image.write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY))
            }
            Self::Exr => image.write_to(&mut bytes, ImageFormat::OpenExr),
        }?;
        Ok(bytes.into_inner())
    }
}
