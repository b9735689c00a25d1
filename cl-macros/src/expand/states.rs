//! Writes the states of the launchers: one marker for each name that a parameter has.
//!
//! A launcher in state `n` accepts only what sets `n`. The refusal of anything else comes from a
//! trait that is made for `n` alone, because rustc's text for a type parameter would be the
//! marker's whole path.

use std::collections::BTreeMap;

use quote::quote;

use super::Output;
use crate::model::Module;

pub fn expand(module: &Module, output: &mut Output) {
    let parameters = module
        .kernels
        .iter()
        .flat_map(|kernel| &kernel.interface.parameters);
    let by_name: BTreeMap<_, _> = parameters
        .map(|parameter| (&parameter.name, parameter))
        .collect();
    let names: Vec<_> = by_name.keys().collect();
    let messages = by_name
        .values()
        .map(|parameter| format!("argument `{}` has not been set", parameter.c_name));
    let labels = by_name
        .values()
        .map(|parameter| format!("call `{}` or `set_arg` before this", parameter.setter));
    output.inner.extend(quote! {
        pub mod next {
            #(pub enum #names {})*
        }

        pub mod unset {
            #(
                #[diagnostic::on_unimplemented(message = #messages, label = #labels)]
                pub trait #names {}
            )*
        }

        #(
            #[diagnostic::do_not_recommend]
            impl unset::#names for next::#names {}

            impl<Step: unset::#names, Then> support::Accepts<Step, Then, Then> for next::#names {}
        )*
    });
}
