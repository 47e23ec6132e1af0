//! Reading `byte[e]`, and the types whose own bytes give their size.

use proc_macro2::TokenStream;
use quote::quote;
use wireloom_mpl::layout::{
    Expr, FieldId, Integer, Node, Operator, Part, Position, ROOT, Shape, Type,
};

use super::steps::Reading;
use crate::rust::code::Code;
use crate::rust::locals::{Body, Local, Mode};
use crate::rust::types;

impl Reading<'_, '_> {
    pub(super) fn bytes(&mut self, id: FieldId) -> TokenStream {
        let (context, body) = (self.body.context, &mut *self.body);
        let (field, Some(size)) = (context.descriptor(id), &context.packet[id].size) else {
            return quote! {};
        };

        let inside = match body.mode {
            Mode::Walk => {
                let links = context.packet[id].links.iter().filter(|_| context.program.chains);
                let links: TokenStream = links.map(|link| body.link(id, link)).collect();
                quote! { region.visit_bytes(#field, visitor); #links }
            }
            Mode::Partial if size.uses_remaining() => {
                body.keep(id, |_| quote! { Some(input.as_open_cut(&region)) })
            }
            Mode::Partial => body.keep(id, |_| quote! { Some(region.as_cut()) }),
            _ => return body.run(Local::Held(id), |body| body.take(size, id)),
        };
        let size = body.size(size, id);
        quote! { let region = input.region(#size, #field)?; #inside region.drain(#field)?; }
    }

    /// A string, a varint, a name: something whose own bytes give its size.
    pub(super) fn scalar(&mut self, id: FieldId) -> TokenStream {
        let (context, body) = (self.body.context, &mut *self.body);
        let (field, descriptor) = (&context.packet[id], context.descriptor(id));
        let is_extern = matches!(field.shape, Shape::Extern(_));
        let value = if is_extern {
            quote! { value.0 }
        } else {
            quote! { value }
        };

        let (read, kind) = match &field.shape {
            Shape::String { prefix, order } => {
                let (prefix, little) = (types::number(*prefix), body.is_little(*order));
                (quote! { string(#prefix, #little, #descriptor) }, quote! { String(value) })
            }
            Shape::CString => (quote! { cstring(#descriptor) }, quote! { String(value) }),
            Shape::Line => (quote! { line(#descriptor) }, quote! { String(value) }),
            Shape::Varint => (quote! { varint(#descriptor) }, quote! { Unsigned(value) }),
            Shape::QuicVarint => (quote! { quic_varint(#descriptor) }, quote! { Unsigned(value) }),
            Shape::Mpint => (quote! { mpint(#descriptor) }, quote! { Mpint(value) }),
            Shape::Name { .. } => (quote! { name(#descriptor) }, quote! { Name(value) }),
            _ => {
                let ty = context.view_type(id);
                (quote! { external::<#ty>(#descriptor) }, quote! { Bytes(value.1) })
            }
        };

        let shown = context.wrap(id, value.clone());
        let mut uses = body.keep(id, |_| quote! { Some(#shown) });
        if field.ty() != Type::Opaque {
            uses.extend(body.define(id.value(), |_| value.clone()));
        }
        if body.mode == Mode::Walk {
            let start = body.position(field.start);
            uses.extend(quote! { input.visit(#descriptor, wire::Value::#kind, #start, visitor); });
        }

        if uses.is_empty() && !is_extern {
            return body.run(Local::Held(id), |_| quote! { input.#read? });
        }
        let held = body.define(Local::Held(id), |_| value);
        quote! { let value = input.#read?; #uses #held }
    }
}

impl Body<'_> {
    /// An expression for the bytes of the field `id`. A choice of sizes stays a branch, which
    /// costs nothing once the caller tests the same field.
    pub(super) fn take(&mut self, size: &Expr, id: FieldId) -> TokenStream {
        match &size.node {
            Node::Remaining(_) => {
                let field = self.context.descriptor(id);
                quote! { input.take_rest(#field)? }
            }
            Node::Choice(parts)
                if parts[1..].iter().any(|it| matches!(it.node, Node::Remaining(_))) =>
            {
                let (then, otherwise) = (self.take(&parts[1], id), self.take(&parts[2], id));
                match self.rare_test(&parts[0]) {
                    Some(test) => quote! { if #test { #then } else { #otherwise } },
                    None => self.branch(&parts[0], id, &then, &otherwise),
                }
            }
            _ => {
                let is_tail = ends_header(size, self.context.packet[id].start);
                let take = if is_tail {
                    quote! { take_tail }
                } else {
                    quote! { take }
                };
                let (size, field) = (self.size(size, id), self.context.descriptor(id));
                quote! { input.#take(#size, #field)? }
            }
        }
    }

    /// A quick test for a `condition` that bounds a 16-bit field to a sliver of its values, as
    /// 802.3's lengths do the EtherType.
    fn rare_test(&mut self, condition: &Expr) -> Option<TokenStream> {
        let Node::Binary { operator, operands, .. } = &condition.node else { return None };
        let limit = match operator {
            Operator::LessOrEqual => operands[1].constant()?,
            Operator::Less => operands[1].constant()? - 1,
            _ => return None,
        };
        let is_word = self.machine_type(&operands[0]) == Some(Integer { bits: 16, signed: false });

        (is_word && (0..1 << 11).contains(&limit)).then(|| {
            let (value, limit) = (self.plain(&operands[0]), Code::literal(limit));
            quote! { rt::is_small(#value, #limit) }
        })
    }
}

/// Whether `size` is a header's length in some unit, less the fixed part that ends at `start`.
fn ends_header(size: &Expr, start: Position) -> bool {
    let Node::Binary { operator: Operator::Subtract, operands, .. } = &size.node else {
        return false;
    };
    let is_scaled = matches!(operands[0].node, Node::Binary { operator: Operator::Multiply, .. });
    let is_fixed = start.base == ROOT.var(Part::Start) && start.plus > 0;

    is_scaled && is_fixed && operands[1].constant() == Some(start.plus.into())
}
