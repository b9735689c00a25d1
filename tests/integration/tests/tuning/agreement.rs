//! The tuner holds its candidates to one result.

use std::cell::Cell;

use cl_runtime::{
    ErrorKind, Float3, Float4, HostAccess, Pod, Queue, Result, Trial, Tuner, f16, kernels,
};
use cl_tests::assert_refused;

#[kernels(param(EACH: u32 = 1))]
mod m {
    const SOURCE: &str = r#"
        typedef enum { SOLID, FLUID } Phase;
        typedef struct { char tag; float3 position; Phase phase; } Body;
        typedef union { float4 v; float s[4]; } Lanes;
        typedef struct { Body bodies[2]; Lanes lanes; } Pair;
        kernel void takes(global Pair *pairs) {}

        kernel void add(global int *p) {
            for (uint i = 0; i < EACH; i++) p[get_global_id(0) * EACH + i] += 1;
        }

        kernel void rows(global float *sums, global const float *x) {
            float parts[EACH] = {0}, sum = 0;
            for (uint i = 0; i < 64; i++) parts[i % EACH] += x[get_global_id(0) * 64 + i];
            for (uint i = 0; i < EACH; i++) sum += parts[i];
            sums[get_global_id(0)] = sum;
        }
    "#;
}

struct Bench {
    queue: Queue,
    program: m::Program,
}

impl Bench {
    fn new() -> Self {
        let queue = cl_tests::queue();
        queue.context().set_cache_folder(None);
        let program = m::build(queue.context()).unwrap();
        Self { queue, program }
    }

    fn build(&self, each: u32) -> Result<m::Program> {
        let config = m::BuildConfig {
            EACH: each,
            ..Default::default()
        };
        m::build_with(self.queue.context(), &config)
    }

    /// The candidates 0 and 1.
    fn tuner(&self) -> Tuner<usize> {
        Tuner::new(&self.queue, "pair").params([0, 1]).runs(1)
    }

    fn run(
        &self,
        tuner: Tuner<usize>,
        launch: impl Fn(&Trial<usize>) -> Result<()>,
    ) -> Result<bool> {
        let best = tuner.run(|_| Ok(self.program.clone()), |_, trial| launch(trial))?;
        Ok(best.is_remembered())
    }

    /// Tunes two candidates that turn `before` into their own of `after`.
    fn compare_with<T: Pod>(
        &self,
        tuner: Tuner<usize>,
        before: &[T],
        after: [&[T]; 2],
    ) -> Result<bool> {
        let source = self.queue.upload(before)?;
        self.run(tuner, |trial| {
            self.queue
                .write(&mut trial.copy(&source)?, after[*trial.param()])
        })
    }

    fn compare<T: Pod>(&self, first: &[T], second: &[T]) -> Result<bool> {
        self.compare_with(
            self.tuner(),
            &vec![T::zeroed(); first.len()],
            [first, second],
        )
    }
}

#[track_caller]
fn assert_disagree<T: std::fmt::Debug>(result: Result<T>, words: &[&str]) {
    assert_refused(result, ErrorKind::ResultMismatch, words);
}

#[test]
fn a_candidate_that_skips_work_is_named_with_the_element() -> Result<()> {
    let bench = Bench::new();
    let x = bench.queue.zeros::<i32>(24)?;
    let tune = |values: [u32; 2]| {
        Tuner::new(&bench.queue, "add").params(values).run(
            |&each| bench.build(each),
            |p, trial| {
                p.add(&mut trial.copy(&x)?)
                    .launch(&bench.queue, 24 / *trial.param() as usize)
            },
        )
    };
    tune([1, 4])?;
    assert_disagree(
        tune([1, 32]),
        &[
            "`add`",
            "`1` and `32`",
            "element 0 ",
            "1 after one and 0 after",
            "`32` left it",
        ],
    );
    assert_disagree(tune([5, 1]), &["`5` and `1`", "element 20 ", "`5` left it"]);
    Ok(())
}

#[test]
fn sums_in_another_order_agree_even_where_they_cancel() -> Result<()> {
    let (bench, mut rng) = (Bench::new(), fastrand::Rng::with_seed(1));
    let mut terms: Vec<f32> = (0..64 * 64).map(|_| rng.f32() - 0.5).collect();
    terms[63] = -terms[..63].iter().sum::<f32>();
    let (x, sums) = (bench.queue.upload(&terms)?, bench.queue.zeros::<f32>(64)?);
    let tune = |tuner: Tuner| {
        tuner.params([1, 8]).runs(1).run(
            |&each| bench.build(each),
            |p, trial| p.rows(&mut trial.copy(&sums)?, &x).launch(&bench.queue, 64),
        )
    };
    let tuner = Tuner::new(&bench.queue, "rows");
    tune(tuner.clone())?;
    assert_disagree(tune(tuner.tolerance(0.0)), &["Tuner::tolerance"]);
    Ok(())
}

