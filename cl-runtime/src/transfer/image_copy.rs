//! Copies and fills images on the device. None of it blocks.

use bytemuck::Pod;

use crate::error::{Result, refuse};
use crate::exec::order::Access;
use crate::exec::queue::Queue;
use crate::exec::queue::submit::Completion;
use crate::memory::buffer::region::Region;
use crate::memory::buffer::slice::Slice;
use crate::memory::grid::coordinates;
use crate::memory::image::color::Color;
use crate::memory::image::kind::ImageKind;
use crate::memory::image::pixels::{Area, Pixels};
use crate::memory::image::storage::same_bytes;
use crate::memory::image::{Image, Image1d, Image1dArray};
use crate::profile::Activity;
use crate::range::Dimensions;

impl Queue {
    /// Sets every pixel of `target` to `color`: `[f32; 4]`, or integers for an integer format.
    /// It does not block.
    pub fn fill_image(&self, target: &mut Pixels, color: impl Into<Color>) -> Result<()> {
        /// PoCL loads the colour as a vector.
        #[repr(align(16))]
        struct Aligned([u32; 4]);

        let color = color.into();
        let words = Aligned(color.bits(target.format())?);
        if target.is_empty() {
            return Ok(());
        }
        let area = target.area();
        if let Some(region) = self.detour(area) {
            let mut pixel = Image1d::zeros(self.context(), target.format(), 1)?;
            self.fill_image(&mut pixel, color)?;
            self.copy_area_to_region(&region, pixel.area())?;
            return self.repeat_start(&region, target.pixel_bytes());
        }
        self.submit(
            Activity::transfer("fill image", area.bytes()),
            [area.touch(Access::Write)],
            Completion::Detached,
            |command| {
                let (image, area) = area.in_driver();
                command.fill_image(image, &words.0, area)
            },
        )?;
        Ok(())
    }

    /// Copies `source` into `target`, which must have its format and extent but can be of another
    /// kind. It does not block.
    pub fn copy_image(&self, target: &mut Pixels, source: &Pixels) -> Result<()> {
        let (from, to) = (source.format(), target.format());
        if from != to {
            refuse!(
                InvalidInput,
                "cannot copy pixels of the format {from} into {to}; convert them in a kernel"
            );
        }
        let (from, to) = (source.extent(), target.extent());
        if from != to {
            refuse!(
                LengthMismatch,
                "cannot copy {from:?} pixels into {to:?}; take a `view` of the larger side"
            );
        }
        let is_rows = |pixels: &Pixels| pixels.kind() == ImageKind::Image1dArray;
        if is_rows(source) != is_rows(target) && from[1] > 1 {
            refuse!(
                InvalidInput,
                "OpenCL cannot copy between rows and the layers of an `image1d_array_t`; copy through a buffer"
            );
        }
        self.copy_area(target.area(), source.area())
    }

    /// Copies `size` pixels of `image` from one place to another that does not overlap it. It does
    /// not block.
    pub fn copy_within_image<D: Dimensions>(
        &self,
        image: &mut impl Image,
        to: D,
        from: D,
        size: D,
    ) -> Result<()> {
        let (to, from, size) = (coordinates(to), coordinates(from), size.sizes().values);
        let (target, source) = (image.area().part(to, size)?, image.area().part(from, size)?);
        if (0..3).all(|axis| to[axis].abs_diff(from[axis]) < size[axis]) {
            refuse!(
                InvalidInput,
                "cannot copy between overlapping parts of one image; copy through another"
            );
        }
        self.copy_area(&target, &source)
    }

    /// The areas must have one size and format, and not overlap.
    fn copy_area(&self, target: &Area, source: &Area) -> Result<()> {
        if target.size.contains(&0) {
            return Ok(());
        }
        if let Some(target) = self.detour(target) {
            return self.copy_area_to_region(&target, source);
        }
        if let Some(source) = self.detour(source) {
            return self.copy_region_to_area(target, &source);
        }
        self.submit(
            Activity::transfer("copy image", source.bytes()),
            [source.touch(Access::Read), target.touch(Access::Write)],
            Completion::Detached,
            |command| command.copy_image(source.in_driver(), target.in_driver()),
        )?;
        Ok(())
    }

