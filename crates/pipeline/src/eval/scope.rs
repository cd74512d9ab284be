//! Local variables, and what the code around them means by `this`.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::iter::successors;
use std::rc::Rc;
use std::sync::Arc;

use bailey_syntax::Source;
use bailey_syntax::ast::Name;
use smallvec::SmallVec;

use super::Closure;
use super::class::Class;
use super::object::{Object, own_field};
use super::program::Unit;
use super::script::Script;
use crate::value::Value;
use crate::value::heap::{Contents, Shared};
use crate::value::text::is_same_name;

/// The variables of a block, and through it those of the blocks around it. Closures keep theirs alive.
#[derive(Clone)]
pub struct Scope {
    variables: Shared<Variables>,
    pub(super) frame: Rc<Frame>,
    /// The closure whose body this is.
    pub(super) closure: Option<Rc<Closure>>,
}

/// What stays the same throughout one call of a method, and in the closures that it makes.
#[derive(Clone)]
pub(super) struct Frame {
    pub unit: Rc<Unit>,
    pub this: Value,
    /// The class whose method this is.
    pub class: Option<Rc<Class>>,
    /// The scope around the class, if that is a nested or an anonymous one.
    pub around: Option<Scope>,
    /// An unknown name is null, as it is in `environment`.
    pub is_lenient: bool,
    /// Elsewhere Jenkins ignores most types that are declared for parameters, results and loop variables.
    pub is_non_cps: bool,
}

#[derive(Default)]
struct Variables {
    own: SmallVec<[Variable; 2]>,
    outer: Option<Shared<Variables>>,
}

struct Variable {
    name: Name,
    /// The declared type, to which assignments are converted.
    ty: Option<Name>,
    value: Value,
}

impl Contents for Variables {
    fn bytes(&self) -> usize {
        size_of::<Frame>() + usize::from(self.own.spilled()) * self.own.capacity() * size_of::<Variable>()
    }
}

impl Scope {
    /// The scope of a script's body or of a method, which sees no other's variables.
    pub(super) fn root(unit: Rc<Unit>, this: Value, class: Option<Rc<Class>>) -> Self {
        let frame = Frame { unit, this, class, around: None, is_lenient: false, is_non_cps: false };
        Self { variables: Shared::default(), frame: Rc::new(frame), closure: None }
    }

    pub(super) fn inside(mut self, around: Option<Self>) -> Self {
        Rc::make_mut(&mut self.frame).around = around;
        self
    }

    /// Itself, and then those around its class.
    pub(super) fn outwards(&self) -> impl Iterator<Item = &Self> {
        successors(Some(self), |scope| scope.frame.around.as_ref())
    }

    /// The nearest of those that has a variable or a field of this name, or else itself.
    pub(super) fn holder_of(&self, name: &str) -> &Self {
        let has_it =
            |scope: &&Self| scope.get(name).is_some() || own_field(&scope.frame.this, name, scope).is_some();
        self.frame.around.as_ref().and_then(|_| self.outwards().find(has_it)).unwrap_or(self)
    }

    pub fn child(&self) -> Self {
        self.child_in(self.closure.clone())
    }

    pub(super) fn child_in(&self, closure: Option<Rc<Closure>>) -> Self {
        let variables = Shared::new(Variables { own: SmallVec::new(), outer: Some(self.variables.clone()) });
        Self { variables, frame: self.frame.clone(), closure }
    }

    pub(super) fn non_cps(&self) -> Self {
        Self { frame: Rc::new(Frame { is_non_cps: true, ..Frame::clone(&self.frame) }), ..self.clone() }
    }

    /// A scope in which an unknown name is null.
    pub fn lenient(&self) -> Self {
        Self { frame: Rc::new(Frame { is_lenient: true, ..Frame::clone(&self.frame) }), ..self.clone() }
    }

    pub fn source(&self) -> &Arc<Source> {
        &self.frame.unit.script.source
    }

    pub fn declare(&self, name: &Name, ty: Option<Name>, value: Value) {
        self.variables.update(|variables| variables.own.push(Variable { name: name.clone(), ty, value }));
    }

    /// Every variable that code here can set, with a digest of its value. Of a large one only the start counts.
    pub fn digests(&self) -> BTreeMap<String, u64> {
        let of_script =
            self.frame.this.downcast::<Script>().into_iter().flat_map(|script| script.variables());
        let mut all = BTreeMap::from_iter(of_script.map(|(name, value)| (name.to_string(), digest(&value))));
        for block in successors(Some(self.variables.clone()), |block| block.borrow().outer.clone()) {
            all.extend(block.borrow().own.iter().map(|it| (it.name.to_string(), digest(&it.value))));
        }
        all
    }

    pub(super) fn get(&self, name: &str) -> Option<Value> {
        find(&self.variables, name, |_, _, variable| variable.value.clone())
    }

    pub(super) fn declared_type(&self, name: &str) -> Option<Name> {
        find(&self.variables, name, |_, _, variable| variable.ty.clone())?
    }

    /// False if there is no such variable.
    pub(super) fn set(&self, name: &str, value: &Value) -> bool {
        let found = find(&self.variables, name, |block, index, _| (block.clone(), index));
        found.map(|(block, index)| block.update(|block| block.own[index].value = value.clone())).is_some()
    }
}

/// Shows `read` the innermost variable of this name, with its block and its place there.
fn find<T>(
    block: &Shared<Variables>,
    name: &str,
    read: impl FnOnce(&Shared<Variables>, usize, &Variable) -> T,
) -> Option<T> {
    let variables = block.borrow();
    match variables.own.iter().enumerate().rfind(|(_, variable)| is_same_name(&variable.name, name)) {
        Some((index, variable)) => Some(read(block, index, variable)),
        None => find(variables.outer.as_ref()?, name, read),
    }
}

fn digest(value: &Value) -> u64 {
    let shown =
        value.downcast::<Object>().map_or_else(|| value.clone(), |object| object.fields.clone().into());
    let mut hasher = DefaultHasher::new();
    shown.to_string().hash(&mut hasher);
    hasher.finish()
}
