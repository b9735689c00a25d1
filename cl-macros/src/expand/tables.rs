//! Writes what the runtime needs to build a module and launch its kernels.

use cl_syntax::Scalar;
use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::{Output, params};
use crate::model::{Data, Definition, Interface, Module, Parameter, Role, ShapeKind, Variant};
use crate::names::bare;

pub fn expand(module: &Module, output: &mut Output) {
    let (name, std) = (&module.name, module.std.name());
    let params = module.params.iter().map(params::table);
    let kernels = module.kernels.iter().map(|each| kernel(&each.interface));
    let types = module.definitions.iter().map(definition);
    let variants = module.variants.iter().map(variant);
    // Stable Rust has no other way to tell cargo that the macro read a file.
    let files = module.files.iter().filter_map(|file| file.to_str());
    output.inner.extend(quote! {
        #(const _: &[u8] = ::core::include_bytes!(#files);)*

        static __TABLE: support::ModuleTable = support::ModuleTable {
            name: #name,
            std: #std,
            params: &[#(#params),*],
            kernels: &[#(#kernels),*],
            types: &[#(#types),*],
            variants: &[#(#variants),*],
        };
    });
}

fn kernel(kernel: &Interface) -> TokenStream {
    let Interface {
        c_name,
        parameters,
        depends_on,
        ..
    } = kernel;
    let names = parameters.iter().map(|parameter| &parameter.c_name);
    let positions = |test: fn(&Parameter) -> bool| {
        (0..parameters.len()).filter(move |&position| test(&parameters[position]))
    };
    let constant = positions(|parameter| parameter.is_constant);
    let restrict = positions(|parameter| parameter.is_restrict);
    let read_write = positions(|parameter| parameter.is_read_write);
    quote! {
        support::KernelTable {
            name: #c_name,
            parameters: &[#(#names),*],
            constant: &[#(#constant),*],
            restrict: &[#(#restrict),*],
            read_write: &[#(#read_write),*],
            depends_on: &[#(#depends_on),*],
        }
    }
}

fn definition(Definition { name, shape, .. }: &Definition) -> TokenStream {
    let members: Vec<_> = match &shape.kind {
        ShapeKind::Enum(values) => vec![member("", 0, &Data::Numeric(values.repr.into()))],
        ShapeKind::Record(record) => {
            let fields = record.fields.iter().filter(|one| one.role == Role::Member);
            let fields = fields.map(|one| member(&bare(&one.name), one.offset, &one.data));
            let accessors = record.accessors.iter();
            let accessors = accessors.map(|one| member(&bare(&one.getter), one.offset, &one.data));
            fields.chain(accessors).collect()
        }
    };
    let members = members.into_iter().flatten();
    quote!(support::TypeTable::of::<super::#name>(&[#(#members),*]))
}

fn member(name: &str, offset: u64, mut data: &Data) -> Option<TokenStream> {
    let mut count = 1;
    while let Data::Array(element, length) = data {
        (data, count) = (element, length.saturating_mul(count));
    }
    let content = match *data {
        Data::Numeric(numeric) => {
            let (size, lanes) = (numeric.scalar.size() as usize, usize::from(numeric.lanes));
            let lane = match numeric.scalar {
                Scalar::Half => quote!(Half),
                Scalar::Float => quote!(Float),
                Scalar::Double => quote!(Double),
                integer if integer.is_signed() => quote!(Signed(#size)),
                _ => quote!(Unsigned(#size)),
            };
            quote!(Numbers(support::Lane::#lane, #lanes))
        }
        Data::Defined(index) => quote!(Type(#index)),
        // Only parameters are generic: each choice of types has its own definitions.
        _ => return None,
    };
    let [offset, count] = [offset, count].map(Literal::u64_unsuffixed);
    Some(quote!(support::Member(#name, #offset, support::Content::#content, #count)))
}

fn variant(variant: &Variant) -> TokenStream {
    let Variant {
        source,
        refusal,
        tested,
        signatures,
    } = variant;
    let (text, checks) = source.text.split_at(source.source_len);
    let source_lines = text.matches('\n').count() as u32;
    let lines = source.lines.iter().map(
        |cl_syntax::LineRun {
             start,
             file,
             line,
             column_offset,
         }| { quote!(support::LineRun(#start, #file, #line, #column_offset)) },
    );
    let messages = source.checks.iter().map(|check| {
        let (line, message) = (check.line - source_lines, &check.message);
        quote!((#line, #message))
    });
    let refusal = optional(refusal.as_deref().map(Literal::string));
    let signatures = signatures
        .iter()
        .map(|signature| optional(signature.map(Literal::u64_unsuffixed)));
    quote! {
        support::VariantTable {
            text: #text,
            lines: &[#(#lines),*],
            checks: #checks,
            messages: &[#(#messages),*],
            refusal: #refusal,
            tested: &[#(#tested),*],
            signatures: &[#(#signatures),*],
        }
    }
}

fn optional(value: Option<Literal>) -> TokenStream {
    value.map_or_else(|| quote!(None), |value| quote!(Some(#value)))
}
