//! The built-in functions that only some devices have.

use cl_runtime::{Image2d, ImageFormat, kernels};
use cl_tests::{device, require};

use crate::harness::Outcome::{Defined, Faults, Valid};
use crate::harness::{Case, groups};

#[kernels(std = "CL2.0")]
mod version_2 {
    const SOURCE: &str = r#"
        kernel void together(global int4 *out, global const int *in) {
            int own = in[get_local_linear_id()];
            out[get_global_linear_id()] = (int4)(
                work_group_reduce_add(own), work_group_scan_exclusive_add(own),
                work_group_broadcast(own, in[1], 1), !!work_group_any(own == 3) + 2 * !!work_group_all(own));
        }

        kernel void look_up_together(global int *out, global const int *in) {
            out[get_local_id(0)] = work_group_reduce_max(in[in[get_local_id(0)]]);
        }

        kernel void count(global int *out, global const int *in) {
            global atomic_int *counters = (global atomic_int *)out;
            local atomic_flag taken;
            local atomic_uint most;
            if (get_local_id(0) == 0) atomic_flag_clear(&taken), atomic_init(&most, 0);
            work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
            int own = in[get_local_id(0)], seen = 0;
            atomic_fetch_add_explicit(counters + own / 4, own, memory_order_relaxed, memory_scope_device);
            if (!atomic_flag_test_and_set_explicit(&taken, memory_order_acquire)) atomic_fetch_sub(counters + 1, 1);
            while (!atomic_compare_exchange_weak_explicit(counters + 2, &seen, seen + 10,
                                                          memory_order_acq_rel, memory_order_relaxed)) {}
            atomic_fetch_max(&most, (uint)own);
            atomic_work_item_fence(CLK_LOCAL_MEM_FENCE, memory_order_release, memory_scope_work_group);
            work_group_barrier(CLK_LOCAL_MEM_FENCE);
            atomic_store(counters + 3, (int)atomic_load_explicit(&most, memory_order_relaxed));
        }

        int where(int *p) { return !!to_global(p) + 2 * !!to_local(p) + 4 * !!to_private(p); }

        kernel void spaces(global int *out, global const int *in) {
            local int shared;
            int own;
            int *all[3] = {out + 3, &shared, &own};
            for (int i = 0; i < 3; i++) out[i] = where(all[in[i]]);
            *to_global(all[in[0]]) = get_fence(all[1]) == CLK_LOCAL_MEM_FENCE;
        }
    "#;
}

#[kernels(std = "CL3.0")]
mod sub_groups {
    const SOURCE: &str = r#"
        kernel void neighbours(global int4 *out, global const int *in) {
            int own = in[get_global_id(0)], lane = get_sub_group_local_id();
            sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
            out[get_global_id(0)] = (int4)(
                sub_group_reduce_add(1) - get_sub_group_size(), sub_group_scan_inclusive_add(2) - 2 * lane,
                own - lane - sub_group_broadcast(own, 0), !!sub_group_all(own >= 0));
        }
    "#;
}

#[kernels(std = "CL3.0")]
mod bits {
    const SOURCE: &str = r#"
        kernel void fields(global int *out, global const int *in) {
            out[0] = bit_reverse(in[2]);
            out[1] = bitfield_insert(0xf00, in[5], in[4], in[3]);
            out[2] = bitfield_extract_signed(0x70, in[4], in[3]);
            out[3] = bitfield_extract_unsigned(0x70, in[4], in[3]);
        }
    "#;
}

#[kernels(std = "CL3.0")]
mod products {
    const SOURCE: &str = r#"
        kernel void dots(global int *out, global const int *in) {
            uchar4 a = convert_uchar4(vload4(1, in));
            out[0] = dot(a, a) / 4;
            out[1] = dot(a, (char4)(-1));
            out[2] = dot_acc_sat(a, (char4)(1), INT_MAX - 1);
            out[3] = dot_4x8packed_ss_int(as_uint(a), 0xff000001u);
        }
    "#;
}

#[kernels]
mod halves {
    const SOURCE: &str = r#"
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void constants(global float *out) {
            vstore4((float4)(HALF_MAX, HALF_EPSILON, M_PI_H, HALF_MANT_DIG), 0, out);
        }
    "#;
}

#[kernels]
mod images {
    const SOURCE: &str = r#"
        kernel void channels(global int *out, read_only image2d_t image) {
            out[0] = get_image_channel_order(image) == CLK_R;
            out[1] = get_image_channel_data_type(image) == CLK_FLOAT;
            out[2] = get_image_channel_order(image) == CLK_RGBA;
        }
    "#;
}

