//! Writes a kernel's launcher and its launch function.

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{format_ident, quote};

use super::spelling::Spelling;
use super::{Output, docs};
use crate::model::{Kernel, OwnNames};

// Each is one attribute. As comments they would be one a line, for every kernel.
const LAUNCH: &str =
    "Enqueues the kernel over `range`. It cannot leave its arguments: a work-item that tries faults,
and reading what the launch wrote then returns the error.

# Errors

If a work-item is sure to fault, or the device cannot run it with this range and these arguments.";
const LAUNCH_WITH_EVENT: &str = "Like `launch`, and returns the event of its completion.";
const UNCHECKED: &str = "Enqueues the kernel over `range`, without checking its accesses.

# Errors

If the device cannot run it with this range and these arguments.

# Safety

The kernel must have no undefined behaviour: above all, it must stay within its arguments, and
write only those that are passed by `&mut`.";
const UNCHECKED_WITH_EVENT: &str =
    "Like `launch_unchecked`, and returns the event of its completion.

# Safety

As for `launch_unchecked`.";
const LIMITS: &str =
    "What the kernel allows and uses on `device`: its group sizes and local memory.";

pub fn expand(spelling: &Spelling, index: usize, kernel: &Kernel, output: &mut Output) {
    let Spelling {
        module,
        generics,
        bounded_generics,
    } = spelling;
    let OwnNames {
        program,
        inner,
        state,
        ..
    } = &module.names;
    let Kernel {
        function,
        launcher,
        interface,
    } = kernel;
    let (c_name, parameters) = (&interface.c_name, &interface.parameters);

    let count = Literal::usize_unsuffixed(parameters.len());
    let value_bytes = Literal::u64_unsuffixed(interface.value_bytes);
    let launcher_docs = docs::kernel(
        &format!("The launcher of `{c_name}`, which takes its arguments in order."),
        interface,
    );
    output.outer.extend(quote! {
        #[doc = #launcher_docs]
        #[must_use = "a kernel runs only when it is launched"]
        pub struct #launcher<'a, #generics #state = #inner::support::Ready> {
            bound: #inner::support::Bound<'a, self::#launcher<'static, #generics>, (#generics #state,), #count, #value_bytes>,
        }
    });

    // The complete launcher also stands for the kernel, in what the tables claim about it.
    let identity = quote!(super::#launcher<'static, #generics>);
    let names: Vec<_> = parameters.iter().map(|parameter| &parameter.name).collect();
    let types: Vec<_> = parameters
        .iter()
        .map(|parameter| spelling.argument(parameter))
        .collect();
    let states: Vec<_> = names
        .iter()
        .map(|name| quote!(next::#name))
        .chain([quote!(support::Ready)])
        .collect();
    let (first, following) = (&states[0], &states[1..]);
    let positions = 0..parameters.len();
    let setters = parameters.iter().map(|parameter| &parameter.setter);
    let setter_docs = parameters.iter().map(|parameter| {
        format!(
            "Sets {} if it is next, or replaces it once all are set.",
            docs::code(&parameter.declaration)
        )
    });
    let function_docs = docs::kernel(
        &format!("Sets all the arguments of `{c_name}`, ready to launch."),
        interface,
    );
    let launches = expand_launches(spelling, index, kernel, output);
    let this = Ident::new("launcher", Span::mixed_site());
    let mutable = (!names.is_empty()).then(|| quote!(mut));

    // A setter's next state is a type parameter. Were it an associated type, rustc would check the
    // bound while it looks for the method, and say "no method found" instead of our message. For
    // the same reason, the bounds on the generics are the launch function's own.
    output.inner.extend(quote! {
        unsafe impl<#bounded_generics> support::Kernel for #identity {
            type Module = super::#program<#generics>;
            const POSITION: usize = #index;
        }

        #(
            unsafe impl<#bounded_generics> support::Parameter<#identity> for next::#names {
                type Argument<'a> = #types;
                type Then = #following;
                const POSITION: usize = #positions;
            }
        )*

        impl<#generics> super::#program<#generics> {
            #[doc = #function_docs]
            #[inline]
            pub fn #function<'a>(&'a self, #(#names: #types),*) -> super::#launcher<'a, #generics>
            where
                #bounded_generics
            {
                let #mutable #this = super::#launcher { bound: support::Bound::new(&self.built) };
                #(#this.bound.put::<next::#names>(#names);)*
                #this
            }
        }

        impl<'a, #bounded_generics> super::#launcher<'a, #generics #first> {
            /// A launcher with no argument set.
            #[inline]
            pub fn new(program: &'a super::#program<#generics>) -> Self {
                Self { bound: support::Bound::new(&program.built) }
            }
        }

        impl<'a, #bounded_generics #state> super::#launcher<'a, #generics #state> {
            /// Sets the next argument.
            pub fn set_arg<Then>(self, argument: #state::Argument<'a>) -> super::#launcher<'a, #generics Then>
            where
                #state: support::Parameter<#identity, Then = Then>,
            {
                super::#launcher { bound: self.bound.with::<#state, _>(argument) }
            }

            #(
                #[doc = #setter_docs]
                pub fn #setters<Then>(self, #names: #types) -> super::#launcher<'a, #generics Then>
                where
                    #state: support::Accepts<next::#names, #following, Then>,
                {
                    super::#launcher { bound: self.bound.with::<next::#names, _>(#names) }
                }
            )*

            #launches

            #[doc = #LIMITS]
            pub fn limits(&self, device: &rt::Device) -> rt::Result<rt::KernelLimits> {
                self.bound.limits(device)
            }
        }

        impl<#bounded_generics #state> support::Debug for super::#launcher<'_, #generics #state> {
            fn fmt(&self, f: &mut support::Formatter<'_>) -> support::FmtResult {
                support::Debug::fmt(&self.bound, f)
            }
        }
    });
}

