//! An OpenCL library for tests. It forwards to the real one, counts references, fails the Nth call,
//! and lets a test stand in for what the real driver lacks.
//!
//! The shared library at [`path`] only exports the functions. It hands each call to the copy of this
//! crate that is linked into the test, so that a [`Driver`] is steered with plain Rust. A misuse that
//! it sees, such as a second release, panics inside the call, which aborts the process.

#![cfg(target_pointer_width = "64")]

mod call;
mod exports;
mod ledger;

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::PathBuf;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};

use dlopen2::raw::Library;

pub use call::Call;
use call::{Function, Returns};
pub use ledger::Ledger;

const INVALID_VALUE: i32 = -30;

/// The status of a call that is made to fail: `CL_OUT_OF_RESOURCES`.
pub const FAULT: i32 = -5;

/// The shared library, for `OPENCL_DYLIB_PATH`. It lies beside the running test.
pub fn path() -> PathBuf {
    let name = format!("{DLL_PREFIX}cl_fake_driver{DLL_SUFFIX}");
    let path = std::env::current_exe().unwrap().with_file_name(name);
    assert!(path.exists(), "{} has not been built", path.display());
    path
}

static FAKE: LazyLock<Library> = LazyLock::new(|| Library::open(path()).unwrap());

static REAL: LazyLock<Library> = LazyLock::new(|| {
    let name = match std::env::consts::OS {
        "windows" => "OpenCL.dll",
        "macos" => "/System/Library/Frameworks/OpenCL.framework/OpenCL",
        _ => "libOpenCL.so.1",
    };
    Library::open(name).unwrap()
});

fn address(library: &Library, name: &str) -> Option<usize> {
    // SAFETY: the symbol is only taken as a number.
    unsafe { library.symbol(name) }.ok()
}

fn real_address(name: &str) -> usize {
    address(&REAL, name)
        .unwrap_or_else(|| panic!("neither the test nor the real library has `{name}`"))
}

/// Calls the real library's function `name`, unseen by the [`Driver`].
///
/// # Safety
///
/// The call must be valid, and take at most eight arguments, so that all fit in registers or slots.
pub unsafe fn real(name: &str, args: &[usize]) -> usize {
    type Widest =
        unsafe extern "system" fn(usize, usize, usize, usize, usize, usize, usize, usize) -> usize;
    assert!(args.len() <= 8);
    let [a, b, c, d, e, f, g, h] =
        std::array::from_fn(|index| args.get(index).copied().unwrap_or(0));
    // SAFETY: the caller vouches for the call, and on 64-bit hosts a function ignores extra arguments.
    unsafe { std::mem::transmute::<usize, Widest>(real_address(name))(a, b, c, d, e, f, g, h) }
}

