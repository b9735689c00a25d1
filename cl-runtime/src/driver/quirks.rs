//! What each platform is known to get wrong. Nothing else looks at a platform's name.
//!
//! A workaround applies only where its fault has been seen, since it may meet another fault elsewhere.

/// The known faults of one platform.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Quirks {
    /// `clFlush` runs the commands, and so never returns while a user event holds one back.
    pub(crate) flush_blocks: bool,
    /// It is not thread-safe.
    pub(crate) single_threaded: bool,
    /// An out-of-order queue crashes if two threads call on it at once, and may deadlock a thread
    /// that waits for it inside the driver.
    pub(crate) out_of_order_races: bool,
    /// Once memory has been mapped through two devices of a context at overlapping times, commands
    /// there miss each other's results, on any memory.
    pub(crate) maps_on_one_device: bool,
    /// It takes an unmap for any map that gave the same pointer, even one that has yet to run.
    pub(crate) confuses_maps: bool,
    /// For each event that a command waits for, it searches those before. Out of order, a marker
    /// waits for every command of its queue, whatever its list.
    pub(crate) searches_wait_lists: bool,
    /// Its threads crash if the process exits while they compile or run a kernel.
    pub(crate) crashes_at_exit: bool,
    /// At exit it cancels what a user event holds back, and then crashes on an out-of-order queue.
    pub(crate) cancels_at_exit: bool,
    /// After a kernel's bad access it stops all commands of the context, and then fails even the query
    /// for a command's status.
    pub(crate) loses_contexts: bool,
    /// It counts a fill's place and length in 32 bits, and then leaves some out, or faults.
    narrow_fills: bool,
    /// It keeps a launch's sizes and offsets in an `int`.
    pub(crate) narrow_ids: bool,
    /// It counts a launch's groups in 32 bits, and then crashes or leaves some out.
    pub(crate) narrow_group_count: bool,
    /// It names a file after each kernel that it compiles, and aborts if that name is too long.
    pub(crate) names_files_after_kernels: bool,
    /// It renames its built-in functions with macros, and so a kernel or a parameter called `step` too.
    pub(crate) renames_built_ins: bool,
    /// Unless it is told a language version, it compiles OpenCL C 3.0 and not 1.2.
    pub(crate) defaults_to_c3: bool,
    /// Asked for a program's binary, it compiles every kernel. That is slow, and some kernels crash it.
    pub(crate) binary_compiles_all: bool,
    /// Its reports quote the source, which a binary lacks.
    pub(crate) reports_need_source: bool,
    /// Its linker rejects the options for floats, which the specification lets it ignore.
    pub(crate) rejects_link_options: bool,
    /// It crashes on a write to an `image1d_buffer_t`.
    pub(crate) image_buffer_write_crashes: bool,
    /// It runs a group as loops between barriers, and guesses which values all work-items share.
    pub(crate) loops_over_work_items: bool,
    /// To save keeping a value across a barrier, it computes it again, loads and all.
    pub(crate) loads_late: bool,
    /// It answers a query for a kernel's attributes from freed memory.
    pub(crate) attributes_dangle: bool,
    /// In a copy from an image to a buffer, it multiplies the buffer's offset by the size of a pixel.
    pub(crate) scales_copy_offset: bool,
    /// It ends the process, or gives wrong results, where it cannot translate clang's output: for
    /// integers of 128 bits, recursion, addresses in constants, overloads of built-ins, hints on
    /// `do` loops, and parts of OpenCL C 2.0, which it compiles although its devices lack it.
    pub(crate) dies_translating: bool,
    /// Its compiler crashes on an image that is passed down through calls which it does not inline.
    pub(crate) loses_images_in_calls: bool,
    /// It compiles each part to the earliest SPIR-V that can express it, and links only equal versions.
    pub(crate) links_one_spirv_version: bool,
    /// It fails any build that has the option `-g`.
    pub(crate) rejects_debug_info: bool,
    /// It crashes filling an `image1d_buffer_t`, and cannot copy one.
    pub(crate) image_buffer_commands_fail: bool,
    /// It copies between a buffer and a 1D image array only at the array's very start.
    pub(crate) copies_first_layer_only: bool,
    /// It declares the image functions only under a macro that OpenCL C 1.x lacks.
    pub(crate) hides_image_functions: bool,
    /// It reports every semaphore as not signalled.
    pub(crate) semaphores_never_signalled: bool,
    /// Each command goes through its buffer's sub-buffers without a lock, and crashes if one is freed.
    pub(crate) walks_sub_buffers: bool,
}

impl Quirks {
    /// The faults of the platform with this name and this text for its version.
    pub(crate) fn of(name: &str, version: &str) -> Self {
        match name {
            "Portable Computing Language" => Self::of_pocl(version),
            // The runtime for CPUs. That for GPUs has a longer name.
            "Intel(R) OpenCL" => Self {
                out_of_order_races: true,
                cancels_at_exit: true,
                crashes_at_exit: true,
                maps_on_one_device: true,
                ..Self::default()
            },
            "NVIDIA CUDA" => Self {
                loses_contexts: true,
                defaults_to_c3: true,
                narrow_fills: true,
                narrow_ids: true,
                copies_first_layer_only: true,
                semaphores_never_signalled: true,
                ..Self::default()
            },
            "Oclgrind" => Self {
                flush_blocks: true,
                single_threaded: true,
                reports_need_source: true,
                attributes_dangle: true,
                ..Self::default()
            },
            "rusticl" => Self {
                crashes_at_exit: true,
                scales_copy_offset: true,
                dies_translating: true,
                loses_images_in_calls: true,
                links_one_spirv_version: true,
                rejects_debug_info: true,
                ..Self::default()
            },
            _ => Self::default(),
        }
    }

    /// The byte of a buffer that a fill must not reach past. Copies fill what lies beyond.
    pub(crate) fn fill_limit(self) -> usize {
        if self.narrow_fills {
            1 << 30
        } else {
            usize::MAX
        }
    }

    /// `version` is like `OpenCL 3.0 PoCL 3.1`. One that cannot be read counts as the latest.
    fn of_pocl(version: &str) -> Self {
        let release = version.split_whitespace().nth(3);
        let major = release.and_then(|release| release.split('.').next()?.parse().ok());
        let major = major.unwrap_or(u32::MAX);
        Self {
            crashes_at_exit: true,
            confuses_maps: true,
            searches_wait_lists: true,
            narrow_group_count: true,
            names_files_after_kernels: major < 7,
            renames_built_ins: true,
            defaults_to_c3: true,
            binary_compiles_all: true,
            rejects_link_options: true,
            image_buffer_write_crashes: major == 3,
            loops_over_work_items: true,
            loads_late: major >= 7,
            image_buffer_commands_fail: major < 7,
            hides_image_functions: major > 3,
            walks_sub_buffers: major >= 7,
            ..Self::default()
        }
    }
}
