//! Decodes the images of a scene: PNG, JPEG, WebP, KTX2, TGA and BMP.

use std::{
    io::Cursor,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use anyhow::{Context, Result, bail, ensure};

use hashbrown::{HashMap, HashSet};
use image::{ImageFormat, ImageReader, Limits, RgbaImage};
use rayon::prelude::*;

use super::{
    Contents, ktx2,
    limits::{self, Budget},
};

/// An image's name for messages, and its bytes, or why there are none.
pub(crate) type Source<'a> = (String, Result<&'a [u8], String>);

/// The source for a file that may be missing.
pub(crate) fn source<'a>(name: &str, file: &'a Result<Contents>) -> Source<'a> {
    let bytes = file.as_ref().map(|bytes| bytes.as_slice());
    (name.to_owned(), bytes.map_err(|error| format!("{error:#}")))
}

/// Decodes images in parallel, once all of their sizes are known to be within the limits.
/// One that is missing or damaged is `None`, and gets a warning.
pub(crate) fn decode_all(
    sources: &[Source],
    warnings: &mut Vec<String>,
) -> Result<Vec<Option<Arc<RgbaImage>>>> {
    let mut warn = |cause: &str| warnings.push(format!("an image is left out: {cause}"));
    // Sources that borrow the same bytes are one image.
    let mut seen = HashSet::new();
    let mut distinct = Vec::new();
    for (name, bytes) in sources {
        match bytes {
            Ok(bytes) => {
                distinct.extend(seen.insert(bytes.as_ptr_range()).then_some((name, *bytes)))
            }
            Err(cause) => warn(cause),
        }
    }

    let budget = Budget::for_images(distinct.iter().map(|(_, bytes)| bytes.len() as u64).sum());
    let mut admitted = Vec::new();
    for (name, bytes) in distinct {
        match contain(|| size(bytes)) {
            Ok((width, height)) => {
                limits::TEXTURE_SIDE.check(width.max(height).into()).context(name.clone())?;
                budget.take::<[u8; 4]>((width * height) as usize).context(name.clone())?;
                admitted.push((name, bytes));
            }
            Err(error) => warn(&format!("{name}: {error}")),
        }
    }

    let decoded: Vec<_> = admitted.par_iter().map(|(_, bytes)| contain(|| decode(bytes))).collect();
    let mut images = HashMap::new();
    for ((name, bytes), image) in admitted.into_iter().zip(decoded) {
        match image {
            Ok(image) => drop(images.insert(bytes.as_ptr_range(), Arc::new(image))),
            Err(error) => warn(&format!("{name}: {error}")),
        }
    }
    let image = |(_, bytes): &Source| images.get(&bytes.as_ref().ok()?.as_ptr_range()).cloned();
    Ok(sources.iter().map(image).collect())
}

/// A decoder's fault costs one image, not the program.
fn contain<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(|_| bail!("its decoder failed"))
}

fn size(bytes: &[u8]) -> Result<(u32, u32)> {
    if bytes.starts_with(ktx2::SIGNATURE) {
        ktx2::size(bytes)
    } else {
        Ok(reader(bytes).into_dimensions()?)
    }
}

fn decode(bytes: &[u8]) -> Result<RgbaImage> {
    let image = if bytes.starts_with(ktx2::SIGNATURE) {
        ktx2::decode(bytes)?
    } else {
        reader(bytes).decode()?.into_rgba8()
    };
    ensure!(!image.is_empty(), "it has no texels");
    Ok(image)
}

fn reader(bytes: &[u8]) -> ImageReader<Cursor<&[u8]>> {
    // TGA alone has no signature. Its second byte says whether it has a palette.
    let format = image::guess_format(bytes).ok().filter(|format| *format != ImageFormat::Ico);
    let format = format.or(matches!(bytes, [_, 0 | 1, ..]).then_some(ImageFormat::Tga));
    let mut reader = ImageReader::new(Cursor::new(bytes));
    if let Some(format) = format {
        reader.set_format(format);
    }
    let mut limits = Limits::default();
    limits.max_alloc = Some(size_of::<[u16; 4]>() as u64 * limits::TEXTURE_SIDE.most.pow(2));
    reader.limits(limits);
    reader
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::files::testing::{damage, damaged, encode, halves, ktx2, seeded};

    const COLORS: [[u8; 4]; 2] = [[200, 100, 50, 255], [10, 20, 30, 40]];

    /// The [`halves`] of those, by Basis Universal's encoder.
    const ETC1S: &[u8] = include_bytes!("halves_etc1s.ktx2");

    fn lossless_files() -> Vec<Vec<u8>> {
        let formats = [ImageFormat::Png, ImageFormat::WebP, ImageFormat::Tga, ImageFormat::Bmp];
        let plain = formats.map(|format| encode(&halves(COLORS), format));
        plain.into_iter().chain([ktx2(COLORS, false), ktx2(COLORS, true)]).collect()
    }

    fn decode_one(bytes: &[u8]) -> Result<(Option<Arc<RgbaImage>>, Vec<String>)> {
        let mut warnings = Vec::new();
        let mut images = decode_all(&[("leaf".into(), Ok(bytes))], &mut warnings)?;
        Ok((images.remove(0), warnings))
    }

    #[test]
    fn each_format_keeps_colour_and_alpha() {
        for (index, file) in lossless_files().iter().enumerate() {
            assert_eq!(decode_one(file).unwrap(), (Some(halves(COLORS).into()), vec![]), "{index}");
        }
    }

    #[test]
    fn etc1s_comes_close_in_colour_and_alpha() {
        let (image, wanted) = (decode_one(ETC1S).unwrap().0.unwrap(), halves(COLORS));
        assert_eq!(image.dimensions(), wanted.dimensions());
        assert!(image.iter().zip(wanted.iter()).all(|(a, b)| a.abs_diff(*b) <= 6), "{image:?}");
    }

    #[test]
    fn claimed_sizes_are_refused_before_they_are_decoded() {
        let claiming = |side: u32| {
            let mut file = ktx2(COLORS, false);
            file[20..28].copy_from_slice([side.to_le_bytes(); 2].as_flattened());
            file
        };
        let error = format!("{:#}", decode_one(&claiming(60_000)).unwrap_err());
        assert_eq!(error, "leaf: 60000 texels along a side are over the limit of 32768");

        let files = [claiming(8192), claiming(8192)];
        let sources = files.each_ref().map(|file| ("leaf".into(), Ok(file.as_slice())));
        let error = format!("{:#}", decode_all(&sources, &mut Vec::new()).unwrap_err());
        assert!(error.contains("more images than the limit"), "{error}");

        let mut file = ktx2(COLORS, true);
        file[96..104].copy_from_slice(&(1_u64 << 50).to_le_bytes());
        assert!(decode_one(&file).unwrap().1[0].contains("larger than one image"));
        file[80..88].fill(u8::MAX);
        assert!(decode_one(&file).unwrap().1[0].contains("it is truncated"));
    }

    proptest! {
        #![proptest_config(seeded(1000))]

        #[test]
        fn a_damaged_image_is_decoded_or_named(format in 0..8_usize, changes in damage(&[])) {
            let mut files = lossless_files();
            files.extend([encode(&halves(COLORS), ImageFormat::Jpeg), ETC1S.to_vec()]);
            if let Ok((image, warnings)) = decode_one(&damaged(&files[format], &changes)) {
                prop_assert_eq!(warnings.len(), usize::from(image.is_none()));
                for warning in warnings {
                    prop_assert!(warning.contains("leaf") && !warning.contains("decoder failed"));
                }
            }
        }
    }
}
