//! Statements and control flow.

use std::sync::Arc;

use super::Parser;
use crate::Code;
use crate::ast::{Block, Case, Catch, Expr, Name, Param, Stmt, StmtKind};
use crate::lexer::Kind;
use crate::report::{Parsed, fatal};

impl Parser<'_, '_> {
    /// Statements up to a closing brace, the next `case` or the end of the file.
    pub(super) fn statements(&mut self) -> Parsed<Block> {
        let mut block = Vec::new();
        loop {
            while self.eat(";") {}
            if self.ends_block() {
                return Ok(block);
            }
            block.extend(self.statement()?);
            let after_brace = self.text_at(self.at - 1) == "}";
            if !after_brace && !self.ends_statement() {
                return self.expected("the end of the statement");
            }
        }
    }

    fn ends_block(&self) -> bool {
        self.token().kind == Kind::End || matches!(self.text(), "}" | "case" | "default")
    }

    fn ends_statement(&self) -> bool {
        !self.on_same_line() || self.ends_block() || matches!(self.text(), ";" | "else")
    }

    /// `None` for an import, a function or a class, which go straight into the script.
    fn statement(&mut self) -> Parsed<Option<Stmt>> {
        self.nested(|parser| {
            let start = parser.span();
            let kind = match parser.statement_parser() {
                Some(parse) => Some(parse(parser)?),
                None => parser.declaration()?,
            };
            Ok(kind.map(|kind| Stmt { kind, span: parser.since(start) }))
        })
    }

    /// How to parse the statement here, unless it is a declaration.
    fn statement_parser(&self) -> Option<fn(&mut Self) -> Parsed<StmtKind>> {
        Some(match self.text() {
            "if" => Self::if_statement,
            "while" => Self::while_statement,
            "for" => Self::for_statement,
            "switch" => Self::switch_statement,
            "try" => Self::try_statement,
            "assert" => Self::assert_statement,
            "return" | "throw" | "break" | "continue" => Self::jump,
            "synchronized" if self.text_at(self.at + 1) == "(" => Self::synchronized,
            "{" if !self.has_arrow() => Self::bare_block,
            "(" if self.is_destructuring() => |parser| parser.destructuring(false),
            _ if self.is_name_at(self.at) && self.text_at(self.at + 1) == ":" => Self::labeled,
            _ if self.is_declaration() => return None,
            _ => Self::expression_statement,
        })
    }

    fn expression_statement(&mut self) -> Parsed<StmtKind> {
        self.command().map(|expr| self.pipeline_or(expr))
    }

    fn pipeline_or(&mut self, expr: Expr) -> StmtKind {
        let call =
            expr.as_call().filter(|call| call.bare_name() == Some("pipeline") && !self.context.in_class);
        let Some((call, block)) = call.and_then(|call| Some((call, call.block()?))) else {
            return StmtKind::Expr(expr);
        };
        if self.context.in_closure && !self.context.in_function {
            self.reader.report.error(
                call.name_span,
                Code::MisplacedPipeline,
                "`pipeline` cannot be inside another block",
                "move it to the top level, and turn the steps around it into `options`",
            );
        }
        StmtKind::Pipeline(Arc::new(self.reader.pipeline(block, call.name_span)))
    }

    pub(super) fn block(&mut self) -> Parsed<Block> {
        self.expect("{")?;
        let block = self.statements()?;
        self.expect("}").map(|()| block)
    }

    /// The body of a branch or a loop, with or without braces.
    fn body(&mut self) -> Parsed<Block> {
        match self.text() {
            "{" => self.block(),
            ";" => Ok(Vec::new()),
            _ => self.statement().map(Vec::from_iter),
        }
    }

    fn bare_block(&mut self) -> Parsed<StmtKind> {
        if self.text_at(self.at.saturating_sub(1)) != ":" {
            let fix = "put a step's name before it, or start a closure with `{ ->`";
            return fatal(self.span(), Code::Syntax, "this block belongs to nothing", fix);
        }
        self.block().map(StmtKind::Block)
    }

    fn labeled(&mut self) -> Parsed<StmtKind> {
        let label = self.name()?;
        self.expect(":")?;
        match self.statement()? {
            Some(body) => Ok(StmtKind::Labeled { label, body: Box::new(body) }),
            None => self.expected("a statement after the label"),
        }
    }

