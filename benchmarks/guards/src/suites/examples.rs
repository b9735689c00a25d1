//! The kernels of this project's examples.

use anyhow::Result;
use cl_runtime::{Buffer, Float3, Int2, Local, NdRange, Queue, Sampler, kernels};

use crate::bench::Bench;
use crate::measure::Timing;
use crate::output::Output;

#[kernels(
    file = "../../examples/matmul/kernels.cl",
    define(T = "float", ROWS = 4, COLUMNS = 4)
)]
mod blocks {}
#[kernels(file = "../../examples/nbody/kernels.cl")]
mod gravity {}
#[kernels(file = "../../examples/photo/kernels.cl")]
mod photo {}

cases![matmul, nbody_develop, nbody_kick, photo_blur, photo_edges,];

fn matmul(b: &Bench) -> Result<Timing> {
    let program = blocks::build(b.context())?;
    let n = b.pick(512, 2048);
    let (x, y) = (b.noise(n * n)?, b.noise(n * n)?);
    compare!(b, [n / 4; 2], b.zeros(n * n), |out| program
        .matmul(out, &x, &y, n as u32))
}

fn nbody_develop(b: &Bench) -> Result<Timing> {
    let program = gravity::build(b.context())?;
    let size = b.pick([256, 160], [1920, 1200]);
    let light = Vec::from_iter((0..3 * size[0] * size[1]).map(|i| i as u32 % 251));
    let light = b.queue.upload(&light)?;
    compare!(b, size, b.blank(size), |out| program.develop(
        out,
        &light,
        size[0] as i32,
        size[1] as i32,
        0.001
    ))
}

fn nbody_kick(b: &Bench) -> Result<Timing> {
    let program = gravity::build(b.context())?;
    let (n, massive) = b.pick((8192, 1024), (262_144, 8192));
    let mut random = fastrand::Rng::with_seed(2);
    let body = |_| gravity::Body {
        position: Float3::new(random.f32(), random.f32(), random.f32()),
        mass: 0.001,
        ..Default::default()
    };
    let (bodies, range) = (Vec::from_iter((0..n).map(body)), NdRange::new(n).local(64));
    compare!(b, range, b.queue.upload(&bodies).map(Bodies), |out| program
        .kick(&mut out.0, n as u32, massive, 0.01, Local::new(64)))
}

fn photo_blur(b: &Bench) -> Result<Timing> {
    let program = photo::build(b.context())?;
    let (input, sampler, weights) = (b.picture(b.size)?, Sampler::new(b.context())?, b.noise(9)?);
    compare!(b, b.size, b.blank(b.size), |out| program.blur(
        out,
        &input,
        &sampler,
        &weights,
        4,
        Int2::new(1, 0)
    ))
}

fn photo_edges(b: &Bench) -> Result<Timing> {
    let program = photo::build(b.context())?;
    let (input, sampler) = (b.picture(b.size)?, Sampler::new(b.context())?);
    compare!(b, b.size, b.blank(b.size), |out| program
        .edges(out, &input, &sampler, 0.3))
}

/// Only velocities are compared, since a kernel may leave anything in the padding of a `float3`.
struct Bodies(Buffer<gravity::Body>);

impl Output for Bodies {
    fn words(&self, queue: &Queue) -> cl_runtime::Result<Vec<u32>> {
        let bodies = queue.download(&self.0)?.into_iter();
        Ok(bodies
            .flat_map(|body| [0, 1, 2].map(|axis| body.velocity[axis].to_bits()))
            .collect())
    }
}
