//! Files as other programs write them, files that are wrong, and matrices that cannot be solved.

use super::*;

const GENERAL: &str = "%%MatrixMarket matrix coordinate real general\n";
const SYMMETRIC: &str = "%%MatrixMarket matrix coordinate real symmetric\n";
const LOWER: &str = "3 3 5\n1 1 4\n2 1 -1\n2 2 5\n3 2 2\n3 3 6\n";

fn queue() -> Queue {
    Queue::new(&Context::new().unwrap()).unwrap()
}

fn read(text: impl AsRef<[u8]>) -> Result<Matrix> {
    market::read("a.mtx", text.as_ref())
}

fn solve_text(queue: &Queue, banner: &str, body: &str) -> Result<solve::Solution> {
    solve::<f32>(queue, &read(format!("{banner}{body}"))?, 1e-5, 100)
}

#[track_caller]
fn assert_error<T: std::fmt::Debug>(result: Result<T>, start: &str) {
    let message = format!("{:#}", result.unwrap_err());
    assert!(message.starts_with(start), "{message}");
}

#[test]
fn every_way_to_write_a_matrix_reads_alike() {
    let expected = Matrix {
        starts: vec![0, 2, 5, 7],
        columns: vec![0, 1, 0, 1, 2, 1, 2],
        values: vec![4.0, -1.0, -1.0, 5.0, 2.0, 2.0, 6.0],
    };
    let plain = format!("{SYMMETRIC}{LOWER}");
    let texts = [
        plain.clone(),
        plain.replace('\n', "\r\n"),
        plain
            .replace('\n', " \n\n% a comment\n  ")
            .replace(' ', " \t"),
        plain.replace("real", "integer"),
        plain
            .to_uppercase()
            .replace("1 4", "1 +.4D+01")
            .replace("2 5", "2 50.E-1"),
        plain.trim_end().to_owned(),
        format!("\u{feff}{plain}"),
        format!("{SYMMETRIC}3 3 5\n3 3 6\n2 3 2\n2 2 5\n1 2 -1\n1 1 4\n"),
        format!("{GENERAL}3 3 8\n1 1 3\n1 2 -1\n2 1 -1\n2 2 5\n2 3 2\n3 2 2\n3 3 6\n1 1 1\n"),
    ];
    let utf16 = format!("\u{feff}{plain}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let latin1 = [SYMMETRIC.as_bytes(), b"% Andr\xe9\n", LOWER.as_bytes()].concat();
    for bytes in texts
        .map(String::into_bytes)
        .into_iter()
        .chain([utf16, latin1])
    {
        assert_eq!(read(&bytes).unwrap(), expected, "{}", bytes.escape_ascii());
    }
}

#[test]
fn a_pattern_has_ones() {
    let matrix = read(SYMMETRIC.replace("real", "pattern") + "2 2 2\n1 1\n2 1\n").unwrap();
    assert_eq!(
        (matrix.columns, matrix.values),
        (vec![0, 1, 0], vec![1.0; 3])
    );
}

#[test]
fn files_of_other_kinds_are_refused() {
    assert_error(read(""), "a.mtx:1: the file is empty");
    assert_error(read(LOWER), "a.mtx:1: expected a first line like");
    assert_error(
        read(b"\x1f\x8b\x08\0\xff"),
        "a.mtx:1: expected a first line like",
    );
    assert_error(
        market::read("a.mtx", std::io::repeat(0)),
        "a.mtx:1: the line is too long",
    );
    for (ours, other) in [
        ("coordinate", "array"),
        ("real", "complex"),
        ("general", "hermitian"),
    ] {
        let start = format!("a.mtx:1: `{other}` matrices are not supported");
        assert_error(read(GENERAL.replace(ours, other)), &start);
    }
}

#[test]
fn a_mistake_is_reported_with_its_line() {
    for (body, start) in [
        ("% no more\n", "2: the file ends before the matrix's size"),
        (
            "2 2\n",
            "2: expected the numbers of rows, columns and entries",
        ),
        ("0 0 0\n", "2: the number of rows must be"),
        ("2 -2 2\n", "2: the number of columns must be"),
        (
            "2 2 99999999999999999999\n",
            "2: the number of entries must be",
        ),
        ("2 3 4\n", "2: the matrix is 2 by 3"),
        (
            "2000000000 2000000000 1\n1 1 1\n",
            "2: the matrix is not positive definite",
        ),
        (
            "2000000000 2000000000 2000000000\n1 1 1\n",
            "3: the file ends after 1 of",
        ),
        (
            "2 2 2\n1 1 1\n\n2 2",
            "5: expected a row, a column and a value",
        ),
        (
            "1 1 1\n1 1 1 0\n",
            "3: expected a row, a column and a value",
        ),
        (
            "1 1 1\n0 1 1\n",
            "3: the row must be a whole number from 1 to 1, not `0`",
        ),
        ("1 1 1\n2 1 1\n", "3: the row must be"),
        ("1 1 1\n1 1.5 1\n", "3: the column must be"),
        ("1 1 1\n1 -2147483648 1\n", "3: the column must be"),
        ("1 1 1\n1 1 1,5\n", "3: the value must be"),
        ("1 1 1\n1 1 nan\n", "3: the value must be"),
        ("1 1 1\n1 1 1e999\n", "3: the value must be"),
        ("1 1 1\n1 1 1\n1 1 1\n", "4: the file goes on"),
        (
            "2 2 2\n2 1 1\n1 2 1\n",
            "4: a `symmetric` file lists one triangle",
        ),
    ] {
        assert_error(
            read(format!("{SYMMETRIC}{body}")),
            &format!("a.mtx:{start}"),
        );
    }
}

#[test]
fn a_laplacian_is_solved_in_both_precisions() {
    let (queue, matrix) = (queue(), Matrix::laplacian(13));
    assert_eq!(
        matrix.row(14),
        (&[1, 13, 14, 15, 27][..], &[-1.0, -1.0, 4.0, -1.0, -1.0][..])
    );
    let check = |solution: Result<solve::Solution>, error: f64| {
        let x = solution.unwrap().x;
        assert!(
            x.len() == 169 && x.iter().all(|x| (x - 1.0).abs() < error),
            "{x:?}"
        );
    };
    check(solve::<f32>(&queue, &matrix, 1e-5, 50), 1e-3);
    if queue.device().has_f64() {
        check(solve::<f64>(&queue, &matrix, 1e-12, 50), 1e-10);
    }
}

#[test]
fn the_scale_of_the_values_does_not_matter() {
    let queue = queue();
    for exponent in [-300, 300] {
        let body = format!("2 2 3\n1 1 4e{exponent}\n2 1 1e{exponent}\n2 2 2e{exponent}\n");
        let x = solve_text(&queue, SYMMETRIC, &body).unwrap().x;
        assert!(x.iter().all(|x| (x - 1.0).abs() < 1e-4), "{x:?}");
    }
}

#[test]
fn a_matrix_that_does_not_suit_the_method_is_an_error() {
    let queue = queue();
    assert_error(
        solve_text(&queue, GENERAL, LOWER),
        "the matrix is not symmetric: entry (2, 1)",
    );
    for (body, reason) in [
        ("2 2 2\n1 1 1\n2 2 -1\n", "entry (2, 2) is -1"),
        ("2 2 2\n1 1 1\n2 1 1\n", "entry (2, 2) is 0"),
        ("2 2 3\n1 1 1\n2 1 -1\n2 2 1\n", "each of its rows"),
        ("2 2 3\n1 1 1\n2 1 -3\n2 2 2\n", "iteration 1"),
    ] {
        let start = format!("the matrix is not positive definite: {reason}");
        assert_error(solve_text(&queue, SYMMETRIC, body), &start);
    }
}

#[test]
fn a_tolerance_that_is_not_reached_is_an_error() {
    let (queue, matrix) = (queue(), Matrix::laplacian(13));
    assert_error(
        solve::<f32>(&queue, &matrix, 1e-5, 3),
        "no convergence: the relative residual",
    );
    assert_error(
        solve::<f32>(&queue, &matrix, 1e-12, 1000),
        "no convergence: rounding",
    );
}

#[test]
fn a_column_outside_the_matrix_is_a_fault_at_the_kernels_line() {
    let queue = queue();
    let mut lines = include_str!("kernels.cl").lines();
    let line = 1 + lines.position(|line| line.contains("x[columns[")).unwrap();
    let check = |matrix: &Matrix, index: i32| {
        let start = format!(
            "row 2 has a column outside the matrix: kernel `multiply` read `x[{index}]` (sparse/kernels.cl:{line})"
        );
        assert_error(solve::<f32>(&queue, matrix, 1e-5, 100), &start);
    };
    for column in [4, 0, 2_000_000_000] {
        let body = LOWER.replace("2 2 5", &format!("2 {column} 5"));
        check(&read(format!("{SYMMETRIC}{body}")).unwrap(), column - 1);
    }
    let mut matrix = read(format!("{SYMMETRIC}{LOWER}")).unwrap();
    matrix.corrupt();
    check(&matrix, 3);
}
