//! The Groovy tree. Parentheses, generics and most modifiers leave no trace in it.

use std::sync::Arc;

use crate::declarative::Pipeline;
use crate::{Source, Span};

/// An identifier or a piece of literal text.
pub type Name = Arc<str>;

/// A parsed file.
#[derive(Debug)]
pub struct Script {
    pub source: Arc<Source>,
    pub package: Option<Name>,
    pub imports: Vec<Import>,
    /// What `@Library` asks for, wherever it stands, in order: `name` or `name@version`.
    pub libraries: Vec<Spanned<Name>>,
    /// Those of them with `changelog = true`.
    pub libraries_with_changes: Vec<Spanned<Name>>,
    /// Every other annotation, such as `NonCPS` or `Grab`, by its last name.
    pub annotations: Vec<Spanned<Name>>,
    /// Overloads share a name.
    pub functions: Vec<Arc<Function>>,
    /// Classes, interfaces, traits and enums; nested and anonymous ones are listed here too, by their simple name.
    pub classes: Vec<Arc<Class>>,
    pub body: Block,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Import {
    /// The dotted name, without any `.*`.
    pub path: Name,
    pub alias: Option<Name>,
    pub is_static: bool,
    pub is_wildcard: bool,
    pub span: Span,
}

/// A type as written, such as `String`, `java.util.List` or `int[]`.
#[derive(Clone, Debug)]
pub struct Type {
    /// The dotted name, without the last pair of brackets.
    pub name: Name,
    pub is_array: bool,
    pub span: Span,
}

impl Type {
    /// The name with all its brackets.
    pub fn written(&self) -> Name {
        if self.is_array { format!("{}[]", self.name).into() } else { self.name.clone() }
    }

    /// The name without its package.
    pub fn simple_name(&self) -> &str {
        simple(&self.name)
    }
}

/// A class's name without its package.
#[inline]
pub fn simple(name: &str) -> &str {
    name.bytes().rposition(|byte| byte == b'.').map_or(name, |dot| &name[dot + 1..])
}

/// Such as `@Step('Posts a message.', className = 'Poster')`.
#[derive(Clone, Debug)]
pub struct Annotation {
    /// Without its package.
    pub name: Name,
    /// An argument without a name is called `value`.
    pub args: Vec<(Name, Expr)>,
    pub span: Span,
}

impl Annotation {
    pub fn find<'a>(all: &'a [Self], name: &str) -> Option<&'a Self> {
        all.iter().find(|annotation| &*annotation.name == name)
    }

    pub fn argument(&self, name: &str) -> Option<&Expr> {
        self.args.iter().find(|(own, _)| &**own == name).map(|(_, value)| value)
    }

    /// An argument that is `true` or `false`.
    pub fn flag(&self, name: &str) -> Option<bool> {
        if let ExprKind::Bool(flag) = self.argument(name)?.kind { Some(flag) } else { None }
    }

    /// The strings of an argument that is one, or a list of them.
    pub fn texts(&self, name: &str) -> Vec<&str> {
        match self.argument(name) {
            Some(Expr { kind: ExprKind::List(items), .. }) => items.iter().filter_map(Expr::as_str).collect(),
            value => value.and_then(Expr::as_str).into_iter().collect(),
        }
    }
}

