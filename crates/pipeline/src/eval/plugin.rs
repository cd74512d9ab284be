//! Finds and calls the steps and credential bindings of plugins.

use std::rc::Rc;

use bailey_syntax::ast::Param;

use super::Closure;
use super::program::Unit;
use super::scope::Scope;
use super::script::Script;
use crate::error::{Error, Result};
use crate::plugin::{Declaration, Role, built_in, kind_of};
use crate::runtime::Context;
use crate::steps::{Arguments, Block, Body, Kind, SYMBOL};
use crate::value::{Map, Value};

/// A declared step or binding, in the script that it belongs to.
pub struct PluginStep {
    pub declaration: Declaration,
    script: Rc<Script>,
}

impl PluginStep {
    pub(super) fn of(script: Rc<Script>) -> Option<Self> {
        let unit = script.unit();
        Some(Self { declaration: Declaration::of(unit.name(), &unit.script)?, script })
    }

    /// A binding only describes itself, for `withCredentials` to call around its block.
    pub fn call(&self, cx: &mut Context, values: &[Value]) -> Result<Value> {
        let Declaration { name, role, .. } = &self.declaration;
        match (values, self.declaration.block()) {
            _ if *role == Role::Binding => {
                let description = self.arguments(cx, values)?.into_map();
                description.insert(SYMBOL, &**name);
                Ok(description.into())
            }
            ([values @ .., block @ Value::Closure(_)], Block::Required | Block::Optional) => {
                cx.outside_step(|cx| self.run(cx, values, Some(block.clone())))
            }
            (_, Block::Required) => Err(Error::argument(format!("{name} needs a block: {{ ... }}"))),
            _ => cx.as_step(name, |cx| self.run(cx, values, None)),
        }
    }

    pub fn call_around(&self, cx: &mut Context, values: &[Value], block: Body) -> Result<Value> {
        cx.lending(block, |cx, loan| self.run(cx, values, Some(Value::Closure(Closure::lent(loan)))))
    }

    fn run(&self, cx: &mut Context, values: &[Value], block: Option<Value>) -> Result<Value> {
        let arguments = self.arguments(cx, values)?;
        if let Some((param, block)) = self.declaration.block_param().zip(block) {
            arguments.set(&param.name, block);
        }
        let (function, scope) = (&self.declaration.function, self.script.scope());
        cx.nested(|cx| {
            for param in &function.params {
                let value = match (arguments.get(&param.name), &param.default) {
                    (None, Some(default)) => cx.eval(default, &scope)?,
                    (given, _) => self.typed(cx, param, given.into(), &scope)?,
                };
                scope.declare(&param.name, None, value);
            }
            let value = cx.run_body(&function.body, &scope)?;
            let is_void = function.return_type.as_ref().is_some_and(|ty| &*ty.name == "void");
            Ok(if is_void { Value::Null } else { value })
        })
    }

    /// An argument of a type that steps do not convert to is taken as a variable of that type would take it.
    fn typed(&self, cx: &mut Context, param: &Param, value: Value, scope: &Scope) -> Result<Value> {
        let Some(ty) = param.ty.as_ref().filter(|_| kind_of(param) == Kind::Any) else { return Ok(value) };
        let (step, name, class) = (&self.declaration.name, &param.name, value.class_name().to_string());
        let wrong =
            |_| Error::argument(format!("{step} needs a {} for '{name}', not a {class}", ty.simple_name()));
        cx.convert(value, &ty.name, scope).map_err(wrong)
    }

    fn arguments(&self, cx: &mut Context, values: &[Value]) -> Result<Arguments<'static>> {
        let (declaration, params) = (&self.declaration, self.declaration.params());
        let own = self.fields_of_own_class(values).map(|fields| vec![fields.into()]);
        let arguments = Arguments::bind(cx, &declaration.name, &params, own.as_deref().unwrap_or(values))?;
        for name in params.iter().map(|param| param.name) {
            let choices = declaration.choices(name);
            let given = match arguments.get(name).filter(|_| !choices.is_empty()) {
                Some(Value::List(items)) => items.to_vec(),
                other => Vec::from_iter(other),
            };
            if let Some(given) = given.iter().map(Value::to_string).find(|it| !choices.contains(&&**it)) {
                let (step, choices) = (&declaration.name, choices.join(", "));
                return Err(Error::argument(format!("{step} takes {choices} for '{name}', not '{given}'")));
            }
        }
        Ok(arguments)
    }

    /// A lone map whose `$class` names this very step holds its arguments.
    fn fields_of_own_class(&self, values: &[Value]) -> Option<Map> {
        let [Value::Map(map)] = values else { return None };
        let class = map.get("$class")?.to_string();
        let fields = map.entries().into_iter().filter(|(key, _)| key.as_str() != Some("$class"));
        self.declaration.stands_for(class.rsplit('.').next()?).then(|| fields.collect())
    }
}

impl Context<'_> {
    /// The built-in plugin's step of this name, or else a loaded library's.
    pub fn plugin_step(&mut self, name: &str) -> Result<Option<PluginStep>> {
        let script = match self.built_in_unit(&format!("vars/{name}.groovy"))? {
            Some(unit) => Some(self.variable_of(unit)?),
            None if self.library_declaration(name).is_some() => self.library_variable(name)?,
            None => None,
        };
        Ok(script.and_then(|script| PluginStep::of(script.downcast()?)))
    }

    /// Like [`Self::plugin_step`], for the name of a description, which may be that of a `$class`.
    pub fn described_plugin_step(&mut self, name: &str) -> Result<Option<PluginStep>> {
        let declaration =
            built_in::declaration_of_class(name).or_else(|| self.library_declaration_of_class(name));
        self.plugin_step(declaration.as_ref().map_or(name, |declaration| &declaration.name))
    }

    /// It has the steps and the globals, and no code of its own.
    pub fn empty_script(&mut self) -> Result<Value> {
        let name = format!("{}script.groovy", built_in::PREFIX);
        let unit = self.unit_once(&name, |cx| cx.parse(&name, ""))?;
        self.variable_of(unit)
    }

    /// It runs none of the file.
    fn library_declaration(&self, name: &str) -> Option<Declaration> {
        let file = self.library_file(&format!("vars/{name}.groovy"))?;
        Declaration::of(name, &bailey_syntax::parse(name, &String::from_utf8_lossy(&file.content)).ok()?)
    }

    fn library_declaration_of_class(&self, class: &str) -> Option<Declaration> {
        let names_it = |path: &&String| {
            self.library_file(path).is_some_and(|file| String::from_utf8_lossy(&file.content).contains(class))
        };
        let paths = self.library_paths();
        let likely = paths.iter().filter(names_it).filter_map(|path| built_in::variable_at(path));
        likely.filter_map(|name| self.library_declaration(name)).find(|it| it.stands_for(class))
    }

    /// A file of the built-in plugin, as it was when the build first needed it.
    pub(super) fn built_in_unit(&mut self, path: &str) -> Result<Option<Rc<Unit>>> {
        let Some(text) = built_in::file(path) else { return Ok(None) };
        let name = format!("{}{path}", built_in::PREFIX);
        self.unit_once(&name, |cx| {
            let text = cx.build.pin_code(path, text)?;
            cx.parse(&name, &text)
        })
        .map(Some)
    }
}
