//! Classes, interfaces and enums.

use std::sync::Arc;

use super::{Context, Parser};
use crate::Span;
use crate::ast::{Class, ClassKind, EnumConstant, Field};
use crate::report::Parsed;

impl Parser<'_, '_> {
    pub(super) fn is_class(&self) -> bool {
        matches!(self.text(), "class" | "interface" | "enum" | "trait")
            && self.is_declared_name_at(self.at + 1)
    }

    pub(super) fn class(&mut self, start: Span) -> Parsed<()> {
        let mut class =
            self.within(Context { in_class: true, ..Context::default() }, Self::class_with_members)?;
        class.span = self.since(start);
        self.script.classes.push(Arc::from(class));
        Ok(())
    }

    fn class_with_members(&mut self) -> Parsed<Box<Class>> {
        let mut class = self.class_header()?;
        self.expect("{")?;
        if class.kind == ClassKind::Enum {
            class.constants = self.enum_constants()?;
        }
        while !self.eat("}") {
            if !self.eat(";") {
                self.nested(|parser| parser.member(&mut class))?;
            }
        }
        Ok(class)
    }

    fn class_header(&mut self) -> Parsed<Box<Class>> {
        let kind = match self.text() {
            "class" => ClassKind::Class,
            "interface" => ClassKind::Interface,
            "enum" => ClassKind::Enum,
            _ => return self.unsupported("traits", "use a base class"),
        };
        self.at += 1;
        let (span, name) = (self.span(), self.name()?);
        self.at = self.after_generics(self.at);
        let mut parents = if self.eat("extends") { self.types()? } else { Vec::new() };
        let extends = if kind == ClassKind::Class { parents.pop() } else { None };
        if self.eat("implements") {
            parents.extend(self.types()?);
        }
        Ok(Box::new(Class {
            name,
            kind,
            extends,
            implements: parents,
            constants: Vec::new(),
            fields: Vec::new(),
            constructors: Vec::new(),
            methods: Vec::new(),
            static_init: Vec::new(),
            span,
        }))
    }

    fn enum_constants(&mut self) -> Parsed<Vec<EnumConstant>> {
        let mut constants = Vec::new();
        while self.is_name_at(self.at) && !self.is_declaration() {
            let (span, name) = (self.span(), self.name()?);
            let args = if self.text() == "(" { self.arguments()? } else { Vec::new() };
            if self.text() == "{" {
                return self
                    .unsupported("enum constants with a body", "use a `switch` in a method of the enum");
            }
            constants.push(EnumConstant { name, args, span });
            if !self.eat(",") {
                break;
            }
        }
        Ok(constants)
    }

    fn member(&mut self, class: &mut Class) -> Parsed<()> {
        let start = self.span();
        let mut modifiers = self.modifiers()?;
        if self.is_class() {
            return self.class(start);
        }
        if self.text() == "{" {
            if !modifiers.is_static {
                return self.unsupported("initializer blocks", "move the code into a constructor");
            }
            class.static_init.extend(self.block()?);
            return Ok(());
        }
        let ty = self.declared_type()?;
        if self.is_function() {
            let is_constructor = ty.is_none() && self.text() == &*class.name;
            modifiers.is_non_cps |= is_constructor;
            let functions = if is_constructor { &mut class.constructors } else { &mut class.methods };
            functions.extend(self.function(start, modifiers, ty)?);
        } else {
            let is_static = modifiers.is_static || class.kind == ClassKind::Interface;
            class.fields.extend(self.variables(ty)?.into_iter().map(|variable| Field {
                variable,
                is_static,
                is_final: modifiers.is_final,
            }));
        }
        Ok(())
    }
}
