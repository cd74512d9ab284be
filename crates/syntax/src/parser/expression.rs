//! Operators, from assignment down to the prefixes, with Groovy 2.4's precedence.

use super::Parser;
use crate::ast::{BinaryOp, Expr, ExprKind, UnaryOp};
use crate::lexer::Kind;
use crate::report::{Parsed, fatal};
use crate::{Code, Span};

#[derive(Clone, Copy)]
enum Infix {
    Binary(BinaryOp),
    Range { inclusive: bool },
    As,
    InstanceOf,
}

/// A sign binds less tightly than `**`, so that `-2 ** 2` is -4.
const POWER: u8 = 12;

/// An operator and its precedence.
fn infix(text: &str) -> Option<(u8, Infix)> {
    use BinaryOp::*;
    let (precedence, op) = match text {
        "||" => (1, Or),
        "&&" => (2, And),
        "|" => (3, BitOr),
        "^" => (4, BitXor),
        "&" => (5, BitAnd),
        "=~" => (6, Find),
        "==~" => (6, Match),
        "==" => (7, Equal),
        "!=" => (7, NotEqual),
        "<=>" => (7, Compare),
        "<" => (8, Less),
        "<=" => (8, LessOrEqual),
        ">" => (8, Greater),
        ">=" => (8, GreaterOrEqual),
        "in" => (8, In),
        "as" => return Some((8, Infix::As)),
        "instanceof" => return Some((8, Infix::InstanceOf)),
        ".." => return Some((9, Infix::Range { inclusive: true })),
        "..<" => return Some((9, Infix::Range { inclusive: false })),
        "<<" => (9, ShiftLeft),
        ">>" => (9, ShiftRight),
        ">>>" => (9, ShiftRightUnsigned),
        "+" => (10, Add),
        "-" => (10, Subtract),
        "*" => (11, Multiply),
        "/" => (11, Divide),
        "%" => (11, Remainder),
        "**" => (POWER, Power),
        _ => return None,
    };
    Some((precedence, Infix::Binary(op)))
}

/// `=` is an assignment without an operator, and `+=` one with `+`.
fn assignment(text: &str) -> Option<Option<BinaryOp>> {
    match text.strip_suffix('=')? {
        "" => Some(None),
        "<" | ">" => None,
        operator => match infix(operator)? {
            (_, Infix::Binary(op)) => Some(Some(op)),
            _ => None,
        },
    }
}

fn assignable(target: Expr) -> Parsed<Box<Expr>> {
    if matches!(target.kind, ExprKind::Name(_) | ExprKind::Property { .. } | ExprKind::Index { .. }) {
        return Ok(Box::new(target));
    }
    let fix = "use a name made of letters, digits and `_`, without quotes; to compare, write `==`";
    fatal(target.span, Code::InvalidName, "this is not a name that can be assigned to", fix)
}

impl Parser<'_, '_> {
    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        self.nested(|parser| {
            let left = parser.binary(0)?;
            parser.after_operand(left)
        })
    }

    /// The operators that bind least and group to the right: `?:`, `? :` and assignment.
    fn after_operand(&mut self, left: Expr) -> Parsed<Expr> {
        let start = left.span;
        let kind = if self.eat("?:") {
            ExprKind::Elvis { value: Box::new(left), otherwise: self.boxed_expression()? }
        } else if self.eat("?") {
            let then = self.boxed_expression()?;
            self.expect(":")?;
            ExprKind::Ternary { condition: Box::new(left), then, otherwise: self.boxed_expression()? }
        } else if let Some(op) = assignment(self.text()) {
            self.at += 1;
            ExprKind::Assign { target: assignable(left)?, op, value: Box::new(self.command()?) }
        } else {
            return Ok(left);
        };
        self.link(start, kind)
    }

    pub(super) fn boxed_expression(&mut self) -> Parsed<Box<Expr>> {
        self.expression().map(Box::new)
    }

    fn binary(&mut self, min_precedence: u8) -> Parsed<Expr> {
        let start = self.span();
        let mut left = self.unary()?;
        while let Some((precedence, operator)) = infix(self.text())
            && precedence >= min_precedence
            && (self.on_same_line() || matches!(self.text(), "&&" | "||"))
        {
            self.at += 1;
            left = self.right_operand(start, Box::new(left), precedence, operator)?;
        }
        Ok(left)
    }

    fn right_operand(
        &mut self,
        start: Span,
        left: Box<Expr>,
        precedence: u8,
        operator: Infix,
    ) -> Parsed<Expr> {
        let mut right = || self.nested(|parser| parser.binary(precedence + 1)).map(Box::new);
        let kind = match operator {
            Infix::Binary(op) => ExprKind::Binary { op, left, right: right()? },
            Infix::Range { inclusive } => ExprKind::Range { from: left, to: right()?, inclusive },
            Infix::As => ExprKind::Cast { value: left, ty: self.ty()?, is_as: true },
            Infix::InstanceOf => ExprKind::InstanceOf { value: left, ty: self.ty()? },
        };
        self.link(start, kind)
    }

    fn unary(&mut self) -> Parsed<Expr> {
        match self.text() {
            "!" | "~" | "-" | "+" | "++" | "--" => self.prefixed(),
            "(" if self.is_cast() => self.cast(),
            _ => self.postfix(),
        }
    }

    fn prefixed(&mut self) -> Parsed<Expr> {
        let (start, symbol) = (self.span(), self.text());
        self.at += 1;
        let is_sign = matches!(symbol, "-" | "+");
        let operand = self.nested(|parser| if is_sign { parser.binary(POWER) } else { parser.unary() })?;
        let unary = |op, operand| ExprKind::Unary { op, operand: Box::new(operand) };
        let kind = match (symbol, &operand.kind) {
            ("-", ExprKind::Int(value)) => ExprKind::Int(-value),
            ("-", _) => unary(UnaryOp::Negate, operand),
            ("+", _) => unary(UnaryOp::Plus, operand),
            ("!", _) => unary(UnaryOp::Not, operand),
            ("~", _) => unary(UnaryOp::Complement, operand),
            _ => return self.increment(start, symbol, operand, true),
        };
        self.link(start, kind)
    }

    pub(super) fn increment(
        &mut self,
        start: Span,
        symbol: &str,
        target: Expr,
        is_prefix: bool,
    ) -> Parsed<Expr> {
        let by = if symbol == "++" { 1 } else { -1 };
        self.link(start, ExprKind::Increment { target: assignable(target)?, by, is_prefix })
    }

    /// Whether the `(` here starts `(Type) value`.
    fn is_cast(&self) -> bool {
        let after = self.skip(self.at);
        let operand_follows = match self.token_at(after).kind {
            Kind::Symbol("-" | "+") => self.is_primitive_at(self.at + 1),
            Kind::Symbol("(" | "[") => true,
            _ => self.starts_value_at(after),
        };
        operand_follows
            && !self.token_at(after).starts_line
            && self.after_evident_type(self.at + 1) == Some(after - 1)
    }

    fn cast(&mut self) -> Parsed<Expr> {
        let start = self.span();
        self.expect("(")?;
        let ty = self.ty()?;
        self.expect(")")?;
        let value = Box::new(self.nested(Self::unary)?);
        self.link(start, ExprKind::Cast { value, ty, is_as: false })
    }
}
