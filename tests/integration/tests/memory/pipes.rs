use cl_runtime::{ErrorKind, Pipe};
use cl_tests::{assert_refused, context, queue, require};

#[test]
fn a_device_without_pipes_says_so() {
    let context = context();
    require!(!context.device().has_pipes(), "a device without pipes");
    assert_refused(
        Pipe::<i32>::new(&context, 4),
        ErrorKind::Unsupported,
        &[context.device().name(), "no pipes"],
    );
}

#[test]
fn impossible_pipes_are_refused() {
    let context = context();
    require!(context.device().has_pipes(), "pipes");
    assert_refused(
        Pipe::<i32>::new(&context, 0),
        ErrorKind::InvalidInput,
        &["at least one"],
    );
    assert_refused(
        Pipe::<i32>::new(&context, 1 << 32),
        ErrorKind::TooLarge,
        &["limit"],
    );
    assert_refused(
        Pipe::<[u8; 1 << 20]>::new(&context, 1),
        ErrorKind::TooLarge,
        &["packet of 1048576 bytes"],
    );
}

#[test]
fn a_pipe_converts_to_and_from_its_handle() {
    let queue = queue();
    require!(queue.device().has_pipes(), "pipes");
    let pipe = Pipe::<i32>::new(queue.context(), 12).unwrap();
    let buffer = queue.zeros::<i32>(1).unwrap();
    // SAFETY: both handles are live, and no command uses the pipe.
    let adopted = unsafe {
        assert_refused(
            Pipe::<i64>::from_raw(pipe.as_raw()),
            ErrorKind::LengthMismatch,
            &["4 bytes", "i64"],
        );
        assert_refused(
            Pipe::<i32>::from_raw(buffer.as_raw()),
            ErrorKind::InvalidInput,
            &["not a pipe"],
        );
        Pipe::<i32>::from_raw(pipe.as_raw()).unwrap()
    };
    drop(pipe);
    assert_eq!(
        (format!("{adopted:?}"), adopted.context()),
        ("Pipe<i32>[12]".into(), queue.context())
    );
}