/// The four methods that launch. If the kernel's body is not understood, the safe two are behind
/// a trait that no state implements, whose error gives the reason.
fn expand_launches(
    spelling: &Spelling,
    index: usize,
    kernel: &Kernel,
    output: &mut Output,
) -> TokenStream {
    let state = &spelling.module.names.state;
    let complete = quote!(#state: support::Accepts<support::Launch>);
    let understood = kernel.interface.unchecked_because.as_ref().map(|reason| {
        let name = format_ident!("SafeLaunch{index}");
        let message = format!("kernel `{}` has no safe `launch`: {reason}", kernel.interface.c_name);
        let message = message.replace('{', "{{").replace('}', "}}");
        output.inner.extend(quote! {
            #[diagnostic::on_unimplemented(
                message = #message,
                label = "change the kernel, or check its accesses yourself and call `launch_unchecked`"
            )]
            pub trait #name {}

            // With no impl at all, rustc would suggest adding one.
            #[diagnostic::do_not_recommend]
            impl #name for () {}
        });
        quote!(+ #name)
    });
    quote! {
        #[doc = #LAUNCH]
        pub fn launch(&self, queue: &rt::Queue, range: impl rt::IntoNdRange) -> rt::Result<()>
        where
            #complete #understood,
        {
            self.bound.launch(queue, range)
        }

        #[doc = #LAUNCH_WITH_EVENT]
        pub fn launch_with_event(&self, queue: &rt::Queue, range: impl rt::IntoNdRange) -> rt::Result<rt::Event>
        where
            #complete #understood,
        {
            self.bound.launch_with_event(queue, range)
        }

        #[doc = #UNCHECKED]
        pub unsafe fn launch_unchecked(&self, queue: &rt::Queue, range: impl rt::IntoNdRange) -> rt::Result<()>
        where
            #complete,
        {
            unsafe { self.bound.launch_unchecked(queue, range) }
        }

        #[doc = #UNCHECKED_WITH_EVENT]
        pub unsafe fn launch_unchecked_with_event(
            &self,
            queue: &rt::Queue,
            range: impl rt::IntoNdRange,
        ) -> rt::Result<rt::Event>
        where
            #complete,
        {
            unsafe { self.bound.launch_unchecked_with_event(queue, range) }
        }
    }
}
