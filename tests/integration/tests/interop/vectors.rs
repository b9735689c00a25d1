//! Packed triples, and other crates' vector types.

use cl_runtime::{Float3, Uchar3};
use cl_tests::queue;

#[test]
fn packed_triples_gain_and_lose_their_padding() {
    let queue = queue();
    let triples = [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]];
    let points = queue.upload_as::<Float3>(&triples).unwrap();
    let floats = queue.download(&points.cast::<f32>().unwrap()).unwrap();
    assert_eq!(floats, [1.0, 2.0, 3.0, 0.0, 4.0, 5.0, 6.0, 0.0]);
    assert_eq!(queue.download_as::<[f32; 3]>(&points).unwrap(), triples);

    let empty: [[u8; 3]; 0] = [];
    let none = queue.upload_as::<Uchar3>(&empty).unwrap();
    assert!(queue.download_as::<[u8; 3]>(&none).unwrap().is_empty());
}

/// Asserts that each converts to the other.
#[cfg(any(feature = "glam", feature = "mint", feature = "num-complex"))]
#[track_caller]
fn twins<A, B>(theirs: A, ours: B)
where
    A: From<B> + Copy + PartialEq + std::fmt::Debug,
    B: From<A> + Copy + PartialEq + std::fmt::Debug,
{
    assert_eq!((A::from(ours), B::from(theirs)), (theirs, ours));
}

#[cfg(feature = "glam")]
#[test]
fn glam_lanes_keep_their_order() {
    use cl_runtime::{Double2, Float4, Float16, Int4};

    twins(glam::vec3(1.0, 2.0, 3.0), Float3::new(1.0, 2.0, 3.0));
    twins(glam::vec3a(1.0, 2.0, 3.0), Float3::new(1.0, 2.0, 3.0));
    twins(glam::dvec2(1.0, 2.0), Double2::new(1.0, 2.0));
    twins(glam::ivec4(1, -2, 3, 4), Int4::new(1, -2, 3, 4));
    twins(glam::u8vec3(1, 2, 3), Uchar3::new(1, 2, 3));
    twins(glam::Quat::IDENTITY, Float4::new(0.0, 0.0, 0.0, 1.0));

    let shift = glam::Mat4::from_translation(glam::vec3(7.0, 8.0, 9.0));
    assert_eq!(Float16::from(shift).to_array()[12..], [7.0, 8.0, 9.0, 1.0]);
    assert_eq!(glam::Mat4::from(Float16::from(shift)), shift);

    let (queue, points) = (queue(), [glam::Vec3::X, glam::Vec3::Z]);
    let buffer = queue.upload_as::<Float3>(&points).unwrap();
    assert_eq!(queue.download_as::<glam::Vec3>(&buffer).unwrap(), points);
}

#[cfg(feature = "mint")]
#[test]
fn mint_lanes_keep_their_order() {
    use cl_runtime::{Long2, Uint4};

    twins(
        mint::Vector3 {
            x: 1.0,
            y: 2.0,
            z: 3.0,
        },
        Float3::new(1.0, 2.0, 3.0),
    );
    twins(mint::Point2 { x: 1, y: -2 }, Long2::new(1, -2));
    twins(
        mint::Vector4 {
            x: 1,
            y: 2,
            z: 3,
            w: 4,
        },
        Uint4::new(1, 2, 3, 4),
    );
}

#[cfg(feature = "num-complex")]
#[test]
fn the_real_part_is_x() {
    use cl_runtime::{Double2, Float2};
    use num_complex::{c32, c64};

    twins(c32(1.0, 2.0), Float2::new(1.0, 2.0));
    twins(c64(1.0, 2.0), Double2::new(1.0, 2.0));

    let queue = queue();
    let buffer = queue
        .upload(&[c32(1.0, 2.0)])
        .unwrap()
        .into_cast::<Float2>()
        .unwrap();
    assert_eq!(queue.download(&buffer).unwrap(), [Float2::new(1.0, 2.0)]);
}