    /// Builds run one branch at a time, so there is nothing to lock.
    fn synchronized(&mut self) -> Parsed<StmtKind> {
        self.at = self.skip(self.at + 1);
        self.block().map(StmtKind::Block)
    }

    fn if_statement(&mut self) -> Parsed<StmtKind> {
        let mut branches = Vec::new();
        while self.eat("if") {
            branches.push((self.parenthesized()?, self.body()?));
            if self.text() == ";" && self.text_at(self.at + 1) == "else" {
                self.at += 1;
            }
            if !self.eat("else") {
                return Ok(StmtKind::If { branches, otherwise: None });
            }
        }
        Ok(StmtKind::If { branches, otherwise: Some(self.body()?) })
    }

    fn while_statement(&mut self) -> Parsed<StmtKind> {
        self.expect("while")?;
        Ok(StmtKind::While { condition: self.parenthesized()?, body: self.body()? })
    }

    fn for_statement(&mut self) -> Parsed<StmtKind> {
        self.expect("for")?;
        let end = self.skip(self.at);
        self.expect("(")?;
        let is_counted = std::iter::successors(Some(self.at), |&index| Some(self.skip(index)))
            .take_while(|&index| index < end)
            .any(|index| self.text_at(index) == ";");
        if is_counted { self.counted_loop() } else { self.each_loop() }
    }

    fn counted_loop(&mut self) -> Parsed<StmtKind> {
        let init = self.body()?;
        self.expect(";")?;
        let condition = if self.text() == ";" { None } else { Some(self.boxed_expression()?) };
        self.expect(";")?;
        let update = self.separated(")", Self::expression)?;
        Ok(StmtKind::For { init, condition, update, body: self.body()? })
    }

    fn each_loop(&mut self) -> Parsed<StmtKind> {
        let Param { name: variable, ty, .. } = self.param()?;
        if !self.eat(":") {
            self.expect("in")?;
        }
        let iterable = self.expression()?;
        self.expect(")")?;
        Ok(StmtKind::ForIn { variable, ty, iterable, body: self.body()? })
    }

    fn switch_statement(&mut self) -> Parsed<StmtKind> {
        self.expect("switch")?;
        let subject = self.parenthesized()?;
        self.expect("{")?;
        let mut cases = Vec::new();
        while !self.eat("}") {
            let test = if self.eat("default") {
                None
            } else {
                self.expect("case")?;
                Some(self.expression()?)
            };
            self.expect(":")?;
            cases.push(Case { test, body: self.statements()? });
        }
        Ok(StmtKind::Switch { subject, cases })
    }

    fn try_statement(&mut self) -> Parsed<StmtKind> {
        self.expect("try")?;
        let body = self.block()?;
        let mut catches = Vec::new();
        while self.eat("catch") {
            catches.push(self.catch()?);
        }
        let finally = if self.eat("finally") { Some(self.block()?) } else { None };
        if catches.is_empty() && finally.is_none() {
            return self.expected("`catch` or `finally`");
        }
        Ok(StmtKind::Try { body, catches, finally })
    }

    fn catch(&mut self) -> Parsed<Catch> {
        self.expect("(")?;
        self.modifiers()?;
        let mut types = Vec::new();
        while self.text_at(self.at + 1) != ")" {
            types.push(self.ty()?);
            if !self.eat("|") {
                break;
            }
        }
        let name = self.name()?;
        self.expect(")")?;
        Ok(Catch { types, name, body: self.block()? })
    }

    fn assert_statement(&mut self) -> Parsed<StmtKind> {
        self.expect("assert")?;
        let condition = self.expression()?;
        let message = if self.eat(":") || self.eat(",") { Some(self.boxed_expression()?) } else { None };
        Ok(StmtKind::Assert { condition, message })
    }

    fn jump(&mut self) -> Parsed<StmtKind> {
        let keyword = self.text();
        self.at += 1;
        Ok(match keyword {
            "throw" => StmtKind::Throw(self.expression()?),
            "return" if self.ends_statement() => StmtKind::Return(None),
            "return" => StmtKind::Return(Some(self.command()?)),
            "break" => StmtKind::Break(self.jump_label()?),
            _ => StmtKind::Continue(self.jump_label()?),
        })
    }

    fn jump_label(&mut self) -> Parsed<Option<Name>> {
        (!self.ends_statement()).then(|| self.name()).transpose()
    }
}
