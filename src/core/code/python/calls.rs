//! Finds what a call leads to, and allows for what a call to unknown code may do.

use ruff_python_ast::{self as ast, Expr};

use super::memory::{Branch, Item};
use super::outline::with_stack;
use super::reader::Reader;
use super::value::{Argument, Arguments, Position, Value, last_name};

impl<'a> Reader<'a> {
    pub fn call(&mut self, call: &'a ast::ExprCall) -> Value<'a> {
        if let Some(result) = self.reduce(call) {
            return result;
        }
        if let Expr::Attribute(method) = &*call.func {
            let owner = self.evaluate(&method.value);
            let owner = self.used_as(last_name(&method.value).unwrap_or_default(), owner);
            let arguments = self.arguments(call, self.position(&method.attr));
            self.note_uses(method, owner, &arguments);
            return self.with_each(owner, |reader, owner| reader.call_method(owner, &method.attr, &arguments));
        }
        if let Some(object) = self.super_object(call) {
            return object;
        }
        let callee = self.evaluate(&call.func);
        let arguments = self.arguments(call, self.position(call));
        self.with_each(callee, |reader, callee| match callee {
            Value::Unknown | Value::Outside(_) => {
                reader.call_unknown(callee, last_name(&call.func).unwrap_or_default(), &arguments)
            }
            _ => reader.call_value(callee, &arguments),
        })
    }

    /// `spark` in `spark.sql(...)` is a session. A module from outside that is called `acme_spark` is not.
    fn used_as(&mut self, name: &str, owner: Value<'a>) -> Value<'a> {
        if owner == Value::Unknown { owner.called(name) } else { self.named_attribute(name, owner) }
    }

    fn arguments(&mut self, call: &'a ast::ExprCall, at: Position) -> Arguments<'a> {
        let mut arguments = Arguments::none(at);
        for argument in &call.arguments.args {
            let spread = argument.as_starred_expr().map(|starred| &*starred.value);
            let (value, at) = (self.evaluate(spread.unwrap_or(argument)), self.position(argument));
            let values = if spread.is_some() { self.unpack(value) } else { Some(vec![value]) };
            match values {
                Some(values) if !arguments.open => {
                    arguments.positional.extend(values.into_iter().map(|value| Argument { value, at }));
                }
                _ => {
                    arguments.open = true;
                    self.escape(value, at);
                }
            }
        }
        for keyword in &call.arguments.keywords {
            let (value, at) = (self.evaluate(&keyword.value), self.position(&keyword.value));
            if let Some(name) = &keyword.arg {
                arguments.named.push((name, Argument { value, at }));
            } else if let Some(named) = self.unpack_named(value) {
                arguments.named.extend(named);
            } else {
                arguments.open = true;
                self.escape(value, at);
            }
        }
        arguments
    }

    fn call_method(&mut self, owner: Value<'a>, name: &'a str, arguments: &Arguments<'a>) -> Value<'a> {
        let member = match owner {
            Value::Module(module) => Some(self.module_attribute(module, name, arguments.at)),
            _ => self.member(owner, name, arguments.at),
        };
        match (member, owner) {
            (Some(callee @ (Value::Unknown | Value::Outside(_))), _) => {
                return self.call_unknown(callee, name, arguments);
            }
            (Some(member), _) => return self.call_value(member, arguments),
            (None, Value::Super { .. } | Value::Unknown)
                if name == "__new__"
                    && let Value::Class(class) = arguments.required(0, "").value =>
            {
                return Value::Instance(self.memory.new_scope(Some(class)));
            }
            // A method of `object`, or of a base class that was not read.
            (None, Value::Super { .. }) => return self.call_unknown(Value::Unknown, name, arguments),
            (None, Value::Text(text)) if let Some(result) = self.text_method(text, name, arguments) => return result,
            (None, Value::SysPath) => return self.sys_path_method(name, arguments),
            (None, Value::Path(_)) => {
                let parts: Vec<_> = [owner].into_iter().chain(arguments.values()).collect();
                return self.path_function(name, &parts).unwrap_or(Value::Unknown);
            }
            _ => {}
        }
        if let Some(result) =
            self.spark_method(owner, name, arguments).or_else(|| self.collection_method(owner, name, arguments))
        {
            return result;
        }
        if let Some(api @ Value::Api(_)) = Value::known(name) {
            return self.call_value(api, arguments);
        }
        self.outside.note_call(owner);
        // The object may be an instance of any class with a method of that name.
        if matches!(owner, Value::Unknown | Value::Outside(_) | Value::Instance(_)) {
            for function in self.methods.get(name).cloned().unwrap_or_default() {
                self.escape(Value::Function(function, None), arguments.at);
            }
        }
        self.escape(owner, arguments.at);
        if let Value::Outside(id) = owner
            && name == "createDataFrame"
        {
            self.take_session_from(id);
        }
        self.call_unknown(owner, name, arguments)
    }

    pub fn call_value(&mut self, callee: Value<'a>, arguments: &Arguments<'a>) -> Value<'a> {
        self.with_each(callee, |reader, callee| match callee {
            Value::Function(function, receiver) => reader.run(function, receiver, arguments),
            Value::Class(class) => reader.instantiate(class, arguments),
            Value::Instance(instance) => match reader.member(callee, "__call__", arguments.at) {
                Some(method @ Value::Function(..)) => reader.call_value(method, arguments),
                _ => {
                    reader.escape_object(instance);
                    reader.call_unknown(callee, "", arguments)
                }
            },
            Value::Api(api) => reader.construct(api, arguments),
            _ => reader.call_unknown(callee, "", arguments),
        })
    }

    /// A call to code that was not read. `source` is the function, or the object whose method it is.
    pub fn call_unknown(&mut self, source: Value<'a>, name: &str, arguments: &Arguments<'a>) -> Value<'a> {
        if source == Value::Unknown
            && let Some(result) = self.standard_function(name, arguments)
        {
            return result;
        }
        // It runs before any function that it is given.
        self.outside.note_call(source);
        match name {
            "print" | "pprint" | "len" | "str" | "repr" | "isinstance" | "hasattr" | "format" | "dumps" => {}
            "debug" | "info" | "warning" | "error" => {}
            "globals" | "locals" | "vars" if arguments.positional.is_empty() => {
                self.memory.doubt_data(self.module().scope)
            }
            _ => arguments.values().for_each(|value| self.escape(value, arguments.at)),
        }
        match source {
            Value::Outside(id) => self.call_outside(id, name, arguments),
            _ => self.received(name, Value::Unknown),
        }
    }

    /// `None` for a function that is not understood.
    fn standard_function(&mut self, name: &str, arguments: &Arguments<'a>) -> Option<Value<'a>> {
        if let Some(loaded) = self.load_by_name(name, arguments) {
            return Some(loaded);
        }
        if arguments.open || !arguments.named.is_empty() {
            return None;
        }
        let values: Vec<_> = arguments.values().collect();
        match (name, &*values) {
            ("addsitedir", [folder, ..]) => self.add_to_path(None, *folder),
            ("getattr", [Value::Module(module), Value::Text(name)]) => {
                return Some(self.module_attribute(*module, name, arguments.at));
            }
            (_, [only]) if let Some(collection) = self.builtin(name, *only, arguments.at) => return Some(collection),
            _ => return self.path_function(name, &values),
        }
        Some(Value::None)
    }

    /// Allows for a value being in the hands of code that is not followed, which may change it, use it or call it.
    pub fn escape(&mut self, value: Value<'a>, at: Position) {
        self.memory.steps += 1;
        match value {
            _ if self.is_out_of_steps() => {}
            Value::List(collection) | Value::Dict(collection) | Value::OneOf(collection) => {
                // Taking the items out ends the walk where a list holds itself.
                let mut items = std::mem::take(&mut self.memory[collection].items);
                for item in &items {
                    with_stack(|| self.escape(item.value, at));
                }
                if !self.memory[collection].is_fixed && !matches!(value, Value::OneOf(_)) {
                    items.iter_mut().for_each(|item| item.branch = Branch::DOUBTFUL);
                    items.retain(|item| item.key.is_some() || item.value != Value::Unknown);
                    items.push(Item::unread(at));
                }
                self.memory[collection].items = items;
            }
            Value::Builder(collection) if self.memory[collection].inherits => {}
            Value::Builder(collection) | Value::SparkConf(collection) => {
                self.memory.copy(collection, Item::unread(at));
                self.memory[collection].unfinished = true;
                self.spark_may_start();
            }
            Value::Function(function, receiver) => {
                let arguments = Arguments { is_callback: true, ..Arguments::unknown(at) };
                self.perhaps(|reader| reader.run(function, receiver, &arguments));
            }
            Value::Class(object) | Value::Instance(object) => self.escape_object(object),
            Value::Module(module) => {
                self.escaped.insert(self.modules[module.0].scope);
                self.memory.doubt_data(self.modules[module.0].scope);
            }
            _ => {}
        }
    }
}