    /// Copies `source` into `target`, row after row, which must fill it exactly. It does not block.
    pub fn copy_image_to_buffer<T: Pod>(
        &self,
        target: &mut Slice<T>,
        source: &Pixels,
    ) -> Result<()> {
        same_bytes(target.byte_len(), source.byte_len(), source.format())?;
        target.region().map_or(Ok(()), |region| {
            self.copy_area_to_region(region, source.area())
        })
    }

    /// `region` must have room for `area`, and not overlap it.
    fn copy_area_to_region(&self, region: &Region, area: &Area) -> Result<()> {
        if let Some(source) = self.detour(area) {
            return self.copy_region(region, &source);
        }
        if self.copies_first_layer_only(area) {
            return self.by_layers(area, region, |layer, row, spare| {
                self.copy_area(spare, layer)?;
                self.copy_area_to_region(row, spare)
            });
        }
        if region.offset() != 0 && self.device().platform().quirks().scales_copy_offset {
            let spare = self.zeros::<u8>(area.bytes())?;
            return spare.region().iter().try_for_each(|spare| {
                self.copy_area_to_region(spare, area)?;
                self.copy_region(region, spare)
            });
        }
        self.submit(
            Activity::transfer("copy image", region.bytes()),
            [area.touch(Access::Read), region.touch(Access::Write)],
            Completion::Detached,
            |command| command.copy_image_to_buffer(area.in_driver(), region.in_driver()),
        )?;
        Ok(())
    }

    /// Copies `source` into `target`, row after row, which it must fill exactly. It does not block.
    pub fn copy_buffer_to_image<T: Pod>(
        &self,
        target: &mut Pixels,
        source: &Slice<T>,
    ) -> Result<()> {
        same_bytes(source.byte_len(), target.byte_len(), target.format())?;
        source.region().map_or(Ok(()), |region| {
            self.copy_region_to_area(target.area(), region)
        })
    }

    /// The buffer through which to reach an `image1d_buffer_t`, where commands on the image fail.
    fn detour(&self, area: &Area) -> Option<Region> {
        let quirks = self.device().platform().quirks();
        quirks.image_buffer_commands_fail.then(|| area.linear())?
    }

    /// Whether the driver would get a copy between `area` and a buffer wrong.
    fn copies_first_layer_only(&self, area: &Area) -> bool {
        area.storage.description.kind == ImageKind::Image1dArray
            && (area.origin != [0; 3] || area.size[1] > 1)
            && self.device().platform().quirks().copies_first_layer_only
    }

    /// Calls `copy` with each layer of a 1D array, its part of `region`, and a spare array of one layer.
    fn by_layers(
        &self,
        area: &Area,
        region: &Region,
        copy: impl Fn(&Area, &Region, &Area) -> Result<()>,
    ) -> Result<()> {
        let ([x, first, ..], [width, layers, _]) = (area.origin, area.size);
        let spare =
            Image1dArray::zeros(self.context(), area.storage.description.format, [width, 1])?;
        let bytes = spare.byte_len();
        for index in 0..layers {
            if let Some(row) = region.part(index * bytes..(index + 1) * bytes) {
                copy(
                    &area.part([x, first + index, 0], [width, 1, 1])?,
                    &row,
                    spare.area(),
                )?;
            }
        }
        Ok(())
    }

    /// `region` must fill `area`, and not overlap it.
    fn copy_region_to_area(&self, area: &Area, region: &Region) -> Result<()> {
        if let Some(target) = self.detour(area) {
            return self.copy_region(&target, region);
        }
        if self.copies_first_layer_only(area) {
            return self.by_layers(area, region, |layer, row, spare| {
                self.copy_region_to_area(spare, row)?;
                self.copy_area(layer, spare)
            });
        }
        self.submit(
            Activity::transfer("copy image", region.bytes()),
            [region.touch(Access::Read), area.touch(Access::Write)],
            Completion::Detached,
            |command| command.copy_buffer_to_image(region.in_driver(), area.in_driver()),
        )?;
        Ok(())
    }
}
