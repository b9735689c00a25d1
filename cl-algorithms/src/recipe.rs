//! Puts each kernel together from files and macros, and builds it once.

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::sync::{Mutex, PoisonError};

use cl_runtime::{Error, ErrorKind, Kernel, Program, Queue, Result, Version};

use crate::Algorithms;
use crate::expression::Expression;
use crate::number::{Element, Number};
use crate::shape::Shape;

/// A file in `kernels`. Its name stands for it.
#[derive(Clone, Copy)]
pub(crate) struct File {
    pub(crate) name: &'static str,
    pub(crate) text: &'static str,
}

/// The [`File`] at this path.
macro_rules! source {
    ($($name:literal),+) => {
        $crate::recipe::File {
            name: concat!("cl-algorithms/kernels/", $($name),+),
            text: include_str!(concat!("../kernels/", $($name),+)),
        }
    };
}

/// The file of this name that suits a shape.
macro_rules! file_for {
    ($shape:expr, $name:literal) => {
        match $shape.is_serial() {
            true => $crate::recipe::source!("serial/", $name),
            false => $crate::recipe::source!("groups/", $name),
        }
    };
}
pub(crate) use {file_for, source};

impl PartialEq for File {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for File {}

impl Hash for File {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

/// All that makes one program, which has one kernel.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Recipe {
    pub(crate) shape: Shape,
    files: Vec<File>,
    macros: Vec<(&'static str, Cow<'static, str>)>,
    /// The user's own text, and the macro that has it.
    expression: Option<(&'static str, Expression)>,
}

impl Recipe {
    pub(crate) fn new(shape: Shape) -> Self {
        Self {
            shape,
            files: vec![source!("double.cl"), source!("tile.cl")],
            macros: Vec::new(),
            expression: None,
        }
    }

    pub(crate) fn file(mut self, file: File) -> Self {
        self.files.push(file);
        self
    }

    /// Adds a file that may have a user's expression, where that sees none of our functions.
    pub(crate) fn function(mut self, file: File) -> Self {
        self.files.insert(1, file);
        self
    }

    /// Adds `prefix`, which scans within a group, if there are groups.
    pub(crate) fn with_prefix(self) -> Self {
        match self.shape.is_serial() {
            true => self,
            false => self.file(source!("groups/prefix.cl")),
        }
    }

    pub(crate) fn define(
        mut self,
        name: &'static str,
        value: impl Into<Cow<'static, str>>,
    ) -> Self {
        self.macros.push((name, value.into()));
        self
    }

    /// Defines `name` as 1 or 0.
    pub(crate) fn flag(self, name: &'static str, is_set: bool) -> Self {
        self.define(name, if is_set { "1" } else { "0" })
    }

    pub(crate) fn type_of<T: Element>(self, name: &'static str) -> Self {
        self.define(name, T::CL_NAME)
    }

    /// Says what kind of number `T` is.
    pub(crate) fn kind_of<T: Number>(self) -> Self {
        self.type_of::<T::ClBits>("BITS")
            .flag("IS_SIGNED", T::CL_IS_SIGNED)
            .flag("IS_FLOAT", T::CL_IS_FLOAT)
    }

    pub(crate) fn expression(mut self, name: &'static str, expression: &Expression) -> Self {
        self.expression = Some((name, expression.clone()));
        self
    }

    fn build(&self, queue: &Queue) -> Result<Kernel> {
        let device = queue.device();
        if !device.has_f64() && self.macros.iter().any(|(_, value)| value == f64::CL_NAME) {
            let message = format!("device `{}` cannot compute with `f64`", device.name());
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let mut builder = Program::builder(queue.context())
            .devices(std::slice::from_ref(device))
            .language(Version::new(1, 2))
            .define("GROUP", self.shape.group)
            .define("ITEMS", self.shape.items);
        for (name, value) in &self.macros {
            builder = builder.define(*name, value);
        }
        for file in &self.files {
            builder = builder.named_source(file.name, file.text);
        }
        let program = match &self.expression {
            Some((name, expression)) => expression.build(name, builder),
            None => builder.build(),
        };
        Ok(program?.kernels()?.remove(0))
    }
}

/// The kernels that have been built. None has any argument set.
#[derive(Default)]
pub(crate) struct Kernels(Mutex<HashMap<Recipe, Kernel>>);

impl Algorithms {
    /// The kernel of `recipe`. It lets go of its arguments when it is dropped.
    pub(crate) fn kernel(&self, recipe: Recipe) -> Result<Kernel> {
        let built = || (self.kernels.0.lock()).unwrap_or_else(PoisonError::into_inner);
        if let Some(kernel) = built().get(&recipe) {
            return Ok(kernel.clone());
        }
        let kernel = recipe.build(&self.queue)?;
        Ok(built().entry(recipe).or_insert(kernel).clone())
    }
}