/// A function, method or constructor.
#[derive(Debug)]
pub struct Function {
    pub name: Name,
    pub annotations: Vec<Annotation>,
    pub params: Vec<Param>,
    pub return_type: Option<Type>,
    pub is_static: bool,
    /// Jenkins runs it as plain Groovy: it is marked `@NonCPS`, or is a constructor.
    pub is_non_cps: bool,
    /// It has no body.
    pub is_abstract: bool,
    pub body: Block,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Param {
    pub name: Name,
    pub annotations: Vec<Annotation>,
    pub ty: Option<Type>,
    pub default: Option<Expr>,
    /// `String... names`
    pub is_variadic: bool,
    pub span: Span,
}

#[derive(Debug)]
pub struct Closure {
    /// `None` when there is no `->`, so that the closure takes an optional `it`.
    pub params: Option<Vec<Param>>,
    pub body: Block,
    pub span: Span,
}

#[derive(Debug)]
pub struct Class {
    pub name: Name,
    pub kind: ClassKind,
    pub annotations: Vec<Annotation>,
    pub is_abstract: bool,
    pub nesting: Nesting,
    pub extends: Option<Type>,
    pub implements: Vec<Type>,
    /// Enums only.
    pub constants: Vec<EnumConstant>,
    pub fields: Vec<Field>,
    pub constructors: Vec<Arc<Function>>,
    pub methods: Vec<Arc<Function>>,
    /// The statements of all `static { }` blocks.
    pub static_init: Block,
    /// The statements of all `{ }` blocks, which run for each instance.
    pub instance_init: Block,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClassKind {
    Class,
    /// Also the definition of an annotation, whose members are left out.
    Interface,
    Trait,
    Enum,
}

/// Where a class is declared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Nesting {
    None,
    /// In the class of this name, whose static members it sees.
    Static(Name),
    /// In the class of this name, to an instance of which it belongs.
    Inner(Name),
    /// After `new Parent()` or an enum's constant. Its name is made up, and it `extends` even an interface.
    Anonymous,
}

#[derive(Debug)]
pub struct EnumConstant {
    pub name: Name,
    pub args: Vec<Arg>,
    /// The anonymous class that its body makes.
    pub class: Option<Name>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Field {
    pub variable: Variable,
    /// Shared by the fields of one declaration.
    pub annotations: Arc<[Annotation]>,
    /// It is not marked `public`, `protected` or `private`.
    pub is_property: bool,
    pub is_static: bool,
    pub is_final: bool,
}

/// One declared name: `def x`, `String x = 'a'`.
#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Name,
    pub ty: Option<Type>,
    pub value: Option<Expr>,
    pub span: Span,
}

/// Statements that share a scope. A body without braces is a block of one.
pub type Block = Vec<Stmt>;

#[derive(Clone, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StmtKind {
    Expr(Expr),
    /// `def a = 1, b`. With `is_field`, `@Field def a`: visible to the script's functions.
    Declare {
        variables: Vec<Variable>,
        is_field: bool,
    },
    /// `def (a, b) = value`, or without `declares`, `(a, b) = value`.
    Destructure {
        names: Vec<Variable>,
        declares: bool,
        value: Expr,
    },
    /// `if`, then each `else if`, in order.
    If {
        branches: Vec<(Expr, Block)>,
        otherwise: Option<Block>,
    },
    While {
        condition: Expr,
        body: Block,
    },
    For {
        init: Block,
        condition: Option<Box<Expr>>,
        update: Vec<Expr>,
        body: Block,
    },
    ForIn {
        variable: Name,
        ty: Option<Type>,
        iterable: Expr,
        body: Block,
    },
    Switch {
        subject: Expr,
        cases: Vec<Case>,
    },
    Try {
        body: Block,
        catches: Vec<Catch>,
        finally: Option<Block>,
    },
    Return(Option<Expr>),
    Throw(Expr),
    Break(Option<Name>),
    Continue(Option<Name>),
    Assert {
        condition: Expr,
        message: Option<Box<Expr>>,
    },
    Labeled {
        label: Name,
        body: Box<Stmt>,
    },
    /// `synchronized (x) { }`, or the braces after a label.
    Block(Block),
    /// A valid `pipeline { }` block.
    Pipeline(Arc<Pipeline>),
}

#[derive(Clone, Debug)]
pub struct Case {
    /// `None` for `default`.
    pub test: Option<Expr>,
    /// Falls through to the next case unless it breaks.
    pub body: Block,
}

