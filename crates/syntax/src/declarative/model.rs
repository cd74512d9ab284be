//! A valid `pipeline { }` block. Values stay expressions, to be evaluated when the build reaches them.

use std::sync::Arc;

use strum::{EnumIter, EnumString, IntoStaticStr};

use crate::Span;
use crate::ast::{Call, Closure, Expr, Name};

#[derive(Debug)]
pub struct Pipeline {
    /// `settings.agent` is always present.
    pub settings: Settings,
    pub parameters: Vec<Directive>,
    pub triggers: Vec<Directive>,
    /// The argument of each `lib(...)` in `libraries`.
    pub libraries: Vec<Expr>,
    pub stages: Vec<Stage>,
    /// The block as it was written.
    pub block: Arc<Closure>,
    pub span: Span,
}

/// The sections that a pipeline, a stage and a matrix cell have in common.
#[derive(Debug, Default)]
pub struct Settings {
    pub agent: Option<Agent>,
    pub environment: Vec<EnvEntry>,
    pub options: Vec<Directive>,
    pub tools: Vec<Tool>,
    /// Sorted into the order in which they run.
    pub post: Vec<Post>,
}

/// An option, trigger or parameter, such as `timeout(time: 5)`: a call with no target and no block.
#[derive(Clone, Debug)]
pub struct Directive {
    pub name: Name,
    pub call: Call,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Agent {
    pub kind: AgentKind,
    /// Short forms are spelt out: `label 'x'` has the field `label`, and `docker 'x'` the field `image`.
    /// `kubernetes(settings)` has the one field `settings`, whose value should be a map of fields.
    pub fields: Vec<AgentField>,
    pub span: Span,
}

impl Agent {
    pub fn field(&self, name: &str) -> Option<&Expr> {
        self.fields.iter().find(|field| &*field.name == name).map(|field| &field.value)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AgentKind {
    Any,
    None,
    /// `label` or `node`
    Label,
    Docker,
    Dockerfile,
    Kubernetes,
    /// A kind that some plugin supplies.
    Other,
}

/// `image 'x'`. A nested block, as in `containerTemplate { name 'x' }`, has become a map, and several values
/// a list.
#[derive(Clone, Debug)]
pub struct AgentField {
    pub name: Name,
    pub value: Expr,
    pub span: Span,
}

#[derive(Debug)]
pub struct EnvEntry {
    pub name: Name,
    pub value: EnvValue,
    pub span: Span,
}

#[derive(Debug)]
pub enum EnvValue {
    Expr(Expr),
    /// The id in `credentials(id)`.
    Credentials(Expr),
}

/// `maven 'm3'`
#[derive(Clone, Debug)]
pub struct Tool {
    pub kind: Name,
    pub name: Expr,
    pub span: Span,
}

#[derive(Debug)]
pub struct Post {
    pub condition: PostCondition,
    pub steps: Arc<Closure>,
}

/// In the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, EnumIter, EnumString, IntoStaticStr)]
#[strum(serialize_all = "camelCase")]
pub enum PostCondition {
    Always,
    Changed,
    Fixed,
    Regression,
    Aborted,
    Success,
    Unsuccessful,
    Unstable,
    Failure,
    NotBuilt,
    Cleanup,
}

#[derive(Debug)]
pub struct Stage {
    /// A string, which may be interpolated.
    pub name: Expr,
    pub settings: Settings,
    pub when: Option<When>,
    pub input: Option<Input>,
    pub fail_fast: bool,
    pub body: StageBody,
    pub span: Span,
}

#[derive(Debug)]
pub enum StageBody {
    /// Ordinary calls; `script { }` is one of them.
    Steps(Arc<Closure>),
    Stages(Vec<Stage>),
    Parallel(Vec<Arc<Stage>>),
    Matrix(Arc<Matrix>),
}

#[derive(Debug)]
pub struct Matrix {
    /// The axis names and values of each cell: the first axis varies fastest, and excluded cells are gone.
    pub cells: Vec<Vec<(Name, Name)>>,
    /// What each cell runs, as a stage whose body is `Stages`. Its name is `Matrix`.
    pub cell: Stage,
}

impl Matrix {
    /// A matrix without `axes` is read, as one cell with no values, but must not be run.
    pub fn has_axes(&self) -> bool {
        self.cells.iter().all(|cell| !cell.is_empty())
    }
}

#[derive(Debug)]
pub struct Input {
    /// `message`, and any of `id`, `ok`, `submitter` and `submitterParameter`: the `input` step's arguments.
    pub fields: Vec<(Name, Expr)>,
    pub parameters: Vec<Directive>,
    pub span: Span,
}

#[derive(Debug)]
pub struct When {
    /// All must hold.
    pub conditions: Vec<Condition>,
    pub before_agent: bool,
    pub before_input: bool,
    pub before_options: bool,
}

#[derive(Debug)]
pub struct Condition {
    pub kind: ConditionKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum ConditionKind {
    AllOf(Vec<Condition>),
    AnyOf(Vec<Condition>),
    Not(Box<Condition>),
    Expression(Arc<Closure>),
    Branch(Pattern),
    /// `buildingTag()` is a tag without a pattern.
    Tag(Option<Pattern>),
    Changeset {
        pattern: Pattern,
        case_sensitive: Option<Expr>,
    },
    /// A regular expression for commit messages.
    Changelog(Expr),
    /// Each filter is an attribute such as `target`, with its pattern.
    ChangeRequest {
        filters: Vec<(Name, Expr)>,
        comparator: Option<Expr>,
    },
    Environment {
        name: Expr,
        value: Expr,
        ignore_case: Option<Expr>,
    },
    Equals {
        expected: Expr,
        actual: Expr,
    },
    TriggeredBy {
        cause: Expr,
        detail: Option<Expr>,
    },
    IsRestartedRun,
    /// A name that only a plugin could supply.
    Other(Name),
}

#[derive(Debug)]
pub struct Pattern {
    pub pattern: Expr,
    /// `GLOB` (the default), `EQUALS` or `REGEXP`.
    pub comparator: Option<Expr>,
}