/// Devices with pipes have all that OpenCL C 2.0 requires.
fn has_version_2() -> bool {
    device().has_pipes()
}

#[test]
fn work_group_functions_and_linear_ids() {
    require!(has_version_2(), "OpenCL C 2.0");
    let case = Case::new(version_2::build);
    let buffers = check!(case, Valid, groups([2, 2], [2, 2]), |m| together(
        &mut m.zeros(4),
        &m.ramp(4)
    ));
    assert_eq!(
        buffers.get::<[i32; 4]>(0),
        [0, 0, 1, 3].map(|before| [6, before, 3, 1])
    );
}

#[test]
fn a_work_item_that_faults_still_joins_a_work_group_function() {
    require!(has_version_2(), "OpenCL C 2.0");
    let case = Case::new(version_2::build);
    for (outcome, index) in [(Valid, 3), (Faults, 4)] {
        check!(case, outcome, groups(4, 4), |m| look_up_together(
            &mut m.zeros(4),
            &m.of(&[0, index, 1, 2])
        ));
    }
}

#[test]
fn atomics_with_flags_orders_and_scopes() {
    require!(has_version_2(), "OpenCL C 2.0");
    let case = Case::new(version_2::build);
    let buffers = check!(case, Valid, groups(4, 4), |m| count(
        &mut m.zeros(4),
        &m.ramp(4)
    ));
    assert_eq!(buffers.get::<i32>(0), [6, -1, 40, 3]);
    check!(case, Faults, groups(4, 4), |m| count(
        &mut m.zeros(4),
        &m.of(&[0, 1, 16, 3])
    ));
}

/// A CPU driver may keep all spaces in one, so the plain kernel is no reference.
#[test]
fn a_generic_pointer_knows_its_space() {
    require!(has_version_2(), "OpenCL C 2.0");
    let case = Case::new(version_2::build);
    let buffers = check!(case, Defined, groups(1, 1), |m| spaces(
        &mut m.zeros(4),
        &m.ramp(3)
    ));
    assert_eq!(buffers.get::<i32>(0), [1, 2, 4, 1]);
    check!(case, Faults, groups(1, 1), |m| spaces(
        &mut m.zeros(4),
        &m.of(&[1, 1, 1])
    ));
}

#[test]
fn sub_group_functions() {
    let names = ["cl_khr_subgroups", "cl_intel_subgroups"];
    require!(
        names.iter().any(|name| device().has_extension(name)),
        "sub-groups"
    );
    let case = Case::new(sub_groups::build);
    let buffers = check!(case, Valid, groups(32, 32), |m| neighbours(
        &mut m.zeros(32),
        &m.ramp(32)
    ));
    assert_eq!(buffers.get::<[i32; 4]>(0), [[0, 2, 0, 1]; 32]);
}

#[test]
fn bit_fields() {
    require!(
        device().has_extension("cl_khr_extended_bit_ops"),
        "extended bit operations"
    );
    let case = Case::new(bits::build);
    let buffers = check!(case, Valid, 1, |m| fields(&mut m.zeros(4), &m.ramp(6)));
    assert_eq!(buffers.get::<i32>(0), [1 << 30, 0xf50, -1, 7]);
}

#[test]
fn integer_dot_products() {
    require!(
        device().has_extension("cl_khr_integer_dot_product"),
        "integer dot products"
    );
    let case = Case::new(products::build);
    let buffers = check!(case, Valid, 1, |m| dots(&mut m.zeros(4), &m.ramp(8)));
    assert_eq!(buffers.get::<i32>(0), [31, -22, i32::MAX, -3]);
}

#[test]
fn the_constants_of_half() {
    require!(device().has_f16(), "half");
    let case = Case::new(halves::build);
    let buffers = check!(case, Valid, 1, |m| constants(&mut m.zeros(4)));
    assert_eq!(
        buffers.get::<f32>(0),
        [65504.0, 1.0 / 1024.0, 3.140625, 11.0]
    );
}

#[test]
fn the_channels_of_an_image() {
    require!(device().has_images(), "images");
    let case = Case::new(images::build);
    let image = Image2d::zeros(case.queue.context(), ImageFormat::R_FLOAT, [1, 1]).unwrap();
    let buffers = check!(case, Valid, 1, |m| channels(&mut m.zeros(3), &image));
    assert_eq!(buffers.get::<i32>(0), [1, 1, 0]);
}
