use cl_runtime::{Context, Queue};
use image::RgbaImage;

fn calc(expression: &str) -> anyhow::Result<Vec<u8>> {
    let picture = RgbaImage::from_raw(2, 1, vec![0, 51, 255, 9, 102, 0, 0, 255]).unwrap();
    let queue = Queue::new(&Context::new()?)?;
    Ok(super::apply(&queue, expression, &picture.into())?.into_bytes())
}

#[test]
fn an_expression_sets_each_colour() {
    assert_eq!(calc("1 - v").unwrap(), [255, 204, 0, 9, 153, 255, 255, 255]);
    assert_eq!(calc("near(1, 0)").unwrap(), [102, 0, 0, 9, 102, 0, 0, 255]);
    assert_eq!(
        calc("c == x ? g : w - 1").unwrap(),
        [51, 255, 255, 9, 255, 0, 255, 255]
    );
}

#[test]
fn a_mistake_is_pointed_at() {
    for (expression, caret) in [
        ("1 - vv", "    ^"),
        ("v +", "   ^"),
        ("(v + 1", "      ^"),
        ("v * frob(v)", "    ^"),
        ("v + near(q, 0)", "         ^"),
    ] {
        let error = calc(expression).unwrap_err().to_string();
        assert!(
            error.ends_with(&format!("\n  {expression}\n  {caret}")),
            "{error}"
        );
    }
}

#[test]
fn an_expression_cannot_leave_its_variables_or_its_line() {
    let error = calc("(&v)[x * 1000]").unwrap_err().to_string();
    assert!(
        error.contains("`v`") && error.contains("kernel.cl:"),
        "{error}"
    );
    let error = calc("v\n#define x 1").unwrap_err().to_string();
    assert!(error.contains("must end on its own line"), "{error}");
}
