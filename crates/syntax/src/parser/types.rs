//! Types, and telling them from expressions.

use super::Parser;
use crate::ast::Type;
use crate::lexer::Kind;
use crate::report::Parsed;

const PRIMITIVES: &[&str] = &["boolean", "byte", "char", "double", "float", "int", "long", "short", "void"];

/// Bounds the look-ahead that tells `A<B> c` from a comparison.
const MAX_GENERIC_TOKENS: usize = 100;

impl Parser<'_, '_> {
    pub(super) fn ty(&mut self) -> Parsed<Type> {
        let start = self.span();
        let mut name = self.name()?.to_string();
        while self.text() == "." {
            self.at += 1;
            name.push('.');
            name.push_str(&self.word()?);
        }
        let dimensions = self.after_generics(self.at);
        self.at = self.after_dimensions(dimensions);
        name.push_str(&"[]".repeat(((self.at - dimensions) / 2).saturating_sub(1)));
        Ok(Type { name: name.into(), is_array: self.at > dimensions, span: self.since(start) })
    }

    /// The index after the type that starts at `index`, if the tokens there can be one.
    pub(super) fn after_type(&self, index: usize) -> Option<usize> {
        let last = self.last_of_dotted(index)?;
        Some(self.after_dimensions(self.after_generics(last + 1)))
    }

    /// Like `after_type`, where an expression could stand as well. As in Groovy, only a capital tells the
    /// declaration `Foo bar` from the call `foo bar`.
    pub(super) fn after_evident_type(&self, index: usize) -> Option<usize> {
        let last = self.text_at(self.last_of_dotted(index)?);
        self.after_type(index).filter(|_| last.starts_with(char::is_uppercase) || self.is_primitive_at(index))
    }

    pub(super) fn is_primitive_at(&self, index: usize) -> bool {
        PRIMITIVES.contains(&self.text_at(index))
    }

    /// Takes a type if a name follows it on the same line, as in `String name`.
    pub(super) fn type_before_name(&mut self) -> Parsed<Option<Type>> {
        let is_typed = self.after_type(self.at).is_some_and(|after| self.is_declared_name_at(after));
        is_typed.then(|| self.ty()).transpose()
    }

    pub(super) fn is_declared_name_at(&self, index: usize) -> bool {
        (self.is_name_at(index) || self.text_at(index) == "...") && !self.token_at(index).starts_line
    }

    fn last_of_dotted(&self, mut index: usize) -> Option<usize> {
        if !self.is_name_at(index) {
            return None;
        }
        while self.text_at(index + 1) == "." && self.is_name_at(index + 2) {
            index += 2;
        }
        Some(index)
    }

    /// The index after the `<...>` at `start`, or `start` if there is none.
    pub(super) fn after_generics(&self, start: usize) -> usize {
        if self.text_at(start) != "<" {
            return start;
        }
        let mut open = 0;
        for index in start..start + MAX_GENERIC_TOKENS {
            match self.token_at(index).kind {
                Kind::Symbol("<") => open += 1,
                Kind::Symbol(closers @ (">" | ">>" | ">>>")) if closers.len() <= open => {
                    open -= closers.len()
                }
                Kind::Word(_) | Kind::Symbol("," | "." | "?" | "&" | "[" | "]") => {}
                _ => break,
            }
            if open == 0 {
                return index + 1;
            }
        }
        start
    }

    fn after_dimensions(&self, mut index: usize) -> usize {
        while self.text_at(index) == "[" && self.text_at(index + 1) == "]" {
            index += 2;
        }
        index
    }
}
