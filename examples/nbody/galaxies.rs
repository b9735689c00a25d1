//! The bodies at the start: two spinning discs that are about to pass each other.

use std::f32::consts::TAU;

use cl_runtime::{Float3, Uchar4};

use crate::gravity::{Body, SOFTENING};

/// `count` bodies, of which only the first `massive` have mass. The first two are the cores.
pub fn colliding(count: usize, massive: usize) -> Vec<Body> {
    let mut random = fastrand::Rng::with_seed(1);
    let body = |index: usize| {
        // Even bodies make a blue galaxy, seen from above. Odd ones make a tilted, golden one.
        let (side, tilt, colour): (f32, f32, _) = match index % 2 {
            0 => (-1.0, 0.2, Uchar4::new(70, 135, 255, 0)),
            _ => (1.0, 0.8, Uchar4::new(255, 140, 55, 0)),
        };
        let (radius, mass) = match index {
            0 | 1 => (0.0, 1.0),
            _ if index < massive => (0.5 * random.f32(), 0.02 / massive as f32),
            _ => (1.1 * (random.f32() * random.f32()).powf(0.6), 0.0),
        };
        // The speed of a circular orbit around the core.
        let speed = radius * (radius * radius + SOFTENING).powf(-0.75);
        let (sin, cos) = (TAU * random.f32()).sin_cos();
        let place = |centre: [f32; 2], x: f32, y: f32| {
            Float3::new(
                side * centre[0] + x,
                side * centre[1] + y * tilt.cos(),
                y * tilt.sin(),
            )
        };
        Body {
            position: place([-1.95, -0.5], radius * cos, radius * sin),
            velocity: place([0.43, -0.22], -speed * sin, speed * cos),
            mass,
            colour,
            ..Default::default() // the padding
        }
    };
    (0..count).map(body).collect()
}