#[test]
fn each_float_has_its_tolerance_and_integers_have_none() -> Result<()> {
    let bench = Bench::new();
    bench.compare(&[1.0f32], &[1.0003])?;
    assert_disagree(
        bench.compare(&[1.0f32], &[1.0004]),
        &["1.0 after one and 1.0004"],
    );
    bench.compare(&[1.0f64], &[1.0 + 1e-8])?;
    assert_disagree(bench.compare(&[1.0f64], &[1.0 + 2e-8]), &[]);
    bench.compare(&[f16::ONE], &[f16::from_f32(1.03)])?;
    assert_disagree(bench.compare(&[f16::ONE], &[f16::from_f32(1.04)]), &[]);
    assert_disagree(
        bench.compare(&[u64::MAX], &[u64::MAX - 1]),
        &["18446744073709551614"],
    );
    bench.compare::<f32>(&[], &[])?;

    let (tuner, residuals) = (|| bench.tuner(), [&[1e-7f32][..], &[-2e-7]]);
    assert_disagree(bench.compare_with(tuner(), &[1.0], residuals), &[]);
    bench.compare_with(tuner().absolute_tolerance(1e-6), &[1.0], residuals)?;
    bench.compare_with(tuner().tolerance(0.1), &[0.0f32], [&[1.0], &[1.05]])?;
    for bad in [
        tuner().tolerance(f64::NAN),
        tuner().absolute_tolerance(-1.0),
    ] {
        assert_refused(
            bench.run(bad, |_| Ok(())),
            ErrorKind::InvalidInput,
            &["tolerance"],
        );
    }
    Ok(())
}

#[test]
fn nan_agrees_only_with_nan() -> Result<()> {
    let (bench, nan, inf) = (Bench::new(), f32::NAN, f32::INFINITY);
    bench.compare(&[nan, inf, 0.0, 1e-40], &[-nan, inf, -0.0, 0.0])?;
    for (first, second) in [
        (nan, 1.0),
        (1.0, nan),
        (inf, -inf),
        (inf, f32::MAX),
        (nan, inf),
    ] {
        assert_disagree(
            bench.compare(&[2.0, first], &[2.0, second]),
            &["element 1 "],
        );
    }
    Ok(())
}

#[test]
fn neither_large_floats_nor_small_steps_hide_a_difference() {
    let (bench, far) = (Bench::new(), f32::MAX);
    assert_disagree(
        bench.compare(&[far, far, 1.0], &[far, far, 2.0]),
        &["element 2 "],
    );
    let stepped = bench.compare_with(
        bench.tuner(),
        &[1.0f32; 2],
        [&[1.00001; 2], &[1.00001, 1.0]],
    );
    assert_disagree(stepped, &["element 1 ", "`1` left it"]);
}

#[test]
fn vectors_and_arrays_are_compared_lane_by_lane() -> Result<()> {
    let bench = Bench::new();
    let triple = |z, unused| bytemuck::cast::<_, Float3>(Float4::new(1.0, 2.0, z, unused));
    bench.compare(&[triple(3.0, 0.0)], &[triple(3.0001, 9.0)])?;
    assert_disagree(
        bench.compare(&[triple(3.0, 0.0)], &[triple(4.0, 0.0)]),
        &["at `[2]`"],
    );
    bench.compare(
        &[[[triple(3.0, 0.0); 2]; 3]],
        &[[[triple(3.0001, 9.0); 2]; 3]],
    )?;
    assert_disagree(
        bench.compare(&[[1.0f32, 2.0]], &[[1.0, 3.0]]),
        &["at `[1]`"],
    );
    Ok(())
}

#[test]
fn a_generated_struct_is_compared_by_member() -> Result<()> {
    let bench = Bench::new();
    let body = m::Body::new(1, Float3::splat(1.0), m::SOLID);
    let pair = m::Pair::new([body; 2], m::Lanes::from_s([1.0; 4]));
    let mut close = pair;
    close.bodies[1]._pad0[3] = 9;
    close.bodies[1].position.y = 1.0001;
    close.lanes.set_s([1.0001; 4]);
    bench.compare(&[pair], &[close])?;
    bench.compare(&[[pair; 2]], &[[close; 2]])?;

    let (mut moved, mut melted) = (close, close);
    moved.bodies[1].position.z = 2.0;
    melted.bodies[0].phase = m::FLUID;
    assert_disagree(
        bench.compare(&[pair; 2], &[close, moved]),
        &["element 1, at `.bodies[1].position[2]`"],
    );
    assert_disagree(
        bench.compare(&[pair], &[melted]),
        &["at `.bodies[0].phase`"],
    );
    Ok(())
}