#[derive(Clone, Debug)]
pub struct Catch {
    /// Empty for `catch (e)`.
    pub types: Vec<Type>,
    pub name: Name,
    pub body: Block,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Null,
    Bool(bool),
    Int(i64),
    /// `1.50`: a `BigDecimal`, as digits with an optional sign, point and exponent.
    Decimal(Name),
    /// `1.5d`
    Float(f64),
    /// Any string form without interpolation, with its escapes resolved.
    Str(Name),
    /// A string with interpolation.
    Template(Vec<TemplatePart>),
    /// `[a, *b]`
    List(Vec<Expr>),
    Map(Vec<MapEntry>),
    /// `*list`, only as an item of a list or a positional argument.
    Spread(Box<Expr>),
    Range {
        from: Box<Expr>,
        to: Box<Expr>,
        inclusive: bool,
    },
    Closure(Arc<Closure>),
    /// A variable, a global, a class, or the first part of a package name. `this` and `super` too.
    Name(Name),
    /// `a.b`, `a?.b`, `a*.b`, `a.@b`, `a."$b"`
    Property {
        target: Box<Expr>,
        name: Member,
        access: Access,
    },
    /// `a[i]`; `a[i, j]` has a list as its index.
    Index {
        target: Box<Expr>,
        index: Box<Expr>,
    },
    Call(Box<Call>),
    /// `a.&b`
    MethodPointer {
        target: Box<Expr>,
        name: Member,
    },
    New {
        ty: Type,
        args: Vec<Arg>,
    },
    /// `new String[size]`
    NewArray {
        ty: Type,
        size: Box<Expr>,
    },
    Unary {
        op: UnaryOp,
        operand: Box<Expr>,
    },
    /// `++a`, `a--`: `by` is 1 or -1.
    Increment {
        target: Box<Expr>,
        by: i64,
        is_prefix: bool,
    },
    Binary {
        op: BinaryOp,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    /// `a = b`, or with `op`, `a += b`. The target is a name, property or index.
    Assign {
        target: Box<Expr>,
        op: Option<BinaryOp>,
        value: Box<Expr>,
    },
    Ternary {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    /// `a ?: b`
    Elvis {
        value: Box<Expr>,
        otherwise: Box<Expr>,
    },
    /// `(T) a`, or with `is_as`, `a as T`. So are `1L`, `1G`, `1f` and `new T[] {a, b}`.
    Cast {
        value: Box<Expr>,
        ty: Type,
        is_as: bool,
    },
    InstanceOf {
        value: Box<Expr>,
        ty: Type,
    },
}

#[derive(Clone, Debug)]
pub enum TemplatePart {
    Text(Name),
    /// `$a.b` or `${a}`. `${-> a}` is a closure; several statements are a closure that is called on the spot.
    Value(Expr),
}

#[derive(Clone, Debug)]
pub enum MapEntry {
    /// A bare word as a key is a `Str`.
    Pair { key: Expr, value: Expr },
    /// `*: map`
    Spread(Expr),
}

/// The name after a dot.
#[derive(Clone, Debug)]
pub enum Member {
    Fixed(Name),
    Computed(Box<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Plain,
    /// `?.`
    Safe,
    /// `*.`
    Spread,
    /// `.@`, which skips a field's accessors.
    Field,
}

/// `f(a)`, `x.f a`, `f { }`. Calling any other expression, as in `fs[0](a)`, is the method `call` on it.
#[derive(Clone, Debug)]
pub struct Call {
    pub target: Option<Expr>,
    pub access: Access,
    pub name: Member,
    pub name_span: Span,
    /// In source order, with trailing closures last. Groovy gathers the named ones into a leading map.
    pub args: Vec<Arg>,
}

#[derive(Clone, Debug)]
pub enum Arg {
    Positional(Expr),
    Named(MapEntry),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Not,
    Negate,
    Plus,
    /// `~`: a bitwise complement, or a pattern made from a string.
    Complement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum BinaryOp {
    #[strum(to_string = "+")]
    Add,
    #[strum(to_string = "-")]
    Subtract,
    #[strum(to_string = "*")]
    Multiply,
    #[strum(to_string = "/")]
    Divide,
    #[strum(to_string = "%")]
    Remainder,
    #[strum(to_string = "**")]
    Power,
    #[strum(to_string = "<<")]
    ShiftLeft,
    #[strum(to_string = ">>")]
    ShiftRight,
    #[strum(to_string = ">>>")]
    ShiftRightUnsigned,
    #[strum(to_string = "&")]
    BitAnd,
    #[strum(to_string = "|")]
    BitOr,
    #[strum(to_string = "^")]
    BitXor,
    #[strum(to_string = "&&")]
    And,
    #[strum(to_string = "||")]
    Or,
    #[strum(to_string = "==")]
    Equal,
    #[strum(to_string = "!=")]
    NotEqual,
    #[strum(to_string = "<")]
    Less,
    #[strum(to_string = "<=")]
    LessOrEqual,
    #[strum(to_string = ">")]
    Greater,
    #[strum(to_string = ">=")]
    GreaterOrEqual,
    #[strum(to_string = "<=>")]
    Compare,
    #[strum(to_string = "=~")]
    Find,
    #[strum(to_string = "==~")]
    Match,
    #[strum(to_string = "in")]
    In,
}

impl Expr {
    /// The text of a string without interpolation.
    pub fn as_str(&self) -> Option<&str> {
        match &self.kind {
            ExprKind::Str(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_name(&self) -> Option<&str> {
        match &self.kind {
            ExprKind::Name(name) => Some(name),
            _ => None,
        }
    }

    pub fn as_call(&self) -> Option<&Call> {
        match &self.kind {
            ExprKind::Call(call) => Some(call),
            _ => None,
        }
    }

    pub fn as_closure(&self) -> Option<&Arc<Closure>> {
        match &self.kind {
            ExprKind::Closure(closure) => Some(closure),
            _ => None,
        }
    }

    /// `a.b.c` as text, when it is made of plain names only.
    pub fn dotted_name(&self) -> Option<String> {
        match &self.kind {
            ExprKind::Name(name) => Some(name.to_string()),
            ExprKind::Property { target, name: Member::Fixed(name), access: Access::Plain } => {
                Some(format!("{}.{name}", target.dotted_name()?))
            }
            _ => None,
        }
    }
}

impl Member {
    pub fn as_fixed(&self) -> Option<&str> {
        match self {
            Member::Fixed(name) => Some(name),
            Member::Computed(_) => None,
        }
    }
}

impl Call {
    /// The name of a call that has no target, as a step has none.
    pub fn bare_name(&self) -> Option<&str> {
        self.name.as_fixed().filter(|_| self.target.is_none())
    }

    /// The closure that ends the arguments.
    pub fn block(&self) -> Option<&Arc<Closure>> {
        match self.args.last()? {
            Arg::Positional(last) => last.as_closure(),
            Arg::Named(_) => None,
        }
    }

    /// The unnamed arguments, without the block.
    pub fn positional(&self) -> impl Iterator<Item = &Expr> {
        let count = self.args.len() - usize::from(self.block().is_some());
        self.args[..count].iter().filter_map(|arg| match arg {
            Arg::Positional(value) => Some(value),
            Arg::Named(_) => None,
        })
    }

    /// The arguments with a literal name, each with that name's place.
    pub fn named(&self) -> impl Iterator<Item = (Spanned<&str>, &Expr)> {
        self.args.iter().filter_map(|arg| match arg {
            Arg::Named(MapEntry::Pair { key, value }) => {
                Some((Spanned { value: key.as_str()?, span: key.span }, value))
            }
            _ => None,
        })
    }

    pub fn argument(&self, name: &str) -> Option<&Expr> {
        self.named().find(|(key, _)| key.value == name).map(|(_, value)| value)
    }
}
