//! A radix sort, by one byte in each pass from the least significant on.
//!
//! In a pass, each group counts the digits of its share of the keys. A scan of the counts says where
//! they go, and the groups move them there.

use cl_runtime::{Pod, Result, Slice};

use crate::number::Number;
use crate::operator::Operator;
use crate::recipe::{Recipe, file_for, source};
use crate::{Algorithms, same_length};

const DIGITS: usize = 256;

impl Algorithms {
    /// Sorts `keys` in ascending order. Floats are ordered as by [`f32::total_cmp`].
    ///
    /// It keeps as much scratch memory as the keys take.
    pub fn sort<K: Number>(&self, keys: &mut Slice<K>) -> Result<()> {
        self.sort_pairs::<K, u8>(keys, Slice::null())
    }

    /// [Sorts](Self::sort) `keys`, and moves each element of `values` with its key. Equal keys keep their order.
    ///
    /// It is fastest for values of 1, 2, 4 or 8 bytes that are aligned to their size.
    pub fn sort_by_key<K: Number, V: Pod>(
        &self,
        keys: &mut Slice<K>,
        values: &mut Slice<V>,
    ) -> Result<()> {
        same_length(("keys", keys.len()), ("values", values.len()))?;
        match align_of::<V>() {
            1 => self.sort_words::<K, u8>(keys, &mut values.cast_mut()?),
            2 => self.sort_words::<K, u16>(keys, &mut values.cast_mut()?),
            4 => self.sort_words::<K, u32>(keys, &mut values.cast_mut()?),
            _ => self.sort_words::<K, u64>(keys, &mut values.cast_mut()?),
        }
    }

    /// Sorts `keys`, each of which has equally many of `words` as its value.
    fn sort_words<K: Number, W: Number>(
        &self,
        keys: &mut Slice<K>,
        words: &mut Slice<W>,
    ) -> Result<()> {
        if words.len() <= keys.len() {
            self.sort_pairs(keys, words)
        } else if u32::try_from(keys.len()).is_ok() {
            self.sort_indices::<K, W, u32>(keys, words)
        } else {
            self.sort_indices::<K, W, u64>(keys, words)
        }
    }

    /// Sorts the keys with their indices, and then moves the values once.
    fn sort_indices<K: Number, W: Number, I: Number>(
        &self,
        keys: &mut Slice<K>,
        words: &mut Slice<W>,
    ) -> Result<()> {
        let (len, count) = (keys.len(), words.len());
        let (mut order, mut unsorted) = (self.scratch::<I>(len)?, self.scratch::<W>(count)?);
        self.queue.copy(&mut unsorted.view_mut(..count)?, words)?;
        let mut permute = |order: &Slice<I>, moved: usize| {
            self.shaped(|shape| {
                let recipe = Recipe::new(shape).type_of::<W>("T").type_of::<I>("INDEX");
                self.kernel(recipe.file(source!("permute.cl")))?
                    .set_named("out", &mut *words)?
                    .set_named("values", &*unsorted)?
                    .set_named("order", order)?
                    .set_named("words", (count / len) as u64)?
                    .set_named("n", moved as u64)?
                    .launch(&self.queue, shape.over(moved))
            })
        };
        // Moving none refuses values that a kernel cannot take, before the keys change.
        permute(&order, 0)?;
        self.shaped(|shape| {
            let recipe = Recipe::new(shape).type_of::<I>("T");
            self.kernel(recipe.file(source!("count_up.cl")))?
                .set_named("out", &mut *order)?
                .set_named("n", len as u64)?
                .launch(&self.queue, shape.over(len))
        })?;
        self.sort_pairs(keys, &mut order.view_mut(..len)?)?;
        permute(&order, count)
    }

    /// `values` has one for each key, or is empty.
    fn sort_pairs<K: Number, V: Number>(
        &self,
        keys: &mut Slice<K>,
        values: &mut Slice<V>,
    ) -> Result<()> {
        let keys = &mut *keys.cast_mut::<K::ClBits>()?;
        if keys.len() < 2 {
            return Ok(());
        }
        let (mut spare_keys, mut spare_values) =
            (self.scratch(keys.len())?, self.scratch(values.len())?);
        let (mut spare_keys, mut spare_values) = (
            spare_keys.view_mut(..keys.len())?,
            spare_values.view_mut(..values.len())?,
        );
        let (mut from, mut to) = ((keys, values), (&mut *spare_keys, &mut *spare_values));
        for shift in (0..8 * size_of::<K>() as u32).step_by(8) {
            let (target, source) = ((&mut *to.0, &mut *to.1), (&*from.0, &*from.1));
            match u32::try_from(source.0.len()) {
                Ok(_) => self.sort_pass::<K, V, u32>(target, source, shift)?,
                Err(_) => self.sort_pass::<K, V, u64>(target, source, shift)?,
            }
            (from, to) = (to, from);
        }
        // An odd number of passes ends in the spare memory.
        if size_of::<K>() == 1 {
            self.queue.copy(to.0, from.0)?;
            self.queue.copy(to.1, from.1)?;
        }
        Ok(())
    }

    /// Orders the keys by the byte at `shift`. `I` must hold their number.
    fn sort_pass<K: Number, V: Number, I: Number>(
        &self,
        (keys_out, values_out): (&mut Slice<K::ClBits>, &mut Slice<V>),
        (keys, values): (&Slice<K::ClBits>, &Slice<V>),
        shift: u32,
    ) -> Result<()> {
        let (len, has_values) = (keys.len(), !values.is_empty());
        let bytes = size_of::<K>() + usize::from(has_values) * size_of::<V>();
        self.shaped_for_tile(bytes, |shape| {
            let share = self.share(shape, len);
            let (range, cells) = (
                shape.range(len.div_ceil(share)),
                DIGITS * len.div_ceil(share),
            );
            let recipe = Recipe::new(shape).kind_of::<K>().type_of::<I>("INDEX");
            let recipe = recipe.file(source!("order.cl")).file(source!("radix.cl"));

            let (mut counts, mut ends) = (self.scratch::<I>(cells)?, self.scratch::<I>(cells)?);
            self.kernel(recipe.clone().file(file_for!(shape, "count_digits.cl")))?
                .set_named("counts", &mut *counts)?
                .set_named("keys", keys)?
                .set_named("shift", shift)?
                .set_named("share", share as u64)?
                .set_named("n", len as u64)?
                .launch(&self.queue, range)?;
            self.inclusive_sum(&mut ends.view_mut(..cells)?, &counts.view(..cells)?)?;

            let recipe = if has_values {
                recipe.type_of::<V>("VALUE")
            } else {
                recipe
            };
            let recipe = Operator::<u32>::sum().add_to(recipe).with_prefix();
            self.kernel(recipe.file(file_for!(shape, "scatter.cl")))?
                .set_named("keys_out", &mut *keys_out)?
                .set_named("values_out", &mut *values_out)?
                .set_named("keys", keys)?
                .set_named("values", values)?
                .set_named("ends", &*ends)?
                .set_named("shift", shift)?
                .set_named("share", share as u64)?
                .set_named("n", len as u64)?
                .launch(&self.queue, range)
        })
    }
}