#[test]
fn another_type_is_compared_as_bytes() -> Result<()> {
    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    #[repr(C)]
    struct Own(f32);

    let bench = Bench::new();
    bench.compare(&[Own(1.0)], &[Own(1.0)])?;
    assert_disagree(bench.compare(&[Own(1.0)], &[Own(2.0)]), &["as bytes"]);
    Ok(())
}

#[test]
#[cfg(all(feature = "glam", feature = "num-complex"))]
fn other_crates_floats_are_floats() -> Result<()> {
    use {glam::Vec3, num_complex::Complex32};
    let bench = Bench::new();
    bench.compare(&[Vec3::ONE], &[Vec3::splat(1.0001)])?;
    bench.compare(&[Complex32::new(1.0, 2.0)], &[Complex32::new(1.0, 2.0001)])?;
    assert_disagree(
        bench.compare(&[Vec3::ONE], &[Vec3::ONE.with_z(2.0)]),
        &["at `[2]`"],
    );
    Ok(())
}

#[test]
fn the_end_of_a_large_buffer_is_compared() {
    let first = vec![[7u32; 3]; 1_000_001];
    let mut second = first.clone();
    second[1_000_000][2] = 8;
    assert_disagree(
        Bench::new().compare(&first, &second),
        &["element 1000000, at `[2]`"],
    );
}

#[test]
fn scratch_may_differ_and_copies_may_not() -> Result<()> {
    let bench = Bench::new();
    let hidden =
        cl_runtime::Buffer::<u32>::builder(bench.queue.context()).host_access(HostAccess::NoAccess);
    let source = hidden.zeros(4)?;
    bench.run(bench.tuner(), |trial| {
        let mut scratch = trial.scratch(&source.view(*trial.param()..)?)?;
        bench.queue.fill(&mut scratch, *trial.param() as u32)?;
        bench.queue.fill(&mut trial.copy(&source)?, 1)
    })?;
    let uneven = bench.run(bench.tuner(), |trial| {
        trial.copy(&source.view(*trial.param()..)?).map(drop)
    });
    assert_disagree(uneven, &["[u32; 4]", "[u32; 3]", "trial.scratch"]);
    Ok(())
}

#[test]
fn an_output_that_differs_between_runs_excuses_only_its_values() -> Result<()> {
    let (bench, runs) = (Bench::new(), Cell::new(0));
    let source = bench.queue.zeros::<u32>(8)?;
    // As with a race, one run in three gives another result.
    let tune = |written: [usize; 2], steady: [u32; 2]| {
        bench.run(bench.tuner(), |trial| {
            runs.set(runs.get() + 1);
            let (side, mut racy) = (*trial.param(), trial.copy(&source)?);
            let value = 1 + side as u32 + u32::from(runs.get() % 3 == 0) * 2;
            bench
                .queue
                .fill(&mut racy.view_mut(..written[side])?, value)?;
            bench.queue.fill(&mut trial.copy(&source)?, steady[side])
        })
    };
    tune([8, 8], [1, 1])?;
    assert_disagree(tune([8, 8], [1, 2]), &["number 2"]);
    assert_disagree(tune([8, 7], [1, 1]), &["`1` changes 7 elements"]);
    assert_disagree(
        tune([8, 0], [1, 1]),
        &["`1` changes 0 elements", "number 1"],
    );
    Ok(())
}

#[test]
fn a_winner_is_remembered_only_for_what_it_was_compared_on() -> Result<()> {
    let bench = Bench::new();
    let folder = std::env::temp_dir().join(format!("cl-agreement-{}", std::process::id()));
    bench.queue.context().set_cache_folder(Some(folder.clone()));
    let (loose, close) = (bench.tuner().tolerance(0.1), [&[1.0f32][..], &[1.05]]);
    let remembered = [
        bench.compare_with(loose.clone(), &[0.0], close)?,
        bench.compare_with(loose.clone(), &[0.0], close)?,
        bench.compare_with(loose.clone(), &[0.0f32; 2], [&[1.0; 2]; 2])?,
        bench.compare_with(loose, &[0.0f32; 2], [&[0.0; 2]; 2])?,
    ];
    let strict = [(); 2].map(|()| bench.compare(close[0], close[1]));
    std::fs::remove_dir_all(folder).unwrap();
    assert_eq!(remembered, [false, true, false, false]);
    for result in strict {
        assert_disagree(result, &[]);
    }
    Ok(())
}