type Hook = Arc<dyn Fn(&Call<'_>) -> Option<usize> + Send + Sync>;

struct State {
    hooks: Vec<(&'static str, Hook)>,
    ledger: Ledger,
    /// The calls so far, while they are being recorded.
    calls: Option<Vec<(&'static str, Vec<usize>)>>,
    fault: Option<Fault>,
}

struct Fault {
    /// How many calls are still to succeed.
    countdown: usize,
    outage: Outage,
    first_failed: Option<&'static str>,
}

/// How long a fault lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outage {
    /// One call fails.
    Once,
    /// This many calls in a row fail.
    For(usize),
    /// Every later call fails too, as when a device is lost.
    ForGood,
}

static STATE: Mutex<State> = Mutex::new(State {
    hooks: Vec::new(),
    ledger: Ledger::new(),
    calls: None,
    fault: None,
});

fn state() -> MutexGuard<'static, State> {
    STATE.lock().unwrap()
}

/// Steers the fake library of this process.
#[derive(Clone, Copy, Debug)]
pub struct Driver(());

impl Driver {
    /// Takes the calls to the shared library from now on.
    pub fn connect() -> Self {
        // SAFETY: `exports` defines the symbol with this type.
        let connect: fn(exports::Dispatch) =
            unsafe { FAKE.symbol("cl_fake_driver_connect") }.unwrap();
        connect(dispatch);
        Self(())
    }

    /// Has `hook` answer calls to the function `name`. Where it gives `None`, earlier hooks and then
    /// the real library do. An extension function that has a hook can be found by its name.
    ///
    /// # Safety
    ///
    /// The hook's answers must be ones that a driver could give.
    pub unsafe fn on(
        self,
        name: &'static str,
        hook: impl Fn(&Call<'_>) -> Option<usize> + Send + Sync + 'static,
    ) {
        assert!(address(&FAKE, name).is_some(), "`{name}` is not exported");
        state().hooks.push((name, Arc::new(hook)));
    }

    /// Runs `work`, and gives the name and arguments of each call that any thread made meanwhile.
    pub fn record(self, work: impl FnOnce()) -> Vec<(&'static str, Vec<usize>)> {
        state().calls = Some(Vec::new());
        work();
        state().calls.take().unwrap_or_default()
    }

    /// Runs `work`, failing its call number `nth`, from 0, with [`FAULT`]. Also gives that call's
    /// name, if `work` came so far. A release that is failed still takes effect.
    pub fn failing<T>(
        self,
        nth: usize,
        outage: Outage,
        work: impl FnOnce() -> T,
    ) -> (T, Option<&'static str>) {
        state().fault = Some(Fault {
            countdown: nth,
            outage,
            first_failed: None,
        });
        let result = work();
        (
            result,
            state().fault.take().and_then(|fault| fault.first_failed),
        )
    }

    /// Stops counting the maps that are held now.
    pub fn forgive_maps(self) {
        state().ledger.forget_maps();
    }

    /// What is held now.
    pub fn ledger(self) -> Ledger {
        state().ledger.clone()
    }
}

impl Fault {
    fn strikes(&mut self, name: &'static str) -> bool {
        if self.countdown > 0 {
            self.countdown -= 1;
            return false;
        }
        let is_first = self.first_failed.is_none();
        self.first_failed.get_or_insert(name);
        match &mut self.outage {
            Outage::Once => is_first,
            Outage::For(left) => left.checked_sub(1).map(|rest| *left = rest).is_some(),
            Outage::ForGood => true,
        }
    }
}

fn dispatch(function: &'static Function, args: &[usize]) -> usize {
    let (call, name) = (Call { function, args }, function.name);
    let mut locked = state();
    if let Some(calls) = &mut locked.calls {
        calls.push((name, args.to_vec()));
    }
    let fails = function.returns != Returns::Nothing
        && locked
            .fault
            .as_mut()
            .is_some_and(|fault| fault.strikes(name));
    if fails && !name.starts_with("clRelease") {
        return call.fail(FAULT);
    }
    locked.ledger.give_up(&call);
    let hooks = locked.hooks.iter().filter(|hook| hook.0 == name);
    let hooks: Vec<Hook> = hooks.map(|hook| Arc::clone(&hook.1)).collect();
    // The real library may block, or call back.
    drop(locked);

    let answer = hooks.iter().rev().find_map(|hook| hook(&call));
    let result = answer
        .or_else(|| stand_in(&call))
        .unwrap_or_else(|| call.forward());
    state().ledger.receive(&call, result);
    if fails { call.fail(FAULT) } else { result }
}

/// Answers a search for an extension function that has a hook.
fn stand_in(call: &Call<'_>) -> Option<usize> {
    if call.name() != "clGetExtensionFunctionAddressForPlatform" {
        return None;
    }
    // SAFETY: this argument is the function's name.
    let wanted = unsafe { call.text(1) };
    let has_hook = state().hooks.iter().any(|hook| hook.0 == wanted);
    address(&FAKE, &wanted).filter(|_| has_hook)
}
