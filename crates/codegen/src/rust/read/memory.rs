//! What a packet leaves for the later messages of its conversation, and takes from the earlier.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use wireloom_mpl::layout::{Expr, Integer, Interval, Order, Recall, Slot, Type};

use crate::rust::context::Context;
use crate::rust::locals::{Body, Mode};
use crate::rust::types::{number, tuple};

impl Body<'_> {
    /// In a walk, tells the visitor of a `remember`.
    pub(super) fn remember(&mut self, name: &str, key: Option<&Expr>, value: &Expr) -> TokenStream {
        if self.mode != Mode::Walk {
            return TokenStream::new();
        }
        let is_doubtful = |expr: &Expr, range| expr.fallible || !expr.values.is_within(range);
        let can_fail = is_doubtful(value, Interval::I64)
            || key.is_some_and(|it| is_doubtful(it, Interval::U64));

        let key = key.map(|key| self.narrowed(key, Integer::unsigned(64)));
        let key = key.map_or(quote! { None }, |key| quote! { Some(#key) });
        let value = self.narrowed(value, Integer { bits: 64, signed: true });

        let tell = quote! { visitor.remember(#name, #key, #value); };
        match can_fail {
            true => quote! { let _ = rt::attempt::<_, wire::Cause>(|| { #tell Ok(()) }); },
            false => tell,
        }
    }
}

/// The items of `impl Packet` for one that recalls.
pub(super) fn recalls(context: &Context<'_>) -> TokenStream {
    let packet = context.packet;
    if packet.recalls.is_empty() {
        return TokenStream::new();
    }

    let argument = |index: usize| {
        let place = number(index as u32);
        let Some(recall) = packet.recalls.iter().position(|it| it.parameter == index) else {
            return quote! { arguments.#place };
        };
        let recall = number(recall as u32);
        match packet[packet.parameters[index]].ty() {
            Type::Bool => {
                quote! { recall(&Self::RECALLS[#recall]).map_or(arguments.#place, |it| it != 0) }
            }
            _ => quote! { recall(&Self::RECALLS[#recall]).unwrap_or(arguments.#place) },
        }
    };
    let arguments = tuple((0..packet.parameters.len()).map(argument));
    let recalls = packet.recalls.iter().map(describe);

    quote! {
        const RECALLS: &'static [rt::Recall] = &[#(#recalls),*];

        #[inline]
        fn recalled(
            arguments: Self::Arguments,
            recall: impl Fn(&'static rt::Recall) -> Option<i64>,
        ) -> Self::Arguments {
            #arguments
        }
    }
}

fn describe(recall: &Recall) -> TokenStream {
    let (parameter, default) = (number(recall.parameter as u32), number(recall.default));
    let (name, whose) = (&recall.name, format_ident!("{}", format!("{:?}", recall.whose)));

    let key = recall.key.map_or(quote! { None }, |Slot { bit, bits, order }| {
        let (bit, bits) = (number(bit), number(bits));
        let order = (order == Order::Little).then(|| quote! { .ordered(rt::Order::Little) });
        quote! { Some(wire::Field::new(0, "", "", wire::Kind::Unsigned(#bits)).at(#bit, #bits)#order) }
    });
    quote! {
        rt::Recall { parameter: #parameter, name: #name, whose: rt::Whose::#whose, key: #key, default: #default }
    }
}
